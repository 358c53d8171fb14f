//! Computes the output of `echo` and `printf`. `None` stands for unknown output.

use super::expand::joined;
use crate::base::{EXPANSION_BYTES, Traced, Word};

/// Replaces escapes such as `\n`.
pub(super) fn unescaped(word: &Word) -> Option<Traced> {
    let mut text = Traced::default();
    let mut rest = word.as_str();
    while let Some((before, after)) = rest.split_once('\\') {
        word.part(before).append_to(&mut text);
        let code;
        (code, rest) = after.split_at_checked(1)?;
        text.push_plain(match code {
            "n" => "\n",
            "t" => "\t",
            "r" => "\r",
            "0" if !rest.starts_with(|c: char| c.is_ascii_digit()) => "\0",
            "\\" => code,
            _ => return None,
        });
    }
    word.part(rest).append_to(&mut text);
    Some(text)
}

pub(super) fn echo(arguments: &[Word]) -> Option<Traced> {
    let (options, words) = arguments.split_at(
        arguments
            .iter()
            .take_while(|word| is_echo_option(word))
            .count(),
    );
    let has = |letter| options.iter().any(|option| option.contains(letter));
    let mut text = joined(words, " ");
    if has('e') {
        text = unescaped(&text.into())?;
    }
    text.push_plain(if has('n') { "" } else { "\n" });
    Some(text)
}

fn is_echo_option(word: &Word) -> bool {
    word.len() > 1
        && word
            .strip_prefix('-')
            .is_some_and(|letters| letters.chars().all(|c| "neE".contains(c)))
}

/// Supports `%s`, `%d`, `%b` and `%%`.
pub(super) fn printf(arguments: &[Word]) -> Option<Traced> {
    let (format, values) = arguments[usize::from(arguments.first()? == "--")..].split_first()?;
    let format = Word::from(unescaped(format)?);
    let mut text = Traced::default();
    let mut values = values.iter();
    loop {
        let mut rest = format.as_str();
        let before = values.len();
        while let Some((plain, after)) = rest.split_once('%') {
            format.part(plain).append_to(&mut text);
            let code;
            (code, rest) = after.split_at_checked(1)?;
            let mut next = || values.next().cloned().unwrap_or_default();
            match code {
                "%" => text.push_plain(code),
                "s" => next().append_to(&mut text),
                "b" => text.push(&unescaped(&next())?),
                "d" | "i" => {
                    Some(next())
                        .filter(prints_unchanged_as_number)?
                        .append_to(&mut text);
                }
                _ => return None,
            }
        }
        format.part(rest).append_to(&mut text);
        if values.len() == 0 || values.len() == before || text.len() > EXPANSION_BYTES {
            return Some(text);
        }
    }
}

fn prints_unchanged_as_number(word: &Word) -> bool {
    !word.is_known()
        || word
            .parse::<i64>()
            .is_ok_and(|number| number.to_string() == word.as_str())
}
