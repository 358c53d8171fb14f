//! Runs nvdisasm to get a function's instructions and live register counts.

use crate::base::{Error, NVDISASM_WAIT, Reason, Result, process};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::process::Command;
use tempfile::TempDir;

const CUBIN: &str = "image.cubin";

#[derive(Serialize, schemars::JsonSchema)]
pub(crate) struct Instruction {
    pub address: u64,
    /// The label of this instruction, if it is a branch target.
    pub label: Option<String>,
    pub text: String,
    /// The number of live registers in each class: `gpr`, `pred` and so on.
    pub live: Option<BTreeMap<String, u32>>,
}

pub(crate) struct Disassembler(TempDir);

impl Disassembler {
    pub(crate) fn find() -> Result<Self> {
        match Self::run(&["--version"]) {
            Err(error) if error.is_not_found() => Err(Error::usage(
                "--sass needs nvdisasm; add the CUDA toolkit's `bin` directory to PATH, or use --lines without --sass",
            )),
            result => result.and_then(|_| Ok(Self(TempDir::new()?))),
        }
    }

    /// Disassembles one function. nvdisasm ignores `-g` when it counts live registers, so the line
    /// information comes from `binaries::lines` instead.
    pub(super) fn function(
        &self,
        cubin: &[u8],
        symbol: u32,
        extent: &Range<u64>,
    ) -> Result<Vec<Instruction>> {
        let path = self.0.path().join(CUBIN);
        fs::write(&path, cubin)?;
        let path = path.to_string_lossy();
        let symbol = symbol.to_string();
        // Retry without register counts: nvdisasm 13 cannot compute them for CUDA 12 cubins.
        let text = match Self::run(&["-c", "-fun", &symbol, "-lrm", "count", &path]) {
            Err(error) if error.reason != Reason::Limit => {
                Self::run(&["-c", "-fun", &symbol, &path])
            }
            result => result,
        }?;
        let mut instructions = parse(&text);
        instructions.retain(|instruction| extent.contains(&instruction.address));
        if instructions.is_empty() {
            return Err(Error::new(
                Reason::NotListed,
                "nvdisasm printed no instructions",
            ));
        }
        Ok(instructions)
    }

    fn run(arguments: &[&str]) -> Result<String> {
        let run = process::run(Command::new("nvdisasm").args(arguments), NVDISASM_WAIT)?;
        if run.status.success() {
            return Ok(run.output);
        }
        let message = match run.errors.lines().rfind(|line| !line.trim().is_empty()) {
            Some(last) => single_spaced(last),
            None => format!("nvdisasm failed ({})", run.status),
        };
        Err(Error::new(Reason::NotListed, message))
    }
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Parses lines such as `/*0070*/  @P0 EXIT ;  // | 2 | 1 |`. An earlier heading gives the register
/// class of each column.
fn parse(text: &str) -> Vec<Instruction> {
    let mut instructions = Vec::new();
    let mut classes = Vec::new();
    let mut label = None;
    for line in text.lines() {
        let (code, table) = line.split_once("// ").unwrap_or((line, ""));
        let code = code.trim();
        let cells = table.split_terminator('|').skip(1).map(str::trim);
        let instruction = code
            .strip_prefix("/*")
            .and_then(|rest| rest.split_once("*/"))
            .and_then(|(address, text)| Some((u64::from_str_radix(address, 16).ok()?, text)));
        if let Some((address, text)) = instruction {
            let counts = cells.map(|cell| cell.parse().unwrap_or(0));
            let live: BTreeMap<_, _> = classes.iter().cloned().zip(counts).collect();
            let live = Some(live).filter(|live| !live.is_empty());
            let text = single_spaced(text.trim_end_matches(';'));
            instructions.push(Instruction {
                address,
                label: label.take(),
                text,
                live,
            });
        } else if code.is_empty() && cells.clone().next() == Some("GPR") {
            classes = cells.map(str::to_lowercase).collect();
        } else if code.starts_with(".L") {
            label = code.strip_suffix(':').map(str::to_owned);
        }
    }
    instructions
}
