//! Distinguishes toolkit and vendor code from the user's code, using `rules/data/libraries.yaml`.

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

/// A regular expression that is compiled on first use, because most runs need only a few patterns.
#[derive(Deserialize)]
#[serde(from = "String")]
pub(crate) struct Pattern(String, OnceLock<Regex>);

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self(text, OnceLock::new())
    }
}

impl Pattern {
    pub(crate) fn matches(&self, text: &str) -> bool {
        let compile = || {
            RegexBuilder::new(&self.0)
                .unicode(false)
                .build()
                .expect("the patterns under rules/ are valid")
        };
        self.1.get_or_init(compile).is_match(text.as_bytes())
    }
}

#[derive(Deserialize)]
pub(crate) struct StaticLibrary {
    pub name: String,
    pub marker: Option<String>,
    pub kernels: Pattern,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct LibraryTable {
    file_names: Pattern,
    installed_folders: Pattern,
    system_headers: Pattern,
    toolkit_routines: Pattern,
    r#static: Vec<StaticLibrary>,
    profiled: Vec<StaticLibrary>,
}

static TABLE: LazyLock<LibraryTable> =
    LazyLock::new(|| crate::base::yaml::embedded(include_str!("../../rules/data/libraries.yaml")));

pub(crate) fn is_vendor_library(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| TABLE.file_names.matches(&name.to_string_lossy()))
}

pub(crate) fn is_installed(path: &Path) -> bool {
    TABLE.installed_folders.matches(&path.to_string_lossy())
}

pub(crate) fn is_system_header(path: &str) -> bool {
    TABLE.system_headers.matches(path)
}

/// Whether the CUDA toolkit supplies this function. The user's flags cannot add line information to
/// such a function.
pub(crate) fn is_toolkit_function(mangled: &str, kernel: bool) -> bool {
    if kernel {
        is_device_runtime_kernel(mangled)
    } else {
        TABLE.toolkit_routines.matches(mangled)
    }
}

/// Whether this is a kernel of libcudadevrt.a. This runs for every kernel, so a substring test
/// comes first, and most runs never compile the regular expression.
fn is_device_runtime_kernel(mangled: &str) -> bool {
    const NAMES: &str =
        r"^__nv_static_\d+__[0-9a-f]{8}_22_cuda_device_runtime_cu_|^_Z16mem(cpy|set)_3d_device";
    static PATTERN: LazyLock<Pattern> = LazyLock::new(|| NAMES.to_owned().into());
    mangled.contains("_3d_device") && PATTERN.matches(mangled)
}

pub(crate) fn static_libraries() -> &'static [StaticLibrary] {
    &TABLE.r#static
}

/// Returns the static libraries that may be linked into a program: those whose marker string is in
/// `constants`, and those that have no marker.
pub(crate) fn static_libraries_in(constants: &[u8]) -> Vec<&'static str> {
    if constants.is_empty() {
        return Vec::new();
    }
    let is_present = |marker: &str| memchr::memmem::find(constants, marker.as_bytes()).is_some();
    let is_marked = |library: &&StaticLibrary| library.marker.as_deref().is_none_or(is_present);
    static_libraries()
        .iter()
        .filter(is_marked)
        .map(|library| library.name.as_str())
        .collect()
}

/// Returns the library that owns all the kernels of a profiled cubin, if there is one.
pub(crate) fn profiled_owner<'k>(
    kernels: impl Iterator<Item = &'k str> + Clone,
) -> Option<&'static str> {
    let owns_all =
        |library: &&StaticLibrary| kernels.clone().all(|name| library.kernels.matches(name));
    Some(&TABLE.profiled.iter().find(owns_all)?.name)
}

#[cfg(test)]
mod tests {
    use super::is_toolkit_function;

    #[test]
    fn only_the_device_runtimes_own_kernels_are_the_toolkits() {
        let in_file = |file| {
            format!("__nv_static_50__762df031_{file}_af89326f_15408__Z16memset_3d_deviceIjE")
        };
        assert!(is_toolkit_function(
            &in_file("22_cuda_device_runtime_cu"),
            true
        ));
        assert!(is_toolkit_function("_Z16memcpy_3d_deviceIjE", true));
        assert!(!is_toolkit_function(&in_file("7_mine_cu"), true));
        assert!(!is_toolkit_function("_Z14blur_3d_devicePf", true));
    }
}
