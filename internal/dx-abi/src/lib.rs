//! The data layouts that dx's kernels, compiler and runtime share.
//!
//! Every kernel takes one parameter buffer by value: a [`Header`], then each parameter at a
//! multiple of 8 bytes, as its [`Signature`] describes. A thread that panics fills a [`Fault`], and
//! one that prints appends to the log behind a [`LogHead`]. A [`KernelRecord`] tells the compiler
//! which entry belongs to which kernel.
//!
//! All but the kernel record are compiled into stored PTX files, so the assertions in `format.rs`
//! pin them. This crate serves dx's other crates, which pin its version; it is not an interface for
//! other programs.

#![no_std]

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("dx needs a 64-bit little-endian host, so that data has one layout everywhere");

mod array;
mod fault;
mod format;
mod header;
mod log;
mod parts;
mod record;
mod signature;
mod slot;
pub mod table;

pub use array::{ArrayLayout, ArrayWindow};
pub use fault::{Cause, FAIL_SYMBOL, Fault};
pub use header::Header;
pub use log::{LOG_WORDS, LogHead, Tag};
pub use parts::{Parts, index_axes};
pub use record::{KernelRecord, RawText, open_path};
pub use signature::{MAX_BYTES, MAX_PARAMETER_BYTES, MAX_SLOTS, Parameters, Shape, Signature};
pub use slot::{Kind, MAX_AXES, Slot, Window};
