//! Builds the session from the configuration file and the flags. A flag overrides the file.

use super::arguments::{Action, Format, Shared};
use crate::base::{Error, Result};
use crate::gpu::choice::GpuChoice;
use crate::load::{Selection, Settings, cache_folders, given_or};
use crate::output::{Paths, verbosity};
use crate::policy::baseline::Baseline;
use crate::policy::config::{self, Configuration};
use crate::session::{Session, Wanted};
use std::path::PathBuf;

pub(crate) fn session(command: &Action, flags: &Shared, paths: &Paths) -> Result<Session> {
    let inputs = match command {
        Action::Check { paths, .. } | Action::Why { paths, .. } | Action::Inspect { paths, .. } => {
            &paths[..]
        }
        Action::Resolve(resolving) => std::slice::from_ref(&resolving.binary),
        Action::Run { .. } | Action::Repair(_) | Action::Suggest { .. } => &[],
        _ => return Ok(Default::default()),
    };
    let mut configuration = match command {
        // The configured GPUs do not say which one a log came from.
        Action::Resolve(_) => Configuration::default(),
        _ => read_configuration(inputs, flags, paths)?,
    };
    override_settings(&mut configuration.settings, command, flags)?;
    override_policy(&mut configuration, command, paths)?;
    let is_for_people = flags.format != Format::Json && !verbosity::is_verbose();
    configuration.policy.hides_details = is_for_people && matches!(command, Action::Check { .. });
    let mut configuration_options = Vec::new();
    configuration_options.extend(
        flags
            .config
            .iter()
            .map(|path| format!("--config={}", path.display())),
    );
    if flags.no_config {
        configuration_options.push("--no-config".into());
    }
    let wanted = Wanted {
        paths: inputs.to_vec(),
        build: flags.build.clone(),
        goal: flags.goal,
        gpus: GpuChoice::capabilities(flags.gpus.clone()),
        selection: Selection {
            preset: flags.preset.clone(),
            cmake_arguments: flags.cmake_arguments.clone(),
            build_type: flags.build_type.clone(),
            make_arguments: flags.make_arguments.clone(),
            environment: None,
        },
        configuration_options,
        checks_all: matches!(command, Action::Check { .. }),
    };
    Session::new(configuration, &wanted, &paths.base)
}

fn read_configuration(inputs: &[PathBuf], flags: &Shared, paths: &Paths) -> Result<Configuration> {
    let absolute = |path: &PathBuf| path_clean::clean(paths.base.join(path));
    let path = match &flags.config {
        Some(path) => Some(absolute(path)),
        None if flags.no_config => None,
        None => config::find(
            &paths.base,
            &inputs.iter().map(absolute).collect::<Vec<_>>(),
        )?,
    };
    match path {
        Some(path) => config::read(&path, flags.gpus.is_empty()),
        None => Ok(Configuration::default()),
    }
}

/// Applies the flags that are the same for every build.
fn override_settings(settings: &mut Settings, command: &Action, flags: &Shared) -> Result<()> {
    settings.profiler = flags.profiler.unwrap_or(settings.profiler);
    settings.cuda = flags.cuda.or(settings.cuda);
    settings.run_shell = flags.run_shell;
    settings.configure = flags.configure;
    settings.source_map = given_or(flags.source_map.clone(), &settings.source_map);
    match command {
        Action::Check { fixing, .. } => settings.is_fixing = fixing.fix || fixing.diff,
        Action::Run { watching, .. } => settings.adds_lines = watching.add_lineinfo,
        Action::Why { kernels, .. } => settings.kernels.clone_from(kernels),
        _ => {}
    }
    if let Action::Check { caches: true, .. } = command {
        settings.caches = cache_folders();
        if settings.caches.is_empty() {
            return Err(Error::usage(
                "no framework has a cache folder here; run the program first, or name the folder",
            ));
        }
    }
    Ok(())
}

fn override_policy(
    configuration: &mut Configuration,
    command: &Action,
    paths: &Paths,
) -> Result<()> {
    let policy = &mut configuration.policy;
    if let Action::Check { gate, .. } | Action::Run { gate, .. } | Action::Why { gate, .. } =
        command
    {
        policy.fail_on = gate.fail_on.unwrap_or(policy.fail_on);
        policy.allow_unchecked |= gate.allow_unchecked;
    }
    if let Action::Check { baselines, .. } | Action::Run { baselines, .. } = command
        && baselines.write_baseline.is_none()
        && let Some(path) = baselines
            .baseline
            .as_ref()
            .or(configuration.baseline.as_ref())
    {
        policy.baseline = Some(Baseline::read(path, &paths.base)?);
    }
    Ok(())
}
