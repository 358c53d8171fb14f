//! Parses nvcc options, using the table in `rules/data/nvcc-options.yaml`.

use super::{ArgumentStream, Flag};
use crate::base::Word;
use crate::gpu::Version;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::sync::LazyLock;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct OptionTable {
    switches: Vec<(String, String)>,
    valued: Vec<(String, String)>,
    absent_until: FxHashMap<String, Version>,
}

pub(crate) struct Spec {
    /// The long name, without dashes.
    pub name: String,
    pub takes_value: bool,
    pub absent_until: Option<Version>,
}

static BY_SPELLING: LazyLock<FxHashMap<String, Spec>> = LazyLock::new(|| {
    let table: OptionTable =
        crate::base::yaml::embedded(include_str!("../../../rules/data/nvcc-options.yaml"));
    let mut specs = FxHashMap::default();
    for (rows, takes_value) in [(&table.switches, false), (&table.valued, true)] {
        for (long, short) in rows {
            for spelling in [format!("--{long}"), format!("-{short}")] {
                let spec = Spec {
                    name: long.clone(),
                    takes_value,
                    absent_until: table.absent_until.get(long).copied(),
                };
                specs.insert(spelling, spec);
            }
        }
    }
    specs
});

/// Whether `word` is an option whose value is the next word.
pub(crate) fn takes_value(word: &str) -> bool {
    word.starts_with('-') && BY_SPELLING.get(word).is_some_and(|spec| spec.takes_value)
}

pub(crate) struct ParsedOption {
    pub spec: &'static Spec,
    pub word: Word,
    /// The option's value. For an option that takes no value, this is the option itself.
    pub value: Word,
    pub value_is_separate: bool,
}

/// Reads the option that starts with `word`. Returns `word` as the error if the option is unknown
/// or its value is missing.
pub(crate) fn parse(word: Word, arguments: &mut ArgumentStream) -> Result<ParsedOption, Word> {
    let (name, attached) = word.split_once('=').unzip();
    let name = name.unwrap_or(&word);
    let (spec, value) = match (BY_SPELLING.get(name), word.as_bytes()) {
        (Some(spec), _) if spec.takes_value => (spec, attached.map(|value| word.part(value))),
        (Some(spec), _) if attached.is_none() => (spec, Some(word.clone())),
        // Only these options take a value with no separator. This is why nvcc reads the typo
        // `-linfo` as the library `info`.
        (
            None,
            [b'-', b'I' | b'D' | b'U' | b'L' | b'l' | b'O', ..] | [b'-', b't', b'0'..=b'9', ..],
        ) => (&BY_SPELLING[&word[..2]], Some(word.slice(2..word.len()))),
        _ => return Err(word),
    };
    let value_is_separate = value.is_none();
    match value.or_else(|| arguments.value()) {
        Some(value) => Ok(ParsedOption {
            spec,
            word,
            value,
            value_is_separate,
        }),
        None => Err(word),
    }
}

impl ParsedOption {
    pub(crate) fn flag(&self) -> Flag {
        let mut flag = Flag::from(self.word.clone());
        if self.value_is_separate {
            flag.extent.push(self.value.clone());
            flag.word = self.value.clone();
        }
        flag
    }

    /// Splits a pass-through list such as `-Xptxas -v,-O0` into flags. Each flag's extent includes
    /// one separator, so that the list stays valid if a fix deletes the flag.
    pub(crate) fn members(&self) -> Vec<Flag> {
        let list = &self.value;
        let separates = |c: char| c == ',' || c == '"' || c.is_whitespace();
        let members: Vec<Word> = list.pieces(separates).collect();
        let mut flags = Vec::with_capacity(members.len());
        for (index, member) in members.iter().enumerate() {
            let range = list.locate(member).unwrap_or_default();
            let extent = match (members.len(), index) {
                (1, _) => self.flag().extent,
                (_, 0) => vec![list.slice(range.start..list.ceil_char_boundary(range.end + 1))],
                _ => vec![list.slice(list.floor_char_boundary(range.start - 1)..range.end)],
            };
            flags.push(Flag {
                word: member.clone(),
                extent,
            });
        }
        flags
    }
}
