//! `resolve`. The logs and both builds of each program in `tests/fixtures/crashes` come from a real GPU.

use crate::support::{self, Project, Run, repository};
use regex::regex;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

pub(crate) fn path(name: &str) -> String {
    repository("tests/fixtures")
        .join(name)
        .display()
        .to_string()
}

pub(crate) fn resolve(binary: &str, arguments: &[&str]) -> Run {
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

pub(crate) fn places(log: &str) -> Vec<&str> {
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
    let cases: [(&str, &[&str], &str); 11] = [
        ("bin/lineinfo.o", &["--at", "saxpy+50"], "needs `0x`"),
        (
            "bin/plain.o",
            &["--at", "saxpy+0x50", "--ran", &path("bin/lineinfo.o")],
            "name that one first",
        ),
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
            "give the function's full name",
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
        run.status == 2 && run.says(" for sm_80 in ") && run.says("blend.cu:7 for sm_90 in "),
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

#[test]
fn the_configured_gpu_does_not_choose_a_line() {
    let project = Project::new();
    project.write(support::CONFIGURATION, "gpus: [a100]\n");
    let run = project.run(&[
        "resolve",
        &path("page/blend.fatbin"),
        "--at",
        "blend<float>+0x100",
    ]);
    assert!(run.status == 2 && run.says("pass `--gpu`"), "{run}");
}

#[test]
fn an_access_at_an_instruction_of_another_kind_is_refused() {
    // In `store`, a load is at 0x70 and a store at 0xb0.
    for (access, offset, status) in [
        ("write", "0xb0", 0),
        ("read", "0xb0", 2),
        ("read", "0x70", 0),
        ("read", "0x10", 2),
    ] {
        let log = format!(
            "========= Invalid __global__ {access} of size 4 bytes\r\n=========     at store(float *, long)+{offset}\r\n"
        );
        assert_eq!(
            copied("crashes/lines/drive.cubin", log.as_bytes()).1,
            Some(status),
            "{log}"
        );
    }
}

#[test]
fn the_sanitizers_xml_gets_the_elements_that_it_has_with_lines() {
    let with_lines = fs::read_to_string(path("crashes/lines/atomic.xml")).unwrap();
    assert_eq!(
        copied("crashes/lines/kinds.cubin", with_lines.as_bytes()),
        (with_lines.clone().into(), Some(0))
    );
    let inlined =
        regex!(r"(?s)<func>atomicAdd</func>.*?</line>").replace(&with_lines, "<func>add</func>");
    let plain = regex!(r"(?s)<deviceStack>.*</deviceStack>").replace(&inlined, "");
    const TIME: &str = "2026-01-01T00:00:00Z ";
    for line_break in ["\n", "", &format!("\n{TIME}")] {
        let log = plain.replace('\n', line_break);
        let (output, status) = copied("crashes/lines/kinds.cubin", log.as_bytes());
        let output = String::from_utf8(output).unwrap().replace(TIME, "");
        let document = roxmltree::Document::parse(&output).unwrap();
        let lines = document
            .descendants()
            .filter(|node| node.has_tag_name("line"));
        assert_eq!(
            (lines.filter_map(|node| node.text()).collect(), status),
            (vec!["107", "10"], Some(0)),
            "{line_break:?}"
        );
    }
}

#[test]
fn a_short_name_leaves_out_its_namespace() {
    let whole = fs::read_to_string(path("crashes/plain/template.log")).unwrap();
    let short = regex!(r"at .*?(\w+)<[^<>]*>\(.*\)\+").replace_all(&whole, "at $1+");
    assert_ne!(short, whole);
    let places_of = |log: &str| {
        places(str::from_utf8(&copied("crashes/lines/template", log.as_bytes()).0).unwrap())
            .join(" ")
    };
    assert_eq!(places_of(&short), places_of(&whole));
}

#[test]
fn a_line_in_a_header_gets_its_callers() {
    let run = resolve(
        "crashes/lines/kinds.cubin",
        &[&path("crashes/lines/atomic.log")],
    );
    assert!(
        regex!(r"device_atomic_functions.hpp:107, inlined at \S*kinds.cu:10\n")
            .is_match(&run.stdout),
        "{run}"
    );
}

#[test]
fn the_compilers_and_the_drivers_functions_get_no_line() {
    let own = "the compiler's or the driver's own function";
    let assertion = resolve(
        "crashes/lines/kinds.cubin",
        &[&path("crashes/plain/assert.log")],
    );
    let division = resolve("crashes/lines/kinds.cubin", &["--at", "divide+0x400"]);
    for run in [assertion, division] {
        assert!(
            run.status == 0 && run.says(own) && places(&run.stdout).is_empty(),
            "{run}"
        );
    }
    let listed = Project::new().json(&[
        "inspect",
        &path("crashes/lines/kinds.cubin"),
        "--lines",
        "divide",
    ]);
    let listing = &listed.json["listings"][0];
    assert_eq!(
        listing["routines"][0]["name"],
        "__cuda_sm20_div_rn_f64_full"
    );
    assert_eq!(
        support::list(&listing["lines"]).last().unwrap()["end"],
        listing["routines"][0]["start"]
    );
}

#[test]
fn an_address_in_another_form_is_refused() {
    for log in [
        "[06:05:47.221789] coredump:   #0\t0x7f41677a00f0\t_Z3addPil\n",
        "=========     at 0x7f41677a00f0\n",
        "<where>\n<pc>0x100</pc>\n</where>\n",
    ] {
        assert_eq!(
            copied("crashes/lines/kinds.cubin", log.as_bytes()),
            (log.into(), Some(2))
        );
    }
}

#[test]
fn swapped_arguments_copy_no_binary() {
    let run = resolve(
        "crashes/plain/separate.log",
        &[&path("crashes/lines/separate")],
    );
    assert!(
        run.status == 2 && run.stdout.is_empty() && run.says("name the binary first"),
        "{run}"
    );
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_programs_own_libraries_are_searched() {
    let project = Project::new();
    project.write("library", fs::read(path("crashes/lines/library")).unwrap());
    project.write("main.c", "void start(void); int main(void) { start(); }");
    let link = [
        "main.c",
        "-L.",
        "-l:library",
        "-Wl,--allow-shlib-undefined",
        "-o",
        "app",
    ];
    assert_eq!(project.launch(support::program("cc").args(link)).status, 0);
    let log = path("crashes/plain/library.log");
    let run = project.run(&["resolve", "app", &log]);
    assert_eq!(
        (run.status, places(&run.stdout)),
        (0, places(&resolve("crashes/lines/library", &[&log]).stdout))
    );

    // The kernels of a shipped program can be in a library that is not at hand.
    project.write("shipped/a.o", support::fixture("plain.o"));
    project.write("kept/a.o", support::fixture("lineinfo.o"));
    project.write("own.c", "void start(void) {}");
    let shared = ["-shared", "-fPIC", "own.c", "-o", "libown.so"];
    assert_eq!(
        project.launch(support::program("cc").args(shared)).status,
        0
    );
    let link = [
        "main.c",
        "shipped/a.o",
        "-L.",
        "-lown",
        "-Wl,--unresolved-symbols=ignore-all",
        "-o",
        "shipped/app",
    ];
    assert_eq!(project.launch(support::program("cc").args(link)).status, 0);
    let run = project.run(&["resolve", "kept", "--ran", "shipped/app", "--verify"]);
    assert!(
        run.status == 2 && run.says("loads libown.so, which was not found"),
        "{run}"
    );
    let run = project.run(&["resolve", "kept", "--ran", "shipped/app", "--at", "none+0"]);
    assert!(run.says("assumed: the missing library libown.so"), "{run}");
}

#[test]
fn verify_says_whether_the_kept_build_can_resolve_the_shipped_one() {
    for (kept, shipped, status, cause) in [
        (
            "crashes/lines/template",
            "crashes/plain/template",
            0,
            "the same machine code",
        ),
        (
            "crashes/lines/separate",
            "crashes/plain/separate",
            0,
            "the same machine code",
        ),
        (
            "crashes/plain/separate",
            "crashes/plain/separate",
            1,
            "has no line information",
        ),
        (
            "crashes/lines/separate",
            "crashes/plain/template",
            1,
            "lacks the function",
        ),
        ("bin/lineinfo.o", "bin/debug.o", 1, "other machine code"),
        (
            "bin/lineinfo.o",
            "bin/sm80-sass-only.o",
            1,
            "lacks this architecture",
        ),
        (
            "bin/lineinfo.o",
            "bin/ptx-only.o",
            1,
            "with no machine code",
        ),
        ("bin/lineinfo.o", "bin/gone.o", 2, "gone.o"),
    ] {
        let run = resolve(kept, &["--ran", &path(shipped), "--verify"]);
        assert!(
            run.status == status && run.says(cause),
            "{kept}, {shipped}: {run}"
        );
    }
}

#[test]
fn verify_says_how_to_name_the_shipped_build() {
    let run = Project::new().run(&["resolve", "kept", "shipped", "--verify"]);
    assert!(
        run.status == 2 && run.says("KEPT --ran SHIPPED --verify"),
        "{run}"
    );
}

#[test]
fn verify_reads_packages() {
    let project = Project::new();
    for build in ["lines", "plain"] {
        let library = fs::read(path(&format!("crashes/{build}/library"))).unwrap();
        project.write(
            &format!("{build}.tar.gz"),
            support::gzip(&support::tar(&[("lib/ops.so", &library)])),
        );
    }
    let verify = |kept| {
        project
            .run(&["resolve", kept, "--ran", "plain.tar.gz", "--verify"])
            .status
    };
    assert_eq!([verify("lines.tar.gz"), verify("plain.tar.gz")], [0, 1]);
}

#[test]
fn an_address_in_other_markup_is_resolved() {
    let (output, status) = copied("crashes/lines/separate", b"<td>at fetch+0x20</td>\n");
    assert_eq!(
        (places(str::from_utf8(&output).unwrap()), status),
        (vec!["fetch.cu:2"], Some(0))
    );
}

#[test]
fn verify_does_not_pass_over_code_that_is_not_linked() {
    let project = Project::new();
    project.write("kept/a.o", support::fixture("lineinfo.o"));
    project.write("shipped/a.o", support::fixture("plain.o"));
    let verify = || project.run(&["resolve", "kept", "--ran", "shipped", "--verify"]);
    assert_eq!(verify().status, 0);
    project.write("shipped/b.o", support::fixture("rdc-sm80.o"));
    let run = verify();
    assert!(
        run.status == 2 && run.says("b.o: its device code is not linked yet"),
        "{run}"
    );
}
