//! The environment variables that load the helper library, and those of the command itself.

use super::folder::Setup;
use super::{frameworks, names};
use crate::gpu::libraries::nvidia_names;
use crate::toolchain::{self, Obstacle, Program, names_of};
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

/// Gives the value that a variable has for some program.
pub(super) type Lookup<'a> = &'a dyn Fn(&str) -> Option<OsString>;

#[derive(Clone)]
pub(super) struct EnvironmentVariable {
    pub name: String,
    pub value: OsString,
}

impl EnvironmentVariable {
    pub(super) fn new(name: &str, value: impl Into<OsString>) -> Self {
        Self {
            name: name.to_owned(),
            value: value.into(),
        }
    }

    /// A list that has `item`, in front of the items that it had.
    pub(super) fn list(name: &str, item: impl AsRef<OsStr>, separator: &str, old: Lookup) -> Self {
        let item = item.as_ref();
        let old = old(name).unwrap_or_default();
        if old.is_empty() {
            return Self::new(name, item);
        }
        if old
            .to_string_lossy()
            .split(separator)
            .any(|known| known == item)
        {
            return Self::new(name, old);
        }
        Self::new(name, [item, separator.as_ref(), &old].join(OsStr::new("")))
    }
}

/// What the helper library must know, wherever it comes from.
fn for_any_helper(setup: &Setup, may_change: bool, old: Lookup) -> Vec<EnvironmentVariable> {
    let rows = toolchain::frameworks().iter();
    let compilers = rows.filter_map(|row| row.built_in.as_ref());
    let libraries: Vec<&str> = compilers.map(|compiler| &*compiler.library).collect();
    let reserve = format!(
        "glibc.rtld.optional_static_tls={}",
        names::THREAD_LOCAL_RESERVE
    );
    let mut variables = vec![
        EnvironmentVariable::list("GLIBC_TUNABLES", reserve, ":", old),
        EnvironmentVariable::new(names::RUN, &setup.run),
        EnvironmentVariable::new(names::LIBRARIES, libraries.join(":")),
        EnvironmentVariable::new(names::VENDORS, nvidia_names().join(":")),
    ];
    if may_change {
        variables.push(EnvironmentVariable::new(names::LASTING, &setup.lasting));
    }
    variables
}

/// The variables that the tracer appends to a program's own, and that the helper library removes.
pub(super) fn hidden(
    setup: &Setup,
    may_change: bool,
    lineage: String,
    old: Lookup,
) -> Vec<EnvironmentVariable> {
    let marker = EnvironmentVariable::new(names::HIDDEN, "1");
    let mut variables = vec![
        marker.clone(),
        EnvironmentVariable::new(names::LINEAGE, lineage),
    ];
    // The loader takes every `LD_AUDIT`, so the program's own still counts.
    variables.extend(
        setup
            .helper
            .iter()
            .map(|helper| EnvironmentVariable::new("LD_AUDIT", helper)),
    );
    variables.extend(for_any_helper(setup, may_change, old));
    // The library can remove only an even number.
    if !variables.len().is_multiple_of(2) {
        variables.push(marker);
    }
    variables
}

/// The variables of a command, for itself and for all that it starts.
pub(super) fn for_command(setup: &Setup, method: Method, old: Lookup) -> Vec<EnvironmentVariable> {
    let mut variables = Vec::new();
    if let (Method::Relaying, Some(helper)) = (method, &setup.helper) {
        let compilers = names_of(|role: Program| role.compiler().is_some());
        let relayed: Vec<&str> = compilers.chain(Obstacle::Cache.programs()).collect();
        variables.push(EnvironmentVariable::new(names::RELAYED, relayed.join(":")));
        variables.push(EnvironmentVariable::list("LD_AUDIT", helper, ":", old));
        variables.extend(for_any_helper(setup, setup.adds_lines, old));
    }
    if !setup.adds_lines {
        return variables;
    }
    if method == Method::Tracing && setup.helper.is_some() {
        // The tracer gives the rest to each program that may run kernels.
        variables.extend(frameworks::for_users_caches(setup, old));
    } else {
        variables.extend(frameworks::for_application(setup, old));
    }
    if method == Method::Blind {
        // It has the effect of `-lineinfo`, and causes no warning beside `-G` that could fail a build.
        variables.push(EnvironmentVariable::list(
            "NVCC_APPEND_FLAGS",
            "-Xcicc=-generate-line-info",
            " ",
            old,
        ));
        // ccache ignores nvcc's variable.
        variables.push(EnvironmentVariable::list(
            "CCACHE_NAMESPACE",
            "lineinfo-lint",
            "+",
            old,
        ));
    }
    variables
}
