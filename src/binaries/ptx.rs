//! Scans PTX text for functions, their `.loc` directives and calls, and the `.file` table.
//!
//! A library can contain hundreds of megabytes of PTX, so instructions are not parsed. The scanner
//! finds the end of each function by matching braces outside comments, and then searches the body
//! for the words `.loc` and `call`. A match counts only if it is a whole word (unlike `.local`) and
//! is not in a comment. The `.file` directives come after the code, so file numbers are resolved at
//! the end. An unclosed block or an undefined file number means that the text is truncated.

use super::{Contents, Function, NameBudget, SourceFile, damaged};
use crate::base::{Result, decoded};
use crate::gpu::{Arch, Code};
use memchr::memmem::Finder;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::ops::Range;

const HEAD_BYTES: usize = 64 << 10;

/// Returns the operands of `.target` if the text starts like PTX: `.version` and then `.target`,
/// with optional comments.
fn target(bytes: &[u8]) -> Option<&[u8]> {
    let mut rest = &bytes[..bytes.len().min(HEAD_BYTES)];
    rest = rest.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(rest);
    let mut versioned = false;
    loop {
        rest = rest.trim_ascii_start();
        let is_block = rest.starts_with(b"/*");
        let terminator: &[u8] = if is_block { b"*/" } else { b"\n" };
        let (line, after) =
            rest.split_at(memchr::memmem::find(rest, terminator)? + terminator.len());
        match line.strip_prefix(b".target") {
            Some(list) if versioned => return Some(list),
            Some(_) => return None,
            None if line.starts_with(b".version") => versioned = true,
            None if line.starts_with(b"/") => {}
            None => return None,
        }
        rest = after;
    }
}

pub(crate) fn is_ptx(bytes: &[u8]) -> bool {
    target(bytes).is_some()
}

/// Whether this is finished PTX with a kernel. A compiler's own templates are not.
pub(super) fn is_module(bytes: &[u8]) -> bool {
    let has_kernel = |contents: Contents| contents.functions.iter().any(|function| function.kernel);
    arch(bytes).is_ok() && contents(bytes, &NameBudget::for_file(bytes)).is_ok_and(has_kernel)
}

fn targets(bytes: &[u8]) -> Result<Vec<String>> {
    let list = decoded(target(bytes).ok_or_else(|| damaged("the PTX has no `.target` directive"))?);
    let names = list.split('/').take(1).flat_map(|list| list.split(','));
    Ok(names.map(|name| name.trim().to_owned()).collect())
}

pub(crate) fn arch(bytes: &[u8]) -> Result<Arch> {
    let code = targets(bytes)?.iter().find_map(|name| Code::parse(name));
    code.map(|code| code.arch)
        .ok_or_else(|| damaged("the PTX `.target` has no architecture"))
}

pub(crate) fn contents(bytes: &[u8], budget: &NameBudget) -> Result<Contents> {
    let debug = targets(bytes)?.iter().any(|name| name == "debug");
    let mut scan = scan(bytes, budget)?;
    if !scan.whole {
        return Err(damaged(
            "the PTX ends inside a function or before its `.file` directives",
        ));
    }
    for function in &mut scan.functions {
        function.debug = debug;
        let mut files = function.files.iter().map(|&file| &scan.files[file]);
        if function.rows > 0 && files.all(SourceFile::is_placeholder) {
            function.rows = 0;
            function.unit_has_lines = false;
        }
    }
    Ok(Contents {
        has_ptx_text: scan.line_bytes > 0,
        functions: scan.functions,
        files: scan.files,
        line_bytes: scan.line_bytes,
        ..Contents::default()
    })
}

#[derive(Default)]
pub(crate) struct Scan {
    pub functions: Vec<Function>,
    files: Vec<SourceFile>,
    whole: bool,
    line_bytes: usize,
}

/// The state of one scan.
struct PtxScanner<'a> {
    text: &'a [u8],
    budget: &'a NameBudget,
    scan: Scan,
    /// The file numbers that each function's `.loc` directives use.
    used: Vec<BTreeSet<u64>>,
    numbered: FxHashMap<u64, usize>,
    /// The comments in the most recent block that contain `.loc` or `call`, in order.
    comments: Vec<Range<usize>>,
    finders: [Finder<'static>; 2],
}

/// Scans PTX text. Also accepts the PTX embedded in a cubin, where lines end with NUL.
pub(crate) fn scan(text: &[u8], budget: &NameBudget) -> Result<Scan> {
    let finders = [".loc", "call"].map(Finder::new);
    let mut scanner = PtxScanner {
        text,
        budget,
        scan: Scan::default(),
        used: Vec::new(),
        numbered: FxHashMap::default(),
        comments: Vec::new(),
        finders,
    };
    let mut whole = scanner.directives().is_some();
    budget.check()?;
    let mut scan = scanner.scan;
    let numbered = scanner.numbered;
    let has_lines = scan.functions.iter().any(|function| function.rows > 0);
    let called: FxHashSet<&str> = scan
        .functions
        .iter()
        .flat_map(|function| &function.external_callees)
        .map(|name| &**name)
        .collect();
    let defined: FxHashMap<Box<str>, usize> = (scan.functions.iter().enumerate())
        .filter(|(_, function)| called.contains(&*function.mangled))
        .map(|(at, function)| (function.mangled.clone(), at))
        .collect();
    for (function, used) in scan.functions.iter_mut().zip(scanner.used) {
        function.unit_has_lines = has_lines;
        function.files = used
            .iter()
            .filter_map(|number| numbered.get(number).copied())
            .collect();
        whole &= function.files.len() == used.len();
        let names = &mut function.external_callees;
        names.sort_unstable();
        names.dedup();
        let local = names.iter().filter_map(|name| defined.get(name));
        function.callees = local.copied().collect();
        names.retain(|name| !defined.contains_key(name));
    }
    Ok(Scan { whole, ..scan })
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$%".contains(byte)
}

fn numbers(text: &[u8]) -> impl Iterator<Item = u64> {
    text.split(|byte| !byte.is_ascii_digit())
        .filter_map(|digits| str::from_utf8(digits).ok()?.parse().ok())
}

impl PtxScanner<'_> {
    fn spend(&self, bytes: usize) -> Option<()> {
        self.budget.spend(bytes).ok()
    }

    fn line_end(&self, at: usize) -> usize {
        memchr::memchr2(b'\n', 0, &self.text[at..]).map_or(self.text.len(), |length| at + length)
    }

    fn word_end(&self, at: usize) -> usize {
        let rest = self.text[at..].iter();
        at + rest.take_while(|byte| is_in_name(byte)).count()
    }

    /// Returns the end of the comment that starts at `at`. A slash that starts no comment is
    /// skipped.
    fn comment_end(&self, at: usize) -> usize {
        match self.text.get(at + 1) {
            Some(b'/') => self.line_end(at),
            Some(b'*') => memchr::memmem::find(&self.text[at + 2..], b"*/")
                .map_or(self.text.len(), |length| at + length + 4),
            _ => at + 1,
        }
    }

    /// Adds a directive's line to the size of the line information, and returns the line's end.
    fn take_line(&mut self, start: usize) -> usize {
        let before = self.text[..start].iter().rev();
        let indentation = before
            .take_while(|&&byte| byte == b' ' || byte == b'\t')
            .count();
        let end = self.line_end(start);
        self.scan.line_bytes += indentation + end + 1 - start;
        end
    }

    /// Returns the next name and its end, skipping attributes and lists in parentheses.
    fn name(&self, mut at: usize) -> Option<(Box<str>, usize)> {
        loop {
            at = match self.text.get(at)? {
                b'.' => self.word_end(at + 1),
                b'(' => at + memchr::memchr(b')', &self.text[at..])?,
                b';' | b'{' => return None,
                byte if is_in_name(byte) => break,
                _ => at + 1,
            };
        }
        let end = self.word_end(at);
        Some((decoded(&self.text[at..end]).into(), end))
    }

    /// Returns the end of the block that opens at `at`, or `None` if the block is not closed.
    fn block_end(&mut self, mut at: usize) -> Option<usize> {
        let mut depth = 0usize;
        self.comments.clear();
        loop {
            at += memchr::memchr3(b'{', b'}', b'/', &self.text[at..])?;
            // Fast path: nvcc empties the comments of the PTX in a fatbin, and a library can
            // contain a million empty comments.
            if self.text[at..].starts_with(b"//\n") {
                at += 3;
                continue;
            }
            let end = match self.text[at] {
                b'/' => self.comment_end(at),
                _ => at + 1,
            };
            let is_inside = |finder: &Finder| finder.find(&self.text[at..end]).is_some();
            match self.text[at] {
                b'{' => depth += 1,
                b'}' if depth == 1 => return Some(end),
                b'}' => depth -= 1,
                // Only a comment that contains a keyword can be mistaken for code.
                _ if self.finders.iter().any(is_inside) => {
                    self.spend(size_of::<Range<usize>>())?;
                    self.comments.push(at..end);
                }
                _ => {}
            }
            at = end;
        }
    }

    /// Reads the top-level directives. Returns `None` if the text is truncated or the budget is
    /// exceeded.
    fn directives(&mut self) -> Option<()> {
        let mut at = 0;
        while let Some(length) = self.text[at..]
            .iter()
            .position(|byte| b"./{}\"".contains(byte))
        {
            let start = at + length;
            let end = self.word_end(start + 1);
            at = match (self.text[start], &self.text[start + 1..end]) {
                (b'}', _) => return None,
                (b'{', _) => self.block_end(start)?,
                (b'/', _) => self.comment_end(start),
                (b'"', _) => self.line_end(start),
                (_, keyword @ (b"entry" | b"func")) => self.function(end, keyword == b"entry")?,
                (_, b"file") => self.file(start)?,
                (_, b"section") => {
                    let end = self.block_end(end + memchr::memchr(b'{', &self.text[end..])?)?;
                    self.scan.line_bytes += end - start;
                    end
                }
                _ => end,
            };
        }
        Some(())
    }

    /// Reads `.file N "path"`, which may be followed by a timestamp and a size.
    fn file(&mut self, start: usize) -> Option<usize> {
        let end = self.take_line(start);
        self.spend(size_of::<SourceFile>() + end - start)?;
        let mut fields = self.text[start..end].splitn(3, |&byte| byte == b'"');
        let number = fields.next().and_then(|field| numbers(field).next());
        if let (Some(number), Some(path), Some(rest)) = (number, fields.next(), fields.next()) {
            self.numbered.insert(number, self.scan.files.len());
            let size = numbers(rest)
                .nth(1)
                .filter(|&size| size > 0 && rest.trim_ascii_start().starts_with(b","));
            self.scan.files.push(SourceFile {
                path: decoded(path).replace(r"\\", r"\"),
                size,
                modified: None,
                last_line: 0,
            });
        }
        Some(end)
    }

    /// Reads a function declaration or definition, starting after `.entry` or `.func`.
    fn function(&mut self, at: usize, kernel: bool) -> Option<usize> {
        let (mangled, after_name) = self.name(at)?;
        let start = after_name + memchr::memchr2(b'{', b';', &self.text[after_name..])?;
        if self.text[start] == b';' {
            return Some(start);
        }
        let end = self.block_end(start)?;
        self.spend(size_of::<Function>() + mangled.len())?;
        // Shorten the text, so that no search in the body continues past the end of the function.
        let whole = self.text;
        self.text = &whole[..end];
        let read = self.body(Function::new(mangled, kernel), start..end);
        self.text = whole;
        read.map(|()| end)
    }

    fn body(&mut self, mut function: Function, Range { start, end }: Range<usize>) -> Option<()> {
        let mut used = BTreeSet::new();
        let mut at = start;
        while let Some(found) = self.keyword(0, at..end) {
            at = self.take_line(found);
            let mut fields = numbers(&self.text[found..at]);
            if let (Some(file), Some(1..)) = (fields.next(), fields.next()) {
                function.rows = function.rows.saturating_add(1);
                if used.insert(file) {
                    self.spend(size_of_val(&file))?;
                }
            }
        }
        at = start;
        while let Some((callee, after)) = self
            .keyword(1, at..end)
            .and_then(|found| self.name(found + "call".len()))
        {
            if function.external_callees.last() != Some(&callee) {
                self.spend(size_of_val(&callee) + callee.len())?;
                function.external_callees.push(callee);
            }
            at = after;
        }
        self.scan.functions.push(function);
        self.used.push(used);
        Some(())
    }

    /// Finds the next keyword in `range` that is a whole word and is not in a comment. `finder` is
    /// 0 for `.loc` and 1 for `call`.
    fn keyword(&self, finder: usize, range: Range<usize>) -> Option<usize> {
        let finder = &self.finders[finder];
        let is_alone = |at: usize| {
            let after = self.text.get(at + finder.needle().len());
            !is_in_name(&self.text[at - 1]) && !after.is_some_and(is_in_name)
        };
        finder
            .find_iter(&self.text[range.clone()])
            .map(|at| range.start + at)
            .find(|&at| is_alone(at) && !self.is_in_comment(at))
    }

    fn is_in_comment(&self, at: usize) -> bool {
        let next = self.comments.partition_point(|comment| comment.end <= at);
        matches!(self.comments.get(next), Some(comment) if comment.contains(&at))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_lookalikes_are_not_directives() {
        let text = ".entry a() {\n.local .b8 x;\n// .loc 1 2 3 }\n/* .loc 1 2 3 */ call.uni (r), b, (p);\n}\n.func (.param .b32 r) b() {\n.loc 1 7 1\n}\n.file 1 \"k.cu\", 5, 60\n";
        let scan = scan(text.as_bytes(), &NameBudget::for_file(text.as_bytes())).unwrap();
        let found: Vec<_> = scan
            .functions
            .iter()
            .map(|function| {
                (
                    &*function.mangled,
                    function.rows,
                    function.callees.as_slice(),
                )
            })
            .collect();
        assert_eq!(found, [("a", 0, &[1][..]), ("b", 1, &[])]);
        assert!(scan.whole && scan.files[0].size == Some(60));
    }
}
