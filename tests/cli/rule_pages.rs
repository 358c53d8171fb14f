//! The pages under `rules/` and their examples.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;

use crate::support::{Project, Report, repository};

/// Every page's text, by rule id.
fn pages() -> BTreeMap<String, String> {
    let mut pages = BTreeMap::new();
    for entry in fs::read_dir(repository("rules")).unwrap() {
        let entry = entry.unwrap();
        if let Some(id) = entry.file_name().to_str().unwrap().strip_suffix(".md") {
            let page = fs::read_to_string(entry.path()).unwrap();
            pages.insert(id.to_owned(), page.replace("\r\n", "\n"));
        }
    }
    assert!(pages.contains_key("missing-lineinfo"));
    pages
}

fn front_matter(page: &str) -> BTreeMap<String, String> {
    let (yaml, _) = page
        .strip_prefix("---\n")
        .unwrap()
        .split_once("\n---\n")
        .unwrap();
    serde_yaml::from_str(yaml).unwrap()
}

/// Runs the example under a heading. Its last line is the linter's call and the rest is the build,
/// whose products are the fixtures.
fn run_example(id: &str, page: &str, heading: &str) -> Report {
    let section = page
        .split("\n## ")
        .find(|section| section.starts_with(heading));
    let section = section.unwrap_or_else(|| panic!("{id} has no {heading} section"));
    let parts: Vec<_> = section.split("```").collect();
    assert_eq!(parts.len(), 3, "{id}: {heading} must hold one code block");
    let mut lines: Vec<_> = parts[1].strip_prefix("sh\n").unwrap().lines().collect();
    let call = shell_words::split(lines.pop().unwrap()).unwrap();
    let call: Vec<_> = call.iter().map(String::as_str).collect();
    assert_eq!(call[..2], ["lineinfo-lint", "check"], "{id}");

    let project = Project::with_fixtures();
    project.write("build.log", lines.join("\n") + "\n");
    for line in lines {
        let words = shell_words::split(line).unwrap_or_default();
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["mkdir", name] => fs::create_dir(project.path(name)).unwrap(),
            ["rm", name] => fs::remove_file(project.path(name)).unwrap(),
            ["echo", ref text @ .., ">>", name] => {
                let file = File::options()
                    .create(true)
                    .append(true)
                    .open(project.path(name));
                writeln!(file.unwrap(), "{}", text.join(" ")).unwrap();
            }
            _ => {}
        }
    }
    project.json(&call[1..])
}

#[test]
fn every_page_states_its_level_and_evidence() {
    for (id, page) in pages() {
        let front = front_matter(&page);
        assert_eq!(
            Vec::from_iter(front.keys()),
            ["evidence", "level", "summary"],
            "{id}"
        );
        assert!(
            matches!(&*front["level"], "error" | "warning" | "note"),
            "{id}"
        );
        assert!(
            matches!(&*front["evidence"], "observed" | "documented" | "reported"),
            "{id}"
        );
        assert!(page.contains("\n## Evidence\n"), "{id}");
    }
}

#[test]
fn bad_examples_fire_at_the_stated_level() {
    for (id, page) in pages() {
        let report = run_example(&id, &page, "Bad\n");
        let found = report
            .diagnostics()
            .iter()
            .find(|found| found["rule"] == id);
        let found = found.unwrap_or_else(|| panic!("{id} did not fire: {report}"));
        assert_eq!(found["severity"], front_matter(&page)["level"], "{id}");
    }
}

#[test]
fn good_examples_pass() {
    for (id, page) in pages() {
        let report = run_example(&id, &page, "Good\n");
        assert!(!report.rules().contains(id.as_str()), "{id}: {report}");
        assert_eq!(report.status, 0, "{id}: {report}");
    }
}

#[test]
fn explain_lists_and_prints_every_page() {
    let project = Project::new();
    let index = project.run(&["explain"]);
    for (id, page) in pages() {
        assert!(index.stdout.contains(&id), "{id} is not in {index}");
        let run = project.run(&["explain", &id]);
        assert_eq!(run.status, 0, "{run}");
        assert!(
            run.stdout.contains(&front_matter(&page)["summary"]),
            "{run}"
        );
    }
    assert_eq!(project.run(&["explain", "no-such-rule"]).status, 2);
}

#[test]
fn explain_has_a_page_for_what_could_not_be_checked() {
    let run = Project::new().run(&["explain", "could-not-check"]);
    assert!(run.status == 0 && run.says("--allow-unchecked"), "{run}");
}
