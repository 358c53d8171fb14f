//! An output counts only for the build that made it, and only until that build changes.

use crate::support::{CONFIGURATION, Project, fixture};

const MODES: &str = "MODE ?= release\nifeq ($(MODE),profile)\nFLAGS += -lineinfo\nendif\nout/$(MODE)/a.o:\n\tnvcc -arch=sm_90 $(FLAGS) -c a.cu -o $@\n";

fn repository(makefile: &str) -> Project {
    let project = Project::new();
    project
        .write(".git/HEAD", "")
        .write(".gitignore", "out/\n")
        .write("Makefile", makefile)
        .age("Makefile");
    project
}

#[test]
fn the_outputs_of_another_build_do_not_count_and_its_own_do() {
    let project = repository(MODES);
    project.write(CONFIGURATION, "make-args: [MODE=profile]\n");
    project
        .write("out/release/a.o", fixture("plain.o"))
        .write("out/other", fixture("plain.o"));
    assert_eq!(project.run(&["check"]).status, 0);
    assert_eq!(project.run(&["check", "out/release"]).status, 1);
    project.write("out/profile/a.o", fixture("plain.o"));
    assert!(project.json(&["check"]).rules().contains("stale-artifact"));
}

#[test]
fn a_file_that_two_builds_write_counts_for_neither() {
    let project = repository(&MODES.replace("$(MODE)/", ""));
    project.write(
        CONFIGURATION,
        "builds:\n  profile: {make-args: [MODE=profile]}\n  release: {goal: release}\n",
    );
    for object in ["plain.o", "lineinfo.o"] {
        assert_eq!(
            project
                .write("out/a.o", fixture(object))
                .run(&["check"])
                .status,
            0
        );
    }
}

#[test]
fn a_fix_can_be_committed_before_the_rebuild() {
    let project = repository("out/a.o:\n\tnvcc -arch=sm_90 -c a.cu -o $@\n");
    project.write("out/a.o", fixture("plain.o")).age("out/a.o");
    assert_eq!(project.run(&["check", "--fix"]).status, 0);
    let report = project.json(&["check"]);
    assert_eq!(
        (report.status, &report.only_diagnostic()["severity"]),
        (0, &"note".into())
    );
    assert_eq!(project.run(&["check", "Makefile", "out/a.o"]).status, 1);
}

#[test]
fn an_object_does_not_stand_in_for_a_project() {
    for (name, text, status) in [
        (
            "CMakeLists.txt",
            "project(p CUDA)\nadd_library(p saxpy.cu)\n",
            1,
        ),
        (
            "meson.build",
            "project('p', 'cuda')\nlibrary('p', 'saxpy.cu')\n",
            2,
        ),
    ] {
        let project = Project::new();
        project
            .write(name, text)
            .age(name)
            .write("saxpy.cu", "")
            .write("try.o", fixture("lineinfo.o"));
        assert_eq!(project.run(&["check"]).status, status, "{name}");
    }
}

#[test]
fn one_declared_build_does_not_stand_in_for_another() {
    let project = Project::with_presets(r#", "CMAKE_CUDA_FLAGS": "-lineinfo""#);
    project.write(CONFIGURATION, "preset: profile\n").write(
        "setup.py",
        "from torch.utils.cpp_extension import CUDAExtension\nCUDAExtension('p', ['a.cu'])\n",
    );
    assert_eq!(project.json(&["check"]).errors(), ["- setup.py:2"]);
}

#[test]
fn a_makefile_does_not_stand_in_for_a_second_build_of_its_sources() {
    let project = Project::new();
    project.write("a.cu", "");
    project.write(
        "Makefile",
        "a.o: a.cu\n\tnvcc -arch=sm_90 -lineinfo -c a.cu\n",
    );
    let setup = "from setuptools import setup\nfrom torch.utils.cpp_extension import CUDAExtension\nsetup(ext_modules=[CUDAExtension('a', ['a.cu'])])\n";
    project.write("setup.py", setup);
    for arguments in [&["check"][..], &["check", "Makefile", "setup.py"]] {
        let report = project.json(arguments);
        assert_eq!(report.status, 1, "{report}");
        assert_eq!(report.only_diagnostic()["path"], "setup.py");
    }
}
