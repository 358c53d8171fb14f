//! Judges a project whose build tool is not evaluated, if its text alone settles the verdict: it
//! runs nvcc itself, and none of its files has a flag for line information.

use crate::base::{Result, Word};
use crate::builds::Context;
use crate::builds::eval::flags::mentions;
use crate::builds::eval::reader::{Reader, Request};
use crate::builds::eval::reading::{Compile, Placement, Reading};
use regex::regex;
use std::sync::Arc;

pub(super) struct TextSearch;

impl Reader for TextSearch {
    fn read(&self, request: &Request, context: Context) -> Result<Reading> {
        let mut reading = Reading::default();
        let mut first_assignment = None;
        let mut first_call = None;
        for path in &request.related {
            let source = context.files.read(path)?;
            let text = Word::whole(&source);
            for line in text.lines().filter(|line| !is_comment(line)) {
                let has_flag = line.contains('-') && mentions(&text.part(line)).next().is_some();
                if has_flag || uses_cuda_language_of_meson(line) {
                    return Ok(Reading::default());
                }
                if first_assignment.is_none() && sets_flags(line) {
                    first_assignment = text.part(line.trim()).span();
                }
                if first_call.is_none() && runs_nvcc(line) {
                    first_call = text.part(line.trim()).span();
                }
            }
            reading.files.push(source);
        }
        if let Some(call) = first_call
            && !request.sources.is_empty()
        {
            reading.compiles.push(Compile {
                sources: request.sources.clone(),
                flags: Vec::new(),
                has_targets: false,
                place: Arc::new(Placement {
                    discards_flag: false,
                    // An assignment of flags is where the user will add one.
                    span: first_assignment.unwrap_or(call),
                    label: "here, or in any other build file".into(),
                    openings: Vec::new(),
                    help: Some("add `-lineinfo` to the arguments that this project passes to nvcc"),
                }),
            });
        }
        Ok(reading)
    }

    fn searches_whole_project(&self) -> bool {
        true
    }
}

fn is_comment(line: &str) -> bool {
    regex!(r"^\s*(#|dnl )").is_match(line)
}

/// That language adds flags which depend on the build type.
fn uses_cuda_language_of_meson(line: &str) -> bool {
    regex!(r"'cuda'|cuda_args").is_match(line)
        && regex!(r"project|add_languages|cuda_args|^\s*\[?'\w+'(, *'\w+')*\]?,?\s*$")
            .is_match(line)
}

fn sets_flags(line: &str) -> bool {
    regex!(r"(?i)^\s*\w*(nvcc|cuda|cu)_?(flags|args|arguments|opts|options)\s*[+:]?=")
        .is_match(line)
}

fn runs_nvcc(line: &str) -> bool {
    regex!(r#"\$[({]NVCC[)}]|\bnvcc\s+[-$]|['"]nvcc['"]|@NVCC@"#).is_match(line)
}
