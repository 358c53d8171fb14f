//! `run` leaves the command as it would be without it: its streams, status, signals and daemons.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;

use crate::run::{compile, in_project, linter, project};
use crate::support::{self, Project};

/// A script under `run`, in a process group of its own, once it has printed its first line.
fn started(project: &Project, script: &str) -> (Child, BufReader<ChildStdout>, String) {
    let mut command = linter(project);
    command
        .args(["run", "--", "sh", "-c", script])
        .process_group(0);
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let (mut output, mut line) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    output.read_line(&mut line).unwrap();
    (child, output, line.trim().to_owned())
}

fn kill(signal: &str, target: impl std::fmt::Display) {
    let script = format!("kill -s {signal} -- {target}");
    assert!(
        support::program("sh")
            .args(["-c", &script])
            .status()
            .unwrap()
            .success()
    );
}

fn status_of(id: &str, field: &str) -> String {
    let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(field));
    value.unwrap().trim().to_owned()
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let waited = |_| {
        holds() || {
            std::thread::sleep(Duration::from_millis(10));
            false
        }
    };
    assert!((0..3000).any(waited));
}

#[test]
fn the_command_keeps_its_streams_environment_and_status() {
    let project = Project::new();
    let run = |words: &[&str]| project.launch(linter(&project).args(["run", "--"]).args(words));
    let state = "env; grep '^Sig[BI]' /proc/self/status; ls /proc/self/fd";
    let plain = project.launch(in_project(&project, "/bin/sh").args(["-c", state]));
    assert_eq!(run(&["sh", "-c", state]).stdout, plain.stdout);
    assert_eq!(run(&["sh", "-c", "exit 7"]).status, 7);
    assert_eq!(run(&["no-such-program"]).status, 127);
    assert_eq!(
        fs::read_dir(project.path("cache/lineinfo-lint"))
            .unwrap()
            .count(),
        1,
        "only the helpers stay"
    );

    let (mut child, mut output, _) = started(&project, "echo; cat");
    child.stdin.take().unwrap().write_all(b"hello").unwrap();
    let mut rest = String::new();
    output.read_to_string(&mut rest).unwrap();
    assert_eq!(
        (rest.as_str(), child.wait().unwrap().code()),
        ("hello", Some(2))
    );
}

#[test]
fn a_wrong_output_path_is_reported_before_the_command_runs() {
    let project = Project::new();
    let run = project.launch(linter(&project).args([
        "run",
        "--record",
        "no/seen.json",
        "--",
        "touch",
        "ran",
    ]));
    assert!(
        run.status == 2 && run.says("no/seen.json") && !project.path("ran").exists(),
        "{run}"
    );
}

#[test]
fn an_unusable_cache_does_not_stop_the_command() {
    let project = project();
    project.write("cache", "a file");
    let run = project.launch(linter(&project).args([
        "run",
        "--add-lineinfo",
        "--",
        "nvcc",
        "-c",
        "a.cu",
    ]));
    assert!(run.status == 0 && run.says("XDG_CACHE_HOME"), "{run}");
}

#[test]
fn a_signal_reaches_the_command_once() {
    let project = Project::new();
    for group in ["", "-"] {
        let script =
            "trap 'echo got' TERM; echo; while read line; [ \"$line\" != end ]; do :; done; exit 9";
        let (mut child, mut output, _) = started(&project, script);
        kill("TERM", format!("{group}{}", child.id()));
        let mut text = String::new();
        output.read_line(&mut text).unwrap();
        std::thread::sleep(Duration::from_millis(300));
        child.stdin.take().unwrap().write_all(b"end\n").unwrap();
        output.read_to_string(&mut text).unwrap();
        assert_eq!(
            (text.as_str(), child.wait().unwrap().code()),
            ("got\n", Some(9))
        );
    }
}

#[test]
fn a_stopped_job_continues_and_loses_no_compile() {
    let project = project();
    let (mut child, _, id) = started(&project, "echo $$; read line; nvcc -c a.cu");
    kill("TSTP", format!("-{}", child.id()));
    for id in [&id, &child.id().to_string()] {
        eventually(|| status_of(id, "State:").contains("stop"));
    }
    child.stdin.take().unwrap().write_all(b"\n").unwrap();
    std::thread::sleep(Duration::from_millis(200));
    assert!(!project.path("calls").exists());
    kill("CONT", format!("-{}", child.id()));
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_daemon_is_neither_waited_for_nor_harmed() {
    let project = project();
    let daemon = "(while [ ! -e go ] && [ -d bin ]; do sleep 0.05; done; nvcc -c late.cu) >/dev/null 2>&1 & echo $!";
    let (mut child, _, id) = started(&project, daemon);
    assert_eq!(child.wait().unwrap().code(), Some(2));
    assert_eq!(status_of(&id, "TracerPid:"), "0");
    project.write("go", "");
    eventually(|| fs::read(project.path("calls")).is_ok_and(|calls| calls == b"-c late.cu\n"));
}

#[test]
fn the_build_survives_the_tracer_and_does_not_pass() {
    let project = project();
    let script = "nvcc -lineinfo -c a.cu; echo $$; read line; nvcc -c b.cu";
    let (mut child, _, id) = started(&project, script);
    let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", child.id())).unwrap();
    // Only a child of the process that this test started is signaled.
    let mut others = children.split_whitespace().filter(|other| *other != id);
    let tracer = others.next().expect("this system refuses tracing");
    assert_eq!(status_of(tracer, "Name:"), "compile-tracer");
    kill("KILL", tracer);
    eventually(|| status_of(tracer, "State:").contains("zombie"));
    child.stdin.take().unwrap().write_all(b"\n").unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("tracing stopped"));
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(
        fs::read_to_string(project.path("calls")).unwrap(),
        "-lineinfo -c a.cu\n-c b.cu\n"
    );
}

#[test]
fn a_program_with_leak_sanitizer_ends_normally() {
    let project = Project::new();
    project.write("main.c", "int main(void) { return 0; }");
    for linking in ["", "-static-libasan"] {
        let build = format!("cc -fsanitize=address {linking} main.c && ./a.out && echo passed");
        let plain = project.launch(support::program("sh").args(["-c", &build]));
        if plain.stdout != "passed\n" {
            support::skipped("a C compiler whose AddressSanitizer works here");
            continue;
        }
        let run = project.launch(linter(&project).args(["run", "--", "sh", "-c", &build]));
        assert_eq!(run.stdout, "passed\n", "{run}");
    }
}

#[test]
fn a_program_that_only_runs_is_not_traced() {
    let project = Project::new();
    project.write("Makefile", "all:\n\t@./test\n");
    let untraced = "TracerPid: 0, the wait timed out, the vector follows the environment\n";
    for linking in [&["-DSTARTS"][..], &["-static"], &[]] {
        compile(
            &project,
            "bystander.c",
            &[&["-o", "test"], linking].concat(),
        );
        let run =
            project.launch(linter(&project).args(["run", "--add-lineinfo", "--", "make", "-s"]));
        assert_eq!(run.stdout, untraced, "{linking:?}: {run}");
    }
    let script =
        "import os; os.system('true'); print(open('/proc/self/status').read()); print(*os.environ)";
    let run = project.launch(linter(&project).args(["run", "--", "python3", "-c", script]));
    assert!(run.says("TracerPid:\t0\n"), "{run}");
    assert!(!run.says("LINEINFO") && !run.says("LD_AUDIT"), "{run}");
}

#[test]
fn run_dies_of_the_commands_signal_after_its_report() {
    let project = Project::new();
    for (name, number) in [("INT", 2), ("SEGV", 11), ("KILL", 9), ("PIPE", 13)] {
        let script = format!(
            "import os, resource, signal as s; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); \
            {number} == 9 or s.signal(s.SIG{name}, s.SIG_DFL); os.kill(os.getpid(), s.SIG{name})"
        );
        let mut command = in_project(&project, "sh");
        command.args([
            "-c",
            "ulimit -c unlimited 2>/dev/null; exec \"$@\"",
            "sh",
            crate::run::LINTER,
        ]);
        let output = command
            .args(["run", "--", "python3", "-c", &script])
            .output()
            .unwrap();
        assert_eq!(
            (output.status.signal(), output.status.core_dumped()),
            (Some(number), false)
        );
        assert!(String::from_utf8_lossy(&output.stderr).contains("the command failed"));
    }
}

#[test]
fn a_signal_to_the_job_reaches_a_command_that_has_left_the_group() {
    let project = Project::new();
    let script = "exec python3 -uc 'import os; os.setpgid(0, 0); print(); input()'";
    let (mut child, ..) = started(&project, script);
    let _input = child.stdin.take();
    kill("TERM", format!("-{}", child.id()));
    assert_eq!(child.wait().unwrap().signal(), Some(15));
}

#[test]
fn an_interrupt_stops_what_run_shell_started() {
    let project = Project::new();
    project.write(
        "Makefile",
        "X := $(shell echo $$$$ > id; mv id started; exec sleep 50)\nall:\n\tnvcc $(X) -c a.cu\n",
    );
    let mut command = linter(&project);
    let mut child = command
        .args(["check", "--run-shell"])
        .process_group(0)
        .spawn()
        .unwrap();
    eventually(|| project.path("started").exists());
    let id = fs::read_to_string(project.path("started")).unwrap();
    kill("TERM", format!("-{}", child.id()));
    child.wait().unwrap();
    eventually(|| {
        let status = fs::read_to_string(format!("/proc/{}/status", id.trim()));
        status.map_or(true, |status| status.contains("zombie"))
    });
}
