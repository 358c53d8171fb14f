//! `run`: kernels that a program compiles with NVRTC, NVVM or nvcc as it runs.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::run::{ADD, compile, in_project, outcome, project, shell, summary_says, watch};
use crate::support::Project;

fn with_nvrtc(library_options: &[&str]) -> Project {
    let project = project();
    let library = ["-shared", "-fPIC", "-o", "libnvrtc.so"];
    compile(&project, "nvrtc.c", &[&library, library_options].concat());
    compile(&project, "jit.c", &["-o", "linked", "./libnvrtc.so"]);
    compile(
        &project,
        "jit.c",
        &["-o", "direct", "-fno-plt", "./libnvrtc.so"],
    );
    compile(&project, "jit.c", &["-o", "loaded", "-DLOADED", "-ldl"]);
    project
}

fn plain_output(project: &Project, command: &[&str]) -> String {
    let mut plain = in_project(project, "env");
    project.launch(plain.args(command)).stdout
}

#[test]
fn nvrtc_gets_the_flag_and_a_source_that_lasts() {
    let project = with_nvrtc(&[]);
    for command in [
        &["./linked", "-arch=sm_90"][..],
        &["./direct", "-arch=sm_90"],
        &["env", "-i", "./loaded", "-arch=sm_90"],
    ] {
        let (report, run) = watch(&project, &["--record", "seen.json"], command);
        assert_eq!(outcome(&report), (1, 1), "{report}");
        assert_eq!(
            run.stdout,
            "__global__ void k() {}\ntwo.h: #define TWO 2\n&k\noptions: -arch=sm_90\n"
        );
        assert_eq!(outcome(&project.json(&["check", "seen.json"])), (1, 1));

        let (report, run) = watch(&project, ADD, command);
        assert_eq!(outcome(&report), (0, 1), "{report}");
        assert!(
            run.stdout.ends_with("&k\noptions: -arch=sm_90 -lineinfo\n"),
            "{run}"
        );
        let named = run.stdout.split('"').skip(1).step_by(2);
        let saved: Vec<_> = named
            .map(|path| fs::read_to_string(path).unwrap())
            .collect();
        assert_eq!(saved, ["__global__ void k() {}", "#define TWO 2"]);
    }
    let cache = project.path("cache/lineinfo-lint").metadata().unwrap();
    assert_eq!(cache.permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_compile_that_is_not_changed_gives_exactly_its_own_result() {
    let project = with_nvrtc(&[]);
    for (option, expected) in [
        ("-G", (0, 1)),
        ("--use-pch=k.pch", (1, 1)),
        ("-DFUSSY", (1, 1)),
        ("-DBROKEN", (6, 0)),
    ] {
        let command = ["./linked", option];
        let (report, run) = watch(&project, ADD, &command);
        assert_eq!(run.stdout, plain_output(&project, &command));
        assert_eq!(outcome(&report), expected, "{option}: {report}");
    }
}

#[test]
fn a_call_that_is_not_text_is_left_alone_and_listed() {
    let project = with_nvrtc(&[]);
    for command in [
        &["./linked", "\u{1}\u{2}"][..],
        &["env", "SOURCE=\u{7}\u{1b}", "./linked"],
    ] {
        let (report, run) = watch(&project, ADD, command);
        assert_eq!(run.stdout, plain_output(&project, command));
        assert!(
            report.rules().is_empty() && summary_says(&report, "skipped", "not text"),
            "{report}"
        );
    }
    let (report, _) = watch(
        &project,
        ADD,
        &["env", "SOURCE=// é\r\n\t", "./linked", "-Ié"],
    );
    assert_eq!(outcome(&report), (0, 1), "{report}");
}

#[test]
fn the_compiles_of_nvidias_libraries_are_left_alone_and_listed() {
    let project = with_nvrtc(&[]);
    project.write(
        "main.c",
        "int work(int, char **); int main(int n, char **w) { return work(n, w); }",
    );
    for (library, is_nvidias) in [
        ("./libcudnn_engines_runtime_compiled.so.9", true),
        ("./libcublasLt-1a2b3c4d.so.12", true),
        ("./libcublas_helpers.so", false),
        ("./libcuda-kernels.so", false),
    ] {
        compile(
            &project,
            "jit.c",
            &[
                "-shared",
                "-fPIC",
                "-DLOADED",
                "-Dmain=work",
                "-o",
                library,
                "-ldl",
            ],
        );
        project.launch(in_project(&project, "cc").args(["main.c", library, "-o", "app"]));
        let (report, run) = watch(&project, ADD, &["./app"]);
        assert_eq!(
            run.stdout == plain_output(&project, &["./app"]),
            is_nvidias,
            "{library}"
        );
        assert_eq!(
            summary_says(&report, "skipped", "NVIDIA library"),
            is_nvidias,
            "{report}"
        );
        let (report, _) = watch(&project, &[], &["./app"]);
        assert_eq!(report.rules().is_empty(), is_nvidias, "{report}");
    }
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
fn numbas_lines_can_be_linked_with_nvrtcs() {
    let project = with_nvrtc(&[]);
    let command = [
        "env",
        "MODULE=!{ i32 2, !\"Debug Info Version\", i32 3 }",
        "./loaded",
    ];
    assert!(
        watch(&project, &[], &command)
            .1
            .says("i32 2, !\"Debug Info Version\", i32 3")
    );
    assert!(
        watch(&project, ADD, &command)
            .1
            .says("i32 1, !\"Debug Info Version\", i32 3")
    );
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
fn a_temporary_source_is_compiled_from_a_copy_that_lasts() {
    let project = project();
    let compile = |text: &str, options: &str| {
        let script = format!(
            "d=$(mktemp -d); touch $d/near.h; echo '{text}' > $d/k.cu; nvcc {options} $d/k.cu; rm -r $d"
        );
        let (_, calls) = shell(&project, ADD, &script);
        let source = calls[0]
            .split(' ')
            .find(|word| word.ends_with("/k.cu"))
            .unwrap();
        fs::read_to_string(source).ok()
    };
    assert_eq!(
        compile("#include \"far.h\"", "-cubin").unwrap(),
        "#include \"far.h\"\n"
    );
    assert_eq!(compile("int x;", "-lineinfo -dc").unwrap(), "int x;\n");
    assert_eq!(compile("#include \"near.h\"", "-cubin"), None);
    assert_eq!(compile("int x;", "-MD -c"), None);

    project.write("tmp/tmp.earlier/k.cu", "int x;");
    std::thread::sleep(std::time::Duration::from_millis(20));
    let (_, calls) = shell(&project, ADD, "nvcc -c tmp/tmp.earlier/k.cu");
    assert_eq!(calls, ["-c tmp/tmp.earlier/k.cu -lineinfo"]);
}
