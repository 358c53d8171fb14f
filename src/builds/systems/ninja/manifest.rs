//! Parses `build.ninja` and expands the command of each build statement.

use crate::base::{
    Budget, EXPANSION_BYTES, Error, Files, MAKE_NESTING, MAKE_WORK, Reason, Result, Traced, Word,
    quoted, resolve,
};
use crate::builds::collect::file_names::path_in;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

type Bindings = FxHashMap<String, Word>;

/// One `build` statement.
pub(crate) struct Edge {
    pub rule: String,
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

/// The variables and rules of one file and of the files that it includes. `subninja` starts a new
/// scope.
#[derive(Default)]
struct NinjaScope {
    parent: Option<usize>,
    variables: Bindings,
    rules: FxHashMap<String, Rc<Bindings>>,
}

/// A `build` statement whose rule is not expanded yet. Ninja expands it after it has read all
/// files, so the rule sees the last value of each variable.
struct BuildStatement {
    scope: usize,
    rule: Rc<Bindings>,
    rule_name: String,
    own: Bindings,
    outputs: Vec<Word>,
    inputs: Vec<Word>,
}

/// Expands text, and counts the work.
struct Expander<'a> {
    path: &'a Path,
    budget: Budget,
}

struct ManifestReader<'a> {
    directory: &'a Path,
    files: &'a Files,
    expander: Expander<'a>,
    scopes: Vec<NinjaScope>,
    statements: Vec<BuildStatement>,
    manifest: Manifest,
}

pub(crate) fn manifest(path: &Path, files: &Files) -> Result<Manifest> {
    let mut reader = ManifestReader {
        directory: path.parent().unwrap_or(path),
        files,
        expander: Expander {
            path,
            budget: Budget::new(MAKE_WORK),
        },
        scopes: vec![NinjaScope::default()],
        statements: Vec::new(),
        manifest: Manifest::default(),
    };
    reader.file(path, 0, 0)?;
    for statement in std::mem::take(&mut reader.statements) {
        reader.edge(statement)?;
    }
    Ok(reader.manifest)
}

fn binding(line: &Word) -> Option<(String, Word)> {
    line.split_once('=')
        .map(|(name, value)| (name.trim().to_owned(), line.part(value.trim_start())))
}

/// Splits at unescaped spaces, colons and bars. Each colon and each bar becomes a separate word.
fn path_words(line: &Word) -> Vec<Word> {
    let mut words = Vec::new();
    let mut start = 0;
    let mut escaped = false;
    for (at, byte) in line.bytes().enumerate().chain([(line.len(), b' ')]) {
        if !escaped && matches!(byte, b' ' | b':' | b'|') {
            let word = line.slice(start..at);
            if !word.trim_matches(['$', '\r', '\n']).is_empty() {
                words.push(word);
            }
            if byte != b' ' {
                words.push(line.slice(at..at + 1));
            }
            start = at + 1;
        }
        escaped = !escaped && byte == b'$';
    }
    words
}

/// Builds the value of `$in` or `$out`. For a command, it quotes the paths that need it.
fn path_list(paths: &[Word], separator: &str, quotes: bool) -> Word {
    let mut text = Word::default();
    for path in paths {
        let is_plain = !quotes
            || matches!(quoted(path), std::borrow::Cow::Borrowed(_))
            || (path.contains('\\') && !path.contains(' '));
        text.append(
            if text.is_empty() { "" } else { separator },
            &if is_plain {
                path.clone()
            } else {
                let escaped = path
                    .replace('$', "\\$")
                    .replace('`', "\\`")
                    .replace('"', "\\\"");
                Word::derived(&format!("\"{escaped}\""), path)
            },
        );
    }
    text
}

/// Looks up a variable. Returns its text and whether that text still needs expansion.
type BindingLookup<'l> = dyn Fn(&str) -> Option<(Word, bool)> + 'l;

fn bound(bindings: &Bindings, name: &str) -> Option<(Word, bool)> {
    Some((bindings.get(name)?.clone(), false))
}

/// A scope and the scopes around it, innermost first.
fn outward(scopes: &[NinjaScope], index: usize) -> impl Iterator<Item = &NinjaScope> {
    std::iter::successors(Some(&scopes[index]), |scope| Some(&scopes[scope.parent?]))
}

fn in_scope(scopes: &[NinjaScope], index: usize, name: &str) -> Option<(Word, bool)> {
    outward(scopes, index).find_map(|scope| bound(&scope.variables, name))
}

impl Expander<'_> {
    fn damage(&self, at: &Word, message: String) -> Error {
        Error::damaged(message).at(at.span()).in_file(self.path)
    }

    fn refusal(&self, at: &Word, message: String) -> Error {
        Error::new(Reason::Limit, message)
            .at(at.span())
            .in_file(self.path)
    }

    fn spend(&mut self, units: usize, at: &Word) -> Result<()> {
        self.budget.spend(units);
        if self.budget.is_exhausted() {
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
        lookup: &BindingLookup,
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
                Some(b'^') => {
                    out.push_plain("\n");
                    ("", &rest[1..])
                }
                Some(_) if plain == 0 => {
                    let message = "this `$` starts no variable; write `$$` for a dollar sign";
                    return Err(self.damage(&text.part(rest), message.into()));
                }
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
                        self.damage(text, format!("the variable `{name}` refers to itself"))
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

    fn expanded(&mut self, text: &Word, lookup: &BindingLookup) -> Result<Word> {
        if !text.contains('$') {
            return Ok(text.clone());
        }
        let mut out = Traced::default();
        self.expand(text, lookup, 0, &mut out)?;
        Ok(out.into())
    }
}

impl ManifestReader<'_> {
    fn expanded(&mut self, text: &Word, scope: usize) -> Result<Word> {
        self.expander
            .expanded(text, &|name| in_scope(&self.scopes, scope, name))
    }

    fn file(&mut self, path: &Path, scope: usize, depth: usize) -> Result<()> {
        let source = self.files.read(path)?;
        let text = Word::whole(&source);
        self.expander.spend(1000 + text.len() / 64, &text)?;
        if depth == MAKE_NESTING {
            return Err(self.expander.refusal(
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
            match line
                .split_once(' ')
                .map(|(keyword, rest)| (keyword, line.part(rest.trim())))
            {
                Some(("rule", name)) => {
                    let rule = Rc::new(body.into_iter().collect());
                    self.scopes[scope].rules.insert(name.to_string(), rule);
                }
                Some(("build", rest)) => self.statement(&rest, body, scope)?,
                Some((keyword @ ("include" | "subninja"), name)) => {
                    let path = path_in(self.directory, &self.expanded(&name, scope)?);
                    let mut inner = scope;
                    if keyword == "subninja" {
                        inner = self.scopes.len();
                        self.scopes.push(NinjaScope {
                            parent: Some(scope),
                            ..NinjaScope::default()
                        });
                    }
                    self.file(&path, inner, depth + 1)?
                }
                Some(("default" | "pool", _)) => {}
                _ if line.trim().is_empty() => {}
                _ => {
                    let (name, value) = binding(&line).ok_or_else(|| {
                        Error::damaged("this line is not a valid Ninja statement")
                            .at(line.span())
                            .in_file(path)
                    })?;
                    let value = self.expanded(&value, scope)?;
                    self.scopes[scope].variables.insert(name, value);
                }
            }
        }
        Ok(())
    }

    fn statement(&mut self, line: &Word, body: Vec<(String, Word)>, scope: usize) -> Result<()> {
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
        let (name, inputs) = words[colon + 1..]
            .split_first()
            .ok_or_else(|| damaged("has no rule name"))?;
        let rule = outward(&self.scopes, scope).find_map(|scope| scope.rules.get(name.as_str()));
        let rule = match rule {
            Some(rule) => rule.clone(),
            None if name == "phony" => return Ok(()),
            None => return Err(damaged("uses an unknown rule")),
        };
        // The statement stays in memory until all files are read.
        self.expander.spend(16 * (words.len() + body.len()), line)?;
        let mut own = Bindings::default();
        for (name, value) in body {
            own.insert(name, self.expanded(&value, scope)?);
        }
        let lookup = |name: &str| bound(&own, name).or_else(|| in_scope(&self.scopes, scope, name));
        let mut paths = |words: &[Word]| -> Result<Vec<Word>> {
            let paths = words.iter().filter(|word| *word != "|");
            paths
                .map(|word| self.expander.expanded(word, &lookup))
                .collect()
        };
        let explicit = |words: &[Word]| words.iter().take_while(|word| *word != "|").count();
        let (inputs, implicit) = inputs.split_at(explicit(inputs));
        let outputs = paths(&words[..explicit(&words[..colon])])?;
        let is_generator = outputs.iter().any(|output| output.ends_with(".ninja"));
        let inputs = paths(inputs)?;
        if is_generator {
            let implicit = paths(implicit)?;
            let paths = inputs
                .iter()
                .chain(&implicit)
                .map(|input| path_in(self.directory, input));
            self.manifest.generator_inputs.extend(paths);
        }
        self.statements.push(BuildStatement {
            outputs,
            inputs,
            scope,
            rule,
            rule_name: name.to_string(),
            own,
        });
        Ok(())
    }

    fn edge(&mut self, statement: BuildStatement) -> Result<()> {
        let BuildStatement {
            scope,
            rule,
            rule_name,
            own,
            outputs,
            inputs,
        } = statement;
        // Ninja gives a statement without variables no scope of its own. The file's variables then
        // come before the rule's.
        let nearest = if own.is_empty() {
            &self.scopes[scope].variables
        } else {
            &own
        };
        let mut value = |reference: &str, quotes: bool| {
            let lookup = |name: &str| match name {
                "in" => Some((path_list(&inputs, " ", quotes), false)),
                "in_newline" => Some((path_list(&inputs, "\n", quotes), false)),
                "out" => Some((path_list(&outputs, " ", quotes), false)),
                _ => bound(nearest, name)
                    .or_else(|| Some((rule.get(name)?.clone(), true)))
                    .or_else(|| in_scope(&self.scopes, scope, name)),
            };
            self.expander.expanded(&Word::plain(reference), &lookup)
        };

        let file = value("$rspfile", false)?;
        let content = value("$rspfile_content", true)?;
        let command = value("$command", true)?;
        let response = if file.is_empty() {
            None
        } else {
            Some((resolve(self.directory, &file), content))
        };
        self.manifest.edges.push(Edge {
            rule: rule_name,
            command,
            outputs,
            response,
        });
        Ok(())
    }
}
