//! `resolve`. The logs and both builds of each program in `tests/fixtures/crashes` come from a real GPU.

use crate::support::{self, Project, Run, repository};
use regex::regex;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

fn path(name: &str) -> String {
    repository("tests/fixtures")
        .join(name)
        .display()
        .to_string()
}

fn resolve(binary: &str, arguments: &[&str]) -> Run {
    Project::new().run(&[&["resolve", &path(binary)], arguments].concat())
}

fn copied(binary: &str, log: &[u8]) -> (Vec<u8>, Option<i32>) {
    let project = Project::new();
    project.write("a log", log);
    let mut linter = support::linter();
    let output = linter
        .args(["resolve", &path(binary)])
        .arg(project.path("a log"))
        .output()
        .unwrap();
    (output.stdout, output.status.code())
}

fn places(log: &str) -> Vec<&str> {
    regex!(r"\w+\.cuh?:\d+")
        .find_iter(log)
        .map(|place| place.as_str())
        .collect()
}

#[test]
fn the_plain_log_gets_the_places_that_the_sanitizer_gives_with_lines() {
    for name in ["template", "separate", "library"] {
        let (log, ran) = (
            path(&format!("crashes/plain/{name}.log")),
            path(&format!("crashes/plain/{name}")),
        );
        let run = resolve(&format!("crashes/lines/{name}"), &[&log, "--ran", &ran]);
        let expected = fs::read_to_string(path(&format!("crashes/lines/{name}.log"))).unwrap();
        assert_eq!(
            (run.status, places(&run.stdout), &*run.stderr),
            (0, places(&expected), "")
        );
        let without = regex!(r"(?m) in \S+\.cu:\d+( \(.*\d$)?").replace_all(&run.stdout, "");
        assert_eq!(without, fs::read_to_string(log).unwrap());
    }
}

#[test]
fn an_inlined_line_names_its_function_and_its_caller() {
    let run = resolve(
        "crashes/lines/template",
        &[&path("crashes/plain/template.log")],
    );
    let expected =
        "template.cu:3 (void (anonymous namespace)::put<float>(float*, int, float)), inlined at ";
    assert!(run.says(expected), "{run}");
    assert_eq!(run.stderr.matches("assumed").count(), 1, "{run}");
}

#[test]
fn a_log_that_has_its_lines_is_unchanged() {
    for name in ["template", "separate", "library"] {
        let log = fs::read(path(&format!("crashes/lines/{name}.log"))).unwrap();
        assert_eq!(
            copied(&format!("crashes/lines/{name}"), &log),
            (log, Some(0))
        );
    }
}

#[test]
fn a_debugger_frame_is_resolved_once_its_function_has_an_address() {
    let run = resolve(
        "crashes/lines/separate",
        &[&path("crashes/plain/debugger.log")],
    );
    assert_eq!(
        (run.status, places(&run.stdout)),
        (2, vec!["fetch.cu:3"; 2]),
        "{run}"
    );
    assert_eq!(places(&run.stderr), ["fetch.cu:2", "fetch.cu:3"]);
    assert!(
        run.says("in gather(int const*, int*): cuda-gdb shows no offset"),
        "{run}"
    );
}

#[test]
fn the_rest_of_a_log_stays_byte_for_byte() {
    let log =
        b"\xef\xbb\xbf\x1b[31mcaf\xe9\0\r\n\r\nmain+0x10 and 1+2\r  at fetch+0x20 today\r\nno end";
    let expected = b"\xef\xbb\xbf\x1b[31mcaf\xe9\0\r\n\r\nmain+0x10 and 1+2\r  at fetch+0x20 in /tmp/crashes/lines/fetch.cu:2 today\r\nno end";
    let (output, status) = copied("crashes/lines/separate", log);
    let output = regex::bytes::regex!(r" in \S*/tmp/").replace(&output, b" in /tmp/");
    assert_eq!((&*output, status), (&expected[..], Some(0)));
}

#[test]
fn a_log_in_utf16_is_refused() {
    let log = Vec::from_iter(
        "\u{feff}fetch+0x20\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes),
    );
    assert_eq!(copied("crashes/lines/separate", &log), (log, Some(2)));
}

#[test]
fn each_line_is_answered_before_the_next_is_written() {
    let mut linter = support::linter();
    linter.args(["resolve", "-q", &path("crashes/lines/separate")]);
    let mut child = linter
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for (address, place) in [
        ("fetch+0x20", "fetch.cu:2"),
        ("gather+256", "separate.cu:5"),
    ] {
        writeln!(child.stdin.as_ref().unwrap(), "{address}").unwrap();
        assert_eq!(places(&answers.next().unwrap().unwrap()), [place]);
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn no_line_is_given_for_other_code() {
    let plain_log = path("crashes/plain/separate.log");
    let cases: [(&str, &[&str], &str); 9] = [
        (
            "bin/lineinfo.o",
            &["--at", "saxpy+0x50", "--ran", &path("bin/debug.o")],
            "does not have the machine code that ran",
        ),
        (
            "bin/lineinfo.o",
            &["--at", "saxpy+0x50", "--ran", &path("bin/sm80-sass-only.o")],
            "that ran on sm_80",
        ),
        (
            "bin/lineinfo.o",
            &["--at", "saxpy+0x5000"],
            "outside the function",
        ),
        (
            "bin/lineinfo.o",
            &["--at", "saxpi+0x50"],
            "did you mean `saxpy`",
        ),
        (
            "bin/lineinfo.o",
            &["--at", "saxpy"],
            "not of the form NAME+OFFSET",
        ),
        (
            "bin/lineinfo.o",
            &[&plain_log],
            "no kernel or device function is named",
        ),
        ("bin/ptx-only.o", &["--at", "saxpy+0x50"], "only in PTX"),
        (
            "page/blend.fatbin",
            &["--at", "blend+0x100", "--gpu", "90"],
            "several functions have this name",
        ),
        (
            "crashes/plain/separate",
            &[&plain_log],
            "run --add-lineinfo",
        ),
    ];
    for (binary, arguments, why) in cases {
        let run = resolve(binary, arguments);
        assert!(
            run.status == 2 && run.says(why) && places(&run.stdout).is_empty(),
            "{arguments:?}: {run}"
        );
    }
}

#[test]
fn a_gpu_is_needed_only_where_architectures_disagree() {
    let at =
        |address, gpu: &[&str]| resolve("page/blend.fatbin", &[&["--at", address], gpu].concat());
    assert_eq!(places(&at("blend<float>+0", &[]).stdout), ["blend.cu:3"]);
    let run = at("blend<float>+0x100", &[]);
    assert!(
        run.status == 2 && run.says("differs between sm_80, sm_90"),
        "{run}"
    );
    assert_eq!(
        places(&at("blend<float>+0x100", &["--gpu", "h100"]).stdout),
        ["mix.cuh:2", "blend.cu:7"]
    );
}

#[test]
fn a_missing_input_is_named() {
    let runs = [
        resolve("bin/lineinfo.o", &["gone.log"]),
        resolve("bin/gone.o", &["--at", "saxpy+0"]),
        resolve("bin/lineinfo.o", &["--at", "saxpy+0", "--ran", "gone.o"]),
    ];
    for run in runs {
        assert!(
            run.status == 2 && run.says("gone.") && places(&run.stdout).is_empty(),
            "{run}"
        );
    }
}
