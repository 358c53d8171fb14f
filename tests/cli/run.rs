//! `run`: which compiles it sees, and how it changes them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Project, Report, Run, list, repository, text};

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

fn compile(project: &Project, source: &str, options: &[&str]) {
    let source = repository("tests/fixtures/src/run").join(source);
    let built = project.launch(Command::new("cc").arg(source).args(options));
    assert_eq!(built.status, 0, "{built}");
}

fn script(project: &Project, name: &str, body: &str) {
    project.write(name, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(project.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

pub(crate) fn linter(project: &Project) -> Command {
    let mut command = Command::new(LINTER);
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

fn watch(project: &Project, options: &[&str], command: &[&str]) -> (Report, Run) {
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
fn shell(project: &Project, options: &[&str], script: &str) -> (Report, Vec<String>) {
    project.write("calls", "");
    let (report, _) = watch(project, options, &["sh", "-c", script]);
    let calls = fs::read_to_string(project.path("calls")).unwrap();
    (report, calls.lines().map(Into::into).collect())
}

const ADD: &[&str] = &["--add-lineinfo"];

fn outcome(report: &Report) -> (i32, u64) {
    (
        report.status,
        report.json["summary"]["commands"].as_u64().unwrap(),
    )
}

fn summary_says(report: &Report, part: &str, words: &str) -> bool {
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
        "--action_env=NVCC_APPEND_FLAGS=-lineinfo"
    ));
}

#[test]
fn the_record_is_a_compile_database_that_needs_no_other_file() {
    let project = project();
    let build = "export TOKEN=hunter2; echo '-lineinfo \"-I a b\"' > o.rsp; nvcc -optf o.rsp -c a.cu; rm o.rsp; \
        NVCC_PREPEND_FLAGS=-O2 PTXAS_FLAGS=-v ccache nvcc -c b.cu -o b.obj; nvcc a.o b.obj";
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
                Command::new("sh")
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
    // The outer run holds the only tracer that the inner one's process can have.
    let inner = [LINTER, "run", "--add-lineinfo", "--", "sh", "-c", build];
    let (_, run) = watch(&project, &[], &inner);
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

fn with_nvrtc(library_options: &[&str]) -> Project {
    let project = project();
    let library = ["-shared", "-fPIC", "-o", "libnvrtc.so"];
    compile(&project, "nvrtc.c", &[&library, library_options].concat());
    compile(&project, "jit.c", &["-o", "linked", "./libnvrtc.so"]);
    compile(&project, "jit.c", &["-o", "loaded", "-DLOADED", "-ldl"]);
    project
}

#[test]
fn nvrtc_gets_the_flag_and_a_source_that_lasts() {
    let project = with_nvrtc(&[]);
    for command in [
        &["./linked", "-arch=sm_90"][..],
        &["env", "-i", "./loaded", "-arch=sm_90"],
    ] {
        let (report, run) = watch(&project, &["--record", "seen.json"], command);
        assert_eq!(outcome(&report), (1, 1), "{report}");
        assert_eq!(
            run.stdout,
            "__global__ void k() {}\ntwo.h: #define TWO 2\noptions: -arch=sm_90\n"
        );
        assert_eq!(outcome(&project.json(&["check", "seen.json"])), (1, 1));

        let (report, run) = watch(&project, ADD, command);
        assert_eq!(outcome(&report), (0, 1), "{report}");
        assert!(
            run.says("options: -arch=sm_90 -DLINEINFO_LINT_SAVED -lineinfo\n"),
            "{run}"
        );
        let named = run.stdout.split('"').skip(1).step_by(2);
        let saved = Vec::from_iter(named.map(|path| fs::read_to_string(path).unwrap()));
        assert_eq!(saved, ["__global__ void k() {}", "#define TWO 2"]);
    }
    let mode = project
        .path("cache/lineinfo-lint")
        .metadata()
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o700);
}

#[test]
fn nvrtc_keeps_its_own_options_for_a_debug_build_and_after_a_failure() {
    let project = with_nvrtc(&[]);
    let (report, run) = watch(&project, ADD, &["./linked", "-G"]);
    assert!(
        report.status == 0 && run.stdout.ends_with("options: -G\n"),
        "{run}"
    );
    let (report, run) = watch(&project, ADD, &["./linked", "-DFUSSY"]);
    assert!(
        run.stdout.ends_with("-lineinfo\noptions: -DFUSSY\n"),
        "{run}"
    );
    assert_eq!((outcome(&report), report.unchecked().len()), ((1, 1), 0));
}

#[test]
fn a_module_for_nvvm_is_judged_by_its_text() {
    let project = with_nvrtc(&[]);
    for (module, expected) in [
        ("!\"kernel\"", (1, 1)),
        ("!\"kernel\" !DICompileUnit(", (0, 1)),
        ("a test", (2, 0)),
    ] {
        let (report, _) = watch(
            &project,
            &[],
            &["env", &format!("MODULE={module}"), "./loaded"],
        );
        assert_eq!(outcome(&report), expected, "{report}");
    }
}

#[test]
fn a_program_with_much_thread_local_memory_still_starts() {
    let (report, _) = watch(&with_nvrtc(&["-DRESERVED=3000"]), &[], &["./linked"]);
    assert_eq!(outcome(&report), (1, 1), "{report}");
    let (report, run) = watch(&with_nvrtc(&["-DRESERVED=100000"]), &[], &["./linked"]);
    assert!(
        run.says("options:") && summary_says(&report, "assumed", "thread-local"),
        "{run}"
    );
}

#[test]
fn frameworks_get_their_switches_and_caches_of_their_own() {
    let project = project();
    project
        .write("site/sitecustomize.py", "print('own customization')")
        .write("site/warp/__init__.py", "from . import config")
        .write("site/warp/config.py", "lineinfo = False")
        .write(
            "site/numba/cuda/decorators.py",
            "def jit(function=None, debug=False, lineinfo=False): return lineinfo",
        );
    let program = "import os, warp; from numba.cuda.decorators import jit; \
        print(warp.config.lineinfo, jit(print), jit(debug=True), os.environ['TRITON_DISABLE_LINE_INFO'], os.environ['CUPY_CACHE_DIR'])";
    let command = [
        "env",
        "PYTHONPATH=site",
        "TRITON_DISABLE_LINE_INFO=1",
        "CUPY_CACHE_DIR=mine",
        "python3",
        "-c",
        program,
    ];
    assert_eq!(
        watch(&project, &[], &command).1.stdout,
        "own customization\nFalse False False 1 mine\n"
    );
    let cache = project.path("cache/lineinfo-lint/caches/cupy");
    assert_eq!(
        watch(&project, ADD, &command).1.stdout,
        format!("own customization\nTrue True False 0 {}\n", cache.display())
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
