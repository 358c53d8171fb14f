//! Places the findings of a configured tree in the project's CMake files, and finds their fixes.
//!
//! Configuring the project again would run its code. So an edit is proved by evaluating the project's
//! text, with the tree's cache as the settings.

use super::flags::flags_in;
use super::sites::{CallIndex, TargetSite};
use super::{Owner, OwnerKind, Tree, advice, is_generated_or_fetched};
use crate::base::{Edit, Files, Source, Span, Step, Word, file_name, step};
use crate::builds::eval::declared;
use crate::builds::eval::reader::{Reader, Request};
use crate::builds::model::{Advice, BuildModel, Fault};
use crate::builds::rebuild::{Fields, Rebuild};
use crate::builds::sites::{Blame, Cause, Preference, Site};
use crate::builds::switch::Feature;
use crate::builds::systems::cmake::presets::Presets;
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

    /// Nobody edits `CMakeCache.txt`, so a flag in it is traced to the preset or the call that put it there.
    fn origins(&self, flag: &str, context: Context) -> Option<Vec<Span>> {
        let mut spans = Vec::new();
        if self.cached(flag).is_some() {
            spans = self.in_presets(flag, context);
        }
        for (word, _) in self.occurrences(flag) {
            let span = word.span();
            let may_fill_cache = span
                .as_ref()
                .is_some_and(|span| span.line_text().contains("CACHE"));
            if self.cached(flag).is_none() || may_fill_cache {
                spans.extend(span);
            }
        }
        Some(spans)
    }

    fn blame(&self, build: &Build, fault: &Fault, context: Context) -> Vec<(usize, Blame)> {
        let first = &build.commands[fault.commands[0]];
        let flag = fault
            .added_flag()
            .unwrap_or(first.invocation.compiler.line_flag());
        let mut blames = Vec::new();
        for (site, commands) in self.by_target(build, fault, flag, &CallIndex::of(self)) {
            let blame = self.blame_for(&self.owners[commands[0]], site);
            blames.extend(commands.into_iter().map(|index| (index, blame.clone())));
        }
        if fault.lacks_line_flag {
            if self.preset_arguments.is_some()
                && let Some(site) = self
                    .sites_in_text(build, fault, context)
                    .into_iter()
                    .find(|site| site.blame.is_some())
            {
                let reached: FxHashSet<usize> = site.reaches.into_iter().collect();
                blames.retain(|(index, _)| !reached.contains(index));
                blames.extend(
                    reached
                        .into_iter()
                        .filter_map(|index| Some((index, site.blame.clone()?))),
                );
            }
            let discards = self.discards(context);
            for (index, blame) in &mut blames {
                if let Some(discard) = build.commands[*index]
                    .sources()
                    .find_map(|source| discards.get(&source))
                {
                    *blame = discard.clone();
                }
            }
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
        let mut in_text = self.sites_in_text(build, fault, context);
        // Only the text knows the preset, and the call that discards a flag.
        let has_discard = fault.lacks_line_flag && !self.discards(context).is_empty();
        if (self.preset_arguments.is_some() || has_discard) && !in_text.is_empty() {
            return in_text;
        }
        for site in &mut in_text {
            site.preference = match site.preference {
                Preference::Preferred => Preference::Fallback,
                Preference::Fallback | Preference::LastResort => Preference::LastResort,
            };
        }
        let mut sites = Vec::new();
        for (site, commands) in self.placed(build, fault, flag) {
            if let Some(site) = site.filter(TargetSite::is_certain) {
                sites.push(Site::new(site.edits, commands));
            }
        }
        sites.extend(in_text);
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
        let mut rebuild = Rebuild::by(step![self.build_command(context), " --clean-first"]);
        if setting.is_some() {
            rebuild.preparation = Some(fields.fill("cmake {dir}{settings}"));
        }
        Some(rebuild)
    }

    fn after_edit(&self, _: &Build, context: Context) -> Option<Step> {
        if self.temporary_with.is_some() {
            return None;
        }
        if self.preset_arguments.is_some() {
            return CmakeReader.after_edit(&self.request(), context);
        }
        let command = self.build_command(context);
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
    pub(crate) fn text(&self, context: Context) -> Option<&Build> {
        let text = self
            .text
            .get_or_init(|| declared::read(&self.request(), context).ok());
        text.as_ref()
    }

    fn build_command(&self, context: Context) -> Step {
        let mut command =
            Fields::of_folder(&self.directory, context.base).fill("cmake --build {dir}");
        if self.cache.get("CMAKE_GENERATOR").contains("Multi-Config") {
            command.push(Step::arguments(
                self.only_configuration()
                    .into_iter()
                    .flat_map(|name| ["--config", name]),
            ));
        }
        command
    }

    pub(crate) fn request(&self) -> Request {
        let mut request = self.request_for_cache();
        if let Some(arguments) = &self.preset_arguments {
            request.cache.clear();
            request.settings.clone_from(arguments);
            // A generator with several configurations takes the type when it builds.
            if let Some(name) = self.only_configuration() {
                request.cache.push(format!("-DCMAKE_BUILD_TYPE={name}"));
            }
        }
        request
    }

    /// What CMake would evaluate if it configured this tree again.
    pub(crate) fn request_for_cache(&self) -> Request {
        let path = self.source_directory.join("CMakeLists.txt");
        let mut request = Request::new(&CmakeReader, &path, &self.source_directory);
        request.cache = self.cache.as_arguments();
        if let Some(name) = self.only_configuration() {
            request.cache.push(format!("-DCMAKE_BUILD_TYPE={name}"));
        }
        request.tree = Some(self.directory.clone());
        request.build_type = self.requested_configuration().map(str::to_owned);
        request.is_chosen = true;
        request
    }

    /// Where the presets write `flag` for this tree.
    fn in_presets(&self, flag: &str, context: Context) -> Vec<Span> {
        let presets = Presets::read(&self.source_directory, context).unwrap_or_default();
        let own = presets
            .usable(context)
            .filter(|preset| preset.tree().as_ref() == Some(&self.directory));
        let mut spans = Vec::new();
        for preset in own {
            let cached = preset.cache_variables().into_iter().map(|(_, value)| value);
            for value in cached.chain(preset.environment().into_values().flatten()) {
                for span in flags_in(&value)
                    .filter(|word| word == flag)
                    .filter_map(|word| word.span())
                {
                    spans.extend(preset.cause_of(&span, &presets));
                    spans.push(span);
                }
            }
        }
        spans
    }

    /// For each source, the statement that throws its line flag away.
    fn discards(&self, context: Context) -> FxHashMap<PathBuf, Blame> {
        let mut discards = FxHashMap::default();
        let Some((text, model)) = self
            .text(context)
            .and_then(|text| Some((text, text.model()?)))
        else {
            return discards;
        };
        let commands: Vec<usize> = (0..text.commands.len()).collect();
        let fault = Fault {
            commands: &commands,
            ignored: &[],
            culprit: None,
            changes: &[],
            lacks_line_flag: true,
        };
        for (index, blame) in model.blame(text, &fault, context) {
            if matches!(blame.cause, Cause::Statement(_)) {
                discards.extend(
                    text.commands[index]
                        .sources()
                        .map(|source| (source, blame.clone())),
                );
            }
        }
        discards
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
            && !self.is_outdated(build)
            && saved.is_ok_and(|saved| saved.text == source.text)
    }

    /// Whether the text was edited after the tree was configured, and now gives these compiles the flag.
    pub(super) fn is_only_stale(&self, build: &Build, fault: &Fault, context: Context) -> bool {
        if let (Some(wrong), Some(right)) = (fault.culprit, fault.added_flag())
            && self.was_replaced(build, wrong, right)
        {
            return true;
        }
        if fault.added_flag() != Some(LINE_FLAGS[0]) || !self.is_outdated(build) {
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
    pub(super) fn was_replaced(&self, build: &Build, wrong: &Word, right: &str) -> bool {
        self.is_outdated(build)
            && self.occurrences(wrong).is_empty()
            && !self.occurrences(right).is_empty()
    }

    /// Where the project's text would have the flag.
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
        let mut sites = model.sites(
            text,
            &Fault {
                commands,
                ignored: &[],
                ..*fault
            },
            context,
        );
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
            // Only a preset has a blame of its own. Its flags also reach the fetched code, which the text does not show.
            if site.blame.is_some() {
                site.reaches = fault.commands.to_vec();
                site.reaches
                    .retain(|&index| self.owners[index].kind == OwnerKind::Language);
            }
        }
        sites
    }
}
