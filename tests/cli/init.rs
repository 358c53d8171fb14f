//! `init` writes a configuration with which `check` passes, or has an error that `--fix` mends.

use serde_json::{Value, json};

use crate::support::{CONFIGURATION, Project, fixture};

fn initialized(project: &Project) -> Value {
    let run = project.run(&["init"]);
    assert_eq!(run.status, 0, "{run}");
    serde_yaml::from_str(&project.read(CONFIGURATION)).unwrap()
}

#[test]
fn each_preset_gets_the_goal_that_it_meets_and_one_is_to_be_fixed() {
    let project = Project::with_presets("");
    let builds = json!({
        "debug": {"goal": "debug", "preset": "debug"},
        "profile": {"goal": "profile", "preset": "profile"},
        "release": {"goal": "release", "preset": "release"},
    });
    assert_eq!(initialized(&project)["builds"], builds);
    assert_eq!(project.run(&["check"]).status, 1);
    assert_eq!(project.run(&["check", "--fix"]).status, 0);
}

#[test]
fn the_switches_for_cuda_and_for_lines_are_found() {
    let project = Project::new();
    let makefile = "ifdef PROFILE\nFLAGS += -lineinfo\nendif\nall:\nifeq ($(GPU),1)\n\tnvcc -arch=sm_90 $(FLAGS) -c a.cu\nendif\n";
    project.write("Makefile", makefile).write("a.cu", "");
    let builds = json!({
        "release": {"goal": "release", "make-args": ["GPU=1"]},
        "profile": {"goal": "profile", "make-args": ["GPU=1", "PROFILE=1"]},
    });
    assert_eq!(initialized(&project)["builds"], builds);
    let run = project.run(&["check"]);
    assert_eq!((run.status, run.stdout.lines().count()), (0, 1), "{run}");
    project.edit("Makefile", "-lineinfo", "-DPROFILE");
    assert_eq!(project.json(&["check"]).errors(), ["profile Makefile:2"]);
}

#[test]
fn a_debug_build_is_not_the_one_to_profile() {
    let project = Project::new();
    project.write(
        "Makefile",
        "ifdef DEBUG\nFLAGS += -O0 -lineinfo\nendif\nall:\n\tnvcc -arch=sm_90 $(FLAGS) -c a.cu\n",
    );
    assert_eq!(
        initialized(&project)["builds"]["profile"].get("make-args"),
        None
    );
    assert_eq!(project.run(&["check"]).status, 1);
}

#[test]
fn what_cannot_be_checked_or_rebuilt_is_ignored_and_printed() {
    let project = Project::new();
    project
        .write(".git/HEAD", "")
        .write("Makefile", "all:\n\tnvcc -arch=sm_90 -lineinfo -c a.cu\n")
        .write(
            "old [1]/Makefile",
            "include gone.mk\nall:\n\t$(NVCC) $(FLAGS) -c b.cu\n",
        )
        .write("reference", fixture("plain.o"));
    let run = project.run(&["check"]);
    assert!(
        run.status == 1
            && run.says("if this project does not build the file, run `lineinfo-lint init`"),
        "{run}"
    );
    let run = project.run(&["init"]);
    assert!(
        run.says("ignored old [1]/Makefile") && run.says("ignored reference"),
        "{run}"
    );
    let run = project.run(&["check"]);
    assert_eq!(run.status, 0, "{run}");
}

#[test]
fn it_replaces_nothing_and_needs_cuda() {
    let project = Project::new();
    project.write("Makefile", "all:\n\tcc a.c\n");
    assert_eq!(project.run(&["init"]).status, 2);
    assert!(!project.path(CONFIGURATION).exists());
    project
        .write("Makefile", "all:\n\tnvcc -c a.cu\n")
        .write(".lineinfo-lint.yml", "goal: debug\n");
    assert_eq!(project.run(&["init"]).status, 2);
    assert!(
        project
            .run(&["init", "--stdout"])
            .stdout
            .contains("builds:")
    );
    assert!(!project.path(CONFIGURATION).exists());
}
