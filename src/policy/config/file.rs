//! The structure of the configuration file. Its JSON schema is generated from these types.

use crate::base::yaml::Scalar;
use crate::load::Goal;
use crate::policy::{FailOn, Level};
use crate::rules::Rule;
use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use std::collections::BTreeMap;

/// The version is read first, because a later version may have other keys.
#[derive(Deserialize, Default)]
#[serde(expecting = "keys with values, such as `gpus: [h100]`")]
pub(crate) struct Versioned {
    pub version: Option<Scalar>,
}

/// Settings for lineinfo-lint. Flags on the command line override them.
#[derive(Deserialize, Default, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[schemars(title = ".lineinfo-lint.yaml")]
pub(crate) struct ConfigFile {
    /// The version of this format.
    #[serde(rename = "version")]
    #[schemars(range(min = 1, max = 1))]
    _version: Option<u32>,
    /// The files and folders that `check` reads when no path is named: paths or globs, relative to this file.
    pub paths: Option<Vec<String>>,
    /// The GPUs that must run the code: h100, sm_90, 9.0 or native.
    #[schemars(with = "Option<Vec<TextOrNumber>>")]
    pub gpus: Option<Vec<Scalar>>,
    /// ncu, nvvp, nvprof or cupti, optionally with @VERSION.
    #[schemars(with = "Option<String>")]
    pub profiler: Option<Scalar>,
    /// The CUDA toolkit's version.
    #[schemars(with = "Option<TextOrNumber>")]
    pub cuda: Option<Scalar>,
    pub goal: Option<Goal>,
    /// Goals and VAR=value settings to pass to make.
    pub make_args: Option<Vec<String>>,
    /// The arguments that CMake projects are configured with.
    pub cmake_args: Option<Vec<String>>,
    /// The CMake or Visual Studio configuration to check and fix.
    pub build_type: Option<String>,
    /// The CMake configure preset.
    pub preset: Option<String>,
    /// The environment variables that the build is started with.
    #[schemars(with = "Option<BTreeMap<String, Setting>>")]
    pub env: Option<IndexMap<String, Scalar>>,
    /// The project's builds, by name. The keys above are their defaults.
    #[schemars(with = "Option<BTreeMap<String, Option<BuildEntry>>>")]
    pub builds: Option<IndexMap<String, Option<BuildEntry>>>,
    /// Report only the findings that are not in this baseline, relative to this file.
    pub baseline: Option<String>,
    /// FROM=TO: look under TO, relative to this file, for the sources that were compiled under FROM.
    #[schemars(with = "Option<Vec<String>>")]
    pub source_map: Option<Vec<Scalar>>,
    /// Exit with 1 on a finding of this level or above.
    pub fail_on: Option<FailOn>,
    /// Do not exit with 2 for what could not be checked.
    pub allow_unchecked: Option<bool>,
    /// Overrides the levels of rules.
    #[schemars(with = "Option<Levels>")]
    pub rules: Option<IndexMap<Scalar, Level>>,
    pub ignore: Option<Vec<IgnoreEntry>>,
}

/// One build of the project.
#[derive(Deserialize, Default, JsonSchema)]
#[serde(
    rename_all = "kebab-case",
    deny_unknown_fields,
    expecting = "keys with values, such as `goal: release`"
)]
#[schemars(rename = "Build")]
pub(crate) struct BuildEntry {
    /// Its files and folders: paths or globs, relative to this file.
    pub paths: Option<Vec<String>>,
    pub goal: Option<Goal>,
    /// The CMake configure preset.
    pub preset: Option<String>,
    /// The arguments that it is configured with.
    pub cmake_args: Option<Vec<String>>,
    /// The CMake or Visual Studio configuration.
    pub build_type: Option<String>,
    /// Goals and VAR=value settings to pass to make.
    pub make_args: Option<Vec<String>>,
    /// The environment variables that it is started with.
    #[schemars(with = "Option<BTreeMap<String, Setting>>")]
    pub env: Option<IndexMap<String, Scalar>>,
    /// The GPUs that must run the code.
    #[schemars(with = "Option<Vec<TextOrNumber>>")]
    pub gpus: Option<Vec<Scalar>>,
}

/// Files or kernels whose findings do not count.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "`path` or `kernel`, and `reason`")]
#[schemars(rename = "Entry", extend("anyOf" = [{"required": ["path"]}, {"required": ["kernel"]}]))]
pub(crate) struct IgnoreEntry {
    /// A glob, relative to this file, for source files, binaries or the folders that contain them.
    #[schemars(with = "Option<String>")]
    pub path: Option<Scalar>,
    /// A plain, demangled or mangled name, or a glob for the plain name.
    #[schemars(with = "Option<String>")]
    pub kernel: Option<Scalar>,
    /// The rules to ignore, if not all.
    #[schemars(with = "Option<Vec<RuleId>>", length(min = 1))]
    pub rules: Option<Vec<Scalar>>,
    /// Why this is ignored.
    #[schemars(with = "String", length(min = 1))]
    pub reason: Scalar,
}

macro_rules! described {
    ($name:ident, |$generator:pat_param| $schema:tt) => {
        struct $name;

        impl JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

described!(TextOrNumber, |_| { "type": ["string", "number"] });
described!(Setting, |_| { "type": ["string", "number", "boolean"] });
described!(RuleId, |_| { "enum": Rule::all().map(Rule::id).collect::<Vec<_>>() });
described!(Levels, |generator| {
    "type": "object",
    "propertyNames": generator.subschema_for::<RuleId>(),
    "additionalProperties": generator.subschema_for::<Level>(),
});

#[cfg(test)]
mod tests {
    #[test]
    fn the_published_schema_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/schemas/config.schema.json");
        let schema = schemars::schema_for!(super::ConfigFile).to_value();
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            std::fs::write(path, format!("{schema:#}\n")).unwrap();
        }
        let published: serde_json::Value =
            serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        assert!(published == schema, "run the tests with UPDATE_SCHEMAS=1");
    }
}
