//! The nvcc commands of a project as GNU make prints them and as the linter finds them, and
//! the verdicts of both. Commands are sorted, because make postpones intermediate files.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::support::{self, Project, Run, list, repository, text};

pub(crate) type Commands = Vec<Vec<String>>;

pub(crate) fn printed_by_make(project: &Project, arguments: &[&str]) -> Result<Commands, String> {
    let output = support::program("make")
        .arg("-nB")
        .args(arguments)
        .current_dir(project.path(""))
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .output()
        .expect("these tests need GNU make");
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    let printed = String::from_utf8(output.stdout)
        .unwrap()
        .replace("\\\n", "");
    Ok(split(
        printed.lines().filter(|line| line.starts_with("nvcc ")),
    ))
}

pub(crate) fn found_by_linter(project: &Project, arguments: &[&str]) -> Commands {
    let options: Vec<_> = arguments
        .iter()
        .map(|argument| format!("--make-arg={argument}"))
        .collect();
    let call: Vec<_> = ["inspect", "Makefile"]
        .into_iter()
        .chain(options.iter().map(String::as_str))
        .collect();
    let report = project.json(&call);
    let mut commands: Commands = list(&report.json["commands"])
        .iter()
        .map(|command| {
            list(&command["arguments"])
                .iter()
                .map(|word| text(word).to_owned())
                .collect()
        })
        .collect();
    commands.sort();
    commands
}

pub(crate) fn split<'a>(lines: impl Iterator<Item = &'a str>) -> Commands {
    let mut commands: Commands = lines
        .map(|line| shell_words::split(line).unwrap())
        .collect();
    commands.sort();
    commands
}

static TOOLS: LazyLock<PathBuf> = LazyLock::new(|| repository("tests/fixtures/stand-ins"));

/// Builds the project with the stand-in programs, and returns the exit status that `check` should
/// give.
pub(crate) fn status_of_real_build(
    project: &Project,
    arguments: &[&str],
    environment: &[(&str, &str)],
) -> Result<i32, String> {
    let path = format!("{}:{}", TOOLS.display(), std::env::var("PATH").unwrap());
    let record = project.write("record", "").path("record");
    let output = support::program("make")
        .args(arguments)
        .current_dir(project.path(""))
        .env_clear()
        .env("PATH", path)
        .env("RECORD", &record)
        .envs(environment.iter().copied())
        .output()
        .expect("these tests need GNU make");
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    let has_lines = |compile: &str| compile.split(' ').any(|word| word == "-lineinfo");
    let compiles = std::fs::read_to_string(record).unwrap();
    Ok(i32::from(!compiles.lines().all(has_lines)))
}

pub(crate) fn checked(project: &Project, arguments: &[&str], environment: &[(&str, &str)]) -> Run {
    project.launch(
        support::linter()
            .args(["check", "Makefile"])
            .args(arguments.iter().map(|word| format!("--make-arg={word}")))
            .env_clear()
            .envs(environment.iter().copied()),
    )
}
