//! Runs the `console` blocks of the README and docs in a copy of `examples`.
//!
//! `UPDATE_TRANSCRIPTS=1 cargo test` writes what the commands print back into the pages.

use std::fs;
use std::path::Path;

use crate::support::{self, Project, repository};

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from)
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.file_name() != "target")
    {
        match entry.file_type().unwrap().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

fn rerun(block: &str) -> String {
    let project = Project::new();
    copy(&repository("examples"), &project.path("examples"));
    let (mut folder, mut transcript) = (project.path(""), String::new());
    for command in block.lines().filter_map(|line| line.strip_prefix("$ ")) {
        transcript += &format!("$ {command}\n");
        match shell_words::split(command).unwrap().split_first().unwrap() {
            (program, [path]) if program == "cd" => folder.push(path),
            (program, arguments) => {
                assert_eq!(program, "lineinfo-lint");
                let mut linter = support::linter();
                let output = linter
                    .args(arguments)
                    .current_dir(&folder)
                    .env_clear()
                    .output()
                    .unwrap();
                let printed = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
                transcript.extend(printed.lines().map(|line| format!("{}\n", line.trim_end())));
            }
        }
    }
    transcript
}

#[test]
fn every_transcript_is_what_the_commands_print() {
    let pages = fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut blocks = 0;
    for path in pages
        .chain([repository("README.md")])
        .filter(|path| path.extension().is_some_and(|kind| kind == "md"))
    {
        let page = fs::read_to_string(&path).unwrap();
        let mut pieces = page.split("```console\n");
        let mut fresh = pieces.next().unwrap().to_owned();
        for (block, after) in pieces.map(|piece| piece.split_once("```").unwrap()) {
            fresh += &format!("```console\n{}```{after}", rerun(block));
            blocks += 1;
        }
        if std::env::var_os("UPDATE_TRANSCRIPTS").is_some() {
            if fresh != page {
                fs::write(&path, &fresh).unwrap();
            }
        } else {
            assert!(fresh == page, "{} should read:\n{fresh}", path.display());
        }
    }
    assert!(blocks > 0);
}
