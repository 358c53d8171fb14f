//! The environment variables that a run sets.

use super::folder::Setup;
use super::names;
use crate::toolchain::{Obstacle, Program, frameworks, names_of};
use std::ffi::{OsStr, OsString};

/// How compiles are seen and changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    Tracing,
    /// The helper library hands each compiler that starts to lineinfo-lint.
    Relaying,
    /// Nothing is seen, and only nvcc's own variable can add the flag.
    Blind,
}

pub(super) enum Setting {
    Whole(&'static str, OsString),
    /// The first item of a list with this separator.
    First(&'static str, OsString, &'static str),
}

impl Setting {
    pub(super) fn name(&self) -> &'static str {
        let (Self::Whole(name, _) | Self::First(name, ..)) = self;
        name
    }

    pub(super) fn value(&self, old: Option<&OsStr>) -> OsString {
        match (self, old.filter(|old| !old.is_empty())) {
            (Self::First(_, item, separator), Some(old)) => {
                let text = old.to_string_lossy();
                match text.split(separator).any(|known| known == item) {
                    true => old.to_owned(),
                    false => [item, OsStr::new(separator), old].into_iter().collect(),
                }
            }
            (Self::Whole(_, value) | Self::First(_, value, _), _) => value.clone(),
        }
    }
}

/// The frameworks' switches and caches.
pub(super) fn for_frameworks(setup: &Setup) -> Vec<Setting> {
    let mut settings = Vec::new();
    if !setup.adds_lines {
        return settings;
    }
    for row in frameworks() {
        let (lines, caches) = (row.lines.iter(), row.caches.iter());
        settings.extend(lines.map(|(name, value)| Setting::Whole(name, value.into())));
        settings.extend(caches.map(|name| Setting::Whole(name, setup.cache_of(row).into())));
    }
    let separator = if cfg!(windows) { ";" } else { ":" };
    settings.push(Setting::First(
        "PYTHONPATH",
        setup.python.clone().into(),
        separator,
    ));
    settings
}

/// What loads the helper library into a program, and tells it what to do.
pub(super) fn for_helper(setup: &Setup, method: Method) -> Vec<Setting> {
    let Some(helper) = &setup.helper else {
        return Vec::new();
    };
    let list = |names: Vec<&str>| OsString::from(names.join(":"));
    let libraries = frameworks()
        .iter()
        .filter_map(|row| Some(&*row.built_in.as_ref()?.library));
    let reserve = format!(
        "glibc.rtld.optional_static_tls={}",
        names::THREAD_LOCAL_RESERVE
    );
    let mut settings = vec![
        Setting::First("LD_AUDIT", helper.into(), ":"),
        Setting::First("GLIBC_TUNABLES", reserve.into(), ":"),
        Setting::Whole(names::RUN, setup.run.clone().into()),
        Setting::Whole(names::LIBRARIES, list(libraries.collect())),
    ];
    if setup.adds_lines {
        settings.push(Setting::Whole(names::SOURCES, setup.sources().into()));
    }
    if method == Method::Relaying {
        let compilers = names_of(|role: Program| role.compiler().is_some());
        let relayed = compilers.chain(Obstacle::Cache.programs());
        settings.push(Setting::Whole(names::RELAYED, list(relayed.collect())));
    }
    settings
}

/// The variables of the command itself.
pub(super) fn for_command(setup: &Setup, method: Method) -> Vec<Setting> {
    let mut settings = for_frameworks(setup);
    match method {
        Method::Relaying => settings.extend(for_helper(setup, method)),
        Method::Blind if setup.adds_lines => settings.extend([
            Setting::First("NVCC_APPEND_FLAGS", "-lineinfo".into(), " "),
            // ccache ignores nvcc's variable.
            Setting::First("CCACHE_NAMESPACE", "lineinfo-lint".into(), "+"),
        ]),
        // The tracer gives the helper library only to the programs that can use it.
        Method::Tracing | Method::Blind => {}
    }
    settings
}
