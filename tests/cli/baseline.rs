//! `--write-baseline` and `--baseline`.

use std::fs;

use crate::support::{Project, fixture, list};

const MAKEFILE: &str = "FLAGS = -arch=sm_90\nall: $(patsubst %.cu,%.o,$(wildcard *.cu))\n%.o: %.cu\n\tnvcc $(FLAGS) -c $< -o $@\n";

/// What version 1 wrote, which every later release must go on reading.
const VERSION_1: &str = r#"{
  "version": 1,
  "findings": [
    {"rule":"missing-lineinfo","path":"a.cu"},
    {"rule":"missing-lineinfo","path":"b.cu"}
  ]
}
"#;

fn project(makefile: &str) -> Project {
    let project = Project::new();
    project
        .write("Makefile", makefile)
        .write("b.cu", "")
        .write("a.cu", "");
    project
}

#[test]
fn a_baseline_is_sorted_and_has_one_entry_a_line() {
    let project = project(MAKEFILE);
    assert_eq!(
        project
            .run(&["check", "--write-baseline", "known.json"])
            .status,
        0
    );
    assert_eq!(
        fs::read_to_string(project.path("known.json")).unwrap(),
        VERSION_1
    );
}

#[test]
fn it_survives_moved_lines_another_checkout_and_a_build_but_not_a_new_file() {
    let project = project(&format!("# Moved down.\n\n{MAKEFILE}"));
    project
        .write("known.json", VERSION_1.replace('\n', "\r\n"))
        .write("a.o", fixture("plain.o"));
    assert_eq!(
        project
            .run(&["check", "--baseline", "known.json", "--fix"])
            .status,
        0
    );

    let report = project
        .write("c.cu", "")
        .json(&["check", "--baseline", "known.json"]);
    let affected = list(&report.only_diagnostic()["affected"]);
    assert_eq!(
        (report.status, affected.len(), &affected[0]["path"]),
        (1, 1, &"c.cu".into())
    );
}

#[test]
fn a_new_kernel_in_a_known_binary_fails() {
    let project = Project::new();
    project.write("lib", fixture("plain.o")).run(&[
        "check",
        "lib",
        "--write-baseline",
        "known.json",
    ]);
    project.write("lib", fixture("cuda13.0-plain.cubin"));
    assert_eq!(
        project
            .run(&["check", "lib", "--baseline", "known.json"])
            .status,
        0
    );
    project.write("lib", fixture("libscale.so"));
    assert_eq!(
        project
            .run(&["check", "lib", "--baseline", "known.json"])
            .status,
        1
    );
}

#[test]
fn a_baseline_that_cannot_be_used_is_an_error() {
    let project = project(MAKEFILE);
    project
        .write("later.json", r#"{"version": 2, "other": 1}"#)
        .write("broken.json", "{");
    for (name, cause) in [
        ("later.json", "version 2"),
        ("broken.json", "line 1"),
        ("absent.json", "No such file"),
    ] {
        let run = project.run(&["check", "--baseline", name]);
        assert!(
            run.status == 2 && run.says(name) && run.says(cause),
            "{run}"
        );
    }
}
