//! Places the findings of a configured tree in the project's CMake files, and finds their fixes.
//!
//! Configuring the project again would run its code. So an edit is proved by evaluating the project's
//! text, with the tree's cache as the settings.

use super::sites::{CallIndex, TargetSite};
use super::{Owner, OwnerKind, Tree, advice, is_generated_or_fetched};
use crate::base::{Edit, Files, Source, Span, Step, Word, file_name, step};
use crate::builds::eval::declared;
use crate::builds::eval::reader::{Reader, Request};
use crate::builds::model::{Advice, BuildModel, Fault};
use crate::builds::rebuild::{Fields, Rebuild};
use crate::builds::sites::{Blame, Cause, Preference, Site};
use crate::builds::switch::Feature;
use crate::builds::systems::cmake::text::CmakeReader;
use crate::builds::variant::{Effects, Variant};
use crate::builds::{Build, Context, edits};
use crate::toolchain::{Flag, LINE_FLAGS};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Some commands, and where their flag can go. That is `None` for fetched code, and if no call is found.
pub(super) type Placed = (Option<TargetSite>, Vec<usize>);

impl BuildModel for Tree {
    fn root(&self) -> &Path {
        &self.source_directory
    }

    fn files(&self) -> Vec<&Arc<Source>> {
        self.listfiles.iter().map(|file| &file.source).collect()
    }

    fn long_statements(&self, source: &Arc<Source>) -> Vec<Range<usize>> {
        CmakeReader.long_statements(source)
    }

    fn origins(&self, flag: &str) -> Option<Vec<Span>> {
        let words = match self.cached(flag) {
            Some((.., word)) => vec![word],
            None => self
                .occurrences(flag)
                .into_iter()
                .map(|(word, _)| word)
                .collect(),
        };
        Some(words.iter().filter_map(|word| word.span()).collect())
    }

    fn blame(&self, build: &Build, fault: &Fault) -> Vec<(usize, Blame)> {
        let first = &build.commands[fault.commands[0]];
        let flag = fault
            .added_flag()
            .unwrap_or(first.invocation.compiler.line_flag());
        let mut blames = Vec::new();
        for (site, commands) in self.by_target(build, fault, flag, &CallIndex::of(self)) {
            let blame = self.blame_for(&self.owners[commands[0]], site);
            blames.extend(commands.into_iter().map(|index| (index, blame.clone())));
        }
        blames
    }

    /// Only a flag that the project writes once, in a call for CUDA, is certain to be the wrong one.
    fn replacement(&self, flag: &Flag, text: &str) -> Option<Vec<Edit>> {
        let [word] = flag.extent.as_slice() else {
            return None;
        };
        if self.cached(&flag.word).is_some() || text.is_empty() && *word != flag.word {
            return None;
        }
        match self.occurrences(&flag.word).as_slice() {
            [(written, true)] => edits::replace_words(&written.clone().into(), text),
            _ => None,
        }
    }

    fn sites(&self, build: &Build, fault: &Fault, context: Context) -> Vec<Site> {
        let Some(flag) = fault.added_flag() else {
            return Vec::new();
        };
        // The user changes the cache, and configures again.
        if fault
            .culprit
            .is_some_and(|word| self.cached(word).is_some())
        {
            return Vec::new();
        }
        if self.is_only_stale(build, fault, context) {
            return vec![Site::new(Vec::new(), fault.commands.to_vec())];
        }
        let mut sites = Vec::new();
        for (site, commands) in self.placed(build, fault, flag) {
            if let Some(site) = site.filter(TargetSite::is_certain) {
                sites.push(Site::new(site.edits, commands));
            }
        }
        sites.extend(self.sites_in_text(build, fault, context));
        sites
    }

    fn editable<'b>(&'b self, _: &'b Build, context: Context) -> Option<&'b Build> {
        self.text(context)
    }

    fn evaluate(&self, variant: Option<&Variant>, context: Context) -> Option<(Build, Effects)> {
        self.text(context)?.model()?.evaluate(variant, context)
    }

    /// A preset or a build type would make it another tree.
    fn switches(&self, feature: Feature, context: Context) -> Vec<String> {
        let Some(text) = self.text(context).and_then(Build::model) else {
            return Vec::new();
        };
        let mut switches = text.switches(feature, context);
        switches.retain(|switch| switch.starts_with("-D") && !switch.starts_with("-DCMAKE_"));
        switches
    }

    fn with_setting(&self, setting: &str, context: Context) -> Option<Build> {
        self.text(context)?.model()?.with_setting(setting, context)
    }

    fn rebuild(&self, build: &Build, setting: Option<&str>, context: Context) -> Option<Rebuild> {
        let mut fields = Fields::of_file(&build.path, context.base);
        fields.settings = self.temporary_with.clone().unwrap_or_default();
        fields.settings.extend(setting.map(str::to_owned));
        if self.temporary_with.is_some() {
            return Some(Rebuild::configuring(
                build.tools.first()?.advice.as_ref()?,
                &fields,
            ));
        }
        let mut rebuild = Rebuild::by(fields.fill("cmake --build {dir} --clean-first"));
        if setting.is_some() {
            rebuild.preparation = Some(fields.fill("cmake {dir}{settings}"));
        }
        Some(rebuild)
    }

    fn after_edit(&self, _: &Build, context: Context) -> Option<Step> {
        if self.temporary_with.is_some() {
            return None;
        }
        let command = Fields::of_folder(&self.directory, context.base).fill("cmake --build {dir}");
        Some(step![
            "configure again and rebuild: `",
            command,
            "` does both"
        ])
    }

    fn advice(&self, build: &Build, fault: &Fault, context: Context) -> Advice {
        advice::about(self, build, fault, context)
    }
}

impl Tree {
    fn text(&self, context: Context) -> Option<&Build> {
        let text = self
            .text
            .get_or_init(|| declared::read(&self.request(), context).ok());
        text.as_ref()
    }

    fn request(&self) -> Request {
        let path = self.source_directory.join("CMakeLists.txt");
        let mut request = Request::new(&CmakeReader, &path, &self.source_directory);
        request.settings = self.cache.as_arguments();
        if let Some(name) = self.only_configuration() {
            request.settings.push(format!("-DCMAKE_BUILD_TYPE={name}"));
        }
        request.build_type = self.requested_configuration().map(str::to_owned);
        request.is_chosen = true;
        request
    }

    fn blame_for(&self, owner: &Owner, site: Option<TargetSite>) -> Blame {
        let mut span = site.map(|site| site.span);
        let label = if is_generated_or_fetched(&owner.source_folder) {
            let mut calls = self.calls().map(|(_, call)| call);
            let fetch = calls.find(|call| call.name.starts_with("fetchcontent_"));
            span = fetch.map(|call| call.span.clone());
            "for the code that is fetched here"
        } else {
            match owner.kind {
                OwnerKind::Language => "for this target",
                OwnerKind::FindCuda => "for this target of FindCUDA",
                OwnerKind::Custom => {
                    "in this custom command, which does not get CMake's CUDA flags"
                }
            }
        };
        Blame {
            span,
            label: label.into(),
            cause: Cause::Kind(label),
        }
    }

    fn by_target(
        &self,
        build: &Build,
        fault: &Fault,
        flag: &str,
        calls: &CallIndex,
    ) -> Vec<Placed> {
        let mut targets = IndexMap::<&Owner, Vec<usize>>::new();
        for &index in fault.commands {
            targets.entry(&self.owners[index]).or_default().push(index);
        }
        let mut placed = Vec::new();
        for (owner, commands) in targets {
            let sources = &build.commands[commands[0]].invocation.sources;
            let source = sources.first().map_or("", |source| file_name(source));
            let mut site = None;
            if !is_generated_or_fetched(&owner.source_folder) {
                site = calls.site(owner, source, flag);
            }
            placed.push((site, commands));
        }
        placed
    }

    /// One line for all targets of a language, unless lines for the targets are as few or safer.
    pub(super) fn placed(&self, build: &Build, fault: &Fault, flag: &str) -> Vec<Placed> {
        let calls = CallIndex::of(self);
        let (mut targets, others): (Vec<Placed>, Vec<Placed>) = self
            .by_target(build, fault, flag, &calls)
            .into_iter()
            .partition(|(_, commands)| self.owners[commands[0]].kind == OwnerKind::Language);
        let commands: Vec<usize> = targets
            .iter()
            .flat_map(|(_, commands)| commands)
            .copied()
            .collect();
        let mut owners = commands.iter().map(|&index| &self.owners[index]);
        if let Some(first) = owners.next()
            && owners.all(|owner| owner.language == first.language)
            && let Some(whole) = calls.project_site(first, flag)
            && !self.prefers_targets(build, &whole, &targets, &commands)
        {
            targets = vec![(Some(whole), commands)];
        }
        targets.extend(others);
        for site in targets.iter_mut().filter_map(|(site, _)| site.as_mut()) {
            // A line that the tree was configured with has had its effect, so it does not help.
            site.has_flag = site.has_flag && !self.was_configured_with(&site.span.source, build);
        }
        targets
    }

    fn prefers_targets(
        &self,
        build: &Build,
        whole: &TargetSite,
        targets: &[Placed],
        commands: &[usize],
    ) -> bool {
        if whole.has_flag {
            // If the tree was configured with that line, then these targets replace their options.
            return self.was_configured_with(&whole.span.source, build);
        }
        let sites: Option<Vec<&TargetSite>> =
            targets.iter().map(|(site, _)| site.as_ref()).collect();
        let Some(sites) = sites.filter(|sites| sites.iter().all(|site| site.is_certain())) else {
            return false;
        };
        let needing: FxHashSet<usize> = commands.iter().copied().collect();
        let would_disturb = build.commands.iter().enumerate().any(|(index, command)| {
            self.owners[index].kind == OwnerKind::Language
                && !needing.contains(&index)
                && command.is_best_left_alone()
        });
        sites.len() == 1 || would_disturb || sites.iter().all(|site| site.has_flag)
    }

    fn was_configured_with(&self, source: &Source, build: &Build) -> bool {
        let saved = Files::default().read(&source.path);
        self.temporary_with.is_none()
            && self.edited_since(&build.commands[0].words[0]).is_none()
            && saved.is_ok_and(|saved| saved.text == source.text)
    }

    /// Whether the text was edited after the tree was configured, and now gives these compiles the flag.
    pub(super) fn is_only_stale(&self, build: &Build, fault: &Fault, context: Context) -> bool {
        if let (Some(wrong), Some(right)) = (fault.culprit, fault.added_flag())
            && self.was_replaced(wrong, right)
        {
            return true;
        }
        let first = &build.commands[fault.commands[0]];
        if fault.added_flag() != Some(LINE_FLAGS[0]) || self.edited_since(&first.words[0]).is_none()
        {
            return false;
        }
        let Some(text) = self.text(context) else {
            return false;
        };
        let commands = text.counterparts(build, fault.commands);
        commands.len() >= fault.commands.len()
            && commands
                .iter()
                .all(|&index| !text.commands[index].invocation.line_flags.is_empty())
    }

    /// Whether the text had `wrong` when the tree was configured, and now has `right` instead.
    pub(super) fn was_replaced(&self, wrong: &Word, right: &str) -> bool {
        self.edited_since(wrong).is_some()
            && self.occurrences(wrong).is_empty()
            && !self.occurrences(right).is_empty()
    }

    /// Where the project's text would have the flag, for when the tree's own places fail the proof.
    fn sites_in_text(&self, build: &Build, fault: &Fault, context: Context) -> Vec<Site> {
        let Some((text, model)) = self
            .text(context)
            .and_then(|text| Some((text, text.model()?)))
        else {
            return Vec::new();
        };
        let mut by_source = FxHashMap::<PathBuf, Vec<usize>>::default();
        for &index in fault.commands {
            for source in build.commands[index].sources() {
                by_source.entry(source).or_default().push(index);
            }
        }
        let commands = &text.counterparts(build, fault.commands);
        let mut sites = model.sites(text, &Fault { commands, ..*fault }, context);
        for site in &mut sites {
            let sources = site
                .reaches
                .iter()
                .flat_map(|&index| text.commands[index].sources());
            let mut reaches: Vec<usize> = sources
                .filter_map(|source| by_source.get(&source))
                .flatten()
                .copied()
                .collect();
            reaches.sort_unstable();
            reaches.dedup();
            site.reaches = reaches;
            site.preference = match site.preference {
                Preference::Preferred => Preference::Fallback,
                Preference::Fallback | Preference::LastResort => Preference::LastResort,
            };
        }
        sites
    }
}
