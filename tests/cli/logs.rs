//! Build logs in the shapes that tools print.

use crate::support::{GOOD, PLAIN, Project, list, run_cases, text};

#[test]
fn commands_are_found_in_every_shape() {
    check_cases("logs.yaml");
}

#[test]
fn commands_are_found_in_the_shapes_of_bug_reports() {
    check_cases("public-log-shapes.yaml");
}

fn check_cases(file: &str) {
    run_cases(file, "name log exit compiles reason says", |case| {
        let project = Project::new();
        project.write("build.log", text(&case["log"]));
        let commands = &project.json(&["inspect", "build.log"]).json["commands"];
        let compiles = list(commands)
            .iter()
            .filter(|command| command["compiles_device_code"] == true)
            .count();
        let report = project.json(&["check", "build.log"]);
        let unchecked = &report.json["summary"]["unchecked"];
        let is_right = case["compiles"] == compiles
            && case["exit"] == report.status
            && case["reason"] == unchecked[0]["reason"]
            && case["says"]
                .as_str()
                .is_none_or(|part| report.to_string().contains(part));
        let (name, status, rules) = (&case["name"], report.status, report.rules());
        is_right.then_some(()).ok_or(format!(
            "{name}: {compiles} compiles, exit {status}, {rules:?}, {unchecked}"
        ))
    });
}

#[test]
fn findings_point_into_a_continued_line_far_down_the_log() {
    let noise = "g++ -O2 -c host.cpp\r\n".repeat(50_000);
    let log =
        format!("{noise}#8 1.5 nvcc -arch=sm_90 -c a.cu \\\r\n#8 1.6 \x1b[1m-linfo\x1b[0m\r\n");
    let utf16: Vec<u8> = format!("\u{feff}{log}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [log.into_bytes(), utf16] {
        let report = Project::new()
            .write("build.log", bytes)
            .json(&["check", "build.log"]);
        let found = report.only_diagnostic();
        assert_eq!(
            (&found["line"], &found["column"]),
            (&50_002.into(), &12.into()),
            "{report}"
        );
    }
}

#[test]
fn repeats_count_once_whatever_their_prefix() {
    let log: String = (0..20_000)
        .map(|second| format!("[{second}.0] {PLAIN}"))
        .collect();
    let report = Project::new()
        .write("build.log", log)
        .json(&["check", "build.log"]);
    assert_eq!(report.json["summary"]["commands"], 1, "{report}");
}

#[test]
fn an_endless_line_is_not_a_pass() {
    let log = format!("{GOOD}{}", "x".repeat(5 << 20));
    let report = Project::new()
        .write("build.log", log)
        .json(&["check", "build.log"]);
    assert_eq!(report.status, 2, "{report}");
    assert_eq!(report.json["summary"]["unchecked"][0]["reason"], "limit");
}

#[test]
fn no_width_of_terminal_gives_a_false_verdict() {
    let command = "/usr/local/cuda/bin/nvcc -forward-unknown-to-host-compiler -DUSE_FAST -c /project/src/solver.cu \
        -I/project/include -I/project/third_party/cutlass/include -gencode arch=compute_90,code=sm_90 -O3 FLAG \
        -std=c++17 --expt-relaxed-constexpr -o CMakeFiles/solver.dir/src/solver.cu.o";
    for (flag, wrong_status) in [("-lineinfo", 1), ("-DNDEBUG", 0)] {
        for width in 60..=132 {
            let command = command.replace("FLAG", flag);
            let log = command
                .as_bytes()
                .chunks(width)
                .collect::<Vec<_>>()
                .join(&b'\n');
            let run = Project::new()
                .write("build.log", log)
                .run(&["check", "build.log"]);
            assert_ne!(run.status, wrong_status, "width {width}: {run}");
        }
    }
}

#[test]
fn rows_with_an_indent_are_joined_at_any_width() {
    let command = r#"D:\w>"C:\CUDA\bin\nvcc.exe" -gencode=arch=compute_90,code=sm_90 --use-local-env -ID:\w\third_party\cutlass\include -x cu --keep-dir x64\Release FLAG --expt-relaxed-constexpr -Xcompiler "/EHsc /W3 /O2" -DWIN32 -o solver.dir\Release\solver.obj "D:\w\solver.cu""#;
    for (flag, status) in [("-lineinfo", 0), ("-DNDEBUG", 1)] {
        for width in 60..=118 {
            let command = command.replace("FLAG", flag);
            let rows = command.as_bytes().chunks(width);
            let log: String = rows
                .map(|row| format!("  {}\r\n", String::from_utf8_lossy(row)))
                .collect();
            let report = Project::new()
                .write("build.log", log + "  solver.cu\r\n")
                .json(&["check", "build.log"]);
            assert_eq!(report.status, status, "{width}: {report}");
        }
    }
}

#[test]
fn a_warning_in_an_included_source_is_no_hidden_compile() {
    let report = Project::new()
        .write("all.cu", "#include \"parts/sum.cu\"\n")
        .write(
            "build.log",
            "nvcc -lineinfo -c all.cu\nparts/sum.cu(3): warning #550-D: unused\n",
        )
        .json(&["check", "build.log"]);
    assert_eq!(report.status, 0, "{report}");
}

#[test]
fn an_interpreter_line_does_not_make_a_log_a_script() {
    let compiles = |name: &str, text: &str| {
        let report = Project::new().write(name, text).json(&["check", name]);
        report.json["summary"]["commands"].clone()
    };
    let body = "nvcc -c a.cu\nexit 0\nnvcc -c b.cu\n";
    assert_eq!(compiles("step.log", &format!("#!/bin/sh\n{body}")), 2);
    assert_eq!(
        compiles("step", &format!("#!/bin/bash -eo pipefail\n{body}")),
        2
    );
    assert_eq!(
        compiles("step.txt", &format!("#!/bin/sh\n{body}[1/2] x\n")),
        2
    );
    assert_eq!(compiles("trace", "#!/bin/sh -x\n+ nvcc -c a.cu\n"), 1);
    assert_eq!(compiles("build", &format!("#!/bin/bash -e\n{body}")), 1);
}
