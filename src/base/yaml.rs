//! Parses YAML, so that callers do not depend on the YAML library.

use super::Source;
use crate::base::{Error, Result, YAML_DEPTH};
use serde::de::DeserializeOwned;
use std::sync::Arc;

/// Parses a table that is embedded at build time. The tests load every table, so this cannot fail.
pub(crate) fn embedded<T: DeserializeOwned>(yaml: &'static str) -> T {
    serde_yaml::from_str(yaml).expect("the tables under rules/ are valid")
}

/// Parses a user's document. An empty document gives the default value.
pub(crate) fn parse<T: DeserializeOwned + Default>(source: &Arc<Source>) -> Result<T> {
    let yaml = &source.text;
    let at = |offset| Some(source.span(offset..offset));
    let mut depth = 0usize;
    let too_deep = yaml.bytes().position(|byte| {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > YAML_DEPTH
    });
    if let Some(offset) = too_deep {
        return Err(Error::limit("the nesting of brackets", YAML_DEPTH).at(at(offset)));
    }
    serde_yaml::from_str::<Option<T>>(yaml)
        .map(Option::unwrap_or_default)
        .map_err(|error| {
            let message = error.to_string();
            let location = error.location();
            let place = location
                .as_ref()
                .map(|at| format!(" at line {} column {}", at.line(), at.column()));
            let message = place.map_or(message.clone(), |place| message.replacen(&place, "", 1));
            Error::usage(message).at(at(location.map_or(0, |at| at.index())))
        })
}

/// A scalar with its position and its original text, so that `12.10` does not become `12.1`.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Scalar {
    pub text: String,
    /// The memory address of the text in the document. `None` if escapes or folding changed it.
    address: Option<usize>,
}

impl Scalar {
    /// The byte range of the scalar in the document that it was parsed from.
    pub(crate) fn range_in(&self, yaml: &str) -> std::ops::Range<usize> {
        let start = self
            .address
            .and_then(|address| address.checked_sub(yaml.as_ptr().addr()));
        let start = start.or_else(|| yaml.find(&self.text));
        start.map_or(0..0, |start| start..start + self.text.len())
    }
}

impl<'de> serde::Deserialize<'de> for Scalar {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ScalarVisitor;
        impl<'de> serde::de::Visitor<'de> for ScalarVisitor {
            type Value = Scalar;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a single value")
            }

            fn visit_str<E>(self, text: &str) -> Result<Scalar, E> {
                Ok(Scalar {
                    text: text.to_owned(),
                    address: None,
                })
            }

            fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Scalar, E> {
                Ok(Scalar {
                    text: text.to_owned(),
                    address: Some(text.as_ptr().addr()),
                })
            }
        }
        deserializer.deserialize_str(ScalarVisitor)
    }
}
