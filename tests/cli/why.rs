//! `why` on Nsight Compute reports, with a build beside the program, and with its options.

use std::fs;

use crate::support::{Project, Report, fixture, list, repository, text};

fn report_file(name: &str) -> Vec<u8> {
    fs::read(repository("tests/fixtures/reports").join(name)).unwrap()
}

fn sources(report: &Report) -> Vec<&str> {
    list(&report.json["kernels"])
        .iter()
        .map(|kernel| text(&kernel["source"]))
        .collect()
}

#[test]
fn reports_get_the_profilers_verdict_compressed_or_not() {
    for (name, expected, status) in [
        ("imported.ncu-rep", &["shown", "shown"][..], 0),
        ("templated.ncu-rep", &["not-found", "not-found"], 0),
        ("no-sass.ncu-rep", &["unknown", "unknown"], 2),
        ("plain.ncu-rep", &["none"], 1),
    ] {
        let bytes = report_file(name);
        // ncu ends its compressed reports with an empty frame.
        let frames = [bytes.as_slice(), &[]]
            .map(|frame| zstd::encode_all(frame, 1).unwrap())
            .concat();
        for bytes in [bytes, frames] {
            let report = Project::new()
                .write("report", bytes)
                .json(&["why", "report"]);
            assert_eq!(
                (sources(&report).as_slice(), report.status),
                (expected, status),
                "{name}"
            );
            assert_eq!(report.json["kernels"][0]["gpu"], "sm_90");
        }
    }
}

#[test]
fn a_cut_report_is_an_error() {
    let (project, bytes) = (Project::new(), report_file("imported.ncu-rep"));
    for whole in [zstd::encode_all(bytes.as_slice(), 1).unwrap(), bytes] {
        for length in [6, 100, whole.len() / 2, whole.len() - 1] {
            let run = project
                .write("cut.ncu-rep", &whole[..length])
                .run(&["why", "cut.ncu-rep"]);
            assert!(
                run.status == 2 && run.says("cut.ncu-rep: truncated"),
                "{run}"
            );
        }
    }
}

#[test]
fn a_lookalike_suggests_the_mapping_that_finds_it() {
    let project = Project::new();
    project.write("r", report_file("templated.ncu-rep"));
    for name in ["t.cu", "clamp.cuh"] {
        project.write(&format!("copy/{name}"), report_file(&format!("src/{name}")));
    }
    assert!(
        project
            .run(&["why", "r"])
            .says("--source-map /tmp/lineinfo-reports=./copy")
    );
    assert!(
        project
            .run(&["why", "r", "--source-map", "/tmp/lineinfo-reports=./copy"])
            .says("found only through --source-map")
    );
}

#[test]
fn kernel_picks_by_name_and_hints_at_a_near_one() {
    let project = Project::new();
    project.write("r", report_file("imported.ncu-rep"));
    for (name, count) in [("fill", 2), ("fill<int, 3>", 1), ("_Z4fillIfLi2EEvPT_", 1)] {
        assert_eq!(
            sources(&project.json(&["why", "r", "--kernel", name])).len(),
            count,
            "{name}"
        );
    }
    let run = project.run(&["why", "r", "--kernel", "fil"]);
    assert!(run.status == 2 && run.says("did you mean `fill<"), "{run}");
}

#[test]
fn the_makefile_beside_a_program_gives_the_line_to_change() {
    let makefile = "FLAGS = -arch=sm_90\nall:\n\tnvcc $(FLAGS) -c saxpy.cu\n";
    for (clue, content) in [
        ("saxpy.o", fixture("plain.o")),
        ("saxpy.cu", b"__global__ void saxpy(int n);".to_vec()),
    ] {
        let project = Project::new();
        project
            .write("Makefile", makefile)
            .write("bin/app", fixture("plain.o"))
            .write(clue, content);
        for arguments in [&["why", "bin/app"][..], &["why", "bin/app", "."]] {
            let report = project.json(arguments);
            let found = report.only_diagnostic();
            assert_eq!(
                (text(&found["path"]), &found["line"], sources(&report)),
                ("Makefile", &1.into(), vec!["none"])
            );
        }
    }
}

#[test]
fn a_report_cut_between_a_cubin_and_its_result_is_an_error() {
    // A block that holds one empty source and no result.
    let block = [4, 0, 0, 0, 0x08, 1, 0x28, 4, 0, 0, 0, 0];
    let bytes = [report_file("imported.ncu-rep"), block.into()].concat();
    let run = Project::new()
        .write("cut.ncu-rep", bytes)
        .run(&["why", "cut.ncu-rep"]);
    assert!(run.status == 2 && run.says("ends with a cubin"), "{run}");
}

#[test]
fn a_rebuild_for_another_architecture_is_pointed_out() {
    let project = Project::new();
    project.write("saxpy.cu", "");
    project
        .write(
            "Makefile",
            "SM = 75\nsaxpy.o: saxpy.cu\n\tnvcc -arch=sm_$(SM) -c saxpy.cu -o saxpy.o\n",
        )
        .age("Makefile");
    project.write("saxpy.o", crate::support::fixture("plain.o"));
    let note = "it was built for sm_90, but with these settings the build compiles for sm_75";
    assert!(project.run(&["why", "saxpy.o"]).says(note));
    assert!(
        !project
            .run(&["why", "saxpy.o", "--make-arg", "SM=90"])
            .says("it was built for")
    );
}
