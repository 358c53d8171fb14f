//! Handles the unknown parts of a command. A part that could change the verdict makes the command
//! unchecked. Any other part is recorded as an assumption.

use super::subject::Subject;
use crate::base::{Coverage, Error, OPTIONS_FILES, Reason, Unchecked, Word, file_name};
use crate::builds::{names_line_flag, yields_paths, yields_sources, yields_targets};
use crate::load::Goal;
use crate::toolchain::{Compiler, Gap, Invocation, Lines, Stage, TargetSet};

/// CMake's response files, whose names say what they contain.
fn holds_only_paths(name: &str) -> bool {
    [
        "includes_",
        "linkLibs",
        "objects",
        "deviceLinkLibs",
        "deviceObjects",
    ]
    .iter()
    .any(|start| file_name(name).starts_with(start))
}

fn first_hiding(run: &Invocation, is_harmless: fn(&Word) -> bool) -> Option<&Gap> {
    run.gaps.iter().find(|gap| hides(gap, is_harmless))
}

fn yields_no_flag(word: &Word) -> bool {
    (yields_paths(word) || yields_targets(word)) && !names_line_flag(word)
}

/// The unknown word that may be a list of sources. Without other inputs, any that is no option.
fn hiding_sources(run: &Invocation, has_no_input: bool) -> Option<&Word> {
    let mut words = run.gaps.iter().filter_map(|gap| match gap {
        Gap::Unknown(word) if !word.starts_with('-') => Some(word),
        _ => None,
    });
    let list = words.clone().find(|word| yields_sources(word));
    if list.is_none() && has_no_input {
        return words.next();
    }
    list
}

fn hides(gap: &Gap, is_harmless: fn(&Word) -> bool) -> bool {
    match gap {
        Gap::Unknown(word) => !is_harmless(word),
        Gap::OptionsFile(name, _) => !holds_only_paths(name),
        Gap::UnknownOptions(_)
        | Gap::TooManyFiles(_)
        | Gap::AbsentText
        | Gap::UndocumentedDefault(_)
        | Gap::DroppedLineFlag(_) => true,
        Gap::AbsentTargets => false,
    }
}

fn hiding_line_flag(run: &Invocation) -> Option<&Gap> {
    first_hiding(run, yields_no_flag)
}

pub(crate) fn may_hide_line_flag(run: &Invocation) -> bool {
    hiding_line_flag(run).is_some()
}

fn hiding_debug_flag(run: &Invocation) -> Option<&Gap> {
    run.gaps.iter().find(|gap| match gap {
        Gap::UndocumentedDefault(_) | Gap::DroppedLineFlag(_) => false,
        _ => hides(gap, yields_no_flag),
    })
}

pub(crate) fn may_hide_debug_flag(run: &Invocation) -> bool {
    run.debugging.is_undocumented || hiding_debug_flag(run).is_some()
}

pub(crate) fn may_hide_targets(run: &Invocation) -> bool {
    run.gaps.iter().any(|gap| matches!(gap, Gap::AbsentTargets))
        || first_hiding(run, |word| yields_paths(word) && !yields_targets(word)).is_some()
}

/// Records each unknown part of the subject's command as unchecked or as an assumption.
pub(crate) fn account_for(subject: &Subject, coverage: &mut Coverage) {
    let run = subject.invocation;
    let deciding = deciding_gap(subject);
    let items = [
        undocumented_debugging(subject),
        match deciding {
            Some(gap) => explained(gap, subject),
            None => unknown_sources(subject),
        },
        unseen_ptx(subject),
    ];
    for item in items.into_iter().flatten() {
        coverage.cannot_check(item.in_file(&subject.build().path));
    }
    if !run.compiles_device_code() {
        return;
    }
    account_for_targets(subject, coverage);
    if deciding.is_none() {
        coverage
            .assumed
            .extend(run.gaps.iter().filter_map(assumption));
    }
}

/// Whether the command already has the flag that the goal asks for.
fn has_wanted_flag(subject: &Subject) -> bool {
    let run = subject.invocation;
    match subject.settings.goal {
        Goal::Profile => !matches!(run.lines, Lines::Absent),
        Goal::Debug => run.debugging.lacks.is_empty(),
        Goal::Release => false,
    }
}

/// Whether one more flag would change the verdict.
fn is_open(subject: &Subject) -> bool {
    let run = subject.invocation;
    match subject.settings.goal {
        Goal::Profile => !has_wanted_flag(subject) && run.compiles_device_code(),
        Goal::Debug => !has_wanted_flag(subject) && run.builds_device_code(),
        Goal::Release => {
            super::checks::lineinfo_in_release::command(subject).is_none()
                && run.builds_device_code()
        }
    }
}

/// Whether the command needs sources, and shows none.
fn lacks_sources(run: &Invocation) -> bool {
    run.sources.is_empty()
        && run.stage != Stage::Nothing
        && (run.stage <= Stage::Object || run.inputs.is_empty())
}

/// The gap on which the verdict depends.
fn deciding_gap<'a>(subject: &Subject<'a>) -> Option<&'a Gap> {
    let run = subject.invocation;
    let gap = match subject.settings.goal {
        Goal::Profile | Goal::Release => hiding_line_flag(run),
        Goal::Debug => hiding_debug_flag(run),
    }?;
    let may_hide_compile =
        lacks_sources(run) && (!has_wanted_flag(subject) || run.inputs.is_empty());
    if is_open(subject) || may_hide_compile || matches!(gap, Gap::TooManyFiles(_)) {
        return Some(gap);
    }
    None
}

fn undocumented_debugging(subject: &Subject) -> Option<Unchecked> {
    let run = subject.invocation;
    if subject.settings.goal != Goal::Debug || !run.debugging.is_undocumented || !is_open(subject) {
        return None;
    }
    let message = match run.compiler {
        Compiler::Generator => {
            "the generated code has lines, but it may lack other debug information; check the framework's cache"
        }
        _ => {
            "NVHPC's documentation does not say whether these flags give device code debug information; use `-gpu=debug`, or check the program that it builds"
        }
    };
    let error = Error::unknown(message).at(subject.command.words[0].span());
    Some(error.not_settled_by_run())
}

fn unknown_sources(subject: &Subject) -> Option<Unchecked> {
    let run = subject.invocation;
    if !run.sources.is_empty() || run.stage == Stage::Nothing || has_wanted_flag(subject) {
        return None;
    }
    let word = hiding_sources(run, lacks_sources(run))?;
    let message = format!("the sources in `{word}` are unknown without running the command");
    Some(subject.build().unknown(message).at(word.span()))
}

/// `None` for a gap that is reported where it arises.
fn explained(gap: &Gap, subject: &Subject) -> Option<Unchecked> {
    let flag = match subject.settings.goal {
        Goal::Profile => "`-lineinfo`",
        Goal::Debug => "`-G`",
        Goal::Release => "`-lineinfo` or `-G`",
    };
    let (item, word) = match gap {
        Gap::Unknown(word) => {
            let message = format!(
                "the value of `{word}` is unknown without running the command, and that value may contain {flag}"
            );
            (subject.build().unknown(message), word)
        }
        Gap::UnknownOptions(word) => {
            let message =
                format!("without running the build, it is unknown whether `{word}` adds {flag}");
            (subject.build().unknown(message), word)
        }
        Gap::OptionsFile(name, cause) => {
            let message = format!(
                "the options file `{name}` may contain {flag}, but it cannot be read: {cause}"
            );
            (Error::unreadable(message).into(), name)
        }
        Gap::TooManyFiles(name) => {
            let message = format!(
                "`{name}` exceeds the limit of {OPTIONS_FILES} options files; do they include each other?"
            );
            (Error::new(Reason::Limit, message).into(), name)
        }
        Gap::UndocumentedDefault(source) => {
            let message = "NVHPC's documentation does not say whether these flags give device code line information; use `-gpu=lineinfo` or `-gpu=nolineinfo`, or check the program that it builds";
            (Error::unknown(message).not_settled_by_run(), source)
        }
        Gap::DroppedLineFlag(compiler) => {
            let message = "this database looks like one from Bear 3, which leaves out `-lineinfo`";
            (Error::hidden(message).into(), compiler)
        }
        Gap::AbsentText | Gap::AbsentTargets => return None,
    };
    Some(item.at(word.span()))
}

fn unseen_ptx(subject: &Subject) -> Option<Unchecked> {
    let run = subject.invocation;
    let ptx = run.assembled().next()?;
    if run.strips_lines() || subject.producers().next().is_some() {
        return None;
    }
    let message = format!(
        "the line information of `{ptx}` depends on the command that wrote it, and that command is not in this input; check the PTX file itself"
    );
    Some(Error::hidden(message).at(ptx.span()).into())
}

fn account_for_targets(subject: &Subject, coverage: &mut Coverage) {
    for &gpu in &subject.settings.gpus {
        if subject.serves(gpu).is_some() {
            continue;
        }
        if subject.invocation.targets.set == TargetSet::Native {
            coverage.assume(format!(
                "`native` builds for {gpu}; on a machine without a GPU it falls back to the default"
            ));
        } else {
            let message = format!(
                "the architectures are unknown without running the build, so there may be no code for {gpu}"
            );
            coverage.cannot_check(Error::unknown(message).in_file(&subject.build().path));
        }
    }
}

fn assumption(gap: &Gap) -> Option<String> {
    match gap {
        Gap::Unknown(word) => Some(format!(
            "`{word}` expands to no flag that affects line information"
        )),
        Gap::OptionsFile(name, _) | Gap::TooManyFiles(name) => Some(format!(
            "the missing file `{}` contains no flag that affects line information",
            file_name(name)
        )),
        Gap::UnknownOptions(_)
        | Gap::AbsentText
        | Gap::AbsentTargets
        | Gap::UndocumentedDefault(_)
        | Gap::DroppedLineFlag(_) => None,
    }
}
