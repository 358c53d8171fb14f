//! The commands that scripts run, by the cases in `tests/cases/shell.yaml`.

use crate::support::{Project, list, run_cases, text};

#[test]
fn scripts_run_the_commands_that_bash_runs() {
    run_cases("shell.yaml", "script runs status says", |case| {
        let project = Project::new();
        let script = text(&case["script"]);
        project
            .write("a.cu", "__global__ void a() {}\n")
            .write("src/b.cu", "__global__ void b() {}\n")
            .write("settings.sh", "F=-D${1:-NONE}\n")
            .write("build.sh", format!("#!/bin/bash\n{script}\n"));
        if let Some(status) = case["status"].as_i64() {
            let run = project.run(&["check", "build.sh"]);
            let is_right = i64::from(run.status) == status
                && run.says(case["says"].as_str().unwrap_or_default());
            return is_right.then_some(()).ok_or(format!("{script}\n{run}"));
        }
        let report = project.json(&["inspect", "build.sh"]);
        let line = |command: &serde_json::Value| {
            Vec::from_iter(list(&command["arguments"])[1..].iter().map(text)).join(" ")
        };
        let found: Vec<String> = list(&report.json["commands"]).iter().map(line).collect();
        let expected: Vec<&str> = list(&case["runs"]).iter().map(text).collect();
        (found == expected)
            .then_some(())
            .ok_or(format!("{script}\nruns {found:?}"))
    });
}

#[test]
fn a_wrapper_or_a_patch_does_not_hide_a_compile() {
    let python = "#!/usr/bin/env python3\nimport os, sys\n";
    for (script, file, text, status) in [
        (
            "./tools/cc a.cu",
            "tools/cc",
            format!("{python}os.execvp('nvcc', sys.argv)\n"),
            2,
        ),
        (
            "python3 b.py",
            "b.py",
            format!("{python}os.execvp(sys.argv[1], ['-c', 'a.cu'])\n"),
            2,
        ),
        (
            "ln -s bin/nvcc k; ./k -c a.cu",
            "bin/nvcc",
            "#!/bin/sh\nexit 0\n".into(),
            2,
        ),
        (
            "PATH=$PWD/bin:$PATH; nvcc -lineinfo -c a.cu",
            "bin/nvcc",
            "#!/bin/sh\nshift; exec /opt/cuda/bin/nvcc \"$@\"\n".into(),
            1,
        ),
        (
            "patch Makefile p.diff; make",
            "Makefile",
            "a.o: ; nvcc -lineinfo -c a.cu\n".into(),
            2,
        ),
    ] {
        let project = Project::new();
        project
            .write("a.cu", "__global__ void a() {}\n")
            .write(file, text)
            .write(
                "build.sh",
                format!("#!/bin/bash\nnvcc -lineinfo -c ok.cu\n{script}\n"),
            );
        let run = project.run(&["check", "build.sh"]);
        assert_eq!(run.status, status, "{script}\n{run}");
    }
}
