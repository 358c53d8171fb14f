//! The model of a build that is read from the targets which a project declares, without running it.
//!
//! A `Reader` works out only the flags that the rules judge, and states each as certain or as possible.

use super::forms;
use super::reader::Request;
use super::reading::{Compile, Placement, Reading};
use crate::base::{Edit, Result, Source, Span, Step, Word, step};
use crate::builds::model::{Advice, BuildModel, Fault};
use crate::builds::rebuild::Rebuild;
use crate::builds::sites::{Blame, Cause, Preference, Site};
use crate::builds::switch::{self, Feature, Switch};
use crate::builds::variant::{Effects, Exclusions, Purpose, Role, Selector, Variant};
use crate::builds::{Build, Collector, Context, Origin};
use crate::toolchain::{Flag, LINE_FLAGS, is_line_flag};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// The evaluations that look for one switch.
const MOST_TRIES: usize = 12;
/// Each proof evaluates every variant of the project.
const MOST_PROOFS: usize = 4;
const MOST_DEAD_FLAGS: usize = 2;

pub(crate) struct Declaration {
    pub request: Request,
    pub reading: Reading,
    /// One for each command of the build.
    places: Vec<Arc<Placement>>,
}

/// Reads the build of `request`. If it compiles no CUDA, it reads the build with the switch that does.
pub(crate) fn read(request: &Request, context: Context) -> Result<Build> {
    let mut project = Declaration::of(request.clone(), context)?;
    if project.reading.compiles.is_empty()
        && let Some(Switch { setting, .. }) = switch::find(&project, Feature::Cuda, context)
    {
        project = Declaration::of(request.with(&setting), context)?;
        switch::announce(
            &request.path,
            &setting,
            context,
            &mut project.reading.coverage,
        );
    }
    if project.reading.compiles.is_empty()
        && let Some(stop) = project.reading.stop.clone()
    {
        let step = "give it what it asks for with `--cmake-arg=-DNAME=VALUE`";
        project
            .reading
            .coverage
            .cannot_check(stop.settled_only_by(step));
    }
    let (loose, switch) = project.doubtful_flags(context);
    let step = project.settling_step(switch.as_deref(), context);
    let configuring = request.reader.settling_step(&project.request, context);
    for fetched in &mut project.reading.fetched {
        fetched.step = configuring.clone();
    }
    let mut build = project.into_build(&loose, context);
    build.settling_step = step;
    build.tools.extend(request.reader.tool(request, context));
    Ok(build)
}

/// Evaluates exactly the build of `request`, with only the flags that were followed to a compile.
pub(crate) fn evaluate(request: Request, context: Context) -> Option<Build> {
    let project = Declaration::of(request, context).ok()?;
    Some(project.into_build(&[], context))
}

/// Where the line flags that the commands of `build` get are written.
fn line_flags_in(build: &Build) -> FxHashSet<Span> {
    let flags = build
        .commands
        .iter()
        .flat_map(|command| &command.invocation.line_flags);
    flags.filter_map(|flag| flag.word.span()).collect()
}

impl Declaration {
    fn of(request: Request, context: Context) -> Result<Self> {
        Ok(Self {
            reading: request.reader.read(&request, context)?,
            request,
            places: Vec::new(),
        })
    }

    fn into_build(mut self, loose: &[Word], context: Context) -> Build {
        let collector = Collector::new(Build::new(&self.request.path, Origin::Declared), context);
        let (mut build, places) =
            forms::collect(&self.reading, loose, self.request.folder(), collector);
        self.places = places;
        build.coverage.absorb(self.reading.coverage.clone());
        build.toolkit = self.reading.toolkit;
        build.fetched.clone_from(&self.reading.fetched);
        build.model = Some(Box::new(self));
        build
    }

    /// The flags that any compile may get, and the switch for line information if the search met one.
    /// A flag that another setting passes to a compile is known to be off in this build.
    fn doubtful_flags(&self, context: Context) -> (Vec<Word>, Option<String>) {
        let reading = &self.reading;
        let mut flags = reading.loose.clone();
        let mut line_switch = None;
        let lacks_lines = !reading.compiles.iter().all(Compile::may_have_lines);
        let mut tries = switch::tries(self, Feature::Lines, context);
        while lacks_lines
            && (flags.iter().any(|flag| is_line_flag(flag))
                || reading.outside_flag.is_some() && line_switch.is_none())
            && let Some(Switch { setting, build }) = tries.next()
        {
            let passed = line_flags_in(&build);
            flags.retain(|flag| flag.span().is_none_or(|span| !passed.contains(&span)));
            if Feature::Lines.is_in(&build) {
                line_switch.get_or_insert(setting);
            }
        }
        flags.extend(reading.outside_flag.clone());
        (flags, line_switch)
    }

    fn settling_step(&self, line_switch: Option<&str>, context: Context) -> Step {
        let reader = self.request.reader;
        if self.reading.is_library {
            return "run the program that uses this module, with `lineinfo-lint run -- python YOUR_PROGRAM`".into();
        }
        let Some(setting) = line_switch else {
            return reader.settling_step(&self.request, context);
        };
        step![
            format!(
                "the project's own switch `{setting}` adds it; to check a build with that switch, "
            ),
            reader.settling_step(&self.request.with(setting), context),
        ]
    }
}

impl BuildModel for Declaration {
    fn root(&self) -> &Path {
        &self.request.root
    }

    fn files(&self) -> Vec<&Arc<Source>> {
        self.reading.files.iter().collect()
    }

    fn long_statements(&self, source: &Arc<Source>) -> Vec<Range<usize>> {
        self.request.reader.long_statements(source)
    }

    fn part_of_file(&self, span: &Span) -> Option<String> {
        self.request.reader.part_of_file(span)
    }

    fn origins(&self, flag: &str, _: Context) -> Option<Vec<Span>> {
        let mut causes = self.reading.causes.iter();
        let (written, cause) = causes.find(|(written, _)| written.text() == flag)?;
        Some(vec![cause.clone(), written.clone()])
    }

    fn blame(&self, _: &Build, fault: &Fault, _: Context) -> Vec<(usize, Blame)> {
        let mut blames = Vec::new();
        for &index in fault.commands {
            let place = &self.places[index];
            let blame = Blame {
                span: Some(place.span.clone()),
                label: place.label.clone(),
                cause: if place.discards_flag {
                    Cause::Statement(place.span.clone())
                } else {
                    Cause::Kind(place.help.unwrap_or_default())
                },
            };
            blames.push((index, blame));
        }
        blames
    }

    fn replacement(&self, flag: &Flag, text: &str) -> Option<Vec<Edit>> {
        self.request.reader.replacement(flag, text)
    }

    fn sites(&self, build: &Build, fault: &Fault, _: Context) -> Vec<Site> {
        if fault.added_flag() != Some(LINE_FLAGS[0]) {
            return Vec::new();
        }
        let needing: FxHashSet<usize> = fault.commands.iter().copied().collect();
        let mut reach = IndexMap::<&Edit, Vec<usize>>::new();
        for (index, place) in self.places.iter().enumerate() {
            for edit in &place.openings {
                reach.entry(edit).or_default().push(index);
            }
        }
        reach.sort_by_cached_key(|_, reached| reached.len());
        let mut sites = Vec::new();
        for (edit, reached) in reach {
            let (needed, others): (Vec<usize>, Vec<usize>) =
                reached.iter().partition(|index| needing.contains(index));
            let mut site = Site::new(vec![edit.clone()], needed);
            site.blame = self.reading.blames.get(edit).cloned();
            if others
                .iter()
                .any(|&index| build.commands[index].is_best_left_alone())
            {
                site.preference = Preference::Fallback;
            }
            sites.push(site);
        }
        sites
    }

    fn narrowed(&self, edits: &[Edit], debug: &Exclusions) -> Vec<Vec<Edit>> {
        let request = &self.request;
        let narrowed = edits
            .iter()
            .map(|edit| request.reader.narrowed(edit, request, debug));
        narrowed
            .collect::<Option<Vec<Edit>>>()
            .into_iter()
            .collect()
    }

    fn selectors(&self, context: Context) -> Vec<Selector> {
        let mut selectors = self.reading.selectors.clone();
        selectors.extend(
            context
                .environment
                .given_settings()
                .map(Selector::Environment),
        );
        selectors
    }

    fn evaluate(&self, variant: Option<&Variant>, context: Context) -> Option<(Build, Effects)> {
        let request = &self.request;
        let build = match variant {
            None => read(request, context).ok()?,
            Some(variant) => evaluate(
                request.reader.for_variant(request, &variant.selector)?,
                context,
            )?,
        };
        let effects = build.model()?.effects();
        Some((build, effects))
    }

    fn effects(&self) -> Effects {
        let others = self.reading.other_arguments.iter();
        Effects {
            other_programs: others.map(|entry| FxBuildHasher.hash_one(entry)).collect(),
            stray_flags: self.reading.stray_flags,
            unchecked: self.reading.coverage.unchecked.len(),
        }
    }

    fn variants(&self) -> Vec<Variant> {
        let mut variants = self.reading.variants.clone();
        if !self.request.settings.is_empty() || !self.request.cache.is_empty() {
            variants.push(Variant::default_build(Role::Included));
        }
        if self.reading.is_one_of_several {
            for variant in &mut variants {
                if variant.role == Role::Included {
                    variant.role = Role::Bystander;
                }
            }
        }
        variants
    }

    fn can_reach(&self, edits: &[Edit], variant: &Variant) -> bool {
        let reader = self.request.reader;
        edits
            .iter()
            .any(|edit| reader.can_reach(edit, &self.reading, &variant.selector))
    }

    fn most_proofs(&self) -> usize {
        MOST_PROOFS
    }

    fn switches(&self, feature: Feature, _: Context) -> Vec<String> {
        let mut switches = match feature {
            Feature::Cuda => {
                let all = self.reading.cuda_switches.iter().cloned();
                all.filter(|switch| !self.request.decides(switch)).collect()
            }
            Feature::Lines => self.reading.line_switches.clone(),
        };
        switches.truncate(MOST_TRIES);
        switches
    }

    fn purposeful_settings(&self) -> Vec<String> {
        let mut settings = Vec::new();
        for variant in &self.reading.variants {
            settings.extend(self.request.reader.as_setting(&variant.selector));
        }
        settings.retain(|setting| Purpose::named_by(setting).is_some());
        settings
    }

    fn with_setting(&self, setting: &str, context: Context) -> Option<Build> {
        let project = Declaration::of(self.request.with(setting), context).ok()?;
        // The setting needs another one.
        if project.reading.stop.is_some() && self.reading.stop.is_none() {
            return None;
        }
        Some(project.into_build(&[], context))
    }

    fn rebuild(&self, build: &Build, setting: Option<&str>, context: Context) -> Option<Rebuild> {
        let request = match setting {
            Some(setting) => self.request.with(setting),
            None => self.request.clone(),
        };
        let advice = build.tools.first()?.advice.as_ref()?;
        if self.reading.is_library {
            return Some(Rebuild::by("python YOUR_PROGRAM".into()));
        }
        Some(request.reader.rebuild(&request, advice, context))
    }

    fn after_edit(&self, _: &Build, context: Context) -> Option<Step> {
        self.request.reader.after_edit(&self.request, context)
    }

    fn advice(&self, _: &Build, fault: &Fault, _: Context) -> Advice {
        let place = &self.places[fault.commands[0]];
        let mut advice = Advice::default();
        if !fault.lacks_line_flag {
            return advice;
        }
        if let Some(help) = place.help {
            advice.help.push(help.into());
            advice.replaces_rule_help = true;
            advice.replaces_tool_help = true;
        }
        if !place.discards_flag {
            advice.related.extend(
                self.reading
                    .dead_flags
                    .iter()
                    .take(MOST_DEAD_FLAGS)
                    .cloned(),
            );
        }
        advice
    }

    fn condition_around(&self, span: &Span) -> Option<Span> {
        let around = self
            .reading
            .unknown_conditions
            .iter()
            .filter(|(_, text)| text.contains(span));
        let (condition, _) = around.max_by_key(|(_, text)| text.start)?;
        Some(condition.clone())
    }
}
