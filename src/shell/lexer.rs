//! Splits shell text into words and operators. Words are stored as byte ranges into the text.

use std::ops::Range;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Token {
    Word(WordSyntax),
    Operator(Operator),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Operator {
    /// `;`, `&` or a line end.
    End,
    EndOfCase,
    And,
    Or,
    Pipe,
    Open,
    Close,
    Redirect(Redirect),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Redirect {
    Write,
    Append,
    /// Any redirection other than standard output.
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
}

#[derive(Debug)]
pub(crate) struct Unclosed {
    pub at: usize,
}

pub(crate) fn tokens(text: &str) -> Result<Vec<Token>, Unclosed> {
    let mut lexer = Lexer {
        text,
        bytes: text.as_bytes(),
        at: 0,
        here_documents: Vec::new(),
    };
    let mut tokens = Vec::with_capacity(text.len().min(4096) / 12);
    while let Some(token) = lexer.next()? {
        tokens.push(token);
    }
    Ok(tokens)
}

/// Parses all of `text` as one word. Whitespace and operators are treated as ordinary characters.
pub(crate) fn parts(text: &str) -> Result<WordSyntax, Unclosed> {
    Lexer {
        text,
        bytes: text.as_bytes(),
        at: 0,
        here_documents: Vec::new(),
    }
    .word(|_| false)
}

struct Lexer<'a> {
    text: &'a str,
    bytes: &'a [u8],
    at: usize,
    /// The delimiters of the here-documents that start after this line.
    here_documents: Vec<&'a str>,
}

#[inline]
fn ends_word(byte: u8) -> bool {
    matches!(
        byte,
        b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>'
    )
}

impl<'a> Lexer<'a> {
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
        let (operator, length) = match self.rest() {
            [] => return Ok(None),
            [b'\n', ..] => {
                self.skip_here_documents();
                (Operator::End, 1)
            }
            [b';', b';', ..] => (Operator::EndOfCase, 2),
            [b'&', b'&', ..] => (Operator::And, 2),
            [b'|', b'|', ..] => (Operator::Or, 2),
            [b'|', b'&', ..] => (Operator::Pipe, 2),
            [b'&' | b'0'..=b'9', b'>' | b'<', ..] | [b'>' | b'<', ..] => {
                return self.redirect().map(Some);
            }
            [b';' | b'&', ..] => (Operator::End, 1),
            [b'|', ..] => (Operator::Pipe, 1),
            [b'(', ..] => (Operator::Open, 1),
            [b')', ..] => (Operator::Close, 1),
            _ => return Ok(Some(Token::Word(self.word(ends_word)?))),
        };
        self.at += length;
        Ok(Some(Token::Operator(operator)))
    }

    fn redirect(&mut self) -> Result<Token, Unclosed> {
        let length = 1 + self.rest()[1..]
            .iter()
            .take(3)
            .take_while(|b| b"<>&|".contains(b))
            .count();
        let operator = &self.text[self.at..self.at + length];
        self.at += length;
        if self.rest().starts_with(b"(") {
            let start = self.at;
            let inner = self.enclosed(b'(', b')')?;
            let outer = start..self.at;
            let part = Part {
                kind: PartKind::Command,
                inner,
                outer: outer.clone(),
                quoted: true,
            };
            return Ok(Token::Word(WordSyntax {
                range: outer,
                parts: vec![part],
            }));
        }
        if operator == "<<" {
            self.at += usize::from(self.rest().starts_with(b"-"));
            self.skip_blanks();
            let start = self.at;
            let delimiter = self.word(ends_word)?.range;
            self.here_documents
                .push(self.text[delimiter].trim_matches(['"', '\'', '\\']));
            self.at = start;
        }
        Ok(Token::Operator(Operator::Redirect(match operator {
            ">" | "1>" | ">|" | "&>" | ">&" => Redirect::Write,
            ">>" | "1>>" | "&>>" => Redirect::Append,
            _ => Redirect::Other,
        })))
    }

    fn skip_here_documents(&mut self) {
        for delimiter in std::mem::take(&mut self.here_documents) {
            while self.at < self.bytes.len() {
                self.at += 1;
                let start = self.at;
                self.skip_line();
                if self.text[start..self.at].trim() == delimiter {
                    break;
                }
            }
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
            [b'(', b'(', ..] => (PartKind::Arithmetic, self.enclosed(b'(', b')')?),
            [b'(', ..] => (PartKind::Command, self.enclosed(b'(', b')')?),
            [b'{', ..] => (PartKind::Parameter, self.enclosed(b'{', b'}')?),
            [b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'$' | b'!', ..] => {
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
            quoted,
        })
    }

    /// Skips bracketed or quoted text and returns the range of its contents.
    fn enclosed(&mut self, open: u8, close: u8) -> Result<Range<usize>, Unclosed> {
        let start = self.at;
        let (mut depth, mut quote) = (1, None);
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
                None if open != close && matches!(byte, b'"' | b'\'') => quote = Some(byte),
                None => {}
            }
        }
        Err(Unclosed { at: start })
    }
}

fn text_part(range: Range<usize>, quoted: bool) -> Part {
    Part {
        kind: PartKind::Text,
        inner: range.clone(),
        outer: range,
        quoted,
    }
}
