//! Finds the tool behind a build, and the commands that make it compile everything again.

use super::item::Item;
use crate::base::decoded;
use crate::builds::rebuild::{Fields, Rebuild};
use crate::builds::{Build, Context, Origin};
use crate::toolchain::BuildSystem;
use regex::regex;
use std::io::Read;

pub(super) fn describe(build: &mut Build, context: Context) {
    if build.tools.is_empty() && build.compiles_cuda() {
        build.tools = BuildSystem::behind_text(&sample(build));
    }
    build.rebuild = match build.model() {
        Some(model) => model.rebuild(build, None, context),
        None => of_generated(build, context),
    };
    if let Some(rebuild) = &mut build.rebuild {
        rebuild.use_environment(context.environment);
    }
}

/// The text that shows which tool wrote a build.
fn sample(build: &Build) -> String {
    const BYTES: u64 = 256 << 10;
    const MOST_FILES: usize = 8;
    let Some(model) = build.model() else {
        let item = Item::found(&build.path);
        let mut bytes = Vec::new();
        if !item.is_stream()
            && let Ok(stream) = item.stream()
        {
            _ = stream.take(BYTES).read_to_end(&mut bytes);
        }
        return decoded(&bytes).into_owned();
    };
    if build.origin != Origin::Written {
        return String::new();
    }
    // A Makefile can name other tools in its recipes, so only a generated one has a sample.
    let texts = model.files().into_iter().map(|source| &source.text);
    texts
        .filter(|text| regex!(r"\A(#.*\n){0,2}#.*(?i:generated)").is_match(text))
        .take(MOST_FILES)
        .map(|text| &text[..text.floor_char_boundary(8192)])
        .collect()
}

/// For a log or a generated file.
fn of_generated(build: &Build, context: Context) -> Option<Rebuild> {
    let first = build.device_compiles().next();
    let tool = first.and_then(|command| build.tool_of(command));
    let is_ninja = build
        .path
        .extension()
        .is_some_and(|extension| extension == "ninja");
    if is_ninja && tool.is_none_or(|tool| tool.name == "Meson") {
        return Some(of_ninja(build, context));
    }
    // It does not show where the project is, so the user must fill that in.
    let tool = tool?;
    let file = context.base.join("FILE");
    let mut fields = Fields::of_file(&file, context.base);
    if tool.name != "setuptools" {
        fields.build = context.base.join("BUILD_FOLDER");
    }
    Some(Rebuild::with_tool(tool.advice.as_ref()?, &fields))
}

fn of_ninja(build: &Build, context: Context) -> Rebuild {
    let command = if build.path.ends_with("build.ninja") {
        "ninja -C {dir}"
    } else {
        "ninja -C {dir} -f {name}"
    };
    let fields = Fields::of_file(&build.path, context.base);
    Rebuild {
        preparation: Some(fields.fill(&format!("{command} -t clean"))),
        ..Rebuild::by(fields.fill(command))
    }
}
