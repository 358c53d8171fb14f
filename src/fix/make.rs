//! Adds proved edits and advice to the diagnostics of a Makefile or script.

use super::refusal::Refusal;
use super::remedy::{Placer, Remedy};
use super::{Portion, add_edits};
use crate::base::{Span, quoted};
use crate::builds::Build;
use crate::check::{Diagnostic, Fix, Safety, Share};
use crate::rules::Rule;
use crate::toolchain::{DEBUG_FLAGS, LINE_FLAGS};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

/// All that needs further evaluations of the build.
pub(crate) struct Plan {
    remedies: FxHashMap<(Rule, usize), Remedy>,
    advice: Advice,
}

pub(crate) fn plan(placer: &Placer, diagnostics: &[Diagnostic], portions: &[Portion]) -> Plan {
    let mut by_change = IndexMap::<_, Vec<&Share>>::new();
    for share in portions
        .iter()
        .flat_map(|(index, range)| &diagnostics[*index].shares[range.clone()])
    {
        by_change
            .entry((share.finding.rule(), share.finding.added_words()))
            .or_default()
            .push(share);
    }
    let mut remedies = FxHashMap::default();
    for ((rule, _), group) in by_change {
        remedies.extend(
            placer
                .plan(&group)
                .into_iter()
                .map(|(index, remedy)| ((rule, index), remedy)),
        );
    }
    let needs_advice = |(index, range): &Portion| {
        range.start == 0 && diagnostics[*index].rule().row().reports_absent_flag
    };
    let advice = if portions.iter().any(needs_advice) {
        Some(Advice::of(placer))
    } else {
        None
    };
    Plan {
        remedies,
        advice: advice.unwrap_or_default(),
    }
}

pub(crate) fn attach(
    Plan { remedies, advice }: Plan,
    build: &Build,
    diagnostics: &mut [Diagnostic],
    portions: &[Portion],
) {
    let is_make = build
        .project()
        .is_some_and(|project| !project.options.is_script);
    let command = if is_make {
        super::advice::rebuilding(build)
    } else {
        None
    };
    let afterwards = command.as_ref().map(|command| {
        format!("rebuild with `{command}`, because make does not detect changed flags")
    });
    for (index, range) in portions {
        let found = &mut diagnostics[*index];
        let shares = &found.shares[range.clone()];
        let remedies: Vec<&Remedy> = shares
            .iter()
            .map(|share| &remedies[&(found.rule(), share.index)])
            .collect();
        let may_fail = remedies
            .iter()
            .any(|remedy| remedy.refusal == Some(Refusal::MeetsDebugFlag));
        let safety = if shares[0].finding.alters_code || may_fail {
            Safety::Unsafe
        } else {
            Safety::Safe
        };
        let edits: Vec<_> = remedies
            .iter()
            .flat_map(|remedy| &remedy.edits)
            .cloned()
            .collect();
        if !edits.is_empty() {
            add_edits(
                found,
                Fix {
                    safety,
                    edits,
                    command: None,
                    afterwards: afterwards.clone(),
                    is_whole: false,
                },
            );
        }
        // If several builds share the diagnostic, the first one supplies its text.
        if range.start > 0 {
            continue;
        }
        explain(found, &remedies);
        if let Some(fix) = &mut found.fix {
            fix.afterwards.clone_from(&afterwards);
            if found.identity.rule.row().reports_absent_flag {
                found.related.extend(advice.related.iter().cloned());
                found.help.extend(advice.help.iter().cloned());
                let with_switch = command.as_ref().zip(advice.switch.as_ref());
                found.own_switch =
                    with_switch.map(|(command, switch)| format!("{command} {}", quoted(switch)));
            }
        }
    }
}

fn explain(found: &mut Diagnostic, remedies: &[&Remedy]) {
    // The proof may have rejected the place where the diagnostic points.
    let sites: IndexSet<_> = remedies
        .iter()
        .filter_map(|remedy| remedy.site.as_ref())
        .collect();
    match (&found.shares[0].finding.culprit, sites.first()) {
        (None, Some(statement)) => found.move_to_statement(statement),
        _ => found.related.extend(
            sites
                .iter()
                .take(3)
                .map(|(span, _)| (span.clone(), "add the flag here".into())),
        ),
    }
    let refusal = remedies.iter().find_map(|remedy| remedy.refusal);
    found
        .notes
        .extend(refusal.map(|refusal| refusal.note().to_owned()));
}

/// The variables and switches for line information that the project already has.
#[derive(Default)]
struct Advice {
    related: Vec<(Span, String)>,
    help: Vec<String>,
    switch: Option<String>,
}

impl Advice {
    fn of(placer: &Placer) -> Self {
        let trace = &placer.project.trace;
        let mut advice = Self::default();
        let is_used = |name: &str| {
            let spellings = [
                format!("$({name}"),
                format!("${{{name}"),
                format!("export {name}"),
            ];
            let ends_name =
                |rest: &str| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
            trace.sources.values().any(|source| {
                spellings
                    .iter()
                    .any(|spelling| source.text.split(spelling).skip(1).any(ends_name))
            })
        };
        let reached: FxHashSet<_> = placer
            .prover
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
            let name = &site.name;
            advice
                .related
                .push((site.line.clone(), format!("`{name}` is never used")));
            advice.help.push(match site.holds(&LINE_FLAGS) {
                true => format!("`{name}` contains the flag, but is never used"),
                false => format!("`{name}` contains `-G` and is never used; do not use it, because `-G` turns optimization off"),
            });
        }
        advice.switch = placer.line_switch().cloned();
        advice
    }
}
