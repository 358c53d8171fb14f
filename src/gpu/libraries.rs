//! Distinguishes toolkit and vendor code from the user's code, using `rules/data/libraries.yaml`.

use crate::base::Pattern;
use serde::Deserialize;
use std::path::Path;
use std::sync::LazyLock;

#[derive(Deserialize)]
pub(crate) struct StaticLibrary {
    pub name: String,
    pub marker: Option<String>,
    pub kernels: Pattern,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct LibraryTable {
    nvidia_names: Vec<String>,
    pytorch_files: Pattern,
    loaded_by_python: Pattern,
    toolkit_folders: Pattern,
    installed_folders: Pattern,
    system_headers: Pattern,
    library_headers: Pattern,
    toolkit_routines: Pattern,
    r#static: Vec<StaticLibrary>,
    profiled: Vec<ProfiledLibrary>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProfiledLibrary {
    name: String,
    #[serde(default)]
    all: Pattern,
    #[serde(default)]
    any: Pattern,
}

static TABLE: LazyLock<LibraryTable> =
    LazyLock::new(|| crate::base::yaml::embedded(include_str!("../../rules/data/libraries.yaml")));

static NVIDIA_FILES: LazyLock<Pattern> = LazyLock::new(|| {
    let names = nvidia_names()
        .join("|")
        .replace('.', r"\.")
        .replace('*', r"[\w-]*");
    format!(r"^(lib)?({names})(_static\w*|64_\w+)?\.(so[.\d]*|a|lib|dll)$").into()
});

/// The names of NVIDIA's libraries, without `lib` and the ending. A final `*` stands for any text.
pub(crate) fn nvidia_names() -> &'static [String] {
    &TABLE.nvidia_names
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Vendor {
    Nvidia,
    PyTorch,
}

impl Vendor {
    pub(crate) fn of(library: &Path) -> Option<Self> {
        let name = library.file_name()?.to_string_lossy();
        // Tools that bundle a library put a hash in its name, after a dash, a dot or an underscore.
        let name = regex::regex!(r"[-._][0-9a-f]{8,}\b").replace_all(&name, "");
        if NVIDIA_FILES.is_in(&name) {
            return Some(Self::Nvidia);
        }
        if !TABLE.pytorch_files.is_in(&name) {
            return None;
        }
        Some(Self::PyTorch)
    }

    /// Whether a package or folder with this name exists to distribute `library`. If not, the
    /// library is a dependency that it bundles.
    pub(crate) fn publishes(self, package: &str, library: &str) -> bool {
        let package = package.to_ascii_lowercase();
        match (self, family_of(&package).as_deref()) {
            (Self::PyTorch, family) => {
                matches!(family, Some("torch" | "pytorch"))
                    && regex::regex!(r"^(lib|py)?torch($|[-_]\d)").is_match(&package)
            }
            (Self::Nvidia, Some("nvidia" | "tensorrt")) => true,
            (Self::Nvidia, family) => {
                family == family_of(crate::base::file_name(library)).as_deref()
                    && family != Some("cuda")
            }
        }
    }
}

fn family_of(name: &str) -> Option<String> {
    name.trim_start_matches("lib")
        .split(['_', '-', '.'])
        .next()
        .map(str::to_ascii_lowercase)
}

/// Whether a Python process has loaded this library before it loads an extension that needs it.
pub(crate) fn is_loaded_by_python(name: &str) -> bool {
    TABLE.loaded_by_python.is_in(name)
}

pub(crate) fn is_in_toolkit(member: &str) -> bool {
    TABLE.toolkit_folders.is_in(member)
}

pub(crate) fn is_installed(path: &Path) -> bool {
    TABLE.installed_folders.is_in(&path.to_string_lossy())
}

pub(crate) fn is_system_header(path: &str) -> bool {
    TABLE.system_headers.is_in(path)
}

/// Also counts the template libraries that a project keeps a copy of.
pub(crate) fn is_library_source(path: &str) -> bool {
    is_system_header(path) || TABLE.library_headers.is_in(path)
}

/// Whether the CUDA toolkit supplies this function. The user's flags cannot add line information to
/// such a function.
pub(crate) fn is_toolkit_function(mangled: &str, kernel: bool) -> bool {
    if kernel {
        // nvcc adds this one to a file that has no tile code.
        is_device_runtime_kernel(mangled) || mangled == "__$dummy_kernel"
    } else {
        TABLE.toolkit_routines.is_in(mangled)
    }
}

/// Whether this is a kernel of libcudadevrt.a. This runs for every kernel, so a substring test
/// comes first, and most runs never compile the regular expression.
fn is_device_runtime_kernel(mangled: &str) -> bool {
    const NAMES: &str =
        r"^__nv_static_\d+__[0-9a-f]{8}_22_cuda_device_runtime_cu_|^_Z16mem(cpy|set)_3d_device";
    static PATTERN: LazyLock<Pattern> = LazyLock::new(|| NAMES.to_owned().into());
    mangled.contains("_3d_device") && PATTERN.is_in(mangled)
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
    let owns = |library: &&ProfiledLibrary| {
        kernels.clone().any(|name| library.any.is_in(name))
            || kernels.clone().all(|name| library.all.is_in(name))
    };
    Some(&TABLE.profiled.iter().find(owns)?.name)
}

#[cfg(test)]
mod tests {
    use super::{is_toolkit_function, profiled_owner};

    #[test]
    fn a_profiled_cubin_is_a_librarys_by_its_kernels() {
        let owner = |kernels: &[&str]| profiled_owner(kernels.iter().copied());
        let fft = "_Z18postprocess_kernelIfjL20loadstore_modifier_t2EEv19real_complex_args_tIT0_E";
        assert_eq!(owner(&[fft]), Some("cuFFT"));
        let convolution = "sm80_xmma_dgrad_implicit_gemm_execute_kernel__5x_cudnn";
        assert_eq!(owner(&[convolution, "_Z6helperv"]), Some("cuDNN"));
        let from_header = "_ZN2at6native29vectorized_elementwise_kernelILi4EEEvi";
        assert_eq!(owner(&[from_header]), Some("PyTorch"));
        assert_eq!(owner(&[from_header, "_Z4minePf"]), None);
        assert_eq!(owner(&["_Z11regular_fftP6float2"]), None);
    }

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
