//! The seeds of each target, and a quick run over the same mutations of them every time.

use super::{NEXT_FILE, Target};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::fs;
use std::path::Path;

const TARGETS: [Target; 18] = {
    use Target::*;
    [
        Fatbin, Cubin, Ptx, Report, Shell, Make, Ninja, Cmake, Log, Listfile, Python, Msbuild,
        Notebook, Package, Embedded, Resolve, Repair, Dump,
    ]
};

fn files(pattern: &str) -> Vec<Vec<u8>> {
    let root = glob::Pattern::escape(env!("CARGO_MANIFEST_DIR"));
    glob::glob(&format!("{root}/{pattern}"))
        .unwrap()
        .map(|path| fs::read(path.unwrap()).unwrap())
        .collect()
}

fn cases(field: &str) -> Vec<Vec<u8>> {
    let parse =
        |yaml: Vec<u8>| serde_yaml::from_slice::<Vec<serde_yaml::Value>>(&yaml).unwrap_or_default();
    let cases = files("tests/cases/*.yaml").into_iter().flat_map(parse);
    cases
        .filter_map(|case| {
            Some(
                case.get(field)
                    .or(case.get("files").and_then(|files| files.get(field)))?
                    .as_str()?
                    .into(),
            )
        })
        .collect()
}

fn seeds(target: Target) -> Vec<Vec<u8>> {
    let written = files(&format!("tests/fixtures/seeds/*.{target:?}").to_lowercase());
    let found = match target {
        Target::Fatbin => built_fixtures(&["*.fatbin", "*.o", "*.a", "*.so", "*-app", "windows.*"]),
        Target::Cubin => built_fixtures(&["*.cubin"]),
        Target::Ptx => built_fixtures(&["*.ptx"]),
        Target::Report | Target::Repair => files("tests/fixtures/reports/*.ncu-rep"),
        Target::Package => {
            let unpacked = |bytes: Vec<u8>| {
                std::io::Read::bytes(std::io::BufReader::new(flate2::read::GzDecoder::new(
                    &*bytes,
                )))
                .flatten()
                .collect()
            };
            let plain = files("tests/fixtures/packages/*.gz")
                .into_iter()
                .map(unpacked);
            files("tests/fixtures/packages/ops*")
                .into_iter()
                .chain(plain)
                .collect()
        }
        Target::Embedded => [
            built_fixtures(&["embedded.so"]),
            files("tests/fixtures/frameworks/cupy-*/*"),
        ]
        .concat(),
        Target::Resolve => [
            files("tests/fixtures/crashes/*/*.log"),
            files("tests/fixtures/crashes/*/*.xml"),
        ]
        .concat(),
        Target::Dump => files("tests/fixtures/crashes/*/*.nvcudmp"),
        Target::Shell => cases("script"),
        Target::Make => {
            let tree = ["Makefile", "common.mk", "kernels/Makefile", "app/Makefile"];
            let tree = tree.map(|name| files(&format!("examples/recursive-make/{name}")).concat());
            [
                cases("makefile"),
                files("examples/**/Makefile"),
                vec![tree.join(&NEXT_FILE)],
            ]
            .concat()
        }
        Target::Listfile | Target::Python | Target::Msbuild | Target::Notebook => {
            cases(target.files()[0])
        }
        Target::Ninja | Target::Cmake => Vec::new(),
        Target::Log => [cases("log"), files("examples/**/*.log")].concat(),
    };
    [written, found].concat()
}

fn built_fixtures(names: &[&str]) -> Vec<Vec<u8>> {
    names
        .iter()
        .flat_map(|name| files(&format!("tests/fixtures/bin/{name}")))
        .collect()
}

/// Overwrites a stretch with one byte, cuts it out, or copies it elsewhere.
fn mutate(bytes: &mut Vec<u8>, (kind, from, to, length, byte): (u8, Index, Index, usize, u8)) {
    let (from, to) = (from.index(bytes.len() + 1), to.index(bytes.len() + 1));
    let stretch = from..bytes.len().min(from + length);
    match kind {
        0 => drop(bytes.drain(stretch)),
        1 => drop(bytes.splice(to..to, bytes[stretch].to_vec())),
        2 => bytes[stretch].fill(0xff),
        _ => bytes[stretch].fill(byte),
    }
}

#[test]
fn mutated_seeds_never_panic() {
    for target in TARGETS {
        let seeds = seeds(target);
        assert!(
            seeds.iter().any(|seed| target.run(seed) > 0),
            "no seed of {target:?} reaches a rule"
        );
        let mutation = (
            0..8u8,
            any::<Index>(),
            any::<Index>(),
            1..9usize,
            any::<u8>(),
        );
        let inputs = (any::<Index>(), prop::collection::vec(mutation, 1..4));
        let config = Config {
            cases: 64,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        };
        let result = TestRunner::new(config).run(&inputs, |(seed, mutations)| {
            let mut bytes = seed.get(&seeds).clone();
            mutations
                .into_iter()
                .for_each(|mutation| mutate(&mut bytes, mutation));
            target.run(&bytes);
            Ok(())
        });
        result.unwrap_or_else(|failure| panic!("{target:?}: {failure}"));
    }
}

/// `fuzz/seed` sets `FUZZ_CORPUS`, so that the fuzzers start from the same seeds.
#[test]
fn every_target_has_seeds() {
    for target in TARGETS {
        let seeds = seeds(target);
        assert!(!seeds.is_empty(), "{target:?}");
        if let Some(corpus) = std::env::var_os("FUZZ_CORPUS") {
            let folder = Path::new(&corpus).join(format!("{target:?}").to_lowercase());
            fs::create_dir_all(&folder).unwrap();
            for (number, seed) in seeds.iter().enumerate() {
                fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
            }
        }
    }
}
