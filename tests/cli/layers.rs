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

/// Each Rust file of the program with its code, without its unit tests.
fn files() -> Vec<(String, String)> {
    let root = repository("src");
    let mut files = Vec::new();
    for entry in ignore::Walk::new(&root).map(Result::unwrap) {
        let name = entry.path().strip_prefix(&root).unwrap();
        let name = name.to_str().unwrap().replace('\\', "/");
        if name.ends_with(".rs") && !name.ends_with("tests.rs") {
            let code = fs::read_to_string(entry.path()).unwrap();
            let code = code.split("\nmod tests {").next().unwrap();
            files.push((name, code.to_owned()));
        }
    }
    files
}

#[track_caller]
fn assert_only_in(pattern: &str, allowed: &[&str]) {
    let pattern = Regex::new(pattern).unwrap();
    let mut users = files();
    users.retain(|(_, code)| pattern.is_match(code));
    assert!(!users.is_empty(), "nothing matches {pattern}");
    let mut others: Vec<String> = users.into_iter().map(|(name, _)| name).collect();
    others.retain(|name| !allowed.iter().any(|start| name.starts_with(start)));
    assert!(others.is_empty(), "{pattern} is in {others:?}");
}

#[test]
fn only_the_systems_and_load_know_a_build_system() {
    assert_only_in(r"\bsystems::", &["builds/systems/", "load/", "fuzzing/"]);
    assert_only_in(r"\.model_as|Build::model_as", &["builds/systems/", "load/"]);
}

#[test]
fn only_the_prover_evaluates_edited_text() {
    assert_only_in(r"\bedited\(edits", &["fix/proof.rs", "fix/patch.rs"]);
    assert_only_in(r"\bProver::new", &["fix/planner.rs", "fix/proof.rs"]);
}

#[test]
fn only_output_turns_a_step_into_text() {
    assert_only_in(r"\.pieces\(\)", &["output/step.rs"]);
}

#[test]
fn unsafe_code_is_in_three_places() {
    let allowed = [
        "base/disk/mapping.rs",
        "watch/linux/system.rs",
        "watch/helper/foreign/",
    ];
    assert_only_in(r"\bunsafe (\{|fn|impl|extern)", &allowed);
}

#[test]
fn processes_start_in_one_place() {
    assert_only_in(r"\.(spawn|output)\(\)", &["base/process.rs", "watch/"]);
}

#[test]
fn no_two_types_have_one_name() {
    let definition = Regex::new(r"(?m)^(?:pub\S* )?(?:struct|enum|trait) (\w+)").unwrap();
    let mut homes = std::collections::BTreeMap::new();
    for (file, code) in files() {
        // The helper is a crate of its own, and `elsewhere` stands in for `linux` on other systems.
        if file.starts_with("watch/helper/") || file == "watch/elsewhere.rs" {
            continue;
        }
        for found in definition.captures_iter(&code) {
            homes
                .entry(found[1].to_owned())
                .or_insert_with(Vec::new)
                .push(file.clone());
        }
    }
    homes.retain(|_, files| files.len() > 1);
    assert!(homes.is_empty(), "{homes:#?}");
}

#[test]
fn no_decision_reads_a_message() {
    let compares =
        Regex::new(r"\.message\s*(==|!=|\.(contains|starts_with|ends_with|hash)\()").unwrap();
    let mut comparing = files();
    comparing.retain(|(_, code)| compares.is_match(code));
    assert_eq!(comparing.first().map(|(name, _)| name), None);
}

#[test]
fn only_fixes_baselines_and_runs_write_files() {
    let writes = r"\btempfile::|\bFile::create|\bfs::(write|create_dir)|OpenOptions|\.unpack(_in)?\(|\.extract\(&";
    let allowed = [
        "base/disk/",
        "base/process.rs",
        "output/schema.rs",
        "cli/",
        "watch/",
        "load/configure.rs",
        "source_view/nvdisasm.rs",
        "repair/assembling.rs",
        "fuzzing/",
    ];
    assert_only_in(writes, &allowed);
}

#[test]
fn each_test_that_the_architecture_names_exists() {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let (_, invariants) = page.split_once("## Invariants").unwrap();
    let name = Regex::new(r"`([a-z_]+)::([a-z]+_[a-z_]+)`").unwrap();
    assert!(name.is_match(invariants));
    for found in name.captures_iter(invariants) {
        let code = fs::read_to_string(repository(&format!("tests/cli/{}.rs", &found[1]))).unwrap();
        assert!(
            code.contains(&format!("fn {}()", &found[2])),
            "{}",
            &found[0]
        );
    }
}
