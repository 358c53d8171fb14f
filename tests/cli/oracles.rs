//! Asks the real tools which flags a build gives to each compile, and holds a fix to their answers.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use crate::support::{self, Project, list, repository, text};

/// The arguments of each compile, by a name that ends with its source.
pub(crate) type Compiles = BTreeMap<String, Vec<String>>;

pub(crate) fn has_tool(name: &str) -> bool {
    let is_installed = support::program(name).arg("--version").output().is_ok();
    if !is_installed {
        support::skipped(name);
    }
    is_installed
}

pub(crate) fn output_of(
    command: &mut std::process::Command,
    project: &Project,
) -> Result<String, String> {
    let output = command.current_dir(project.path("")).output().unwrap();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    Ok(String::from_utf8(output.stdout).unwrap())
}

/// Configures the project in `tree`. Its cache stays, so `arguments` must set each entry that varies.
pub(crate) fn by_cmake(
    project: &Project,
    tree: &Project,
    arguments: &[String],
) -> Result<Compiles, String> {
    let folder = tree.path("tree");
    let mut cmake = support::program("cmake");
    cmake.args(["-S", ".", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]);
    cmake.arg("-B").arg(&folder).args(arguments);
    cmake
        .arg("--toolchain")
        .arg(repository("tests/oracles/no-compilers.cmake"));
    output_of(&mut cmake, project)?;
    let database =
        fs::read(folder.join("compile_commands.json")).map_err(|error| error.to_string())?;
    let database: Value = serde_json::from_slice(&database).unwrap();
    let mut compiles = Compiles::new();
    for entry in list(&database) {
        let words = shell_words::split(text(&entry["command"])).unwrap();
        let object = words.iter().find_map(|word| word.strip_suffix(".o"));
        compiles.insert(object.unwrap().to_owned(), words);
    }
    Ok(compiles)
}

/// Runs `setup.py` with stand-ins for setuptools and PyTorch.
pub(crate) fn by_python(
    project: &Project,
    environment: &[(&str, &str)],
) -> Result<Compiles, String> {
    let mut python = support::program("python3");
    python.args(["-B", "-S", "setup.py"]);
    python.env("PYTHONPATH", repository("tests/oracles/python"));
    python.envs(environment.iter().copied());
    serde_json::from_str(&output_of(&mut python, project)?).map_err(|error| error.to_string())
}

fn has(words: &[String], flag: &str) -> bool {
    words.iter().any(|word| word == flag)
}

/// The status that `check` should have.
pub(crate) fn status_of(compiles: &Compiles) -> i32 {
    let lacks_lines = |(name, words): (&String, &Vec<String>)| {
        name.ends_with(".cu") && !has(words, "-lineinfo") && !has(words, "-G")
    };
    i32::from(compiles.iter().any(lacks_lines))
}

/// A safe fix may only add `-lineinfo`, and only to a device compile that has no `-G`.
pub(crate) fn harm_of_fix(before: &Compiles, after: &Compiles) -> Option<String> {
    if !before.keys().eq(after.keys()) {
        return Some("other sources are compiled".to_owned());
    }
    let others = |words: &[String]| -> Vec<String> {
        let kept = words.iter().filter(|word| *word != "-lineinfo");
        kept.cloned().collect()
    };
    for (name, old) in before {
        let new = &after[name];
        let harm = match (has(old, "-lineinfo"), has(new, "-lineinfo")) {
            _ if others(old) != others(new) => "has other arguments",
            (true, false) => "lost -lineinfo",
            (false, true) if !name.ends_with(".cu") => "gives -lineinfo to the host compiler",
            (false, true) if has(new, "-G") => "gained -lineinfo beside -G",
            _ => continue,
        };
        return Some(format!("{name} {harm}: {new:?}"));
    }
    None
}
