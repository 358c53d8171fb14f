//! The compiled files of `tests/fixtures/bin`.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::{Project, fixture, list, run_cases, text};

#[test]
fn each_kernel_gets_its_verdict() {
    let project = Project::with_fixtures();
    run_cases("binaries.yaml", "file gpu exit kernels", |case| {
        let file = text(&case["file"]);
        let gpu = case["gpu"].as_str().unwrap_or("sm_90");
        let report = project.json(&["why", file, "--gpu", gpu]);
        let found = list(&report.json["kernels"]);
        let expected = case["kernels"].as_object().unwrap();

        let mut faults = Vec::new();
        if case["exit"] != report.status {
            faults.push(format!("exit {} with {:?}", report.status, report.rules()));
        }
        if found.len() != expected.len() {
            faults.push(format!("{} kernels, not {}", found.len(), expected.len()));
        }
        for (name, fields) in expected {
            let Some(kernel) = found.iter().find(|k| text(&k["name"]).starts_with(name)) else {
                faults.push(format!("{name} is not listed"));
                continue;
            };
            for (field, value) in fields.as_object().unwrap() {
                if kernel[field] != *value {
                    faults.push(format!("{name} has {field} {}, not {value}", kernel[field]));
                }
            }
        }
        if faults.is_empty() {
            return Ok(());
        }
        Err(format!("{file} on {gpu}: {}", faults.join("; ")))
    });
}

#[test]
fn inspect_lists_images_and_functions() {
    let project = Project::with_fixtures();
    for (file, has_lines) in [
        ("lz4.fatbin", true),
        ("zstd.fatbin", true),
        ("ptxas-only.o", false),
    ] {
        let report = project.json(&["inspect", file]);
        assert_eq!(report.status, 0, "{report}");
        let images = list(&report.json["images"]);
        let mut kinds: Vec<_> = images.iter().map(|image| text(&image["kind"])).collect();
        kinds.sort_unstable();
        assert_eq!(kinds, ["cubin", "ptx"], "{file}");
        for image in images {
            let function = &image["functions"][0];
            assert_eq!(function["name"], "saxpy(int, float, float const*, float*)");
            assert_eq!(function["kernel"], true);
            assert_eq!(function["has_lines"], has_lines, "{file}");
        }
    }
}

#[test]
fn a_finding_in_an_archive_names_the_member() {
    let report = Project::with_fixtures().json(&["check", "libmixed.a"]);
    let errors: Vec<_> = report
        .diagnostics()
        .iter()
        .filter(|found| found["severity"] == "error")
        .map(|found| json!([found["rule"], found["path"], found["member"], found["line"]]))
        .collect();
    assert_eq!(
        errors,
        [json!(["missing-line-table", "libmixed.a", "scale.o", null])]
    );
}

#[test]
fn only_linked_images_lose_their_ptx() {
    let project = Project::with_fixtures();
    for (file, fires) in [
        ("rdc-app", true),
        ("lineinfo.o", false),
        ("sm80-sass-only.o", false),
    ] {
        let report = project.json(&["check", file]);
        assert_eq!(
            report.rules().contains("separate-linking-drops-ptx"),
            fires,
            "{report}"
        );
    }
}

#[test]
fn a_source_is_judged_by_its_size_and_not_its_time() {
    let project = Project::new();
    project.write("gpu/relative.cubin", fixture("relative.cubin"));
    let source =
        || project.json(&["why", "gpu/relative.cubin"]).json["kernels"][0]["source"].take();
    assert_eq!(source(), "not-found");

    project.write("gpu/relative.cu", fixture("relative.cu"));
    let file = File::options()
        .write(true)
        .open(project.path("gpu/relative.cu"))
        .unwrap();
    file.set_modified(SystemTime::now() + Duration::from_secs(86_400))
        .unwrap();
    assert_eq!(source(), "shown");

    file.set_len(10).unwrap();
    assert_eq!(source(), "changed");
}
