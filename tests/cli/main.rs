//! Runs the built program as a user would. Nothing here needs CUDA, except the ignored test of nvcc's options.

mod bad_input;
mod baseline;
#[cfg(target_os = "linux")]
mod bash_property;
mod binaries;
mod cargo;
mod cmake;
mod cmake_property;
mod commands;
mod compile_database;
mod config;
mod core_dumps;
mod declared;
mod evidence;
mod fix_audit;
mod fixes;
mod folders;
mod formats;
mod gnu_make;
mod goals;
mod gpus;
mod grammar;
mod init;
mod inspect;
mod layers;
#[cfg(unix)]
mod limits;
mod logs;
mod make_property;
mod make_semantics;
mod named_builds;
mod ninja;
mod nvcc_options;
mod nvhpc;
mod oracles;
mod other_builds;
mod packages;
mod policy;
mod profiling;
mod python;
mod python_property;
mod quiet;
mod releases;
mod repair;
mod reports;
mod resolve;
mod rule_pages;
mod rule_table;
#[cfg(can_trace)]
mod run;
#[cfg(can_trace)]
mod run_caches;
#[cfg(can_trace)]
mod run_kernels;
#[cfg(can_trace)]
mod run_reports;
#[cfg(can_trace)]
mod run_untouched;
mod scenarios;
mod shell_lists;
mod shell_semantics;
mod snapshots;
mod support;
mod terminal;
mod transcripts;
mod truth;
mod unknowns;
mod unread;
mod why;
