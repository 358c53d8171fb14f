# The part of GNU make 4.3's defaults that can start a C, C++ or CUDA compiler.
MAKE_COMMAND := make
MAKE = $(MAKE_COMMAND)
MAKE_VERSION := 4.3
.FEATURES := target-specific order-only second-expansion else-if shortest-stem undefine oneshell nocomment grouped-target extra-prereqs archives jobserver output-sync check-symlink load
SHELL := /bin/sh
.SHELLFLAGS := -c
.INCLUDE_DIRS := /usr/local/include /usr/include
.LIBPATTERNS = lib%.so lib%.a
.VARIABLES :=
AR = ar
ARFLAGS = rv
AS = as
CC = cc
CXX = g++
CPP = $(CC) -E
FC = f77
F77 = $(FC)
F77FLAGS = $(FFLAGS)
OBJC = cc
LEX = lex
YACC = yacc
LD = ld
RM = rm -f
OUTPUT_OPTION = -o $@
COMPILE.c = $(CC) $(CFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c
COMPILE.cc = $(CXX) $(CXXFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c
COMPILE.C = $(COMPILE.cc)
COMPILE.cpp = $(COMPILE.cc)
COMPILE.f = $(FC) $(FFLAGS) $(TARGET_ARCH) -c
COMPILE.F = $(FC) $(FFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c
COMPILE.s = $(AS) $(ASFLAGS) $(TARGET_MACH)
COMPILE.S = $(CC) $(ASFLAGS) $(CPPFLAGS) $(TARGET_MACH) -c
LINK.o = $(CC) $(LDFLAGS) $(TARGET_ARCH)
LINK.c = $(CC) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)
LINK.cc = $(CXX) $(CXXFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)
LINK.f = $(FC) $(FFLAGS) $(LDFLAGS) $(TARGET_ARCH)
LINK.F = $(FC) $(FFLAGS) $(CPPFLAGS) $(LDFLAGS) $(TARGET_ARCH)
LINK.C = $(LINK.cc)
LINK.cpp = $(LINK.cc)
.SUFFIXES: .out .a .ln .o .c .cc .C .cpp .p .f .F .m .r .y .l .s .S .h .sh
.o: ; $(LINK.o) $^ $(LOADLIBES) $(LDLIBS) -o $@
.c: ; $(LINK.c) $^ $(LOADLIBES) $(LDLIBS) -o $@
.cc: ; $(LINK.cc) $^ $(LOADLIBES) $(LDLIBS) -o $@
.C: ; $(LINK.C) $^ $(LOADLIBES) $(LDLIBS) -o $@
.cpp: ; $(LINK.cpp) $^ $(LOADLIBES) $(LDLIBS) -o $@
.f: ; $(LINK.f) $^ $(LOADLIBES) $(LDLIBS) -o $@
.F: ; $(LINK.F) $^ $(LOADLIBES) $(LDLIBS) -o $@
.c.o: ; $(COMPILE.c) $(OUTPUT_OPTION) $<
.cc.o: ; $(COMPILE.cc) $(OUTPUT_OPTION) $<
.C.o: ; $(COMPILE.C) $(OUTPUT_OPTION) $<
.cpp.o: ; $(COMPILE.cpp) $(OUTPUT_OPTION) $<
.f.o: ; $(COMPILE.f) $(OUTPUT_OPTION) $<
.F.o: ; $(COMPILE.F) $(OUTPUT_OPTION) $<
.s.o: ; $(COMPILE.s) -o $@ $<
.S.o: ; $(COMPILE.S) -o $@ $<
.y.c: ; $(YACC) $(YFLAGS) $<
.l.c: ; $(LEX) $(LFLAGS) -t $<
