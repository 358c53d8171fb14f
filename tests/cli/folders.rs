//! What a checked folder holds beside the builds and binaries that are read.

use std::fs::File;
use std::time::{Duration, SystemTime};

use crate::support::{Project, Report, fixture, list, text};

const KERNEL: &str = "__global__ void k() {}\n";

/// One file of each build system that compiles `src/k.cu`, and a part of its next step.
const UNREAD: [(&str, &str, &str); 8] = [
    ("CMakeLists.txt", "add_library(k src/k.cu)", "--configure"),
    (
        "setup.py",
        "build_with_nvcc('src/k.cu')",
        "run -- pip install .",
    ),
    (
        "pyproject.toml",
        "sources = [\"src/k.cu\"]",
        "run -- pip install .",
    ),
    (
        "meson.build",
        "library('k', 'src/k.cu')",
        "meson setup build",
    ),
    ("Makefile.am", "k_SOURCES = src/k.cu", "./configure"),
    (
        "BUILD.bazel",
        "cuda_library(srcs = [\"src/k.cu\"])",
        "bazel build",
    ),
    (
        "k.vcxproj",
        "<Project><Target><Exec Command=\"nvcc -c src/k.cu \" /></Target></Project>",
        "msbuild",
    ),
    ("xmake.lua", "add_files(\"src/**.cu\")", "xmake project"),
];

fn compiling(sources: &str) -> String {
    format!("all:\n\tnvcc -arch=sm_90 -lineinfo -c {sources}\n")
}

/// A project whose Makefile passes.
fn passing() -> Project {
    let project = Project::new();
    project
        .write("Makefile", compiling("main.cu"))
        .write("main.cu", KERNEL);
    project
}

fn column<'a>(report: &'a Report, part: &str, field: &str) -> Vec<&'a str> {
    let entries = list(&report.json["summary"][part]).iter();
    entries.map(|entry| text(&entry[field])).collect()
}

fn unseen(report: &Report) -> Vec<&str> {
    let found = report
        .diagnostics()
        .iter()
        .filter(|found| found["rule"] == "unseen-source");
    let affected = found.flat_map(|found| list(&found["affected"]));
    affected.map(|item| text(&item["name"])).collect()
}

#[test]
fn an_unread_build_is_unchecked_until_its_sources_are_judged() {
    for (name, content, step) in UNREAD {
        let project = passing();
        project.write(name, content).write("src/k.cu", KERNEL);
        for path in [".", name] {
            let report = project.json(&["check", path]);
            assert_eq!(
                (report.status, report.unchecked()),
                (2, vec![name]),
                "{report}"
            );
            assert_eq!(column(&report, "unchecked", "reason"), ["hidden-commands"]);
            assert!(
                column(&report, "unchecked", "message")[0].contains(step),
                "{report}"
            );
            assert!(report.diagnostics().is_empty(), "{report}");
        }
        project.write(
            "build.log",
            "nvcc -arch=sm_90 -lineinfo -c /elsewhere/src/k.cu\n",
        );
        let report = project.json(&["check", ".", "build.log"]);
        assert_eq!(report.status, 0, "{report}");

        let report = project
            .write("Makefile", compiling("main.cu src/k.cu"))
            .json(&["check"]);
        assert_eq!(
            (report.status, column(&report, "skipped", "path")),
            (0, vec![name])
        );
    }
}

#[test]
fn a_named_pyproject_leads_to_its_backend() {
    let project = Project::new();
    project
        .write(
            "pyproject.toml",
            "[build-system]\nbuild-backend = \"mesonpy\"\n",
        )
        .write("meson.build", "project('k', 'cuda')\n");
    assert_eq!(
        project.json(&["check", "pyproject.toml"]).unchecked(),
        ["meson.build"]
    );
}

#[test]
fn other_projects_ports_and_comments_do_not_fail_the_check() {
    let project = passing();
    project
        .write("third_party/x/CMakeLists.txt", "add_library(x x.cu)")
        .write("third_party/x/x.cu", KERNEL)
        .write("lib/.git", "gitdir: ../.git/modules/lib")
        .write("lib/y.cu", KERNEL)
        .write("main-hip/main.cu", KERNEL)
        .write(
            "setup.py",
            "# Extension('k', ['old.cu'])\nsetup(install_requires=['nvidia-cuda-nvcc-cu12'])",
        );
    let report = project.json(&["check"]);
    assert_eq!(
        (report.status, report.diagnostics().len()),
        (0, 0),
        "{report}"
    );
    assert_eq!(column(&report, "skipped", "path").len(), 4, "{report}");
    assert_eq!(
        project.json(&["check", "third_party/x"]).unchecked(),
        ["third_party/x/CMakeLists.txt"]
    );
}

#[test]
fn no_cuda_is_said_only_without_sources() {
    let project = Project::new();
    let reasons = |path| column(&project.json(&["check", path]), "unchecked", "reason").join(" ");
    project.write("meson.build", "project('k', 'c')");
    assert_eq!([reasons("."), reasons("meson.build")], ["no-cuda"; 2]);
    project.write("k.cu", KERNEL);
    assert_eq!(
        [reasons("."), reasons("meson.build"), reasons("k.cu")],
        ["not-built"; 3]
    );
    assert_eq!(project.run(&["check", "--allow-unchecked"]).status, 2);
}

#[test]
fn a_ninja_file_older_than_its_setup_py_does_not_pass() {
    let (project, ninja) = (Project::new(), "build/temp.linux/build.ninja");
    let manifest =
        "rule cu\n  command = nvcc -arch=sm_90 -lineinfo -c $in\nbuild k.o: cu ../../k.cu\n";
    project
        .write("k.cu", KERNEL)
        .write("setup.py", "CUDAExtension('k', ['k.cu'])")
        .write(ninja, manifest);
    let statuses = || [".", "setup.py", ninja].map(|path| project.run(&["check", path]).status);
    assert_eq!(statuses(), [0; 3]);
    let file = File::options()
        .write(true)
        .open(project.path(ninja))
        .unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(60))
        .unwrap();
    assert_eq!(statuses(), [1, 1, 2]);
}

#[test]
fn a_makefile_that_is_switched_off_is_switched_on_unless_it_is_an_optional_part() {
    let project = Project::new();
    project
        .write(
            "lib/Makefile",
            format!("ifdef GPU\n{}else\nall:\nendif\n", compiling("k.cu")),
        )
        .write("lib/k.cu", KERNEL)
        .write("demo/Makefile", compiling("demo.cu"));
    let run = project.run(&["check"]);
    assert!(run.status == 0 && run.says("with `GPU=1`"), "{run}");
    assert_eq!(project.run(&["check", "--make-arg", "GPU=1"]).status, 0);
    let report = project
        .write("Makefile", compiling("main.cu"))
        .json(&["check"]);
    assert_eq!((report.status, unseen(&report)), (0, vec!["k.cu"]));
}

#[test]
fn gaps_with_one_cause_are_one_line() {
    let project = Project::new();
    for index in 0..5 {
        project.write(&format!("p{index}/meson.build"), "project('k', 'cuda')");
    }
    let lines = |flags: &[&str]| project.run(flags).stdout.matches("could not check").count();
    assert_eq!((lines(&["check"]), lines(&["check", "-v"])), (1, 5));
    assert_eq!(project.json(&["check"]).unchecked().len(), 5);
}

#[test]
fn unseen_sources_are_one_note_under_the_usual_policy() {
    let project = passing();
    project
        .write("main.cu", "#include <lib/all.h>\n")
        .write(
            "include/lib/all.h",
            "#include \"all.h\"\n  # include \"../../parts/used.cu\"\n",
        )
        .write("parts/used.cu", KERNEL)
        .write("spare/used.cu", KERNEL)
        .write("spare/x.cu", KERNEL);
    let report = project.json(&["check", "--fail-on", "note"]);
    assert_eq!(report.only_diagnostic()["path"], "spare/used.cu");
    assert_eq!(
        (report.status, unseen(&report)),
        (0, vec!["used.cu", "x.cu"])
    );

    let configuration =
        "rules: {unseen-source: error}\nignore: [{path: spare/used.cu, reason: old}]";
    let report = project
        .write(".lineinfo-lint.yml", configuration)
        .json(&["check"]);
    assert_eq!(
        (report.status, &report.only_diagnostic()["path"]),
        (1, &"spare/x.cu".into())
    );

    project.run(&["check", "--write-baseline", "accepted.json"]);
    let report = project
        .write("new.cu", KERNEL)
        .json(&["check", "--baseline", "accepted.json"]);
    assert_eq!((report.status, unseen(&report)), (1, vec!["new.cu"]));
}

#[test]
fn two_configurations_in_one_folder_are_an_error() {
    let project = passing();
    let run = project
        .write(".lineinfo-lint.yml", "")
        .write(".lineinfo-lint.yaml", "")
        .run(&["check"]);
    assert!(run.status == 2 && run.says("`.lineinfo-lint.yml`"), "{run}");
    assert_eq!(project.run(&["check", "--no-config"]).status, 0);
}

#[test]
fn damaged_archives_and_ir_are_named() {
    let mut tar = vec![0; 1024];
    tar[..7].copy_from_slice(b"k.cubin");
    tar[257..262].copy_from_slice(b"ustar");
    let project = passing();
    project
        .write("a.tar.xz", b"\xfd7zXZ\0")
        .write("b.tar.zst", b"\x28\xb5\x2f\xfd\0")
        .write("c.deb", b"!<arch>\ndebian-binary   ")
        .write("d.tar", tar)
        .write("e.ptx.gz", b"\x1f\x8b\x08\0")
        .write("host.bc", b"BC\xc0\xde\0x86_64")
        .write("main.ltoir", b"\xed\x43\x4e\x7f\0")
        .write("other.bc", b"BC\xc0\xde\0nvptx64")
        .write("rays.bin", b"\xed\x43\x4e\x7f\0");
    let report = project.json(&["check"]);
    assert_eq!(
        report.unchecked(),
        [
            "a.tar.xz",
            "b.tar.zst",
            "c.deb",
            "d.tar",
            "e.ptx.gz",
            "other.bc",
            "rays.bin"
        ]
    );
    assert_eq!(
        column(&report, "skipped", "path"),
        ["host.bc", "main.ltoir"]
    );
}

#[cfg(unix)]
#[test]
fn linked_files_are_read_once_and_other_links_are_named() {
    let project = Project::new();
    project
        .write("store/plain.o", fixture("plain.o"))
        .write("app/notes.txt", "");
    let links = [
        ("../store/plain.o", "a.o"),
        ("a.o", "b.o"),
        ("../store", "far"),
        (".", "here"),
        ("loop.so", "loop.so"),
        ("gone", "readme"),
    ];
    for (target, name) in links {
        std::os::unix::fs::symlink(target, project.path("app").join(name)).unwrap();
    }
    let report = project.json(&["check", "app"]);
    assert_eq!(report.status, 1, "{report}");
    assert!(!report.to_string().contains("b.o"), "{report}");
    assert_eq!(
        column(&report, "skipped", "path"),
        ["app/far", "app/loop.so"]
    );
}

#[test]
fn scripts_that_were_not_read_are_listed() {
    let project = Project::new();
    project
        .write("build.sh", "nvcc -arch=sm_90 -lineinfo \\\n  -c k.cu\n")
        .write("Makefile.gpu", compiling("k.cu"))
        .write("probe.sh", "nvcc --version\n# nvcc -c old.cu\n");
    let report = project.json(&["check"]);
    assert_eq!(column(&report, "unchecked", "reason"), ["not-built"]);
    assert!(column(&report, "unchecked", "message")[0].contains("build.sh"));

    let report = project
        .write("Makefile", "all:\n\tsh build.sh\n")
        .json(&["check"]);
    assert_eq!(
        (report.status, column(&report, "skipped", "path")),
        (0, vec!["Makefile.gpu"])
    );
}

#[test]
fn a_kernel_in_any_language_is_cuda() {
    let files = [
        ("k.cuh", KERNEL, "not-built"),
        ("k.py", "@triton.jit\ndef k(): pass\n", "not-built"),
        ("k.cuf", "attributes(global) subroutine k()\n", "not-built"),
        (
            "k.cpp",
            "#include <hip/hip_runtime.h>\n__global__ void k();",
            "no-cuda",
        ),
    ];
    for (name, content, reason) in files {
        let report = Project::new().write(name, content).json(&["check"]);
        assert_eq!(column(&report, "unchecked", "reason"), [reason], "{name}");
    }
}

#[test]
fn a_setup_py_that_runs_cmake_is_one_build() {
    let project = Project::new();
    project
        .write("setup.py", "run(['nvcc', '-V'])\nrun(['cmake', '.'])\n")
        .write("CMakeLists.txt", "add_library(k k.cu)")
        .write("k.cu", KERNEL);
    for path in [".", "setup.py"] {
        assert_eq!(
            project.json(&["check", path]).unchecked(),
            ["CMakeLists.txt"]
        );
    }
}

#[test]
fn a_switch_is_named_beside_an_unconfigured_project() {
    let project = Project::new();
    project
        .write(
            "Makefile",
            format!("ifdef GPU\n{}else\nall:\nendif\n", compiling("k.cu")),
        )
        .write("CMakeLists.txt", "add_library(k k.cu)")
        .write("k.cu", KERNEL);
    let run = project.run(&["check"]);
    assert!(run.status == 0 && run.says("with `GPU=1`"), "{run}");
    assert_eq!(project.run(&["check", "--make-arg", "GPU=1"]).status, 0);
}

#[test]
fn a_makefile_that_needs_arguments_fails_unless_it_is_an_optional_part() {
    let project = passing();
    project
        .write(
            "extra/Makefile",
            "ifndef MODE\n$(error set MODE)\nendif\nall: ; nvcc -c e.cu\n",
        )
        .write("extra/e.cu", "__global__ void e() {}\n");
    let report = project.json(&["check"]);
    assert_eq!((report.status, unseen(&report)), (0, vec!["e.cu"]));
    assert_eq!(project.run(&["check", "extra"]).status, 2);
    project.write(
        "extra/Makefile",
        "include absent.mk\n$(error set MODE)\nall: ; nvcc -c e.cu\n",
    );
    assert_eq!(project.run(&["check"]).status, 2);
}

#[test]
fn every_makefile_that_needs_a_switch_is_checked() {
    let project = Project::new();
    for number in 10..30 {
        let flag = if number == 29 { "" } else { "-lineinfo" };
        let makefile = format!("all:\nifdef GPU\n\tnvcc {flag} -c k.cu\nendif\n");
        project
            .write(&format!("d{number}/Makefile"), makefile)
            .write(&format!("d{number}/k.cu"), KERNEL);
    }
    let report = project.json(&["check"]);
    assert_eq!(
        (report.status, &report.json["summary"]["commands"]),
        (1, &20.into())
    );
}

#[test]
fn the_plainest_switch_for_cuda_is_the_one_that_is_checked() {
    let project = Project::new();
    let makefile = "ifdef CUDA_PROF\nF = -lineinfo\nWITH_GPU_SUPPORT = 1\nendif\nall:\nifdef WITH_GPU_SUPPORT\n\tnvcc $(F) -c k.cu\nendif\n";
    let run = project
        .write("Makefile", makefile)
        .write("k.cu", KERNEL)
        .run(&["check"]);
    assert!(
        run.status == 1 && run.says("is built with `WITH_GPU_SUPPORT=1`"),
        "{run}"
    );
}

#[test]
fn a_makefile_is_not_switched_on_if_a_log_covers_its_sources() {
    let project = Project::new();
    project
        .write(
            "Makefile",
            "all:\nifdef GPU\n\tnvcc $(EXTRA) -c k.cu\nendif\n",
        )
        .write("k.cu", KERNEL)
        .write("build.log", "nvcc -lineinfo -c k.cu\n");
    assert_eq!(project.run(&["check", ".", "build.log"]).status, 0);
}
