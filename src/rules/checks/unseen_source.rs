//! CUDA sources that no judged command compiles.

use super::*;
use std::path::Path;

pub(crate) fn source(_: &Path) -> Option<Finding> {
    let finding = Rule::UnseenSource
        .finding("nothing that was read compiles or includes these CUDA sources")
        .note("an optional part of the build, a script or the program itself may compile them, with flags that were not checked");
    Some(finding.help(
        "enable that part, name its script or log together with the folder, or ignore the files",
    ))
}
