//! Reads a log. For `why`, it also names the causes that the profiler or the sanitizer printed in it.

use super::Loaded;
use super::item::Item;
use crate::base::{Error, Result, yaml};
use crate::builds::systems::log;
use aho_corasick::AhoCorasick;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use std::collections::BTreeSet;
use std::io::{self, Read};
use std::sync::LazyLock;

/// The comment at the top of the table explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct ToolMessage {
    texts: Vec<String>,
    cause: String,
    step: String,
    #[serde(default)]
    is_fallback: bool,
}

static MESSAGES: LazyLock<Vec<ToolMessage>> =
    LazyLock::new(|| yaml::embedded(include_str!("../../rules/data/tool-messages.yaml")));

/// Passes a stream on, and notes which of the table's texts it has.
struct MessageFinder<R> {
    stream: R,
    search: AhoCorasick,
    /// The end of what was read, where a text may have started.
    recent: Vec<u8>,
    found: BTreeSet<usize>,
}

impl<R: Read> Read for MessageFinder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.recent.extend_from_slice(&buffer[..count]);
        let matches = self.search.find_overlapping_iter(&self.recent);
        self.found
            .extend(matches.map(|found| found.pattern().as_usize()));
        self.recent.drain(
            ..self
                .recent
                .len()
                .saturating_sub(self.search.max_pattern_len()),
        );
        Ok(count)
    }
}

pub(super) fn read_log(item: &Item, loaded: &mut Loaded) -> Result<()> {
    let loader = loaded.loader;
    let folder = loader.folder_of(item.path);
    if loader.purpose != super::LoadPurpose::Explaining {
        return loaded.add(log::read(
            item.path,
            item.stream()?,
            folder,
            loader.context(),
        ));
    }
    let texts: Vec<(usize, &String)> = MESSAGES
        .iter()
        .enumerate()
        .flat_map(|(row, message)| message.texts.iter().map(move |text| (row, text)))
        .collect();
    let mut finder = MessageFinder {
        stream: DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .build(item.stream()?),
        search: AhoCorasick::new(texts.iter().map(|(_, text)| text)).map_err(Error::damaged)?,
        recent: Vec::new(),
        found: BTreeSet::new(),
    };
    let build = log::read(item.path, &mut finder, folder, loader.context());
    let rows: BTreeSet<usize> = finder.found.iter().map(|&text| texts[text].0).collect();
    for (position, message) in rows.into_iter().map(|row| &MESSAGES[row]).enumerate() {
        if !message.is_fallback || position == 0 && !build.compiles_cuda() {
            let error = Error::unknown(&message.cause).in_file(item.path);
            loaded
                .coverage
                .cannot_check(error.settled_only_by(message.step.as_str()));
        }
    }
    loaded.add(build)
}
