//! `suggest`: one command in, the corrected command out.

use super::{print, print_to};
use crate::base::disk::Files;
use crate::base::error::{Error, Result};
use crate::base::text::{Word, quoted};
use crate::base::unchecked::Coverage;
use crate::builds::{Build, BuildKind, Collector};
use crate::fix;
use crate::load::settings::Settings;
use crate::output::{Paths, human, inert, json::Document, verbosity};
use crate::policy::Exit;
use crate::rules;
use crate::rules::Severity;
use crate::shell::Shell;

/// Each pass mends one finding, since a change can settle or uncover another.
const MOST_PASSES: usize = 16;

pub fn run(
    mut words: Vec<String>,
    settings: &Settings,
    paths: &Paths,
    is_json: bool,
) -> Result<Exit> {
    if let [line] = words.as_slice() {
        words = shell_words::split(line)
            .map_err(|error| Error::usage(format!("the command cannot be read: {error}")))?;
    }
    let (files, mut reasons, mut coverage) = (Files::default(), Vec::new(), Coverage::default());
    let (mut unmended, mut sequel) = (Vec::new(), String::new());
    // Two fixes may undo each other, so no command is tried twice.
    let mut tried = Vec::new();
    for _ in 0..MOST_PASSES {
        let mut collector = Collector::new(Build::new("<command>", BuildKind::Database), &files);
        Shell::new(&mut collector, paths.base.as_path().into()).run_words(
            std::iter::once("env")
                .chain(words.iter().map(String::as_str))
                .map(Word::plain)
                .collect(),
        );
        let build = collector.build;
        if let Some(command) = build.profiling.values().next() {
            if let Some((hit, rewrite)) = rules::check_profiling(command) {
                reasons.push(hit);
                sequel = rewrite.sequel();
                words.splice(
                    words.len().saturating_sub(command.words.len())..,
                    rewrite.after,
                );
            }
            break;
        }
        let [command] = build.commands.as_slice() else {
            return Err(Error::usage(
                "no CUDA found: this is not a device compile by nvcc, ptxas, clang or NVHPC, nor a run of ncu, nvdisasm or cuobjdump",
            ));
        };
        coverage = build.coverage.clone();
        let mut hits: Vec<_> = rules::check_build(&build, settings, &mut coverage)
            .into_iter()
            .map(|(_, hit)| hit)
            .collect();
        hits.sort_by_key(|hit| std::cmp::Reverse(hit.severity()));
        let is_own = |rewrite: &rules::Rewrite| rewrite.before.len() == command.words.len();
        let mend = |hit: &rules::Hit| {
            let added = || {
                fix::rewrite(
                    command,
                    std::slice::from_ref(hit.finding.fallback.as_deref()?),
                )
            };
            fix::rewrite(command, &hit.finding.changes)
                .filter(is_own)
                .or_else(added)
                .filter(|rewrite| !tried.contains(&rewrite.after))
        };
        let Some((hit, rewrite)) = hits.iter().find_map(|hit| Some((hit, mend(hit)?))) else {
            unmended = hits;
            break;
        };
        reasons.push(hit.clone());
        tried.push(rewrite.before);
        // What comes before the compiler, such as `ccache` or `VAR=x`, stays.
        words.splice(
            words.len().saturating_sub(command.words.len())..,
            rewrite.after,
        );
    }
    let corrected = words
        .iter()
        .map(|word| quoted(word))
        .collect::<Vec<_>>()
        .join(" ")
        + &sequel;
    if verbosity::is_quiet() {
        reasons.clear();
    }
    print_to(anstream::stderr(), |errors| {
        for (hit, prefix) in reasons
            .iter()
            .map(|hit| (hit, "mended"))
            .chain(unmended.iter().map(|hit| (hit, hit.severity().name())))
        {
            let help = hit
                .finding
                .help
                .first()
                .map_or(String::new(), |help| format!("; {help}"));
            writeln!(
                errors,
                "{prefix}[{}]: {}{}",
                hit.rule,
                inert(&hit.finding.message),
                inert(&help)
            )?;
        }
        human::coverage(errors, &coverage, paths)
    })?;
    print(|out| {
        if is_json {
            Document::suggest(&corrected, &coverage, &paths.in_repository()).write(out)
        } else {
            writeln!(out, "{corrected}")
        }
    })?;
    let is_unsure = !coverage.unchecked.is_empty()
        || unmended.iter().any(|hit| hit.severity() == Severity::Error);
    Ok(if is_unsure {
        Exit::Unchecked
    } else {
        Exit::Clean
    })
}
