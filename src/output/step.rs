//! Turns a step into text, with each argument quoted for the shell that will read it.

use crate::base::{BuildTag, Step, TargetShell, Unchecked, Watching, quoted, step};
use crate::builds::collect::windows;
use regex::{Captures, regex};

pub(crate) fn text(step: &Step) -> String {
    text_for(step, &BuildTag::default())
}

/// Each run of the linter in `step` gets the options of `build`, so that it checks the same thing.
pub(crate) fn text_for(step: &Step, build: &BuildTag) -> String {
    let options: String = build
        .options
        .iter()
        .map(|option| format!(" {}", for_user(option)))
        .collect();
    let command = regex!(r"lineinfo-lint (check\b|run -- )");
    let mut text = String::new();
    for (piece, shell) in step.pieces() {
        match shell {
            None => {
                text +=
                    &command.replace_all(piece, |found: &Captures| with_options(found, &options))
            }
            Some(TargetShell::User) => text += &for_user(piece),
            Some(TargetShell::Cmd) => text += &windows::quoted(piece),
        }
    }
    text
}

fn with_options(command: &Captures, options: &str) -> String {
    match command[0].strip_suffix(" -- ") {
        Some(start) => format!("{start}{options} -- "),
        None => format!("{}{options}", &command[0]),
    }
}

fn for_user(argument: &str) -> String {
    if cfg!(windows) {
        windows::quoted(argument).to_string()
    } else {
        quoted(argument).into_owned()
    }
}

/// Why something could not be checked, and what to do about it.
pub(crate) fn explanation(item: &Unchecked) -> String {
    let mut text = item.error.to_string();
    if let Some(name) = &item.build.name {
        text = format!("in the build `{name}`, {text}");
    }
    match &item.step {
        Some(step) => format!("{text}; {}", text_for(step, &item.build)),
        None => text,
    }
}

/// The advice to watch the build, if that would settle `item`.
pub(crate) fn run_advice(item: &Unchecked) -> Option<String> {
    let Watching::Settles(command) = &item.watching else {
        return None;
    };
    let advice = step![
        "`lineinfo-lint run -- ",
        command,
        "` checks what the build really compiles"
    ];
    Some(text_for(&advice, &item.build))
}

/// The explanation and the advice, for a format that has one text for each item.
pub(crate) fn with_run_advice(item: &Unchecked) -> String {
    match run_advice(item) {
        Some(advice) => format!("{}; {advice}", explanation(item)),
        None => explanation(item),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn only_arguments_are_quoted() {
        let for_cmd = Step::argument_for(TargetShell::Cmd, "a b.sln");
        let step = step![
            "run `make",
            Step::arguments(["X=$(id)", "all"]),
            "` or ",
            for_cmd
        ];
        assert_eq!(text(&step), "run `make 'X=$(id)' all` or \"a b.sln\"");
    }
}
