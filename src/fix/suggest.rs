//! Corrects one command for `suggest`.

use super::command::rewrite;
use crate::base::{Coverage, Error, Files, Result, Word, quoted};
use crate::builds::{Build, Collector, Context, Origin};
use crate::load::Settings;
use crate::rules::{self, Finding, Rewrite};
use crate::shell::Shell;
use crate::toolchain::ToolCall;
use std::path::Path;

/// Each pass fixes one finding, because a change can remove or reveal another finding.
const MOST_PASSES: usize = 16;

#[derive(Default)]
pub(crate) struct Suggestion {
    pub command: String,
    pub fixed: Vec<Finding>,
    pub remaining: Vec<Finding>,
    pub coverage: Coverage,
}

pub(crate) fn suggest(
    mut words: Vec<String>,
    settings: &Settings,
    directory: &Path,
) -> Result<Suggestion> {
    let files = Files::default();
    let mut suggestion = Suggestion::default();
    let mut sequel = String::new();
    // Two fixes may undo each other, so no command is tried twice.
    let mut tried = Vec::new();
    for _ in 0..MOST_PASSES {
        let mut collector = Collector::new(
            Build::new("<command>", Origin::Generated),
            Context::new(&files, directory),
        );
        let call = std::iter::once("env").chain(words.iter().map(String::as_str));
        Shell::new(&mut collector, directory.into()).run_words(call.map(Word::plain).collect());
        let build = collector.build;
        let next = match (build.profiling.values().next(), build.commands.as_slice()) {
            (Some(command), _) => {
                // The correction for a disassembler is whole, and that for ncu adds one option.
                let finding = if tried.is_empty() || matches!(command.tool, ToolCall::Ncu(_)) {
                    rules::check_profiling(command, settings.goal)
                } else {
                    None
                };
                finding.and_then(|finding| {
                    Some((command.words.len(), *finding.rewrite.clone()?, finding))
                })
            }
            (None, [command]) => {
                suggestion.coverage = build.coverage.clone();
                let findings = rules::check_build(&build, settings, &mut suggestion.coverage);
                suggestion.remaining = findings.into_iter().map(|(_, finding)| *finding).collect();
                suggestion
                    .remaining
                    .sort_by_key(|finding| std::cmp::Reverse(finding.severity));
                suggestion.remaining.iter().find_map(|finding| {
                    let is_own = |rewrite: &Rewrite| rewrite.before.len() == command.words.len();
                    let added =
                        || rewrite(command, std::slice::from_ref(finding.fallback.as_deref()?));
                    let rewrite = rewrite(command, &finding.changes)
                        .filter(is_own)
                        .or_else(added)?;
                    if !tried.contains(&rewrite.after) {
                        Some((command.words.len(), rewrite, finding.clone()))
                    } else {
                        None
                    }
                })
            }
            _ => {
                return Err(Error::usage(
                    "no CUDA found: this command is not a device compile by nvcc, ptxas, clang or NVHPC, and it does not run ncu, nvdisasm or cuobjdump",
                ));
            }
        };
        let Some((length, rewrite, finding)) = next else {
            break;
        };
        suggestion.fixed.push(finding);
        sequel = rewrite.sequel();
        tried.push(rewrite.before);
        // The words before the compiler, such as `ccache` or `VAR=x`, stay.
        let after = shell_words::split(&rewrite.after.join(" ")).map_err(Error::usage)?;
        words.splice(words.len().saturating_sub(length).., after);
    }
    suggestion.command = words
        .iter()
        .map(|word| quoted(word))
        .collect::<Vec<_>>()
        .join(" ")
        + &sequel;
    Ok(suggestion)
}
