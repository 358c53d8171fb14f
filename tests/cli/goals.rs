//! `--goal debug` and `--goal release`.

use std::fs;

use crate::support::{Project, fixture};

const RELEASE: &str = "lineinfo-in-release";
const DEBUG: &str = "missing-device-debug";

#[test]
fn suggest_meets_each_goal() {
    let clang = "clang++ --cuda-gpu-arch=sm_90 -O2";
    #[rustfmt::skip]
    let cases = [
        ("release", "nvcc -arch=sm_90 -G -lineinfo -c a.cu", "nvcc -arch=sm_90 -c a.cu"),
        ("release", "nvcc -arch=sm_90 -Xptxas -lineinfo -c a.cu", "nvcc -arch=sm_90 -c a.cu"),
        ("release", "nvcc -arch=sm_90 -G -dlto -dc a.cu", "nvcc -arch=sm_90 -dlto -dc a.cu"),
        ("release", &format!("{clang} -g -c a.cu"), &format!("{clang} -c a.cu")),
        ("release", "nvc++ -cuda -gpu=cc90,lineinfo -c a.cu", "nvc++ -cuda -gpu=cc90,nolineinfo -c a.cu"),
        ("debug", "nvcc -arch=sm_90 -c a.cu", "nvcc -G -arch=sm_90 -c a.cu"),
        ("debug", "nvcc -arch=sm_90 -lineinfo -Xptxas -O3 -c a.cu", "nvcc -arch=sm_90 -G -c a.cu"),
        ("debug", "nvcc -arch=sm_90 -G -dopt=on -c a.cu", "nvcc -arch=sm_90 -G -c a.cu"),
        ("debug", &format!("{clang} -gline-tables-only -c a.cu"), "clang++ --cuda-noopt-device-debug --cuda-gpu-arch=sm_90 -O2 -g -c a.cu"),
        ("debug", "nvc++ -cuda -c a.cu", "nvc++ -gpu=debug -cuda -c a.cu"),
    ];
    for (goal, before, after) in cases {
        let run = Project::new().run(&["suggest", "--goal", goal, "--", before]);
        assert_eq!(
            (run.status, run.stdout.trim()),
            (0, after),
            "{before}: {run}"
        );
    }
}

#[test]
fn one_cause_is_one_finding() {
    let project = Project::with_fixtures();
    for (goal, flags, product, rule) in [
        ("release", "-G", "debug.o", RELEASE),
        ("release", "-lineinfo", "lineinfo.o", RELEASE),
        ("release", "-Xptxas -lineinfo", "ptxas-only.o", RELEASE),
        ("debug", "", "plain.o", DEBUG),
    ] {
        project.write(
            "Makefile",
            format!("{product}:\n\tnvcc -arch=sm_90 {flags} -c saxpy.cu -o {product}\n"),
        );
        let report = project.json(&["check", "--goal", goal, "Makefile", product]);
        let found = report.only_diagnostic();
        assert_eq!(
            (&found["rule"], &found["path"]),
            (&rule.into(), &"Makefile".into()),
            "{report}"
        );
        assert_eq!(found["line_bytes"].is_u64(), rule == RELEASE, "{report}");
    }
}

#[test]
fn only_removing_the_line_flag_is_safe() {
    for (goal, before, safely, after) in [
        ("release", "-O3 -lineinfo", "-O3", "-O3"),
        ("release", "-O3 -G", "-O3 -G", "-O3"),
        ("debug", "-O3 -lineinfo", "-O3 -lineinfo", "-O3 -G"),
        ("debug", "-O3", "-O3", "-O3 -G"),
    ] {
        let makefile =
            |flags| format!("NVCCFLAGS = {flags}\na.o:\n\tnvcc -arch=sm_90 $(NVCCFLAGS) -c a.cu\n");
        let project = Project::new();
        project.write("Makefile", makefile(before));
        project.run(&["check", "--goal", goal, "--fix"]);
        assert_eq!(
            fs::read_to_string(project.path("Makefile")).unwrap(),
            makefile(safely)
        );
        let run = project.run(&["check", "--goal", goal, "--fix", "--unsafe-fixes"]);
        assert_eq!(
            fs::read_to_string(project.path("Makefile")).unwrap(),
            makefile(after)
        );
        assert_eq!(run.status, 0, "{run}");
    }
}

#[test]
fn what_could_turn_the_verdict_is_unchecked() {
    let arms = "ifeq ($(shell ./probe),1)\nARM = -G\nelse\nARM = -lineinfo\nendif\nifeq ($(shell ./probe),1)\nMAYBE = -G\nendif\n";
    for (goal, flags, status) in [
        ("release", "$(shell ./flags)", 2),
        ("release", "-optf absent.txt", 2),
        ("release", "$(MAYBE)", 2),
        ("release", "$(ARM)", 1),
        ("release", "-lineinfo $(shell ./flags)", 1),
        ("debug", "-lineinfo $(shell ./flags)", 2),
        ("debug", "-lineinfo -optf absent.txt", 2),
        ("debug", "$(ARM)", 2),
        ("debug", "-G $(shell ./flags)", 0),
    ] {
        let project = Project::new();
        project.write(
            "Makefile",
            format!("{arms}a.o:\n\tnvcc -arch=sm_90 {flags} -c a.cu\n"),
        );
        let run = project.run(&["check", "--goal", goal]);
        assert_eq!(run.status, status, "{goal} {flags}: {run}");
    }
}

#[test]
fn binaries_are_judged_by_the_goal() {
    let project = Project::with_fixtures();
    for (file, release, debug) in [
        ("plain.o", 0, 1),
        ("plain.ptx", 0, 1),
        ("lto-plain.o", 0, 1),
        ("lto.o", 1, 1),
        ("rdc-mixed-app", 1, 1),
        ("clang.o", 1, 1),
        ("debug.o", 1, 0),
        ("runtime-debug.o", 1, 0),
    ] {
        for (goal, status) in [("release", release), ("debug", debug)] {
            let run = project.run(&["check", "--goal", goal, file]);
            assert_eq!(run.status, status, "{goal} {file}: {run}");
        }
    }
}

#[test]
fn the_cost_is_near_the_real_difference() {
    let project = Project::with_fixtures();
    for (kind, is_bound) in [("cubin", false), ("ptx", false), ("o", true)] {
        let name = format!("lineinfo.{kind}");
        let real = (fixture(&name).len() - fixture(&format!("plain.{kind}")).len()) as f64;
        for gpu in [&[][..], &["--gpu", "sm_90"]] {
            let report = project.json(&[&["check", "--goal", "release", &name], gpu].concat());
            let found = &report.diagnostics()[0];
            assert_eq!(found["line_bytes_is_upper_bound"], is_bound, "{report}");
            let ratio = found["line_bytes"].as_f64().unwrap() / real;
            assert!(
                if is_bound { 1.0..1.3 } else { 0.9..1.1 }.contains(&ratio),
                "{name}: {ratio}"
            );
        }
    }
}

#[test]
fn only_profiling_cares_whether_a_target_can_be_sampled() {
    for (goal, flag, rule) in [
        ("profile", "-lineinfo", "arch-below-sampling"),
        ("release", "", "default-arch"),
    ] {
        let project = Project::new();
        project.write("a.log", format!("nvcc {flag} -c a.cu\n"));
        let report = project.json(&["check", "a.log", "--cuda", "10.2", "--goal", goal]);
        assert_eq!(report.only_diagnostic()["rule"], rule);
    }
}
