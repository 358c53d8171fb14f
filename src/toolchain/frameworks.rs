//! The table of frameworks, from `rules/data/frameworks.yaml`.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct FrameworkRow {
    pub name: String,
    #[serde(default)]
    pub lines: IndexMap<String, String>,
    #[serde(default)]
    pub caches: Vec<String>,
    pub python: Option<PythonSwitch>,
    pub built_in: Option<BuiltInCompiler>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BuiltInCompiler {
    pub library: String,
    pub step: String,
}

#[derive(Deserialize, Serialize)]
#[serde(untagged, deny_unknown_fields)]
pub(crate) enum PythonSwitch {
    Attribute {
        module: String,
        attribute: String,
    },
    Keyword {
        module: String,
        function: String,
        keyword: String,
        unless: String,
    },
}

pub(crate) fn frameworks() -> &'static [FrameworkRow] {
    static ROWS: LazyLock<Vec<FrameworkRow>> = LazyLock::new(|| {
        crate::base::yaml::embedded(include_str!("../../rules/data/frameworks.yaml"))
    });
    &ROWS
}
