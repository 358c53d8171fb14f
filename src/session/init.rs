//! Works out a configuration from the builds that a project has, and tries it.

use super::{Job, Session, Wanted};
use crate::base::{Error, Files, Reason, Result, Source, in_parallel, shortened};
use crate::builds::lines::Information;
use crate::builds::variant::{Purpose, is_debug_build};
use crate::builds::{Build, Context};
use crate::check::{Analysis, Safety};
use crate::fix::Checker;
use crate::load::{Alternative, BuildTool, Goal, InputScope, Settings, alternatives};
use crate::policy::config;
use crate::policy::config::draft::{Draft, DraftBuild, DraftIgnore, Outlook};
use crate::rules::Severity;
use indexmap::{IndexMap, IndexSet};
use regex::regex;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

/// Each is evaluated for every switch that it may have.
const MOST_PROJECTS: usize = 256;

pub(crate) fn init(folder: &Path) -> Result<(Draft, Outlook)> {
    let files = Files::default();
    let job = Job {
        settings: Settings {
            name: Some(String::new()),
            scope: InputScope::Written,
            ..Settings::default()
        },
        inputs: vec![folder.to_owned()],
        ..Job::default()
    };
    let facts = job.load(&files, folder, &[]);
    let builds: Vec<&Build> = facts
        .builds()
        .filter(|build| build.compiles_cuda() && build.model.is_some())
        .collect();
    let mut draft = propose(&builds, Context::new(&files, folder));
    let mut outlook = try_out(&mut draft, folder)?;
    // The flag could not be kept from the other builds, so they cannot be held to having none.
    if outlook.manual_errors > 0 && draft.builds.iter().any(|build| build.goal == Goal::Release) {
        let mut simpler = Draft {
            builds: draft.builds.clone(),
            left_out: draft.left_out.clone(),
            ignores: Vec::new(),
        };
        for build in simpler
            .builds
            .extract_if(.., |build| build.goal == Goal::Release)
        {
            simpler.left_out.insert(format!(
                "`{}`, which would get line information too",
                build.name
            ));
        }
        let other = try_out(&mut simpler, folder)?;
        if other.manual_errors < outlook.manual_errors {
            (draft, outlook) = (simpler, other);
        }
    }
    Ok((draft, outlook))
}

fn propose(builds: &[&Build], context: Context) -> Draft {
    let explored = &builds[..builds.len().min(MOST_PROJECTS)];
    let found = in_parallel(
        explored,
        |build| &build.path,
        |build| alternatives(build, context),
    );
    let mut draft = Draft::default();
    // Projects with the same builds share their entries.
    let mut groups = IndexMap::<_, (Vec<DraftBuild>, Vec<&Build>)>::new();
    let mut plain = Vec::new();
    for (&build, all) in explored.iter().zip(found) {
        let all = all.unwrap_or_default();
        if all.len() < 2 && all.iter().all(|one| one.selection.is_empty()) {
            plain.extend(all.into_iter().map(|only| (build, only)));
            continue;
        }
        let entries = with_goals(&all, context.base, &mut draft.left_out);
        let key: Vec<_> = entries
            .iter()
            .map(|entry| (entry.name.clone(), entry.goal, entry.settings()))
            .collect();
        let (_, projects) = groups
            .entry((BuildTool::of(&build.path), key))
            .or_insert((entries, Vec::new()));
        projects.push(build);
    }
    let is_only_group = groups.len() == 1;
    let mut profiled = FxHashSet::default();
    for ((tool, _), (entries, projects)) in groups {
        profiled.extend(projects.iter().flat_map(|build| sources_of(build)));
        let of_tool = builds
            .iter()
            .filter(|build| BuildTool::of(&build.path) == tool)
            .count();
        let has_settings = entries
            .iter()
            .any(|entry| !entry.selection.tools().is_empty());
        let needs_paths = !is_only_group || !has_settings || of_tool > projects.len();
        for mut entry in entries {
            if needs_paths && entry.paths.is_empty() {
                entry.paths = projects
                    .iter()
                    .map(|build| relative(&build.path, context.base))
                    .collect();
            }
            add_build(entry, &mut draft);
        }
    }
    for (build, _) in plain
        .iter()
        .filter(|(_, only)| asks_only_for(only, Information::Lines))
    {
        profiled.extend(sources_of(build));
    }
    // A package is shipped without lines if another build of its sources is the one to profile.
    for (build, only) in &plain {
        if build.path.ends_with("setup.py")
            && asks_only_for(only, Information::Nothing)
            && sources_of(build).all(|source| profiled.contains(&source))
        {
            let mut entry = entry_for(only, Goal::Release, "wheel");
            entry.paths = package_paths(&build.path, context.base);
            add_build(entry, &mut draft);
        }
    }
    if draft.builds.iter().all(|build| build.goal != Goal::Profile) {
        let entry = DraftBuild {
            name: "profile".into(),
            goal: Goal::Profile,
            selection: Default::default(),
            paths: Vec::new(),
            reason: "the build that you get with no settings",
        };
        add_default(entry, builds, context.base, &mut draft);
    }
    draft
}

/// Names the build of everything that has no entry yet.
fn add_default(mut entry: DraftBuild, builds: &[&Build], folder: &Path, draft: &mut Draft) {
    if !draft.builds.is_empty() {
        let listed: FxHashSet<&String> =
            draft.builds.iter().flat_map(|build| &build.paths).collect();
        entry.paths = builds
            .iter()
            .map(|build| relative(&build.path, folder))
            .collect();
        entry.paths.retain(|path| !listed.contains(path));
        if entry.paths.is_empty() || listed.is_empty() {
            return;
        }
    }
    add_build(entry, draft);
}

fn add_build(mut entry: DraftBuild, draft: &mut Draft) {
    let name = entry.name.clone();
    let mut number = 1;
    while draft.builds.iter().any(|known| known.name == entry.name) {
        number += 1;
        entry.name = format!("{name}-{number}");
    }
    draft.builds.push(entry);
}

fn sources_of(build: &Build) -> impl Iterator<Item = PathBuf> {
    build
        .device_compiles()
        .flat_map(|command| command.sources())
}

fn relative(path: &Path, folder: &Path) -> String {
    let inside = path.strip_prefix(folder).unwrap_or(path);
    inside.to_string_lossy().replace('\\', "/")
}

/// The file that starts a package's build, and the wheels that it makes.
fn package_paths(file: &Path, folder: &Path) -> Vec<String> {
    vec![
        relative(file, folder),
        relative(&file.with_file_name("dist/*.whl"), folder),
    ]
}

fn asks_only_for(one: &Alternative, information: Information) -> bool {
    one.information.len() == 1 && one.information.contains(&information)
}

fn entry_for(one: &Alternative, goal: Goal, name: &str) -> DraftBuild {
    let reason = match goal {
        Goal::Profile if asks_only_for(one, Information::Lines) => "it has line information",
        Goal::Profile => "it should get line information",
        Goal::Debug => "it has -G",
        Goal::Release => "it has no line information",
    };
    DraftBuild {
        name: one.name.clone().unwrap_or_else(|| name.to_owned()),
        goal,
        selection: one.selection.clone(),
        paths: Vec::new(),
        reason,
    }
}

/// The words that the project uses for a build.
fn words_of(one: &Alternative) -> String {
    let entry = entry_for(one, Goal::Profile, "");
    format!(
        "{} {}",
        entry.name,
        entry.settings().join(" ").replace("preset:", "")
    )
}

/// How well a build without line information would serve for profiling. Lower is better.
fn rank(one: &Alternative) -> impl Ord {
    let words = words_of(one);
    let purpose = Purpose::named_by(&words);
    (
        one.file.is_some()
            || purpose == Some(Purpose::Debugging)
            || one.information.contains(&Information::Debug),
        !is_named_for_profiling(&words),
        !one.information.contains(&Information::Lines),
        purpose != Some(Purpose::Profiling),
        regex!("(?i)release|ship|dist").is_match(&words),
    )
}

fn is_named_for_profiling(words: &str) -> bool {
    regex!("(?i)prof|nsight").is_match(words)
}

fn is_ready_to_profile(one: &Alternative) -> bool {
    asks_only_for(one, Information::Lines) && !is_debug_build(&words_of(one))
}

/// Gives each build of one project the goal that it meets. One gets `profile` in any case.
fn with_goals(
    all: &[Alternative],
    folder: &Path,
    left_out: &mut IndexSet<String>,
) -> Vec<DraftBuild> {
    let mut chosen = None;
    if !all.iter().any(is_ready_to_profile) {
        chosen = (0..all.len()).min_by_key(|&index| rank(&all[index]));
    }
    let mut entries = Vec::new();
    for (index, one) in all.iter().enumerate() {
        let words = words_of(one);
        let goal = if chosen == Some(index) || is_ready_to_profile(one) {
            Goal::Profile
        } else if asks_only_for(one, Information::Debug) {
            Goal::Debug
        } else if is_named_for_profiling(one.name.as_deref().unwrap_or_default()) {
            Goal::Profile
        } else if asks_only_for(one, Information::Nothing)
            && Purpose::named_by(&words) != Some(Purpose::Debugging)
        {
            Goal::Release
        } else {
            let name = match &one.name {
                Some(name) => format!("`{name}`"),
                None if one.selection.is_empty() => "the build with no settings".to_owned(),
                None => format!("the build with `{}`", words.trim()),
            };
            left_out.insert(format!("{name}, which fits no goal"));
            continue;
        };
        let mut entry = entry_for(one, goal, goal.name());
        if let Some(file) = &one.file {
            entry.paths = package_paths(file, folder);
        }
        entries.push(entry);
    }
    entries
}

/// Checks and fixes the project in memory, and adds an ignore for all that the user could not clear.
fn try_out(draft: &mut Draft, folder: &Path) -> Result<Outlook> {
    let source = Source::decode(folder.join(config::NAMES[0]), draft.text());
    let wanted = Wanted {
        checks_all: true,
        ..Wanted::default()
    };
    let session = Session::new(config::parse(&source, false)?, &wanted, folder)?;
    let (_, applied, facts) = super::apply(&session, &session.files, Safety::Safe)?;
    let analysis = session.diagnose(&facts, &session.files);
    let unchecked = &analysis.coverage.unchecked;
    if let Some(item) = unchecked
        .iter()
        .find(|item| item.error.reason == Reason::NoCuda)
    {
        return Err(Error::usage(&item.error.message).in_file(folder));
    }
    let mut outlook = Outlook {
        has_fixes: !applied.is_empty(),
        ..Outlook::default()
    };
    ignore_unchecked(&analysis, folder, draft, &mut outlook);
    for found in analysis
        .diagnostics
        .iter()
        .filter(|found| found.severity == Severity::Error)
    {
        if applied.iter().any(|done| done.covers(found)) {
            continue;
        }
        let is_built = |path: &Path| {
            facts
                .iter()
                .flat_map(|facts| facts.builds())
                .any(|build| build.outputs().any(|made| made == path))
        };
        if !found.shares.is_empty() || analysis.commands == 0 || is_built(&found.place.path) {
            outlook.manual_errors += 1;
            continue;
        }
        for path in found
            .affected
            .iter()
            .map(|item| relative(&item.path, folder))
        {
            let rule = Some(found.rule());
            if !draft
                .ignores
                .iter()
                .any(|known| known.path == path && known.rule == rule)
            {
                let reason = format!(
                    "No build here is known to make this file, and {}",
                    found.message
                );
                draft.ignores.push(DraftIgnore { path, rule, reason });
            }
        }
    }
    Ok(outlook)
}

fn ignore_unchecked(analysis: &Analysis, folder: &Path, draft: &mut Draft, outlook: &mut Outlook) {
    let has_verdict = analysis.commands + analysis.kernels.len() > 0;
    for item in &analysis.coverage.unchecked {
        let error = &item.error;
        if !has_verdict || error.reason.is_blank_input() || error.path.is_dir() {
            outlook.unchecked.push(item.clone());
            continue;
        }
        let path = relative(&error.path, folder);
        if !draft.ignores.iter().any(|known| known.path == path) {
            let cause = error.message.split("; ").next().unwrap_or_default();
            let cause = cause.replace(&format!("{}/", folder.display()), "");
            let reason = format!("Could not be checked: {}", shortened(&cause, 160));
            draft.ignores.push(DraftIgnore {
                path,
                rule: None,
                reason,
            });
        }
    }
}
