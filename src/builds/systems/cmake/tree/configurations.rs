//! Chooses which configurations (Debug, Release, ...) of a CMake tree to check.

use super::Cache;
use crate::base::{Files, disk};
use std::path::Path;

pub(crate) struct Configurations {
    pub wanted: Vec<String>,
    pub others: Vec<String>,
    pub is_multiple: bool,
}

impl Configurations {
    /// Selects the requested configuration. Without a request, selects the configurations that were
    /// built, or all of them if none was built.
    pub(crate) fn of(
        cache: &Cache,
        directory: &Path,
        build_type: Option<&str>,
        files: &Files,
    ) -> Self {
        let is_multiple = cache.get("CMAKE_GENERATOR").contains("Multi-Config");
        let cached = cache.get(if is_multiple {
            "CMAKE_CONFIGURATION_TYPES"
        } else {
            "CMAKE_BUILD_TYPE"
        });
        let all = generated(directory, is_multiple, files).unwrap_or_else(|| cached.to_owned());
        let all = all.split(';').map(str::to_owned);
        let was_built = |name: &str| {
            let folder = format!(".dir/{name}/");
            let names_folder = |log: &[u8]| memchr::memmem::find(log, folder.as_bytes()).is_some();
            is_multiple && disk::map(&directory.join(".ninja_log"), names_folder).unwrap_or(false)
        };
        let any_built = all.clone().any(|name| was_built(&name));
        let (wanted, others) = all.partition(|name| {
            build_type.map_or(!any_built || was_built(name), |asked| {
                asked.eq_ignore_ascii_case(name)
            })
        });
        Self {
            wanted,
            others,
            is_multiple,
        }
    }
}

/// The list of configurations that CMake generated the tree for. It differs from the cache's if the
/// project sets the build type as a normal variable.
fn generated(directory: &Path, is_multiple: bool, files: &Files) -> Option<String> {
    value_after(
        "\n# Configurations: ",
        &directory.join("CMakeFiles/rules.ninja"),
        files,
    )
    .or_else(|| {
        if !is_multiple {
            value_after(
                "set(CMAKE_INSTALL_CONFIG_NAME \"",
                &directory.join("cmake_install.cmake"),
                files,
            )
        } else {
            None
        }
    })
}

fn value_after(mark: &str, path: &Path, files: &Files) -> Option<String> {
    let file = files.read(path).ok()?;
    let rest = file.text.split_once(mark)?.1;
    let value = rest.split(['"', '\r', '\n']).next()?;
    if !value.is_empty() {
        Some(value.replace(", ", ";"))
    } else {
        None
    }
}
