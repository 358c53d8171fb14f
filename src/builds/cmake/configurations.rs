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
        let all = match is_multiple {
            true => cache.get("CMAKE_CONFIGURATION_TYPES").to_owned(),
            false => generated_type(directory, files)
                .unwrap_or_else(|| cache.get("CMAKE_BUILD_TYPE").to_owned()),
        };
        let all = all.split(';').map(str::to_owned);
        let log = is_multiple
            .then(|| disk::map(&directory.join(".ninja_log")).ok())
            .flatten();
        let was_built = |name: &str| {
            log.iter()
                .any(|log| memchr::memmem::find(log, format!(".dir/{name}/").as_bytes()).is_some())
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

/// The build type that CMake generated the tree for. It differs from the cache's if the project
/// sets `CMAKE_BUILD_TYPE` as a normal variable.
fn generated_type(directory: &Path, files: &Files) -> Option<String> {
    const PLACES: [(&str, &str); 2] = [
        ("cmake_install.cmake", "set(CMAKE_INSTALL_CONFIG_NAME \""),
        ("build.ninja", "\nCONFIGURATION = "),
    ];
    PLACES.iter().find_map(|(name, mark)| {
        let file = files.read(&directory.join(name)).ok()?;
        let value = file
            .text
            .split_once(mark)?
            .1
            .split(['"', '\r', '\n'])
            .next()?;
        (!value.is_empty()).then(|| value.to_owned())
    })
}
