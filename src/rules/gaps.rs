//! Handles the unknown parts of a command. A part that could change the verdict makes the command
//! unchecked. Any other part is recorded as an assumption.

use super::subject::Subject;
use crate::base::{Coverage, Error, OPTIONS_FILES, Reason, Word, file_name};
use crate::builds::{names_line_flag, yields_paths, yields_sources, yields_targets};
use crate::load::Goal;
use crate::toolchain::{
    Compiler, DEBUG_FLAGS, Gap, Invocation, LINE_FLAGS, Lines, Stage, TargetSet,
};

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
    let is_source_list = |word: &&Word| yields_sources(word);
    let list = words.clone().find(is_source_list);
    list.or_else(|| words.next().filter(|_| has_no_input))
}

fn hides(gap: &Gap, is_harmless: fn(&Word) -> bool) -> bool {
    match gap {
        Gap::Unknown(word) => !is_harmless(word),
        Gap::OptionsFile(name, _) => !holds_only_paths(name),
        Gap::TooManyFiles(_) | Gap::AbsentText | Gap::UndocumentedDefault(_) => true,
        Gap::AbsentTargets => false,
        // A debug build is not the one to profile or to release.
        Gap::Possible { word, is_off } => !(*is_off && DEBUG_FLAGS.contains(&word.as_str())),
    }
}

fn hiding_line_flag(run: &Invocation) -> Option<&Gap> {
    first_hiding(run, yields_no_flag)
}

pub(crate) fn may_hide_line_flag(run: &Invocation) -> bool {
    hiding_line_flag(run).is_some()
}

/// NVHPC's undocumented default affects only line information.
fn hiding_debug_flag(run: &Invocation) -> Option<&Gap> {
    run.gaps.iter().find(|gap| match gap {
        Gap::UndocumentedDefault(_) => false,
        Gap::Possible { word, .. } => !LINE_FLAGS.contains(&word.as_str()),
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

pub(crate) fn account_for(subject: &Subject, coverage: &mut Coverage) {
    let run = subject.invocation;
    let mut cannot_check = |word: &Word, error: Error| {
        coverage.cannot_check(error.at(word.span()).in_file(&subject.build().path))
    };
    let step = subject.build().step_for_unknown_value();
    let sources_unseen = run.sources.is_empty()
        && run.stage != Stage::Nothing
        && (run.stage <= Stage::Object || run.inputs.is_empty());
    // Whether one more flag would change the verdict, the gap that may contain it, and its name.
    let (is_open, hiding, flag) = match subject.settings.goal {
        Goal::Profile => (
            matches!(run.lines, Lines::Absent) && run.compiles_device_code(),
            hiding_line_flag(run),
            "`-lineinfo`",
        ),
        Goal::Debug => (
            !run.debugging.lacks.is_empty() && run.builds_device_code(),
            hiding_debug_flag(run),
            "`-G`",
        ),
        Goal::Release => (
            super::checks::lineinfo_in_release::command(subject).is_none()
                && run.builds_device_code(),
            hiding_line_flag(run),
            "`-lineinfo` or `-G`",
        ),
    };
    let has_flag = match subject.settings.goal {
        Goal::Profile => !matches!(run.lines, Lines::Absent),
        Goal::Debug => run.debugging.lacks.is_empty(),
        Goal::Release => false,
    };
    let decides = is_open || (sources_unseen && (!has_flag || run.inputs.is_empty()));
    if subject.settings.goal == Goal::Debug && is_open && run.debugging.is_undocumented {
        let message = match run.compiler {
            Compiler::Generator => {
                "the generated code has lines, but it may lack other debug information; check the framework's cache"
            }
            _ => {
                "NVHPC's documentation does not say whether these flags give device code debug information; use `-gpu=debug`, or check the program that it builds"
            }
        };
        cannot_check(
            &subject.command.words[0],
            Error::unknown(message).not_settled_by_run(),
        );
    }
    let deciding = hiding.filter(|gap| decides || matches!(gap, Gap::TooManyFiles(_)));
    let may_compile = run.sources.is_empty() && run.stage != Stage::Nothing && !has_flag;
    if let Some(word) = hiding_sources(run, sources_unseen)
        && may_compile
        && deciding.is_none()
    {
        let message =
            format!("the sources in `{word}` are unknown without running the command; {step}");
        cannot_check(word, Error::unknown(message));
    }
    match deciding {
        Some(Gap::Unknown(word)) => cannot_check(
            word,
            Error::unknown(format!(
                "the value of `{word}` is unknown without running the command, and that value may contain {flag}; {step}"
            )),
        ),
        Some(Gap::OptionsFile(name, cause)) => cannot_check(
            name,
            Error::unreadable(format!(
                "the options file `{name}` may contain {flag}, but it cannot be read: {cause}"
            )),
        ),
        Some(Gap::TooManyFiles(name)) => cannot_check(
            name,
            Error::new(
                Reason::Limit,
                format!(
                    "`{name}` exceeds the limit of {OPTIONS_FILES} options files; do they include each other?"
                ),
            ),
        ),
        Some(Gap::UndocumentedDefault(source)) => cannot_check(
            source,
            Error::unknown(
                "NVHPC's documentation does not say whether these flags give device code line information; use `-gpu=lineinfo` or `-gpu=nolineinfo`, or check the program that it builds",
            ).not_settled_by_run(),
        ),
        Some(Gap::Possible { word, .. }) => {
            let doubt = subject.build().declaration().map_or("", |project| &project.doubt);
            cannot_check(word, Error::unknown(doubt).not_settled_by_run());
        }
        Some(Gap::AbsentText | Gap::AbsentTargets) | None => {}
    }
    if let Some(ptx) = run.assembled().next()
        && !run.strips_lines()
        && subject.producers().next().is_none()
    {
        let message = format!(
            "the line information of `{ptx}` depends on the command that wrote it, and that command is not in this input; check the PTX file itself"
        );
        cannot_check(ptx, Error::hidden(message));
    }
    let gpus = subject.settings.gpus.iter();
    for &gpu in gpus.filter(|&&gpu| run.compiles_device_code() && subject.serves(gpu).is_none()) {
        if run.targets.set == TargetSet::Native {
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
    let assumes = deciding.is_none() && run.compiles_device_code();
    if assumes {
        for gap in run.gaps.iter() {
            coverage.assume(match gap {
                Gap::Possible {
                    word,
                    is_off: false,
                } if DEBUG_FLAGS.contains(&word.as_str()) => {
                    format!("the build does not take the branch that passes `{word}`")
                }
                Gap::AbsentText
                | Gap::AbsentTargets
                | Gap::Possible { .. }
                | Gap::UndocumentedDefault(_) => continue,
                Gap::Unknown(word) => {
                    format!("`{word}` expands to no flag that affects line information")
                }
                Gap::OptionsFile(name, _) | Gap::TooManyFiles(name) => {
                    format!(
                        "the missing file `{}` contains no flag that affects line information",
                        file_name(name)
                    )
                }
            });
        }
    }
}
