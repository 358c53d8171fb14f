//! The entry points of the fuzz targets in `fuzz/`: bytes become a project, which is checked and reported.

use crate::base::{Reason, STACK_BYTES};
use crate::binaries;
use crate::check::Safety;
use crate::gpu::Capability;
use crate::load::{LoadPurpose, Settings};
use crate::output::json::Document;
use crate::output::{self, Paths};
use crate::repair::ReportToRepair;
use crate::session::{self, Job, RepairInputs, Session};
use crate::source_view::{AddressAnswer, CodeThatRan, Lister, Resolver, Transcriber, crashes_in};
use std::path::Path;
use std::{fs, io};

#[cfg(test)]
mod tests;

/// A form feed in the input of a text target starts its next file.
const NEXT_FILE: u8 = 0x0c;

#[derive(Debug, Clone, Copy)]
pub enum Target {
    Fatbin,
    Cubin,
    Ptx,
    Report,
    Shell,
    Make,
    Ninja,
    Cmake,
    Log,
    Listfile,
    Python,
    Msbuild,
    Notebook,
    Package,
    Embedded,
    Resolve,
    Repair,
    Dump,
}

impl Target {
    /// The files that an input fills, in order. The first is the one that is checked.
    fn files(self) -> &'static [&'static str] {
        match self {
            Self::Fatbin
            | Self::Cubin
            | Self::Ptx
            | Self::Report
            | Self::Repair
            | Self::Dump
            | Self::Package
            | Self::Embedded => &["input"],
            Self::Shell => &["build.sh", "flags.txt"],
            Self::Make => &["Makefile", "common.mk", "kernels/Makefile", "app/Makefile"],
            Self::Ninja => &["build.ninja", "rules.ninja"],
            Self::Cmake => &[
                "CMakeLists.txt",
                "build/CMakeCache.txt",
                "build/build.ninja",
                "build/CMakeFiles/Makefile.cmake",
                "build/CMakeFiles/app.dir/flags.make",
                "build/CMakeFiles/app.dir/build.make",
            ],
            Self::Log => &["build.log", "flags.txt"],
            Self::Listfile => &["CMakeLists.txt"],
            Self::Python => &["setup.py"],
            Self::Msbuild => &["a.vcxproj"],
            Self::Notebook => &["a.ipynb"],
            Self::Resolve => &["crash.log"],
        }
    }

    fn is_binary(self) -> bool {
        self.files() == ["input"]
    }

    /// Writes only to a temporary folder and runs no program. Returns the number of findings, resolved addresses or repaired results.
    pub fn run(self, bytes: &[u8]) -> usize {
        let formats = [
            binaries::may_hold_device_code,
            binaries::is_report,
            binaries::package::is_package,
        ];
        // Anything else would be read as a log, which has its own target.
        if self.is_binary() && !formats.iter().any(|is_format| is_format(bytes)) {
            return 0;
        }
        match self {
            Self::Resolve => return resolve(bytes),
            Self::Dump => return dump(bytes),
            _ => {}
        }
        let folder = tempfile::tempdir().expect("a temporary folder");
        let work = || {
            self.write(folder.path(), bytes)?;
            match self {
                Self::Repair => Ok(repair(folder.path(), bytes)),
                _ => self.check(folder.path(), bytes.len()),
            }
        };
        stacker::grow(STACK_BYTES, work).expect("no I/O error")
    }

    fn write(self, folder: &Path, bytes: &[u8]) -> io::Result<()> {
        let parts = bytes.splitn(self.files().len(), |&byte| byte == NEXT_FILE);
        let sources = if self.is_binary() {
            Vec::new()
        } else {
            vec!["saxpy.cu", "a.cu"]
        };
        let sources = sources.into_iter();
        for (name, part) in self
            .files()
            .iter()
            .copied()
            .zip(parts)
            .chain(sources.zip([&[][..]; 2]))
        {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, part)?;
        }
        Ok(())
    }

    fn check(self, folder: &Path, length: usize) -> io::Result<usize> {
        // The length chooses the settings, so that a seed is a plain file.
        let gpus = if length % 3 == 1 {
            vec![Capability(90)]
        } else {
            Vec::new()
        };
        let settings = Settings {
            gpus,
            ..Settings::default()
        };
        let inputs = vec![self.files()[0].into()];
        let session = &Session {
            jobs: vec![Job {
                settings,
                inputs,
                ..Job::default()
            }],
            base: folder.to_owned(),
            ..Session::default()
        };
        let out = &mut Vec::new();
        let paths = &Paths {
            base: folder.to_owned(),
        };
        let analysis = session::check(session).expect("no build is named");
        assert!(
            analysis
                .coverage
                .unchecked
                .iter()
                .all(|item| item.error.reason != Reason::Internal)
        );
        output::human::check(out, &analysis, paths)?;
        Document::check(&analysis, paths).write(out)?;
        if self.is_binary() {
            output::why::write(out, &analysis, paths)?;
            let (facts, coverage) =
                &mut session::inspect(session, LoadPurpose::Checking).expect("no build is named");
            let listings = Lister {
                name: "saxpy",
                gpus: &[],
                files: &session.files,
                disassembler: None,
                coverage,
            }
            .list(facts);
            output::source_view::human(out, &listings, paths)?;
            output::page::write(out, &listings, coverage, paths)?;
        } else if length.is_multiple_of(2)
            && analysis.diagnostics.iter().any(|found| found.fix.is_some())
        {
            session::diff(session, Safety::Unsafe)
                .expect("a file")
                .diff(out, &paths.base)?;
        }
        Ok(analysis.diagnostics.len())
    }
}

/// Repairs a report from a build that fits it wholly or in part, and checks that the copy has the same results.
fn repair(folder: &Path, bytes: &[u8]) -> usize {
    let input = folder.join("input");
    let Ok(report) = ReportToRepair::read(&input, bytes) else {
        return 0;
    };
    let donor = if bytes.len().is_multiple_of(2) {
        "same.cubin"
    } else {
        "other-step.cubin"
    };
    let donors = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/reports/donors");
    let builds = RepairInputs {
        paths: &[donors.join(donor)],
        watched: None,
    };
    let session = Session {
        jobs: vec![Job::default()],
        base: folder.to_owned(),
        ..Session::default()
    };
    let output = folder.join("output");
    if !session::repair(&session, &report, builds, &output).is_ok_and(|repair| repair.is_written) {
        assert_eq!(fs::read_dir(folder).expect("the folder").count(), 1);
        return 0;
    }
    let kernels = |bytes: &[u8]| -> Vec<_> {
        let results = binaries::report::read(bytes).expect("a report").results;
        results.into_iter().map(|result| result.kernel).collect()
    };
    let repaired = kernels(&fs::read(output).expect("the repaired report"));
    assert_eq!(repaired, kernels(bytes));
    repaired.len()
}

/// The programs with lines that the logs and the dumps among the fixtures are for.
fn crashed_programs() -> Session {
    let base = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/crashes/lines");
    let inputs = ["template", "separate", "library", "drive.cubin"]
        .map(Into::into)
        .into();
    Session {
        jobs: vec![Job {
            inputs,
            ..Job::default()
        }],
        base,
        ..Session::default()
    }
}

/// Resolves a log, and checks that nothing but the positions changes.
fn resolve(log: &[u8]) -> usize {
    let session = crashed_programs();
    let (facts, _) = session::inspect(&session, LoadPurpose::Checking).expect("no build is named");
    let describe = |_: &AddressAnswer, _| "\u{1f4cd}".to_owned();
    let mut out = Vec::new();
    let mut transcriber =
        Transcriber::new(Resolver::new(facts, CodeThatRan::Unknown, &[]), &describe);
    let is_text = transcriber
        .log(&mut &*log, &mut out)
        .expect("no I/O error")
        .is_ok();
    let expected = if is_text { log } else { &[] };
    let added = regex::bytes::regex!("\u{1f4cd}");
    assert!(added.is_match(log) || added.replace_all(&out, b"") == expected);
    transcriber.finish().resolved
}

fn dump(bytes: &[u8]) -> usize {
    let Ok(dump) = binaries::CoreDump::read(bytes) else {
        return 0;
    };
    let session = crashed_programs();
    let (facts, _) = session::inspect(&session, LoadPurpose::Checking).expect("no build is named");
    let crashes = crashes_in(&dump, Some(facts));
    let paths = Paths {
        base: session.base.clone(),
    };
    output::crashes::write(&mut Vec::new(), &crashes, dump.unlisted, &paths).expect("no I/O error");
    let frames = crashes.iter().flat_map(|crash| &crash.frames);
    frames.filter(|frame| frame.answer.is_ok()).count()
}
