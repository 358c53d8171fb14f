//! Compares `check` with what Nsight Compute showed for each recipe in `tests/truth`.
//! These tests hold the accuracy figures in the README.

use std::collections::BTreeMap;
use std::fs;

use crate::support::{Project, repository};

/// The test kernel executes this many instructions when it is optimized.
const OPTIMIZED_INSTRUCTIONS: u64 = 6_946_816;
/// The test kernel has at least this many source lines when none of them are lost.
const COMPLETE_LINES: u64 = 5;

struct Recipe {
    name: String,
    script: String,
    /// The program does not run, or some kernel shows no source or only a part of it.
    is_broken: bool,
    is_unoptimized: bool,
}

fn recipes() -> Vec<Recipe> {
    let read = |name: &str| fs::read_to_string(repository("tests/truth").join(name)).unwrap();
    let scripts: BTreeMap<String, String> =
        toml::from_str(&(read("recipes.toml") + &read("recipes-clang.toml"))).unwrap();
    let mut recipes = BTreeMap::new();
    for row in read("observed.tsv").lines().skip(1) {
        let [_, name, status, kernel, source, lines, _, instructions] =
            row.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("a row has 8 columns: {row}");
        };
        if status == "build-fails" {
            continue;
        }
        let recipe = recipes.entry(name.to_owned()).or_insert_with(|| Recipe {
            name: name.to_owned(),
            script: scripts[name].clone(),
            is_broken: false,
            is_unoptimized: false,
        });
        recipe.is_broken |= status != "runs";
        // An edit after the build shows the wrong lines, which no command reveals.
        if kernel != "-" && name != "source-edited" {
            let is_partial = source == "shown" && lines.parse::<u64>().unwrap() < COMPLETE_LINES;
            recipe.is_broken |= source == "none" || is_partial;
            recipe.is_unoptimized |=
                2 * instructions.parse::<u64>().unwrap() > 3 * OPTIMIZED_INSTRUCTIONS;
        }
    }
    recipes.into_values().collect()
}

#[test]
fn check_agrees_with_the_profiler_on_all_104_recipes() {
    let recipes = recipes();
    assert_eq!(recipes.len(), 104);
    let disagrees = |recipe: &&Recipe| {
        let project = Project::new();
        project.write("build.log", &recipe.script);
        for line in recipe
            .script
            .lines()
            .filter(|line| line.starts_with("echo "))
        {
            let words = shell_words::split(line).unwrap();
            let (options_file, text) = words[1..].split_last().unwrap();
            project.write(options_file, text[..text.len() - 1].join(" ") + "\n");
        }
        let report = project.json(&["check", "build.log", "--gpu", "sm_90"]);
        let reports_unoptimized = ["unoptimized-device-code", "debug-overrides-lineinfo"]
            .iter()
            .any(|rule| report.rules().contains(rule));
        report.status != i32::from(recipe.is_broken) || reports_unoptimized != recipe.is_unoptimized
    };
    let wrong: Vec<_> = recipes
        .iter()
        .filter(disagrees)
        .map(|recipe| &recipe.name)
        .collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn a_search_for_the_flag_agrees_on_71() {
    let flag = regex::Regex::new(r"-lineinfo|--generate-line-info").unwrap();
    let agrees = |recipe: &&Recipe| flag.is_match(&recipe.script) != recipe.is_broken;
    assert_eq!(recipes().iter().filter(agrees).count(), 71);
}
