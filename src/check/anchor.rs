//! Finds a source line to show for a finding in a binary.

use super::outputs::Outputs;
use crate::base::resolve;
use crate::binaries::plain_name;
use crate::check::Anchor;
use crate::load::Settings;
use crate::rules::verdict::Verdict;
use std::path::Path;

/// The function's definition, or else the first line of the compiled file.
pub(crate) fn of(verdict: &Verdict, outputs: &Outputs, settings: &Settings) -> Option<Anchor> {
    const MOST_FILES: usize = 16;
    if verdict.dependency.is_some() {
        return None;
    }
    let folder = verdict.binary.path.parent().unwrap_or(Path::new(""));
    let table = verdict.image.contents.iter().flat_map(|contents| {
        verdict
            .function
            .files
            .iter()
            .filter_map(|&index| Some(&contents.files.get(index)?.path))
    });
    let recorded = std::iter::once(&verdict.image.identifier)
        .chain(table)
        .map(|name| {
            let mapped = settings
                .source_map
                .iter()
                .find_map(|mapping| mapping.apply(name));
            resolve(folder, mapped.as_deref().unwrap_or(name))
        });
    let sources: Vec<_> = outputs
        .sources(verdict)
        .into_iter()
        .chain(recorded)
        .take(MOST_FILES)
        .filter_map(|path| outputs.files.read(&path).ok())
        .collect();
    let name = plain_name(&verdict.function.mangled);
    let name = name.rsplit(':').next().unwrap_or_default();
    let spelled = sources
        .iter()
        .find_map(|source| Some((source, definition(&source.text, name)?)));
    let (source, offset) = spelled.or(sources.first().map(|source| (source, 0)))?;
    Some(Anchor {
        path: source.path.clone(),
        line: source.position(offset).line,
    })
}

/// A function is declared before it is called, so the first `name(` is taken.
fn definition(text: &str, name: &str) -> Option<usize> {
    text.match_indices(name).map(|(at, _)| at).find(|&at| {
        text[..at].ends_with([' ', '\t', '\n', '*', '&'])
            && text[at + name.len()..].starts_with('(')
    })
}
