//! The nvcc commands of a project as GNU make prints them and as the linter finds them.
//! Both are sorted, because make postpones intermediate files.

use std::process::Command;

use crate::support::{Project, list, text};

pub(crate) type Commands = Vec<Vec<String>>;

pub(crate) fn printed_by_make(project: &Project, arguments: &[&str]) -> Result<Commands, String> {
    let output = Command::new("make")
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
