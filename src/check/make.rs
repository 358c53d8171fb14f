//! Diagnostics for a Makefile or script, each at the text that causes it and with its proved edits.

use super::commands::{self, Group};
use crate::base::error::{Error, Reason};
use crate::base::text::quoted;
use crate::base::unchecked::Coverage;
use crate::builds::Build;
use crate::check::diagnostic::{Diagnostic, Fix, Place, Safety};
use crate::fix::make::{Prover, Remedy};
use crate::rules::{Change, Hit, Rule, Severity};
use crate::toolchain::compiler::{DEBUG_FLAGS, LINE_FLAGS};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// Keeps the findings that hold however the unknown conditions turn out.
pub fn settled(
    build: &Build,
    mut hits: Vec<(usize, Hit)>,
    coverage: &mut Coverage,
) -> Vec<(usize, Hit)> {
    let mut variants = FxHashMap::<usize, Vec<usize>>::default();
    for (index, command) in build.commands.iter().enumerate() {
        command.alternative_of.into_iter().for_each(|first| {
            variants
                .entry(first)
                .or_insert_with(|| vec![first])
                .push(index)
        });
    }
    if variants.is_empty() {
        return hits;
    }
    // Any error stands for any other.
    let kind = |hit: &Hit| (hit.severity() != Severity::Error).then_some(hit.rule);
    let found: FxHashSet<_> = hits
        .iter()
        .map(|(index, hit)| (*index, kind(hit)))
        .collect();
    hits.retain(|(index, hit)| {
        let command = &build.commands[*index];
        let mut all = variants.get(&command.alternative_of.unwrap_or(*index)).into_iter().flatten();
        let always = all.all(|variant| found.contains(&(*variant, kind(hit))));
        let message = &hit.finding.message;
        match hit.severity() {
            Severity::Error if !always => {
                let span = hit.finding.span_in(&command.words);
                let message = format!("in one arm of a condition that is only known by running it, {message}; `--run-shell` settles it");
                coverage.cannot_check(Error::new(Reason::UnknownValue, message).at(span).in_file(&build.path));
            }
            Severity::Warning if !always => coverage.assume(format!("an unknown condition does not take the arm in which {message}")),
            _ => {}
        }
        always
    });
    hits
}

pub fn diagnose(prover: &Prover, hits: &[(usize, Hit)]) -> Vec<Diagnostic> {
    let mut by_change = IndexMap::<_, Vec<(usize, &Hit)>, FxBuildHasher>::default();
    for (index, hit) in hits {
        let added: Vec<&str> = hit
            .finding
            .changes
            .iter()
            .filter_map(Change::added)
            .collect();
        by_change
            .entry((hit.rule, added))
            .or_default()
            .push((*index, hit));
    }
    let advice = std::cell::OnceCell::new();
    let mut diagnostics = Vec::new();
    for group in by_change.values() {
        let remedies = prover.plan(group);
        let mut by_cause = IndexMap::<_, (Group, Vec<&Remedy>), FxBuildHasher>::default();
        for (index, hit) in group {
            let remedy = &remedies[index];
            let cause = hit
                .finding
                .culprit
                .as_ref()
                .map(|word| word.span())
                .unwrap_or_else(|| remedy.site.as_ref().map(|(span, _)| span.clone()));
            let (hits, remedies) = by_cause.entry((&hit.finding.message, cause)).or_default();
            hits.push((&prover.build.commands[*index], hit));
            remedies.push(remedy);
        }
        for (group, remedies) in by_cause.values() {
            let mut diagnostic = with_edits(prover, group, remedies);
            if diagnostic.rule == Rule::MissingLineinfo && diagnostic.fix.is_some() {
                let Advice { related, help } = advice.get_or_init(|| Advice::of(prover));
                diagnostic.related.extend(related.iter().cloned());
                diagnostic.help.extend(help.iter().cloned());
            }
            if let Some(fix) = diagnostic
                .fix
                .as_mut()
                .filter(|_| !prover.project.options.is_script)
            {
                let arguments: String = prover
                    .project
                    .options
                    .make_arguments
                    .iter()
                    .map(|argument| format!(" {}", quoted(argument)))
                    .collect();
                fix.afterwards = Some(format!(
                    "rebuild with `make -B{arguments}`, because make does not notice changed flags"
                ));
            }
            diagnostics.push(diagnostic);
        }
    }
    diagnostics
}

fn with_edits(prover: &Prover, group: &Group, remedies: &[&Remedy]) -> Diagnostic {
    let mut diagnostic = commands::shown(prover.build, group);
    for (part, remedy) in diagnostic.parts.iter_mut().zip(remedies) {
        part.edits.clone_from(&remedy.edits);
    }
    let finding = &group[0].1.finding;
    let sites: IndexSet<_> = remedies
        .iter()
        .filter_map(|remedy| remedy.site.as_ref())
        .collect();
    match (&finding.culprit, sites.first()) {
        (None, Some((span, name))) => {
            diagnostic.place = Place::at(Some(span.clone()), &prover.build.path);
            diagnostic.label = name.as_ref().map_or(diagnostic.label, |name| {
                format!("{} in `{name}`", finding.label.trim_end_matches(" here"))
            });
        }
        _ => diagnostic.related.extend(
            sites
                .iter()
                .take(3)
                .map(|(span, _)| (span.clone(), "the flag belongs here".into())),
        ),
    }
    let edits: IndexSet<_> = remedies
        .iter()
        .flat_map(|remedy| &remedy.edits)
        .cloned()
        .collect();
    // nvcc warns about `-G` with `-lineinfo`, which `-Werror all-warnings` can make fatal.
    let may_fail = remedies.iter().any(|remedy| remedy.may_meet_debug)
        && group
            .iter()
            .any(|(command, _)| command.invocation.warnings_are_errors);
    if !edits.is_empty() {
        let safety = if finding.alters_code || may_fail {
            Safety::Unsafe
        } else {
            Safety::Safe
        };
        diagnostic.fix = Some(Fix {
            safety,
            edits: edits.into_iter().collect(),
            command: diagnostic.fix.and_then(|fix| fix.command),
            afterwards: None,
            is_whole: false,
        });
    }
    diagnostic.notes.extend(may_fail.then(|| {
        "another arm adds `-G`, and under `-Werror all-warnings` nvcc may refuse the pair".into()
    }));
    diagnostic.notes.extend(
        remedies
            .iter()
            .find_map(|remedy| remedy.obstacle)
            .map(str::to_owned),
    );
    diagnostic
}

/// What the project itself has towards line information.
struct Advice {
    related: Vec<(crate::base::text::Span, String)>,
    help: Vec<String>,
}

impl Advice {
    fn of(prover: &Prover) -> Self {
        let trace = &prover.project.trace;
        let mut advice = Self {
            related: Vec::new(),
            help: Vec::new(),
        };
        let is_used = |name: &str| {
            let spellings = [
                format!("$({name}"),
                format!("${{{name}"),
                format!("export {name}"),
            ];
            let ends_name = |text: &str, end: usize| {
                !text[end..].starts_with(|c: char| c.is_alphanumeric() || c == '_')
            };
            trace.sources.values().any(|source| {
                spellings.iter().any(|spelling| {
                    source
                        .text
                        .match_indices(spelling)
                        .any(|(at, _)| ends_name(&source.text, at + spelling.len()))
                })
            })
        };
        let reached: FxHashSet<_> = prover
            .build
            .commands
            .iter()
            .flat_map(|command| &command.marks)
            .collect();
        let holding = trace.sites.iter().filter(|(end, site)| {
            !reached.contains(end) && (site.holds(&LINE_FLAGS) || site.holds(&DEBUG_FLAGS))
        });
        for (_, site) in holding
            .take(8)
            .filter(|(_, site)| !is_used(&site.name))
            .take(2)
        {
            advice
                .related
                .push((site.line.clone(), format!("`{}` is never used", site.name)));
            advice.help.push(match site.holds(&LINE_FLAGS) {
                true => format!("`{}` holds the flag, but is never used", site.name),
                false => format!("`{}` holds `-G` and is never used; leave it unused, since `-G` would distort the profile", site.name),
            });
        }
        advice.help.extend(
            prover.line_switch().map(|switch| {
                format!("or use the project's own switch: `make {}`", quoted(switch))
            }),
        );
        advice
    }
}
