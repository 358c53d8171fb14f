//! `run` around `ncu`: the verdict is that of the report.

use std::fs;

use crate::run::{ADD, in_project, linter, project, script, shell, watch};
use crate::support::{Project, Run, repository, text};

/// A project whose `ncu` runs the program, and then copies a report to the name in `WRITES`.
fn with_profiler(report: &str) -> Project {
    let project = project();
    let report = repository("tests/fixtures/reports").join(report);
    project.write("taken", fs::read(report).unwrap());
    let body = "for program; do :; done; $program; eval cat taken \\> ${WRITES:-r.ncu-rep}";
    script(&project, "bin/ncu", body);
    project
}

fn profile(project: &Project, program: &str) -> Run {
    project.launch(linter(project).args(["run", "--add-lineinfo", "--", "ncu", "-o", "r", program]))
}

#[test]
fn a_report_with_source_gets_two_lines_each_time() {
    let project = with_profiler("imported.ncu-rep");
    for _ in 0..2 {
        let run = profile(&project, "true");
        let lines: Vec<_> = run.stderr.lines().collect();
        assert_eq!((run.status, lines.len()), (0, 2), "{run}");
        assert!(
            lines[0].starts_with("r.ncu-rep: ") && lines[0].contains("with source"),
            "{run}"
        );
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

#[test]
fn a_kernel_without_lines_gets_its_cause_and_a_step() {
    let project = with_profiler("plain.ncu-rep");
    let run = profile(&project, "true");
    assert_eq!(run.status, 1, "{run}");
    assert!(
        run.says("of yours with missing source") && run.says("build it again from clean"),
        "{run}"
    );
    let (report, _) = watch(&project, &[], &["ncu", "-fo", "r.ncu-rep", "true"]);
    assert_eq!(text(&report.json["kernels"][0]["source"]), "none");
}

#[test]
fn only_a_report_that_this_run_wrote_is_judged() {
    let project = with_profiler("imported.ncu-rep");
    project.write("out [1]/r-0.ncu-rep", "another rank's, not yet complete");
    for (name, written, status) in [
        ("-o r", "r.ncu-repz", 0),
        ("-or", "r.ncu-rep", 0),
        (
            "--export='out [1]/r-%q{RANK}'",
            "\\\"out [1]/r-7.ncu-rep\\\"",
            0,
        ),
        ("-o r_%p_%i_100%%", "r_\\$\\$_3_100%.ncu-rep", 0),
        ("-o r", "other.ncu-rep", 2),
    ] {
        let (report, _) = shell(
            &project,
            ADD,
            &format!("RANK=7 WRITES=\"{written}\" ncu {name} true"),
        );
        assert_eq!(report.status, status, "{name}: {report}");
    }
}

#[test]
fn a_script_that_builds_and_profiles_gets_both_verdicts() {
    let project = with_profiler("imported.ncu-rep");
    let (report, _) = shell(&project, &[], "nvcc -arch=sm_90 -c a.cu; ncu -o r true");
    assert!(report.rules().contains("missing-lineinfo"), "{report}");
    assert_eq!(text(&report.json["kernels"][0]["source"]), "shown");
}

#[test]
fn a_kernel_is_prebuilt_if_only_an_installed_library_has_it() {
    let project = with_profiler("plain.ncu-rep");
    let kernels = project.json(&["why", "taken"]).json["kernels"].clone();
    let names = kernels
        .as_array()
        .unwrap()
        .iter()
        .map(|kernel| format!("\\0{}\\0", text(&kernel["mangled"])));
    project.write(
        "names.c",
        format!("const char names[] = \"{}\";", names.collect::<String>()),
    );
    project
        .write("none.c", "")
        .write("site-packages/ops/kept", "");
    for (source, library) in [
        ("names.c", "site-packages/ops/_C.so"),
        ("names.c", "own.so"),
        ("none.c", "libcuda.so.1"),
    ] {
        project.launch(in_project(&project, "cc").args(["-shared", source, "-o", library]));
    }
    let status_with = |libraries: &str| {
        let load = format!(
            "import ctypes, sys; [ctypes.CDLL('./' + name) for name in '{libraries} libcuda.so.1'.split()]"
        );
        script(&project, "app", &format!("python3 -c \"{load}\""));
        let run = profile(&project, "./app");
        (run.status, run.says("with only SASS (from ops)"))
    };
    assert_eq!(status_with("site-packages/ops/_C.so"), (0, true));
    assert_eq!(status_with("site-packages/ops/_C.so own.so"), (1, false));
    project
        .write(
            "site-packages/ops-1.dist-info/direct_url.json",
            r#"{"url": "file:///src/ops", "dir_info": {}}"#,
        )
        .write("site-packages/ops-1.dist-info/RECORD", "ops/_C.so,,\n");
    assert_eq!(status_with("site-packages/ops/_C.so"), (1, false));
}

#[test]
fn each_process_of_a_report_has_its_own_cubins() {
    let report = repository("tests/fixtures/reports/processes.ncu-rep");
    let report = Project::new().json(&["why", report.to_str().unwrap()]);
    let kernels = report.json["kernels"].as_array().unwrap().iter();
    let sources: Vec<_> = kernels
        .map(|kernel| (text(&kernel["name"]), text(&kernel["source"])))
        .collect();
    assert_eq!(
        sources,
        [("first", "shown"), ("second", "none"), ("third", "shown")]
    );
    assert!(report.unchecked().is_empty(), "{report}");
}
