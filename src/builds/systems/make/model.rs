//! What the rest of the program needs to know about a Makefile or script.

use super::alternatives::follow;
use super::trace::Trace;
use super::{Options, Project, advice, find_makefile, read, sites, variants};
use crate::base::{ADVICE_WORK, Edit, MAKE_WORK, PROOFS, Source, Span, Step, step};
use crate::builds::model::{Advice, BuildModel, Fault};
use crate::builds::rebuild::{Fields, Rebuild};
use crate::builds::sites::{Blame, Site, cover};
use crate::builds::switch::Feature;
use crate::builds::systems::notebook;
use crate::builds::variant::{Effects, Exclusions, Purpose, Receivers, Selector, Variant};
use crate::builds::{Build, Command, Context};
use std::path::Path;
use std::sync::Arc;

impl BuildModel for Project {
    fn root(&self) -> &Path {
        &self.options.root
    }

    fn files(&self) -> Vec<&Arc<Source>> {
        self.trace.sources.values().collect()
    }

    fn part_of_file(&self, span: &Span) -> Option<String> {
        notebook::part_of_file(span)
    }

    /// A missing flag has no text of its own, so it is placed where the flag is best added.
    fn blame(&self, build: &Build, fault: &Fault, _: Context) -> Vec<(usize, Blame)> {
        if fault.culprit.is_some() || fault.added_words().is_empty() {
            return Vec::new();
        }
        let sites = sites::of(build, self, fault);
        let mut blames = Vec::new();
        for (site, commands) in cover(&sites.iter().collect::<Vec<_>>(), |_| true) {
            if let Some(blame) = &site.blame {
                blames.extend(commands.into_iter().map(|index| (index, blame.clone())));
            }
        }
        blames
    }

    fn sites(&self, build: &Build, fault: &Fault, _: Context) -> Vec<Site> {
        sites::of(build, self, fault)
    }

    fn narrowed(&self, edits: &[Edit], debug: &Exclusions) -> Vec<Vec<Edit>> {
        if self.options.is_script {
            return Vec::new();
        }
        variants::narrowed(edits, debug)
    }

    fn selectors(&self, context: Context) -> Vec<Selector> {
        let mut selectors = Vec::new();
        for argument in &self.options.make_arguments {
            if argument.contains('=') {
                selectors.push(Selector::Setting(argument.clone()));
            } else if !argument.starts_with('-') {
                selectors.push(Selector::Goal(argument.clone()));
            }
        }
        selectors.extend(
            context
                .environment
                .given_settings()
                .map(Selector::Environment),
        );
        selectors
    }

    fn evaluate(&self, variant: Option<&Variant>, context: Context) -> Option<(Build, Effects)> {
        if self.is_cut_short {
            return None;
        }
        let mut options = self.options.clone();
        let Some(variant) = variant else {
            let build = read(&options, context);
            let effects = build.model()?.effects();
            return Some((build, effects));
        };
        let route = match &variant.selector {
            Selector::Default => {
                options.make_arguments.clear();
                Vec::new()
            }
            Selector::Branch(route) => route.clone(),
            Selector::Goal(goal) => {
                options
                    .make_arguments
                    .retain(|argument| argument.contains('='));
                options.make_arguments.push(goal.clone());
                Vec::new()
            }
            Selector::Setting(_)
            | Selector::Environment(_)
            | Selector::BuildType(_)
            | Selector::Together(_) => return None,
        };
        let (build, trace, _) = follow(options, &route, context);
        let effects = effects_of(&trace, build.coverage.unchecked.len());
        Some((build, effects))
    }

    fn effects(&self) -> Effects {
        effects_of(&self.trace, self.unchecked)
    }

    fn variants(&self) -> Vec<Variant> {
        self.other_builds()
    }

    fn most_proofs(&self) -> usize {
        PROOFS.min(self.evaluations_within(2 * MAKE_WORK))
    }

    fn receivers(&self, build: &Build, context: Context, work: usize) -> Receivers {
        self.receivers_in_all_branches(build, context, work)
    }

    fn other_configuration(&self, context: Context) -> Vec<Command> {
        self.commands_of_other_configuration(context)
    }

    fn switches(&self, feature: Feature, _: Context) -> Vec<String> {
        const MOST_FOR_CUDA: usize = 48;
        const MOST_FOR_LINES: usize = 6;
        if self.options.is_script {
            return Vec::new();
        }
        let (switches, most) = match feature {
            Feature::Cuda => {
                let most = MOST_FOR_CUDA.min(self.evaluations_within(4 * MAKE_WORK));
                (self.cuda_switches(), most)
            }
            Feature::Lines => {
                let most = MOST_FOR_LINES.min(self.evaluations_within(ADVICE_WORK));
                (self.trace.line_switches.iter().collect(), most)
            }
        };
        switches.into_iter().take(most).cloned().collect()
    }

    fn purposeful_settings(&self) -> Vec<String> {
        const MOST_SETTINGS: usize = 8;
        let goals = self.trace.goals.iter().filter(|goal| !goal.contains('.'));
        let named = self
            .trace
            .switches
            .iter()
            .chain(goals)
            .filter(|setting| Purpose::named_by(setting).is_some());
        named
            .take(MOST_SETTINGS.min(self.evaluations_within(ADVICE_WORK)))
            .cloned()
            .collect()
    }

    fn with_setting(&self, setting: &str, context: Context) -> Option<Build> {
        let options = Options {
            run_shell: false,
            ..self.options.with_argument(setting)
        };
        Some(read(&options, context))
    }

    fn rebuild(&self, build: &Build, setting: Option<&str>, context: Context) -> Option<Rebuild> {
        let path = &self.options.path;
        let mut fields = Fields::of_file(path, context.base);
        fields.settings = self.options.make_arguments.clone();
        fields.settings.extend(setting.map(str::to_owned));
        let template = if notebook::is_notebook(path) {
            "jupyter execute {file}"
        } else if self.options.is_script {
            "bash {file}"
        } else if let Some(generator) = build.tools.first() {
            return Some(Rebuild::with_tool(generator.advice.as_ref()?, &fields));
        } else if find_makefile(fields.folder).as_ref() == Some(path) {
            "make -C {dir} -B{settings}"
        } else {
            "make -C {dir} -f {name} -B{settings}"
        };
        Some(Rebuild::by(fields.fill(template)))
    }

    fn after_edit(&self, build: &Build, _: Context) -> Option<Step> {
        if self.options.is_script {
            return None;
        }
        let command = build.rebuild.as_ref()?.whole();
        Some(step![
            "rebuild with `",
            command,
            "`, because make does not detect changed flags"
        ])
    }

    fn advice(&self, build: &Build, fault: &Fault, _: Context) -> Advice {
        if !fault.lacks_line_flag {
            return Advice::default();
        }
        advice::about_unused_variables(build, &self.trace)
    }

    fn template_line(&self, span: &Span, context: Context) -> Option<Span> {
        advice::in_template(span, context.files)
    }
}

impl Project {
    /// Whether a switch stands for the project's CUDA build. Another goal may build only a part of it,
    /// and the user's own arguments are never overridden.
    pub(crate) fn is_whole_build(&self, switch: &str) -> bool {
        let is_goal_for_all =
            regex::regex!(r"(?i)^(all|((all|build|with)[-_]?)?(gpu|cuda))$").is_match(switch);
        self.options.make_arguments.is_empty() && (switch.contains('=') || is_goal_for_all)
    }

    fn evaluations_within(&self, work: usize) -> usize {
        work / self.work.max(1)
    }

    /// The variables that conditionals test and the goals, those first that name CUDA.
    fn cuda_switches(&self) -> Vec<&String> {
        let mut switches: Vec<&String> = self.trace.switches.iter().collect();
        // `GPU=1` is more likely the plain build than `GPU_WITH_MPI=1` is.
        switches.sort_by_key(|switch| switch.find('='));
        let mut goals: Vec<&String> = self.trace.goals.iter().collect();
        goals.sort_by_key(|goal| (goal.as_str() != "all", goal.contains('.'), *goal));
        switches.extend(goals);
        switches.sort_by_key(|switch| !names_cuda(switch));
        switches
    }
}

fn names_cuda(switch: &str) -> bool {
    regex::regex!("(?i)GPU|CU|NV").is_match(switch)
}

fn effects_of(trace: &Trace, unchecked: usize) -> Effects {
    Effects {
        other_programs: trace.other_programs.clone(),
        stray_flags: 0,
        unchecked,
    }
}
