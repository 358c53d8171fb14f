//! Says what `init` decided, and what to run next.

use super::Paths;
use super::human::{located_item, paragraph};
use crate::base::counted;
use crate::policy::config::draft::{Draft, Outlook};
use std::io::{self, Write};

pub(crate) fn write(
    out: &mut dyn Write,
    draft: &Draft,
    outlook: &Outlook,
    paths: &Paths,
) -> io::Result<()> {
    for build in &draft.builds {
        let goal = build.goal.name();
        paragraph(
            out,
            &format!(
                "build `{}` has the goal {goal}: {}",
                build.name, build.reason
            ),
        )?;
    }
    for reason in &draft.left_out {
        paragraph(out, &format!("not checked: {reason}"))?;
    }
    for ignore in &draft.ignores {
        paragraph(out, &format!("ignored {}: {}", ignore.path, ignore.reason))?;
    }
    for item in &outlook.unchecked {
        paragraph(
            out,
            &format!("could not check {}", located_item(item, paths)),
        )?;
    }
    if outlook.manual_errors > 0 {
        let errors = counted(outlook.manual_errors, "error");
        paragraph(
            out,
            &format!("`--fix` cannot mend {errors}; the check shows what to change"),
        )?;
    }
    let fix = if outlook.has_fixes { " --fix" } else { "" };
    writeln!(out, "next, run `lineinfo-lint check{fix}`")
}
