//! `cargo dx`.

#![cfg_attr(not(feature = "__devices"), allow(dead_code))]

#[macro_use]
mod output;

mod arch;
mod cargo;
mod changes;
mod commands;
mod cuda_link;
mod files;
mod kernel_name;
#[cfg(feature = "__devices")]
mod machine;
mod packages;
mod platform;
mod scaffold;

use std::env;
use std::process::ExitCode;

use clap::Parser;

use commands::*;

/// Write a GPU kernel once in Rust, and run it on CUDA, OpenCL and the CPU.
#[derive(Parser)]
#[command(name = "cargo-dx", bin_name = "cargo dx", version)]
enum Command {
    /// Creates a package whose one file has a kernel, closures and a test
    New(new::Options),
    /// Adds dx to a package that exists: its dependencies, features, build script and profile
    Init(init::Options),
    /// Gets rust-src, which the features `opencl` and `cuda` need
    Setup(setup::Options),
    /// Checks this machine, runs a kernel on each device, and gives the fix for what is missing
    #[cfg(feature = "__devices")]
    Doctor(doctor::Options),
    /// Lists the devices of every backend
    #[cfg(feature = "__devices")]
    Devices(devices::Options),
    /// Writes each package's kernels to target/ptx/<package>.ptx
    BuildPtx(build_ptx::Options),
    /// Shows what a kernel compiles to: its memory, checks, registers, PTX and OpenCL C
    #[cfg(feature = "__devices")]
    Inspect(inspect::Options),
}

fn main() -> ExitCode {
    // Cargo passes on the subcommand's name, which a direct call need not have.
    let arguments = env::args_os().enumerate().filter(|(at, word)| *at != 1 || word != "dx");
    let outcome = match Command::parse_from(arguments.map(|(_, word)| word)) {
        Command::New(options) => new::run(&options),
        Command::Init(options) => init::run(&options),
        Command::Setup(options) => setup::run(&options),
        #[cfg(feature = "__devices")]
        Command::Doctor(options) => doctor::run(&options),
        #[cfg(feature = "__devices")]
        Command::Devices(options) => devices::run(&options),
        Command::BuildPtx(options) => build_ptx::run(&options),
        #[cfg(feature = "__devices")]
        Command::Inspect(options) => inspect::run(&options),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
