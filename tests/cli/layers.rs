//! Holds the modules to the order that `docs/architecture.md` gives.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::repository;

fn code_of(path: &Path) -> String {
    match fs::read_dir(path) {
        // The helper library is a crate of its own.
        Ok(_) if path.ends_with("watch/helper") => String::new(),
        Ok(entries) => entries
            .map(|entry| code_of(&entry.unwrap().path()))
            .collect(),
        Err(_) => fs::read_to_string(path)
            .or_else(|_| fs::read_to_string(path.with_extension("rs")))
            .unwrap(),
    }
}

#[test]
fn each_module_uses_only_those_above_it() {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let cells = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('|').next());
    let order: Vec<&str> = cells
        .flat_map(|cell| cell.split(['`', ',', ' ']))
        .filter(|name| name.starts_with(char::is_lowercase))
        .collect();
    let entries = fs::read_dir(repository("src")).unwrap().count();
    assert_eq!(
        order.len() + ["lib.rs", "main.rs"].len(),
        entries,
        "the page lists every module"
    );
    let used = Regex::new(r"\bcrate::(\w+)").unwrap();
    for (index, module) in order.iter().enumerate() {
        for found in used.captures_iter(&code_of(&repository("src").join(module))) {
            assert!(
                order[..=index].contains(&&found[1]),
                "{module} uses {}",
                &found[1]
            );
        }
    }
}

/// Each path into the crate that a file names. `folder` holds the file.
fn paths_used(file: &Path, folder: &[String]) -> Vec<Vec<String>> {
    let code = fs::read_to_string(file).unwrap();
    let code = code.split("#[cfg(test)]").next().unwrap();
    let path = Regex::new(r"\b(crate::|(?:super::)+)((?:\w+::)*)(\w+|\{[^;]*\})").unwrap();
    let mut paths = Vec::new();
    for found in path.captures_iter(code) {
        let steps_up = found[1].matches("super").count()
            - usize::from(&found[1] != "crate::" && !file.ends_with("mod.rs"));
        let start = if &found[1] == "crate::" {
            &[]
        } else {
            &folder[..folder.len() - steps_up]
        };
        for last in found[3].trim_matches(['{', '}']).split(',') {
            let rest = format!("{}{}", &found[2], last.trim());
            paths.push(
                start
                    .iter()
                    .cloned()
                    .chain(rest.split("::").map(str::to_owned))
                    .collect(),
            );
        }
    }
    paths
}

#[test]
fn no_folders_use_each_other_at_any_depth() {
    let root = repository("src");
    let mut uses = BTreeSet::new();
    for entry in ignore::Walk::new(&root).map(Result::unwrap) {
        let file = entry.path();
        if file.extension() != Some("rs".as_ref()) || file.starts_with(root.join("watch/helper")) {
            continue;
        }
        let folder = file.parent().unwrap().strip_prefix(&root).unwrap();
        let folder: Vec<String> = folder
            .iter()
            .map(|name| name.to_str().unwrap().to_owned())
            .collect();
        for path in paths_used(file, &folder) {
            let shared = folder.iter().zip(&path).take_while(|(a, b)| a == b).count();
            if shared < folder.len() && shared < path.len() {
                uses.insert((folder[..=shared].join("/"), path[..=shared].join("/")));
            }
        }
    }
    // A recipe runs a script, and a script runs make.
    assert!(uses.remove(&(
        "builds/systems/script".to_owned(),
        "builds/systems/make".to_owned()
    )));
    // Only the uses that lead into a cycle remain after those of folders that use nothing are dropped.
    loop {
        let users: BTreeSet<String> = uses.iter().map(|(user, _)| user.clone()).collect();
        let count = uses.len();
        uses.retain(|(_, used)| users.contains(used));
        if uses.len() == count {
            break;
        }
    }
    assert!(uses.is_empty(), "{uses:#?}");
}

#[test]
fn the_core_does_no_input_or_output() {
    let touches = Regex::new(
        r"\b(fs|env|process|disk|io)::|\.(exists|is_file|is_dir|metadata|canonicalize)\(|println!",
    )
    .unwrap();
    for module in ["gpu", "toolchain", "shell", "rules"] {
        // `--gpu native` has to ask nvidia-smi.
        let code = code_of(&repository("src").join(module))
            .replace(&code_of(&repository("src/gpu/choice.rs")), "");
        assert_eq!(
            touches.find(&code).map(|found| found.as_str()),
            None,
            "{module}"
        );
    }
}

#[test]
fn only_the_rules_know_a_rule_by_name() {
    let named = Regex::new(r"\bRule::([A-Z][a-z]\w+)").unwrap();
    for module in ["load", "check", "policy", "fix", "output", "session", "cli"] {
        for found in named.captures_iter(&code_of(&repository("src").join(module))) {
            // This rule's check needs the results of policy.
            assert_eq!((module, &found[1]), ("policy", "UnusedIgnore"));
        }
    }
}
