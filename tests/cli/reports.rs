//! What `why` and `inspect` say about a profiler's report, and about a tool's output.

use serde_json::json;

use crate::repair::{project, repair};
use crate::support::{Project, list};

#[test]
fn the_hottest_line_is_the_users_call_of_the_library() {
    let project = project();
    repair(&project, "pair.ncu-rep", "same");
    let listed = project.json(&["inspect", "pair.repaired.ncu-rep", "--lines", "grow"]);
    let listing = &listed.json["listings"][0];
    let hottest = &listing["hottest"][0];
    assert_eq!(
        json!([hottest["line"], hottest["executed"], hottest["samples"]]),
        json!([25, 763_008, 1499])
    );
    let total = |key: &str| -> u64 {
        list(&listing[key])
            .iter()
            .filter_map(|line| line["executed"].as_u64())
            .sum()
    };
    assert_eq!(total("lines"), total("hottest"));
}

#[test]
fn a_binary_has_no_counts() {
    let listed = project().json(&["inspect", "donors/same.cubin", "--lines", "grow"]);
    assert_eq!(
        listed.json["listings"][0]["lines"][0]["executed"],
        json!(null)
    );
    assert_eq!(listed.json["listings"][0]["hottest"], json!([]));
}

#[test]
fn why_names_repair_and_the_kernels_of_a_range() {
    for report in ["pair.ncu-rep", "range.ncu-rep"] {
        let run = project().run(&["why", report]);
        assert_eq!(run.status, 1, "{run}");
        assert!(run.says("2 kernels on sm_90 will show only SASS"), "{run}");
        assert!(
            run.says(&format!("`lineinfo-lint repair {report} -- ")),
            "{run}"
        );
    }
}

#[test]
fn why_names_the_cause_in_a_tools_output() {
    for (output, step) in [
        (
            "==ERROR== ERR_NVGPUCTRPERM - The user does not have permission to access NVIDIA GPU Performance Counters on the target device 0.",
            "NVreg_RestrictProfilingToAdminUsers",
        ),
        ("==WARNING== No kernels were profiled.", "--kernel-name"),
        (
            "========= Program hit cudaErrorNoKernelImageForDevice (error 209) due to \"no kernel image is available for execution on the device\"",
            "--gpu native",
        ),
    ] {
        let run = Project::new()
            .write("tool.log", output)
            .run(&["why", "tool.log"]);
        assert!(run.status != 0 && run.says(step), "{run}");
    }
}

#[test]
fn why_names_repair_beside_the_build_too() {
    let project = Project::new();
    project.write(
        "pair.ncu-rep",
        std::fs::read(crate::support::repository(
            "tests/fixtures/reports/pair.ncu-rep",
        ))
        .unwrap(),
    );
    project.write(
        "pair.cu",
        "__global__ void weigh(float *x, int n) {}\n__global__ void grow(float *x, int n) {}\n",
    );
    project.write("Makefile", "a: pair.cu\n\tnvcc -arch=sm_90 pair.cu -o a\n");
    let run = project.run(&["why", "pair.ncu-rep"]);
    assert!(
        run.says("Makefile:2") && run.says("`lineinfo-lint repair pair.ncu-rep -- "),
        "{run}"
    );
}
