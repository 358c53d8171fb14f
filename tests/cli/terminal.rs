//! Help, completions, colour, `-q`, `-v` and closed pipes.

use std::process::Command;

use crate::support::{self, GOOD, PLAIN, Project, fixture};

const COMMANDS: [&str; 7] = [
    "check",
    "why",
    "suggest",
    "inspect",
    "explain",
    "completions",
    "man",
];

fn linter(project: &Project, arguments: &[&str]) -> Command {
    let mut command = support::linter();
    command
        .args(arguments)
        .current_dir(project.path(""))
        .env_clear();
    command
}

#[test]
fn every_command_has_examples_that_are_valid_calls() {
    let project = Project::new();
    for command in COMMANDS {
        let help = project.run(&[command, "--help"]).stdout;
        let (_, examples) = help.split_once("Examples:\n").expect(command);
        for example in examples.lines() {
            let call = example.trim().split("  ").next().unwrap();
            let words: Vec<_> = call
                .split(' ')
                .skip(1)
                .take_while(|word| !["<", ">"].contains(word))
                .collect();
            assert_eq!(words[0], command);
            let run = project.run(&words);
            assert!(!run.stderr.contains("try '--help'"), "{example}\n{run}");
        }
    }
}

#[test]
#[cfg(unix)]
fn bash_completes_the_options_of_a_command() {
    let project = Project::new();
    project.write("script", project.run(&["completions", "Bash"]).stdout);
    let typing = r#". ./script; COMP_WORDS=(lineinfo-lint check --write-b); COMP_CWORD=2
        [[ $(complete -p lineinfo-lint) =~ -F\ ([^ ]+) ]]
        "${BASH_REMATCH[1]}" lineinfo-lint --write-b check; echo "${COMPREPLY[@]}""#;
    let run = project.launch(support::program("bash").args(["-c", typing]));
    assert_eq!(run.stdout, "--write-baseline\n", "{run}");
}

#[test]
fn completions_and_the_manual_cover_every_command() {
    let project = Project::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let run = project.run(&["completions", shell]);
        assert!(
            run.status == 0
                && run.says("unsafe-fixes")
                && COMMANDS.iter().all(|name| run.says(name))
        );
    }
    let page = project.run(&["man"]).stdout.replace("\\-", "-");
    assert!(
        page.contains(".TH lineinfo-lint 1")
            && page.contains("--unsafe-fixes")
            && page.contains("--gpu")
    );
    assert!(
        COMMANDS
            .iter()
            .all(|name| page.contains(&format!("Usage: lineinfo-lint {name}"))),
        "{page}"
    );
}

#[test]
fn the_color_flag_wins_over_the_environment() {
    let project = Project::new();
    project.write("build.log", PLAIN);
    let is_coloured = |arguments: &[&str], variables: &[&str]| {
        let output = linter(&project, arguments)
            .envs(variables.iter().map(|name| (name, "1")))
            .output();
        output.unwrap().stdout.contains(&0x1b)
    };
    assert!(!is_coloured(&["check", "build.log"], &[]));
    assert!(is_coloured(&["check", "build.log"], &["CLICOLOR_FORCE"]));
    assert!(!is_coloured(
        &["check", "build.log"],
        &["CLICOLOR_FORCE", "NO_COLOR"]
    ));
    assert!(is_coloured(
        &["check", "build.log", "--color", "always"],
        &["NO_COLOR"]
    ));
    assert!(!is_coloured(
        &["check", "build.log", "--color=never"],
        &["CLICOLOR_FORCE"]
    ));
    assert!(!is_coloured(
        &["check", "build.log", "--color=always", "--format=json"],
        &[]
    ));
    assert!(is_coloured(&["--color=always", "--help"], &[]));
}

#[test]
fn quiet_keeps_findings_and_what_could_not_be_checked() {
    let project = Project::new();
    project.write("good.log", GOOD).write("plain.log", PLAIN);
    let clean = project.run(&["check", "-q", "good.log"]);
    assert_eq!(clean.to_string(), "exit 0\n");
    let found = project.run(&["check", "-q", "plain.log"]);
    assert!(
        found.status == 1 && found.says("error[missing-lineinfo]") && !found.says("checked 1"),
        "{found}"
    );
    let unsure = project.run(&["check", "-q", "good.log", "absent.log"]);
    assert!(
        unsure.status == 2 && unsure.says("could not check absent.log"),
        "{unsure}"
    );
    let corrected = project.run(&["suggest", "-q", PLAIN]);
    assert!(
        corrected.stdout.contains("-lineinfo") && corrected.stderr.is_empty(),
        "{corrected}"
    );
}

#[test]
fn verbose_cuts_no_list_and_names_the_inputs() {
    let project = Project::new();
    let sources: Vec<_> = (0..60).map(|index| format!("kernel{index}.cu")).collect();
    let objects = sources.join(" ").replace(".cu", ".o");
    project.write(
        "Makefile",
        format!("all: {objects}\n%.o: %.cu\n\tnvcc -arch=sm_90 -c $< -o $@\n"),
    );
    for source in &sources {
        project.write(source, "");
    }
    assert!(project.run(&["check"]).says("and 57 more"));
    let run = project.run(&["check", "-v"]);
    assert!(sources.iter().all(|source| run.says(source)), "{run}");
    assert_eq!(run.stderr, "read Makefile\n");
    assert_eq!(project.json(&["check", "-v"]).status, 1);
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_status() {
    let project = Project::new();
    project
        .write("build.log", PLAIN)
        .write("Makefile", format!("all:\n\t{PLAIN}"));
    project
        .write("saxpy.cu", "")
        .write("kernel.cubin", fixture("cuda12.1.cubin"));
    let calls: [&[&str]; 11] = [
        &["check", "build.log"],
        &["check", "-v", "build.log", "--format=json"],
        &["check", "Makefile", "--diff"],
        &["why", "kernel.cubin"],
        &["inspect", "kernel.cubin"],
        &["suggest", PLAIN],
        &["explain"],
        &["explain", "--format=json"],
        &["completions", "bash"],
        &["man"],
        &["--help"],
    ];
    let closed = || std::io::pipe().unwrap().1;
    for call in calls {
        let open = linter(&project, call).output().unwrap();
        let cut = linter(&project, call).stdout(closed()).output().unwrap();
        assert_eq!(
            (cut.status, cut.stderr),
            (open.status, open.stderr),
            "{call:?}"
        );
        let both = linter(&project, call)
            .stdout(closed())
            .stderr(closed())
            .status()
            .unwrap();
        assert_eq!(both, open.status, "{call:?}");
    }
}
