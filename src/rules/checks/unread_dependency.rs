//! A project that the build compiles too, and whose text is not at hand.

use super::*;

pub(crate) fn project(unread: &Unread) -> Option<Finding> {
    let Unread::Project(project) = unread else {
        return None;
    };
    let finding = Rule::UnreadDependency
        .finding("the build also compiles other projects, which are not here")
        .label("this project may compile CUDA with its own flags")
        .note(format!("`{}` was not checked", project.name));
    Some(finding.help(crate::base::step![
        "check again after you configure the project, or ",
        &project.step
    ]))
}
