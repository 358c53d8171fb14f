//! Wheels, and the caches of JIT compilers.

use std::io::{Cursor, Write};

use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{Project, fixture, list};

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
    let run = project.run(&["check", "ops.whl"]);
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

#[test]
fn each_cache_gets_one_finding_with_its_frameworks_switch() {
    let project = Project::new();
    for (name, digits) in [("a", 40), ("b", 32)] {
        project.write(
            &format!("one/{name}.cubin"),
            [vec![b'c'; digits], fixture("plain.cubin")].concat(),
        );
    }
    project
        .write("two/k.cubin", fixture("plain.cubin"))
        .write("two/k.ptx", fixture("plain.ptx"));
    project.write("two/k.ttir", "");
    let numba = ".version 8.0\n.target sm_90\n.visible .entry _ZN6cudapy3addE()\n{\nret;\n}\n";
    project.write("three/add.ptx", numba);
    let report = project.json(&["check"]);
    assert_eq!(report.diagnostics().len(), 3, "{report}");
    let expected = [
        ("RawKernel", 2),
        ("lineinfo=True", 1),
        ("TRITON_DISABLE_LINE_INFO", 1),
    ];
    for (found, (switch, kernels)) in report.diagnostics().iter().zip(expected) {
        assert!(found["help"].to_string().contains(switch), "{report}");
        assert_eq!(list(&found["affected"]).len(), kernels, "{report}");
    }
}

#[test]
fn temporary_sources_are_one_note() {
    let project = Project::new();
    for (name, source) in [("a", "/tmp/tmpab12cd_4/kern.cu"), ("b", "default_program")] {
        let kernel =
            format!(".visible .entry {name}()\n{{\n.loc 1 2 0\nret;\n}}\n.file 1 \"{source}\"\n");
        project.write(
            &format!("{name}.ptx"),
            format!(".version 8.0\n.target sm_90\n{kernel}"),
        );
    }
    assert_eq!(
        project.json(&["check"]).only_diagnostic()["severity"],
        "note"
    );
}

#[test]
fn a_pytorch_compile_is_told_where_the_flag_goes() {
    let project = Project::new();
    project.write(
        "build.log",
        "nvcc -arch=sm_90 -DTORCH_EXTENSION_NAME=ops -c ops.cu\n",
    );
    let run = project.run(&["check", "build.log"]);
    assert!(run.status == 1 && run.says("extra_compile_args"), "{run}");
}
