//! Judges a project whose build tool is not evaluated, if its text alone settles the verdict: it
//! runs nvcc itself, and none of its files has a flag for line information.

use crate::base::{Files, Result, Word};
use crate::builds::eval::flags::mentions;
use crate::builds::eval::reading::{Compile, Placement, Reading};
use crate::builds::eval::request::Request;
use regex::regex;
use std::sync::Arc;

pub(super) fn read(request: &Request, files: &Files) -> Result<Reading> {
    let mut reading = Reading::default();
    let mut best = None;
    for path in &request.related {
        let source = files.read(path)?;
        let text = Word::whole(&source);
        let is_code = |line: &&str| !regex!(r"^\s*(#|dnl )").is_match(line);
        for line in text.lines().filter(is_code) {
            // Meson's own CUDA language adds flags that depend on the build type.
            let has_defaults = regex!(r"'cuda'|cuda_args").is_match(line)
                && regex!(r"project|add_languages|cuda_args|^\s*\[?'\w+'(, *'\w+')*\]?,?\s*$")
                    .is_match(line);
            if has_defaults || line.contains('-') && mentions(&text.part(line)).next().is_some() {
                return Ok(Reading::default());
            }
            // An assignment of flags is where the user will add one.
            let sets_flags =
                regex!(r"(?i)^\s*\w*(nvcc|cuda|cu)_?(flags|args|arguments|opts|options)\s*[+:]?=");
            let runs_nvcc = regex!(r#"\$[({]NVCC[)}]|\bnvcc\s+[-$]|['"]nvcc['"]|@NVCC@"#);
            let rank = (runs_nvcc.is_match(line), sets_flags.is_match(line));
            if rank != (false, false) {
                let (has_nvcc, site) = best.get_or_insert((false, None));
                *has_nvcc |= rank.0;
                if site.as_ref().is_none_or(|(sets, _)| rank.1 && !sets) {
                    *site = text.part(line.trim()).span().map(|span| (rank.1, span));
                }
            }
        }
        reading.files.push(source);
    }
    if let Some((true, Some((_, span)))) = best
        && !request.sources.is_empty()
    {
        reading.compiles.push(Compile {
            sources: request.sources.clone(),
            flags: Vec::new(),
            has_targets: false,
            place: Arc::new(Placement {
                span,
                label: "here, or in any other build file".into(),
                openings: Vec::new(),
                help: Some("add `-lineinfo` to the arguments that this project passes to nvcc"),
            }),
        });
    }
    Ok(reading)
}
