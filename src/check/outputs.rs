//! Joins the commands of a built tree to their outputs, so that one cause is one finding.

use crate::binaries::{Binary, Module};
use crate::builds::{Build, Command};
use crate::load::facts::Facts;
use crate::rules::verdict::Verdict;
use crate::rules::{Finding, Hit, Rule, Severity};
use crate::toolchain::compiler::Lines;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

pub struct Outputs<'a> {
    facts: &'a Facts,
    pub files: &'a crate::base::disk::Files,
    by_path: FxHashMap<&'a Path, &'a Binary>,
    makers: FxHashMap<&'a Path, &'a Command>,
    /// The compiles whose output defines each function, by which a linked file is traced back.
    definers: FxHashMap<&'a str, Vec<(&'a Command, &'a Binary)>>,
    /// The diagnostic that each source file has under each kind of fault.
    reported: FxHashMap<(PathBuf, Rule), usize>,
}

/// `None` for a binary with no kernel to tell by.
fn kernels_have_lines(binary: &Binary) -> Option<bool> {
    let images = binary.modules.iter().flat_map(|module| &module.images);
    let mut kernels = images
        .flat_map(|image| {
            image
                .functions()
                .iter()
                .filter(|function| function.kernel)
                .map(|kernel| image.has_lines(kernel))
        })
        .peekable();
    kernels
        .peek()
        .is_some()
        .then(|| kernels.all(|has_lines| has_lines))
}

impl<'a> Outputs<'a> {
    pub fn of(facts: &'a Facts, files: &'a crate::base::disk::Files) -> Self {
        let by_path: FxHashMap<_, _> = facts
            .binaries()
            .filter(|binary| binary.member.is_none())
            .map(|binary| (binary.path.as_path(), binary))
            .collect();
        let mut products = Self {
            facts,
            files,
            by_path,
            makers: FxHashMap::default(),
            definers: FxHashMap::default(),
            reported: FxHashMap::default(),
        };
        for command in facts
            .builds()
            .filter(|_| facts.binaries().next().is_some())
            .flat_map(Build::device_compiles)
        {
            for binary in products.outputs(command) {
                products.makers.insert(&binary.path, command);
                for function in binary.modules.iter().flat_map(Module::functions) {
                    products
                        .definers
                        .entry(&function.mangled)
                        .or_default()
                        .push((command, binary));
                }
            }
        }
        products
    }

    fn outputs(&self, command: &Command) -> Vec<&'a Binary> {
        command
            .outputs()
            .iter()
            .filter_map(|output| self.by_path.get(output.as_path()).copied())
            .collect()
    }

    /// A compile that lacks the flag, but whose product is up to date and has lines, got the flag from outside.
    pub fn excuse(&self, build: &Build, hits: &mut [(usize, Hit)]) {
        let evidence = |index: usize| -> Option<Option<bool>> {
            let outputs = self.outputs(&build.commands[index]);
            let is_current = !outputs.is_empty()
                && outputs
                    .iter()
                    .all(|output| self.facts.up_to_date.contains(&output.path));
            is_current.then(|| {
                outputs
                    .iter()
                    .filter_map(|output| kernels_have_lines(output))
                    .min()
            })
        };
        let lacks_flag = |hit: &Hit| hit.rule == Rule::MissingLineinfo && !self.by_path.is_empty();
        let any_has_lines = hits
            .iter()
            .any(|(index, hit)| lacks_flag(hit) && evidence(*index) == Some(Some(true)));
        for (index, hit) in hits
            .iter_mut()
            .filter(|(_, hit)| any_has_lines && lacks_flag(hit))
        {
            if evidence(*index).is_some_and(|has_lines| has_lines != Some(false)) {
                let finding =
                    Finding::new("the build has no line flag, but its products have lines")
                        .level(Severity::Note)
                        .label(hit.finding.label.clone());
                hit.finding = finding.note("the flag came from a make argument or the environment, so a plain rebuild will lose the lines");
            }
        }
    }

    /// Remembers the diagnostics of the commands.
    pub fn record(&mut self, diagnostics: &[crate::check::diagnostic::Diagnostic]) {
        let has_products = !self.by_path.is_empty();
        let faults = diagnostics.iter().enumerate().filter(|(_, found)| {
            has_products && (found.severity > Severity::Note || found.rule.fault() == found.rule)
        });
        for (index, found) in faults {
            self.reported.extend(
                found
                    .affected
                    .iter()
                    .map(|affected| ((affected.path.clone(), found.rule.fault()), index)),
            );
        }
    }

    fn origins(&self, verdict: &Verdict) -> Vec<(&'a Command, &'a Binary)> {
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
    pub fn sources(&self, verdict: &Verdict) -> Vec<PathBuf> {
        let commands = self
            .origins(verdict)
            .into_iter()
            .map(|(command, _)| command);
        commands
            .flat_map(|command| {
                command
                    .invocation
                    .sources
                    .iter()
                    .map(|source| command.path_of(source))
            })
            .collect()
    }

    /// The diagnostic of a command that already explains this finding in a binary.
    pub fn explanation(&self, verdict: &Verdict, hit: &Hit) -> Option<usize> {
        let mut commands: Vec<&Command> = self
            .origins(verdict)
            .into_iter()
            .map(|(command, _)| command)
            .collect();
        if commands.is_empty() && !self.reported.is_empty() {
            commands.extend(self.spelling_out(verdict));
        }
        let mut sources = commands.into_iter().flat_map(|command| {
            command
                .invocation
                .sources
                .iter()
                .map(|source| command.path_of(source))
        });
        sources.find_map(|source| self.reported.get(&(source, hit.rule.fault())).copied())
    }

    /// With the objects gone, as beside a report, the compile of a context build whose source holds the kernel's name.
    fn spelling_out(&self, verdict: &Verdict) -> Option<&'a Command> {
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
        let defines = |text: &str| {
            text.match_indices(&*name)
                .any(|(at, _)| text[..at].trim_end().ends_with("void") || text[..at].ends_with(')'))
        };
        builds
            .flat_map(Build::device_compiles)
            .take(MOST_COMPILES)
            .find(|command| {
                command.invocation.sources.iter().any(|source| {
                    self.files
                        .read(&command.path_of(source))
                        .is_ok_and(|source| defines(&source.text))
                })
            })
    }

    /// The compile that asks for lines, and whose own output has none.
    pub fn stale_compile(&self, verdict: &Verdict) -> Option<&'a Command> {
        let origins = self.origins(verdict);
        let lacks_lines = |binary: &Binary| {
            !binary
                .modules
                .iter()
                .flat_map(Module::functions)
                .any(|function| function.unit_has_lines)
        };
        let all_ask = origins
            .iter()
            .all(|(command, _)| matches!(command.invocation.lines, Lines::Present));
        origins
            .into_iter()
            .find(|(_, output)| all_ask && lacks_lines(output))
            .map(|(command, _)| command)
    }
}
