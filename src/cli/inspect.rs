//! `inspect`: the facts, with no rule run over them.

use super::arguments::Detail;
use super::print;
use crate::base::error::Result;
use crate::gpu::Capability;
use crate::load::Loader;
use crate::output::json::Document;
use crate::output::{self, Paths};
use crate::policy::Exit;
use crate::rules;
use crate::source_view::{Disassembler, Lister};

use std::path::PathBuf;

/// The loader names no GPU, so that it opens every image; `gpus` choose among those of a listing.
pub fn run(
    loader: &Loader,
    inputs: &[PathBuf],
    detail: &Detail,
    gpus: &[Capability],
    is_json: bool,
    paths: &Paths,
) -> Result<Exit> {
    let paths = if is_json {
        &paths.in_repository()
    } else {
        paths
    };
    let disassembler = detail.sass.then(Disassembler::find).transpose()?;
    let mut facts = loader.load(inputs);
    super::terminal::name_inputs(&facts, paths)?;
    let mut coverage = std::mem::take(&mut facts.coverage);
    facts
        .builds()
        .for_each(|build| rules::account_for_gaps(build, loader.settings, &mut coverage));
    if let Some(name) = &detail.lines {
        let listings = Lister {
            name,
            gpus,
            files: loader.files,
            disassembler,
            coverage: &mut coverage,
        }
        .list(&facts);
        print(|out| {
            if is_json {
                output::source_view::json(
                    out,
                    Document::summary_of(&facts, &coverage, paths),
                    &listings,
                    paths,
                )
            } else {
                output::source_view::human(out, &listings, paths)?;
                output::human::coverage(out, &coverage, paths)
            }
        })?;
    } else {
        print(|out| {
            if is_json {
                Document::inspect(&facts, &coverage, paths).write(out)
            } else {
                output::inspect::write(out, &facts, &coverage, paths)
            }
        })?;
    }
    Ok(if coverage.unchecked.is_empty() {
        Exit::Clean
    } else {
        Exit::Unchecked
    })
}
