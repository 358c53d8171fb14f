//! Text that records its position in the source file, and helpers for strings and paths.

mod source;
mod traced;
mod word;

pub(crate) use source::{Edit, Position, Source, Span};
pub(crate) use traced::{Traced, UNKNOWN};
pub(crate) use word::Word;

/// `PATH_MAX` on Linux.
pub(crate) const LONGEST_PATH: usize = 4096;

/// Decodes UTF-8 and replaces invalid bytes. Several times faster on ASCII than `from_utf8_lossy`.
pub(crate) fn decoded(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

/// Formats a count, as in `1 kernel` or `2 kernels`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Formats a list, as in `a, b, c and 4 more`.
pub(crate) fn listed<T: ToString>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items
        .by_ref()
        .take(most)
        .map(|item| item.to_string())
        .collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Removes the middle of text that is longer than `most` characters.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    let length = text.chars().count();
    if length <= most {
        return text.to_owned();
    }
    let head: String = text.chars().take(most * 2 / 3).collect();
    let tail: String = text.chars().skip(length - most / 3).collect();
    format!("{head}…{tail}")
}

/// Whether `line` ends with a `mark` that is not escaped by another `mark`.
pub(crate) fn ends_escaped(line: &str, mark: u8) -> bool {
    line.trim_end_matches('\r')
        .bytes()
        .rev()
        .take_while(|&byte| byte == mark)
        .count()
        % 2
        == 1
}

/// The last component of a Unix or Windows path.
pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The extension of a Unix or Windows path, or an empty string.
pub(crate) fn extension(path: &str) -> &str {
    file_name(path)
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension)
}

/// Quotes a word for a POSIX shell. Ordinary flags and paths are left unquoted.
pub(crate) fn quoted(word: &str) -> std::borrow::Cow<'_, str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_./=,:+@%".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''")).into()
}

/// Resolves `path` against `directory`. A Windows drive path is absolute on every system.
pub(crate) fn resolve(directory: &std::path::Path, path: &str) -> std::path::PathBuf {
    match path.as_bytes() {
        [_, b':', b'\\' | b'/', ..] => path.into(),
        _ => path_clean::clean(directory.join(path)),
    }
}

/// Returns `; did you mean X?` if a name in `known` is similar to `word`, or else an empty string.
pub(crate) fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let scored = known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(word, name), name));
    let best = scored
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    best.map_or(String::new(), |(_, name)| {
        format!("; did you mean `{name}`?")
    })
}
