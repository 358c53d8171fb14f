//! Lists the other projects that a CMake project builds, and whose text is not at hand.

use super::CmakeEvaluator;
use crate::base::{Word, file_name};
use crate::builds::Fetched;
use crate::builds::systems::cmake::listfile::ListfileCall;
use crate::toolchain::SYSTEMS;

const MOST_FETCHED: usize = 64;

impl CmakeEvaluator<'_> {
    /// Records the projects that the command `name` downloads, if it is such a command.
    pub(super) fn note_download(&mut self, name: &str, values: &[Word], call: &ListfileCall) {
        let named = values.iter().skip_while(|word| *word != "NAME").nth(1);
        let projects: Vec<&Word> = match name {
            "fetchcontent_makeavailable" => values.iter().collect(),
            "fetchcontent_populate"
            | "externalproject_add"
            | "rapids_cpm_find"
            | "cpmaddpackage"
            | "cpmfindpackage" => named.or(values.first()).into_iter().collect(),
            _ => return,
        };
        for project in projects {
            self.note_fetched(project, call);
        }
    }

    /// `name` can be a folder, or CPM's short form, such as `gh:fmtlib/fmt#11.0`.
    pub(super) fn note_fetched(&mut self, name: &Word, call: &ListfileCall) {
        let name = super::value::unmarked(name).word.to_string();
        let name = file_name(
            name.split(['#', '@'])
                .next()
                .unwrap_or_default()
                .trim_end_matches('/'),
        );
        let fetched = &mut self.reading.fetched;
        if SYSTEMS.is_without_cuda(name)
            || fetched.len() >= MOST_FETCHED
            || fetched.iter().any(|known| known.name == name)
        {
            return;
        }
        fetched.push(Fetched {
            step: Default::default(),
            name: name.to_owned(),
            span: self.caller.clone().unwrap_or_else(|| call.span.clone()),
        });
    }
}
