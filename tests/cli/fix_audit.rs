//! Holds each `--fix` of each test to three rules: it converges, the files still work, and a safe fix
//! changes nothing but the line flag in any variant of the build. The real tools are the judges.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use regex::Regex;

use crate::oracles::{by_cmake, by_python, output_of};
use crate::support::{Project, Run, program};

type Tree = BTreeMap<PathBuf, Vec<u8>>;
/// The commands of one variant, or why the tool failed.
type Commands = Result<Vec<String>, String>;

const VARIABLES: [&[(&str, &str)]; 3] = [&[], &[("DEBUG", "1")], &[("PROFILE", "1")]];

#[track_caller]
pub(crate) fn run(project: &Project, arguments: &[&str]) -> Run {
    let before = files_of(project);
    let run = project.run_unaudited(arguments);
    let after = files_of(project);
    if after == before {
        return run;
    }
    let again = project.run_unaudited(arguments);
    assert!(
        files_of(project) == after,
        "the fix does not converge\n{run}\n{again}"
    );
    let may_alter_code = arguments
        .iter()
        .any(|word| word.starts_with("--unsafe") || word.starts_with("--goal"));
    let new_builds = builds(&after);
    for (variant, old) in builds(&before) {
        let Ok(old) = old else {
            continue;
        };
        let new = new_builds[&variant].as_ref();
        let new = new.unwrap_or_else(|error| panic!("the fix breaks {variant}: {error}\n{run}"));
        if !may_alter_code {
            assert_eq!(harm(&old, new), None, "in {variant}\n{run}");
        }
    }
    run
}

fn files_of(project: &Project) -> Tree {
    let root = project.path("");
    let mut files = Tree::new();
    for entry in ignore::WalkBuilder::new(&root)
        .standard_filters(false)
        .build()
        .flatten()
    {
        if entry.path().is_file()
            && let Ok(bytes) = fs::read(entry.path())
        {
            files.insert(entry.path().strip_prefix(&root).unwrap().to_owned(), bytes);
        }
    }
    files
}

/// What the real tools make of each variant. They work on a copy, because they run the project's code.
fn builds(files: &Tree) -> BTreeMap<String, Commands> {
    let copy = Project::new();
    for (path, bytes) in files {
        copy.write(path.to_str().unwrap(), bytes);
    }
    let mut builds = BTreeMap::new();
    for (path, bytes) in files {
        let name = path.to_str().unwrap();
        for (variant, commands) in variants_of(name, bytes, &copy) {
            builds.insert(format!("{name} {variant}"), commands);
        }
    }
    let root = copy.path("").canonicalize().unwrap();
    for command in builds.values_mut().flatten().flatten() {
        *command = command.replace(root.to_str().unwrap(), "");
    }
    builds
}

fn variants_of(name: &str, bytes: &[u8], copy: &Project) -> Vec<(String, Commands)> {
    let mut variants = Vec::new();
    if name == "CMakeLists.txt" {
        let tree = Project::new();
        for build_type in ["Release", "Debug"] {
            let compiles = by_cmake(copy, &tree, &[format!("-DCMAKE_BUILD_TYPE={build_type}")]);
            let root = tree.path("").canonicalize().unwrap();
            let command = |words: Vec<String>| words.join(" ").replace(root.to_str().unwrap(), "");
            variants.push((
                build_type.to_owned(),
                compiles.map(|all| all.into_values().map(command).collect()),
            ));
        }
    } else if name.ends_with("Makefile") {
        for variables in VARIABLES {
            variants.push((format!("{variables:?}"), by_make(name, variables, copy)));
        }
    } else if name == "setup.py" {
        for variables in VARIABLES {
            let command =
                |(source, words): (String, Vec<String>)| format!("{} {source}", words.join(" "));
            let compiles =
                by_python(copy, variables).map(|all| all.into_iter().map(command).collect());
            variants.push((format!("{variables:?}"), compiles));
        }
    }
    variants.push((
        "as text".to_owned(),
        parse(name, bytes, copy).map(|()| Vec::new()),
    ));
    variants
}

fn by_make(name: &str, variables: &[(&str, &str)], copy: &Project) -> Commands {
    let mut make = program("make");
    make.args(["-nB", "--no-print-directory", "-C"]);
    make.arg(copy.path(name).parent().unwrap());
    make.args(
        variables
            .iter()
            .map(|(name, value)| format!("{name}={value}")),
    );
    let output = output_of(&mut make, copy)?.replace("\\\n", " ");
    Ok(output.lines().map(str::to_owned).collect())
}

fn parse(name: &str, bytes: &[u8], copy: &Project) -> Result<(), String> {
    if name.ends_with(".py") {
        let script = "import ast, sys; ast.parse(open(sys.argv[1], 'rb').read())";
        output_of(program("python3").args(["-S", "-c", script, name]), copy)?;
    } else if name.ends_with(".sh") {
        output_of(program("bash").args(["-n", name]), copy)?;
    } else if name.ends_with(".vcxproj") || name.ends_with(".props") {
        roxmltree::Document::parse(&String::from_utf8_lossy(bytes))
            .map_err(|error| error.to_string())?;
    }
    Ok(())
}

fn harm(before: &[String], after: &[String]) -> Option<String> {
    if before.len() != after.len() {
        return Some(format!("other commands run: {after:?}"));
    }
    // A fix may also respell a line flag, or take it away from another tool.
    let line_flag = Regex::new(
        r#"(?i)((-X\w+|--\w+-options)[ =]|,|")*[-–—]+(\S*line\S*|linfo)|-X(compiler|ptxas)[ =]|[",]"#,
    )
    .unwrap();
    let others = |command: &str| -> Vec<String> {
        let rest = line_flag.replace_all(command, " ");
        rest.split_whitespace().map(str::to_owned).collect()
    };
    let has = |command: &str, flag: &str| command.split_whitespace().any(|word| word == flag);
    for (old, new) in before.iter().zip(after) {
        let gains_flag = has(new, "-lineinfo") && !has(old, "-lineinfo");
        let is_host = ["g++", "gcc", "cc", "c++"]
            .iter()
            .any(|name| new.split(' ').next() == Some(name));
        let harm = if others(old) != others(new) {
            "has other arguments"
        } else if has(old, "-lineinfo") && !has(new, "-lineinfo") && !old.contains("-X") {
            "lost -lineinfo"
        } else if gains_flag
            && (is_host || !new.contains(".cu") && new.contains(".cpp") && !new.contains("nvcc"))
        {
            "gives -lineinfo to the host compiler"
        } else if gains_flag && has(new, "-G") {
            "gained -lineinfo beside -G"
        } else {
            continue;
        };
        return Some(format!("`{old}` {harm}: `{new}`"));
    }
    None
}

#[test]
fn each_kind_of_harm_is_seen() {
    let is_harm = |old: &str, new: &str| harm(&[old.to_owned()], &[new.to_owned()]).is_some();
    assert!(!is_harm("nvcc -linfo -c k.cu", "nvcc -lineinfo -c k.cu"));
    assert!(is_harm("nvcc -O3 -c k.cu", "nvcc -lineinfo -c k.cu"));
    assert!(is_harm("nvcc -lineinfo -c k.cu", "nvcc -c k.cu"));
    assert!(is_harm("g++ -c h.cpp", "g++ -lineinfo -c h.cpp"));
    assert!(is_harm("nvcc -G -c k.cu", "nvcc -G -lineinfo -c k.cu"));
}
