//! The configuration's other named builds, which a fix must leave as they are.

use crate::base::{Edit, Files};
use crate::builds::model::BuildModel;
use crate::builds::{Build, Context};
use crate::load::{Facts, Goal, Settings};
use std::path::Path;

/// One project of another named build.
pub(crate) struct Peer<'a> {
    build: &'a Build,
    pub goal: Goal,
    context: Context<'a>,
}

impl<'a> Peer<'a> {
    pub(crate) fn all_of(
        facts: &'a Facts,
        settings: &'a Settings,
        files: &'a Files,
        base: &'a Path,
    ) -> impl Iterator<Item = Self> {
        facts.builds().map(move |build| Self {
            build,
            goal: settings.goal,
            context: settings.selection.context(files, base),
        })
    }

    /// The evaluation of its text and the model of that, if it reads a file that `edits` change.
    pub(super) fn text_under(&self, edits: &[Edit]) -> Option<(&'a Build, &'a dyn BuildModel)> {
        let text = self.build.model()?.editable(self.build, self.context)?;
        let model = text.model()?;
        let mut files = model.files().into_iter();
        if !files.any(|file| edits.iter().any(|edit| edit.span.source.path == file.path)) {
            return None;
        }
        Some((text, model))
    }

    pub(super) fn context_with<'f>(&'f self, files: &'f Files) -> Context<'f> {
        Context {
            files,
            ..self.context
        }
    }
}
