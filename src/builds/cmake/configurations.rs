//! Chooses which configurations (Debug, Release, ...) of a CMake tree to check.

use super::Cache;
use crate::base::disk;
use std::path::Path;

pub(crate) struct Configurations {
    pub wanted: Vec<String>,
    pub others: Vec<String>,
    pub is_multiple: bool,
}

impl Configurations {
    /// Selects the requested configuration. Without a request, selects the configurations that were
    /// built, or all of them if none was built.
    pub(crate) fn of(cache: &Cache, directory: &Path, build_type: Option<&str>) -> Self {
        let is_multiple = cache.get("CMAKE_GENERATOR").contains("Multi-Config");
        let all = cache
            .get(if is_multiple {
                "CMAKE_CONFIGURATION_TYPES"
            } else {
                "CMAKE_BUILD_TYPE"
            })
            .split(';')
            .map(str::to_owned);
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
