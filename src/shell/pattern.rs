//! Matches text against a shell pattern, in which a backslash quotes the next character.

/// Returns `None` if the pattern has a part that is not modeled.
pub(super) fn matches(pattern: &str, text: &str) -> Option<bool> {
    if pattern.contains('(')
        && ["?(", "*(", "+(", "@(", "!("]
            .iter()
            .any(|group| pattern.contains(group))
    {
        return None;
    }
    let mut pattern = pattern;
    let mut text = text;
    // After a mismatch, it is enough to retry from the most recent `*`.
    let mut star = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            pattern = rest;
            star = Some((rest, text));
            continue;
        }
        let mut characters = text.chars();
        let rest = match characters.next() {
            None => return Some(pattern.is_empty()),
            Some(character) => step(pattern, character)?,
        };
        if let Some(rest) = rest {
            pattern = rest;
            text = characters.as_str();
            continue;
        }
        let Some((after, start)) = star else {
            return Some(false);
        };
        pattern = after;
        text = &start[start.chars().next()?.len_utf8()..];
        star = Some((pattern, text));
    }
}

/// Like `matches`, for `[[` and `case`. There a pattern can have a group such as `@(a|b)`.
pub(super) fn matches_in_test(pattern: &str, text: &str) -> Option<bool> {
    const MOST_CHOICES: usize = 8;
    if !pattern.contains("@(") {
        return matches(pattern, text);
    }
    let group = regex::regex!(r"^([^()\[\\]*)@\(([^()\[\\]*)\)([^()]*)$");
    let Some((_, [start, choices, end])) = group.captures(pattern).map(|found| found.extract())
    else {
        return matches(pattern, text);
    };
    if choices.split('|').count() > MOST_CHOICES {
        return None;
    }
    for choice in choices.split('|') {
        if matches(&format!("{start}{choice}{end}"), text)? {
            return Some(true);
        }
    }
    Some(false)
}

/// The rest of the pattern, if its first element matches `character`.
fn step(pattern: &str, character: char) -> Option<Option<&str>> {
    let mut rest = pattern.chars();
    let holds = match rest.next() {
        None => false,
        Some('?') => true,
        Some('\\') => rest.next().unwrap_or('\\') == character,
        Some('[') if rest.as_str().contains(']') => return bracket(rest.as_str(), character),
        Some(literal) => literal == character,
    };
    if !holds {
        return Some(None);
    }
    Some(Some(rest.as_str()))
}

fn bracket(pattern: &str, character: char) -> Option<Option<&str>> {
    let inverted = pattern.strip_prefix(['!', '^']);
    let start = inverted.unwrap_or(pattern);
    let mut rest = start;
    let mut holds = false;
    while !rest.starts_with(']') || rest.len() == start.len() {
        if let Some(class) = rest.strip_prefix("[:") {
            let name;
            (name, rest) = class.split_once(":]")?;
            holds |= match name {
                "space" => character.is_whitespace(),
                "blank" => matches!(character, ' ' | '\t'),
                "digit" => character.is_ascii_digit(),
                "alpha" => character.is_alphabetic(),
                "alnum" => character.is_alphanumeric(),
                "upper" => character.is_uppercase(),
                "lower" => character.is_lowercase(),
                _ => return None,
            };
            continue;
        }
        let mut characters = rest.strip_prefix('\\').unwrap_or(rest).chars();
        let low = characters.next()?;
        let is_range =
            characters.as_str().starts_with('-') && !characters.as_str().starts_with("-]");
        let high = if is_range { characters.nth(1)? } else { low };
        holds |= (low..=high).contains(&character);
        rest = characters.as_str();
    }
    if holds == inverted.is_some() {
        return Some(None);
    }
    Some(Some(&rest[1..]))
}
