//! The five ways in which a compile ends without lines. At most one fires.

use super::subject::Subject;
use super::{Change, Finding, advice, gaps};
use crate::toolchain::compiler::Recipient;
use crate::toolchain::compiler::{Compiler, Flag, Lines, Stage, Stray, StrayKind};

const ONLY_SASS: &str = "the profiler will show only SASS for these kernels";

enum Cause<'a> {
    Misspelled(&'a Stray),
    Misrouted(&'a Stray),
    /// The flag is on a later command.
    Late(&'a Flag, Compiler),
    Missing,
}

fn cause<'a>(subject: &Subject<'a>) -> Option<Cause<'a>> {
    let run = subject.invocation;
    if !run.compiles_device_code()
        || !matches!(run.lines, Lines::Absent)
        || gaps::may_hide_line_flag(run)
    {
        return None;
    }
    let own = run.strays.iter().find_map(|stray| match stray.kind {
        StrayKind::TakenForLibrary | StrayKind::UnknownOption => Some(Cause::Misspelled(stray)),
        StrayKind::PassedTo(_) | StrayKind::ValueOf(_) => Some(Cause::Misrouted(stray)),
        StrayKind::HostDebug | StrayKind::SourceInPtx => None,
    });
    let late = || {
        subject
            .consumers()
            .filter(|later| later.invocation.sources.is_empty())
            .find_map(|later| {
                let to_ptxas = later
                    .invocation
                    .strays
                    .first()
                    .filter(|_| later.invocation.compiler == Compiler::Ptxas)
                    .map(|stray| &stray.flag);
                Some(Cause::Late(
                    later.invocation.line_flags.first().or(to_ptxas)?,
                    later.invocation.compiler,
                ))
            })
    };
    Some(own.or_else(late).unwrap_or(Cause::Missing))
}

fn adding_flag(finding: Finding, subject: &Subject) -> Finding {
    finding
        .note(ONLY_SASS)
        .change([Change::Add(subject.invocation.compiler.line_flag().into())])
}

pub fn missing(subject: &Subject) -> Option<Finding> {
    let Cause::Missing = cause(subject)? else {
        return None;
    };
    let is_nvcc = subject.invocation.compiler.is_nvcc();
    let finding =
        Finding::new("device code is compiled without line information").label(if is_nvcc {
            "no `-lineinfo` here"
        } else {
            "no `-gline-tables-only` here"
        });
    let mut finding = adding_flag(finding, subject).help(if is_nvcc {
        "add `-lineinfo`, which does not change optimisation"
    } else {
        "add `-gline-tables-only`"
    });
    if subject
        .command
        .words
        .iter()
        .any(|word| word.starts_with("-DTORCH_EXTENSION_NAME"))
    {
        finding = finding.help(advice::PYTORCH_LINES);
    }
    let has = |wanted: fn(&StrayKind) -> bool| {
        subject
            .invocation
            .strays
            .iter()
            .any(|stray| wanted(&stray.kind))
    };
    if has(|kind| matches!(kind, StrayKind::HostDebug)) {
        finding = finding.note("`-g` is here, but it gives lines to host code only");
    }
    if has(|kind| matches!(kind, StrayKind::SourceInPtx)) {
        finding = finding.note("`-src-in-ptx` is here, but it does nothing without `-lineinfo`");
    }
    Some(finding)
}

pub fn misspelled(subject: &Subject) -> Option<Finding> {
    let Cause::Misspelled(Stray { flag, kind }) = cause(subject)? else {
        return None;
    };
    let (word, right) = (&flag.word, subject.invocation.compiler.line_flag());
    let compiler = if subject.invocation.compiler.is_nvcc() {
        "nvcc"
    } else {
        "clang"
    };
    let label = match kind {
        StrayKind::TakenForLibrary => {
            format!("{compiler} takes this for a library named `{}`", &word[2..])
        }
        _ => format!("{compiler} does not know this as a line flag"),
    };
    let finding = Finding::new(format!("`{word}` is not {compiler}'s line flag"))
        .at(word, label)
        .note(ONLY_SASS);
    let finding = finding
        .help(format!("write `{right}`"))
        .change([Change::Replace(flag.clone(), right.into())]);
    Some(Finding {
        fallback: Some(Change::Add(right.into()).into()),
        ..finding
    })
}

pub fn misrouted(subject: &Subject) -> Option<Finding> {
    let right = subject.invocation.compiler.line_flag();
    let (flag, message, label) = match cause(subject)? {
        Cause::Misrouted(Stray {
            flag,
            kind: StrayKind::ValueOf(option),
        }) => (
            flag,
            format!("`{}` is eaten as the value of `{option}`", flag.word),
            format!("`{option}` has no value of its own, so it takes this"),
        ),
        Cause::Misrouted(Stray {
            flag,
            kind: StrayKind::PassedTo(tool),
        }) => (
            flag,
            format!("`{}` goes only to {}", flag.word, tool.name()),
            "the front end, which makes the lines, never sees this".into(),
        ),
        Cause::Late(flag, Compiler::Ptxas) => (
            flag,
            format!("`{}` goes only to ptxas", flag.word),
            "the PTX has no lines for ptxas to keep".into(),
        ),
        _ => return None,
    };
    let mut finding = Finding::new(message)
        .at(&flag.word, label)
        .help(format!("give `{right}` to the compiler itself"));
    if let Some(Cause::Misrouted(Stray {
        kind: StrayKind::PassedTo(tool),
        ..
    })) = cause(subject)
    {
        // A host compiler that links takes the stray for a library, and fails.
        let breaks_link = subject.invocation.stage == Stage::Link
            && matches!(tool, Recipient::HostCompiler | Recipient::HostLinker);
        finding = match flag.word.as_str() {
            "-g" => finding,
            _ if breaks_link => finding.change([Change::Remove(flag.clone())]),
            _ => finding.change([Change::Tidy(flag.clone())]),
        };
    }
    Some(adding_flag(finding, subject))
}

pub fn link_only(subject: &Subject) -> Option<Finding> {
    let Cause::Late(flag, compiler) = cause(subject)? else {
        return None;
    };
    let finding = Finding::new(format!(
        "`{}` is on the link and not on the compiles",
        flag.word
    ))
    .at(
        &flag.word,
        "too late: lines are made when each file is compiled",
    )
    .help(format!(
        "add `{}` to the compiles",
        subject.invocation.compiler.line_flag()
    ));
    (compiler != Compiler::Ptxas).then(|| adding_flag(finding, subject))
}

pub fn suppressed(subject: &Subject) -> Option<Finding> {
    let run = subject.invocation;
    let Lines::Suppressed(flag) = &run.lines else {
        return None;
    };
    if !super::optimization::runs_ptxas(subject) {
        return None;
    }
    if run.compiler == Compiler::Nvhpc {
        let finding = Finding::new("the compiler is told to leave out the line information")
            .at(&flag.word, "this turns the line table off")
            .note(ONLY_SASS)
            .help("write `lineinfo`");
        return Some(finding.change([Change::Replace(flag.clone(), "lineinfo".into())]));
    }
    let finding = Finding::new("ptxas is told to drop the line information")
        .at(&flag.word, "this discards the line table")
        .help(format!("remove `{flag}`"))
        .change([Change::Remove(flag.clone())]);
    let lacks_flag =
        run.compiles_device_code() && run.line_flags.is_empty() && run.device_debug.is_empty();
    Some(if lacks_flag {
        adding_flag(finding, subject)
    } else {
        finding.note(ONLY_SASS)
    })
}
