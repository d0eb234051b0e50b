//! The host's side of [`cargo_dx::probes`]: each kernel's input, and its model in plain Rust.
//!
//! No expected value comes from a backend, so the CPU backend is checked like any other. It runs
//! the kernels' source and the others run the stored PTX, so a test on both finds a stale file.

mod atomics;
mod barriers;
mod compare;
mod elementwise;
mod inputs;
mod memory;
mod runner;
mod warps;

use std::panic::{self, AssertUnwindSafe};

use anyhow::{Result, anyhow};
use cargo_dx::probes::{self, MAX_THREADS};
use dx_runtime::{Device, ErrorKind, Function};

use compare::Mismatch;
use runner::Runner;
pub use runner::Target;

/// The block sizes to fall back on. Each ends in a partial warp, as [`MAX_THREADS`] does.
const SMALLER_BLOCKS: [usize; 2] = [56, 24];

/// One kernel, and the way to judge it.
pub struct Probe {
    /// The last part of the kernel's path.
    pub name: &'static str,
    /// The kernel as the CPU backend runs it.
    native: fn(&Device) -> dx_runtime::Result<Function>,
    check: fn(&Runner<'_>) -> Result<()>,
}

pub enum Verdict {
    /// Every result was right, in blocks of this size.
    Right { threads: usize },
    /// dx does not run the kernel on this device, for the given reason.
    Refused(String),
    /// The kernel's input, what it gave and what is right.
    Wrong(String),
    /// The kernel did not build or did not finish.
    Error(anyhow::Error),
}

impl Probe {
    /// A device that has no room for a block gets smaller ones, so that it is still checked.
    pub fn run(&self, target: &Target<'_>) -> Verdict {
        let mut verdict = self.run_in_blocks_of(MAX_THREADS, target);
        for threads in SMALLER_BLOCKS {
            if matches!(verdict, Verdict::Refused(_)) {
                verdict = self.run_in_blocks_of(threads, target);
            }
        }
        verdict
    }

    fn run_in_blocks_of(&self, threads: usize, target: &Target<'_>) -> Verdict {
        // A fault in dx's own compiler for one kernel should not hide the results of the others.
        let check = AssertUnwindSafe(|| (self.check)(&Runner { target, probe: self, threads }));
        let outcome = panic::catch_unwind(check)
            .unwrap_or_else(|_| Err(anyhow!("dx itself panicked, as standard error shows")));
        let Err(error) = outcome else {
            return Verdict::Right { threads };
        };
        match error.downcast_ref::<dx_runtime::Error>() {
            Some(error) if error.kind() == ErrorKind::Unsupported => {
                Verdict::Refused(cause(&error.to_string()).into())
            }
            _ if error.is::<Mismatch>() => Verdict::Wrong(error.to_string()),
            _ => Verdict::Error(error),
        }
    }
}

/// A refusal without the kernel's path before it and the advice after it, which many would repeat.
fn cause(refusal: &str) -> &str {
    let rest = refusal.split_once("`: ").map_or(refusal, |(_, rest)| rest);
    rest.split_once("; ").map_or(rest, |(cause, _)| cause)
}

/// A probe of `module::name`, which the function of that path in this module checks. With
/// `on inputs`, `name` is a pure function, and the host calls it for the expected values.
macro_rules! probe {
    ($module:ident::$name:ident) => {
        Probe {
            name: stringify!($name),
            native: |device| device.function(probes::$module::$name),
            check: $module::$name,
        }
    };
    ($module:ident::$name:ident on $inputs:ident) => {
        Probe {
            name: stringify!($name),
            native: |device| device.function(probes::elementwise::$name),
            check: |runner| elementwise::exact(runner, probes::$module::$name, &inputs::$inputs()),
        }
    };
}

/// Every probe. Those that are likeliest to hang a driver come last, so that the others report.
pub const PROBES: &[Probe] = &[
    probe!(integers::integers_8 on integers),
    probe!(integers::integers_16 on integers),
    probe!(integers::integers_32 on integers),
    probe!(integers::integers_64 on integers),
    probe!(integers::integers_128 on integers),
    probe!(integers::shifts on integers),
    probe!(integers::negated_minimum on integers),
    probe!(integers::bit_counts on integers),
    probe!(floats::f32_subnormals on singles),
    probe!(floats::f32_division on singles),
    probe!(floats::f32_square_root on singles),
    probe!(floats::f32_unfused on singles),
    probe!(floats::f32_mul_add on singles),
    probe!(floats::f32_min_max on singles),
    probe!(floats::f32_roundings on singles),
    probe!(floats::f32_to_integers on singles),
    probe!(floats::integers_to_f32 on integers),
    probe!(floats::f32_math on singles),
    probe!(elementwise::f32_fast_math),
    probe!(floats::f64_arithmetic on doubles),
    probe!(floats::f64_division_and_root on doubles),
    probe!(floats::f64_roundings_and_casts on doubles),
    probe!(floats::f64_math on doubles),
    probe!(memory::constant_tables on integers),
    probe!(memory::private_arrays on integers),
    probe!(memory::mixed_pointers),
    probe!(memory::struct_parameters),
    probe!(memory::indices_3d),
    probe!(control::long_loop on few_integers),
    probe!(control::nested_loop_exits on integers),
    probe!(control::irreducible_loop on integers),
    probe!(atomics::atomics_32),
    probe!(atomics::atomics_64),
    probe!(atomics::atomics_f32),
    probe!(atomics::shared_atomics),
    probe!(atomics::fence_between_blocks),
    probe!(barriers::barriers_in_a_loop),
    probe!(barriers::return_before_barrier),
    probe!(barriers::panic_before_barrier),
    probe!(warps::shuffles),
    probe!(warps::ballots),
    probe!(warps::warp_reduce_and_scan),
    probe!(warps::block_reduce),
    probe!(warps::block_scan),
    probe!(warps::partial_masks),
    probe!(barriers::divergent_barriers),
];
