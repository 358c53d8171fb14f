//! Holds the modules to the order that `docs/architecture.md` gives.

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
