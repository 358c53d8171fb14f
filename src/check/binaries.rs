//! Builds the diagnostics for the binaries of one input. A finding that a command's diagnostic
//! already explains is added to that diagnostic.

use super::outputs::Outputs;
use super::{Analysis, Kernel};
use crate::base::{ANY_BUILD, Error, Reason, quoted};
use crate::binaries::Producer;
use crate::check::{Affected, AffectedKind, Diagnostic, Place};
use crate::load::{Input, Settings, Standing};
use crate::rules::verdict::{self, Loads, SourceView, Verdict};
use crate::rules::{self, Finding, KernelSubject, Severity};
use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

pub(crate) fn diagnose<'a>(
    input: &'a Input,
    settings: &Settings,
    outputs: &Outputs<'a, '_>,
    analysis: &mut Analysis<'a>,
) {
    let verdicts = verdict::judge(input, settings);
    let findings = check_kernels(&verdicts, settings, outputs);

    let mut groups = IndexMap::<_, Vec<(&Verdict, &Finding)>, FxBuildHasher>::default();
    for (verdict, findings) in verdicts.iter().zip(&findings) {
        for finding in findings {
            let explanation = if verdict.dependency.is_none() {
                outputs.explanation(verdict, finding)
            } else {
                None
            };
            groups
                .entry(
                    explanation.ok_or((
                        &finding.identity,
                        input.standings.get(&verdict.binary.path),
                        verdict.binary.producer.as_ref().and_then(Producer::call),
                        verdict
                            .frameworks()
                            .iter()
                            .map(|row| &row.name)
                            .collect::<Vec<_>>(),
                    )),
                )
                .or_default()
                .push((verdict, finding));
        }
    }
    for (explanation, group) in &groups {
        let (first, finding) = group[0];
        let span = first
            .binary
            .producer
            .as_ref()
            .and_then(Producer::call)
            .map(|call| &call.span);
        let member = if span.is_none() {
            first.binary.member.clone()
        } else {
            None
        };
        let place = Place {
            member,
            ..Place::at(span.cloned(), &first.binary.path)
        };
        let affected = affected_functions(group);
        match explanation {
            Ok(index) => {
                let files = group
                    .iter()
                    .filter_map(|(v, _)| v.binary.path.file_name())
                    .map(|name| name.to_string_lossy());
                let explained = &mut analysis.diagnostics[*index];
                explained.notes.push(format!(
                    "seen in {}",
                    crate::base::listed(files.collect::<IndexSet<_>>(), 3)
                ));
                explained.affected.extend(affected);
                explained.notes.extend(other_arguments(explained, first));
                explained.notes.extend(way_to_repair(first));
            }
            Err(_) => {
                let mut found =
                    Diagnostic::new(finding, group.iter().map(|(_, finding)| *finding), place);
                found.affected = affected.collect();
                if span.is_none() {
                    found.anchor = super::anchor::of(first, outputs, settings);
                }
                if let Some(standing) = input.standings.get(&first.binary.path) {
                    qualify(&mut found, standing, settings);
                }
                analysis.diagnostics.push(found);
            }
        }
        if finding.rule().row().shows_size {
            let index = explanation
                .as_ref()
                .map_or(analysis.diagnostics.len() - 1, |index| *index);
            super::line_cost::add(
                &mut analysis.diagnostics[index],
                group.iter().map(|(v, _)| *v),
                &verdicts,
            );
        }
    }

    let causes = findings
        .iter()
        .map(|findings| findings.iter().map(Finding::rule).collect());
    analysis.kernels.extend(
        verdicts
            .into_iter()
            .zip(causes)
            .filter(|(verdict, _)| is_listed(verdict))
            .map(|(verdict, causes)| Kernel { verdict, causes }),
    );
}

/// Says how far a finding in a binary that the user did not name counts, and how to clear it.
fn qualify(found: &mut Diagnostic, standing: &Standing, settings: &Settings) {
    if found.severity == Severity::Note {
        return;
    }
    match standing {
        Standing::OlderThan(file) => {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            found.severity = Severity::Note;
            found.notes = vec![format!(
                "it was built before the last change of `{name}`, so it does not count"
            )];
            found.help = vec!["rebuild it, and check again".into()];
        }
        Standing::Committed => {
            let help = settings.how_to_ignore(&found.place.path);
            found
                .help
                .push(format!("if this project does not build the file, {help}").into());
        }
    }
}

/// The findings of each verdict, in the same order.
fn check_kernels<'a>(
    verdicts: &[Verdict<'a>],
    settings: &Settings,
    outputs: &Outputs<'a, '_>,
) -> Vec<Vec<Finding>> {
    const WORTH_THREADS: usize = 4096;
    let loading: FxHashSet<_> = verdicts
        .iter()
        .filter(|v| v.loads != Loads::No && v.dependency.is_none())
        .map(|v| v.gpu)
        .collect();
    let check = |verdict| {
        rules::check_kernel(&KernelSubject {
            verdict,
            goal: settings.goal,
            others_load: loading.contains(&verdict.gpu),
            stale_compile: outputs.stale_compile(verdict),
        })
    };
    if verdicts.len() < WORTH_THREADS {
        verdicts.iter().map(check).collect()
    } else {
        verdicts.par_iter().map(check).collect()
    }
}

fn affected_functions(group: &[(&Verdict, &Finding)]) -> impl Iterator<Item = Affected> {
    let functions: IndexSet<_, FxBuildHasher> = group
        .iter()
        .map(|(v, _)| {
            (
                &v.function.mangled,
                v.function.kernel,
                v.binary.path.as_os_str(),
                v.binary.packaged.as_ref().and(v.binary.member.as_ref()),
            )
        })
        .collect();
    functions.into_iter().map(|(name, kernel, path, member)| {
        let kind = if kernel {
            AffectedKind::Kernel
        } else {
            AffectedKind::Function
        };
        Affected {
            kind,
            name: name.to_string(),
            path: path.into(),
            member: member.cloned(),
        }
    })
}

fn is_listed(verdict: &Verdict) -> bool {
    verdict.function.kernel
        && (verdict.dependency.is_none()
            || verdict.source() != SourceView::None
            || verdict.binary.profile.is_some())
}

/// Reports that no kernel has this name, and suggests a similar one.
pub(crate) fn unknown_kernel(facts: &crate::load::Facts, name: &str) -> Option<Error> {
    let kernels = facts.functions().filter(|function| function.kernel);
    let symbols = IndexSet::<_, FxBuildHasher>::from_iter(kernels.map(|kernel| &*kernel.mangled));
    let message = format!(
        "no kernel is named `{name}`{}",
        crate::binaries::near_names(name, symbols)
    );
    Some(Error::new(Reason::NoCuda, message).in_file(&facts.binaries().next()?.path))
}

/// A rebuild for another architecture would not have the machine code of a profile or a crash.
fn other_arguments(explained: &Diagnostic, verdict: &Verdict) -> Option<String> {
    let built = verdict.image.code.arch;
    let mut listed = explained
        .shares
        .iter()
        .flat_map(|share| &share.command().invocation.targets.listed)
        .peekable();
    let first = listed.peek()?.arch;
    if listed.any(|code| code.arch.capability == built.capability) {
        return None;
    }
    Some(format!(
        "it was built for {built}, but with these settings the build compiles for {first}; add the same arguments as before to the command that rebuilds it"
    ))
}

/// The advice for the build needs a second profile, and this does not.
fn way_to_repair(verdict: &Verdict) -> Option<String> {
    let report = &verdict.binary.profile.as_ref()?.argument;
    if verdict.lacks_counts || verdict.function.unit_has_lines {
        return None;
    }
    Some(format!(
        "`lineinfo-lint repair {} -- {ANY_BUILD}` adds the source to this report, with no second profile",
        quoted(report)
    ))
}
