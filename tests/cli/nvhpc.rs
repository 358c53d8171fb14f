//! The NVIDIA HPC compilers, where only an explicit `-gpu=` member decides.

use crate::support::{Project, Report};

fn check(command: &str) -> Report {
    Project::new()
        .write("build.log", format!("{command}\n"))
        .json(&["check", "build.log", "--gpu", "sm_90"])
}

#[test]
fn an_explicit_member_passes() {
    for command in [
        "nvc++ -stdpar -gpu=cc90,lineinfo -c a.cpp",
        "nvc -mp=gpu -gpu=nolineinfo -gpu=lineinfo a.c",
        "nvfortran -gpu=debug -c a.CUF",
        "nvfortran -ta=tesla:cc90,lineinfo a.f90",
    ] {
        let report = check(command);
        assert_eq!(
            (report.status, report.diagnostics().len()),
            (0, 0),
            "{command}: {report}"
        );
    }
}

#[test]
fn nolineinfo_is_an_error_and_is_replaced() {
    let report = check("nvc++ -acc -gpu=lineinfo,cc90,nolineinfo -c a.cpp");
    assert_eq!(report.only_diagnostic()["rule"], "suppressed-lineinfo");
    let run = Project::new().run(&["suggest", "--", "nvc -acc -gpu=cc90,nolineinfo a.c"]);
    assert_eq!(
        shell_words::split(&run.stdout).unwrap(),
        ["nvc", "-acc", "-gpu=cc90,lineinfo", "a.c"]
    );
}

#[test]
fn an_open_default_is_unchecked() {
    for command in [
        "nvc++ -c a.cu",
        "nvc++ -cuda -g -c a.cpp",
        "nvc -acc -Minfo=accel -gopt a.c",
        "nvc -mp -target=gpu a.c",
        "nvfortran -acc -g -gpu=nolineinfo a.f90",
        "nvc -acc -gpu=cc80,lineinfo a.c",
    ] {
        let report = check(command);
        assert_eq!(
            (report.status, report.diagnostics().len()),
            (2, 0),
            "{command}: {report}"
        );
        assert_eq!(report.json["summary"]["commands"], 1, "{command}");
    }
}

#[test]
fn host_compiles_and_links_are_ignored() {
    for command in [
        "nvc++ -mp -c a.cpp",
        "nvc -acc=multicore a.c",
        "nvfortran -stdpar=multicore a.f90",
        "nvc -acc a.o",
    ] {
        let report = check(command);
        assert_eq!(
            report.json["summary"]["unchecked"][0]["reason"], "no-cuda",
            "{command}: {report}"
        );
    }
}
