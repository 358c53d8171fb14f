//! Generated Makefiles give the commands that GNU make gives. `MAKE_CASES` and `MAKE_SEED` vary the search.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::gnu_make::{found_by_linter, printed_by_make};
use crate::support::Project;

/// The ways to write `«symbol»`, simplest first. C and D refer to A and B, so nothing refers to itself.
#[rustfmt::skip]
fn alternatives(symbol: &str) -> &'static [&'static str] {
    match symbol {
        "word" => &["x", "y", "a.cu", "src/b.cu", "c.o", "-O2", "A", "B", "d.e/f"],
        "words" => &["«word»", "«word» «word»", "«word»  «word» «word» ", ""],
        "low" => &["A", "B"],
        "high" => &["C", "D"],
        "name" => &["«low»", "«high»"],
        "operator" => &["=", ":=", "+=", "+=", "?=", "::="],
        "pattern" => &["%.cu", "%", "x", "src/%", "-%", "%.o"],
        "text" => &[
            "«words»", "$(«low»)", "${«low»} «word»", "$(«low»:.cu=.o)", "$(«low»:«pattern»=«pattern»)",
            "$($(firstword $(filter A B,«text»)))", "$(subst «word»,«words»,«text»)",
            "$(patsubst «pattern»,«pattern»,«text»)", "$(«unary» «text»)", "$(«unary» «text»)",
            "$(filter «pattern» «pattern»,«text»)", "$(filter-out «pattern»,«text»)",
            "$(«binary» «words»,«text»)", "$(word 2,«text»)", "$(wordlist 2,3,«text»)",
            "$(if «text»,«text»,«text»)", "$(foreach v,«text»,$v.«word»)", "$(call swap,«text»,«text»)",
            "$(origin «name»)", "$(flavor «name»)", "$(wildcard *.cu src/*.cu)", "$(@F)", "«text»«text»",
        ],
        "unary" => &["strip", "sort", "words", "firstword", "lastword", "dir", "notdir", "suffix", "basename"],
        "binary" => &["addprefix", "addsuffix", "join", "findstring", "or", "and"],
        "assignment" => &["«low» «operator» «words»", "«high» «operator» «text»", "«high»«operator»«text»"],
        "modifier" => &["", "", "", "override ", "export "],
        "target" => &["all", "app", "a.o", "b.o", "%.o", "a%", "%.ptx", "g.ptx"],
        "condition" => &["ifdef «name»", "ifndef «name»", "ifeq («text»,«text»)", "ifneq \"«text»\" '«words»'"],
        "statement" => &[
            "«modifier»«assignment»", "«modifier»«assignment»", "«assignment» # note", "«assignment» \\\n  «word»",
            "«target»: «modifier»«assignment»", "«target»: «modifier»«assignment»", "«target»: private «high» = «text»", "«target»: private «low» += «words»",
            "«modifier»define «high» «operator»\n«text»\nendef", "undefine «name»", "override undefine «name»",
            "«condition»\n«statement»\nendif", "«condition»\n«statement»\nelse «condition»\n«statement»\nelse\n«statement»\nendif",
            "$(eval «assignment»)", "$(foreach n,C D,$(eval $n «operator» $$(«low») $n))",
            "$(firstword «high» x) «operator» «text»", "include flags.mk", "-include absent.mk",
        ],
        "recipe" => &["\n\tnvcc -c $< -o $@ «report»", " ; @nvcc $^ -o $@ -I$(<D) -DS=$* «report»", "\n\t-nvcc $+ \\\n\t  -o $@ $| «report»"],
        "report" => &["-DA $(A) -DB $(B) -DC $(C) -DD $(D) -DT «text»"],
        "objects" => &[
            "%.o: %.cu«recipe»", "a.o b.o: %.o: %.cu«recipe»", ".SUFFIXES: .cu\n.cu.o:«recipe»",
            "a.o: a.cu«recipe»\nb.o: src/b.cu | a.o«recipe»", "%.o: %.ii«recipe»\n%.ii: %.cu«recipe»",
            "%.o: %.cu«recipe»\n%.o: src/%.cu«recipe»", "%.o: %.absent«recipe»\n%.o: %.cu k.h | g.ptx«recipe»",
            ".SECONDEXPANSION:\na.o b.o: $$(basename $$@).cu«recipe»", ".SECONDEXPANSION:\n%.o: $$*.cu«recipe»",
            "$(foreach n,a b,$(eval $(call object,$n)))",
        ],
        "link" => &["app: a.o b.o«recipe»", "app: b.o a.o b.o | g.ptx«recipe»", "app:: a.o«recipe»\napp:: b.o«recipe»", "app: b.o\napp: ./a.o«recipe»"],
        "search" => &["VPATH = src", "vpath %.cu src", "VPATH = absent:src/"],
        "extra" => &["", "a.o: k.h", "b.o: | k.h", ".PHONY: all app"],
        "rules" => &["«search»\n«link»\n«objects»\n«extra»\n%.ptx: %.cu«recipe»\n"],
        "argument" => &["«low»=«word»", "«high»:=$(«low»)", "«name»+=«word»", "«name»:=«word»", "«name»="],
        _ => panic!("no such symbol: {symbol}"),
    }
}

const PRELUDE: &str = "all: app g.ptx\nswap = $2 $(1)\n\
    define object\n$1.o: $1.cu\n\tnvcc -c $$< -o $$@ $(C) $$(D)\nendef\n";

/// Once the choices run out, the simplest alternative is taken.
fn write_out(template: &str, choices: &mut impl Iterator<Item = u8>) -> String {
    let Some((before, rest)) = template.split_once('«') else {
        return template.to_owned();
    };
    let (symbol, after) = rest.split_once('»').unwrap();
    let ways = alternatives(symbol);
    let chosen = write_out(
        ways[usize::from(choices.next().unwrap_or(0)) * ways.len() / 256],
        choices,
    );
    format!("{before}{chosen}{}", write_out(after, choices))
}

fn generated(template: &'static str) -> impl Strategy<Value = String> {
    vec(any::<u8>(), 32).prop_map(move |choices| write_out(template, &mut choices.into_iter()))
}

#[test]
fn commands_equal_those_of_gnu_make() {
    let cases = std::env::var("MAKE_CASES").map_or(150, |cases| cases.parse().unwrap());
    let seed = std::env::var("MAKE_SEED").map_or(7, |seed| seed.parse().unwrap());
    let config = Config {
        cases,
        max_shrink_time: 6000,
        max_shrink_iters: 2000,
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner = TestRunner::new_with_rng(
        config,
        TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]),
    );
    let inputs = (
        vec(generated("«statement»\n"), 0..14).prop_map(|statements| statements.concat()),
        generated("«modifier»«assignment»\n"),
        vec(generated("«argument»"), 0..2),
        generated("«rules»"),
    );
    let result = runner.run(&inputs, |(statements, included, arguments, rules)| {
        let project = Project::new();
        for source in ["a.cu", "src/b.cu", "g.cu", "k.h"] {
            project.write(source, "");
        }
        project
            .write("Makefile", format!("{PRELUDE}{statements}{rules}"))
            .write("flags.mk", included);
        let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
        let expected = printed_by_make(&project, &arguments).map_err(TestCaseError::reject)?;
        prop_assert!(!expected.is_empty());
        let found = found_by_linter(&project, &arguments);
        for (found, expected) in found.iter().zip(&expected) {
            prop_assert_eq!(shell_words::join(found), shell_words::join(expected));
        }
        prop_assert_eq!(found.len(), expected.len());
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}
