//! A regular expression from a table of data.

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;
use std::borrow::Cow;
use std::sync::OnceLock;

/// It is compiled when it is first used, because most runs need few. An empty one matches nothing.
#[derive(Debug, Deserialize, Default)]
#[serde(from = "String")]
pub(crate) struct Pattern(String, OnceLock<Regex>);

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self(text, OnceLock::new())
    }
}

impl Pattern {
    fn compiled(&self) -> &Regex {
        let compile = || RegexBuilder::new(&self.0).unicode(false).build();
        self.1
            .get_or_init(|| compile().expect("the tests compile every pattern"))
    }

    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.is_in_bytes(text.as_bytes())
    }

    pub(crate) fn is_in_bytes(&self, bytes: &[u8]) -> bool {
        !self.0.is_empty() && self.compiled().is_match(bytes)
    }

    pub(crate) fn removed_from<'b>(&self, bytes: &'b [u8]) -> Cow<'b, [u8]> {
        if self.0.is_empty() {
            return bytes.into();
        }
        self.compiled().replace_all(bytes, b"")
    }

    /// `template` with the groups of the first match in place of `$1` and the like.
    pub(crate) fn expanded(&self, text: &str, template: &str) -> Option<String> {
        let found = self.compiled().captures(text.as_bytes())?;
        let mut bytes = Vec::new();
        found.expand(template.as_bytes(), &mut bytes);
        String::from_utf8(bytes).ok()
    }
}
