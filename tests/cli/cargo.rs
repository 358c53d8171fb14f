//! Cargo packages, with fixtures standing in for what their build scripts compile.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::{Project, fixture, list, repository};

const OUT: &str = "target/release/build/saxpy-01/out";

fn example() -> Project {
    let project = Project::new();
    for name in ["Cargo.toml", "build.rs", "src/lib.rs"] {
        project.write(
            name,
            fs::read(repository("examples/cargo").join(name)).unwrap(),
        );
    }
    let script = File::options()
        .write(true)
        .open(project.path("build.rs"))
        .unwrap();
    script
        .set_modified(SystemTime::now() - Duration::from_secs(24 * 3600))
        .unwrap();
    project
}

/// Records a finished run of a build script that left `product`.
fn ran(project: &Project, out_dir: &str, product: &str, hours_ago: u64) {
    let output = out_dir.replace("/out", "/output");
    project
        .write(&format!("{out_dir}/{product}"), fixture(product))
        .write(&output, "");
    let time = SystemTime::now() - Duration::from_secs(hours_ago * 3600);
    File::options()
        .write(true)
        .open(project.path(&output))
        .unwrap()
        .set_modified(time)
        .unwrap();
}

#[test]
fn the_debug_flag_that_cc_adds_is_placed_at_its_builder() {
    let project = example();
    ran(&project, OUT, "debug.o", 0);
    project.write(&format!("{OUT}/flag_check"), fixture("plain.o"));
    let report = project.json(&["check", "Cargo.toml"]);
    let found = report
        .diagnostics()
        .iter()
        .find(|found| found["rule"] == "unoptimized-device-code")
        .unwrap();
    assert_eq!(
        (&found["path"], &found["line"], &found["column"]),
        (&json!("build.rs"), &json!(4), &json!(9))
    );
    assert!(
        found["help"].to_string().contains(".debug(false).flag("),
        "{report}"
    );
    assert!(
        found["notes"]
            .to_string()
            .contains("`cargo build --release`"),
        "{report}"
    );
    assert!(!report.rules().contains("missing-line-table"), "{report}");
}

#[test]
fn only_the_newest_run_of_each_profile_counts() {
    let project = example();
    ran(&project, "target/release/build/saxpy-ff/out", "plain.o", 2);
    ran(
        &project,
        "target/release/build/saxpy-sys-01/out",
        "plain.o",
        0,
    );
    ran(&project, OUT, "lineinfo.o", 1);
    assert_eq!(project.json(&["check", "Cargo.toml"]).status, 0);
    ran(&project, "target/debug/build/saxpy-02/out", "plain.o", 3);
    assert_eq!(project.json(&["check", "Cargo.toml"]).status, 1);
}

#[test]
fn the_run_that_the_program_was_linked_with_counts() {
    let project = example();
    ran(&project, "target/release/build/saxpy-ff/out", "plain.o", 2);
    ran(&project, OUT, "lineinfo.o", 1);
    for (linked, status) in [("plain.o", 1), ("lineinfo.o", 0)] {
        project.write("target/release/saxpy", fixture(linked));
        let report = project.json(&["check", "Cargo.toml"]);
        assert_eq!(report.status, status, "{report}");
    }
    // An older library does not stand for a newer example.
    project.write("target/release/saxpy", fixture("plain.o"));
    project.write("target/release/examples/demo", fixture("lineinfo.o"));
    assert_eq!(project.json(&["check", "Cargo.toml"]).status, 0);
}

#[test]
fn each_builder_gets_its_own_advice() {
    for (call, advice) in [
        (
            "bindgen_cuda::Builder::default()",
            "`cargo clean -p saxpy --release && cargo build --release`",
        ),
        (
            "bindgen_cuda::Builder::default().arg(\"-lineinfo\")",
            "may have kept an output from before",
        ),
        (
            "cudaforge::KernelBuilder::new()",
            "add `.arg(\"-lineinfo\")` to this builder",
        ),
        (
            "Command::new(\"nvcc\")",
            "add `.arg(\"-lineinfo\")` to this command",
        ),
    ] {
        let project = example();
        project.write(
            "build.rs",
            format!("// .cuda(true)\nCommand::new(\"nvcc\").arg(\"--version\");\n{call};\n"),
        );
        ran(&project, OUT, "plain.ptx", 0);
        let run = project.run(&["check", "Cargo.toml"]);
        assert!(
            run.status == 1 && run.says(advice) && run.says("build.rs:3:1"),
            "{run}"
        );
    }
}

#[test]
fn an_unbuilt_package_is_unchecked_and_left_untouched() {
    let project = example();
    project.write(
        ".cargo/config.toml",
        "[build]\nrustc = \"./absent\"\ntarget-dir = \"elsewhere\"\n",
    );
    let run = project.run(&["check"]);
    assert!(
        run.status == 2 && run.says("run `cargo build --release`"),
        "{run}"
    );
    assert!(
        ["Cargo.lock", "target", "elsewhere"]
            .iter()
            .all(|name| !project.path(name).exists())
    );
    ran(&project, &OUT.replace("target", "elsewhere"), "plain.o", 0);
    assert_eq!(
        project.json(&["check", "Cargo.toml"]).only_diagnostic()["path"],
        "build.rs"
    );
}

#[test]
fn a_workspace_member_is_reported_once() {
    let project = Project::new();
    project
        .write("Cargo.toml", "[workspace]\nmembers = [\"saxpy\"]\n")
        .write("build.rs", "");
    project
        .write("saxpy/Cargo.toml", "[package]\nname = \"saxpy\"\n")
        .write("saxpy/src/lib.rs", "");
    project.write(
        "saxpy/build.rs",
        "fn main() { cc::Build::new().cuda(true); }",
    );
    ran(&project, OUT, "plain.o", 0);
    for manifest in ["Cargo.toml", "saxpy/Cargo.toml"] {
        assert_eq!(
            project.json(&["check", manifest]).only_diagnostic()["path"],
            "saxpy/build.rs"
        );
    }
}

#[test]
fn messages_name_the_live_out_dir() {
    let project = example();
    ran(&project, OUT, "plain.o", 2);
    ran(
        &project,
        "target/release/build/saxpy-02/out",
        "lineinfo.o",
        0,
    );
    let check = |id: &str, finished: bool| {
        let target = json!({"name": "build", "kind": ["custom-build"], "src_path": project.path("build.rs")});
        let profile =
            r#"{"opt_level":"0","debug_assertions":false,"overflow_checks":false,"test":false}"#;
        let out_dir = json!(project.path(OUT));
        project.write("messages", format!(
            r#"   Compiling saxpy v0.1.0
{{"reason":"compiler-artifact","package_id":"{id}","target":{target},"profile":{profile},"features":[],"filenames":[],"fresh":true}}
{{"reason":"build-script-executed","package_id":"{id}","linked_libs":[],"linked_paths":[],"cfgs":[],"env":[],"out_dir":{out_dir}}}
{{"reason":"build-finished","success":{finished}}}
"#
        ));
        let stdin = File::open(project.path("messages")).unwrap();
        project
            .run_with(&["check", "-", "--format", "json"], stdin.into())
            .report()
    };
    assert_eq!(
        check("path+file:///saxpy#0.1.0", true).only_diagnostic()["path"],
        "build.rs"
    );
    assert_eq!(
        check("registry+index#saxpy@0.1.0", true).only_diagnostic()["severity"],
        "note"
    );
    assert_eq!(
        list(&check("path+file:///saxpy#0.1.0", false).json["summary"]["unchecked"]).len(),
        1
    );
}

#[test]
fn a_run_in_a_package_folder_replaces_an_older_run() {
    let project = example();
    ran(&project, OUT, "lineinfo.o", 5);
    let run = "target/release/build/saxpy/0a1b";
    project.write(&format!("{run}/out/plain.o"), fixture("plain.o"));
    assert_eq!(project.json(&["check", "Cargo.toml"]).status, 0);
    project.write(&format!("{run}/run/stdout"), "");
    let report = project.json(&["check", "Cargo.toml"]);
    assert_eq!(report.status, 1, "{report}");
    assert!(report.to_string().contains("--release"), "{report}");
}

#[test]
fn the_build_folder_may_be_a_template() {
    for setting in ["{workspace-root}/tmp/cargo", "tmp/cargo"] {
        let project = example();
        let settings = format!("[build]\ntarget-dir = \"final\"\nbuild-dir = \"{setting}\"\n");
        project.write(".cargo/config.toml", settings);
        ran(
            &project,
            "tmp/cargo/release/build/saxpy-01/out",
            "plain.o",
            0,
        );
        assert_eq!(
            project.json(&["check", "Cargo.toml"]).status,
            1,
            "{setting}"
        );
    }
}

#[test]
fn an_output_from_before_the_last_edit_of_the_script_is_no_evidence() {
    for product in ["lineinfo.o", "plain.o"] {
        let project = example();
        ran(&project, OUT, product, 48);
        let report = project.json(&["check", "Cargo.toml"]);
        assert_eq!((report.status, report.unchecked()), (2, vec!["build.rs"]));
    }
}

#[test]
fn a_source_that_the_script_compiles_is_not_unseen() {
    let project = example();
    ran(&project, OUT, "plain.o", 0);
    assert_eq!(
        project.json(&["check"]).rules(),
        ["missing-line-table"].into()
    );
}
