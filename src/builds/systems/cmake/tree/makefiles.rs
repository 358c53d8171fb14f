//! Reads the output of CMake's Makefile generators. These files use only plain variables and
//! recipes, so the full make evaluator is not needed.

use super::TreeReader;
use crate::base::{EXPANSION_BYTES, Error, Reason, Result, Traced, Word, resolve};
use crate::builds::systems::cmake::listfile::Listfile;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

const TARGETS: &str = "CMAKE_DEPEND_INFO_FILES";

/// Reads each target's `build.make`. Returns the files that CMake read at configure time.
pub(crate) fn read(reader: &mut TreeReader) -> Result<Vec<PathBuf>> {
    let files = reader.context.files;
    let directory = reader.directory;
    let open = |path: &Path| {
        files
            .read(path)
            .map_err(|error| error.context("CMake may not have finished configuring"))
    };
    let summary = Listfile::parse(&open(&directory.join("CMakeFiles/Makefile.cmake"))?);
    if !summary
        .calls
        .iter()
        .any(|call| call.first() == TARGETS && call.span.text().ends_with(')'))
    {
        return Err(Error::truncated(&summary.source.path));
    }
    for information in listed_paths(&summary, directory, TARGETS) {
        let folder = information.parent().unwrap_or(directory);
        reader.target = folder
            .file_stem()
            .map(|name| name.to_string_lossy().into_owned());
        let sources = files
            .read(&folder.join("flags.make"))
            .into_iter()
            .chain([open(&folder.join("build.make"))?]);
        let mut variables = FxHashMap::default();
        let mut is_listing = false;
        for source in sources {
            // CMake writes the `depend` rule after all compile and link rules, so a file without it
            // is truncated.
            if !source.text.ends_with('\n')
                || source.path.ends_with("build.make") && !source.text.contains("depend:")
            {
                reader
                    .collector
                    .build
                    .cannot_check(Error::truncated(&source.path));
            }
            let text = Word::whole(&source);
            for line in text.lines() {
                match (line.strip_prefix('\t'), line.split_once(" =")) {
                    (Some(_), _) if is_listing => {}
                    (Some(recipe), _) => reader.line(
                        directory,
                        &expanded_recipe(
                            &text.part(recipe.trim_start_matches(['@', '-'])),
                            &variables,
                        )?,
                    ),
                    (None, Some((name, value))) if !name.contains([' ', ':']) => {
                        drop(variables.insert(name.to_owned(), text.part(value.trim())))
                    }
                    // Targets that produce preprocessed (`.i`) or assembly (`.s`) files are not
                    // part of a normal build.
                    (None, _) => {
                        is_listing =
                            line.contains(".i: cmake_force") || line.contains(".s: cmake_force")
                    }
                }
            }
        }
    }
    Ok(listed_paths(&summary, directory, "CMAKE_MAKEFILE_DEPENDS"))
}

fn listed_paths(summary: &Listfile, directory: &Path, name: &str) -> Vec<PathBuf> {
    let setting = summary.calls.iter().find(|call| call.first() == name);
    setting
        .into_iter()
        .flat_map(|call| &call.arguments[1..])
        .map(|file| resolve(directory, file))
        .collect()
}

/// Expands each `$(NAME)` one level deep, which is all that a generated recipe needs.
fn expanded_recipe(recipe: &Word, variables: &FxHashMap<String, Word>) -> Result<Word> {
    let mut out = Traced::default();
    let mut rest = recipe.as_str();
    while let Some((before, after)) = rest.split_once('$') {
        if out.weight() > EXPANSION_BYTES {
            let message = format!("this expansion exceeds the limit of {EXPANSION_BYTES} bytes");
            return Err(Error::new(Reason::Limit, message).at(recipe.span()));
        }
        recipe.part(before).append_to(&mut out);
        rest = match after
            .strip_prefix('(')
            .and_then(|inner| inner.split_once(')'))
        {
            // Any other variable comes from make's command line or from the environment.
            Some((name, after)) if !variables.contains_key(name) => {
                match name {
                    "MAKE" => out.push_derived("make", recipe.part(name).span()),
                    _ => out.push(&Traced::unknown(recipe.part(name).span())),
                }
                after
            }
            Some((name, after)) => {
                let value = &variables[name];
                for (index, piece) in value.split("$$").enumerate() {
                    out.push_plain(if index > 0 { "$" } else { "" });
                    value.part(piece).append_to(&mut out);
                }
                after
            }
            None => {
                out.push_plain("$");
                after.strip_prefix('$').unwrap_or(after)
            }
        };
    }
    recipe.part(rest).append_to(&mut out);
    Ok(out.into())
}
