//! Builds the edits that add a call or a flag to a CMake file.

use super::listfile::{Listfile, ListfileCall};
use crate::base::{Edit, Span};
use crate::toolchain::{is_cu_file, mentions_cuda};

/// Where a custom command names the CUDA compiler.
pub(crate) fn compiler_of(call: &ListfileCall) -> Option<Span> {
    if !call.name.starts_with("add_custom_") {
        return None;
    }
    let is_compiler = |word: &str| mentions_cuda(word) && !is_cu_file(word);
    let pair = call
        .arguments
        .windows(2)
        .find(|pair| pair[0].as_str() == "COMMAND" && is_compiler(&pair[1]));
    pair?[1].span()
}

/// The call after which an option reaches every target of a project.
pub(crate) fn project_call(top: &Listfile) -> Option<&ListfileCall> {
    let first = |name| top.calls.iter().find(|call| call.name == name);
    let project = first("project").filter(|call| call.block.is_none());
    project.or_else(|| first("cmake_minimum_required").filter(|call| call.block.is_none()))
}

/// The edit that gives `option` to every target of a project, however the target is made.
pub(crate) fn project_edit(top: &Listfile, option: &str) -> Edit {
    let addition = format!("add_compile_options({option})");
    match project_call(top) {
        Some(call) => line_after(&call.span, &addition),
        None => line_before(&top.source.span(0..0), &addition),
    }
}

fn indentation_and_line_end(span: &Span) -> (&str, &str) {
    let line = span.line_text();
    (
        &line[..line.len() - line.trim_start().len()],
        if span.source.text[span.source.line_range(0).end..].starts_with('\r') {
            "\r\n"
        } else {
            "\n"
        },
    )
}

pub(crate) fn line_after(call: &Span, text: &str) -> Edit {
    let (indentation, line_end) = indentation_and_line_end(call);
    let end = call.source.line_range(call.end).end;
    call.source
        .span(end..end)
        .replaced_by(format!("{line_end}{indentation}{text}"))
}

pub(crate) fn line_before(call: &Span, text: &str) -> Edit {
    let (indentation, line_end) = indentation_and_line_end(call);
    call.source
        .span(call.start..call.start)
        .replaced_by(format!("{text}{line_end}{indentation}"))
}
