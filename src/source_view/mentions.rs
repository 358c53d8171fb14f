//! Finds the device addresses in the lines of a log.

use crate::base::{decoded, file_name, shortened};
use regex::bytes::regex;
use std::borrow::Cow;

const NO_NAME: &str =
    "this form has no function and offset; find them, and pass `--at NAME+OFFSET`";

pub(super) struct AddressMention {
    /// Where in the line the source position belongs.
    pub end: usize,
    pub form: Form,
    pub name: String,
    pub offset: u64,
    /// What the log says that the instruction did.
    pub access: Option<LoggedAccess>,
    /// The file's name and the line, if the log has them. The name is then that of an inlined function.
    pub line: Option<(String, u64)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LoggedAccess {
    Read,
    Write,
    Atomic,
}

impl LoggedAccess {
    fn named(word: &[u8]) -> Option<Self> {
        match &*word.to_ascii_lowercase() {
            b"read" => Some(Self::Read),
            b"write" => Some(Self::Write),
            b"atomic" => Some(Self::Atomic),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// compute-sanitizer prints only device addresses in this form. They count from the start of a section.
    Sanitizer,
    /// The same in its XML.
    Xml,
    /// An address that lacks its function's name or its offset, with the way to get them.
    Incomplete(&'static str),
    /// `NAME+OFFSET` with nothing else on its line.
    Alone,
    /// `NAME+OFFSET` in other text, where it can be host code.
    InText,
    /// cuda-gdb's `<NAME+OFFSET>`, with the absolute address that it printed before.
    Symbol(Option<u64>),
    /// A frame in cuda-gdb, whose `offset` is an absolute address. In a caller, that follows the call.
    Frame { is_caller: bool },
}

impl Form {
    pub(super) fn is_sanitizers(self) -> bool {
        matches!(self, Self::Sanitizer | Self::Xml)
    }
}

impl AddressMention {
    fn new(end: usize, form: Form, name: String, offset: u64) -> Self {
        Self {
            end,
            form,
            name,
            offset,
            access: None,
            line: None,
        }
    }

    fn incomplete(why: &'static str, address: u64) -> Self {
        Self::new(0, Form::Incomplete(why), String::new(), address)
    }

    pub(super) fn shown(&self) -> String {
        let name = shortened(&self.name, 200);
        let offset = self.offset;
        match self.form {
            Form::Incomplete(_) => format!("{offset:#x}"),
            Form::Frame { .. } => format!("{offset:#x} in {name}"),
            _ => format!("{name}+{offset:#x}"),
        }
    }
}

/// Remembers what earlier lines say about the next ones.
#[derive(Default)]
pub(super) struct LogScanner {
    /// The function that cuda-gdb's last `disassemble` named.
    disassembled: String,
    access: Option<LoggedAccess>,
    xml: XmlScanner,
}

/// What the sanitizer's XML has said about the current frame.
#[derive(Default)]
struct XmlScanner {
    access: Option<LoggedAccess>,
    function: Option<String>,
    has_line: bool,
    is_in_host_stack: bool,
}

impl LogScanner {
    pub(super) fn find(&mut self, line: &[u8]) -> Vec<AddressMention> {
        if line.trim_ascii().is_empty() || regex!(r"Host Frame:").is_match(line) {
            return Vec::new();
        }
        let in_xml = self.xml.find(line);
        if !in_xml.is_empty() {
            return in_xml;
        }
        if let Some(found) =
            regex!(r"(?-u)^Dump of assembler code for function (.*):\s*$").captures(line)
        {
            self.disassembled = decoded(&found[1]).into_owned();
        }
        let mut mentions = in_text(line, &self.disassembled);
        let announced = self.access.take();
        if let Some(found) =
            regex!(r"(?-u)={9} (?:Invalid|Uninitialized) __\w+__ (?:memory )?(\w+) of size")
                .captures(line)
        {
            self.access = LoggedAccess::named(&found[1]);
        }
        if let [mention] = &mut mentions[..]
            && mention.form == Form::Sanitizer
        {
            let race = regex!(r"(?-u)\b(Read|Write) (?:access|Thread \S+) at ").captures(line);
            mention.access = race.map_or(announced, |race| LoggedAccess::named(&race[1]));
        }
        mentions
    }
}

impl XmlScanner {
    /// An element can be anywhere in a line, because CI systems add prefixes and formatters join lines.
    fn find(&mut self, line: &[u8]) -> Vec<AddressMention> {
        let elements = regex!(r"(?-u)<(/?\w+)>([^<]*)").captures_iter(line);
        elements
            .filter_map(|found| self.element(&found[1], &found[2], found.get_match().start()))
            .collect()
    }

    /// `start` is where the element begins in its line.
    fn element(&mut self, tag: &[u8], text: &[u8], start: usize) -> Option<AddressMention> {
        match tag {
            b"hostStack" => self.is_in_host_stack = true,
            b"/hostStack" => self.is_in_host_stack = false,
            b"direction" => self.access = LoggedAccess::named(text),
            b"/where" | b"/record" | b"/frame" => {
                self.access = None;
                self.function = None;
                self.has_line = false;
            }
            b"line" => self.has_line = true,
            b"func" => {
                let name = quick_xml::escape::unescape(&decoded(text)).map(Cow::into_owned);
                self.function = name.ok();
            }
            b"pc" if !self.is_in_host_stack && !self.has_line => {
                let offset = number(text)?;
                let Some(name) = self.function.take() else {
                    return Some(AddressMention::incomplete(NO_NAME, offset));
                };
                let mention = AddressMention::new(start, Form::Xml, name, offset);
                return Some(AddressMention {
                    access: self.access,
                    ..mention
                });
            }
            _ => {}
        }
        None
    }
}

fn in_text(line: &[u8], disassembled: &str) -> Vec<AddressMention> {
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
            None if name.is_empty() && matches!(form, Form::Symbol(_)) => disassembled.to_owned(),
            None if name.is_empty() && is_sanitizer => decoded(before).into_owned(),
            None => decoded(name).into_owned(),
        };
        let Some(offset) = digits.and_then(|digits| number(digits.as_bytes())) else {
            continue;
        };
        if name.is_empty() {
            continue;
        }
        let mut mention = AddressMention::new(end, form, name, offset);
        let after = &after[..after.len().min(4096)];
        if let Some(position) = regex!(r"(?-u)^>? in ([^\[\r\n]*):(\d+)").captures(after) {
            // A frame is a caller already.
            if !is_sanitizer || regex!(r"Device Frame:").is_match(line) {
                continue;
            }
            mention.end += position.get_match().end();
            let file = file_name(&decoded(&position[1])).to_owned();
            mention.line = Some((file, number(&position[2]).unwrap_or(0)));
        }
        mentions.push(mention);
    }
    if mentions.is_empty() {
        mentions
            .extend(without_plus(line.trim_ascii_end(), is_sanitizer).or_else(|| incomplete(line)));
    }
    mentions
}

fn incomplete(line: &[u8]) -> Option<AddressMention> {
    const OF_DRIVER: &str =
        "the driver prints no offsets; pass the core dump that it wrote, in place of this log";
    let of_driver = regex!(r"(?-u)coredump: +#\d+\s+(0x[[:xdigit:]]+)");
    let other = regex!(r"(?-u)(?:={9} +(?:at|Device Frame:) .*|triggered at PC )(0x[[:xdigit:]]+)");
    if let Some(found) = of_driver.captures(line) {
        return Some(AddressMention::incomplete(OF_DRIVER, number(&found[1])?));
    }
    let found = other.captures(line)?;
    if regex!(r"(?-u)\.\w+:\d+").is_match(&line[found.get_match().start()..]) {
        return None;
    }
    Some(AddressMention::incomplete(NO_NAME, number(&found[1])?))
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
    Some(AddressMention::new(end, form, name, number(&found["at"])?))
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
