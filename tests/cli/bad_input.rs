//! Input that cannot be checked must never pass, crash the linter or stop the other inputs.

use crate::support::{GOOD, PLAIN, Project, fixture};

#[test]
fn a_bad_input_is_named_and_the_rest_are_checked() {
    let project = Project::new();
    project
        .write("good.log", GOOD)
        .write("plain.log", PLAIN)
        .write("cut.o", &fixture("lineinfo.o")[..2000])
        .write(
            "unknown.bin",
            b"\x00\x01\x02\xff\xfe\x00 not a known format",
        )
        .write(
            "compile_commands.json",
            r#"[{"directory": "/build", "command": "nvcc -c"#,
        );
    for input in ["cut.o", "unknown.bin", "compile_commands.json", "absent.o"] {
        let alone = project.run(&["check", input]);
        assert_eq!(alone.status, 2, "{alone}");
        assert!(alone.says(input), "{alone}");

        let with_good = project.json(&["check", input, "good.log"]);
        assert_eq!(with_good.status, 2, "{with_good}");
        assert_eq!(with_good.unchecked(), [input]);

        let with_plain = project.json(&["check", input, "plain.log"]);
        assert_eq!(with_plain.status, 1, "{with_plain}");
        assert_eq!(with_plain.only_diagnostic()["rule"], "missing-lineinfo");
    }
}

#[test]
fn input_without_cuda_does_not_pass() {
    let project = Project::new();
    project
        .write("host.o", fixture("host.o"))
        .write("host.log", "g++ -O2 -c host.cpp\n")
        .write("empty.log", "")
        .write("compile_commands.json", "[]");
    for input in ["host.o", "host.log", "empty.log", "compile_commands.json"] {
        let run = project.run(&["check", input]);
        assert_eq!(run.status, 2, "{run}");
        assert!(run.says(input), "{run}");
    }
    assert!(project.run(&["why", "host.o"]).says("no CUDA"));
}

#[test]
fn a_truncated_binary_never_passes() {
    let project = Project::new();
    for name in [
        "lineinfo.o",
        "lineinfo.cubin",
        "lz4.fatbin",
        "zstd.fatbin",
        "rdc-app",
        "libmixed.a",
        "windows.obj",
        "windows.dll",
        "plain.ptx",
    ] {
        let bytes = fixture(name);
        // Headers are short, so an even spread alone would miss them.
        let in_headers = [0, 1, 4, 8, 15, 16, 17, 63, 64, 65];
        for length in in_headers
            .into_iter()
            .chain((1..24).map(|step| bytes.len() * step / 24))
        {
            let run = project.write(name, &bytes[..length]).run(&["check", name]);
            assert!(matches!(run.status, 1 | 2), "{name} cut to {length}: {run}");
            assert!(!run.says("panicked"), "{name} cut to {length}: {run}");
        }
    }
}

#[test]
fn a_corrupt_binary_never_panics() {
    let project = Project::new();
    for name in ["lineinfo.cubin", "lz4.fatbin", "zstd.fatbin"] {
        let original = fixture(name);
        for offset in (0..96)
            .step_by(4)
            .chain((96..original.len() - 4).step_by(149))
        {
            let mut bytes = original.clone();
            bytes[offset..offset + 4].fill(0xff);
            let run = project.write(name, bytes).run(&["check", name]);
            assert!(matches!(run.status, 0..=2), "{name} at {offset}: {run}");
            assert!(!run.says("panicked"), "{name} at {offset}: {run}");
        }
    }
}
