//! Builds the edits that add `-lineinfo` to a Python list, dictionary or call, in the file's own style.

use super::PythonEvaluator;
use super::value::Value;
use crate::base::Edit;
use crate::builds::eval::forking::Scope;
use crate::builds::variant::{Distinction, Selector, plain_setting};
use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::{Ranged, TextRange, TextSize};

const FLAG: &str = r#""-lineinfo""#;

impl PythonEvaluator<'_> {
    /// `text` is written with double quotes. It gets those that the code in `style` uses.
    fn edit(&self, range: TextRange, text: &str, style: TextRange) -> Option<Edit> {
        let module = &self.module;
        let source = module.text.span()?.source;
        // The text of a notebook is not the text of its file.
        if source.text.len() != module.text.len() {
            return None;
        }
        let quote = module.text[style].chars().find(|c| matches!(c, '"' | '\''));
        let text = if quote == Some('\'') {
            text.replace('"', "'")
        } else {
            text.to_owned()
        };
        Some(source.span(range.into()).replaced_by(text))
    }

    /// Adds `item` after `last`, on a line of its own if `last` has one. `end` is the closing bracket.
    fn insertion(
        &self,
        last: Option<TextRange>,
        end: TextSize,
        item: &str,
        style: TextRange,
    ) -> Option<Edit> {
        let Some(last) = last else {
            return self.edit(TextRange::empty(end - TextSize::from(1)), item, style);
        };
        let text = self.module.text.as_str();
        let before = text[..last.start().into()].trim_end_matches([' ', '\t']);
        let indentation = &text[before.len()..last.start().into()];
        let line_end = if before.ends_with("\r\n") {
            "\r\n"
        } else {
            "\n"
        };
        let after = &text[last.end().into()..end.into()];
        let rest_of_line = regex::regex!(r"^\s?,[ \t]*(#[^\r\n]*)?\r?\n").find(after);
        match rest_of_line {
            Some(rest) if before.ends_with('\n') => {
                let at = last.end() + TextSize::of(rest.as_str().trim_end_matches(['\r', '\n']));
                self.edit(
                    TextRange::empty(at),
                    &format!("{line_end}{indentation}{item},"),
                    style,
                )
            }
            // The element may be in parentheses, which its range does not include.
            _ if after.trim_start().starts_with(')') && after.trim().len() > 1 => None,
            _ => self.edit(TextRange::empty(last.end()), &format!(", {item}"), style),
        }
    }

    pub(super) fn list_opening(&self, node: &ast::ExprList) -> Option<Edit> {
        // The last item could be an option that takes the next one as its value.
        let last = node.elts.last();
        let literal = last.and_then(Expr::as_string_literal_expr);
        if literal.is_some_and(|text| crate::toolchain::takes_value(text.value.to_str())) {
            return None;
        }
        self.insertion(last.map(Ranged::range), node.range.end(), FLAG, node.range)
    }

    /// `EXPRESSION + ["-lineinfo"]`, as text. `value` is that of the expression.
    fn extended(&self, list: &Expr, value: &Value) -> String {
        let text = &self.module.text[list.range()];
        let is_parameter = |name: &ast::ExprName| {
            let mut functions = self.running.last().into_iter();
            functions.any(|function| function.definition.parameters.includes(&name.id))
        };
        // `None` and a tuple are accepted as flags, but cannot be added to a list.
        let is_list =
            self.is_from_list_display(value) && !list.as_name_expr().is_some_and(is_parameter);
        match list {
            Expr::NoneLiteral(_) => format!("[{FLAG}]"),
            Expr::Tuple(_) => format!("[*{text}, {FLAG}]"),
            Expr::If(_) | Expr::BoolOp(_) | Expr::Named(_) if is_list => {
                format!("({text}) + [{FLAG}]")
            }
            Expr::If(_) | Expr::Named(_) => format!("[*(({text}) or []), {FLAG}]"),
            Expr::List(_) | Expr::ListComp(_) => format!("{text} + [{FLAG}]"),
            _ if is_list => format!("{text} + [{FLAG}]"),
            _ => format!("[*({text} or []), {FLAG}]"),
        }
    }

    /// Replaces an expression with `text`, in which only the flag and the keys take its style.
    fn replacement(&self, old: &Expr, text: String, style: TextRange) -> Option<Edit> {
        let mut edit = self.edit(old.range(), FLAG, style)?;
        let quote = &edit.text[..1];
        let requoted = |text: String, word| {
            text.replace(&format!("\"{word}\""), &format!("{quote}{word}{quote}"))
        };
        edit.text = ["-lineinfo", "cxx", "nvcc"]
            .into_iter()
            .fold(text, requoted);
        Some(edit)
    }

    pub(super) fn note_dictionary(&mut self, table: Scope, node: &ast::ExprDict) {
        let edit = match node.items.iter().find(|item| has_nvcc_key(item)) {
            Some(item) => {
                let value = self.entry(table, "nvcc").unwrap_or_default();
                self.replacement(&item.value, self.extended(&item.value, &value), node.range)
            }
            None => self.insertion(
                node.items.last().map(Ranged::range),
                node.range.end(),
                &format!(r#""nvcc": [{FLAG}]"#),
                node.range,
            ),
        };
        self.dictionary_openings
            .extend(edit.map(|edit| (table, edit)));
    }

    fn new_argument(&self, call: &ast::ExprCall, text: &str) -> Option<Edit> {
        let given = call.arguments.args.iter().map(Ranged::range);
        let last = given
            .chain(call.arguments.keywords.iter().map(Ranged::range))
            .max_by_key(|range| range.end());
        self.insertion(last, call.end(), text, call.range())
    }

    /// For a parameter that takes a list of flags.
    pub(super) fn argument_opening(
        &self,
        call: &ast::ExprCall,
        name: &str,
        given: &Value,
    ) -> Option<Edit> {
        match call.arguments.find_keyword(name) {
            Some(keyword) => self.replacement(
                &keyword.value,
                self.extended(&keyword.value, given),
                call.range(),
            ),
            None if matches!(given, Value::None) => {
                self.new_argument(call, &format!("{name}=[{FLAG}]"))
            }
            None => None,
        }
    }

    /// For a parameter that takes a list for both compilers, or a dictionary with a list for each.
    pub(super) fn options_opening(
        &self,
        given: &Value,
        call: &ast::ExprCall,
        name: &str,
    ) -> Option<Edit> {
        match (given, call.arguments.find_keyword(name)) {
            (Value::Dictionary(table), _) => self.dictionary_openings.get(table).cloned(),
            (Value::None, None) => {
                self.new_argument(call, &format!(r#"{name}={{"cxx": [], "nvcc": [{FLAG}]}}"#))
            }
            (Value::List(_), Some(ast::Keyword { value, .. })) => {
                let both = format!(
                    r#"{{"cxx": {}, "nvcc": {}}}"#,
                    &self.module.text[value.range()],
                    self.extended(value, given)
                );
                self.replacement(value, both, call.range())
            }
            _ => None,
        }
    }
}

fn has_nvcc_key(item: &ast::DictItem) -> bool {
    let key = item.key.as_ref().and_then(Expr::as_string_literal_expr);
    key.is_some_and(|key| key.value == *"nvcc")
}

/// Turns `flags + ["-lineinfo"]` into a form that adds nothing if `flags` has `-G`.
pub(crate) fn unless_debugging(edit: &Edit) -> Option<Edit> {
    let list = edit.span.text();
    // The expression is evaluated twice, so it must call nothing.
    if list.is_empty() || list.contains('(') {
        return None;
    }
    let added = edit.text.strip_prefix(list)?.strip_prefix(" + ")?;
    let quote = added.get(1..2)?;
    let text = format!("{list} + ([] if {quote}-G{quote} in {list} else {added})");
    Some(edit.span.clone().replaced_by(text))
}

/// Turns the `"-lineinfo"` that `edit` adds to a list into an item that depends on environment variables.
pub(crate) fn under_condition(edit: &Edit, distinctions: &[Distinction]) -> Option<Edit> {
    if !regex::regex!(r"(?m)^import os\s*$").is_match(&edit.span.source.text) {
        return None;
    }
    let mut tests = Vec::new();
    for distinction in distinctions {
        let Selector::Environment(setting) = &distinction.selector else {
            return None;
        };
        let (name, value) = plain_setting(setting)?;
        let operator = if distinction.is_own { "==" } else { "!=" };
        tests.push(format!("os.environ.get(\"{name}\") {operator} \"{value}\""));
    }
    let item = regex::regex!(r#"["']-lineinfo["']"#)
        .find(&edit.text)?
        .as_str();
    let guarded = format!("*([{item}] if {} else [])", tests.join(" and "));
    Some(
        edit.span
            .clone()
            .replaced_by(edit.text.replace(item, &guarded)),
    )
}
