//! Finds `.lineinfo-lint.yaml` and reads it into settings and a policy.

pub(crate) mod draft;
mod file;

use crate::base::yaml::{self, Scalar};
use crate::base::{Budget, DECLARED_WORK, Error, Files, Result, Source, did_you_mean, resolve};
use crate::builds::collect::environment::Environment;
use crate::builds::eval::search::matching_files;
use crate::gpu::Capability;
use crate::gpu::choice::GpuChoice;
use crate::load::{Goal, Selection, Settings, SourceMapping};
use crate::policy::{Ignore, PathGlob, Policy};
use crate::rules::Rule;
use file::{BuildEntry, ConfigFile, IgnoreEntry, Versioned};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) const NAMES: [&str; 2] = [".lineinfo-lint.yaml", ".lineinfo-lint.yml"];

#[derive(Default)]
pub(crate) struct Configuration {
    pub settings: Settings,
    pub policy: Policy,
    /// What `check` reads when no path is named.
    pub paths: Vec<PathBuf>,
    pub builds: Vec<NamedBuild>,
    pub baseline: Option<PathBuf>,
}

/// One entry of `builds`, with only what it sets itself.
pub(crate) struct NamedBuild {
    pub name: String,
    pub paths: Vec<PathBuf>,
    pub goal: Option<Goal>,
    pub gpus: Vec<Capability>,
    pub selection: Selection,
}

/// The nearest file at or above `base`, else at or above the first checked path.
pub(crate) fn find(base: &Path, checked: &[PathBuf]) -> Result<Option<PathBuf>> {
    let folders = base.ancestors().chain(
        checked
            .first()
            .into_iter()
            .flat_map(|path| path.ancestors()),
    );
    for folder in folders {
        let exists = |path: &PathBuf| path.symlink_metadata().is_ok();
        match NAMES.map(|name| Some(folder.join(name)).filter(exists)) {
            [Some(first), Some(_)] => {
                let message = format!(
                    "this folder has both `{}` and `{}`; remove one, or select one with `--config`",
                    NAMES[0], NAMES[1]
                );
                return Err(Error::usage(message).in_file(first));
            }
            [Some(path), None] | [None, Some(path)] => return Ok(Some(path)),
            [None, None] => {}
        }
    }
    Ok(None)
}

/// `native` runs nvidia-smi, so it is resolved only if `needs_gpus` is set.
pub(crate) fn read(path: &Path, needs_gpus: bool) -> Result<Configuration> {
    parse(&Files::default().read(path)?, needs_gpus)
}

pub(crate) fn parse(source: &Arc<Source>, needs_gpus: bool) -> Result<Configuration> {
    let reader = ConfigReader {
        source,
        folder: source.path.parent().unwrap_or(&source.path),
        needs_gpus,
    };
    reader.settings()
}

struct ConfigReader<'a> {
    source: &'a Arc<Source>,
    folder: &'a Path,
    needs_gpus: bool,
}

impl ConfigReader<'_> {
    fn settings(&self) -> Result<Configuration> {
        let Versioned { version } = yaml::parse(self.source)?;
        if let Some(version) = version.filter(|version| version.text != "1") {
            let message = format!(
                "this lineinfo-lint reads only version 1, not `{}`; a later version needs a newer lineinfo-lint",
                version.text
            );
            return Err(self.error(&version, message));
        }
        let file: ConfigFile = yaml::parse(self.source).map_err(with_suggestion)?;
        let mapping = |text: &str| {
            text.parse()
                .map(|mapping: SourceMapping| mapping.under(self.folder))
        };
        let levels = file
            .rules
            .iter()
            .flatten()
            .map(|(id, level)| Ok((self.rule(id)?, *level)));
        let ignores = file.ignore.iter().flatten().map(|entry| self.ignore(entry));
        let mappings = file
            .source_map
            .iter()
            .flatten()
            .map(|text| self.value(text, mapping));
        let policy = Policy {
            fail_on: file.fail_on.unwrap_or_default(),
            allow_unchecked: file.allow_unchecked.unwrap_or_default(),
            levels: levels.collect::<Result<_>>()?,
            ignores: ignores.collect::<Result<_>>()?,
            ..Policy::default()
        };
        let source_map = mappings.collect::<Result<_>>()?;
        let defaults = BuildEntry {
            paths: file.paths,
            goal: file.goal,
            preset: file.preset,
            cmake_args: file.cmake_args,
            build_type: file.build_type,
            make_args: file.make_args,
            env: file.env,
            gpus: file.gpus,
        };
        let defaults = self.build(String::new(), defaults)?;
        let mut builds = Vec::new();
        for (name, entry) in file.builds.unwrap_or_default() {
            builds.push(self.build(name, entry.unwrap_or_default())?);
        }
        Ok(Configuration {
            paths: defaults.paths,
            settings: Settings {
                goal: defaults.goal.unwrap_or_default(),
                gpus: defaults.gpus,
                profiler: self
                    .optional(&file.profiler, str::parse)?
                    .unwrap_or_default(),
                cuda: self.optional(&file.cuda, str::parse)?,
                selection: defaults.selection,
                source_map,
                configuration: Some(self.source.path.clone()),
                ..Settings::default()
            },
            policy,
            builds,
            baseline: file.baseline.map(|name| resolve(self.folder, &name)),
        })
    }

    fn build(&self, name: String, entry: BuildEntry) -> Result<NamedBuild> {
        let mut gpus: Vec<GpuChoice> = Vec::new();
        for gpu in entry.gpus.iter().flatten() {
            if self.needs_gpus || gpu.text != "native" {
                gpus.push(self.value(gpu, str::parse)?);
            }
        }
        let mut selection = Selection {
            preset: entry.preset,
            cmake_arguments: entry.cmake_args.unwrap_or_default(),
            build_type: entry.build_type,
            make_arguments: entry.make_args.unwrap_or_default(),
            environment: None,
        };
        if let Some(variables) = entry.env.filter(|variables| !variables.is_empty()) {
            let variables = variables
                .into_iter()
                .map(|(name, value)| (name, value.text));
            selection.environment = Some(Arc::new(Environment::with(variables.collect())));
        }
        Ok(NamedBuild {
            name,
            paths: self.paths(&entry.paths.unwrap_or_default()),
            goal: entry.goal,
            gpus: GpuChoice::capabilities(gpus),
            selection,
        })
    }

    /// A glob may match nothing, as one for packages does before the build, unless no path is left then.
    fn paths(&self, names: &[String]) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for name in names {
            let path = resolve(self.folder, name);
            if path.exists() || !name.contains(['*', '?']) {
                paths.push(path);
            } else {
                paths.extend(matching_files(
                    &path,
                    &Files::default(),
                    &mut Budget::new(DECLARED_WORK),
                ));
            }
        }
        if paths.is_empty() {
            paths.extend(names.first().map(|name| resolve(self.folder, name)));
        }
        paths
    }

    fn ignore(&self, entry: &IgnoreEntry) -> Result<Ignore> {
        let Some(subject) = entry.path.as_ref().or(entry.kernel.as_ref()) else {
            return Err(self.error(&entry.reason, "an ignore needs a `path` or a `kernel`"));
        };
        if matches!(entry.reason.text.trim(), "" | "~" | "null") {
            return Err(self.error(subject, "an ignore needs a `reason`"));
        }
        if entry.rules.as_ref().is_some_and(Vec::is_empty) {
            return Err(self.error(
                subject,
                "`rules` is empty; leave it out to ignore every rule",
            ));
        }
        if entry
            .path
            .iter()
            .chain(&entry.kernel)
            .any(|name| name.text.trim().is_empty())
        {
            return Err(self.error(
                &entry.reason,
                "the `path` or `kernel` of this ignore is empty",
            ));
        }
        Ok(Ignore {
            span: self.source.span(subject.range_in(&self.source.text)),
            path: self.optional(&entry.path, |text| PathGlob::new(self.folder, text))?,
            kernel: entry.kernel.as_ref().map(|kernel| kernel.text.clone()),
            rules: entry
                .rules
                .iter()
                .flatten()
                .map(|id| self.rule(id))
                .collect::<Result<_>>()?,
        })
    }

    fn rule(&self, id: &Scalar) -> Result<Rule> {
        self.value(id, Rule::named)
    }

    fn value<T>(&self, scalar: &Scalar, parse: impl Fn(&str) -> Result<T, String>) -> Result<T> {
        parse(&scalar.text).map_err(|message| self.error(scalar, message))
    }

    fn optional<T>(
        &self,
        scalar: &Option<Scalar>,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>> {
        scalar
            .as_ref()
            .map(|scalar| self.value(scalar, parse))
            .transpose()
    }

    fn error(&self, scalar: &Scalar, message: impl ToString) -> Error {
        Error::usage(message).at(Some(self.source.span(scalar.range_in(&self.source.text))))
    }
}

/// serde names the unknown word and then the known ones, each in backticks.
fn with_suggestion(error: Error) -> Error {
    let message = &error.message;
    let mut words = message.split('`').skip(1).step_by(2);
    let reworded = message
        .replace("unknown field", "unknown key")
        .replace("unknown variant", "unknown value");
    let unknown = if reworded == *message {
        None
    } else {
        words.next()
    };
    let message = match unknown {
        Some(key @ ("run-shell" | "run_shell" | "configure")) => format!(
            "`{0}` cannot be set in a file, because checking an untrusted project could then run its code; \
             pass `--{0}` for a project that you trust",
            key.replace('_', "-")
        ),
        Some(unknown) => reworded + &did_you_mean(unknown, words),
        None => message
            .replace("missing field", "missing key")
            .replace("a sequence", "a list, as in `[a, b]`"),
    };
    Error { message, ..error }
}
