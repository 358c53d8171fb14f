//! The caches of Python frameworks. `tests/fixtures/frameworks/rebuild.py` has the frameworks write them.

use crate::support::{self, Project, list, repository};

fn cache(name: &str) -> String {
    repository("tests/fixtures/frameworks")
        .join(name)
        .display()
        .to_string()
}

#[test]
fn each_cache_gets_one_finding_with_its_frameworks_switch() {
    for (name, switch) in [
        ("cupy", "RawKernel"),
        ("numba", "lineinfo=True"),
        ("triton", "TRITON_DISABLE_LINE_INFO"),
        ("jiterator", "jiterator has no switch"),
        ("warp", "wp.config.lineinfo"),
        ("cute", "CUTE_DSL_LINEINFO"),
    ] {
        let report = Project::new().json(&["check", &cache(&format!("{name}-plain"))]);
        assert_eq!(report.status, 1, "{report}");
        assert!(
            report.only_diagnostic()["help"]
                .to_string()
                .contains(switch),
            "{report}"
        );
    }
}

#[test]
fn a_cache_passes_after_the_advice_is_followed() {
    for name in ["cupy", "numba", "triton", "cute"] {
        let report =
            Project::new().json(&["check", &cache(&format!("{name}-lines")), "--gpu", "sm_90"]);
        assert!(
            report.status == 0 && !report.rules().contains("no-code-for-gpu"),
            "{report}"
        );
    }
}

#[test]
fn caches_are_found_by_their_variables() {
    let project = Project::new();
    let mut command = support::linter();
    command
        .env_clear()
        .env("HOME", project.path("home"))
        .env("TORCHINDUCTOR_CACHE_DIR", project.path("none"));
    command.args(["check", "--caches", "--format", "json"]);
    let run = project.launch(&mut command);
    assert!(
        run.status == 2 && run.says("no framework has a cache"),
        "{run}"
    );
    command
        .env("CUPY_CACHE_DIR", cache("cupy-plain"))
        .env("TRITON_CACHE_DIR", cache("triton-lines"));
    let report = project.launch(&mut command).report();
    let error = report
        .diagnostics()
        .iter()
        .find(|found| found["severity"] == "error")
        .unwrap();
    assert_eq!(list(&error["affected"]).len(), 2, "{report}");
}

#[test]
fn temporary_sources_are_one_note() {
    let project = Project::new();
    for (name, source) in [("a", "/tmp/tmpab12cd_4/kern.cu"), ("b", "default_program")] {
        let kernel =
            format!(".visible .entry {name}()\n{{\n.loc 1 2 0\nret;\n}}\n.file 1 \"{source}\"\n");
        project.write(
            &format!("{name}.ptx"),
            format!(".version 8.0\n.target sm_90\n{kernel}"),
        );
    }
    assert_eq!(
        project.json(&["check"]).only_diagnostic()["severity"],
        "note"
    );
}

#[test]
fn a_pytorch_compile_is_told_where_the_flag_goes() {
    let project = Project::new();
    project.write(
        "build.log",
        "nvcc -arch=sm_90 -DTORCH_EXTENSION_NAME=ops -c ops.cu\n",
    );
    let run = project.run(&["check", "build.log"]);
    assert!(run.status == 1 && run.says("extra_compile_args"), "{run}");
}

#[test]
fn an_option_that_triton_passes_is_explained_by_its_switch() {
    let project = Project::new();
    project.write("torchinductor_me/k.o", support::fixture("suppressed.o"));
    let run = project.run(&["check", "torchinductor_me"]);
    assert!(
        run.says("TRITON_DISABLE_LINE_INFO=0") && !run.says("-Xptxas"),
        "{run}"
    );
}
