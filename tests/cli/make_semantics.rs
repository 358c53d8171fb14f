//! Each feature of make, and Makefiles that would never end.

use std::time::{Duration, Instant};

use crate::gnu_make::{checked, found_by_linter, printed_by_make, split, status_of_real_build};
use crate::support::{self, Project, list, run_cases, text};

#[test]
fn each_feature_gives_its_commands() {
    run_cases(
        "makefiles.yaml",
        "name makefile files args commands needs_shell",
        |case| {
            let project = Project::new();
            project
                .write("a.cu", "")
                .write("Makefile", text(&case["makefile"]));
            for (name, content) in case["files"].as_object().into_iter().flatten() {
                project.write(name, text(content));
            }
            let arguments: Vec<_> = case["args"]
                .as_array()
                .into_iter()
                .flatten()
                .map(text)
                .collect();
            let expected = split(list(&case["commands"]).iter().map(text));
            let found = found_by_linter(&project, &arguments);
            let printed =
                (case["needs_shell"] != true).then(|| printed_by_make(&project, &arguments));
            if found == expected
                && printed
                    .iter()
                    .all(|printed| printed.as_ref() == Ok(&expected))
            {
                return Ok(());
            }
            Err(format!(
                "{}: expected {expected:?}, found {found:?}, make gave {printed:?}",
                case["name"]
            ))
        },
    );
}

#[test]
#[cfg(unix)]
fn each_build_gets_its_verdict() {
    run_cases(
        "make-verdicts.yaml",
        "name makefile files links environment status says needs_make_4_4",
        |case| {
            let project = Project::new();
            let rules = "\nok.o: ; nvcc -arch=sm_90 -lineinfo -c ok.cu\n%.o: %.cu ; nvcc -arch=sm_90 $F -c $<\n";
            project.write(
                "Makefile",
                format!("all: ok.o\n{}{rules}", text(&case["makefile"])),
            );
            for source in ["ok.cu", "a.cu", "src/b.cu"] {
                project.write(source, "");
            }
            let pairs = |key: &str| {
                case[key]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(name, value)| (name.as_str(), text(value)))
            };
            for (name, content) in pairs("files") {
                project.write(name, content);
            }
            for (name, target) in pairs("links") {
                std::os::unix::fs::symlink(target, project.path(name)).unwrap();
            }
            let environment: Vec<_> = pairs("environment").collect();
            let run = checked(&project, &[], &environment);
            let real = (case["needs_make_4_4"] != true)
                .then(|| status_of_real_build(&project, &[], &environment));
            let is_real = |real: &Result<i32, String>| {
                real.as_ref()
                    .is_ok_and(|real| [*real, 2].contains(&run.status))
            };
            let says = case["says"].as_str().is_none_or(|words| run.says(words));
            if case["status"] == run.status && says && real.iter().all(is_real) {
                return Ok(());
            }
            Err(format!(
                "{}: make gave {real:?}, and the linter {run}",
                case["name"]
            ))
        },
    );
}

#[test]
fn no_output_holds_a_secret() {
    let environment = [
        ("SERVICEKEY", "hush-1"),
        ("MAIL_PASS", "hush-2"),
        ("ci_job_token", "hush-3"),
        ("INDEX", "https://me:hush-4@example.invalid/"),
        ("DEFINES", "-DAPI_KEY=hush-5"),
        ("COPY", "x-hush-1"),
        ("MAKEFLAGS", "DB_PASSWORD=hush-6"),
    ];
    let project = Project::new();
    project.write(
        "Makefile",
        "a.o:\n\tnvcc -arch=sm_90 -linfo -DA=$(SERVICEKEY) -DB=$(value MAIL_PASS) -DC=$$ci_job_token \
         -DD=$(INDEX) $(DEFINES) -DE=$(COPY) -DF=$(DB_PASSWORD) -DG=$(shell printenv MAIL_PASS) -c a.cu\n",
    );
    for arguments in [
        &["check"][..],
        &["check", "--format=json"],
        &["check", "--format=sarif"],
        &["check", "--format=json", "--run-shell"],
        &["inspect", "Makefile"],
    ] {
        let mut linter = support::linter();
        let run = project.launch(linter.args(arguments).envs(environment));
        assert!(run.says("-linfo") && !run.says("hush"), "{run}");
    }
}

#[test]
fn endless_makefiles_stop_at_their_line() {
    let tenfold = "$(foreach n,0 1 2 3 4 5 6 7 8 9,";
    for endless in [
        "F = $(F) -O2".to_owned(),
        "include Makefile".to_owned(),
        "F = $(call F)".to_owned(),
        format!(
            "F := {}{}{}",
            tenfold.repeat(12),
            "x".repeat(100),
            ")".repeat(12)
        ),
    ] {
        let project = Project::new();
        project.write(
            "Makefile",
            format!("\n{endless}\nall: ; nvcc -lineinfo $(F) -c a.cu\n"),
        );
        let start = Instant::now();
        let run = project.run(&["check", "Makefile"]);
        assert!(
            run.status == 2 && run.says("Makefile:2"),
            "{endless}: {run}"
        );
        assert!(start.elapsed() < Duration::from_secs(20), "{endless}");
    }
}
