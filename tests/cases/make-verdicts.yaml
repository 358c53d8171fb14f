# Each Makefile starts with `all: ok.o`, a good compile, and ends with a pattern rule that compiles with the flags in F.
# The sources are a.cu and src/b.cu. `probe` prints its arguments. Unless the status is 2, a real build must agree with it.

# Options
- name: MAKEFLAGS in the environment sets a variable
  makefile: "all: a.o\nF = -O1"
  environment: {MAKEFLAGS: k -- F=-w\ -lineinfo}
  status: 0
- name: GNUMAKEFLAGS lets the environment win
  makefile: "all: a.o\nF = -lineinfo"
  environment: {GNUMAKEFLAGS: --environment-overrides, F: -O1}
  status: 1
- name: a Makefile adds a variable to MAKEFLAGS
  makefile: "all: a.o\nMAKEFLAGS += F=-O1\nF = -lineinfo"
  status: 1
- name: an empty MAKEOVERRIDES keeps the command line from the next make
  makefile: "all: ; $(MAKE) -f one.mk F=-lineinfo"
  files: {one.mk: "MAKEOVERRIDES =\nx: ; $(MAKE) -f two.mk", two.mk: "F = -O1\nx: ; nvcc -arch=sm_90 $F -c a.cu"}
  status: 1
- name: MAKEFILES is read first and gives no default goal
  makefile: "all: a.o"
  files: {site.mk: "F = -lineinfo\nx: ; nvcc -c a.cu"}
  environment: {MAKEFILES: site.mk}
  status: 0
- name: a dry run compiles nothing
  makefile: "all: ; $(MAKE) --just-print a.o"
  status: 0
- name: a long option can be shortened
  makefile: "all: ; $(MAKE) --dir src --makef=../x.mk"
  files: {x.mk: "x: ; nvcc -arch=sm_90 -c b.cu"}
  status: 1
- name: an unexported variable of the environment does not reach the next make
  makefile: "unexport F\nall: ; $(MAKE) -f x.mk"
  files: {x.mk: "x: ; nvcc -arch=sm_90 $F -c a.cu"}
  environment: {F: -lineinfo}
  status: 2

# Special variables and targets
- name: .EXTRA_PREREQS are built
  makefile: "ok.o: .EXTRA_PREREQS := a.o"
  status: 1
- name: .VARIABLES lists the variables
  makefile: "all: a.o\nOPT_LINES = -lineinfo\nF = $(foreach v,$(filter OPT_%,$(.VARIABLES)),$($v))"
  status: 0
- name: a shell that is not POSIX
  makefile: "all: x\nx: SHELL = probe\nx: ; system('nvcc -c a.cu')"
  status: 2
  says: not a POSIX shell
- name: what += adds to a :::= variable is expanded late
  makefile: "all: a.o\nF :::= -w\nF += $(LATE)\nLATE = -lineinfo"
  needs_make_4_4: true
  status: 0
- name: let and intcmp
  makefile: "all: a.o\nF = $(let first rest,-w -lineinfo,$(intcmp 1,2,$(rest),$(first)))"
  needs_make_4_4: true
  status: 0
- name: .WAIT and .NOTINTERMEDIATE name no files
  makefile: ".NOTINTERMEDIATE:\nall: x\nx: .WAIT a.cu ; nvcc -arch=sm_90 -c $<"
  needs_make_4_4: true
  status: 1

# Unknown text
- name: two searches in one output are two conditions
  makefile: "all: a.o\nS := $(shell probe q)\nF = $(if $(findstring p,$S),-lineinfo,$(if $(findstring q,$S),-w,-lineinfo))"
  status: 2
- name: two filters of one output are two conditions
  makefile: "all: a.o\nS := $(shell probe q)\nP := $(filter p,$S)\nQ := $(filter q,$S)\nF = $(if $P,-lineinfo) $(if $Q,,-lineinfo)"
  status: 2
- name: two commands of one function are two conditions
  makefile: "all: a.o\nask = $(shell probe $1)\nF = $(if $(call ask,),-lineinfo) $(if $(call ask,q),,-lineinfo)"
  status: 2
- name: the same test twice is one condition
  makefile: "all: a.o\nS := $(shell probe q)\nF = $(if $(filter p,$S),-lineinfo) $(if $(filter p,$S),,-lineinfo)"
  status: 0
- name: a list with a prefix is empty if the list is
  makefile: "all: a.o\nF = $(if $(addprefix -I,$(shell probe)),-lineinfo)"
  status: 2
- name: an unknown pattern can remove a flag
  makefile: "all: a.o\nF = $(filter-out $(shell probe -lineinfo),-w -lineinfo)"
  status: 2
- name: a word before unknown text is known
  makefile: "all: a.o\nF = $(word 2,-w -lineinfo $(shell probe))"
  status: 0
- name: a range that reaches unknown libraries can hold a flag
  makefile: "all: a.o\nLIBS := $(shell probe -lm)\nF = $(wordlist 2,9,-w -lineinfo $(LIBS))"
  status: 2
- name: every variable that a name could be has the flag
  makefile: "all: a.o\nF = -lineinfo $(F_$(shell probe p))\nF_p = -w"
  status: 0
- name: two unknown lists keep their own recipes
  makefile: |
    A := $(patsubst %.cu,%.o,$(shell probe a.cu))
    B := $(patsubst %.cu,%.o,$(shell probe src/b.cu))
    all: $A $B
    $A: %.o: %.cu ; nvcc -arch=sm_90 -c $<
    $B: %.o: %.cu ; nvcc -arch=sm_90 -lineinfo -c $<
  status: 1
- name: an unknown list can hold a file with other flags
  makefile: "all: $(patsubst %.cu,%.o,$(shell probe src/b.cu))\nF = -lineinfo\nsrc/%.o: F = -w"
  status: 2
- name: a known target can be in an unknown list
  makefile: "all: a.o\nF = -lineinfo\n$(shell probe a).o: %.o: %.cu ; nvcc -arch=sm_90 -c $<"
  status: 2
- name: no file that an include could name has the flag
  makefile: "all: a.o\ninclude hosts/$(shell probe p).mk"
  files: {hosts/p.mk: F = -w, hosts/q.mk: F = -O1}
  status: 1
- name: one file that an include could name has the flag
  makefile: "all: a.o\ninclude hosts/$(shell probe p).mk"
  files: {hosts/p.mk: F = -w, hosts/q.mk: F = -lineinfo}
  status: 2

# Files
- name: the parent of a linked folder is the parent of its target
  makefile: "all: ; $(MAKE) -C short"
  files: {deep/er/Makefile: "include ../f.mk\nx: ; nvcc -arch=sm_90 $F -c k.cu", deep/f.mk: F = -w, f.mk: F = -lineinfo}
  links: {short: deep/er}
  status: 1
- name: a step writes a source that a wildcard finds
  makefile: "all: ; sh write ; $(MAKE) -f x.mk"
  files: {write: "mkdir out; probe k | tee out/k.cu", x.mk: "x: $(patsubst %.cu,%.o,$(wildcard out/*.cu))\n%.o: %.cu ; nvcc -c $<"}
  status: 2
- name: a step writes a file that is included if it exists
  makefile: "all: ; probe F = -w > local.mk; $(MAKE) -f x.mk"
  files: {x.mk: "F = -lineinfo\n-include local.mk\nx: ; nvcc -arch=sm_90 $F -c a.cu"}
  status: 2
  says: "`local.mk` is generated by the build"

# Secrets
- name: a switch is not a secret
  makefile: "all: $(if $(filter on,$(USE_KEY)),a.o)"
  environment: {USE_KEY: "on"}
  status: 1
- name: a secret is set
  makefile: "ifdef UPLOAD_TOKEN\nall: a.o\nendif"
  environment: {UPLOAD_TOKEN: made-up}
  status: 1

# Commands that show a sign of CUDA.
- name: an unknown launcher hides the compile
  makefile: "all: ; probe nvcc -c a.cu"
  status: 2
  says: not a recognized launcher
- name: an unknown program compiles a source
  makefile: "all: ; probe -c a.cu -o a.o"
  status: 2
  says: not a recognized compiler
- name: awk can start a compiler
  makefile: "all: ; awk 'BEGIN { system(\"nvcc -c a.cu\") }'"
  status: 2
- name: a command that is wholly unknown names a compiler
  makefile: "C := $(shell probe 'nvcc -c a.cu')\nall: ; $C"
  status: 2
- name: a program that only handles files is no compile
  makefile: "all: ; wc -l a.cu; grep -c nvcc Makefile"
  status: 0
- name: a script is followed into the script that it starts
  makefile: "all: ; sh outer.sh"
  files: { outer.sh: "sh inner.sh a", inner.sh: "nvcc -c $1.cu" }
  status: 1
- name: a compile in a shell function is judged
  makefile: "X := $(shell nvcc -c k.cu -o k.o)"
  files: { k.cu: "__global__ void k() {}" }
  status: 1
- name: a script that prints architectures also has the flag
  makefile: "all: a.o\nARCH := $(shell sh arch.sh)\nF = $(ARCH)"
  files: { arch.sh: "echo -w -lineinfo" }
  status: 2
- name: an unknown argument of make can set a variable
  makefile: "all: ; $(MAKE) $(shell probe F=-lineinfo) a.o"
  status: 2
- name: with -e a Makefile cannot add to its own flags
  makefile: "all: ; $(MAKE) -e -f b.mk"
  files: { b.mk: "MAKEFLAGS += F=-w\nF = -lineinfo\na.o: ; nvcc $F -c a.cu\n" }
  status: 0
- name: exporting all variables does not export the default goal
  makefile: "export\nall: ; $(MAKE) -f b.mk"
  files: { b.mk: "a.o: ; nvcc -c a.cu\n" }
  status: 1
- name: an unknown pattern does not remove other unknown text
  makefile: "all: a.o\nF = $(patsubst $(shell probe -O2)%,,$(shell probe -lineinfo))"
  status: 2

# Files that a step changes before the build reads them.
- name: a file is edited in place
  makefile: "all: ; sed -i.old s/-lineinfo// c.mk && $(MAKE) -f b.mk"
  files: &settings { c.mk: "F = -lineinfo\n", plain.mk: "F =\n", b.mk: "-include c.mk\na.o: ; nvcc $F -c a.cu\n" }
  status: 2
  says: may change `c.mk`
- name: a file is replaced by install
  makefile: "all: ; install -m 644 plain.mk c.mk && $(MAKE) -f b.mk"
  files: *settings
  status: 2
- name: a file is replaced by unknown output
  makefile: "all: ; probe F= > c.mk && $(MAKE) -f b.mk"
  files: *settings
  status: 2
- name: a file is removed
  makefile: "all: ; rm -f c.mk && $(MAKE) -f b.mk"
  files: *settings
  status: 1
- name: a file is removed in one branch only
  makefile: "all: ; if probe; then rm plain.mk; fi; $(MAKE) -f c.mk -f b.mk"
  files: &override { c.mk: "F = -lineinfo\n", plain.mk: "F =\n", b.mk: "-include plain.mk\na.o: ; nvcc $F -c a.cu\n", gen.pl: "open F, '>plain.mk'; print F 'F ='" }
  status: 2
- name: a file is removed and generated again
  makefile: "all: ; rm -f plain.mk; perl gen.pl; $(MAKE) -f c.mk -f b.mk"
  files: *override
  status: 2
- name: appending keeps the text on disk
  makefile: "all: ; echo X=1 >> c.mk && $(MAKE) -f b.mk"
  files: *settings
  status: 0

# The evaluator's shortcuts.
- name: a branch that the compiler would reject is discarded
  makefile: "all: a.o\nF = -lineinfo\nifeq ($(shell probe no),yes)\nF += -arch=volta\nendif"
  status: 0
- name: a recursive macro gets the result for its own arguments
  makefile: "all: a.o\nlast = $(if $(word 2,$1),$(call last,$(wordlist 2,9,$1)),$1)\nA := $(call last,-w -lineinfo)\nF := $(call last,-lineinfo -w)"
  status: 1
- name: a recursive macro sees the current value of a variable
  makefile: "all: a.o\nX = -lineinfo\nget = $(if $1,$(call get,),$X)\nF = $(call get,1)\nA := $F\nX ="
  status: 1
- name: an unknown condition chooses the program through a list
  makefile: "N := 1\nifeq ($(shell probe gpu),gpu)\nN := 2\nendif\nL := true nvcc\nT := $(word $N,$L)\nall: ; $T -c a.cu"
  status: 2
- name: an unknown condition decides whether a compile is only printed
  makefile: "ifneq ($(shell probe ok),ok)\nEXEC := echo\nendif\nall: ; $(EXEC) nvcc -c a.cu"
  status: 2
- name: another run of make has built the prerequisite
  makefile: "all: ; $(MAKE) -f one.mk && $(MAKE) -f two.mk"
  files: { one.mk: "x.la: ; touch x.la", two.mk: "app: x.la ; true\n%.la: %.cu ; nvcc -c $<" }
  status: 0
