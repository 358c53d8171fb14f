//! Holds `rules/data/nvcc-options.yaml` against a real nvcc.

use std::fs;

use regex::Regex;
use serde_json::Value;

use crate::support::{self, list, repository};

/// These take a value, though the help prints no placeholder for it.
const VALUED_WITHOUT_PLACEHOLDER: [&str; 2] = ["dependency-output", "qpp-config"];

#[test]
#[ignore = "needs nvcc on PATH"]
fn every_option_in_the_help_is_in_the_right_list() {
    let yaml = fs::read_to_string(repository("rules/data/nvcc-options.yaml")).unwrap();
    let table: Value = serde_yaml::from_str(&yaml).unwrap();
    let help = support::program("nvcc")
        .arg("--help")
        .output()
        .expect("nvcc is not on PATH");
    let help = String::from_utf8(help.stdout).unwrap();

    // `--no-align-double` is printed with its long name where the short one belongs.
    let heading = Regex::new(r"(?m)^--([\w-]+)(.*?)(?:\(-([\w-]+)\)|--[\w-]+)\s*$").unwrap();
    let options: Vec<_> = heading.captures_iter(&help).collect();
    assert!(
        options.len() > 100,
        "only {} options were read",
        options.len()
    );
    assert_eq!(
        options.len(),
        help.lines().filter(|line| line.starts_with("--")).count()
    );

    let mut faults = Vec::new();
    for option in options {
        let long = &option[1];
        let short = option.get(3).map_or(long, |short| short.as_str());
        let valued = !option[2].trim().is_empty() || VALUED_WITHOUT_PLACEHOLDER.contains(&long);
        let key = if valued { "valued" } else { "switches" };
        if !list(&table[key])
            .iter()
            .any(|names| names[0] == long && names[1] == short)
        {
            faults.push(format!("[{long}, {short}] is not under `{key}`"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
