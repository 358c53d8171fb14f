//! The table of frameworks, from `rules/data/frameworks.yaml`.

use crate::base::Pattern;
use indexmap::IndexMap;
use serde::Deserialize;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;

pub(crate) type Framework = &'static FrameworkRow;

/// The comment at the top of the table explains the fields.
#[derive(Debug, Deserialize, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub(crate) struct FrameworkRow {
    pub name: String,
    pub paths: Pattern,
    pub beside: Vec<String>,
    pub kernels: Pattern,
    pub sources: Pattern,
    pub options: Pattern,
    assembler: Option<Assembler>,
    pub folders: Vec<String>,
    pub per_gpu: bool,
    pub moved_by: Option<String>,
    pub tuning: Pattern,
    pub lines: IndexMap<String, String>,
    pub off_switch: Option<String>,
    pub built_in: Option<BuiltInCompiler>,
    pub advice: IndexMap<Wish, String>,
}

impl FrameworkRow {
    /// Where the cache is for a program with these variables. `~` is the variable `HOME`.
    pub(crate) fn cache_folder(
        &self,
        variable: impl Fn(&str) -> Option<OsString>,
    ) -> Option<PathBuf> {
        let mut templates = self.folders.iter();
        templates.find_map(|template| filled_in(template, &variable))
    }
}

/// `None` if a variable in the template is unset or empty.
fn filled_in(template: &str, variable: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
    let mut path = OsString::new();
    let mut copied = 0;
    for found in regex::regex!(r"^~|\$\w+").find_iter(template) {
        let value = variable(found.as_str().strip_prefix('$').unwrap_or("HOME"))?;
        if value.is_empty() {
            return None;
        }
        path.push(&template[copied..found.start()]);
        path.push(value);
        copied = found.end();
    }
    path.push(&template[copied..]);
    Some(path.into())
}

/// What a user needs from a framework.
#[derive(Debug, Deserialize, Clone, Copy, PartialEq, Eq, Hash)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Wish {
    Lines,
    Release,
    Debug,
    Optimize,
    Architectures,
    Source,
}

#[derive(Debug, Deserialize, Clone, Copy, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Assembler {
    Nvcc,
    Ptxas,
    Library,
}

impl Assembler {
    /// The likely sources of code that shows nothing but its assembler.
    pub(crate) fn frameworks(self, in_python: bool) -> Vec<Framework> {
        // An old cubin does not show whether nvcc ran ptxas.
        let fits = |own| own == self || (own, self) == (Self::Nvcc, Self::Ptxas);
        let is_likely =
            |row: &Framework| row.assembler.is_some_and(fits) && (in_python || row.name == "NVRTC");
        frameworks().iter().filter(is_likely).collect()
    }
}

pub(crate) fn framework_named(name: &str) -> Option<Framework> {
    frameworks().iter().find(|row| row.name == name)
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BuiltInCompiler {
    pub library: String,
    pub step: String,
}

pub(crate) fn frameworks() -> &'static [FrameworkRow] {
    static ROWS: LazyLock<Vec<FrameworkRow>> = LazyLock::new(|| {
        crate::base::yaml::embedded(include_str!("../../rules/data/frameworks.yaml"))
    });
    &ROWS
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_pattern_is_valid() {
        for row in super::frameworks() {
            let patterns = [
                &row.paths,
                &row.kernels,
                &row.sources,
                &row.options,
                &row.tuning,
            ];
            assert!(
                !patterns.iter().any(|pattern| pattern.is_in("saxpy")),
                "{}",
                row.name
            );
        }
    }
}
