//! `repair`, on reports that the real profiler wrote. `tests/profiler/run` asks that profiler about the results.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, Run, list, repository};

const SOURCES: &str = "/tmp/lineinfo-pair=src";
const OUTPUT: &str = "pair.repaired.ncu-rep";

/// The reports of pair.cu, its sources, and the builds of `rebuild-donors.sh`.
pub(crate) fn project() -> Project {
    let project = Project::new();
    let root = repository("tests/fixtures/reports");
    for entry in ignore::Walk::new(&root).map(Result::unwrap) {
        if let Ok(content) = fs::read(entry.path()) {
            let name = entry.path().strip_prefix(&root).unwrap();
            project.write(name.to_str().unwrap(), content);
        }
    }
    project
}

pub(crate) fn repair(project: &Project, report: &str, donor: &str) -> Run {
    let donor = format!("donors/{donor}.cubin");
    project.run(&["repair", report, &donor, "--source-map", SOURCES])
}

fn lines(project: &Project, file: &str, kernel: &str) -> Vec<Value> {
    let listed = project.json(&["inspect", file, "--lines", kernel]);
    let lines = list(&listed.json["listings"][0]["lines"]).iter();
    lines
        .map(|line| json!([line["start"], line["end"], line["file"], line["line"]]))
        .collect()
}

fn names_in(project: &Project) -> Vec<std::ffi::OsString> {
    let entries = fs::read_dir(project.path("")).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    names
}

#[test]
fn a_repaired_report_has_the_builds_lines_and_its_sources() {
    let project = project();
    let before = fs::read(project.path("pair.ncu-rep")).unwrap();
    let run = repair(&project, "pair.ncu-rep", "same");
    assert_eq!(run.status, 0, "{run}");
    assert!(run.says("now contains the text of 2 source files"), "{run}");
    assert_eq!(fs::read(project.path("pair.ncu-rep")).unwrap(), before);
    fs::remove_dir_all(project.path("src")).unwrap();
    for kernel in ["weigh", "grow"] {
        let expected = lines(&project, "donors/same.cubin", kernel);
        assert!(!expected.is_empty());
        assert_eq!(lines(&project, OUTPUT, kernel), expected);
    }
    let why = project.run(&["why", OUTPUT]);
    assert!(why.status == 0 && why.says("Nothing is missing."), "{why}");
}

#[test]
fn other_code_never_gives_its_lines() {
    for (donor, changed, unchanged, cause) in [
        ("other-step", "grow", "weigh", "the machine code differs"),
        (
            "other-weight",
            "weigh",
            "grow",
            "the instructions are the same",
        ),
        (
            "other-text",
            "weigh",
            "grow",
            "the instructions are the same",
        ),
    ] {
        let project = project();
        let run = repair(&project, "pair.ncu-rep", donor);
        assert!(run.status == 2 && run.says(cause), "{run}");
        assert!(lines(&project, OUTPUT, changed).is_empty(), "{donor}");
        assert_eq!(
            lines(&project, OUTPUT, unchanged),
            lines(&project, "donors/same.cubin", unchanged)
        );
        let rest = repair(&project, OUTPUT, "same");
        assert_eq!(rest.status, 0, "{rest}");
    }
}

#[test]
fn a_kernel_of_another_name_fits_and_another_architecture_does_not() {
    let project = project();
    let run = repair(&project, "pair.ncu-rep", "sm_80");
    assert!(run.status == 2 && run.says("`-arch=sm_90`"), "{run}");
    assert!(!project.path(OUTPUT).exists());
    let run = repair(&project, "pair.ncu-rep", "renamed");
    assert!(
        run.status == 0 && run.says("has the lines of `increase`"),
        "{run}"
    );
}

#[test]
fn a_report_whose_kernel_has_another_name_is_read_again() {
    let project = project();
    repair(&project, "pair.ncu-rep", "renamed");
    let why = project.run(&["why", OUTPUT]);
    assert!(
        why.status == 0 && why.says("2 kernels on sm_90 will show source"),
        "{why}"
    );
    assert_eq!(project.run(&["repair", OUTPUT]).status, 0);
}

#[test]
fn a_source_that_was_written_after_its_compile_is_named() {
    let project = project();
    for (name, seconds) in [
        ("src/pair.cu", 4_000_000_000),
        ("src/third_party/power.h", 1_000_000_000),
    ] {
        let file = fs::File::options()
            .write(true)
            .open(project.path(name))
            .unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds))
            .unwrap();
    }
    let run = repair(&project, "pair.ncu-rep", "same");
    assert!(run.says("assumed: no edit in pair.cu;"), "{run}");
}

#[test]
fn a_range_gets_lines_only_if_all_kernels_of_the_file_match() {
    let project = project();
    let run = repair(&project, "range.ncu-rep", "other-step");
    assert!(run.status == 2 && run.says("wrote nothing"), "{run}");
    assert_eq!(repair(&project, "range.ncu-rep", "same").status, 0);
    assert_eq!(
        lines(&project, "range.repaired.ncu-rep", "grow"),
        lines(&project, "donors/same.cubin", "grow")
    );
}

#[test]
fn a_graph_that_lists_no_kernels_is_no_success() {
    // A block whose header has a payload of 4 bytes and one graph, and then that graph's empty message.
    const GRAPH: [u8; 14] = [6, 0, 0, 0, 0x28, 4, 0x32, 0, 0x48, 1, 0, 0, 0, 0];
    let project = project();
    let report = fs::read(project.path("pair.ncu-rep")).unwrap();
    project.write("pair.ncu-rep", [&report[..], &GRAPH].concat());
    let run = repair(&project, "pair.ncu-rep", "same");
    assert!(
        run.status == 2 && run.says("does not list its kernels"),
        "{run}"
    );
    assert!(
        run.says("source for 2 kernels") && project.path(OUTPUT).exists(),
        "{run}"
    );
}

#[test]
fn a_source_that_changed_is_not_stored() {
    let project = project();
    project.edit("src/pair.cu", "value + STEP", "value + SECRET");
    let run = repair(&project, "pair.ncu-rep", "same");
    assert!(run.status == 2 && run.says("pair.cu has changed"), "{run}");
    let output = fs::read(project.path(OUTPUT)).unwrap();
    assert!(memchr::memmem::find(&output, b"SECRET").is_none());
}

#[test]
fn without_a_build_the_sources_are_stored() {
    let project = project();
    assert_eq!(
        project
            .run(&[
                "repair",
                "pair.ncu-rep",
                "donors/same.cubin",
                "--output",
                "bare.ncu-rep"
            ])
            .status,
        2
    );
    let run = project.run(&["repair", "bare.ncu-rep", "--source-map", SOURCES]);
    assert_eq!(run.status, 0, "{run}");
    repair(&project, "pair.ncu-rep", "same");
    let read = |name| fs::read(project.path(name)).unwrap();
    assert!(read("bare.repaired.ncu-rep") == read(OUTPUT));
}

#[test]
fn a_report_that_lacks_nothing_is_copied_byte_for_byte() {
    let project = project();
    assert_eq!(project.run(&["repair", "imported.ncu-rep"]).status, 0);
    let read = |name| fs::read(project.path(name)).unwrap();
    assert!(read("imported.repaired.ncu-rep") == read("imported.ncu-rep"));
}

#[test]
fn compressed_reports_are_read_and_written() {
    let project = project();
    let read = |name| fs::read(project.path(name)).unwrap();
    project.write(
        "packed.ncu-repz",
        zstd::encode_all(&*read("pair.ncu-rep"), 1).unwrap(),
    );
    let run = project.run(&[
        "repair",
        "packed.ncu-repz",
        "donors/same.cubin",
        "--source-map",
        SOURCES,
        "--output",
        "out.ncu-repz",
    ]);
    assert_eq!(run.status, 0, "{run}");
    repair(&project, "pair.ncu-rep", "same");
    assert!(zstd::decode_all(&*read("out.ncu-repz")).unwrap() == read(OUTPUT));
}

#[test]
fn the_output_replaces_only_another_report() {
    let project = project();
    for (output, status) in [
        ("src/pair.cu", 2),
        ("./pair.ncu-rep", 2),
        ("plain.ncu-rep", 0),
    ] {
        let before = fs::read(project.path(output)).unwrap();
        let run = project.run(&[
            "repair",
            "pair.ncu-rep",
            "donors/same.cubin",
            "--source-map",
            SOURCES,
            "--output",
            output,
        ]);
        assert_eq!(run.status, status, "{run}");
        assert_eq!(
            fs::read(project.path(output)).unwrap() == before,
            status == 2
        );
    }
}

#[test]
#[cfg(unix)]
fn a_full_disk_leaves_no_partial_file() {
    let project = project();
    let before = names_in(&project);
    let script = "ulimit -f 20; exec \"$0\" repair pair.ncu-rep donors/same.cubin";
    let run = project.launch(crate::support::program("sh").args([
        "-c",
        script,
        env!("CARGO_BIN_EXE_lineinfo-lint"),
    ]));
    assert!(run.status == 2 && run.says("nothing was written"), "{run}");
    assert_eq!(names_in(&project), before);
}

#[test]
#[cfg(unix)]
fn an_interrupt_leaves_no_partial_file() {
    use std::os::unix::process::ExitStatusExt;
    let project = project();
    // Blocks that hold 60 MB of zeros each, so that writing takes a while.
    let mut report = fs::File::options()
        .append(true)
        .open(project.path("pair.ncu-rep"))
        .unwrap();
    for _ in 0..20 {
        std::io::Write::write_all(&mut report, &[5, 0, 0, 0, 5 << 3, 0x80, 0x80, 0x80, 0x1e])
            .unwrap();
        report
            .set_len(report.metadata().unwrap().len() + (0x1e << 21))
            .unwrap();
    }
    let before = names_in(&project);
    let mut command = crate::support::linter();
    command.args(["repair", "pair.ncu-rep", "donors/same.cubin"]);
    let mut child = command.current_dir(project.path("")).spawn().unwrap();
    while names_in(&project) == before && child.try_wait().unwrap().is_none() {}
    let signaled = crate::support::program("sh")
        .args(["-c", "kill -TERM $0", &child.id().to_string()])
        .status();
    assert!(signaled.unwrap().success());
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert_eq!(names_in(&project), before);
}

#[test]
#[cfg(can_trace)]
fn a_command_is_searched_for_what_it_compiles() {
    let project = project();
    let compiler = "case \"$*\" in *-lineinfo*) cp donors/same.cubin pair.cubin;; esac";
    crate::run::script(&project, "bin/nvcc", compiler);
    let build = [
        "nvcc",
        "-cubin",
        "-arch=sm_90",
        "src/pair.cu",
        "-o",
        "pair.cubin",
    ];
    let mut command = crate::run::linter(&project);
    command
        .args(["repair", "pair.ncu-rep", "--source-map", SOURCES, "--"])
        .args(build);
    let run = project.launch(&mut command);
    assert_eq!(run.status, 0, "{run}");
    assert_eq!(
        lines(&project, OUTPUT, "grow"),
        lines(&project, "donors/same.cubin", "grow")
    );
}

#[test]
#[cfg(can_trace)]
fn a_command_that_compiles_nothing_is_named_first() {
    let project = project();
    let run =
        project.launch(crate::run::linter(&project).args(["repair", "pair.ncu-rep", "--", "true"]));
    let first = run.stderr.lines().next().unwrap();
    assert!(
        run.status == 2 && first.contains("no CUDA compile was seen"),
        "{run}"
    );
}
