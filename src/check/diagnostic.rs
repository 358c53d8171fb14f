//! A diagnostic: the findings that have one cause, with their place and everything that they affect.

use crate::base::{BuildTag, Edit, Span, Step};
use crate::binaries::LineCost;
use crate::builds::sites::Blame;
use crate::builds::{Build, Command, Origin};
use crate::rules::{Finding, Identity, Rewrite, Rule, Severity};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::Serialize;
use std::path::PathBuf;

pub(crate) struct Diagnostic<'a> {
    pub identity: Identity,
    pub build: BuildTag,
    pub severity: Severity,
    pub message: String,
    pub place: Place,
    pub anchor: Option<Anchor>,
    /// A few words to show under the underlined text.
    pub label: String,
    pub related: Vec<(Span, String)>,
    pub notes: Vec<String>,
    pub help: Vec<Step>,
    pub affected: Vec<Affected>,
    pub shares: Vec<Share<'a>>,
    /// Filled in after policy, so that nothing is planned for an ignored finding.
    pub fix: Option<Fix>,
    /// Edits that mend it and take a flag from another named build. `--fix` makes them only if it can then mend that build.
    pub displacing_edits: Vec<Edit>,
    /// The size of the line information, for a rule that reports it.
    pub line_cost: Option<LineCost>,
}

/// One compiler command's share of a diagnostic. Each share is ignored and fixed separately.
pub(crate) struct Share<'a> {
    pub build: &'a Build,
    /// The index of the command in the build.
    pub index: usize,
    pub finding: Box<Finding>,
    /// Where the diagnostic would point if it had only this share.
    pub site: Option<Span>,
}

impl<'a> Share<'a> {
    pub(crate) fn command(&self) -> &'a Command {
        &self.build.commands[self.index]
    }

    pub(crate) fn culprit_text(&self) -> Option<String> {
        self.finding.culprit.as_deref().map(str::to_owned)
    }

    /// Groups the shares of one build whose commands are wrong in the same way.
    pub(crate) fn by_fault<'s>(shares: impl IntoIterator<Item = &'s Self>) -> Vec<Vec<&'s Self>> {
        let mut groups = IndexMap::<_, Vec<&Self>, FxBuildHasher>::default();
        for share in shares {
            let finding = &share.finding;
            let key = (
                finding.rule(),
                finding.culprit.as_deref(),
                finding.added_words(),
            );
            groups.entry(key).or_default().push(share);
        }
        groups.into_values().collect()
    }

    pub(crate) fn affected(&self) -> impl Iterator<Item = Affected> + use<'a> {
        let command = self.command();
        let (kind, names) = match command.invocation.sources.as_slice() {
            [] => (AffectedKind::Link, command.invocation.outputs()),
            sources => (
                AffectedKind::Compile,
                sources.iter().map(|source| source.to_string()).collect(),
            ),
        };
        names.into_iter().map(move |name| Affected {
            kind,
            path: command.path_of(&name),
            member: None,
            name,
        })
    }

    /// The places in a build file that contribute to the command. The blanks between words are
    /// included, because they are all that is left of a recipe that has only variables.
    pub(crate) fn written_at(&self) -> impl Iterator<Item = Span> {
        let words = match self.build.origin {
            Origin::Written => self.command().words.iter(),
            _ => [].iter(),
        };
        self.site
            .iter()
            .cloned()
            .chain(words.flat_map(|word| word.spans().chain(word.following())))
    }
}

impl Diagnostic<'_> {
    /// Merges findings that have one identity. `first` gives the text, and `all` give their notes.
    pub(crate) fn new<'f>(
        first: &Finding,
        all: impl Iterator<Item = &'f Finding>,
        place: Place,
    ) -> Self {
        const MOST_NOTES: usize = 8;
        let all: IndexSet<&str, FxBuildHasher> = all
            .flat_map(|finding| &finding.notes)
            .map(|note| &**note)
            .collect();
        let mut notes: Vec<String> = all
            .iter()
            .take(MOST_NOTES)
            .map(|&note| note.to_owned())
            .collect();
        if all.len() > MOST_NOTES {
            notes.push(format!("and {} more like these", all.len() - MOST_NOTES));
        }
        Self {
            identity: first.identity.clone(),
            build: BuildTag::default(),
            displacing_edits: Vec::new(),
            severity: first.severity,
            message: first.message.to_string(),
            place,
            anchor: None,
            label: first.label_in("in this command"),
            related: Vec::new(),
            notes,
            help: first.help.clone(),
            affected: Vec::new(),
            shares: Vec::new(),
            fix: first.rewrite.as_deref().cloned().map(Fix::shown),
            line_cost: None,
        }
    }

    pub(crate) fn rule(&self) -> Rule {
        self.identity.rule
    }

    pub(crate) fn move_to(&mut self, span: Option<Span>) {
        self.place = Place::at(span, &self.place.path);
    }

    pub(crate) fn move_to_blame(&mut self, blame: &Blame) {
        let finding = &self.shares[0].finding;
        self.label = match &finding.culprit {
            Some(word) => format!("compiled with `{word}`"),
            None => finding.label_in(&blame.label),
        };
        self.move_to(blame.span.clone());
    }

    /// Removes the shares that policy excused: those that `keep` rejects, and those that no longer
    /// affect anything. The diagnostic then stops pointing at places that only they had.
    pub(crate) fn narrow_shares(&mut self, mut keep: impl FnMut(&Share) -> bool) {
        if let Some(first) = self
            .affected
            .first()
            .filter(|first| first.kind == AffectedKind::Source)
        {
            self.place = Place::at(None, &first.path);
        }
        let left: FxHashSet<_> = self.affected.iter().collect();
        let is_gone = |share: &mut Share| {
            !keep(share)
                || share.affected().next().is_some()
                    && !share.affected().any(|item| left.contains(&item))
        };
        let mut sites: FxHashSet<Span> = self
            .shares
            .extract_if(.., is_gone)
            .filter_map(|share| share.site)
            .collect();
        self.shares
            .iter()
            .flat_map(|share| &share.site)
            .for_each(|site| _ = sites.remove(site));
        if let Some(first) = self.shares.first()
            && self
                .place
                .span
                .as_ref()
                .is_some_and(|span| sites.contains(span))
        {
            self.move_to(first.site.clone());
        }
        self.related
            .retain(|(span, _)| !sites.contains(span) && Some(span) != self.place.span.as_ref());
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Place {
    pub path: PathBuf,
    pub member: Option<String>,
    pub span: Option<Span>,
}

/// A source line to show for a finding in a binary, in the formats that require one.
#[derive(Debug, Clone)]
pub(crate) struct Anchor {
    pub path: PathBuf,
    pub line: usize,
}

impl Place {
    /// At `span` if there is one, else the whole of `path`.
    pub(crate) fn at(span: Option<Span>, path: &std::path::Path) -> Self {
        Self {
            path: span
                .as_ref()
                .map_or(path, |span| &span.source.path)
                .to_owned(),
            member: None,
            span,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Affected {
    pub kind: AffectedKind,
    /// A source file as the command names it, or a mangled symbol.
    pub name: String,
    pub path: PathBuf,
    /// The file in the package at `path`.
    pub member: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum AffectedKind {
    Compile,
    Link,
    Kernel,
    Function,
    Source,
}

impl Affected {
    pub(crate) fn is_function(&self) -> bool {
        matches!(self.kind, AffectedKind::Kernel | AffectedKind::Function)
    }

    pub(crate) fn display_name(&self) -> String {
        if self.is_function() {
            crate::binaries::demangle(&self.name)
        } else {
            self.name.clone()
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Fix {
    pub safety: Safety,
    pub edits: Vec<Edit>,
    /// The first affected command, before and after the fix.
    pub command: Option<Rewrite>,
    /// The step that makes the build notice the change.
    pub afterwards: Option<Step>,
    /// Whether the edits mend all of a generated build, which shows that only once it is generated again.
    pub is_whole: bool,
}

impl Fix {
    /// A corrected command that the user applies by hand.
    pub(crate) fn shown(command: Rewrite) -> Self {
        Self {
            safety: Safety::Shown,
            edits: Vec::new(),
            command: Some(command),
            afterwards: None,
            is_whole: false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Safety {
    /// Only adds or repairs line information in a hand-written file.
    Safe,
    /// Changes the generated code.
    Unsafe,
    /// The user must make the change by hand.
    Shown,
}
