//! `run`: which compiles it sees, and how it changes them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{self, Project, Report, Run, list, repository, text};

pub(crate) const LINTER: &str = env!("CARGO_BIN_EXE_lineinfo-lint");

/// A project whose `bin` folder has stand-ins for the compilers.
pub(crate) fn project() -> Project {
    let project = Project::new();
    fs::create_dir(project.path("bin")).unwrap();
    compile(&project, "compiler.c", &["-o", "bin/nvcc"]);
    for name in [
        "clang++", "nvc++", "ptxas", "ccache", "sccache", "docker", "bazel", "cicc",
    ] {
        fs::copy(project.path("bin/nvcc"), project.path("bin").join(name)).unwrap();
    }
    project
}

pub(crate) fn compile(project: &Project, source: &str, options: &[&str]) {
    let source = repository("tests/fixtures/src/run").join(source);
    let built = project.launch(support::program("cc").arg(source).args(options));
    assert_eq!(built.status, 0, "{built}");
}

pub(crate) fn script(project: &Project, name: &str, body: &str) {
    project.write(name, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(project.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

pub(crate) fn linter(project: &Project) -> Command {
    in_project(project, LINTER)
}

/// A command that finds the stand-ins, and has the project's own cache and temporary folder.
pub(crate) fn in_project(project: &Project, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = support::program(program);
    fs::create_dir_all(project.path("tmp")).unwrap();
    command.env("TMPDIR", project.path("tmp"));
    let path = format!(
        "{}:{}",
        project.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    command
        .env("PATH", path)
        .env("XDG_CACHE_HOME", project.path("cache"));
    command.current_dir(project.path(""));
    command
}

pub(crate) fn watch(project: &Project, options: &[&str], command: &[&str]) -> (Report, Run) {
    let report = ["run", "--format", "json", "--output", "report.json"];
    let run = project.launch(
        linter(project)
            .args(report)
            .args(options)
            .arg("--")
            .args(command),
    );
    let report = Run {
        status: run.status,
        stdout: fs::read_to_string(project.path("report.json")).unwrap(),
        stderr: run.stderr.clone(),
    };
    (report.report(), run)
}

/// The report, and the arguments that each stand-in got.
pub(crate) fn shell(project: &Project, options: &[&str], script: &str) -> (Report, Vec<String>) {
    project.write("calls", "");
    let (report, _) = watch(project, options, &["sh", "-c", script]);
    let calls = fs::read_to_string(project.path("calls")).unwrap();
    (report, calls.lines().map(Into::into).collect())
}

pub(crate) const ADD: &[&str] = &["--add-lineinfo"];

pub(crate) fn outcome(report: &Report) -> (i32, u64) {
    (
        report.status,
        report.json["summary"]["commands"].as_u64().unwrap(),
    )
}

pub(crate) fn summary_says(report: &Report, part: &str, words: &str) -> bool {
    report.json["summary"][part].to_string().contains(words)
}

#[test]
fn a_compile_is_seen_however_it_starts() {
    let project = project();
    project.write(
        "Makefile",
        "all: a b c\na b c:\n\t@nvcc -arch=sm_90 -c $@.cu\n",
    );
    std::os::unix::fs::symlink("clang++", project.path("bin/cuda-c++")).unwrap();
    for (command, count) in [
        ("nvcc -arch=sm_90 -c a.cu", 1),
        ("env -i $PWD/bin/nvcc -arch=sm_90 -c a.cu", 1),
        ("timeout 20 nice nvcc -arch=sm_90 -c a.cu", 1),
        ("make -j3", 3),
        (
            "ln -f bin/nvcc other; ./other --version; nvcc -arch=sm_90 -c a.cu; nvcc -arch=sm_90 -c a.cu",
            2,
        ),
        (
            "ccache nvcc -arch=sm_90 -c a.cu; sccache nvcc -arch=sm_90 -c b.cu",
            2,
        ),
        ("cuda-c++ -O2 --cuda-gpu-arch=sm_90 -c a.cu", 1),
        (
            "nvcc --version; nvcc -M a.cu; nvcc -arch=sm_90 -c a.cu; nvcc a.o",
            1,
        ),
    ] {
        let (report, calls) = shell(&project, &[], command);
        assert_eq!(outcome(&report), (1, count), "{command}: {report}");
        assert!(!calls.join(" ").contains("line"), "{calls:?}");
        let (report, calls) = shell(&project, ADD, command);
        assert_eq!(outcome(&report), (0, count), "{command}: {report}");
        let changed = calls.iter().filter(|call| call.contains("line"));
        assert_eq!(changed.count() as u64, count, "{calls:?}");
    }
}

#[test]
fn each_compiler_gets_its_own_flag_where_that_is_safe() {
    let project = project();
    project.write("debug.rsp", "-G -Werror all-warnings");
    for (command, added, status) in [
        ("clang++ -O2 -g0 -c a.cu", " -gline-tables-only", 0),
        ("nvc++ -acc -c a.cpp", " -gpu=lineinfo", 0),
        ("nvc++ -cuda -gpu=nolineinfo -c a.cu", " -gpu=lineinfo", 0),
        ("nvcc -Xptxas -g -c a.cu", " -lineinfo", 0),
        ("nvcc -lineinfo -c a.cu", "", 0),
        ("nvcc -G -Werror all-warnings -c a.cu", "", 0),
        ("nvcc --options-file debug.rsp -c a.cu", "", 0),
        ("NVCC_APPEND_FLAGS=-G nvcc -c a.cu", "", 0),
        ("nvcc -Xptxas -g -Werror all-warnings -c a.cu", "", 1),
        ("nvcc -Xptxas -g,-Werror -c a.cu", "", 1),
        ("nvcc -Xptxas -suppress-debug-info -c a.cu", "", 1),
        ("nvcc -optf missing.rsp -c a.cu", "", 2),
        ("clang++ -c host.cpp", "", 2),
    ] {
        let (report, calls) = shell(&project, ADD, command);
        let arguments = &command[command.find(" -").unwrap() + 1..];
        assert_eq!(
            (report.status, calls),
            (status, vec![format!("{arguments}{added}")]),
            "{report}"
        );
    }
}

#[test]
fn a_wrapper_and_its_compiler_are_one_compile_with_the_final_flags() {
    let project = project();
    script(&project, "lines/nvcc", "exec bin/nvcc -lineinfo \"$@\"");
    script(
        &project,
        "debug/nvcc",
        "bin/nvcc -G -Werror all-warnings \"$@\"",
    );
    script(&project, "remote/nvcc", "echo \"$@\" >> calls");
    let (report, _) = shell(&project, &[], "lines/nvcc -c a.cu");
    assert_eq!(outcome(&report), (0, 1), "{report}");
    let (report, calls) = shell(&project, ADD, "debug/nvcc -c a.cu; remote/nvcc -c b.cu");
    assert_eq!(outcome(&report), (0, 2), "{report}");
    assert_eq!(
        calls,
        ["-G -Werror all-warnings -c a.cu", "-c b.cu -lineinfo"]
    );
}

#[test]
fn a_cache_never_keeps_a_changed_object_under_the_plain_command() {
    let project = project();
    script(&project, "miss/ccache", "\"$@\"");
    script(&project, "wrapper", "nvcc \"$@\"");
    let (report, calls) = shell(&project, ADD, "miss/ccache nvcc -c a.cu");
    assert_eq!(
        (outcome(&report), calls),
        ((0, 1), vec!["-c a.cu -lineinfo".into()])
    );
    let (report, calls) = shell(&project, ADD, "miss/ccache ./wrapper -c a.cu");
    assert_eq!((outcome(&report), calls), ((1, 1), vec!["-c a.cu".into()]));
    assert!(
        summary_says(&report, "changes", "run without the cache"),
        "{report}"
    );
    // After a hit, nothing shows what the wrapper would have run.
    let (report, _) = shell(
        &project,
        &[],
        "nvcc -lineinfo -c b.cu; ccache ./wrapper -c a.cu",
    );
    assert_eq!(outcome(&report), (2, 1), "{report}");
}

#[test]
fn probes_and_failed_attempts_are_listed_and_not_counted() {
    let project = project();
    let probes = "nvcc CMakeCUDACompilerId.cu; nvcc -c flag_check.cu; nvcc -c t.cu -o /dev/null; nvcc -DFAIL -c try.cu";
    let (report, calls) = shell(&project, &[], &format!("{probes}; nvcc -lineinfo -c a.cu"));
    assert_eq!((outcome(&report), calls.len()), ((0, 1), 5), "{report}");
    assert_eq!(list(&report.json["summary"]["skipped"]).len(), 4);
    let (report, _) = shell(&project, &[], "nvcc -DFAIL -c a.cu");
    assert_eq!(outcome(&report), (1, 1), "{report}");
}

#[test]
fn a_run_without_a_compile_gives_the_likely_cause() {
    let project = project();
    project.write("Makefile", "all:\n");
    for (command, cause) in [
        ("true", "up to date"),
        ("make", "add `-B`"),
        ("make -sB", "has no CUDA"),
        ("docker run image make", "in a container"),
        ("bazel build //...", "in a server"),
        ("nvcc -c flag_check.cu", "only tested the compiler"),
        ("cicc a.ii", "not recognized as nvcc"),
    ] {
        let (report, _) = shell(&project, &["--allow-unchecked"], command);
        assert!(
            summary_says(&report, "unchecked", cause),
            "{command}: {report}"
        );
        assert_eq!(shell(&project, &[], command).0.status, 2);
    }
    let (report, _) = shell(&project, ADD, "bazel build //...");
    assert!(summary_says(
        &report,
        "changes",
        "--@rules_cuda//cuda:copts=-lineinfo"
    ));
}

#[test]
fn the_record_is_a_compile_database_that_needs_no_other_file() {
    let project = project();
    let build = "export TOKEN=hunter2; echo '-lineinfo \"-I a b\"' > o.rsp; nvcc -optf o.rsp -c a.cu; rm o.rsp; \
        NVCC_PREPEND_FLAGS=-O2 PTXAS_FLAGS=-v sccache nvcc -c b.cu -o b.obj; nvcc a.o b.obj";
    let (report, _) = shell(&project, &["--record", "seen.json"], build);
    let record: Value =
        serde_json::from_slice(&fs::read(project.path("seen.json")).unwrap()).unwrap();
    let (folder, nvcc) = (
        project.path("").canonicalize().unwrap(),
        project.path("bin/nvcc").canonicalize().unwrap(),
    );
    let expected = json!([
        {"directory": folder, "file": "a.cu", "output": "./a.o", "arguments": [nvcc, "-lineinfo", "-I a b", "-c", "a.cu"]},
        {"directory": folder, "file": "b.cu", "output": "b.obj", "arguments": ["env", "PTXAS_FLAGS=-v", "nvcc", "-O2", "-c", "b.cu", "-o", "b.obj"]},
    ]);
    assert_eq!(record, expected);
    let later = project.json(&["check", "seen.json"]);
    assert_eq!(
        (outcome(&later), later.rules()),
        (outcome(&report), report.rules())
    );
}

#[test]
fn the_configuration_and_a_baseline_apply_but_the_linters_variables_do_not() {
    let project = project();
    let build = "nvcc -arch=sm_90 -c a.cu";
    assert_eq!(
        shell(&project, &["--write-baseline", "base.json"], build)
            .0
            .status,
        0
    );
    assert_eq!(
        shell(&project, &["--baseline", "base.json"], build)
            .0
            .status,
        0
    );
    assert_eq!(
        shell(&project, &["--baseline", "base.json"], "nvcc -c b.cu")
            .0
            .status,
        1
    );
    let emptied = format!("NVCC_APPEND_FLAGS=-lineinfo {LINTER} run -- env -i bin/nvcc -c a.cu");
    assert_eq!(
        project
            .launch(
                support::program("sh")
                    .args(["-c", &emptied])
                    .env("XDG_CACHE_HOME", project.path("cache"))
            )
            .status,
        1
    );
    project.write(
        ".lineinfo-lint.yaml",
        "ignore:\n  - path: a.cu\n    reason: Not ours\n",
    );
    assert_eq!(shell(&project, &[], build).0.status, 0);
}

#[test]
fn ptx_from_a_generator_is_judged_by_its_text() {
    let project = project();
    project
        .write("with.ptx", ".entry k() {\n\t.loc 1 2 3\n}\n")
        .write("without.ptx", ".entry k() {\n.local .b8 x;\n}\n");
    let (report, _) = shell(&project, &[], "ptxas -lineinfo --gpu-name=sm_90 with.ptx");
    assert_eq!(
        (outcome(&report), report.rules().len()),
        ((0, 1), 0),
        "{report}"
    );
    let (report, _) = shell(
        &project,
        ADD,
        "ptxas -lineinfo -suppress-debug-info --gpu-name=sm_90 without.ptx",
    );
    assert!(
        report.only_diagnostic()["help"]
            .to_string()
            .contains("TRITON_DISABLE_LINE_INFO=0")
    );
    let (report, _) = shell(&project, &[], "nvcc -lineinfo -ptx with.cu; ptxas with.ptx");
    assert_eq!(outcome(&report), (0, 1), "{report}");
}

#[test]
fn without_tracing_the_helper_library_sees_what_keeps_its_environment() {
    let project = project();
    script(&project, "debug/nvcc", "bin/nvcc -G \"$@\"");
    let build =
        "$PWD/bin/nvcc -c a.cu; ccache nvcc -c b.cu; debug/nvcc -c c.cu; env -i bin/nvcc -c d.cu";
    let expected = "-c a.cu -lineinfo\nnvcc -c b.cu -lineinfo\n-G -c c.cu\n-c d.cu\n";
    compile(&project, "no-tracing.c", &["-o", "no-tracing"]);
    let mut refused = in_project(&project, project.path("no-tracing"));
    let run =
        project.launch(refused.args([LINTER, "run", "--add-lineinfo", "--", "sh", "-c", build]));
    assert!(
        run.says("tracing is refused") && run.says("checked 3 device compiles"),
        "{run}"
    );
    assert_eq!(fs::read_to_string(project.path("calls")).unwrap(), expected);

    script(
        &project,
        "bin/cuda-gdb",
        "grep TracerPid /proc/$$/status; \"$@\"",
    );
    project.write("calls", "");
    let (report, run) = watch(&project, ADD, &["cuda-gdb", "sh", "-c", build]);
    assert_eq!(
        (outcome(&report), run.stdout.as_str()),
        ((0, 3), "TracerPid:\t0\n")
    );
    assert!(
        summary_says(&report, "assumed", "tracer of its own"),
        "{report}"
    );
    assert_eq!(fs::read_to_string(project.path("calls")).unwrap(), expected);
}

#[test]
fn a_compile_is_seen_behind_a_program_that_is_not_traced() {
    let project = project();
    let ways = [
        "execve",
        "execle",
        "spawn",
        "thread-exec",
        "thread-spawn",
        "system",
        "popen",
        "syscall",
    ];
    for linking in ["-fplt", "-fno-plt", "-static"] {
        compile(
            &project,
            "starter.c",
            &["-o", "starter", "-pthread", linking],
        );
        for way in ways {
            let (report, calls) = shell(&project, ADD, &format!("./starter {way}"));
            assert_eq!(outcome(&report), (0, 1), "{linking} {way}: {report}");
            assert_eq!(calls, ["-c a.cu -lineinfo"], "{linking} {way}");
        }
    }
}

#[test]
fn a_static_compiler_is_seen_behind_an_interpreter() {
    let project = project();
    compile(&project, "compiler.c", &["-o", "bin/nvcc", "-static"]);
    let script = "import subprocess; subprocess.run(['bin/nvcc', '-c', 'a.cu'], env={})";
    let (report, _) = watch(&project, &[], &["python3", "-c", script]);
    assert_eq!(outcome(&report), (1, 1), "{report}");
}

#[test]
fn a_start_that_cannot_be_traced_is_reported() {
    let project = project();
    compile(&project, "starter.c", &["-o", "starter", "-pthread"]);
    let (report, calls) = shell(&project, &[], "nvcc -lineinfo -c b.cu; ./starter debugged");
    assert_eq!((outcome(&report), calls.len()), ((0, 1), 2), "{report}");
    assert!(
        summary_says(&report, "assumed", "`starter` starts no CUDA compile"),
        "{report}"
    );
}

#[test]
fn a_ccache_hit_is_judged_without_the_variables_that_it_ignores() {
    let project = project();
    script(&project, "miss/ccache", "\"$@\"");
    let with_variable = |cache| format!("NVCC_APPEND_FLAGS=-lineinfo {cache} nvcc -c a.cu");
    let (report, _) = shell(&project, &[], &with_variable("ccache"));
    assert_eq!(outcome(&report), (1, 1), "{report}");
    assert!(summary_says(
        &report,
        "changes",
        "it ignores `NVCC_APPEND_FLAGS`"
    ));
    for cache in ["miss/ccache", "sccache"] {
        let (report, _) = shell(&project, &[], &with_variable(cache));
        assert_eq!(outcome(&report), (0, 1), "{cache}: {report}");
    }
    let (report, calls) = shell(&project, ADD, &with_variable("ccache"));
    assert_eq!(
        (report.status, calls),
        (0, vec!["nvcc -c a.cu -lineinfo".into()])
    );
    let (_, calls) = shell(&project, ADD, "NVCC_APPEND_FLAGS=-G ccache nvcc -c a.cu");
    assert_eq!(calls, ["nvcc -c a.cu"]);
}

#[test]
fn no_format_repeats_a_secret() {
    let project = project();
    script(
        &project,
        "build",
        "nvcc -DAPI_KEY=s3cr3t-a -c a.cu; docker run -e K=s3cr3t-b image nvcc -c b.cu",
    );
    let command = [
        "env",
        "HF_TOKEN=s3cr3t-c",
        "LICENSE=made-up",
        "./build",
        "--api-key",
        "opensesame",
        "--wandb=s3cr3t-d",
        "https://me:s3cr3t-e@host/a",
        "https://host/a?sig=s3cr3t-f",
        "Authorization: Bearer opensesame",
        "hf_s3cr3tAbCdEf",
    ];
    for format in [
        "human", "json", "sarif", "junit", "github", "gitlab", "concise",
    ] {
        let run = project.launch(
            linter(&project)
                .args(["run", "-v", "--format", format, "--"])
                .args(command),
        );
        let leaks = ["s3cr3t", "opensesame", "made-up"].map(|secret| run.says(secret));
        assert!(run.status == 1 && leaks == [false; 3], "{run}");
    }
}

#[test]
fn a_harmless_command_is_repeated_as_it_is() {
    let project = project();
    project.write("Makefile", "all:\n\tnvcc -c a.cu\n");
    let command = "env CUDA_VISIBLE_DEVICES=0,1 make -j8 -f Makefile ARCH=sm_90a MODE=Release all";
    let (report, _) = watch(&project, &[], &command.split(' ').collect::<Vec<_>>());
    let help = report.diagnostics()[0]["help"].to_string();
    assert!(help.contains(command), "{help}");
}

#[test]
fn a_rank_of_a_parallel_job_keeps_the_commands_status() {
    let project = Project::new();
    let status = |options: &[&str], variable: (&str, &str), script: &str| {
        let mut command = linter(&project);
        command.env(variable.0, variable.1).arg("run").args(options);
        project
            .launch(command.args(["--", "sh", "-c", script]))
            .status
    };
    for job in [
        ("OMPI_COMM_WORLD_SIZE", "2"),
        ("PMI_SIZE", "4"),
        ("SLURM_NTASKS", "8"),
        ("PMIX_RANK", "1"),
    ] {
        assert_eq!(
            (status(ADD, job, "true"), status(ADD, job, "exit 5")),
            (0, 5)
        );
        assert_eq!(status(&[], job, "true"), 2);
    }
    let alone = ("SLURM_NTASKS", "1");
    assert_eq!(status(ADD, alone, "true"), 2);
    assert_eq!(
        status(&["--allow-unchecked", "--fail-on", "never"], alone, "true"),
        0
    );
}

#[test]
fn what_could_not_be_checked_names_run() {
    let project = Project::new();
    project.write("sub/Makefile", "all:\n\tnvcc $(shell ./flags) -c a.cu\n");
    let report = project.json(&["check", "sub", "--make-arg", "A=b c"]);
    let message = text(&report.json["summary"]["unchecked"][0]["message"]);
    assert!(
        message.contains("`lineinfo-lint run -- make -C sub -B 'A=b c'`"),
        "{report}"
    );
    project.write("build.log", "nvc++ -acc -c a.cpp\n");
    assert!(
        !project
            .run(&["check", "build.log"])
            .says("lineinfo-lint run")
    );
}
