//! Each feature of make, and Makefiles that would never end.

use std::time::{Duration, Instant};

use crate::gnu_make::{found_by_linter, printed_by_make, split};
use crate::support::{Project, list, run_cases, text};

#[test]
fn each_feature_gives_its_commands() {
    run_cases("makefiles.yaml", |case| {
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
        let printed = (case["needs_shell"] != true).then(|| printed_by_make(&project, &arguments));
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
    });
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
