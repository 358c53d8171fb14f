//! Calls the session function of each command, and prints its result.

use super::arguments::{Detail, Format};
use super::terminal::{name_inputs, print, print_errors};
use crate::base::Result;
use crate::binaries::{Function, Name};
use crate::check::Analysis;
use crate::load::LoadPurpose;
use crate::output::inspect::Filter;
use crate::output::json::Document;
use crate::output::{self, Paths, concise, github, gitlab, human, junit, sarif};
use crate::policy::{self, Exit};
use crate::rules::Severity;
use crate::session::{self, Session};
use crate::source_view::{Disassembler, Lister, unknown_name};
use std::io::{self, Write};

pub(crate) struct Console<'a> {
    pub session: &'a Session,
    pub format: Format,
    pub paths: &'a Paths,
}

impl Console<'_> {
    pub(crate) fn why(&self) -> Result<Exit> {
        let analysis = session::why(self.session)?;
        name_inputs(self.session, self.paths)?;
        print(|out| match self.format {
            Format::Human => output::why::write(out, &analysis, self.paths),
            Format::Json => Document::why(&analysis, &self.paths.in_repository()).write(out),
            _ => self.report(out, &analysis),
        })?;
        Ok(policy::exit(&analysis, &self.session.policy))
    }

    pub(super) fn report(&self, out: &mut dyn Write, analysis: &Analysis) -> io::Result<()> {
        let top = &self.paths.in_repository();
        match self.format {
            Format::Human | Format::Html => human::check(out, analysis, self.paths),
            Format::Concise => concise::write(out, analysis, self.paths),
            Format::Json => Document::check(analysis, top).write(out),
            Format::Sarif => sarif::write(out, analysis, top),
            Format::Github => github::write(out, analysis, top),
            Format::Gitlab => gitlab::write(out, analysis, top),
            Format::Junit => junit::write(out, analysis, top),
        }
    }

    pub(crate) fn suggest(&self, words: Vec<String>) -> Result<Exit> {
        let suggestion = session::suggest(self.session, words)?;
        print_errors(|out| human::suggestion(out, &suggestion, self.paths))?;
        print(|out| match self.format {
            Format::Json => Document::suggest(
                &suggestion.command,
                &suggestion.coverage,
                &self.paths.in_repository(),
            )
            .write(out),
            _ => writeln!(out, "{}", suggestion.command),
        })?;
        let has_error = suggestion
            .remaining
            .iter()
            .any(|finding| finding.severity == Severity::Error);
        Ok(if has_error || !suggestion.coverage.unchecked.is_empty() {
            Exit::Unchecked
        } else {
            Exit::Clean
        })
    }

    pub(crate) fn inspect(&self, detail: &Detail) -> Result<Exit> {
        let session = self.session;
        let is_json = self.format == Format::Json;
        let paths = if is_json {
            &self.paths.in_repository()
        } else {
            self.paths
        };
        let disassembler = match self.format {
            _ if detail.sass => Some(Disassembler::find()?),
            Format::Html => Disassembler::find().ok(),
            _ => None,
        };
        let purpose = match detail.lines {
            Some(_) => LoadPurpose::FindingFunctions,
            None => LoadPurpose::Checking,
        };
        let (facts, mut coverage) = session::inspect(session, purpose)?;
        let names: Vec<_> = detail.kernels.iter().map(|name| Name::new(name)).collect();
        let is_listed =
            |function: &Function| names.iter().any(|name| name.is_end_of(&function.mangled));
        let filter = if names.is_empty() {
            Filter(None)
        } else {
            Filter(Some(&is_listed))
        };
        for (name, printed) in names.iter().zip(&detail.kernels) {
            if !facts
                .functions()
                .any(|function| name.is_end_of(&function.mangled))
            {
                coverage.cannot_check(unknown_name(facts, printed));
            }
        }
        name_inputs(session, paths)?;
        let gpus = &session.settings().gpus;
        let files = &session.files;
        let listings = detail.lines.as_ref().map(|name| {
            Lister {
                name,
                gpus,
                files,
                disassembler,
                coverage: &mut coverage,
            }
            .list(facts)
        });
        print(|out| match (&listings, is_json) {
            (Some(listings), true) => output::source_view::json(
                out,
                Document::summary_of(facts, &coverage, paths),
                listings,
                paths,
            ),
            (Some(listings), _) if self.format == Format::Html => {
                output::page::write(out, listings, &coverage, paths)
            }
            (Some(listings), false) => output::source_view::human(out, listings, paths)
                .and_then(|()| human::coverage(out, &coverage, paths)),
            (None, true) => Document::inspect(facts, filter, &coverage, paths).write(out),
            (None, false) => output::inspect::write(out, facts, filter, &coverage, paths),
        })?;
        if self.format == Format::Html {
            print_errors(|out| human::coverage(out, &coverage, paths))?;
        }
        Ok(if coverage.unchecked.is_empty() {
            Exit::Clean
        } else {
            Exit::Unchecked
        })
    }
}
