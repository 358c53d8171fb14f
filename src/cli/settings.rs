//! Builds the session from the configuration file and the flags. A flag overrides the file.

use super::arguments::{Action, Shared};
use crate::base::{Error, Result};
use crate::gpu::choice::GpuChoice;
use crate::load::{Settings, cache_folders};
use crate::output::Paths;
use crate::policy::baseline::Baseline;
use crate::policy::{RunScope, config};
use crate::session::Session;
use std::path::PathBuf;

pub(crate) fn session(command: &Action, flags: &Shared, paths: &Paths) -> Result<Session> {
    let absolute = |path: &PathBuf| path_clean::clean(paths.base.join(path));
    let (inputs, gate) = match command {
        Action::Check { paths, gate, .. } | Action::Why { paths, gate, .. } => {
            (&paths[..], Some(gate))
        }
        Action::Inspect { paths, .. } => (&paths[..], None),
        Action::Resolve(resolving) => (std::slice::from_ref(&resolving.binary), None),
        Action::Run { gate, .. } => (&[][..], Some(gate)),
        Action::Suggest { .. } => (&[][..], None),
        _ => return Ok(Default::default()),
    };
    let mut named = inputs.to_vec();
    let path = match &flags.config {
        Some(path) => Some(absolute(path)),
        None if flags.no_config => None,
        None => config::find(&paths.base, &named.iter().map(absolute).collect::<Vec<_>>())?,
    };
    let config::Configuration {
        settings: file,
        mut policy,
        paths: configured,
    } = match path {
        Some(path) => config::read(&path, flags.gpus.is_empty())?,
        None => Default::default(),
    };
    let wants_caches = matches!(command, Action::Check { caches: true, .. });
    let caches = if wants_caches {
        cache_folders()
    } else {
        Vec::new()
    };
    if wants_caches && caches.is_empty() {
        return Err(Error::usage(
            "no framework has a cache folder here; run the program first, or name the folder",
        ));
    }
    if named.is_empty() && matches!(command, Action::Check { caches: false, .. }) {
        named = if configured.is_empty() {
            vec![".".into()]
        } else {
            configured
        };
    }
    let settings = Settings {
        gpus: given_or(&GpuChoice::capabilities(flags.gpus.clone()), file.gpus),
        profiler: flags.profiler.unwrap_or(file.profiler),
        cuda: flags.cuda.or(file.cuda),
        goal: flags.goal.unwrap_or(file.goal),
        make_arguments: given_or(&flags.make_arguments, file.make_arguments),
        run_shell: flags.run_shell,
        cmake_arguments: given_or(&flags.cmake_arguments, file.cmake_arguments),
        caches,
        configure: flags.configure,
        is_fixing: matches!(command, Action::Check { fixing, .. } if fixing.fix || fixing.diff),
        adds_lines: matches!(command, Action::Run { watching, .. } if watching.add_lineinfo),
        source_map: given_or(&flags.source_map, file.source_map),
        kernels: if let Action::Why { kernels, .. } = command {
            kernels.clone()
        } else {
            Vec::new()
        },
        build_type: flags.build_type.clone().or(file.build_type),
    };
    if let Some(gate) = gate {
        policy.fail_on = gate.fail_on.unwrap_or(policy.fail_on);
        policy.allow_unchecked |= gate.allow_unchecked;
    }
    if let Action::Check { baselines, .. } | Action::Run { baselines, .. } = command {
        policy.baseline = baselines
            .baseline
            .as_ref()
            .map(|path| Baseline::read(path, &paths.base))
            .transpose()?;
    }
    if let Action::Check { .. } = command {
        policy.scope = Some(RunScope {
            paths: named.iter().map(absolute).collect(),
            goal: settings.goal,
            names_gpus: !settings.gpus.is_empty(),
        });
    }
    Ok(Session {
        settings,
        policy,
        base: paths.base.clone(),
        inputs: named,
        ..Session::default()
    })
}

fn given_or<T: Clone>(given: &[T], configured: Vec<T>) -> Vec<T> {
    if given.is_empty() {
        configured
    } else {
        given.to_vec()
    }
}
