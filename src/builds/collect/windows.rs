//! Splits a Windows command line into the commands that it runs.

use crate::base::{Traced, Word, extension};
use crate::shell::double_quoted_words;
use crate::toolchain::{Program, program_name};

pub(crate) fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'\\' | b'/', ..] if letter.is_ascii_alphabetic())
}

fn is_cmd(program: &str) -> bool {
    program_name(program).eq_ignore_ascii_case("cmd")
}

fn is_executable(path: &str) -> bool {
    extension(path).eq_ignore_ascii_case("exe")
}

/// Whether a generator wrote this command for Windows.
pub(crate) fn is_command(text: &str) -> bool {
    let mut words = text
        .split_ascii_whitespace()
        .map(|word| word.trim_matches('"'));
    let first = words.next().unwrap_or_default();
    has_drive(first)
        || is_cmd(first)
        || text.contains('\\')
            && (is_executable(first)
                || first.contains('\\')
                    && !first.ends_with('\\')
                    && Program::named(first).is_some()
                || words.any(|word| has_drive(word) && word.contains('\\')))
}

/// The commands of a line that Windows starts directly. Only `cmd /C` has operators and variables.
pub(crate) fn commands(line: &Word) -> Vec<Vec<Word>> {
    let words = with_whole_program(double_quoted_words(line));
    let switch = line
        .split_ascii_whitespace()
        .find(|word| word.eq_ignore_ascii_case("/c"));
    let Some(switch) = switch else {
        return vec![words];
    };
    if !words.first().is_some_and(|first| is_cmd(first)) {
        return vec![words];
    }
    let inner = line[line.offset_of(switch) + switch.len()..].trim();
    let unquoted = inner
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    cmd_line(&line.part(unquoted.unwrap_or(inner)))
}

/// The commands of a line that cmd.exe reads.
pub(crate) fn cmd_line(line: &Word) -> Vec<Vec<Word>> {
    let words = double_quoted_words(line);
    let mut commands = split_at_operators(&words);
    for words in &mut commands {
        for word in words.iter_mut() {
            expand_variable(word);
        }
        // CMake runs the steps around a link in a second cmd.exe.
        if matches!(words.as_slice(), [program, _, _, ..] if is_cmd(program)) {
            let inner = double_quoted_words(&words[2]);
            *words = [&inner, &words[3..]].concat();
        }
        if matches!(words.as_slice(), [cd, switch, ..] if cd == "cd" && switch.eq_ignore_ascii_case("/d"))
        {
            words.remove(1);
        }
    }
    let commands = commands.iter().flat_map(|words| split_at_operators(words));
    commands.collect()
}

pub(crate) fn split_at_operators(words: &[Word]) -> Vec<Vec<Word>> {
    let is_argument = |word: &&Word| !word.trim_start_matches(['1', '2']).starts_with('>');
    words
        .split(|word| matches!(word.as_str(), "&&" | "&" | "||" | "|"))
        .map(|words| words.iter().take_while(is_argument).cloned().collect())
        .collect()
}

/// The value of `%NAME%` is unknown.
fn expand_variable(word: &mut Word) {
    if let Some((before, rest)) = word.split_once('%')
        && let Some((_, after)) = rest.rsplit_once('%')
    {
        let mut text = Traced::default();
        word.part(before).append_to(&mut text);
        text.push(&Traced::unknown(word.span()));
        word.part(after).append_to(&mut text);
        *word = text.into();
    }
}

/// Joins a program's path that has spaces and no quotes. Windows tries each longer prefix of the
/// line until one is a program.
fn with_whole_program(mut words: Vec<Word>) -> Vec<Word> {
    let is_program = |path: &str| is_executable(path) || Program::named(path).is_some();
    if !words.first().is_some_and(|first| has_drive(first)) {
        return words;
    }
    let last = words
        .iter()
        .enumerate()
        .take_while(|(at, word)| *at == 0 || !word.starts_with(['-', '/']) && !has_drive(word))
        .position(|(_, word)| word.contains(['\\', '/']) && is_program(word));
    for piece in words.drain(1..=last.unwrap_or(0)).collect::<Vec<_>>() {
        words[0].append(" ", &piece);
    }
    words
}

/// Quotes a word for cmd.exe and PowerShell.
pub(crate) fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || r"-_./\=,:+@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    // Only the backslashes before a quote are special.
    let escaped = regex::regex!(r#"(\\*)("|\z)"#).replace_all(word, |found: &regex::Captures| {
        format!(
            "{0}{0}{1}",
            &found[1],
            if found[2].is_empty() { "" } else { "\\\"" }
        )
    });
    format!("\"{escaped}\"")
}
