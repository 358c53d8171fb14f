//! CMake: the syntax of its files, the evaluation of their text, and configured build trees.

mod insertion;
pub(crate) mod listfile;
pub(crate) mod presets;
pub(crate) mod text;
pub(crate) mod tree;

/// Its name in the table of build tools.
pub(crate) const NAME: &str = "CMake";

/// The value of `CMAKE_HOST_SYSTEM_NAME`.
fn host_system() -> &'static str {
    match std::env::consts::OS {
        "windows" => "Windows",
        "macos" => "Darwin",
        _ => "Linux",
    }
}

/// Whether one configure with this generator serves every build type.
fn is_multi_config(generator: &str) -> bool {
    regex::regex!("Multi-Config|Visual Studio|Xcode").is_match(generator)
}
