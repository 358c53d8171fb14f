//! GPUs by name, profilers and toolkits.

use serde_json::{Value, json};

use crate::support::{self, GOOD, Project};

const SEPARATE: &str =
    "nvcc -dc -lineinfo a.cu -o a.o\nnvcc -dc -lineinfo b.cu -o b.o\nnvcc a.o b.o -o app\n";

fn logged(log: &str) -> Project {
    let project = Project::with_fixtures();
    project.write("build.log", log);
    project
}

/// The level of each finding of `rule`.
fn levels(project: &Project, call: &str, rule: &str) -> Vec<Value> {
    let report = project.json(&call.split(' ').collect::<Vec<_>>());
    let found = report
        .diagnostics()
        .iter()
        .filter(|found| found["rule"] == rule);
    found.map(|found| found["severity"].clone()).collect()
}

#[test]
fn gpus_are_named_in_any_style() {
    let project = Project::with_fixtures();
    for (name, gpu) in [
        ("H100", "sm_90"),
        ("NVIDIA H100 80GB HBM3", "sm_90"),
        ("Tesla V100-SXM2-16GB", "sm_70"),
        ("RTX-4090", "sm_89"),
        ("GeForce RTX 4070 Ti SUPER", "sm_89"),
        ("gtx1080ti", "sm_61"),
        ("Jetson Orin Nano", "sm_87"),
        ("Jetson Nano", "sm_53"),
        ("SM_120", "sm_120"),
        ("10.0", "sm_100"),
    ] {
        assert_eq!(
            project.json(&["why", "lineinfo.o", "--gpu", name]).json["kernels"][0]["gpu"],
            gpu,
            "{name}"
        );
    }
}

#[test]
fn a_near_miss_gets_a_hint() {
    for (option, value, hint) in [
        ("--gpu", "rtx409", "`rtx4090`"),
        ("--gpu", "gtx98", "`gtx980`"),
        ("--profiler", "nvproff", "`nvprof`"),
        ("--profiler", "ncu@12.4", "2019.1 or later"),
        ("--profiler", "nvvp@13.0", "7.0 to 12.9"),
    ] {
        let run = logged(GOOD).run(&["check", "build.log", option, value]);
        assert!(run.status == 2 && run.says(hint), "{run}");
    }
}

#[cfg(unix)]
#[test]
fn native_asks_nvidia_smi() {
    use std::os::unix::fs::symlink;
    let project = logged(GOOD);
    let check = || {
        let output = support::linter()
            .args(["check", "build.log", "--gpu", "native"])
            .current_dir(project.path(""))
            .env("PATH", project.path(""))
            .output()
            .unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    };
    let (status, said) = check();
    assert!(
        status == 2 && said.contains("nvidia-smi is not on PATH"),
        "{said}"
    );

    symlink(
        crate::support::repository("tests/fixtures/nvidia-smi"),
        project.path("nvidia-smi"),
    )
    .unwrap();
    for (answer, expected, text) in [
        (
            "echo 9.0; echo 8.0; echo 8.0",
            1,
            "no code that can run on sm_80\n",
        ),
        (
            "echo No devices were found; exit 6",
            2,
            "No devices were found",
        ),
        ("", 2, "printed nothing"),
    ] {
        project.write("answer.sh", answer);
        let (status, said) = check();
        assert!(status == expected && said.contains(text), "{said}");
    }
}

#[test]
fn sampling_follows_the_profiler_and_its_version() {
    let project = logged(GOOD);
    for (gpu, profiler, level, sampling) in [
        ("h100", "ncu", None, json!(true)),
        ("v100", "ncu", Some("note"), Value::Null),
        ("v100", "ncu@2025.2.1.0", None, json!(true)),
        ("v100", "ncu@2025.3", Some("error"), json!(false)),
        ("h100", "ncu@2021.1", Some("error"), json!(false)),
        ("gtx1070", "ncu", Some("note"), Value::Null),
        ("p100", "ncu", Some("error"), json!(false)),
        ("gtx1070", "nvvp", None, json!(true)),
        ("t4", "nvprof", Some("error"), json!(false)),
        ("h100", "cupti@11.4", Some("error"), json!(false)),
        ("h100", "cupti@11.8", None, json!(true)),
        ("v100", "nvvp@8.0", Some("error"), json!(false)),
        ("tx2", "cupti", Some("error"), json!(false)),
        ("gtx980", "cupti@13.0", Some("error"), json!(false)),
    ] {
        for input in ["build.log", "lineinfo.o"] {
            let call = format!("check {input} --gpu {gpu} --profiler {profiler}");
            assert_eq!(
                levels(&project, &call, "sampling-unsupported"),
                level.as_slice(),
                "{call}"
            );
        }
        let report = project.json(&["why", "lineinfo.o", "--gpu", gpu, "--profiler", profiler]);
        assert_eq!(
            report.json["kernels"][0]["sampling"], sampling,
            "{gpu} {profiler}"
        );
    }
    assert!(
        project
            .run(&["check", "build.log", "--gpu", "v100"])
            .says("ncu 2025.2 is the last")
    );
}

#[test]
fn jit_compiled_source_is_unknown_under_nvvp() {
    let project = Project::with_fixtures();
    let source = |profiler| {
        project
            .json(&["why", "lineinfo.o", "--gpu", "b200", "--profiler", profiler])
            .json["kernels"][0]["source"]
            .clone()
    };
    assert_eq!(source("nvvp"), "unknown");
    assert_ne!(source("ncu"), "unknown");
}

#[test]
fn the_default_target_of_cuda_9_is_too_old_to_sample() {
    let run = logged(SEPARATE).run(&["check", "build.log", "--cuda", "9.0", "--profiler", "nvvp"]);
    for text in [
        "CUDA 9.0 builds for 3.0",
        "sampling needs compute capability 5.2",
        "build for the GPU",
    ] {
        assert!(run.status == 0 && run.says(text), "{text}: {run}");
    }
}

#[test]
fn no_flag_makes_a_first_maxwell_gpu_sample() {
    let run = logged(SEPARATE).run(&[
        "check",
        "build.log",
        "--cuda",
        "9.0",
        "--profiler",
        "nvvp",
        "--gpu",
        "5.0",
    ]);
    for text in [
        "no compiler flag helps",
        "`-arch=sm_50`",
        "in the disassembly",
        "nvprof on a newer GPU",
    ] {
        assert!(run.status == 1 && run.says(text), "{text}: {run}");
    }
    assert!(
        !run.says("arch-below-sampling") && !run.says("Nsight"),
        "{run}"
    );
}

#[test]
fn only_the_reported_toolkit_is_suspect() {
    let project = logged("nvcc -arch=sm_70 -lineinfo -c a.cu\n");
    for (version, level) in [
        ("10.1.243", Some("warning")),
        ("10.1", Some("note")),
        ("10.1.105", None),
        ("10.2", None),
    ] {
        for input in ["build.log", "lineinfo.o"] {
            let call = format!("check {input} --cuda {version}");
            assert_eq!(
                levels(&project, &call, "suspect-toolkit"),
                level.as_slice(),
                "{call}"
            );
        }
    }
    project.write(
        "build.log",
        "Cuda compilation tools, release 10.1, V10.1.243\nnvcc -arch=sm_70 -lineinfo -c a.cu\n",
    );
    assert!(project.run(&["check", "build.log"]).says("little evidence"));
}

#[test]
fn gpus_are_known_by_the_drivers_names_and_by_short_spellings() {
    let project = Project::new();
    for (name, arch) in [
        ("a6000", 86),
        ("sm90a", 90),
        ("9.0a", 90),
        ("NVIDIA H20", 90),
        ("NVIDIA A800-SXM4-80GB", 80),
        ("NVIDIA RTX PRO 6000 Blackwell Server Edition", 120),
    ] {
        let run = project.run(&["suggest", "--gpu", name, "--", "nvcc", "-c", "a.cu"]);
        assert!(run.says(&format!("sm_{arch}")), "{run}");
    }
}
