//! Finds the reason why a compile has no line information. Each reason has its own rule.

use super::*;
use regex::regex;

pub(crate) enum MissingFlagCause<'a> {
    Misspelled(&'a Stray),
    Misrouted(&'a Stray),
    /// The flag is on a later command.
    Late(&'a Flag, Compiler),
    Missing,
}

pub(crate) fn cause<'a>(subject: &Subject<'a>) -> Option<MissingFlagCause<'a>> {
    let run = subject.invocation;
    if !run.compiles_device_code()
        || !matches!(run.lines, Lines::Absent)
        || gaps::may_hide_line_flag(run)
    {
        return None;
    }
    let has_own_lines = |&gpu: &Capability| {
        let loaded = crate::gpu::best_for(gpu, run.targets.listed.iter().copied());
        loaded.is_some_and(|code| run.lines_only_for.contains(&code.arch))
    };
    let gpus = &subject.settings.gpus;
    if !gpus.is_empty() && gpus.iter().all(has_own_lines) {
        return None;
    }
    if run.compiler == Compiler::Generator {
        return Some(MissingFlagCause::Missing);
    }
    let own = run.strays.iter().find_map(|stray| match stray.kind {
        StrayKind::TakenForLibrary | StrayKind::UnknownOption => {
            Some(MissingFlagCause::Misspelled(stray))
        }
        StrayKind::PassedTo(_) | StrayKind::ValueOf(_) => Some(MissingFlagCause::Misrouted(stray)),
        StrayKind::HostDebug | StrayKind::SourceInPtx => None,
    });
    Some(
        own.or_else(|| late_flag(subject))
            .unwrap_or(MissingFlagCause::Missing),
    )
}

/// A line flag on a later step that compiles no source, where it has no effect.
fn late_flag<'a>(subject: &Subject<'a>) -> Option<MissingFlagCause<'a>> {
    let consumers = subject.consumers().map(|later| later.invocation);
    consumers
        .filter(|later| later.sources.is_empty())
        .find_map(|later| {
            let is_ptxas = later.compiler == Compiler::Ptxas;
            let to_ptxas = if is_ptxas { later.strays.first() } else { None };
            let flag = later
                .line_flags
                .first()
                .or(to_ptxas.map(|stray| &stray.flag))?;
            if is_meant_for_compiles(flag, subject) {
                return None;
            }
            Some(MissingFlagCause::Late(flag, later.compiler))
        })
}

/// A link often gets the flags of the compiles too. Such a flag is not misplaced, and the fault is
/// in the compile that does not get it.
fn is_meant_for_compiles(flag: &Flag, subject: &Subject) -> bool {
    let Some(span) = flag.word.span() else {
        return false;
    };
    let assignment =
        regex!(r"^\s*(?:(?:export|override)\s+)*(\w+)\s*[:+?]*=").captures(span.line_text());
    let is_in_general_flags =
        assignment.is_some_and(|found| !regex!(r"(?i)ld|link|lib").is_match(&found[1]));
    is_in_general_flags || subject.is_linked_with_lines()
}

pub(crate) fn adding_flag(finding: Finding, subject: &Subject) -> Finding {
    finding
        .note(ONLY_SASS)
        .change([Change::Add(subject.invocation.compiler.line_flag().into())])
}
