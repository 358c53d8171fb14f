//! The simple forms of `grep` and `sed`. Anything else gives `None`.

use crate::base::limits::EXPANSION_BYTES;
use crate::shell::Outcome;
use regex::{Regex, RegexBuilder};

/// The letters of the options, if all are among `known`, and the other arguments.
fn options<'a>(arguments: &[&'a str], known: &str) -> Option<(String, Vec<&'a str>)> {
    let (options, operands): (Vec<&str>, _) =
        arguments.iter().partition(|word| word.starts_with('-'));
    let letters: String = options.iter().map(|option| &option[1..]).collect();
    letters
        .chars()
        .all(|letter| known.contains(letter))
        .then_some((letters, operands))
}

/// In POSIX's basic syntax, a backslash gives `(`, `+` and their kin the meaning that it takes away elsewhere.
fn compile(pattern: &str, is_extended: bool) -> Option<Regex> {
    const LARGEST_AUTOMATON: usize = 1 << 16;
    let (mut translated, mut characters) = (String::new(), pattern.chars());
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

/// The pattern of `find -regex`, whose syntax is the basic one but for `+` and `?`.
pub fn whole_path(pattern: &str) -> Option<Regex> {
    compile(&format!(r"^\({pattern}\)$"), false).filter(|_| !pattern.contains(['+', '?']))
}

pub fn grep(arguments: &[&str], input: &str) -> Option<Outcome> {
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

/// Scripts of one `s` command each.
pub fn sed(arguments: &[&str], input: &str) -> Option<Outcome> {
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
        let (pattern, template) = (
            compile(pattern, letters.contains(['r', 'E']))?,
            template(replacement)?,
        );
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

/// sed's replacement, as the regex crate spells it.
fn template(replacement: &str) -> Option<String> {
    let (mut template, mut characters) = (String::new(), replacement.chars());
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
