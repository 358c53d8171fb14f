//! Diagnostics for a configured CMake tree, placed in the project's own CMake files.

use super::commands::{self, Group};
use crate::base::text::{Word, file_name, quoted};
use crate::builds::Build;
use crate::builds::cmake::sites::{Sites, TargetSite};
use crate::builds::cmake::{Owner, OwnerKind, Tree, is_generated_or_fetched};
use crate::check::diagnostic::{Diagnostic, Edit, Fix, Place, Safety};
use crate::rules::{Change, Finding, Hit};
use crate::toolchain::compiler::Flag;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

pub fn diagnose(build: &Build, tree: &Tree, hits: &[(usize, Hit)]) -> Vec<Diagnostic> {
    let mut groups =
        IndexMap::<_, (Group, IndexMap<&Owner, &str>, Vec<&Owner>), FxBuildHasher>::default();
    for (index, hit) in hits {
        let (command, owner) = (&build.commands[*index], &tree.owners[*index]);
        let cause = (
            hit.rule,
            &*hit.finding.message,
            hit.finding.culprit.as_deref(),
        );
        let (group, owners, of_each) = groups
            .entry((
                cause,
                owner.kind,
                is_generated_or_fetched(&owner.source_folder),
            ))
            .or_default();
        group.push((command, hit));
        of_each.push(owner);
        owners.entry(owner).or_insert(
            command
                .invocation
                .sources
                .first()
                .map_or("", |source| file_name(source)),
        );
    }
    let (mut diagnostics, known_sites) = (Vec::new(), Sites::of(tree));
    for ((_, kind, is_fetched), (group, owners, of_each)) in &groups {
        let mut placing = Placing {
            tree,
            kind: *kind,
            finding: &group[0].1.finding,
            diagnostic: commands::shown(build, group),
            edits: Vec::new(),
            is_whole: true,
        };
        let flag = placing
            .finding
            .needs
            .unwrap_or(group[0].0.invocation.compiler.line_flag());
        let sites: IndexMap<&Owner, TargetSite> = owners
            .iter()
            .filter(|_| !is_fetched)
            .filter_map(|(owner, source)| Some((*owner, known_sites.site(owner, source, flag)?)))
            .collect();
        for (part, owner) in placing.diagnostic.parts.iter_mut().zip(of_each) {
            if let Some(site) = sites.get(owner) {
                (part.site, part.edits) = (Some(site.span.clone()), site.edits.clone());
            }
        }
        let sites: Vec<TargetSite> = sites.into_values().collect();
        let is_cured = placing.at_culprit();
        let adds_flag = placing.finding.changes.iter().any(
            |change| matches!(change, Change::Add(word) | Change::Replace(_, word) if word == flag),
        );
        // Adding a flag does not cure what another flag undoes.
        let only_adds = placing.finding.needs.is_none()
            || !placing
                .finding
                .changes
                .iter()
                .any(|change| matches!(change, Change::Remove(_)));
        placing.is_whole = is_cured || (only_adds && sites.len() == owners.len());
        placing.at_targets(&sites, *is_fetched);
        if adds_flag
            && !is_cured
            && (placing.finding.needs.is_some() || !placing.finding.alters_code)
        {
            placing.adding(
                flag,
                &sites,
                owners
                    .keys()
                    .filter_map(|owner| owner.target.as_deref())
                    .next(),
                *is_fetched,
            );
        }
        diagnostics.push(
            placing.finish(
                group
                    .iter()
                    .any(|(command, _)| command.invocation.warnings_are_errors),
            ),
        );
    }
    diagnostics
}

struct Placing<'a> {
    tree: &'a Tree,
    kind: OwnerKind,
    finding: &'a Finding,
    diagnostic: Diagnostic,
    edits: Vec<Edit>,
    is_whole: bool,
}

impl Placing<'_> {
    fn is_placed(&self) -> bool {
        let path = &self.diagnostic.place.path;
        path.ends_with(crate::builds::cmake::CACHE_NAME)
            || self
                .tree
                .listfiles
                .iter()
                .any(|file| file.source.path == *path)
    }

    /// Moves the finding to where its flag is written. Returns whether changing it there is the whole cure.
    fn at_culprit(&mut self) -> bool {
        let Some(culprit) = &self.finding.culprit else {
            return false;
        };
        let written = self.tree.occurrences(culprit);
        let replacement = match self.finding.changes.as_slice() {
            [Change::Replace(flag, text)] if flag.extent.len() == 1 => Some(&**text),
            [Change::Remove(flag)] if flag.extent.len() == 1 && *flag.extent[0] == **culprit => {
                Some("")
            }
            _ => None,
        };
        if let Some((name, value, word)) = self.tree.cached(culprit) {
            self.diagnostic.place = Place::at(word.span(), &self.diagnostic.place.path);
            let range = value.locate(&word).unwrap_or_default();
            let setting = replacement.map(|text| {
                format!(
                    "-D{name}={}",
                    format!("{}{text}{}", &value[..range.start], &value[range.end..]).trim()
                )
            });
            self.diagnostic.help.push(format!(
                "it comes from the cache; configure again with `{}`",
                setting
                    .as_deref()
                    .map_or(format!("another -D{name}"), |setting| quoted(setting)
                        .into())
            ));
            return replacement.is_some();
        }
        let Some((word, is_for_cuda)) = written.first() else {
            let is_replaced = self.tree.edited_since(culprit).is_some()
                && replacement.is_some_and(|text| {
                    !text.is_empty() && !self.tree.occurrences(text).is_empty()
                });
            if is_replaced {
                self.diagnostic.help = vec![format!(
                    "`{culprit}` is gone from the CMake files, but not yet from this tree: configure again"
                )];
            }
            return is_replaced;
        };
        self.diagnostic.place = Place::at(word.span(), &self.diagnostic.place.path);
        let others = written[1..]
            .iter()
            .take(2)
            .filter_map(|(word, _)| Some((word.span()?, "or it comes from here".to_owned())));
        self.diagnostic.related.extend(others);
        let change = |text: &str| {
            if text.is_empty() {
                Change::Remove(Flag::from(word.clone()))
            } else {
                Change::Replace(Flag::from(Word::clone(word)), text.to_owned().into())
            }
        };
        let edits = replacement
            .filter(|_| written.len() == 1 && *is_for_cuda)
            .and_then(|text| crate::fix::for_existing_words(&[change(text)]));
        self.edits = edits.unwrap_or_default();
        !self.edits.is_empty()
    }

    fn at_targets(&mut self, sites: &[TargetSite], is_fetched: bool) {
        const MOST_RELATED: usize = 3;
        if self.is_placed() {
            return;
        }
        let spans: IndexSet<_> = sites.iter().map(|site| &site.span).collect();
        let project = self
            .tree
            .listfiles
            .iter()
            .flat_map(|file| &file.calls)
            .find(|call| is_fetched && call.name.starts_with("fetchcontent_"));
        let Some(span) = spans.first().copied().or(project.map(|call| &call.span)) else {
            return;
        };
        self.diagnostic.place = Place::at(Some(span.clone()), &self.diagnostic.place.path);
        self.diagnostic.label = match (&self.finding.culprit, self.kind) {
            (Some(word), _) => format!("compiled with `{word}`"),
            (None, OwnerKind::Custom) => "a custom command does not get CMake's CUDA flags".into(),
            (None, _) => self.finding.label.replace(
                " here",
                if is_fetched {
                    " for the code fetched here"
                } else {
                    " for this target"
                },
            ),
        };
        self.diagnostic.related.extend(
            spans
                .iter()
                .skip(1)
                .take(MOST_RELATED)
                .map(|&span| (span.clone(), "the same here".to_owned())),
        );
    }

    fn adding(&mut self, flag: &str, sites: &[TargetSite], target: Option<&str>, is_fetched: bool) {
        let (tree, help) = (self.tree, &mut self.diagnostic.help);
        let variable = tree.flags_variable(self.kind);
        let separator = if self.kind == OwnerKind::FindCuda {
            ";"
        } else {
            " "
        };
        let setting = format!(
            "-D{variable}={}",
            format!("{}{separator}{flag}", tree.cache.get(&variable)).trim_start_matches(separator)
        );
        self.edits = sites
            .iter()
            .flat_map(|site| site.edits.iter().cloned())
            .collect::<IndexSet<_>>()
            .into_iter()
            .collect();
        if is_fetched {
            help.push(format!(
                "this code is fetched into `_deps`, so do not edit it: configure with `{}`",
                quoted(&setting)
            ));
        } else if !sites.is_empty() && sites.iter().all(|site| site.has_flag) {
            *help = vec![
                "the flag is in the CMake file, but not yet in this tree: configure again".into(),
            ];
        } else if sites.is_empty()
            || sites
                .iter()
                .any(|site| site.edits.is_empty() && !site.has_flag)
        {
            self.is_whole = false;
            help.push(match self.kind {
                OwnerKind::Language => format!("write `target_compile_options({} PRIVATE {})`, or configure with `{}`", target.unwrap_or("TARGET"), tree.guarded(flag), quoted(&setting)),
                OwnerKind::FindCuda => format!("write `list(APPEND {variable} {flag})` before the target; FindCUDA ignores CMAKE_CUDA_FLAGS"),
                OwnerKind::Custom => "add it to the custom command, and configure again".into(),
            });
        }
        let option = tree
            .option_adding(flag)
            .filter(|_| self.kind != OwnerKind::Custom);
        help.extend(
            option.map(|option| format!("or use the project's own option: `-D{option}=ON`")),
        );
        if self
            .diagnostic
            .notes
            .iter()
            .any(|note| note.starts_with("`-g`"))
        {
            self.diagnostic.notes.push(
                "no build type adds device lines: Debug and RelWithDebInfo add only that `-g`"
                    .into(),
            );
        }
    }

    fn finish(mut self, warnings_are_errors: bool) -> Diagnostic {
        let may_fail = warnings_are_errors && !self.tree.occurrences("-G").is_empty();
        let is_inside = |edit: &Edit| {
            crate::base::disk::lies_within(&edit.span.source.path, &self.tree.source_directory)
        };
        if !self.edits.is_empty() && self.edits.iter().all(is_inside) {
            let safety = if self.finding.alters_code || may_fail {
                Safety::Unsafe
            } else {
                Safety::Safe
            };
            let tree = pathdiff::diff_paths(&self.tree.directory, &self.tree.source_directory)
                .filter(|path| !path.starts_with("..") && path.iter().next().is_some());
            let tree = tree.unwrap_or(self.tree.directory.clone());
            let afterwards = Some(format!(
                "configure again and rebuild: `cmake --build {}` does both",
                quoted(&tree.to_string_lossy())
            ));
            self.diagnostic.fix = Some(Fix {
                safety,
                edits: self.edits,
                command: self.diagnostic.fix.and_then(|fix| fix.command),
                afterwards,
                is_whole: self.is_whole,
            });
        }
        self.diagnostic
    }
}
