//! The manual's samples of kernel code, each with what its page takes for granted.
//!
//! `tests/samples.rs` runs them, and holds the samples of host code.

#![no_std]
#![allow(missing_docs, dead_code, reason = "samples are short")]

use dx_std::prelude::*;

/// A sample that declares items.
#[macro_export]
macro_rules! items {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".items.rs"));
    };
}

/// A sample that is part of a function's body.
#[macro_export]
macro_rules! steps {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".steps.rs"))
    };
}

#[dx_global]
pub fn saxpy(a: f32, x: &[f32], y: Split<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

items!("kernel-language-1");
items!("kernel-language-3");
items!("math-1");

#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C)]
pub struct Line<T = f32> {
    pub a: T,
    pub b: T,
}

items!("kernel-language-2");
items!("primitives-4");

pub mod random {
    use dx_kernels::Philox;
    use dx_std::prelude::*;

    items!("primitives-3");
}

#[dx_global]
#[allow(unused)]
pub fn unrolled() {
    steps!("kernel-language-4")
}

items!("porting-1");

#[allow(clippy::missing_safety_doc)]
pub mod ported {
    items!("porting-2");
}

pub mod debugging {
    use dx_std::prelude::*;

    items!("debugging-1");

    #[dx_global]
    pub fn racy(x: &[f32], out: &[DxCell<f32>]) {
        steps!("debugging-2")
    }
}
