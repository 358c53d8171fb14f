//! Connects the commands of a built tree to the files that they built. A missing flag and the
//! missing line table that it causes then become one diagnostic.

use super::{Diagnostic, Share};
use crate::base::Files;
use crate::binaries::Binary;
use crate::builds::{Build, Command, Origin};
use crate::load::Facts;
use crate::rules::verdict::Verdict;
use crate::rules::{Finding, Rule, Severity};
use crate::toolchain::Lines;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

const FLAG_FROM_OUTSIDE: &str = "the built files got line information from an argument or the environment, so the next build without that loses it";

pub(crate) struct Outputs<'a, 'f> {
    facts: &'a Facts,
    pub files: &'f Files,
    by_path: FxHashMap<&'a Path, &'a Binary>,
    makers: FxHashMap<&'a Path, &'a Command>,
    /// The compiles whose output defines each function. They connect a linked file to its compiles.
    definers: FxHashMap<&'a str, Vec<(&'a Command, &'a Binary)>>,
    /// The index of the diagnostic for each source file and fault.
    reported: FxHashMap<(PathBuf, Rule), usize>,
}

/// `None` if the binary has no kernel.
fn kernels_have_lines(binary: &Binary) -> Option<bool> {
    let images = binary.images();
    let mut kernels = images
        .flat_map(|image| {
            image
                .functions()
                .iter()
                .filter(|function| function.kernel)
                .map(|kernel| image.has_lines(kernel))
        })
        .peekable();
    kernels.peek()?;
    Some(kernels.all(|has_lines| has_lines))
}

impl<'a, 'f> Outputs<'a, 'f> {
    pub(crate) fn of(facts: &'a Facts, files: &'f Files) -> Self {
        let by_path: FxHashMap<_, _> = facts
            .binaries()
            .filter(|binary| binary.member.is_none())
            .map(|binary| (binary.path.as_path(), binary))
            .collect();
        let mut outputs = Self {
            facts,
            files,
            by_path,
            makers: FxHashMap::default(),
            definers: FxHashMap::default(),
            reported: FxHashMap::default(),
        };
        for command in facts.compiles_with_outputs() {
            for binary in outputs.outputs(command) {
                outputs.makers.insert(&binary.path, command);
                for function in binary.functions() {
                    outputs
                        .definers
                        .entry(&function.mangled)
                        .or_default()
                        .push((command, binary));
                }
            }
        }
        outputs
    }

    fn outputs(&self, command: &Command) -> Vec<&'a Binary> {
        command
            .outputs()
            .iter()
            .filter_map(|output| self.by_path.get(output.as_path()).copied())
            .collect()
    }

    /// Holds the compiles that lack the flag against their up-to-date outputs. If an output has no
    /// device code at all, nothing is missing. If it has line information, the flag came from outside.
    pub(crate) fn compare(&self, shares: &mut Vec<Share>) {
        let any_has_lines = shares
            .iter()
            .any(|share| self.current_outputs_have_lines(share) == Some(Some(true)));
        shares.retain(|share| {
            any_has_lines
                || self.current_outputs_have_lines(share) != Some(None)
                || !self.has_no_device_code(share)
        });
        for share in shares.iter_mut().filter(|share| {
            any_has_lines
                && matches!(
                    self.current_outputs_have_lines(share),
                    Some(None | Some(true))
                )
        }) {
            if share.build.origin != Origin::Log {
                share.finding.notes.push(FLAG_FROM_OUTSIDE.into());
                continue;
            }
            // A log is of the one run that made the output, and a build file is for every run.
            let finding = share.finding.rule().finding(
                "the log does not show `-lineinfo`, but the built files have line information",
            );
            *share.finding = finding
                .case("flag-from-outside")
                .level(Severity::Note)
                .label(share.finding.label_in("in this command"))
                .note(FLAG_FROM_OUTSIDE);
        }
    }

    /// `None` if the output is missing or old, and `Some(None)` if it has no kernel.
    fn current_outputs_have_lines(&self, share: &Share) -> Option<Option<bool>> {
        let applies = share.finding.rule().row().reports_absent_flag && !self.by_path.is_empty();
        if !applies {
            return None;
        }
        let outputs = self.outputs(share.command());
        let is_current = !outputs.is_empty()
            && outputs
                .iter()
                .all(|output| self.facts.up_to_date.contains(&output.path));
        if !is_current {
            return None;
        }
        let with_kernels = outputs
            .iter()
            .filter_map(|output| kernels_have_lines(output));
        Some(with_kernels.min())
    }

    /// With `-rdc` or `-dlto`, device functions and IR become part of other files' kernels.
    fn has_no_device_code(&self, share: &Share) -> bool {
        let is_empty = |output: &&Binary| {
            output.functions().next().is_none() && output.images().next().is_some()
        };
        !share.command().invocation.link_time_optimized
            && self.outputs(share.command()).iter().all(is_empty)
    }

    /// Remembers the diagnostics of the commands.
    pub(crate) fn record(&mut self, diagnostics: &[Diagnostic]) {
        let has_outputs = !self.by_path.is_empty();
        let faults = diagnostics.iter().enumerate().filter(|(_, found)| {
            has_outputs && (found.severity > Severity::Note || found.rule().fault() == found.rule())
        });
        for (index, found) in faults {
            self.reported.extend(
                found
                    .affected
                    .iter()
                    .map(|affected| ((affected.path.clone(), found.rule().fault()), index)),
            );
        }
    }

    fn makers_of(&self, verdict: &Verdict) -> Vec<(&'a Command, &'a Binary)> {
        match self.makers.get_key_value(verdict.binary.path.as_path()) {
            Some((path, command)) => vec![(*command, self.by_path[path])],
            None => self
                .definers
                .get(&*verdict.function.mangled)
                .cloned()
                .unwrap_or_default(),
        }
    }

    /// The source files of the compiles that made this function.
    pub(crate) fn sources(&self, verdict: &Verdict) -> Vec<PathBuf> {
        let commands = self
            .makers_of(verdict)
            .into_iter()
            .map(|(command, _)| command);
        commands.flat_map(Command::sources).collect()
    }

    /// The diagnostic of a command that already explains this finding in a binary.
    pub(crate) fn explanation(&self, verdict: &Verdict, finding: &Finding) -> Option<usize> {
        let mut commands: Vec<&Command> = self
            .makers_of(verdict)
            .into_iter()
            .map(|(command, _)| command)
            .collect();
        if commands.is_empty() && !self.reported.is_empty() {
            commands.extend(self.compile_that_defines(verdict));
        }
        let mut sources = commands.into_iter().flat_map(Command::sources);
        sources.find_map(|source| {
            self.reported
                .get(&(source, finding.rule().fault()))
                .copied()
        })
    }

    /// Finds a compile by the kernel's name in its source. This works without the objects, as for a report.
    fn compile_that_defines(&self, verdict: &Verdict) -> Option<&'a Command> {
        const MOST_COMPILES: usize = 256;
        let builds = self
            .facts
            .inputs
            .iter()
            .filter(|input| input.is_context && verdict.dependency.is_none())
            .flat_map(|input| &input.builds);
        let name = std::cell::LazyCell::new(|| {
            format!(
                " {}(",
                crate::binaries::plain_name(&verdict.function.mangled)
                    .rsplit(':')
                    .next()
                    .unwrap_or_default()
            )
        });
        builds
            .flat_map(Build::device_compiles)
            .take(MOST_COMPILES)
            .find(|command| {
                command.invocation.sources.iter().any(|source| {
                    self.files
                        .read(&command.path_of(source))
                        .is_ok_and(|source| defines_function(&source.text, &name))
                })
            })
    }

    /// The compile that has `-lineinfo`, but whose output has no line information.
    pub(crate) fn stale_compile(&self, verdict: &Verdict) -> Option<&'a Command> {
        let makers_of = self.makers_of(verdict);
        let lacks_lines =
            |binary: &Binary| !binary.functions().any(|function| function.unit_has_lines);
        let all_ask = makers_of
            .iter()
            .all(|(command, _)| matches!(command.invocation.lines, Lines::Present));
        makers_of
            .into_iter()
            .find(|(_, output)| all_ask && lacks_lines(output))
            .map(|(command, _)| command)
    }
}

fn defines_function(text: &str, name: &str) -> bool {
    text.match_indices(name)
        .any(|(at, _)| text[..at].trim_end().ends_with("void") || text[..at].ends_with(')'))
}
