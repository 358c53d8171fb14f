//! Turns a step into text, with each argument quoted for the shell that will read it.

use crate::base::{Step, TargetShell, Unchecked, Watching, quoted};
use crate::builds::collect::windows;

pub(crate) fn text(step: &Step) -> String {
    let mut text = String::new();
    for (piece, shell) in step.pieces() {
        match shell {
            None => text += piece,
            Some(TargetShell::User) if !cfg!(windows) => text += &quoted(piece),
            Some(TargetShell::User | TargetShell::Cmd) => text += &windows::quoted(piece),
        }
    }
    text
}

/// Why something could not be checked, and what to do about it.
pub(crate) fn explanation(item: &Unchecked) -> String {
    match &item.step {
        Some(step) => format!("{}; {}", item.error, text(step)),
        None => item.error.to_string(),
    }
}

/// The advice to watch the build, if that would settle `item`.
pub(crate) fn run_advice(item: &Unchecked) -> Option<String> {
    let Watching::Settles(command) = &item.watching else {
        return None;
    };
    Some(format!(
        "`lineinfo-lint run -- {}` checks what the build really compiles",
        text(command)
    ))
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
    use crate::base::step;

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
