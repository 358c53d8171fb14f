//! The `resolve` command. The log goes to standard output, and everything else to standard error.

use super::arguments::Resolving;
use super::commands::Console;
use super::terminal::{name_inputs, print_errors, print_to};
use crate::base::{Error, Result};
use crate::output::{human, resolve};
use crate::policy::Exit;
use crate::session;
use crate::source_view::{ResolvedAddress, Resolver, Transcriber};
use std::io::{self, BufReader, Read};

impl Console<'_> {
    pub(crate) fn resolve(
        &self,
        Resolving {
            log,
            ran,
            addresses,
            ..
        }: &Resolving,
    ) -> Result<Exit> {
        let Self { session, paths, .. } = *self;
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
        let (facts, mut coverage) = session::inspect(session)?;
        let ran = ran
            .as_ref()
            .map(|path| session::unjudged(session, std::slice::from_ref(path)));
        coverage.unchecked.extend(
            ran.iter()
                .flat_map(|facts| facts.coverage.unchecked.clone()),
        );
        name_inputs(session, paths)?;
        let describe = |site: &ResolvedAddress| resolve::position(site, paths);
        let mut transcriber = Transcriber::new(
            Resolver::new(facts, ran.as_ref(), &session.settings().gpus),
            &describe,
        );
        // The color filter would change the bytes of the log.
        print_to(io::stdout().lock(), |out| {
            addresses
                .iter()
                .try_for_each(|address| transcriber.address(address, out))?;
            let result = transcriber.log(&mut BufReader::with_capacity(64 << 10, stream), out)?;
            coverage.cannot_check_any(result.err().map(in_log));
            Ok(())
        })?;
        let outcome = transcriber.finish();
        print_errors(|out| {
            human::coverage(out, &coverage, paths)
                .and_then(|()| resolve::summary(out, &outcome, ran.is_some()))
        })?;
        Ok(if outcome.unresolved + coverage.unchecked.len() == 0 {
            Exit::Clean
        } else {
            Exit::Unchecked
        })
    }
}
