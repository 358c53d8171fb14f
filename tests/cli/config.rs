//! The configuration file, and ignores in it and in comments.

use std::fs;

use crate::support::{PLAIN, Project, Report, fixture, list, program, text};

const FILE: &str = ".lineinfo-lint.yaml";
const IGNORE: &str = "# lineinfo-lint: ignore[missing-lineinfo]";
const TWO_RECIPES: &str =
    "all: a.o b.o\na.o:\n\tnvcc -arch=sm_90 -c vendor/a.cu\nb.o:\n\tnvcc -arch=sm_90 -c b.cu\n";

fn project(config: &str, name: &str, content: impl AsRef<[u8]>) -> Project {
    let project = Project::new();
    project.write(FILE, config).write(name, content);
    project
}

fn affected(report: &Report) -> Vec<&str> {
    let items = report
        .diagnostics()
        .iter()
        .flat_map(|found| list(&found["affected"]));
    items.map(|item| text(&item["name"])).collect()
}

#[test]
fn the_file_sets_options_and_flags_win() {
    let config = "\u{feff}version: 1\r\ngpus: [7.5]\r\ncuda: 12.9\r\nfail-on: never\r\n";
    let project = project(config, "build.log", PLAIN);
    let report = project.json(&["check", "build.log"]);
    assert!(
        report.status == 0 && report.rules().contains("no-code-for-gpu"),
        "{report}"
    );
    let report = project.json(&["check", "build.log", "--gpu", "h100", "--fail-on", "error"]);
    assert!(
        report.status == 1 && !report.rules().contains("no-code-for-gpu"),
        "{report}"
    );
    assert_eq!(
        project.run(&["check", "build.log", "--no-config"]).status,
        1
    );
    assert_eq!(
        project
            .run(&["check", "build.log", "--config", "absent.yaml"])
            .status,
        2
    );
    for empty in ["", "# nothing\n", "---\n", "rules:\nignore:\n"] {
        assert_eq!(
            project
                .write(FILE, empty)
                .run(&["check", "build.log"])
                .status,
            1,
            "{empty}"
        );
    }
}

#[test]
fn the_file_is_found_above_the_checked_path() {
    let project = Project::new();
    project
        .write("app/.lineinfo-lint.yaml", "goal: release")
        .write("app/out/build.log", PLAIN);
    assert_eq!(project.run(&["check", "app/out/build.log"]).status, 0);
    assert_eq!(
        project
            .run(&["check", "app/out/build.log", "--goal", "profile"])
            .status,
        1
    );
}

#[test]
fn mistakes_are_located() {
    for (config, place, advice) in [
        ("goal: debug\ngpu: [h100]", "2:1", "did you mean `gpus`?"),
        ("# é\r\ngpus: [h100, h1000]", "2:14", "did you mean `h100`?"),
        ("# é\ngoal: relase", "2:7", "did you mean `release`?"),
        (
            "rules:\n  missing-linfo: off",
            "2:3",
            "did you mean `missing-lineinfo`?",
        ),
        (
            "rules:\n  default-arch: warn",
            "2:17",
            "did you mean `warning`?",
        ),
        ("future: 1\nversion: 2", "2:10", "newer lineinfo-lint"),
        ("run-shell: true", "1:1", "untrusted project"),
        ("ignore:\n  - path: a", "2:5", "`reason`"),
        ("ignore:\n  - reason: old", "2:13", "`path` or a `kernel`"),
        (
            "ignore:\n  - {path: 'a/[', reason: old}",
            "2:13",
            "not a glob",
        ),
        ("gpus: h100", "1:7", "a list"),
    ] {
        let run = project(config, "build.log", PLAIN).run(&["check", "build.log"]);
        assert!(
            run.status == 2 && run.says(&format!("{FILE}:{place}: ")) && run.says(advice),
            "{config}\n{run}"
        );
    }
}

#[test]
fn make_arguments_run_nothing() {
    let config =
        "make-args: ['--run-shell', 'A=$(shell touch ran)', 'B!=touch ran', 'F=-lineinfo']";
    let project = project(
        config,
        "Makefile",
        "all:\n\techo $(A) $(B)\n\tnvcc -arch=sm_90 $(F) -c a.cu\n",
    );
    let report = project.json(&["check"]);
    assert!(
        report.rules().is_empty() && !project.path("ran").exists(),
        "{report}"
    );
}

#[test]
fn levels_are_per_rule() {
    let project = project(
        "rules: {missing-lineinfo: off, default-arch: error}",
        "build.log",
        "nvcc -c a.cu\n",
    );
    let report = project.json(&["check", "build.log"]);
    assert_eq!(
        (report.status, text(&report.only_diagnostic()["rule"])),
        (1, "default-arch")
    );
    assert_eq!(report.json["summary"]["ignored"], 1);
    assert!(project.run(&["check", "build.log"]).says("1 ignored"));
}

#[test]
fn an_ignored_path_leaves_the_other_files_failing_and_is_not_fixed() {
    for glob in ["vendor", "./vendor/", "vendor/**", "**/a.cu", "v*"] {
        let project = project(
            &format!("ignore: [{{path: '{glob}', reason: theirs}}]"),
            "Makefile",
            TWO_RECIPES,
        );
        let report = project.json(&["check"]);
        assert_eq!(
            (report.status, affected(&report)),
            (1, vec!["b.cu"]),
            "{glob}"
        );
        assert_eq!(project.run(&["check", "--fix"]).status, 0);
        let fixed = fs::read_to_string(project.path("Makefile")).unwrap();
        assert!(
            fixed.contains("\tnvcc -arch=sm_90 -c vendor/a.cu\n"),
            "{fixed}"
        );
    }
}

#[test]
fn an_ignored_path_excuses_what_cannot_be_checked_but_not_an_empty_run() {
    let project = project(
        "ignore: [{path: vendor, reason: theirs}]",
        "good.log",
        crate::support::GOOD,
    );
    project.write("vendor/cut.cubin", b"\x7fELF\x02\x01\x01");
    assert_eq!(
        project
            .run(&["check", "good.log", "vendor/cut.cubin", "--no-config"])
            .status,
        2
    );
    assert_eq!(
        project
            .run(&["check", "good.log", "vendor/cut.cubin"])
            .status,
        0
    );
    assert_eq!(project.run(&["check", "vendor/cut.cubin"]).status, 2);
}

#[test]
fn an_ignored_kernel_has_no_causes() {
    let project = project("", "plain.cubin", fixture("plain.cubin"));
    let report = project.json(&["why", "plain.cubin"]);
    assert_eq!(report.status, 1, "{report}");
    let entry = |kernel: &serde_json::Value| {
        format!("- {{kernel: {}, reason: generated}}\n", kernel["mangled"])
    };
    let entries: String = list(&report.json["kernels"]).iter().map(entry).collect();
    let report = project
        .write(FILE, format!("ignore:\n{entries}"))
        .json(&["why", "plain.cubin"]);
    assert!(
        list(&report.json["kernels"])
            .iter()
            .all(|kernel| list(&kernel["causes"]).is_empty()),
        "{report}"
    );
    assert_eq!(report.status, 0, "{report}");
}

#[test]
fn comments_reach_their_statement_and_no_further() {
    let flags = "NVCC = nvcc\nFLAGS = -arch=sm_90 -c";
    let rest = "all: a.o b.o\nb.o: b.cu\n\t$(NVCC) $(FLAGS) $<\na.o: a.cu\n";
    let recipe = "\t$(NVCC) $(FLAGS) $<";
    for (makefile, left) in [
        (format!("{flags} {IGNORE}\n{rest}{recipe}\n"), vec![]),
        (format!("{flags}\n{rest}{recipe} {IGNORE}"), vec!["b.cu"]),
        (
            format!("{flags}\n{rest}\t{IGNORE}\n\t# why\n{recipe}\n").replace('\n', "\r\n"),
            vec!["b.cu"],
        ),
        (
            format!("{IGNORE}\n\n{flags}\n{rest}{recipe}\n"),
            vec!["a.cu", "b.cu"],
        ),
    ] {
        let project = project("", "Makefile", &makefile);
        let report = project.write("a.cu", "").write("b.cu", "").json(&["check"]);
        assert_eq!(affected(&report), left, "{makefile}");
        assert_eq!(
            report.rules().contains("unused-ignore"),
            left.len() == 2,
            "{makefile}"
        );
    }
}

#[test]
fn unused_ignores_are_reported_only_where_the_run_could_use_them() {
    let script = "#!/bin/sh\n# lineinfo-lint: ignore[missing-linfo, lineinfo-in-release, default-arch]\n\
                  nvcc -arch=sm_90 -lineinfo -c a.cu\n";
    let project = project(
        "ignore: [{path: vendor, reason: theirs}]",
        "build.sh",
        script,
    );
    let run = project.run(&["check", "build.sh"]);
    assert!(
        run.status == 0 && run.says("did you mean `missing-lineinfo`?") && run.says("2 warnings"),
        "{run}"
    );
    let report = project
        .write("Makefile", "all:\n\tnvcc -arch=sm_90 -lineinfo -c a.cu\n")
        .json(&["check"]);
    let found = report.only_diagnostic();
    assert_eq!(
        (text(&found["rule"]), found["column"].as_u64()),
        ("unused-ignore", Some(17))
    );
}

#[test]
fn each_kind_of_ignore_matches_among_many() {
    let unrelated: String = (0..20)
        .map(|n| format!("  - {{path: \"other{n}/*.cu\", kernel: \"k{n}_*\", reason: x}}\n"))
        .collect();
    for (entry, input, status) in [
        ("path: old/k1.cu", "build.log", 0),
        ("path: old", "build.log", 0),
        ("path: \"**/k[0-9x].cu\"", "build.log", 0),
        ("path: \"*\"", "build.log", 0),
        ("path: old/k10.cu", "build.log", 1),
        ("kernel: saxpy", "plain.o", 0),
        ("kernel: \"s?xp*\"", "plain.o", 0),
        ("kernel: axpy", "plain.o", 1),
    ] {
        let project = Project::new();
        project
            .write("build.log", "nvcc -arch=sm_90 -c old/k1.cu\n")
            .write("plain.o", crate::support::fixture("plain.o"))
            .write(
                ".lineinfo-lint.yaml",
                format!("ignore:\n{unrelated}  - {{{entry}, reason: x}}\n"),
            );
        let run = project.run(&["check", input]);
        assert_eq!(run.status, status, "{entry}: {run}");
    }
}

const IGNORES_VENDOR: &str = "ignore: [{path: vendor, reason: It must ship without lines}]";

/// The compiles that the real make would run with `-lineinfo`.
fn sources_with_lines(project: &Project, folder: &str) -> Vec<String> {
    let run = project.launch(program("make").args(["-nB", "PROFILE=1", "-C", folder]));
    let commands = run.stdout.lines().filter(|line| line.contains("-lineinfo"));
    let words = commands.flat_map(str::split_whitespace);
    words
        .filter(|word| word.ends_with(".cu"))
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_fix_keeps_the_flag_from_an_ignored_compile_that_shares_its_text() {
    let goals = "all: b.o vendor/a.o\n";
    let recipe = "\tnvcc $(NVCCFLAGS) -c $< -o $@\n";
    for makefile in [
        format!("NVCCFLAGS = -O3\n{goals}%.o: %.cu\n{recipe}"),
        format!(
            "NVCCFLAGS = -O3\nall: b.o\nifeq ($(PROFILE),1)\nNVCCFLAGS += -DP\nall: vendor/a.o\nendif\n%.o: %.cu\n{recipe}"
        ),
        format!("NVCCFLAGS := -O3\n{goals}%.o: %.cu\n{recipe}"),
        format!("NVCCFLAGS = -O3\n{goals}b.o: b.cu\n{recipe}vendor/a.o: vendor/a.cu\n{recipe}"),
    ] {
        let project = project(IGNORES_VENDOR, "Makefile", &makefile);
        project.write("b.cu", "").write("vendor/a.cu", "");
        assert_eq!(project.run(&["check", "--fix"]).status, 0, "{makefile}");
        assert_eq!(sources_with_lines(&project, "."), ["b.cu"], "{makefile}");
        let shares_recipe = makefile.contains('%');
        assert_eq!(project.read("Makefile").contains("$(if"), shares_recipe);
    }
}

#[test]
fn a_fix_leaves_the_ignored_one_of_two_compiles_of_a_source() {
    let recipe = "\tnvcc $(NVCCFLAGS) -c $< -o $@\n";
    let shipped = format!("shipped.o: a.cu\n\t{IGNORE}\n{recipe}");
    let makefile = format!("NVCCFLAGS = -O3\nall: a.o shipped.o\na.o: a.cu\n{recipe}{shipped}");
    let project = project("", "Makefile", makefile);
    project.write("a.cu", "");
    assert_eq!(project.run(&["check", "--fix"]).status, 0);
    assert_eq!(sources_with_lines(&project, "."), ["a.cu"]);
    assert!(project.read("Makefile").ends_with(&shipped));
}

#[test]
fn the_condition_for_an_ignored_source_works_in_any_checkout() {
    let makefile = "all: b.o vendor/a.o\nb.o vendor/a.o: %.o: $(CURDIR)/%.cu\n\tnvcc -c $< -o $@\n";
    let project = project(IGNORES_VENDOR, "Makefile", makefile);
    project.write("b.cu", "").write("vendor/a.cu", "");
    assert_eq!(project.run(&["check", "--fix"]).status, 0);
    assert!(
        project
            .read("Makefile")
            .contains("$(filter %vendor/a.cu,$<)")
    );
}

#[test]
fn a_flag_stays_if_an_ignored_compile_of_the_same_source_has_it() {
    let recipe = "\tnvcc $(FLAGS) -c $< -o $@\n";
    let kept = format!("kept.o: a.cu\n\t# lineinfo-lint: ignore[lineinfo-in-release]\n{recipe}");
    let makefile = format!("FLAGS = -lineinfo\nall: a.o kept.o\na.o: a.cu\n{recipe}{kept}");
    let project = project("", "Makefile", &makefile);
    let run = project
        .write("a.cu", "")
        .run(&["check", "--goal", "release", "--fix"]);
    assert!(run.status == 1 && run.says("an ignored compile"), "{run}");
    assert_eq!(project.read("Makefile"), makefile);
}

#[test]
fn a_fix_leaves_an_ignored_project_that_includes_the_same_file() {
    let project = project(
        "ignore: [{path: secret, reason: It must ship without lines}]",
        "common.mk",
        "NVCCFLAGS = -O3\n",
    );
    for name in ["app", "secret"] {
        let rule = format!("{name}.o: {name}.cu\n\tnvcc $(NVCCFLAGS) -c $<\n");
        project
            .write(
                &format!("{name}/Makefile"),
                format!("include ../common.mk\n{rule}"),
            )
            .write(&format!("{name}/{name}.cu"), "");
    }
    assert_eq!(project.run(&["check", "--fix"]).status, 0);
    assert_eq!(sources_with_lines(&project, "app"), ["app.cu"]);
    assert!(sources_with_lines(&project, "secret").is_empty());
}

#[test]
fn a_fix_that_must_change_an_ignored_compile_is_unsafe() {
    let setup = "from setuptools import setup\nfrom torch.utils.cpp_extension import CUDAExtension\n\
        setup(ext_modules=[CUDAExtension('ops', ['b.cu', 'vendor/a.cu'])])\n";
    let cmake = "cmake_minimum_required(VERSION 3.18)\nproject(p CUDA)\nadd_library(ops b.cu vendor/a.cu)\n";
    for (name, text) in [
        ("setup.py", setup),
        ("CMakeLists.txt", cmake),
        ("Makefile", "app:\n\tnvcc b.cu vendor/a.cu -o app\n"),
    ] {
        let project = project(IGNORES_VENDOR, name, text);
        project.write("b.cu", "").write("vendor/a.cu", "");
        let run = project.run(&["check", "--fix"]);
        assert!(run.status == 1 && run.says("an ignored compile"), "{run}");
        assert_eq!(project.read(name), text);
        let run = project.run(&["check", "--fix", "--unsafe-fixes"]);
        assert!(project.read(name).contains("-lineinfo"), "{run}");
    }
}
