//! Build files as people commit them, and the advice for each build tool.

use std::fs;

use serde_json::Value;

use crate::oracles::has_tool;
use crate::support::{PLAIN, Project, list, run_cases, text};

fn each<'v>(case: &'v Value, key: &str) -> impl Iterator<Item = (&'v str, &'v str)> {
    let entries = case[key].as_object().into_iter().flatten();
    entries.map(|(name, content)| (name.as_str(), text(content)))
}

fn all<'v>(case: &'v Value, key: &str) -> impl Iterator<Item = &'v str> {
    case[key].as_array().into_iter().flatten().map(text)
}

const KEYS: &str = "name files sources arguments status compiles rule says omits fixed";

/// The comment at the top of each file of cases explains the fields.
fn check_case(case: &Value) -> Result<(), String> {
    let name = text(&case["name"]);
    // Each case also runs as an editor on Windows would save it.
    for saved in [
        |text: &str| text.to_owned(),
        |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")),
    ] {
        let project = Project::new();
        for (path, content) in each(case, "files") {
            project.write(path, saved(content));
        }
        for path in all(case, "sources") {
            project.write(path, "__global__ void k() {}\n");
        }
        let arguments = Vec::from_iter(["check"].into_iter().chain(all(case, "arguments")));
        let (run, report) = (project.run(&arguments), project.json(&arguments));
        let counts_rightly =
            case["compiles"].is_null() || report.json["summary"]["commands"] == case["compiles"];
        let has_rule = case["rule"]
            .as_str()
            .is_none_or(|rule| report.rules().contains(rule));
        let reads_rightly = all(case, "says").all(|words| run.says(words))
            && !all(case, "omits").any(|words| run.says(words));
        if case["status"] != run.status || !counts_rightly || !has_rule || !reads_rightly {
            return Err(format!("{name}: {run}"));
        }
        if case["fixed"].is_null() {
            continue;
        }
        let run = project.run(&[&arguments[..], &["--fix", "--unsafe-fixes"]].concat());
        for (path, old) in each(case, "files") {
            let expected = case["fixed"][path].as_str().unwrap_or(old);
            let found = fs::read_to_string(project.path(path)).unwrap();
            if found != saved(expected) || run.status != 0 {
                return Err(format!("{name}: {path} is now\n{found}\n{run}"));
            }
        }
    }
    Ok(())
}

#[test]
fn cmake_projects() {
    run_cases("declared-cmake.yaml", KEYS, check_case);
}

#[test]
fn python_builds() {
    run_cases("declared-python.yaml", KEYS, check_case);
}

#[test]
fn other_projects_and_logs() {
    run_cases("declared-others.yaml", KEYS, check_case);
}

#[test]
fn configure_checks_a_temporary_tree_and_leaves_the_checkout_alone() {
    let project = Project::new();
    let listfile = "cmake_minimum_required(VERSION 3.18)\nproject(p NONE)\nexecute_process(COMMAND echo ${EXTRA} OUTPUT_VARIABLE flags OUTPUT_STRIP_TRAILING_WHITESPACE)\nif(BROKEN)\n  message(FATAL_ERROR \"no widget\")\nendif()\nadd_custom_target(k ALL COMMAND nvcc ${flags} -arch=sm_90 -c ${CMAKE_SOURCE_DIR}/k.cu)\n";
    project.write("CMakeLists.txt", listfile).write("k.cu", "");
    let run = project.run(&["check"]);
    assert!(
        run.status == 2 && run.says("check --configure CMakeLists.txt"),
        "{run}"
    );
    if !has_tool("cmake") {
        return assert!(
            project
                .run(&["check", "--configure"])
                .says("cannot run `cmake`")
        );
    }
    assert_eq!(project.run(&["check", "--configure"]).status, 1);
    let run = project.run(&["check", "--configure", "--cmake-arg=-DBROKEN=ON"]);
    assert!(run.status == 2 && run.says("no widget"), "{run}");
    project.write(".lineinfo-lint.yaml", "cmake-args: [-DEXTRA=-lineinfo]\n");
    assert_eq!(project.run(&["check", "--configure"]).status, 0);
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 3);
    let run = project
        .write(".lineinfo-lint.yaml", "configure: true\n")
        .run(&["check"]);
    assert!(
        run.status == 2 && run.says("`configure` cannot be set in a file"),
        "{run}"
    );
}

#[test]
fn a_large_report_fits_a_screen_and_the_other_forms_keep_everything() {
    let project = Project::new();
    for number in 0..40 {
        project.write(&format!("p{number}/Makefile"), format!("all:\n\t{PLAIN}"));
    }
    let run = project.run(&["check"]);
    assert!(
        run.stdout.lines().count() <= 100 && run.says("not shown: 37 errors of missing-lineinfo"),
        "{run}"
    );
    assert_eq!(
        project
            .run(&["check", "-v"])
            .stdout
            .matches("error[")
            .count(),
        40
    );
    assert_eq!(
        list(&project.json(&["check"]).json["diagnostics"]).len(),
        40
    );
}
