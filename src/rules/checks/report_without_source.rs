//! An Nsight Compute report that is exported without its source.

use super::disassembly::*;
use super::*;
use crate::toolchain::SourceImport;

pub(crate) fn profiling(command: &ProfilingCommand) -> Option<Finding> {
    let ToolCall::Ncu(ncu) = &command.tool else {
        return None;
    };
    let export = ncu.export.as_ref()?;
    let (culprit, label, removed) = match &ncu.source_import {
        SourceImport::NotAsked => (
            export,
            "this report will contain only the names of the source files",
            None,
        ),
        SourceImport::Off(option) => (option, "this leaves the source out", Some(option)),
        SourceImport::On | SourceImport::Unknown => return None,
    };
    let finding = Rule::ReportWithoutSource.finding("the report is exported without its source")
        .at(&culprit.name, label)
        .note("the source view will be empty on another machine, and wrong after the source is edited")
        .help("use `--import-source yes`, unless the report's readers must not see the source");
    let added = vec!["--import-source".into(), "yes".into()];
    Some(finding.rewritten(edited(command, added, removed.as_slice())))
}
