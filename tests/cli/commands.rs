//! Build logs.

use std::collections::BTreeSet;
use std::fs::File;

use serde_json::json;

use crate::support::{GOOD, PLAIN, Project, list, run_cases, text};

#[test]
fn verdicts_agree_with_the_profiler() {
    run_cases("commands.yaml", "name log files args exit rules", |case| {
        let project = Project::new();
        project.write("build.log", text(&case["log"]));
        for (name, content) in case["files"].as_object().into_iter().flatten() {
            project.write(name, text(content));
        }
        let mut arguments = vec!["check", "build.log", "--gpu", "sm_90"];
        arguments.extend(case["args"].as_array().into_iter().flatten().map(text));

        let report = project.json(&arguments);
        let rules: BTreeSet<_> = list(&case["rules"]).iter().map(text).collect();
        if case["exit"] == report.status && report.rules() == rules {
            return Ok(());
        }
        Err(format!(
            "{}: expected exit {} with {rules:?}, got exit {} with {:?}",
            case["name"],
            case["exit"],
            report.status,
            report.rules()
        ))
    });
}

#[test]
fn columns_count_characters() {
    let project = Project::new();
    project.write(
        "build.log",
        format!("{GOOD}nvcc -arch=sm_90 -Ié -linfo -c scale.cu\n"),
    );
    let report = project.json(&["check", "build.log"]);
    let found = report.only_diagnostic();
    assert_eq!(found["path"], "build.log");
    assert_eq!(found["line"], 2);
    assert_eq!(found["column"], 22);
}

#[test]
fn standard_input_is_read_as_a_log() {
    for (log, status, rules) in [(GOOD, 0, vec![]), (PLAIN, 1, vec!["missing-lineinfo"])] {
        let project = Project::new();
        let stdin = File::open(project.write("input", log).path("input")).unwrap();
        let report = project
            .run_with(&["check", "-", "--format", "json"], stdin.into())
            .report();
        assert_eq!(report.status, status, "{report}");
        assert_eq!(Vec::from_iter(report.rules()), rules);
        assert_eq!(report.json["summary"]["commands"], 1);
    }
}

#[test]
fn inspect_lists_arguments_without_the_launcher() {
    let project = Project::new();
    project.write(
        "build.log",
        "ccache nvcc '-DNAME=a b' -c saxpy.cu\nnvcc saxpy.o -o app\n",
    );
    let report = project.json(&["inspect", "build.log"]);
    assert_eq!(report.status, 0, "{report}");
    let commands = &report.json["commands"];
    assert_eq!(
        commands[0]["arguments"],
        json!(["nvcc", "-DNAME=a b", "-c", "saxpy.cu"])
    );
    assert_eq!(commands[0]["compiles_device_code"], true);
    assert_eq!(commands[1]["compiles_device_code"], false);
}
