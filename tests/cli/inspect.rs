//! `inspect`, and its listings. The expected lines are those of `nvdisasm -gi`.

use crate::support::{self, Project, Report, fixture, list, text};
use serde_json::{Value, json};

fn listings(report: &Report) -> &[Value] {
    list(&report.json["listings"])
}

fn unchecked(report: &Report) -> &str {
    assert_eq!(report.status, 2, "{report}");
    text(&report.json["summary"]["unchecked"][0]["message"])
}

#[test]
fn addresses_map_to_the_same_lines_in_every_container() {
    let project = Project::with_fixtures();
    let expected = [
        (0, 1),
        (0x10, 2),
        (0x50, 3),
        (0x80, 4),
        (0xa0, 5),
        (0xc0, 4),
        (0xe0, 5),
        (0x120, 7),
    ];
    for file in [
        "lineinfo.cubin",
        "lineinfo.o",
        "lineinfo.fatbin",
        "libmixed.a",
    ] {
        for name in [
            "saxpy",
            "_Z5saxpyifPKfPf",
            "saxpy(int, float, float const*, float*)",
        ] {
            let report = project.json(&["inspect", file, "--lines", name]);
            assert_eq!((report.status, listings(&report).len()), (0, 1), "{report}");
            let lines = list(&listings(&report)[0]["lines"]).iter();
            let found: Vec<_> = lines.map(|line| [&line["start"], &line["line"]]).collect();
            assert_eq!(json!(found), json!(expected), "{file}");
        }
    }
}

#[test]
fn inlined_code_names_its_function_and_call_site() {
    let project = Project::with_fixtures();
    for file in ["templated.o", "rdc-sm80.o"] {
        let report = project.json(&["inspect", file, "--lines", "clip"]);
        assert_eq!(listings(&report).len(), 2, "{report}");
        for listing in listings(&report) {
            let (inlined, own): (Vec<_>, Vec<_>) = list(&listing["lines"])
                .iter()
                .partition(|line| text(&line["file"]).ends_with("clamp.cuh"));
            assert!(
                !inlined.is_empty() && own.iter().all(|line| list(&line["inlined_at"]).is_empty())
            );
            let kind = if text(&listing["name"]).contains("<int") {
                "int"
            } else {
                "float"
            };
            for line in inlined {
                assert_eq!(
                    line["function"],
                    format!("{kind} clamp_to<{kind}>({kind}, {kind})")
                );
                let [call] = list(&line["inlined_at"]) else {
                    panic!("{line}")
                };
                assert!(
                    text(&call["file"]).ends_with("templated.cu") && call["line"] == 6,
                    "{line}"
                );
            }
        }
    }
}

#[test]
fn text_is_shown_only_from_an_unchanged_source() {
    let project = Project::with_fixtures();
    let show = || project.run(&["inspect", "relative.cubin", "--lines", "saxpy"]);
    assert!(
        show().says("0050-0080  relative.cu:3  if (i < n) {"),
        "{}",
        show()
    );
    project.write(
        "relative.cu",
        [b"// moved down\n", &*fixture("relative.cu")].concat(),
    );
    assert!(
        show().says("changed since the build") && show().says("relative.cu:3\n"),
        "{}",
        show()
    );
    std::fs::remove_file(project.path("relative.cu")).unwrap();
    assert!(show().says("relative.cu (not found)"), "{}", show());
}

#[test]
fn a_linked_device_function_is_listed_once_and_has_no_register_count() {
    let report =
        Project::with_fixtures().json(&["inspect", "rdc-callee-plain-app", "--lines", "smooth"]);
    let [smooth] = listings(&report) else {
        panic!("{report}")
    };
    assert_eq!(
        json!([smooth["kernel"], smooth["registers"], smooth["lines"]]),
        json!([false, null, []])
    );
}

#[test]
fn what_cannot_be_listed_exits_with_2_and_says_why() {
    let project = Project::with_fixtures();
    let lines = |file, name, gpu| project.json(&["inspect", file, "--lines", name, "--gpu", gpu]);
    assert_eq!(
        listings(&lines("lineinfo.o", "saxpy", "90"))[0]["arch"],
        "sm_90"
    );
    assert!(unchecked(&lines("libmixed.a", "scal", "90")).contains("did you mean `scale`?"));
    assert!(unchecked(&lines("lineinfo.o", "saxpy", "100")).contains("from PTX"));
    assert!(unchecked(&lines("lineinfo.o", "saxpy", "80")).contains("loads on sm_80"));
    assert!(
        unchecked(&project.json(&["inspect", "ptx-only.o", "--lines", "saxpy"]))
            .contains("only in PTX")
    );
}

#[test]
fn what_a_command_hides_is_still_unchecked() {
    let project = Project::new();
    project.write("build.log", "nvcc --options-file gone.rsp -c saxpy.cu\n");
    assert!(unchecked(&project.json(&["inspect", "build.log"])).contains("gone.rsp"));
}

/// Runs `--sass` with `script` as the only nvdisasm on PATH.
#[cfg(unix)]
fn sass(script: Option<&str>) -> crate::support::Run {
    let project = Project::with_fixtures();
    if let Some(script) = script {
        // A shell writes it: a file that this process had open for writing may be too busy to run.
        let write = r#"PATH=/bin:/usr/bin; printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#;
        let mut shell = support::program("sh");
        assert!(
            shell
                .args(["-c", write])
                .arg(project.path("nvdisasm"))
                .arg(script)
                .status()
                .unwrap()
                .success()
        );
    }
    let output = support::linter()
        .args(["inspect", "lineinfo.o", "--lines", "saxpy", "--sass"])
        .current_dir(project.path(""))
        .env("PATH", project.path(""))
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    crate::support::Run {
        status: output.status.code().unwrap(),
        stdout,
        stderr,
    }
}

#[cfg(unix)]
#[test]
fn sass_interleaves_source_with_instructions_and_live_registers() {
    let run = sass(Some(
        r#"[ "$1" = --version ] && exit
        [ "$1 $2 $3 $4 $5" = "-c -fun 9 -lrm count" ] && [ -s "$6" ] || exit 1
        echo '                                  // | GPR   | PRED   |'
        echo '   /*0000*/  LDC R1, c[0x0][0x28] ;   // |   1   |        |'
        echo '.L_x_0:                           // +.......+........+'
        echo '   /*0070*/     @P0 EXIT ;        // |   2   |   1    |'"#,
    ));
    let expected = "    live   gpr  pred\n  saxpy.cu:1\n    0000     1     0  LDC R1, c[0x0][0x28]\n  \
                    saxpy.cu:3\n    .L_x_0:\n    0070     2     1  @P0 EXIT\n";
    assert!(run.status == 0 && run.stdout.ends_with(expected), "{run}");
}

#[cfg(unix)]
#[test]
fn sass_says_what_nvdisasm_could_not_do() {
    let run = sass(Some(r#"[ "$4" = -lrm ] && exit 1; echo '/*0120*/ EXIT ;'"#));
    assert!(
        run.status == 0 && run.says("no live registers") && run.says("saxpy.cu:7\n    0120  EXIT"),
        "{run}"
    );
    let run = sass(Some(
        r#"[ "$1" = --version ] && exit; echo 'nvdisasm fatal   : too new' >&2; exit 1"#,
    ));
    assert!(
        run.status == 2 && run.says("nvdisasm fatal : too new") && run.says("saxpy.cu:7"),
        "{run}"
    );
    let run = sass(None);
    assert!(
        run.status == 2 && run.says("--sass needs nvdisasm"),
        "{run}"
    );
}

#[test]
fn kernel_narrows_the_listing() {
    let project = Project::with_fixtures();
    let arguments = ["inspect", "libmixed.a", "--kernel", "scale"];
    let run = project.run(&arguments);
    assert!(
        run.status == 0 && run.says("scale(") && !run.says("saxpy"),
        "{run}"
    );
    let report = project.json(&arguments);
    let images = list(&report.json["images"]);
    let is_only_scale = |image: &Value| matches!(list(&image["functions"]), [one] if text(&one["name"]).starts_with("scale("));
    assert!(
        !images.is_empty() && images.iter().all(is_only_scale),
        "{report}"
    );
    assert!(
        unchecked(&project.json(&["inspect", "libmixed.a", "--kernel", "scal"]))
            .contains("`scale`")
    );
}

#[test]
fn only_a_listing_can_be_a_page() {
    let project = Project::with_fixtures();
    for command in ["check", "inspect", "why"] {
        let run = project.run(&[command, "lineinfo.o", "--format", "html"]);
        assert!(
            run.status == 2 && run.says("only for `inspect --lines"),
            "{run}"
        );
    }
    let run = project.run(&[
        "inspect",
        "lineinfo.o",
        "--lines",
        "saxpy",
        "--format",
        "html",
    ]);
    assert!(
        run.status == 0 && run.stdout.starts_with("<!DOCTYPE html>") && run.says("_Z5saxpy"),
        "{run}"
    );
    assert!(
        !regex::regex!(r"\b(src|href)=").is_match(&run.stdout),
        "{run}"
    );
}
