//! Findings and unchecked inputs as one flat list, for the formats that CI systems read.

use super::step;
use super::{Paths, change, human, inert, with_position};
use crate::base::{Position, Span, Unchecked, shortened};
use crate::check::{Analysis, Diagnostic};
use crate::rules::Severity;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

/// Used as the rule id for what could not be checked.
pub(crate) const UNCHECKED: &str = "could-not-check";

pub(crate) struct Annotation<'a> {
    pub rule: &'static str,
    pub severity: Severity,
    pub path: String,
    pub line: Option<usize>,
    pub region: Option<Region>,
    /// One line, free of control characters.
    pub message: String,
    /// Further lines of the same kind.
    pub details: Vec<String>,
    /// Unique in a run, and unchanged if lines move, the checkout moves or a message is reworded.
    pub fingerprint: String,
    /// `None` for what could not be checked.
    pub finding: Option<&'a Diagnostic<'a>>,
}

/// The end is exclusive.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    pub start: Position,
    pub end: Position,
}

impl Region {
    pub(crate) fn of(span: &Span) -> Self {
        Self {
            start: span.position(),
            end: span.source.position(span.end),
        }
    }
}

pub(crate) fn annotations<'a>(analysis: &'a Analysis, paths: &Paths) -> Vec<Annotation<'a>> {
    let mut fingerprints = Fingerprints {
        base: paths.base.to_string_lossy().into(),
        seen: Default::default(),
    };
    let mut annotations = Vec::new();
    for found in &analysis.diagnostics {
        annotations.push(Annotation::finding(found, paths, &mut fingerprints));
    }
    for gap in &analysis.coverage.unchecked {
        annotations.push(Annotation::unchecked(gap, paths, &mut fingerprints));
    }
    annotations
}

impl<'a> Annotation<'a> {
    fn finding(found: &'a Diagnostic, paths: &Paths, fingerprints: &mut Fingerprints) -> Self {
        let place = &found.place;
        let own = paths.show_member(&place.path, place.member.as_deref());
        let region = place.span.as_ref().map(Region::of);
        // A CI service cannot show a file outside the checkout.
        let anchor = found
            .anchor
            .as_ref()
            .filter(|anchor| anchor.path.starts_with(&paths.base));
        let message = if anchor.is_some() || place.member.is_some() {
            format!("{} (in {own})", human::headline(found))
        } else {
            human::headline(found)
        };
        let mut identity = vec![found.rule().id().to_owned(), own, found.identity.key()];
        identity.push(place.span.as_ref().map_or("", Span::text).to_owned());
        identity.extend(found.build.name.clone());
        let mut details = human::remarks(found, paths);
        if let Some(text) = change::describe(found, paths) {
            details.extend(text.lines().map(str::to_owned));
        }
        let rule = found.rule().id();
        Self {
            rule,
            severity: found.severity,
            path: paths.show(anchor.map_or(&place.path, |anchor| &anchor.path)),
            line: region
                .map(|region| region.start.line)
                .or(anchor.map(|anchor| anchor.line)),
            region,
            message: shortened(&inert(&message), 500),
            details,
            fingerprint: fingerprints.next(&identity),
            finding: Some(found),
        }
    }

    fn unchecked(item: &Unchecked, paths: &Paths, fingerprints: &mut Fingerprints) -> Self {
        let gap = &item.error;
        let path = paths.show(&gap.path);

        Self {
            rule: UNCHECKED,
            severity: Severity::Warning,
            line: gap.line,
            region: None,
            message: format!(
                "could not check: {}",
                shortened(&inert(&step::explanation(item)), 500)
            ),
            details: step::run_advice(item)
                .map(|advice| format!("help: {}", inert(&advice)))
                .into_iter()
                .collect::<Vec<_>>(),
            fingerprint: fingerprints.next(&[
                UNCHECKED,
                path.as_str(),
                &format!("{:?}", gap.reason),
            ]),
            path,
            finding: None,
        }
    }

    /// `file:line:column`, as far as it is known.
    pub(crate) fn location(&self) -> String {
        let column = self.region.map(|region| region.start.column);
        with_position(inert(&self.path).into_owned(), self.line, column)
    }

    pub(crate) fn full_text(&self) -> String {
        self.details
            .iter()
            .fold(self.message.clone(), |text, line| text + "\n" + line)
    }
}

struct Fingerprints {
    base: String,
    /// Annotations with the same key get different fingerprints by their order.
    seen: FxHashMap<String, usize>,
}

impl Fingerprints {
    fn next(&mut self, parts: &[impl std::borrow::Borrow<str>]) -> String {
        let key = parts.join("\0").replace(&self.base, "");
        let count = self.seen.entry(key.clone()).or_default();
        *count += 1;
        Sha256::digest(format!("{key}\0{count}"))
            .iter()
            .take(16)
            .map(|byte| format!("{byte:02x}"))
            .collect()
    }
}
