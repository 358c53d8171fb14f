//! Finds the device addresses in one line of a log.

use crate::base::{decoded, shortened};
use regex::bytes::regex;

pub(super) struct AddressMention {
    /// Where in the line the source position belongs.
    pub end: usize,
    pub form: Form,
    pub name: String,
    pub offset: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// compute-sanitizer prints only device addresses in this form. They count from the start of a section.
    Sanitizer,
    /// `NAME+OFFSET` with nothing else on its line.
    Alone,
    /// `NAME+OFFSET` in other text, where it can be host code.
    InText,
    /// cuda-gdb's `<NAME+OFFSET>`, with the absolute address that it printed before.
    Symbol(Option<u64>),
    /// A frame in cuda-gdb, whose `offset` is an absolute address. In a caller, that follows the call.
    Frame { is_caller: bool },
}

impl AddressMention {
    pub(super) fn shown(&self) -> String {
        let name = shortened(&self.name, 200);
        let offset = self.offset;
        match self.form {
            Form::Frame { .. } => format!("{offset:#x} in {name}"),
            _ => format!("{name}+{offset:#x}"),
        }
    }
}

/// `disassembled` is the function that cuda-gdb's last `disassemble` named.
pub(super) fn find(line: &[u8], disassembled: &mut String) -> Vec<AddressMention> {
    if let Some(found) =
        regex!(r"(?-u)^Dump of assembler code for function (.*):\s*$").captures(line)
    {
        *disassembled = decoded(&found[1]).into_owned();
    }
    if regex!(r"Host Frame:").is_match(line) {
        return Vec::new();
    }
    let is_sanitizer = regex!(r"(?-u)={9} .*(\bat |Device Frame:)").is_match(line);
    let mut mentions = Vec::new();
    let mut from = 0;
    let offsets = regex!(r"(?-u)\+(0x[[:xdigit:]]+|\d+)\b| \+ (\d+) in section\b");
    for found in offsets.captures_iter(line) {
        let whole = found.get_match();
        let digits = found.get(1).or(found.get(2));
        let before = &line[from..whole.start()];
        let after = &line[whole.end()..];
        from = whole.end();
        let (lead, name) = split_name(before);
        let (end, form) = if is_sanitizer {
            (from, Form::Sanitizer)
        } else if lead.ends_with(b"<") && after.starts_with(b">") {
            let absolute = regex!(r"(?-u)(0x[[:xdigit:]]+) <$").captures(lead);
            (
                from + 1,
                Form::Symbol(absolute.and_then(|found| number(&found[1]))),
            )
        } else if found.get(2).is_some() {
            (
                digits.map_or(from, |digits| digits.end()),
                Form::Symbol(None),
            )
        } else if whole.start() == before.len()
            && matches!(lead.trim_ascii(), b"" | b"void" | b"\xef\xbb\xbf")
            && after.trim_ascii().is_empty()
        {
            (from, Form::Alone)
        } else {
            (from, Form::InText)
        };
        let name = match regex!(r"(?-u)\[clone (.*)\] ").captures(lead) {
            Some(clone) => decoded(split_name(&clone[1]).1).into_owned(),
            None if name.is_empty() && matches!(form, Form::Symbol(_)) => disassembled.clone(),
            None if name.is_empty() && is_sanitizer => decoded(before).into_owned(),
            None => decoded(name).into_owned(),
        };
        let has_position =
            regex!(r"(?-u)^>? in [^\[\r\n]*:\d+").is_match(&after[..after.len().min(4096)]);
        let offset = digits.and_then(|digits| number(digits.as_bytes()));
        if let Some(offset) = offset
            && !name.is_empty()
            && !has_position
        {
            mentions.push(AddressMention {
                end,
                form,
                name,
                offset,
            });
        }
    }
    if mentions.is_empty() {
        mentions.extend(without_plus(line.trim_ascii_end(), is_sanitizer));
    }
    mentions
}

/// The forms of older sanitizers, and cuda-gdb's frames.
fn without_plus(line: &[u8], is_sanitizer: bool) -> Option<AddressMention> {
    let (found, form) = if is_sanitizer {
        let older =
            regex!(r"(?-u)\bat (?<at>0x[[:xdigit:]]+) in (?<name>.*?)(?<rest> \[\d+ hazards\]|)$");
        let frame = regex!(r"(?-u)Device Frame: ?(?<name>.*) \[(?<at>0x[[:xdigit:]]+)\](?<rest>)$");
        (
            older.captures(line).or_else(|| frame.captures(line))?,
            Form::Sanitizer,
        )
    } else {
        let frame = regex!(
            r"(?-u)^(#(?<depth>\d+) +)?(?<at>0x[[:xdigit:]]+) in (?<name>.*?)(<<<.*>>>)? \(\)(?<rest>)$"
        );
        let exception =
            regex!(r"(?-u)triggered at PC (?<at>0x[[:xdigit:]]+) +(?<name>\S.*)(?<rest>)$");
        let found = frame.captures(line).or_else(|| exception.captures(line))?;
        let is_caller = found
            .name("depth")
            .is_some_and(|depth| depth.as_bytes() != b"0");
        (found, Form::Frame { is_caller })
    };
    let has_position = regex!(r"(?-u):\d+[:)]").is_match(&found["name"]);
    let end = found.name("rest")?.start();
    let name = decoded(split_name(&found["name"]).1).into_owned();
    if has_position {
        return None;
    }
    Some(AddressMention {
        end,
        form,
        name,
        offset: number(&found["at"])?,
    })
}

fn number(text: &[u8]) -> Option<u64> {
    let text = str::from_utf8(text).ok()?;
    text.strip_prefix("0x")
        .map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16))
        .ok()
}

/// Splits off the name that `text` ends with. Spaces are part of it only inside brackets.
fn split_name(text: &[u8]) -> (&[u8], &[u8]) {
    let mut start = text.strip_suffix(b" const").unwrap_or(text).len();
    let mut depth = 0usize;
    while let Some((&last, rest)) = text[..start].split_last() {
        match last {
            b')' | b'>' | b']' | b'}' => depth += 1,
            b'(' | b'<' | b'[' | b'{' if depth > 0 => depth -= 1,
            b':' if depth == 0 && !rest.ends_with(b":") && text.get(start) != Some(&b':') => break,
            b' ' if rest.ends_with(b"operator") => {}
            _ if depth > 0 || last.is_ascii_alphanumeric() || b"_$:.~".contains(&last) => {}
            _ => break,
        }
        start -= 1;
    }
    text.split_at(if depth == 0 { start } else { text.len() })
}
