//! A source file whose size has changed since it was compiled.

use super::*;

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    subject.verdict.changed_files.first()?;
    let finding = Rule::SourceChanged.finding("the source has changed since it was compiled")
        .note("the profiler will say \"File Mismatch\", or show the wrong lines")
        .help("rebuild, and profile with `ncu --import-source yes` so that each report keeps its own copy of the source");
    let finding = match &subject.verdict.binary.profile {
        Some(profile) => finding.help(crate::base::step![
            "or store the old text in this report, from a checkout of that revision: `",
            advice::repair_command(profile),
            " --source-map FROM=TO`",
        ]),
        None => finding,
    };
    advice::listing_files(finding, &subject.verdict.changed_files, |path| {
        format!("its size changed, or it is too short: {path}")
    })
}
