//! A JUnit report, with a test case for each finding.

use super::annotation::{Annotation, annotations};
use super::{Paths, inert};
use crate::check::Analysis;
use crate::rules::Severity;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::io::{self, Write};

const NAME: &str = "lineinfo-lint";

pub(crate) fn write(out: &mut dyn Write, analysis: &Analysis, paths: &Paths) -> io::Result<()> {
    let mut suite = TestSuite::new(NAME);
    suite.add_test_cases(annotations(analysis, paths).iter().map(case));
    // Some readers take a report without cases for a broken run.
    if suite.test_cases.is_empty() {
        let mut passed = TestCase::new("no findings", TestCaseStatus::success());
        passed.set_classname(NAME);
        suite.add_test_case(passed);
    }
    let mut report = Report::new(NAME);
    report.add_test_suite(suite);
    out.write_all(report.to_string().map_err(io::Error::other)?.as_bytes())
}

fn case(entry: &Annotation) -> TestCase {
    let mut status = match (entry.finding, entry.severity) {
        (None, _) => TestCaseStatus::non_success(NonSuccessKind::Error),
        (_, Severity::Note) => TestCaseStatus::skipped(),
        _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    status
        .set_type(entry.severity.name())
        .set_message(&entry.message);
    status.set_description(format!("{}: {}", entry.location(), entry.full_text()));
    // Readers merge cases of one name, and follow a name from run to run.
    let name = format!("{} ({})", entry.rule, &entry.fingerprint[..8]);
    let mut case = TestCase::new(name, status);
    let path = inert(&entry.path);
    case.set_classname(&path);
    case.extra.insert("file".into(), path.into());
    if let Some(line) = entry.line {
        case.extra.insert("line".into(), line.to_string().into());
    }
    case
}
