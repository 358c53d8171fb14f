//! `check`, with or without fixes.

use super::arguments::{Fixing, Format};
use super::{fixing, print, print_to};
use crate::base::disk;
use crate::base::error::{Error, Result};
use crate::check::analyze;
use crate::check::diagnostic::{Diagnostic, Safety};
use crate::load::Loader;
use crate::load::facts::Facts;
use crate::output::{Paths, human, inert};
use crate::policy::baseline::Baseline;
use crate::policy::{self, Exit, Policy};
use std::io;
use std::path::{Path, PathBuf};

pub fn run(
    loader: &Loader,
    policy: &Policy,
    inputs: &[PathBuf],
    fixing: &Fixing,
    new_baseline: Option<&Path>,
    format: Format,
    paths: &Paths,
) -> Result<Exit> {
    let most = if fixing.unsafe_fixes {
        Safety::Unsafe
    } else {
        Safety::Safe
    };
    if (fixing.fix || fixing.diff) && inputs.iter().any(|input| input.as_os_str() == "-") {
        return Err(Error::usage(
            "standard input cannot be fixed; name the file",
        ));
    }
    let (mended, facts) = if fixing.fix && !fixing.diff {
        apply(loader, inputs, most, policy, paths)?
    } else {
        (Vec::new(), loader.load(inputs))
    };
    super::terminal::name_inputs(&facts, paths)?;
    let mut analysis = analyze(&facts, loader.settings, loader.files);
    policy::apply(&mut analysis, &facts, policy);
    analysis
        .diagnostics
        .retain(|found| !fixing::is_among(found, &mended));
    if let Some(path) = new_baseline {
        let baseline = Baseline::of(&analysis.diagnostics, path, loader.base);
        let entries = baseline.write()?;
        baseline.apply(&mut analysis);
        print_to(io::stderr().lock(), |out| {
            writeln!(
                out,
                "wrote {} to {}",
                crate::base::text::counted(entries, "finding"),
                inert(&paths.show(path))
            )
        })?;
    }
    if fixing.diff {
        let (patch, ..) = fixing::settle(loader, inputs, most, policy);
        // `git apply` counts paths from the top of the repository.
        let top = disk::project_root(&paths.base);
        let name = |path: &Path| {
            Paths {
                base: top.to_owned(),
            }
            .show(&pathdiff::diff_paths(path, top).unwrap_or(path.to_owned()))
        };
        // The patch must keep its bytes, which the colour filter would not.
        print_to(io::stdout().lock(), |out| patch.diff(out, name))?;
        print_to(anstream::stderr(), |out| {
            human::coverage(out, &analysis.coverage, paths)
                .and_then(|()| human::summary(out, &analysis))
        })?;
    } else {
        print(|out| super::report::check(out, &analysis, format, paths))?;
    }
    let exit = policy::exit(&analysis, policy);
    // The process ends next, and freeing a large build piece by piece takes a tenth of the run.
    std::mem::forget(analysis);
    std::mem::forget(facts);
    Ok(exit)
}

fn apply(
    loader: &Loader,
    inputs: &[PathBuf],
    most: Safety,
    policy: &Policy,
    paths: &Paths,
) -> Result<(Vec<Diagnostic>, Facts)> {
    let (patch, mut mended, facts) = fixing::settle(loader, inputs, most, policy);
    let failures = patch.write();
    for (original, _) in &failures {
        loader.files.substitute(original.clone());
        mended.retain(|found| {
            found
                .fix
                .iter()
                .flat_map(|fix| &fix.edits)
                .all(|edit| edit.span.source.path != original.path)
        });
    }
    print_to(anstream::stderr(), |out| {
        for (original, error) in &failures {
            writeln!(
                out,
                "left {} alone: {}",
                inert(&paths.show(&original.path)),
                error
            )?;
        }
        human::mended(out, &mended, paths)
    })?;
    Ok((
        mended,
        if failures.is_empty() {
            facts
        } else {
            loader.load(inputs)
        },
    ))
}
