//! The seven output formats.

use crate::support::{self, GOOD, PLAIN, Project, fixture, list, repository, text};
use serde_json::{Value, json};

const FORMATS: [&str; 7] = [
    "human", "concise", "json", "sarif", "github", "gitlab", "junit",
];
const MAKEFILE: &str = "FLAGS = -arch=sm_90 -lineinf\na.o: a.cu\n\tnvcc $(FLAGS) -c a.cu\n";

fn printed(project: &Project, format: &str, input: &str) -> String {
    project
        .run(&["check", "--format", format, "--", input])
        .stdout
}

fn parsed(project: &Project, format: &str, input: &str) -> Value {
    serde_json::from_str(&printed(project, format, input)).unwrap()
}

fn with_makefile(text: &str) -> Project {
    let project = Project::new();
    project.write("Makefile", text).write("a.cu", "");
    project
}

#[test]
fn every_format_has_the_same_status_and_shows_what_was_not_checked() {
    let project = Project::new();
    project
        .write("good.log", GOOD)
        .write("bad.log", PLAIN)
        .write("plain.o", fixture("plain.o"));
    for format in FORMATS {
        for (call, status) in [
            (&["check", "good.log"][..], 0),
            (&["check", "bad.log"], 1),
            (&["why", "plain.o"], 1),
            (&["check", "good.log", "absent.log"], 2),
            (&["check", "bad.log", "absent.log"], 1),
        ] {
            let run = project.run(&[call, &["--format", format]].concat());
            assert_eq!(run.status, status, "{format}: {run}");
            assert_eq!(
                run.stdout.contains("absent.log"),
                call.contains(&"absent.log"),
                "{format}: {run}"
            );
        }
    }
}

#[test]
fn other_commands_refuse_the_formats_for_findings() {
    for call in [
        &["explain"][..],
        &["inspect", "."],
        &["suggest", "--", "nvcc", "a.cu"],
    ] {
        let run = Project::new().run(&[&["--format", "sarif"], call].concat());
        assert!(
            run.status == 2
                && run.stdout.is_empty()
                && run.says("only for `check`, `run` and `why`"),
            "{run}"
        );
    }
}

#[test]
fn a_finding_keeps_its_place_and_fix() {
    let project = with_makefile(MAKEFILE);
    assert!(printed(&project, "concise", ".").starts_with("Makefile:1:21: error: "));
    let annotation = "::error file=Makefile,line=1,col=21,endColumn=28,title=lineinfo-lint (misspelled-lineinfo)::";
    assert!(printed(&project, "github", ".").starts_with(annotation));
    assert!(printed(&project, "junit", ".").contains(r#"file="Makefile" line="1""#));
    assert_eq!(
        parsed(&project, "gitlab", ".")[0]["location"],
        json!({"path": "Makefile", "lines": {"begin": 1}})
    );
    let run = &parsed(&project, "sarif", ".")["runs"][0];
    let result = &run["results"][0];
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!(rule["id"], "misspelled-lineinfo");
    assert_eq!(
        result["fixes"][0]["artifactChanges"][0]["replacements"],
        json!([{
            "deletedRegion": {"startLine": 1, "startColumn": 21, "endLine": 1, "endColumn": 29},
            "insertedContent": {"text": "-lineinfo"},
        }])
    );
}

#[test]
fn fingerprints_survive_moved_lines_and_another_checkout() {
    let fingerprint =
        |text: &str| parsed(&with_makefile(text), "gitlab", ".")[0]["fingerprint"].clone();
    assert_eq!(
        fingerprint(MAKEFILE),
        fingerprint(&format!("\n# moved\n{MAKEFILE}"))
    );
    assert_ne!(
        fingerprint(MAKEFILE),
        fingerprint(&MAKEFILE.replace("-lineinf", ""))
    );
}

#[test]
fn machines_get_paths_from_the_repository_and_people_from_the_current_folder() {
    let project = Project::new();
    project
        .write(".git/HEAD", "")
        .write("logs/a.log", PLAIN)
        .write("here/empty", "");
    for format in FORMATS {
        let output = support::linter()
            .args(["check", "../logs/a.log", "--format", format])
            .current_dir(project.path("here"))
            .output()
            .unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        let is_for_people = matches!(format, "human" | "concise");
        assert!(stdout.contains("logs/a.log"), "{stdout}");
        assert_eq!(stdout.contains("/logs/a.log"), is_for_people, "{stdout}");
        assert_eq!(stdout.contains("../logs/a.log"), is_for_people, "{stdout}");
    }
}

#[test]
fn a_finding_in_a_binary_is_anchored_to_its_source() {
    let project = Project::new();
    let ptx = ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry fill()\n{\n.loc 1 3 0\nret;\n}\n.file 1 \"k.cu\"\n";
    project
        .write("k.ptx", ptx)
        .write("k.cu", "\n\nextern \"C\" __global__ void fill() {}\n");
    let call = ["check", "k.ptx", "--goal", "release"];
    let report = project.json(&call);
    let found = report.only_diagnostic();
    assert_eq!(
        (&found["path"], &found["line"]),
        (&json!("k.ptx"), &Value::Null)
    );
    assert_eq!(found["anchor"], json!({"path": "k.cu", "line": 3}));
    let run = project.run(&[&call[..], &["--format", "github"]].concat());
    assert!(
        run.stdout.starts_with("::error file=k.cu,line=3,") && run.says("(in k.ptx)"),
        "{run}"
    );
}

#[test]
#[cfg(unix)]
fn odd_names_stay_text() {
    let name = "::error a,%0A\n::stop ##[group]<b>&\u{1b}[31m\u{9b}.log";
    let project = Project::new();
    project.write(name, "nvcc -arch=sm_90 -c '##[error]<b>.cu'\n");
    for format in FORMATS {
        let output = printed(&project, format, name);
        assert!(
            !output.contains(['\u{1b}', '\u{9b}']) && !output.contains("##["),
            "{output}"
        );
        let commands = output
            .lines()
            .filter(|line| line.trim_start().starts_with("::"))
            .count();
        assert_eq!(commands, usize::from(format == "github"), "{output}");
    }
    assert!(
        printed(&project, "github", name)
            .starts_with("::error file=%3A%3Aerror a%2C%250A%0A%3A%3Astop")
    );
    assert!(!printed(&project, "junit", name).contains("<b>"));
    assert!(printed(&project, "sarif", name).contains(r#""uri": "%3A%3Aerror%20a%2C%250A%0A"#));
    assert_eq!(
        parsed(&project, "gitlab", name)[0]["location"]["path"],
        name
    );
    assert_eq!(
        parsed(&project, "json", name)["diagnostics"][0]["path"],
        name
    );
}

fn assert_described(value: &Value, schema: &Value, root: &Value) {
    if let Some(reference) = schema["$ref"].as_str() {
        return assert_described(value, root.pointer(&reference[1..]).unwrap(), root);
    }
    if let Some(present) = schema["anyOf"].get(0) {
        return assert_described(value, present, root);
    }
    match value {
        Value::Array(items) => items
            .iter()
            .for_each(|item| assert_described(item, &schema["items"], root)),
        Value::Object(fields) => {
            assert!(
                list(&schema["required"])
                    .iter()
                    .all(|name| fields.contains_key(text(name))),
                "{value}"
            );
            for (name, field) in fields {
                let described = schema["properties"]
                    .get(name)
                    .unwrap_or_else(|| panic!("no `{name}` in {schema}"));
                assert_described(field, described, root);
            }
        }
        _ => {}
    }
}

#[test]
fn real_output_has_only_the_fields_of_the_schema() {
    let schema = std::fs::read(repository("schemas/output.schema.json")).unwrap();
    let schema: Value = serde_json::from_slice(&schema).unwrap();
    let project = Project::with_fixtures();
    project.write("Makefile", MAKEFILE).write("a.cu", "");
    for call in [
        &["check", "Makefile", "plain.o", "absent"][..],
        &["why", "libmixed.a", "--gpu", "h100"],
        &["inspect", "Makefile", "lineinfo.o"],
        &["inspect", "lineinfo.cubin", "--lines", "saxpy"],
        &["explain"],
    ] {
        assert_described(&project.json(call).json, &schema, &schema);
    }
}
