//! What the rest of the program needs to know about a Python build.

use super::openings;
use crate::base::{Edit, Result, Span, Step, step};
use crate::builds::Context;
use crate::builds::eval::reader::{Reader, Request};
use crate::builds::eval::reading::Reading;
use crate::builds::rebuild::Rebuild;
use crate::builds::systems::notebook;
use crate::builds::variant::Exclusions;
use crate::toolchain::{BuildSystem, Flag, ToolAdvice};
use regex::regex;

pub(crate) struct PythonReader;

impl Reader for PythonReader {
    fn read(&self, request: &Request, context: Context) -> Result<Reading> {
        super::read(request, context)
    }

    fn part_of_file(&self, span: &Span) -> Option<String> {
        notebook::part_of_file(span)
    }

    /// A flag in Python is a string, which is removed together with its quotes and its comma.
    fn replacement(&self, flag: &Flag, text: &str) -> Option<Vec<Edit>> {
        let mut edits = Vec::new();
        for word in &flag.extent {
            let span = word.span().filter(|span| span.text() == word.as_str())?;
            if edits.is_empty() && !text.is_empty() {
                edits.push(span.replaced_by(text));
            } else {
                edits.push(whole_string(span).replaced_by(""));
            }
        }
        Some(edits)
    }

    fn narrowed(&self, edit: &Edit, _: &Request, excluded: &Exclusions) -> Option<Edit> {
        if excluded.distinctions.is_empty() {
            return openings::unless_debugging(edit);
        }
        openings::under_condition(edit, &excluded.distinctions)
    }

    /// A script that is not a `setup.py` builds its extension as it runs.
    fn tool(&self, request: &Request, _: Context) -> Option<&'static BuildSystem> {
        BuildSystem::of(&request.path).or(BuildSystem::named("PyTorch"))
    }

    fn rebuild(&self, request: &Request, advice: &ToolAdvice, context: Context) -> Rebuild {
        let mut rebuild = Rebuild::with_tool(advice, &request.fields(context));
        if !request.settings.is_empty() {
            rebuild.command = step![
                "env",
                Step::arguments(&request.settings),
                " ",
                rebuild.command
            ];
        }
        rebuild
    }

    fn settling_step(&self, request: &Request, context: Context) -> Step {
        let tool = self.tool(request, context);
        let Some(advice) = tool.and_then(|tool| tool.advice.as_ref()) else {
            return "check a verbose build log".into();
        };
        let command = self.rebuild(request, advice, context).command;
        step!["run `lineinfo-lint run -- ", command, "`"]
    }
}

/// Widens the text of a string in a list to its quotes and one comma, or to its whole line.
fn whole_string(span: Span) -> Span {
    let text = &span.source.text;
    let before = &text[..span.start];
    let after = &text[span.end..];
    let line = span.source.line_range(span.start);
    let Some(end) = regex!(r#"^["'](, *|\s*\])"#).find(after) else {
        return span;
    };
    if !before.ends_with(['"', '\'']) {
        return span;
    }
    let start = span.start - 1;
    span.source.span(match &text[line.start..start] {
        _ if end.as_str().ends_with(']') => {
            before[..start].strip_suffix(", ").map_or(start, str::len)..span.end + 1
        }
        indentation if indentation.trim().is_empty() && span.end + end.len() == line.end => {
            text[..line.start].trim_end_matches(['\r', '\n']).len()..line.end
        }
        _ => start..span.end + end.len(),
    })
}
