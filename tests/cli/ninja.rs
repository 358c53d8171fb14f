//! Ninja files that CMake did not write. The expected commands are those of `ninja -t commands`.

use crate::support::{Project, Report};

const RULE: &str = "rule cc\n  command = nvcc -arch=sm_90 $opts -c $in -o $out\n";

fn check(files: &[(&str, &str)]) -> Report {
    let project = Project::new();
    for (name, text) in files {
        project.write(name, text.replace("RULE\n", RULE));
    }
    project.json(&["check", "build.ninja"])
}

fn assert_status(status: i32, files: &[(&str, &str)]) {
    let report = check(files);
    assert_eq!(report.status, status, "{files:?}: {report}");
}

#[test]
fn a_rule_sees_the_last_value_and_a_binding_the_current_one() {
    for (status, manifest) in [
        (0, "RULE\nbuild a.o: cc a.cu\nopts = -lineinfo\n"),
        (0, "RULE\nbuild a.o: cc a.cu\n  x = 1\nopts = -lineinfo\n"),
        (
            1,
            "RULE\nbuild a.o: cc a.cu\n  opts = $opts\nopts = -lineinfo\n",
        ),
        (
            0,
            "opts = -lineinfo\nRULE\nbuild a.o: cc a.cu\n  opts = $opts\nopts =\n",
        ),
    ] {
        assert_status(status, &[("build.ninja", manifest)]);
    }
}

#[test]
fn subninja_has_its_own_scope_and_include_does_not() {
    for (status, keyword) in [(1, "subninja"), (0, "include")] {
        let outer = format!("RULE\n{keyword} in.ninja\nbuild a.o: cc a.cu\n");
        assert_status(
            status,
            &[("build.ninja", &outer), ("in.ninja", "opts = -lineinfo\n")],
        );
    }
    let outer = (
        "build.ninja",
        "RULE\nsubninja in.ninja\nopts = -lineinfo\nbuild a.o: cc a.cu\n",
    );
    assert_status(0, &[outer, ("in.ninja", "build b.o: cc b.cu\n")]);
    assert_status(
        0,
        &[outer, ("in.ninja", "rule cc\n  command = nvcc -c $in\n")],
    );
}

#[test]
fn generator_statements_and_response_files_are_read() {
    assert_status(
        1,
        &[(
            "build.ninja",
            "RULE\n  generator = 1\nbuild a.o: cc a.cu|b.h\n",
        )],
    );
    let manifest = "rule cc\n  command = nvcc -optf \"my a.o.rsp\"\n  rspfile = $out.rsp\n  \
        rspfile_content = -lineinfo -c $in_newline\nbuild my$ a.o: cc a.cu\n";
    assert_status(0, &[("build.ninja", manifest)]);
}

#[test]
fn what_ninja_rejects_is_damaged() {
    for command in ["nvcc $command", "nvcc $(FLAGS) -c $in"] {
        let manifest = format!("rule cc\n  command = {command}\nbuild a.o: cc a.cu\n");
        let report = check(&[("build.ninja", &manifest)]);
        assert_eq!(
            report.json["summary"]["unchecked"][0]["reason"], "damaged",
            "{report}"
        );
    }
}

#[test]
fn windows_commands_are_read() {
    for (status, command) in [
        (1, r"D:\Program Files (x86)\CUDA 12\bin\nvcc.exe -c $in"),
        (
            0,
            r#"C:\Windows\system32\cmd.exe /C "cd /D D:\w && "D:\A B\nvcc.exe" -lineinfo -c $in""#,
        ),
        (
            1,
            r#"cmd /c "cd . && cmd.exe /C "cd /D D:\w && nvcc -c $in"""#,
        ),
        (1, r"\\server\cuda\nvcc -c $in"),
        (1, r"..\cuda\bin\nvcc -c $in"),
        (2, r"cmd /c nvcc %FLAGS% -c $in"),
        (0, r"sccache D:\CUDA\nvcc.exe -ID:\it's -lineinfo -c $in"),
    ] {
        let rules = format!("rule cc\r\n  command = {command}\r\n");
        let manifest = "include sub\\rules.ninja\r\nbuild a.obj: cc D$:\\w\\a.cu\r\n";
        assert_status(
            status,
            &[("build.ninja", manifest), ("sub/rules.ninja", &rules)],
        );
    }
}

#[test]
fn a_step_that_may_compile_out_of_sight_is_not_a_pass() {
    for (status, step, file, text) in [
        (
            2,
            "python3 gen.py",
            "gen.py",
            "run(['nvcc', '-c', 'b.cu'])\n",
        ),
        (
            0,
            "python3 gen.py",
            "gen.py",
            "# for nvcc\nopen('b.cu', 'w')\n",
        ),
        (2, "./tools/gen", "tools/gen", "#!/bin/sh\n$NVCC -c $1\n"),
        (
            2,
            "make -C comm",
            "comm/Makefile",
            "b.o:\n\t$(NVCC) -c b.cu\n",
        ),
        (0, "make -C comm", "comm/Makefile", "b.o:\n\t$(CC) -c b.c\n"),
        (
            2,
            "cmake -S comm -B out",
            "comm/CMakeLists.txt",
            "project(comm C CUDA)\n",
        ),
    ] {
        let manifest = format!(
            "opts = -lineinfo\nRULE\nbuild a.o: cc a.cu\nrule step\n  command = {step}\nbuild b: step\n"
        );
        assert_status(status, &[("build.ninja", &manifest), (file, text)]);
    }
}

#[test]
fn odd_paths_and_unreadable_host_commands_are_no_gap() {
    let manifest = "opts = -lineinfo\nRULE\nbuild a.o: cc it's`a$$.cu\n\
        rule host\n  command = g++ -c '$in\nbuild b.o: host b.cpp\n";
    assert_status(0, &[("build.ninja", manifest)]);
}
