//! `builds` in the configuration, presets, and fixes that satisfy several builds at once.

use crate::oracles::{has_tool, output_of};
use crate::support::{CONFIGURATION, Project, fixture, program, repository};

const WITH_LINES: &str = r#", "CMAKE_CUDA_FLAGS": "-lineinfo""#;
const THREE: &str = "builds:\n  debug: {preset: debug, goal: debug}\n  profile: {preset: profile}\n  release: {preset: release, goal: release}\n";
const TWO_MODES: &str =
    "builds:\n  profile: {make-args: [MODE=profile]}\n  release: {goal: release}\n";

fn three(profile_flags: &str) -> Project {
    let project = Project::with_presets(profile_flags);
    project.write(CONFIGURATION, THREE);
    project
}

/// The flags that the real CMake gives the compile of a preset.
fn flags_of(project: &Project, preset: &str) -> Vec<&'static str> {
    output_of(program("cmake").args(["--preset", preset]), project).unwrap();
    let flags = project.read(&format!("build/{preset}/CMakeFiles/p.dir/flags.make"));
    let words: Vec<&str> = flags.split_whitespace().collect();
    ["-G", "-lineinfo"]
        .into_iter()
        .filter(|flag| words.contains(flag))
        .collect()
}

fn assert_each_preset_is_right(project: &Project) {
    if has_tool("cmake") {
        let flags = ["debug", "profile", "release"].map(|preset| flags_of(project, preset));
        assert_eq!(flags, [vec!["-G"], vec!["-lineinfo"], vec![]]);
    }
    assert_eq!(project.run(&["check"]).status, 0);
}

#[test]
fn a_finding_names_its_build_and_the_fix_edits_that_preset() {
    let project = three("");
    assert_eq!(
        project.json(&["check"]).errors(),
        ["profile CMakePresets.json:3"]
    );
    assert_eq!(project.run(&["check", "--build", "release"]).status, 0);
    let listfile = project.read("CMakeLists.txt");
    assert_eq!(project.run(&["check", "--fix"]).status, 0);
    assert_eq!(project.read("CMakeLists.txt"), listfile);
    assert_each_preset_is_right(&project);
}

#[test]
fn a_flag_that_every_build_gets_moves_to_the_one_that_needs_it() {
    let project = three("");
    project.edit(
        "CMakeLists.txt",
        "add_library",
        "add_compile_options(-lineinfo)\nadd_library",
    );
    assert_eq!(
        project.json(&["check"]).errors(),
        ["release CMakeLists.txt:3"]
    );
    let run = project.run_unaudited(&["check", "--fix"]);
    assert_eq!(run.status, 0, "{run}");
    assert_each_preset_is_right(&project);
}

#[test]
fn a_flag_stays_if_the_other_build_cannot_get_it_back() {
    let project = Project::new();
    let makefile = "a.o:\n\tnvcc -arch=sm_90 -lineinfo -c a.cu\n";
    project.write("Makefile", makefile).write(
        CONFIGURATION,
        "builds:\n  profile:\n  release: {goal: release}\n",
    );
    assert_eq!(project.run(&["check", "--fix"]).status, 1);
    assert_eq!(project.read("Makefile"), makefile);
}

#[test]
fn a_makefile_gets_the_flag_only_for_the_settings_of_its_build() {
    let project = Project::new();
    project
        .write(
            "Makefile",
            "FLAGS = -arch=sm_90\na.o:\n\tnvcc $(FLAGS) -c a.cu\n",
        )
        .write(CONFIGURATION, TWO_MODES);
    assert_eq!(project.run(&["check", "--fix"]).status, 0);
    let has_flag = |arguments: &[&str]| {
        output_of(program("make").arg("-n").args(arguments), &project)
            .unwrap()
            .contains("-lineinfo")
    };
    assert_eq!((has_flag(&["MODE=profile"]), has_flag(&[])), (true, false));
}

#[test]
fn a_python_build_is_told_apart_by_its_environment() {
    let project = Project::new();
    let setup = "import os\nfrom setuptools import setup\nfrom torch.utils.cpp_extension import BuildExtension, CUDAExtension\nsetup(cmdclass={\"build_ext\": BuildExtension}, ext_modules=[CUDAExtension(\"p\", [\"a.cu\"], extra_compile_args={\"nvcc\": [\"-O3\"]})])\n";
    project.write("setup.py", setup).write(
        CONFIGURATION,
        "builds:\n  profile: {env: {LINES_ON: 1}}\n  wheel: {goal: release}\n",
    );
    let run = project.run(&["check"]);
    assert!(
        run.status == 1 && run.says("env LINES_ON=1 pip install"),
        "{run}"
    );
    assert_eq!(project.run(&["check", "--fix"]).status, 0);
    let status = |variables| {
        crate::oracles::status_of(&crate::oracles::by_python(&project, variables).unwrap())
    };
    assert_eq!((status(&[("LINES_ON", "1")]), status(&[])), (0, 1));
}

#[test]
fn a_misspelled_name_is_a_usage_error_that_lists_the_real_ones() {
    let project = three(WITH_LINES);
    for option in ["--build", "--preset"] {
        let run = project.run(&["check", option, "profil"]);
        assert!(
            run.status == 2 && run.stdout.is_empty() && run.says("`debug`, `profile`, `release`"),
            "{run}"
        );
    }
    project.edit(
        "CMakeLists.txt",
        "add_library",
        "set(CMAKE_CONFIGURATION_TYPES Fast Slow)\nadd_library",
    );
    let run = project.run(&["check", "--no-config", "--build-type", "Fats"]);
    assert!(run.status == 2 && run.says("`Fast`, `Slow`"), "{run}");
}

#[test]
fn presets_that_disagree_need_a_name() {
    let project = Project::with_presets(WITH_LINES);
    if has_tool("cmake") {
        flags_of(&project, "release");
    }
    let report = project.json(&["check"]);
    assert_eq!(
        (report.status, report.diagnostics().len()),
        (2, 0),
        "{report}"
    );
    assert!(report.to_string().contains("lineinfo-lint init"));
    let status = |preset| project.run(&["check", "--preset", preset]).status;
    assert_eq!((status("profile"), status("release")), (0, 1));
}

#[test]
fn a_named_tree_is_held_to_the_goal_of_its_build() {
    if !has_tool("cmake") {
        return;
    }
    let project = three(WITH_LINES);
    let example = std::fs::read_to_string(repository("examples/ci/lineinfo-test.cmake")).unwrap();
    let linter = format!(
        "set(LINEINFO_LINT \"{}\")\n",
        env!("CARGO_BIN_EXE_lineinfo-lint")
    );
    project.write(
        "CMakeLists.txt",
        project.read("CMakeLists.txt") + &linter + &example,
    );
    let passes = |preset: &str| {
        flags_of(&project, preset);
        output_of(
            program("ctest").args(["--test-dir", &format!("build/{preset}")]),
            &project,
        )
        .is_ok()
    };
    assert_eq!(["debug", "profile", "release"].map(passes), [true; 3]);
    project.edit(
        "CMakeLists.txt",
        "add_library",
        "add_compile_options($<$<CONFIG:Release>:-lineinfo>)\nadd_library",
    );
    assert_eq!(
        ["debug", "profile", "release"].map(passes),
        [true, true, false]
    );
}

#[test]
fn a_flag_that_only_the_cache_still_has_does_not_pass() {
    if !has_tool("cmake") {
        return;
    }
    let project = three(WITH_LINES);
    flags_of(&project, "profile");
    project.edit("CMakePresets.json", WITH_LINES, "");
    assert_eq!(flags_of(&project, "profile"), ["-lineinfo"]);
    assert_eq!(
        project.json(&["check"]).errors(),
        ["profile CMakePresets.json:3"]
    );
}

#[test]
fn the_line_that_loses_or_ships_the_flag_is_blamed() {
    for (file, from, to, place) in [
        (
            "CMakeLists.txt",
            "add_library",
            "set(CMAKE_CUDA_FLAGS \"-O3\")\nadd_library",
            "profile CMakeLists.txt:3",
        ),
        (
            "CMakePresets.json",
            "\"release\", \"inherits\": \"base\"",
            "\"release\", \"inherits\": \"profile\"",
            "release CMakePresets.json:4",
        ),
    ] {
        let project = three(WITH_LINES);
        project.edit(file, from, to);
        assert_eq!(project.json(&["check"]).errors(), [place]);
        if has_tool("cmake") {
            flags_of(&project, "profile");
            flags_of(&project, "release");
            assert_eq!(project.json(&["check"]).errors(), [place]);
        }
    }
}

#[test]
fn an_override_in_a_makefile_is_blamed_and_not_the_link() {
    let start = "FLAGS = -arch=sm_90 -lineinfo\napp: a.o b.o\n\tnvcc $(FLAGS) $^ -o $@\n%.o: %.cu\n\tnvcc $(FLAGS) -c $< -o $@\n";
    for (end, line) in [
        ("b.o: FLAGS = -arch=sm_90\n", 6),
        ("FLAGS = -arch=sm_90\nFLAGS += -O3\n", 6),
        ("FLAGS := $(filter-out -lineinfo,$(FLAGS))\n", 6),
        ("b.o: b.cu\n\tnvcc -arch=sm_90 -c $< -o $@\n", 7),
    ] {
        let project = Project::new();
        project
            .write("Makefile", format!("{start}{end}"))
            .write("a.cu", "")
            .write("b.cu", "");
        assert_eq!(
            project.json(&["check"]).errors(),
            [format!("- Makefile:{line}")],
            "{end}"
        );
    }
}

#[test]
fn the_settings_of_a_wheel_do_not_apply_to_a_preset() {
    let project = Project::with_presets("");
    let wheel = "[build-system]\nbuild-backend = \"scikit_build_core.build\"\n[tool.scikit-build.cmake.define]\nCMAKE_CUDA_FLAGS = \"-lineinfo\"\n";
    project.write("pyproject.toml", wheel).write(
        CONFIGURATION,
        format!("{THREE}  wheel: {{goal: release, paths: [pyproject.toml, dist/*.whl]}}\n"),
    );
    assert_eq!(
        project.json(&["check"]).errors(),
        ["profile CMakePresets.json:3", "wheel pyproject.toml:4"]
    );
}

#[test]
fn what_no_named_build_reads_is_checked_once() {
    let project = three(WITH_LINES);
    project.write("tools/Makefile", "all:\n\tnvcc -arch=sm_90 -c b.cu\n");
    assert_eq!(project.json(&["check"]).errors(), ["- tools/Makefile:2"]);
    assert_eq!(
        project.json(&["check", "tools"]).errors(),
        ["- tools/Makefile:2"]
    );
    assert_eq!(project.run(&["check", "--build", "profile"]).status, 0);
}

#[test]
fn a_next_step_keeps_the_build_and_the_goal() {
    let project = Project::new();
    project.write(
        "CMakeLists.txt",
        "project(p CUDA)\ninclude(missing.cmake)\nadd_library(p a.cu)\n",
    );
    assert!(
        project
            .run(&["check", "--goal", "debug"])
            .says("--goal=debug")
    );
    project.write(CONFIGURATION, "builds:\n  tune: {cmake-args: [-DX=1]}\n");
    assert!(project.run(&["check"]).says("--build=tune"));
}

#[test]
fn globs_a_baseline_and_several_reports() {
    let project = Project::new();
    project
        .write("out/a.o", fixture("plain.o"))
        .write("out/b.bin", fixture("debug.o"))
        .write(
            CONFIGURATION,
            "paths: [out/*.o, dist/*.whl]\nbaseline: known.json\n",
        );
    assert_eq!(
        project
            .run(&["check", "--write-baseline", "known.json"])
            .status,
        0
    );
    let run = project.run(&[
        "check",
        "--output",
        "sarif=a.sarif",
        "--output",
        "json=a.json",
    ]);
    assert!(run.status == 0 && run.says("1 in the baseline"), "{run}");
    assert!(
        project.read("a.sarif").contains("2.1.0")
            && project.read("a.json").contains("\"baseline_used\": 1")
    );
    project.write("out/a.o", fixture("lineinfo.o"));
    assert!(
        project
            .run(&["check"])
            .says("no longer needs missing-line-table")
    );
    let run = project.run(&["check", "--format", "junit", "--output", "a.xml"]);
    assert!(
        run.stdout.is_empty() && project.read("a.xml").starts_with("<?xml"),
        "{run}"
    );
    assert_eq!(project.run(&["check", "--output", CONFIGURATION]).status, 2);
}

#[test]
fn presets_that_share_a_tree_get_no_cache_entry() {
    let project = Project::with_presets("");
    project
        .edit("CMakePresets.json", "build/${presetName}", "build/one")
        .edit("CMakePresets.json", "\"Release\"", "\"RelWithDebInfo\"");
    let presets = project
        .write(CONFIGURATION, THREE)
        .read("CMakePresets.json");
    assert_eq!(project.run(&["check", "--fix"]).status, 0);
    assert_eq!(project.read("CMakePresets.json"), presets);
    if has_tool("cmake") {
        output_of(
            program("cmake").args(["--preset=release", "-DCMAKE_CUDA_FLAGS=-lineinfo"]),
            &project,
        )
        .unwrap();
        assert!(project.json(&["check", "build/one"]).errors()[0].starts_with("release "));
    }
}

#[test]
fn a_named_debug_build_does_not_stop_the_fix_of_the_plain_one() {
    let project = Project::new();
    project
        .write(
            "Makefile",
            "FLAGS = -arch=sm_90\nifdef DEBUG\nFLAGS += -G\nendif\na.o:\n\tnvcc $(FLAGS) -c a.cu\n",
        )
        .write(
            CONFIGURATION,
            "builds:\n  profile:\n  debug: {make-args: [DEBUG=1], goal: debug}\n",
        );
    assert_eq!(project.run(&["check", "--fix"]).status, 0);
    assert!(
        project
            .read("Makefile")
            .contains("else\nFLAGS += -lineinfo\n")
    );
}

#[test]
fn the_rebuild_of_a_preset_with_several_configurations_names_one() {
    let project = Project::with_presets("");
    project.edit(
        "CMakePresets.json",
        "\"hidden\"",
        "\"generator\": \"Ninja Multi-Config\", \"hidden\"",
    );
    let run = project.run(&["check", "--preset=profile", "--build-type=RelWithDebInfo"]);
    assert!(run.says("cmake --preset=profile && cmake --build build/profile --clean-first --config RelWithDebInfo"), "{run}");
}

#[test]
fn the_baseline_of_one_build_keeps_the_entries_of_the_others() {
    let project = Project::new();
    project
        .write("Makefile", "a.o:\n\tnvcc -arch=sm_90 -c a.cu\n")
        .write("a.cu", "")
        .write(
            CONFIGURATION,
            "baseline: b.json\nbuilds:\n  one: {make-args: [N=1]}\n  two: {make-args: [N=2]}\n",
        );
    project.run(&["check", "--write-baseline", "b.json"]);
    project.run(&["check", "--build", "one", "--write-baseline", "b.json"]);
    assert_eq!(project.run(&["check"]).status, 0);
    assert_eq!(
        (
            project.run(&["check", "--output", "a.cu"]).status,
            project.read("a.cu")
        ),
        (2, String::new())
    );
}

#[test]
fn a_preset_says_that_it_does_not_apply_to_a_makefile() {
    let project = Project::new();
    project
        .write("Makefile", "a.o: a.cu\n\tnvcc -lineinfo -c a.cu\n")
        .write("a.cu", "");
    let run = project.run(&["check", "--preset", "profile"]);
    assert!(
        run.status == 2 && run.says("are for another build system"),
        "{run}"
    );
}

#[test]
fn a_project_that_forces_its_build_type_is_fixed_for_that_type() {
    let project = Project::new();
    let text = std::fs::read(crate::support::repository("examples/cmake/CMakeLists.txt")).unwrap();
    project.write("CMakeLists.txt", text);
    for name in ["main.cpp", "step.cu", "stencil.cu"] {
        project.write(name, "");
    }
    let run = project.run(&["check", "--build-type", "RelWithDebInfo", "--fix"]);
    assert!(
        run.status == 0 && project.read("CMakeLists.txt").contains("-lineinfo"),
        "{run}"
    );
}
