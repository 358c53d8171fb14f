//! Emulates simple uses of `grep` and `sed`. Unsupported uses return `None`.

use crate::base::EXPANSION_BYTES;
use crate::shell::Outcome;
use regex::{Regex, RegexBuilder};

/// Returns the option letters and the other arguments, or `None` if a letter is not in `known`.
fn options<'a>(arguments: &[&'a str], known: &str) -> Option<(String, Vec<&'a str>)> {
    let (options, operands): (Vec<&str>, _) =
        arguments.iter().partition(|word| word.starts_with('-'));
    let letters: String = options.iter().map(|option| &option[1..]).collect();
    if !letters.chars().all(|letter| known.contains(letter)) {
        return None;
    }
    Some((letters, operands))
}

/// Translates a POSIX regular expression. In the basic syntax, the characters `(){}|+?` are special
/// only after a backslash. In the extended syntax, it is the opposite.
fn compile(pattern: &str, is_extended: bool) -> Option<Regex> {
    const LARGEST_AUTOMATON: usize = 1 << 16;
    let mut translated = String::new();
    let mut characters = pattern.chars();
    while let Some(first) = characters.next() {
        let is_escaped = first == '\\';
        let character = if is_escaped {
            characters.next()?
        } else {
            first
        };
        if is_escaped && character.is_alphanumeric() {
            return None;
        }
        if is_escaped != (!is_extended && "(){}|+?".contains(character)) {
            translated.push('\\');
        }
        translated.push(character);
    }
    RegexBuilder::new(&translated)
        .size_limit(LARGEST_AUTOMATON)
        .build()
        .ok()
}

/// Compiles the pattern of `find -regex`. Its syntax is the basic one except for `+` and `?`, so
/// patterns with these characters are not supported.
pub(crate) fn whole_path(pattern: &str) -> Option<Regex> {
    if pattern.contains(['+', '?']) {
        return None;
    }
    compile(&format!(r"^\({pattern}\)$"), false)
}

/// The result of `expr TEXT : PATTERN`: the first group, or else the length of the match.
pub(super) fn match_at_start(pattern: &str, text: &str) -> Option<String> {
    // POSIX prefers the longest alternative, and the crate prefers the first.
    if pattern.contains(r"\|") || pattern.starts_with('*') {
        return None;
    }
    let pattern = compile(&format!("^{}", pattern.trim_start_matches('^')), false)?;
    let group = usize::from(pattern.captures_len() > 1);
    let found = pattern
        .captures(text)
        .and_then(|found| found.get(group))
        .map_or("", |found| found.as_str());
    Some(if group == 1 {
        found.to_owned()
    } else {
        found.chars().count().to_string()
    })
}

pub(crate) fn grep(arguments: &[&str], input: &str) -> Option<Outcome> {
    let (letters, operands) = options(arguments, "vcqiEFe")?;
    let [pattern] = *operands else { return None };
    let has = |letter| letters.contains(letter);
    let folded = |text: &str| {
        if has('i') {
            text.to_ascii_lowercase()
        } else {
            text.to_owned()
        }
    };
    let pattern = if has('F') {
        regex::escape(pattern)
    } else {
        pattern.to_owned()
    };
    let pattern = compile(&folded(&pattern), has('E') || has('F'))?;
    let lines: Vec<&str> = input
        .lines()
        .filter(|line| pattern.is_match(&folded(line)) != has('v'))
        .collect();
    let text = match (has('q'), has('c')) {
        (true, _) => String::new(),
        (_, true) => format!("{}\n", lines.len()),
        _ => lines.iter().map(|line| format!("{line}\n")).collect(),
    };
    Some(Outcome {
        status: Some(!lines.is_empty()).into(),
        ..Outcome::printing(text)
    })
}

/// Supports only scripts that consist of one `s` command.
pub(crate) fn sed(arguments: &[&str], input: &str) -> Option<Outcome> {
    let (letters, scripts) = options(arguments, "nrEe")?;
    let is_quiet = letters.contains('n');
    if scripts.len() != letters.matches('e').count().max(1) || (is_quiet && scripts.len() > 1) {
        return None;
    }
    let mut text = input.to_owned();
    for script in scripts {
        let delimiter = script.strip_prefix('s')?.chars().next()?;
        let ["s", pattern, replacement, flags] = *script.split(delimiter).collect::<Vec<_>>()
        else {
            return None;
        };
        let largest_result = (text.len() + 1).saturating_mul(replacement.len() + 1);
        if flags.replacen('g', "", 1) != (if is_quiet { "p" } else { "" })
            || largest_result > EXPANSION_BYTES
        {
            return None;
        }
        let pattern = compile(pattern, letters.contains(['r', 'E']))?;
        let template = template(replacement)?;
        let lines = text
            .lines()
            .filter(|line| !is_quiet || pattern.is_match(line));
        let limit = usize::from(!flags.contains('g'));
        text = lines
            .map(|line| format!("{}\n", pattern.replacen(line, limit, &template)))
            .collect();
    }
    Some(Outcome::printing(text))
}

/// Converts a sed replacement to the syntax of the `regex` crate.
fn template(replacement: &str) -> Option<String> {
    let mut template = String::new();
    let mut characters = replacement.chars();
    while let Some(first) = characters.next() {
        match (
            first == '\\',
            if first == '\\' {
                characters.next()?
            } else {
                first
            },
        ) {
            (false, '&') => template.push_str("${0}"),
            (true, group @ '0'..='9') => template.extend(['$', '{', group, '}']),
            (true, letter) if letter.is_alphabetic() => return None,
            (_, '$') => template.push_str("$$"),
            (_, character) => template.push(character),
        }
    }
    Some(template)
}
