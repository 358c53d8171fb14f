//! One module for each build system.

pub(crate) mod cargo;
pub(crate) mod cmake;
pub(crate) mod compile_db;
pub(crate) mod log;
pub(crate) mod make;
pub(crate) mod msbuild;
pub(crate) mod ninja;
pub(crate) mod notebook;
pub(crate) mod python;
pub(crate) mod script;
mod text_search;

use super::eval::reader::Reader;
use crate::toolchain::BuildSystem;

/// What reads the declared builds of each tool, by its name in `rules/data/build-systems.yaml`.
static READERS: &[(&str, &dyn Reader)] = &[
    (cmake::NAME, &cmake::text::CmakeReader),
    ("setuptools", &python::PythonReader),
    ("Visual Studio", &msbuild::MsbuildReader),
    ("Meson", &text_search::TextSearch),
    ("Autotools", &text_search::TextSearch),
    ("SCons", &text_search::TextSearch),
    ("qmake", &text_search::TextSearch),
];

pub(crate) fn reader_of(system: &BuildSystem) -> Option<&'static dyn Reader> {
    let (_, reader) = READERS.iter().find(|(name, _)| *name == system.name)?;
    Some(*reader)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_reader_is_for_a_tool_of_the_table() {
        for (name, _) in READERS {
            assert!(BuildSystem::named(name).is_some(), "{name}");
        }
    }
}
