//! The `resolve` command. Its result goes to standard output, and everything else to standard error.

use super::arguments::Resolving;
use super::commands::Console;
use super::terminal::{name_inputs, print, print_errors, print_to};
use crate::base::{Coverage, Error, Reason, Result, disk};
use crate::binaries::{CoreDump, is_core_dump};
use crate::load::{Facts, LoadPurpose};
use crate::output::{crashes, human, resolve};
use crate::policy::Exit;
use crate::session;
use crate::source_view::{AddressAnswer, CodeThatRan, Resolver, Transcriber, crashes_in, verify};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

fn status(is_complete: bool, coverage: &Coverage) -> Exit {
    if is_complete && coverage.unchecked.is_empty() {
        Exit::Clean
    } else {
        Exit::Unchecked
    }
}

impl Console<'_> {
    pub(crate) fn resolve(&self, resolving: &Resolving) -> Result<Exit> {
        if resolving.verify && (resolving.log.is_some() || resolving.ran.is_none()) {
            return Err(Error::usage(
                "`--verify` compares two builds, and reads no log; use `lineinfo-lint resolve KEPT --ran SHIPPED --verify`",
            ));
        }
        let is_dump = |path: &&PathBuf| disk::map(path, is_core_dump).unwrap_or(false);
        let dump = resolving
            .log
            .iter()
            .chain([&resolving.binary])
            .find(is_dump);
        if dump.is_some() && (resolving.ran.is_some() || !resolving.addresses.is_empty()) {
            return Err(Error::usage(
                "a core dump holds the code that ran and its addresses, so leave out `--ran` and `--at`",
            ));
        }
        match (dump, &resolving.log) {
            (Some(dump), None) => return self.resolve_dump(dump, None, Coverage::default()),
            (Some(dump), Some(log)) if dump != log => {
                return Err(Error::usage(
                    "name the binary first, and then the core dump",
                ));
            }
            _ => {}
        }
        let purpose = if resolving.verify {
            LoadPurpose::ListingAllFunctions
        } else {
            LoadPurpose::FindingFunctions
        };
        let (facts, mut coverage) = session::inspect(self.session, purpose)?;
        let ran = resolving
            .ran
            .as_ref()
            .map(|path| session::unjudged(self.session, std::slice::from_ref(path), purpose));
        if let Some(ran) = &ran {
            coverage.absorb(ran.coverage.clone());
        }
        let has_lines = |facts: &Facts| facts.functions().any(|function| function.rows > 0);
        if ran.as_ref().is_some_and(has_lines)
            && !has_lines(facts)
            && coverage.unchecked.is_empty()
            && !resolving.verify
        {
            return Err(Error::usage(
                "only the build in `--ran` has line information, so name that one first",
            ));
        }
        name_inputs(self.session, self.paths)?;
        match (dump, &ran, &resolving.ran) {
            (Some(dump), ..) => self.resolve_dump(dump, Some(facts), coverage),
            (None, Some(shipped), Some(path)) if resolving.verify => {
                self.verify(facts, shipped, path, coverage)
            }
            _ => self.resolve_log(resolving, facts, ran.as_ref(), coverage),
        }
    }

    fn resolve_log(
        &self,
        resolving: &Resolving,
        facts: &Facts,
        ran: Option<&Facts>,
        mut coverage: Coverage,
    ) -> Result<Exit> {
        let Self { session, paths, .. } = *self;
        let Resolving { log, addresses, .. } = resolving;
        let named = log.as_ref().filter(|path| path.as_os_str() != "-");
        let in_log =
            |error: Error| error.in_file(named.map_or("-".into(), |path| session.base.join(path)));
        let stream: Box<dyn Read> = match named {
            Some(path) => {
                Box::new(std::fs::File::open(path).map_err(|error| in_log(error.into()))?)
            }
            None if log.is_some() || addresses.is_empty() => Box::new(io::stdin().lock()),
            None => Box::new(io::empty()),
        };
        let describe = |answer: &AddressAnswer, style| resolve::position(answer, style, paths);
        let code = ran.map_or(CodeThatRan::Unknown, CodeThatRan::Build);
        let mut transcriber = Transcriber::new(
            Resolver::new(facts, code, &session.settings().gpus),
            &describe,
        );
        // The color filter would change the bytes of the log.
        print_to(io::stdout().lock(), |out| {
            for address in addresses {
                transcriber.address(address, out)?;
            }
            out.flush()?;
            let result = transcriber.log(&mut BufReader::with_capacity(64 << 10, stream), out)?;
            coverage.cannot_check_any(result.err().map(in_log));
            Ok(())
        })?;
        let outcome = transcriber.finish();
        print_errors(|out| {
            human::coverage(out, &coverage, paths)?;
            if outcome.resolved + outcome.unresolved + outcome.foreign == 0
                && !coverage.unchecked.is_empty()
            {
                return Ok(());
            }
            resolve::summary(out, &outcome, ran.is_some())
        })?;
        Ok(status(outcome.unresolved == 0, &coverage))
    }

    fn resolve_dump(&self, path: &Path, facts: Option<&Facts>, coverage: Coverage) -> Result<Exit> {
        let path = self.session.base.join(path);
        disk::map(&path, |bytes| {
            let dump = CoreDump::read(bytes).map_err(|error| error.in_file(&path))?;
            let found = crashes_in(&dump, facts);
            print(|out| crashes::write(out, &found, dump.unlisted, self.paths))?;
            let refusals = crashes::refusals(&found, self.paths);
            print_errors(|out| {
                human::coverage(out, &coverage, self.paths)?;
                refusals
                    .iter()
                    .try_for_each(|why| writeln!(out, "could not resolve: {why}"))
            })?;
            Ok(status(refusals.is_empty(), &coverage))
        })?
    }

    fn verify(
        &self,
        kept: &Facts,
        shipped: &Facts,
        path: &Path,
        mut coverage: Coverage,
    ) -> Result<Exit> {
        let verification = verify(kept, shipped, &mut coverage);
        if verification.compared == 0 && coverage.unchecked.is_empty() {
            let error = Error::new(
                Reason::NoCuda,
                "it has no linked device code of your own to compare",
            );
            coverage.cannot_check(error.in_file(self.session.base.join(path)));
        }
        print_errors(|out| human::coverage(out, &coverage, self.paths))?;
        print(|out| resolve::verification(out, &verification))?;
        if !verification.mismatches.is_empty() {
            return Ok(Exit::Findings);
        }
        Ok(status(true, &coverage))
    }
}
