//! The kernels of `cargo dx doctor --thorough`, each of which probes for one kind of driver fault.
//!
//! The GPU backends get them from `machine/thorough/probes.ptx`, so that they run on a machine with
//! no Rust. After changing one, run `cargo-dx/store-probes.sh`, which has `cargo dx build-ptx` make
//! that file again. It builds this folder as a crate, so nothing here may name `crate`.
//!
//! Every kernel takes its inputs and then its outputs. Only those that probe floats use any, since
//! a device may refuse a kernel for its `f32` or its `f64`.

pub mod atomics;
pub mod barriers;
pub mod control;
pub mod elementwise;
pub mod floats;
pub mod integers;
pub mod memory;
pub mod warps;

/// The size of the largest block, whose last warp is half full. Smaller blocks work too.
pub const MAX_THREADS: usize = 208;
