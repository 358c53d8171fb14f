//! Wheels, other packages, container images and compressed streams.

use std::fs;
use std::io::{Cursor, Write};

use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{self, PLAIN, Project, Report, fixture, gzip, list, repository, tar, text};

fn wheel(distribution: &str, members: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(&fixture(content)).unwrap();
    }
    zip.start_file(
        format!("{distribution}-1.0.dist-info/WHEEL"),
        SimpleFileOptions::default(),
    )
    .unwrap();
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_finding_in_a_wheel_names_its_member() {
    let project = Project::new();
    project.write(
        "dist/ops.whl",
        wheel("ops", &[("ops/kernels.o", "plain.o")]),
    );
    for path in ["dist", "dist/ops.whl"] {
        let report = project.json(&["check", path]);
        assert_eq!(report.only_diagnostic()["path"], "dist/ops.whl");
        assert_eq!(report.only_diagnostic()["member"], "ops/kernels.o");
    }
}

#[test]
fn nvidias_libraries_are_checked_only_in_their_own_wheel() {
    let members = [
        ("lib/libcublas.so.12", "plain.o"),
        ("ops/kernels.o", "lineinfo.o"),
    ];
    let project = Project::new();
    project
        .write("ops.whl", wheel("ops", &members))
        .write("own.whl", wheel("nvidia_cublas_cu12", &members));
    let run = project.run(&["check", "-v", "ops.whl"]);
    assert!(run.status == 0 && run.says("an NVIDIA library"), "{run}");
    assert_eq!(project.run(&["check", "own.whl"]).status, 1);
}

#[test]
fn a_damaged_wheel_is_unchecked() {
    let mut bytes = wheel("ops", &[("ops/kernels.o", "lineinfo.o")]);
    let project = Project::new();
    project.write("cut.whl", &bytes[..bytes.len() / 2]);
    bytes[200..260].fill(0xff);
    project.write("flipped.whl", bytes);
    for name in ["cut.whl", "flipped.whl"] {
        let report = project.json(&["check", name]);
        assert_eq!(
            (report.status, report.unchecked()),
            (2, vec![name]),
            "{report}"
        );
    }
}

const PACKAGES: [&str; 8] = [
    "ops.tar.gz",
    "ops.tar.xz",
    "ops.tar.zst",
    "ops.tar.bz2",
    "ops.deb",
    "ops-1-0.conda",
    "docker.tar.gz",
    "oci.tar.gz",
];

fn package(name: &str) -> Vec<u8> {
    fs::read(repository("tests/fixtures/packages").join(name)).unwrap()
}

fn without_lines(report: &Report) -> Vec<&str> {
    let errors = report
        .diagnostics()
        .iter()
        .filter(|found| found["rule"] == "missing-line-table");
    errors
        .flat_map(|found| list(&found["affected"]))
        .map(|one| text(&one["member"]))
        .collect()
}

#[test]
fn each_format_is_read_and_an_image_has_only_its_final_files() {
    for name in PACKAGES {
        let report = Project::new()
            .write(name, package(name))
            .json(&["check", name]);
        assert_eq!(without_lines(&report), ["lib/old.cubin"], "{report}");
        assert!(report.unchecked().is_empty(), "{report}");
    }
}

#[test]
fn a_cut_package_is_unchecked() {
    let plain = tar(&[
        ("a.cubin", &fixture("lineinfo.cubin")),
        ("b.txt", &[b'b'; 2000]),
    ]);
    let whole = PACKAGES.map(|name| (name, package(name)));
    let cuts = whole.iter().flat_map(|(name, bytes)| {
        [bytes.len() / 2, bytes.len() - 9].map(|end| (*name, bytes[..end].to_vec()))
    });
    // A tar file has no checksum, so also cut it between members, alone and inside a whole archive.
    let ends = [1024, 1300, 3072, 3584].map(|missing| &plain[..plain.len() - missing]);
    let nested = ends.map(|cut| ("outer.tar", tar(&[("inner.tar", cut)])));
    for (name, bytes) in cuts
        .chain(ends.map(|cut| ("a.tar", cut.to_vec())))
        .chain(nested)
    {
        let report = Project::new().write(name, bytes).json(&["check", name]);
        assert!(
            report.status != 0 && report.unchecked().contains(&name),
            "{report}"
        );
    }
}

#[test]
fn a_nested_member_is_named_listed_and_ignored_by_its_path() {
    let inner = wheel(
        "ops",
        &[
            ("ops/kernels.o", "plain.o"),
            ("ops/good.o", "templated.o"),
            ("ops.libs/libcublas-1a2b3c4d.so.12", "plain.o"),
        ],
    );
    let project = Project::new();
    project.write("dist.tgz", gzip(&tar(&[("ops.whl", &inner)])));
    assert_eq!(
        without_lines(&project.json(&["check", "dist.tgz"])),
        ["ops.whl/ops/kernels.o"]
    );
    let run = project.run(&["check", "dist.tgz"]);
    let words = Vec::from_iter(run.stdout.split_whitespace()).join(" ");
    assert!(
        words.contains("ops.whl/ops/good.o 2 2 sm_90")
            && words.contains("ops.whl/ops/kernels.o 1 0 sm_90"),
        "{run}"
    );
    let run = project.run(&["inspect", "dist.tgz", "--lines", "clip"]);
    assert!(run.status == 0 && run.says("clamp.cuh:4"), "{run}");
    project.write(
        ".lineinfo-lint.yaml",
        "ignore:\n  - {path: '**/ops/kernels.o', reason: prebuilt}\n",
    );
    let run = project.run(&["check", "dist.tgz"]);
    assert_eq!(run.status, 0, "{run}");
}

#[test]
fn a_compressed_log_is_read() {
    let report = Project::new()
        .write("build.log.gz", gzip(PLAIN.as_bytes()))
        .json(&["check", "build.log.gz"]);
    assert_eq!(report.only_diagnostic()["rule"], "missing-lineinfo");
}

#[cfg(unix)]
#[test]
fn a_pipe_is_read() {
    let project = Project::new();
    project
        .write("build.log", PLAIN)
        .write("ops.deb", package("ops.deb"))
        .write("ops.txz", package("ops.tar.xz"));
    for name in ["build.log", "ops.deb", "ops.txz"] {
        let script = [
            "-c",
            "\"$0\" check <(cat $1)",
            env!("CARGO_BIN_EXE_lineinfo-lint"),
            name,
        ];
        let run = project.launch(support::program("bash").args(script));
        assert!(run.status == 1 && !run.says("could not"), "{run}");
    }
}

#[test]
fn code_that_is_embedded_as_data_is_found() {
    let run = Project::with_fixtures().run(&["inspect", "embedded.so"]);
    assert!(
        run.status == 0
            && run.says("no lines  saxpy")
            && run.says("lines     saxpy")
            && run.says("compute_90"),
        "{run}"
    );
}

#[test]
fn no_form_of_archive_hides_a_member() {
    let plain = tar(&[("k.o", &fixture("plain.o"))]);
    let skippable_frame = b"\x5a\x2a\x4d\x18\x02\0\0\0ab";
    let mut long = zstd::Encoder::new(Vec::new(), 1).unwrap();
    long.window_log(28).unwrap();
    long.write_all(&plain).unwrap();
    for (name, content) in [
        (
            "appended.tar",
            [tar(&[("a.txt", b"text")]), plain.clone()].concat(),
        ),
        (
            "skippable.tar.zst",
            [&skippable_frame[..], &zstd::encode_all(&*plain, 1).unwrap()].concat(),
        ),
        ("long.tar.zst", long.finish().unwrap()),
    ] {
        let report = Project::new().write(name, content).json(&["check", name]);
        assert_eq!(without_lines(&report), ["k.o"], "{report}");
    }
}

#[test]
fn a_hard_link_keeps_a_deleted_file_in_an_image() {
    let mut lower = tar::Builder::new(Vec::new());
    let code = fixture("plain.o");
    let mut header = tar::Header::new_gnu();
    header.set_size(code.len() as u64);
    lower.append_data(&mut header, "cache/k.o", &*code).unwrap();
    header.set_size(0);
    header.set_entry_type(tar::EntryType::Link);
    lower
        .append_link(&mut header, "lib/k.o", "cache/k.o")
        .unwrap();
    let image = tar(&[
        ("manifest.json", br#"[{"Layers": ["1.tar", "2.tar"]}]"#),
        ("1.tar", &lower.into_inner().unwrap()),
        ("2.tar", &tar(&[(".wh.cache", b"")])),
    ]);
    let report = Project::new()
        .write("image.tar", image)
        .json(&["check", "image.tar"]);
    assert_eq!(without_lines(&report), ["lib/k.o"], "{report}");
}
