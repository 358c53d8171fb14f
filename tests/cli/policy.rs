//! How findings and unchecked inputs decide the exit status.

use crate::support::{GOOD, PLAIN, Project};

fn project() -> Project {
    let project = Project::new();
    project
        .write("clean.log", GOOD)
        .write("note.log", "nvcc -arch=sm_90 -lineinfo -dc saxpy.cu\n")
        .write("warning.log", "nvcc -arch=sm_90 -G -c saxpy.cu\n")
        .write("error.log", PLAIN)
        .write("host.log", "g++ -O2 -c host.cpp\n");
    project
}

#[test]
fn fail_on_sets_the_threshold_in_every_format() {
    let project = project();
    for format in ["human", "json"] {
        for (level, expected) in [
            ("never", [0, 0, 0, 0]),
            ("error", [0, 0, 0, 1]),
            ("warning", [0, 0, 1, 1]),
            ("note", [0, 1, 1, 1]),
        ] {
            let statuses = ["clean.log", "note.log", "warning.log", "error.log"].map(|log| {
                project
                    .run(&["check", log, "--fail-on", level, "--format", format])
                    .status
            });
            assert_eq!(statuses, expected, "--fail-on {level} --format {format}");
        }
    }
}

#[test]
fn a_finding_outranks_an_unchecked_input() {
    let project = project();
    let status = |level| {
        project
            .run(&["check", "absent.o", "error.log", "--fail-on", level])
            .status
    };
    assert_eq!(status("error"), 1);
    assert_eq!(status("never"), 2);
}

#[test]
fn allow_unchecked_excuses_an_input_and_still_lists_it() {
    let report = project().json(&["check", "clean.log", "absent.o", "--allow-unchecked"]);
    assert_eq!(report.status, 0, "{report}");
    assert_eq!(report.unchecked(), ["absent.o"]);
}

#[test]
fn allow_unchecked_never_excuses_finding_no_cuda() {
    let project = project();
    for input in ["host.log", "absent.o"] {
        let run = project.run(&["check", input, "--allow-unchecked"]);
        assert_eq!(run.status, 2, "{run}");
    }
}

#[test]
fn a_wrong_call_exits_2_and_names_the_word() {
    let project = project();
    for option in ["--gpu", "--cuda", "--fail-on", "--format"] {
        let run = project.run(&["check", "clean.log", option, "nonsense"]);
        assert_eq!(run.status, 2, "{run}");
        assert!(run.stderr.contains("nonsense"), "{run}");
    }
}
