//! Parses `build.ninja` and expands the command of each build statement.

use crate::base::{
    EXPANSION_BYTES, Error, Files, MAKE_NESTING, MAKE_WORK, Reason, Result, Traced, Word, quoted,
    resolve,
};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

type Bindings = FxHashMap<String, Word>;

/// One `build` statement.
pub(crate) struct Edge {
    pub outputs: Vec<Word>,
    pub command: Word,
    /// The response file that ninja writes before it runs the command.
    pub response: Option<(PathBuf, Word)>,
}

#[derive(Default)]
pub(crate) struct Manifest {
    pub edges: Vec<Edge>,
    /// The files that make the generator run again when they change.
    pub generator_inputs: Vec<PathBuf>,
    /// The files that end in the middle of a line. Ninja rejects them, so they are truncated.
    pub cut: Vec<PathBuf>,
}

struct ManifestReader<'a> {
    path: &'a Path,
    directory: &'a Path,
    files: &'a Files,
    rules: FxHashMap<String, Rc<Bindings>>,
    manifest: Manifest,
    work: usize,
}

pub(crate) fn manifest(path: &Path, files: &Files) -> Result<Manifest> {
    let mut reader = ManifestReader {
        path,
        directory: path.parent().unwrap_or(path),
        files,
        rules: FxHashMap::default(),
        manifest: Manifest::default(),
        work: 0,
    };
    reader.file(path, &mut Bindings::default(), 0)?;
    Ok(reader.manifest)
}

fn binding(line: &Word) -> Option<(String, Word)> {
    line.split_once('=')
        .map(|(name, value)| (name.trim().to_owned(), line.part(value.trim_start())))
}

/// Splits at unescaped spaces and colons. Each colon becomes a separate word.
fn path_words(line: &Word) -> Vec<Word> {
    let (mut words, mut start, mut escaped) = (Vec::new(), 0, false);
    for (at, byte) in line.bytes().enumerate().chain([(line.len(), b' ')]) {
        if !escaped && matches!(byte, b' ' | b':') {
            let word = line.slice(start..at);
            words.extend((!word.trim_matches(['$', '\r', '\n']).is_empty()).then_some(word));
            words.extend((byte == b':').then(|| line.slice(at..at + 1)));
            start = at + 1;
        }
        escaped = !escaped && byte == b'$';
    }
    words
}

/// Builds the value of `$in` or `$out`, quoting the paths that need it.
fn for_shell(paths: &[Word]) -> Word {
    let mut text = Word::default();
    for path in paths {
        let is_plain = matches!(quoted(path), std::borrow::Cow::Borrowed(_))
            || (path.contains('\\') && !path.contains(' '));
        text.append(
            if text.is_empty() { "" } else { " " },
            &if is_plain {
                path.clone()
            } else {
                Word::derived(&format!("\"{}\"", path.replace('$', "\\$")), path)
            },
        );
    }
    text
}

/// Looks up a variable. Returns its text and whether that text still needs expansion.
type Lookup<'l> = dyn Fn(&str) -> Option<(Word, bool)> + 'l;

fn bound(bindings: &Bindings, name: &str) -> Option<(Word, bool)> {
    Some((bindings.get(name)?.clone(), false))
}

impl ManifestReader<'_> {
    fn refusal(&self, at: &Word, message: String) -> Error {
        Error::new(Reason::Limit, message)
            .at(at.span())
            .in_file(self.path)
    }

    fn spend(&mut self, units: usize, at: &Word) -> Result<()> {
        self.work += units;
        if self.work > MAKE_WORK {
            return Err(self.refusal(
                at,
                format!("the work of evaluating this file exceeds the limit of {MAKE_WORK}"),
            ));
        }
        Ok(())
    }

    fn expand(
        &mut self,
        text: &Word,
        lookup: &Lookup,
        depth: usize,
        out: &mut Traced,
    ) -> Result<()> {
        let mut rest = text.as_str();
        while let Some(at) = rest.find('$') {
            text.part(&rest[..at]).append_to(out);
            rest = &rest[at + 1..];
            let plain = rest
                .find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-')
                .unwrap_or(rest.len());
            let name;
            (name, rest) = match rest.as_bytes().first() {
                Some(b'$' | b' ' | b':') => {
                    text.part(&rest[..1]).append_to(out);
                    ("", &rest[1..])
                }
                Some(b'\r' | b'\n') => ("", rest.trim_start()),
                Some(b'{') => rest[1..].split_once('}').unwrap_or(("", &rest[1..])),
                _ => rest.split_at(plain),
            };
            let before = out.len();
            match lookup(name) {
                Some((value, true)) if depth < MAKE_NESTING => {
                    self.expand(&value, lookup, depth + 1, out)?
                }
                Some((value, false)) => value.append_to(out),
                Some(_) => {
                    return Err(
                        self.refusal(text, format!("the variable `{name}` refers to itself"))
                    );
                }
                None => {}
            }
            if out.weight() > EXPANSION_BYTES {
                return Err(self.refusal(
                    text,
                    format!("this expansion exceeds the limit of {EXPANSION_BYTES} bytes"),
                ));
            }
            self.spend(1 + out.memory(before..out.len()) / 16, text)?;
        }
        text.part(rest).append_to(out);
        Ok(())
    }

    fn expanded(&mut self, text: &Word, lookup: &Lookup) -> Result<Word> {
        if !text.contains('$') {
            return Ok(text.clone());
        }
        let mut out = Traced::default();
        self.expand(text, lookup, 0, &mut out)?;
        Ok(out.into())
    }

    fn file(&mut self, path: &Path, scope: &mut Bindings, depth: usize) -> Result<()> {
        let source = self.files.read(path)?;
        let text = Word::whole(&source);
        self.spend(1000 + text.len() / 64 + scope.len(), &text)?;
        if depth == MAKE_NESTING {
            return Err(self.refusal(
                &text,
                format!("the include depth exceeds the limit of {MAKE_NESTING} levels"),
            ));
        }
        if !source.text.is_empty() && !source.text.ends_with('\n') {
            self.manifest.cut.push(path.to_owned());
        }
        let statements = text
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'));
        let mut lines = text.continued(statements, b'$').peekable();
        while let Some(line) = lines.next() {
            let indented =
                std::iter::from_fn(|| lines.next_if(|next| next.starts_with([' ', '\t'])));
            let body: Vec<(String, Word)> = indented.filter_map(|line| binding(&line)).collect();
            let in_scope = |name: &str| bound(scope, name);
            match line
                .split_once(' ')
                .map(|(keyword, rest)| (keyword, line.part(rest.trim())))
            {
                Some(("rule", name)) => drop(self.rules.insert(
                    name.as_str().to_owned(),
                    Rc::new(body.into_iter().collect()),
                )),
                Some(("build", rest)) => self.edge(&rest, body, scope)?,
                Some((keyword @ ("include" | "subninja"), name)) => {
                    let path = resolve(self.directory, &self.expanded(&name, &in_scope)?);
                    if keyword == "include" {
                        self.file(&path, scope, depth + 1)?
                    } else {
                        self.file(&path, &mut scope.clone(), depth + 1)?
                    }
                }
                Some(("default" | "pool", _)) => {}
                _ if line.trim().is_empty() => {}
                _ => {
                    let (name, value) = binding(&line).ok_or_else(|| {
                        Error::damaged("this line is not a valid Ninja statement")
                            .at(line.span())
                            .in_file(path)
                    })?;
                    let value = self.expanded(&value, &in_scope)?;
                    scope.insert(name, value);
                }
            }
        }
        Ok(())
    }

    fn edge(&mut self, line: &Word, body: Vec<(String, Word)>, scope: &Bindings) -> Result<()> {
        let words = path_words(line);
        let damaged = |what: &str| {
            Error::damaged(format!("this build statement {what}"))
                .at(line.span())
                .in_file(self.directory)
        };
        let colon = words
            .iter()
            .position(|word| word == ":")
            .ok_or_else(|| damaged("has no colon"))?;
        let (rule, inputs) = words[colon + 1..]
            .split_first()
            .ok_or_else(|| damaged("has no rule name"))?;
        if rule.as_str() == "phony" {
            return Ok(());
        }
        let rule = self
            .rules
            .get(rule.as_str())
            .cloned()
            .ok_or_else(|| damaged("uses an unknown rule"))?;
        let mut own = Bindings::default();
        for (name, value) in body {
            own.insert(name, self.expanded(&value, &|name| bound(scope, name))?);
        }
        let is_generator = rule.contains_key("generator");
        let mut paths = |words: &[Word], all: bool| -> Result<Vec<Word>> {
            let wanted = words
                .iter()
                .take_while(|word| all || !word.starts_with('|'));
            wanted
                .map(|word| {
                    self.expanded(word, &|name| {
                        bound(&own, name).or_else(|| bound(scope, name))
                    })
                })
                .collect()
        };
        let (outputs, inputs) = (paths(&words[..colon], false)?, paths(inputs, is_generator)?);
        if is_generator {
            self.manifest
                .generator_inputs
                .extend(inputs.iter().map(|input| resolve(self.directory, input)));
            return Ok(());
        }

        let lookup = |name: &str| match name {
            "in" | "in_newline" => Some((for_shell(&inputs), false)),
            "out" => Some((for_shell(&outputs), false)),
            _ => bound(&own, name)
                .or_else(|| Some((rule.get(name)?.clone(), true)))
                .or_else(|| bound(scope, name)),
        };
        let [command, file, content] = ["$command", "$rspfile", "$rspfile_content"]
            .map(|name| self.expanded(&Word::plain(name), &lookup));
        let (file, content) = (file?, content?);
        let response = (!file.is_empty()).then(|| (resolve(self.directory, &file), content));
        self.manifest.edges.push(Edge {
            command: command?,
            outputs,
            response,
        });
        Ok(())
    }
}
