//! Splits shell text into words and operators. Words are stored as byte ranges into the text.

use std::ops::Range;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Token {
    Word(WordSyntax),
    Operator(Operator),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Operator {
    /// `;` or a line end.
    End,
    Background,
    EndOfCase(ArmEnd),
    And,
    Or,
    Pipe,
    Open,
    Close,
    Redirect(Redirect),
}

/// What follows an arm of a `case`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum ArmEnd {
    Stop,
    RunNext,
    TestNext,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Redirect {
    Write,
    Append,
    /// `>&`, which is followed by a descriptor or a file.
    Duplicate,
    Read,
    HereString,
    /// The word that follows is the body.
    HereDocument {
        strips_tabs: bool,
    },
    /// Standard input from another descriptor.
    OtherInput,
    /// Another descriptor is written to a file.
    OtherOutput,
    /// Affects neither standard input, standard output nor a file.
    Other,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct WordSyntax {
    pub range: Range<usize>,
    /// Empty for a word without quotes or expansions, which is the common case.
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Part {
    pub kind: PartKind,
    /// The text, the parameter's name and operator, or the inner command.
    pub inner: Range<usize>,
    pub outer: Range<usize>,
    pub quoted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum PartKind {
    Text,
    Parameter,
    Command,
    Arithmetic,
    /// The `(a b)` of `NAME=(a b)`.
    Array,
    /// The inside of `$'...'`.
    Escaped,
    /// The body of a here-document whose delimiter has no quotes.
    Document,
    /// `<(...)`.
    ProcessOutput,
    /// `>(...)`.
    ProcessInput,
    /// A member of a sequence such as `{01..10}`.
    Number {
        value: i64,
        width: usize,
    },
    /// Syntax that is not modeled and runs no command, such as an extended pattern.
    Opaque,
}

#[derive(Debug)]
pub(crate) struct Unclosed {
    pub at: usize,
}

pub(crate) fn tokens(text: &str) -> Result<Vec<Token>, Unclosed> {
    let mut lexer = Lexer::new(text);
    lexer.tokens.reserve(text.len().min(4096) / 12);
    while let Some(token) = lexer.next()? {
        lexer.tokens.push(token);
    }
    Ok(lexer.tokens)
}

/// Parses all of `text` as one word. Whitespace and operators are treated as ordinary characters.
pub(crate) fn parts(text: &str) -> Result<WordSyntax, Unclosed> {
    Lexer::new(text).word(|_| false)
}

/// Parses text in which quotes are ordinary characters, such as the body of a here-document.
pub(crate) fn document(text: &str) -> Result<WordSyntax, Unclosed> {
    let mut lexer = Lexer::new(text);
    let mut parts = Vec::new();
    while !lexer.rest().is_empty() {
        let from = lexer.at;
        let length = memchr::memchr3(b'\\', b'$', b'`', lexer.rest());
        lexer.at += length.unwrap_or(lexer.rest().len());
        parts.push(text_part(from..lexer.at, true));
        match lexer.rest().first() {
            Some(b'\\') => lexer.escape(&mut parts, |c| "\\$`".contains(c)),
            Some(_) => parts.push(lexer.expansion(true)?),
            None => {}
        }
    }
    Ok(WordSyntax {
        range: 0..text.len(),
        parts,
    })
}

struct Lexer<'a> {
    text: &'a str,
    bytes: &'a [u8],
    at: usize,
    tokens: Vec<Token>,
    /// The here-documents that start after this line: the index of each delimiter's token.
    here_documents: Vec<usize>,
}

#[inline]
fn ends_word(byte: u8) -> bool {
    matches!(
        byte,
        b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>'
    )
}

impl<'a> Lexer<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            text,
            bytes: text.as_bytes(),
            at: 0,
            tokens: Vec::new(),
            here_documents: Vec::new(),
        }
    }

    fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    fn continuation(&self) -> Option<usize> {
        match self.rest() {
            [b'\\', b'\n', ..] => Some(2),
            [b'\\', b'\r', b'\n', ..] => Some(3),
            _ => None,
        }
    }

    /// Looks past line continuations. If whitespace follows, the word ends before the backslash, so
    /// `do\` is still a keyword.
    fn byte_after_continuations(&self) -> Option<u8> {
        let mut rest = self.rest();
        while let [b'\\', b'\n', after @ ..] | [b'\\', b'\r', b'\n', after @ ..] = rest {
            rest = after;
        }
        rest.first().copied()
    }

    fn skip_line(&mut self) {
        self.at += memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len());
    }

    fn skip_blanks(&mut self) {
        loop {
            match (self.rest(), self.continuation()) {
                (_, Some(length)) => self.at += length,
                ([b' ' | b'\t' | b'\r', ..], _) => self.at += 1,
                ([b'#', ..], _) => self.skip_line(),
                _ => return,
            }
        }
    }

    fn next(&mut self) -> Result<Option<Token>, Unclosed> {
        self.skip_blanks();
        if matches!(self.tokens.last(), Some(Token::Word(last)) if &self.bytes[last.range.clone()] == b"=~")
            && self
                .rest()
                .first()
                .is_some_and(|byte| !byte.is_ascii_whitespace())
        {
            return Ok(Some(Token::Word(
                self.word(|byte| byte.is_ascii_whitespace())?,
            )));
        }
        let (operator, length) = match self.rest() {
            [] => return Ok(None),
            [b'\n', ..] => {
                self.read_here_documents();
                (Operator::End, 1)
            }
            [b';', b';', b'&', ..] => (Operator::EndOfCase(ArmEnd::TestNext), 3),
            [b';', b';', ..] => (Operator::EndOfCase(ArmEnd::Stop), 2),
            [b';', b'&', ..] => (Operator::EndOfCase(ArmEnd::RunNext), 2),
            [b'<', b'(', ..] => return self.bracketed(PartKind::ProcessOutput, 1).map(Some),
            [b'>', b'(', ..] => return self.bracketed(PartKind::ProcessInput, 1).map(Some),
            [b'(', b'(', ..] if self.is_arithmetic() => {
                return self.bracketed(PartKind::Arithmetic, 0).map(Some);
            }
            [b'&', b'&', ..] => (Operator::And, 2),
            [b'|', b'|', ..] => (Operator::Or, 2),
            [b'|', b'&', ..] => (Operator::Pipe, 2),
            [b'&' | b'0'..=b'9', b'>' | b'<', ..] | [b'>' | b'<', ..] => {
                return Ok(Some(self.redirect()));
            }
            [b';', ..] => (Operator::End, 1),
            [b'&', ..] => (Operator::Background, 1),
            [b'|', ..] => (Operator::Pipe, 1),
            [b'(', ..] => (Operator::Open, 1),
            [b')', ..] => (Operator::Close, 1),
            _ => return Ok(Some(Token::Word(self.word(ends_word)?))),
        };
        self.at += length;
        Ok(Some(Token::Operator(operator)))
    }

    /// Whether the `((` here is closed by `))`. Otherwise it opens two subshells.
    fn is_arithmetic(&self) -> bool {
        // The search is short, so that a long run of brackets does not take quadratic time.
        const LONGEST: usize = 1024;
        let mut depth = 0;
        let rest = &self.rest()[1..];
        let end = rest.iter().take(LONGEST).position(|&byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0
        });
        end.is_some_and(|end| rest.get(end + 1) == Some(&b')'))
    }

    /// Reads brackets that follow `prefix` bytes as one part.
    fn bracketed_part(&mut self, kind: PartKind, prefix: usize) -> Result<Part, Unclosed> {
        let start = self.at;
        self.at += prefix;
        let inner = self.enclosed(b'(', b')')?;
        Ok(Part {
            kind,
            inner,
            outer: start..self.at,
            quoted: true,
        })
    }

    fn bracketed(&mut self, kind: PartKind, prefix: usize) -> Result<Token, Unclosed> {
        let part = self.bracketed_part(kind, prefix)?;
        Ok(Token::Word(WordSyntax {
            range: part.outer.clone(),
            parts: vec![part],
        }))
    }

    fn redirect(&mut self) -> Token {
        let descriptor = Some(self.bytes[self.at]).filter(|byte| !b"<>".contains(byte));
        self.at += usize::from(descriptor.is_some());
        let (redirect, length) = match self.rest() {
            [b'<', b'<', b'<', ..] => (Redirect::HereString, 3),
            [b'<', b'<', rest @ ..] => {
                self.here_documents.push(self.tokens.len() + 1);
                let strips_tabs = rest.starts_with(b"-");
                (
                    Redirect::HereDocument { strips_tabs },
                    2 + usize::from(strips_tabs),
                )
            }
            [b'<', b'&' | b'>', ..] => (Redirect::OtherInput, 2),
            [b'<', ..] => (Redirect::Read, 1),
            [_, b'>', ..] => (Redirect::Append, 2),
            [_, b'&', ..] => (Redirect::Duplicate, 2),
            [_, b'|', ..] => (Redirect::Write, 2),
            _ => (Redirect::Write, 1),
        };
        let is_input = self.bytes[self.at] == b'<';
        self.at += length;
        Token::Operator(Operator::Redirect(match (descriptor, is_input) {
            (None, _) | (Some(b'0'), true) | (Some(b'1' | b'&'), false) => redirect,
            _ if matches!(redirect, Redirect::Write | Redirect::Append) => Redirect::OtherOutput,
            _ => Redirect::Other,
        }))
    }

    /// Replaces the delimiter of each pending here-document with its body.
    fn read_here_documents(&mut self) {
        for index in std::mem::take(&mut self.here_documents) {
            let Some(Token::Word(word)) = self.tokens.get(index) else {
                continue;
            };
            let written = &self.text[word.range.clone()];
            let delimiter = written.replace(['"', '\'', '\\'], "");
            let first = self.bytes.len().min(self.at + 1);
            let mut body = first..self.bytes.len();
            while self.at < self.bytes.len() {
                self.at += 1;
                let start = self.at;
                self.skip_line();
                if self.text[start..self.at].trim() == delimiter {
                    body.end = start;
                    break;
                }
            }
            let mut part = text_part(body.clone(), true);
            if delimiter.len() == written.len() {
                part.kind = PartKind::Document;
            }
            self.tokens[index] = Token::Word(WordSyntax {
                range: body,
                parts: vec![part],
            });
        }
    }

    fn word(&mut self, ends: impl Fn(u8) -> bool) -> Result<WordSyntax, Unclosed> {
        let start = self.at;
        let mut parts = Vec::new();
        loop {
            let from = self.at;
            let special =
                |&byte: &u8| ends(byte) || matches!(byte, b'\\' | b'\'' | b'"' | b'$' | b'`');
            self.at += self
                .rest()
                .iter()
                .position(special)
                .unwrap_or(self.rest().len());
            let next = self.rest().first().copied();
            let opens_array = next == Some(b'(') && self.text[start..self.at].ends_with('=');
            if next == Some(b'(') && self.opens_pattern(start, from) {
                self.at -= 1;
                if from < self.at {
                    parts.push(text_part(from..self.at, false));
                }
                parts.push(self.bracketed_part(PartKind::Opaque, 1)?);
                continue;
            }
            let done = self.byte_after_continuations().is_none_or(&ends) && !opens_array;
            if from < self.at && !(done && from == start) {
                parts.push(text_part(from..self.at, false));
            }
            match next {
                _ if done => {
                    return Ok(WordSyntax {
                        range: start..self.at,
                        parts,
                    });
                }
                Some(b'(') => {
                    let open = self.at;
                    let inner = self.enclosed(b'(', b')')?;
                    parts.push(Part {
                        kind: PartKind::Array,
                        inner,
                        outer: open..self.at,
                        quoted: false,
                    });
                }
                Some(b'\\') => self.escape(&mut parts, |_| true),
                Some(b'\'') => {
                    let inner = self.enclosed(b'\'', b'\'')?;
                    parts.push(text_part(inner, true));
                }
                Some(b'"') => self.double_quoted(&mut parts)?,
                _ => parts.push(self.expansion(false)?),
            }
        }
    }

    /// Whether the `(` here belongs to an extended pattern such as `@(a|b)`. `!(a b)` is a command.
    fn opens_pattern(&self, word: usize, text: usize) -> bool {
        let is_command = || {
            let mut rest = self.rest().iter();
            rest.find(|byte| b" )".contains(byte)) != Some(&b')')
        };
        self.text[text..self.at].ends_with(['?', '*', '+', '@', '!'])
            && !(&self.text[word..self.at] == "!" && is_command())
    }

    fn escape(&mut self, parts: &mut Vec<Part>, escapable: impl Fn(char) -> bool) {
        if self.continuation().is_some() {
            while let Some(length) = self.continuation() {
                self.at += length;
            }
            return;
        }
        let range = match self.text[self.at + 1..].chars().next() {
            Some(c) if escapable(c) => self.at + 1..self.at + 1 + c.len_utf8(),
            _ => self.at..self.at + 1,
        };
        self.at = range.end;
        parts.push(text_part(range, true));
    }

    fn double_quoted(&mut self, parts: &mut Vec<Part>) -> Result<(), Unclosed> {
        let open = self.at;
        self.at += 1;
        loop {
            let length = self.rest().iter().position(|byte| b"\"\\$`".contains(byte));
            let from = self.at;
            self.at += length.ok_or(Unclosed { at: open })?;
            let closes = self.bytes[self.at] == b'"';
            if from < self.at || (closes && from == open + 1) {
                parts.push(text_part(from..self.at, true));
            }
            match self.bytes[self.at] {
                b'"' => {
                    self.at += 1;
                    return Ok(());
                }
                b'\\' => self.escape(parts, |c| "\"\\$`".contains(c)),
                _ => parts.push(self.expansion(true)?),
            }
        }
    }

    fn expansion(&mut self, quoted: bool) -> Result<Part, Unclosed> {
        let start = self.at;
        if self.bytes[start] == b'`' {
            let inner = self.enclosed(b'`', b'`')?;
            return Ok(Part {
                kind: PartKind::Command,
                inner,
                outer: start..self.at,
                quoted,
            });
        }
        self.at += 1;
        let name = self
            .rest()
            .iter()
            .take_while(|b| b.is_ascii_alphanumeric() || **b == b'_')
            .count();
        let (kind, inner) = match self.rest() {
            [b'(', b'(', ..] if self.is_arithmetic() => {
                (PartKind::Arithmetic, self.enclosed(b'(', b')')?)
            }
            [b'[', ..] => (PartKind::Arithmetic, self.enclosed(b'[', b']')?),
            [b'"', ..] if !quoted => (PartKind::Text, self.at..self.at),
            [b'\'', rest @ ..] if !quoted => {
                let mut is_escaped = false;
                let length = rest.iter().position(|&byte| {
                    let ends = byte == b'\'' && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                    ends
                });
                self.at += 2 + length.ok_or(Unclosed { at: start })?;
                (PartKind::Escaped, start + 2..self.at - 1)
            }
            [b'(', ..] => (PartKind::Command, self.enclosed(b'(', b')')?),
            [b'{', ..] => (PartKind::Parameter, self.enclosed(b'{', b'}')?),
            [
                b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-',
                ..,
            ] => {
                self.at += 1;
                (PartKind::Parameter, start + 1..self.at)
            }
            _ if name == 0 => (PartKind::Text, start..self.at),
            _ => {
                self.at += name;
                (PartKind::Parameter, start + 1..self.at)
            }
        };
        Ok(Part {
            kind,
            inner,
            outer: start..self.at,
            quoted: quoted || kind == PartKind::Escaped,
        })
    }

    /// Skips bracketed or quoted text and returns the range of its contents.
    fn enclosed(&mut self, open: u8, close: u8) -> Result<Range<usize>, Unclosed> {
        let start = self.at;
        let mut depth = 1;
        let mut quote = None;
        self.at += 1;
        while let Some(&byte) = self.bytes.get(self.at) {
            self.at += 1;
            match quote {
                _ if byte == b'\\' && open != b'\'' && quote != Some(b'\'') => self.at += 1,
                Some(mark) if mark == byte => quote = None,
                Some(_) => {}
                None if byte == close && depth == 1 => return Ok(start + 1..self.at - 1),
                None if byte == close => depth -= 1,
                None if byte == open => depth += 1,
                None if open == b'('
                    && byte == b'#'
                    && self.bytes[self.at - 2].is_ascii_whitespace() =>
                {
                    self.skip_line()
                }
                None if open != close && matches!(byte, b'"' | b'\'') => quote = Some(byte),
                None => {}
            }
        }
        Err(Unclosed { at: start })
    }
}

pub(super) fn text_part(range: Range<usize>, quoted: bool) -> Part {
    Part {
        kind: PartKind::Text,
        inner: range.clone(),
        outer: range,
        quoted,
    }
}
