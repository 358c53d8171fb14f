//! Writes random programs from a grammar. `PROPERTY_CASES` and `PROPERTY_SEED` vary the search.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

/// Gives the ways to write a `«symbol»`, simplest first.
pub(crate) type Grammar = fn(&str) -> &'static [&'static str];

/// Once the choices run out, the simplest alternative is taken.
fn write_out(grammar: Grammar, template: &str, choices: &mut impl Iterator<Item = u8>) -> String {
    let Some((before, rest)) = template.split_once('«') else {
        return template.to_owned();
    };
    let (symbol, after) = rest.split_once('»').unwrap();
    let ways = grammar(symbol);
    let way = ways[usize::from(choices.next().unwrap_or(0)) * ways.len() / 256];
    let chosen = write_out(grammar, way, choices);
    format!("{before}{chosen}{}", write_out(grammar, after, choices))
}

pub(crate) fn written(grammar: Grammar, template: &'static str) -> impl Strategy<Value = String> {
    vec(any::<u8>(), 32)
        .prop_map(move |choices| write_out(grammar, template, &mut choices.into_iter()))
}

pub(crate) fn runner(default_cases: u32) -> TestRunner {
    let cases = std::env::var("PROPERTY_CASES").map_or(default_cases, |n| n.parse().unwrap());
    let seed = std::env::var("PROPERTY_SEED").map_or(7, |seed| seed.parse().unwrap());
    let config = Config {
        cases,
        max_global_rejects: 4 * cases.max(256),
        max_shrink_time: 15_000,
        max_shrink_iters: 2000,
        failure_persistence: None,
        ..Config::default()
    };
    let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    TestRunner::new_with_rng(config, rng)
}
