//! Holds the compatibility promises. Each folder in `tests/releases` was written by that release.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Project, fixture, list, repository, text};

fn releases() -> impl Iterator<Item = PathBuf> {
    fs::read_dir(repository("tests/releases"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

fn read(release: &std::path::Path, name: &str) -> String {
    fs::read_to_string(release.join(name)).unwrap()
}

#[test]
fn commands_flags_and_their_values_remain() {
    for release in releases() {
        for line in read(&release, "flags.txt").lines() {
            let mut words = line.split(' ');
            let command = words.next().unwrap();
            let help = Project::new().run(&[command, "--help"]);
            assert_eq!(help.status, 0, "{help}");
            // Every command still accepts the options that only `check` lists.
            let text = help.stdout + &Project::new().run(&["check", "--help"]).stdout;
            let listed: Vec<_> = text.split([' ', ',', '\n', ':', ']']).collect();
            words.for_each(|word| assert!(listed.contains(&word), "`{command}` lost {word}"));
        }
    }
}

#[test]
fn rule_ids_remain() {
    let now = Project::new().json(&["explain"]);
    let ids: Vec<_> = list(&now.json["rules"])
        .iter()
        .map(|rule| text(&rule["id"]))
        .collect();
    for release in releases() {
        read(&release, "rules.txt")
            .lines()
            .for_each(|id| assert!(ids.contains(&id), "{id}"));
    }
}

/// The first part of the schema `old` that `new` does not have.
fn lost(old: &Value, new: &Value) -> Option<String> {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => old.iter().find_map(|(key, value)| {
            let is_prose = key == "description" && value.is_string();
            let rest = lost(value, new.get(key).unwrap_or(&Value::Null)).filter(|_| !is_prose)?;
            Some(format!("{key}.{rest}"))
        }),
        (Value::Array(old), Value::Array(new)) => {
            let is_gone = |item: &&Value| new.iter().all(|other| lost(item, other).is_some());
            old.iter().find(is_gone).map(Value::to_string)
        }
        _ => (old != new).then(|| old.to_string()),
    }
}

#[test]
fn json_fields_and_configuration_keys_remain() {
    let parse = |text: String| serde_json::from_str::<Value>(&text).unwrap();
    for release in releases() {
        for name in ["output.schema.json", "config.schema.json"] {
            let now = parse(read(&repository("schemas"), name));
            assert_eq!(lost(&parse(read(&release, name)), &now), None, "{name}");
        }
    }
}

#[test]
fn stored_configurations_and_baselines_keep_their_meaning() {
    for release in releases() {
        let project = Project::new();
        for entry in fs::read_dir(release.join("project"))
            .unwrap()
            .map(Result::unwrap)
        {
            project.write(
                entry.file_name().to_str().unwrap(),
                fs::read(entry.path()).unwrap(),
            );
        }
        for name in ["libmixed.a", "lineinfo.cubin", "templated.o", "plain.o"] {
            project.write(name, fixture(name));
        }
        let check = [
            "check",
            "Makefile",
            "build.log",
            "libmixed.a",
            "templated.o",
            "plain.o",
        ];

        let all = project.json(&check);
        assert_eq!(all.status, 1, "{all}");
        let rules = Vec::from_iter(all.rules()).join("\n") + "\n";
        assert_eq!(rules, read(&release, "found.txt"));

        let new = project.json(&[&check[..], &["--baseline", "baseline.json"]].concat());
        assert_eq!((new.status, new.diagnostics().len()), (0, 0), "{new}");

        // The accepted findings do not cover others of the same rule in the same file.
        let log = read(&release, "project/build.log") + "nvcc -arch=sm_90 -c added.cu\n";
        let new = project
            .write("build.log", log)
            .json(&[&check[..], &["--baseline", "baseline.json"]].concat());
        assert_eq!(
            new.only_diagnostic()["affected"][0]["name"],
            "added.cu",
            "{new}"
        );
    }
}
