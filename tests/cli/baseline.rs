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

fn compiles(sources: &[&str]) -> String {
    let line = |source| format!("nvcc -arch=sm_90 -c {source}\n");
    sources.iter().map(line).collect()
}

fn write_baseline(project: &Project, input: &str, name: &str) -> i32 {
    project
        .run(&["check", input, "--write-baseline", name])
        .status
}

#[test]
fn only_a_baseline_is_replaced() {
    let project = project(MAKEFILE);
    project
        .write("report.json", r#"{"version": 1}"#)
        .write("known.json", VERSION_1)
        .write("folder/file", "");
    for (input, name) in [
        (".", "Makefile"),
        (".", "report.json"),
        (".", "folder"),
        ("known.json", "known.json"),
        ("absent.log", "absent.log"),
    ] {
        let before = fs::read(project.path(name)).ok();
        assert_eq!(write_baseline(&project, input, name), 2, "{name}");
        assert_eq!(fs::read(project.path(name)).ok(), before);
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_only_to_a_baseline() {
    let project = project(MAKEFILE);
    project.write("known.json", r#"{"version": 1, "findings": []}"#);
    let _socket = std::os::unix::net::UnixListener::bind(project.path("socket")).unwrap();
    for (target, status) in [
        ("Makefile", 2),
        ("a.cu", 2),
        ("absent", 2),
        ("socket", 2),
        ("known.json", 0),
    ] {
        let link = format!("{target}.link");
        std::os::unix::fs::symlink(target, project.path(&link)).unwrap();
        assert_eq!(
            write_baseline(&project, "Makefile", &link),
            status,
            "{target}"
        );
        assert!(project.path(&link).is_symlink());
    }
    let read = |name| fs::read_to_string(project.path(name)).unwrap();
    assert_eq!(
        [read("Makefile"), read("known.json")],
        [MAKEFILE, VERSION_1]
    );
}

#[test]
fn entries_are_dropped_only_by_a_run_that_checked_everything() {
    let project = Project::new();
    project
        .write("known.json", VERSION_1)
        .write("build.log", compiles(&["a.cu"]));
    let read = || fs::read_to_string(project.path("known.json")).unwrap();
    let run = project.run(&[
        "check",
        "build.log",
        "lost.log",
        "--write-baseline",
        "known.json",
    ]);
    assert!(
        run.status == 2 && run.says("kept 1 earlier finding"),
        "{run}"
    );
    assert_eq!(read(), VERSION_1);
    assert_eq!(write_baseline(&project, "build.log", "known.json"), 0);
    assert!(read().contains("a.cu") && !read().contains("b.cu"));
}

#[test]
fn another_checkout_matches_but_a_namesake_does_not() {
    for (sources, status) in [
        (&["/ci/x/a.cu", "/ci/x/b.cu"][..], 0),
        (&["a.cu", "/ci/x/b.cu"], 0),
        (&["/ci/x/a.cu", "/ci/x/unseen/b.cu"], 1),
        (&["/ci/x/a.cu", "/opt/vendor/b.cu"], 1),
        (&["a.cu", "/opt/vendor/a.cu"], 1),
        (&["/ci/x/new/a.cu"], 1),
    ] {
        let project = Project::new();
        project
            .write("known.json", VERSION_1)
            .write("new/a.cu", "")
            .write("build.log", compiles(sources));
        let run = project.run(&["check", "build.log", "--baseline", "known.json"]);
        assert_eq!(run.status, status, "{sources:?}: {run}");
    }
}
