//! Generated Makefiles give the commands that GNU make gives. If they have text that the linter cannot
//! know, its verdict is right or is "could not check".

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;

use crate::gnu_make::{checked, found_by_linter, printed_by_make, status_of_real_build};
use crate::grammar::{runner, written};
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
        _ => alternatives_with_unknowns(symbol),
    }
}

/// F and G hold flags, K a key, and O more targets. `probe` prints its arguments.
#[rustfmt::skip]
fn alternatives_with_unknowns(symbol: &str) -> &'static [&'static str] {
    match symbol {
        "flag" => &["-lineinfo", "-O2", "-lineinfo -O2", ""],
        "key" => &["p", "q", "p q", ""],
        "letter" => &["p", "q"],
        "unknown key" => &["$(K)", "$(K)", "$(shell probe «key»)", "$(call ask,«key»)", "$(.SHELLSTATUS)"],
        "test" => &[
            "«unknown key»", "$(filter «letter»,«unknown key»)", "$(findstring «letter»,«unknown key»)",
            "$(filter-out «letter»,«test»)", "$(filter «unknown key»,p)", "$(word «number»,«unknown key»)",
            "$(firstword «test» «letter»)", "$(lastword «letter» «test»)", "$(subst p,,«test»)", "$(strip «test»)",
            "$(sort «test» «letter»)", "$(patsubst p,q,«test»)", "$(addprefix p,«test»)", "$(foreach v,«test»,p$v)",
            "$(words «test»)", "$(«unary» «test»)", "$(wildcard «unknown key».mk)", "$(and «test»,«test»)",
            "$(filter F_«letter» G,$(.VARIABLES))", "$(findstring «switch»,$(firstword -$(MAKEFLAGS)))",
            "$(origin F_«unknown key»)", "$(MAKECMDGOALS)", "$(filter 1,$(MAKELEVEL))",
        ],
        "number" => &["1", "2"],
        "switch" => &["s", "k", "e", "r", "R", "i"],
        "flags" => &[
            "«flag»", "«flag»", "«flag»", "$(if «test»,«flag»,«flag»)", "$(if «test»,«flag») $(if «test»,,«flag»)",
            "$(shell probe «flag»)", "$(F_«unknown key»)", "$(F_«letter»)", "$(filter-out $(shell probe «flag»),«flags»)",
            "$(subst $(shell probe -lineinfo),,«flags»)", "$(patsubst $(shell probe «flag»)%,,«flags»)",
            "$(«outer» «flags» «flags»)", "$(word «number»,«flags» $(shell probe -lm libs))",
            "$(wordlist 2,9,-w «flags» $(shell probe -lm libs))", "$(foreach v,«test»,«flag»)", "$(or «flags»,«flags»)",
            "$(filter -l% -O%,«flags»)", "$(sort «flags»)", "$(call F_«unknown key»)", "$(value F_«unknown key»)",
        ],
        "outer" => &["firstword", "lastword"],
        "flags name" => &["F", "F", "F", "G", "F_«letter»", "F_«unknown key»"],
        "setting" => &["«flags name» «operator» «flags»"],
        "question" => &[
            "ifeq («test»,«key»)", "ifneq («test»,)", "ifeq («test»,«test»)", "ifdef F_«unknown key»", "ifdef K",
        ],
        "step" => &[
            "«modifier»«setting»", "«modifier»«setting»", "«question»\n«step»\nendif",
            "«question»\n«step»\nelse «question»\n«step»\nelse\n«step»\nendif",
            "«object»: «setting»", "F != probe «flag»", "$(eval «setting»)", "$(eval $(shell probe 'F = «flag»'))",
            "MAKEFLAGS += «option»", "GNUMAKEFLAGS += «option»", "MAKEOVERRIDES =", "unexport «exported»", "export «exported»",
            ".EXPORT_ALL_VARIABLES:", "-include «unknown key».mk", "include $(shell probe «letter»).mk", "undefine «flags name»",
            "O += «more»", "O += «more»", "all: .EXTRA_PREREQS = c.o", "SHELL = /bin/bash", "vpath %.cu $(shell probe src)",
        ],
        "exported" => &["F", "G", "F_«unknown key»", "MAKEFLAGS"],
        "object" => &["a.o", "%.o", "c.o", "all", "$(shell probe a).o", "$(shell probe c.o)", "src/%.o", "c%", "child"],
        "more" => &[
            "c.o", "child", "child", "$(if «test»,c.o)", "$(patsubst %.cu,%.o,$(shell probe «source»))",
            "$(addsuffix .o,$(basename $(shell probe «source»)))", "$(shell probe c.o)", "generated",
        ],
        "source" => &["c.cu", "src/b.cu", "c.cu src/b.cu"],
        "option" => &["-«switch»", "F=-O2", "F=-lineinfo", "G=-lineinfo", "--environment-overrides", "--no-print-directory"],
        "inherited" => &["", "", "", "", "F=«flag»", "G=«flag»", "MAKEFLAGS=«option»", "GNUMAKEFLAGS=«option»", "MAKEFILES=«letter».mk"],
        "child" => &["$(MAKE) «child option»", "$(MAKE) «child option»", "MAKEFLAGS= $(MAKE)", "F=-O2 $(MAKE) «child option»"],
        "child option" => &["", "«option»", "-n", "--dry-run", "F='$(F)'", "--eval='G = «flag»'", "-o c.o", "$(shell probe «option»)"],
        _ => panic!("no such symbol: {symbol}"),
    }
}

const PRELUDE: &str = "all: app g.ptx\nswap = $2 $(1)\n\
    define object\n$1.o: $1.cu\n\tnvcc -c $$< -o $$@ $(C) $$(D)\nendef\n";

fn generated(template: &'static str) -> impl Strategy<Value = String> {
    written(alternatives, template)
}

#[test]
fn commands_equal_those_of_gnu_make() {
    let inputs = (
        vec(generated("«statement»\n"), 0..14).prop_map(|statements| statements.concat()),
        generated("«modifier»«assignment»\n"),
        vec(generated("«argument»"), 0..2),
        generated("«rules»"),
    );
    let result = runner(150).run(&inputs, |(statements, included, arguments, rules)| {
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

const START: &str =
    "all:\nask = $(shell probe $1)\nK := $(shell probe «key»)\nF ?= «flag»\nF_p = «flag»\n";
const END: &str = "all: a.o $(O)\n%.o: %.cu\n\tnvcc -arch=sm_90 $(F) $(G) -c $< -o $@\n\
    child:\n\t«child» -f child.mk\ngenerated:\n\tprobe > new.cu\n\t$(MAKE) new.o\n";
const CHILD: &str = "F «operator» «flag»\nc.o:\n\tnvcc -arch=sm_90 $(F) $(G) -c c.cu -o $@\n";

#[test]
fn the_verdict_is_right_or_could_not_check() {
    let inputs = (
        [START, END, CHILD].map(generated),
        vec(generated("«step»\n"), 0..5).prop_map(|steps| steps.concat()),
        ["F «operator» «flag»\n"; 2].map(generated),
        vec(generated("«option»"), 0..2),
        generated("«inherited»"),
    );
    let (all, judged) = (Cell::new(0), Cell::new(0));
    let result = runner(150).run(
        &inputs,
        |([start, end, child], steps, [p, q], arguments, inherited)| {
            let project = Project::new();
            for source in ["a.cu", "src/b.cu", "c.cu"] {
                project.write(source, "");
            }
            project
                .write("Makefile", format!("{start}{steps}{end}"))
                .write("child.mk", child)
                .write("p.mk", p)
                .write("q.mk", q);
            let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
            let environment = Vec::from_iter(inherited.split_once('='));
            let run = checked(&project, &arguments, &environment);
            let real = status_of_real_build(&project, &arguments, &environment)
                .map_err(TestCaseError::reject)?;
            prop_assert!(run.status == real || run.status == 2, "{run}");
            all.set(all.get() + 1);
            judged.set(judged.get() + usize::from(run.status == real));
            Ok(())
        },
    );
    result.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(
        2 * judged.get() > all.get(),
        "only {judged:?} of {all:?} were judged"
    );
}
