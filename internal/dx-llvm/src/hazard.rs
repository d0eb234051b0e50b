//! What a GPU cannot run, or would run with another result than the host.

use std::fmt;

use crate::libm::LibmFunction;
use crate::llvm::{Instruction, Module, Opcode, TypeKind};
use crate::support;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Hazard {
    Allocation,
    /// Fast-math flags, which let the compiler reorder, fuse or approximate.
    FastMath,
    /// `f16` or `f128`, with its width.
    UnusualFloat(u32),
    /// A function such as `sin`, which the host takes from the platform's libm.
    PlatformMath(LibmFunction),
    /// A function of `std` that is not generic or inline, which means I/O, threads and their like.
    OperatingSystem(String),
    /// A sum in one of glam's types for which the host has SIMD code, which adds in another order.
    GlamSimd,
    /// An instruction that the back end gets wrong, and that stable Rust is not known to produce.
    Miscompiled(&'static str),
}

/// From this size on, the back end turns a load and its store into a byte loop at the store, which
/// reads too late (llvm-project#201177).
const COPY_LOOP_BYTES: u64 = 128;

impl Hazard {
    /// The hazard in an instruction's own arithmetic.
    pub fn of(instruction: Instruction<'_>, module: &Module<'_>) -> Option<Self> {
        use Opcode::*;
        match instruction.opcode() {
            Load if module.store_size(instruction.ty()) >= COPY_LOOP_BYTES => {
                return Some(Self::Miscompiled("loads 128 bytes or more as one value"));
            }
            FAdd | FSub | FMul | FDiv | FRem | FCmp => {}
            FpToUi | FpToSi | UiToFp | SiToFp | FpTrunc | FpExt => {}
            Call if let Some(function) = LibmFunction::called_by(instruction) => {
                return Some(Self::PlatformMath(function));
            }
            Call => {
                if instruction.intrinsic_stem()? == "fmuladd" {
                    return Some(Self::FastMath);
                }
            }
            _ => return None,
        }
        if instruction.may_approximate() {
            return Some(Self::FastMath);
        }
        let types = [instruction.ty(), instruction.operands()[0].ty()].map(|ty| ty.scalar().kind());
        let is_cast = matches!(instruction.opcode(), FpToUi | FpToSi | UiToFp | SiToFp);
        match types {
            [TypeKind::Float(bits @ (16 | 128)), _] | [_, TypeKind::Float(bits @ (16 | 128))] => {
                Some(Self::UnusualFloat(bits))
            }
            // `call_exact_arithmetic` has replaced the scalar forms of the next two.
            _ if instruction.opcode() == FRem => {
                Some(Self::Miscompiled("takes `%` of SIMD floats"))
            }
            [TypeKind::Integer(65..), _] | [_, TypeKind::Integer(65..)] if is_cast => {
                Some(Self::Miscompiled("converts between floats and a wide integer type"))
            }
            _ => None,
        }
    }

    /// The hazard in calling a function that nothing defines. dx-ptx names any other such call.
    pub fn of_undefined(symbol: &str) -> Option<Self> {
        if support::runtime_name(symbol).is_some_and(|name| name.contains("alloc")) {
            return Some(Self::Allocation);
        }
        let path = dx_ptx::demangle(symbol);
        path.trim_start_matches(['<', '&'])
            .starts_with("std::")
            .then_some(Self::OperatingSystem(path))
    }
}

/// A predicate for a function's name, with the fix.
impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Allocation => f.write_str(
                "allocates, and a GPU has no heap; use an array, `dx_shared!` or a buffer parameter",
            ),
            Self::FastMath => f.write_str(
                "uses float arithmetic that the compiler may reorder or fuse, so its bits would \
                 differ between backends; use the plain operators or `math::mul_add`",
            ),
            Self::UnusualFloat(bits) => {
                write!(f, "computes with `f{bits}`, which not every device has; use `f32` or `f64`")
            }
            Self::PlatformMath(LibmFunction { method, .. }) => write!(
                f,
                "calls the platform's `{method}`, whose bits no GPU can match; put `#[dx_device]` \
                 on the function that calls the method of an `f32` or `f64`, or write \
                 `dx_std::math::{method}`; if you cannot edit that code, give the kernel the \
                 option `platform_math`, which lets the CPU backend's bits differ"
            ),
            Self::OperatingSystem(path) => write!(
                f,
                "calls `{path}`, and a GPU has no I/O, threads or other services of an operating \
                 system; do that on the host, and print with `dx_println!`"
            ),
            Self::GlamSimd => f.write_str(
                "computes with one of glam's SIMD types, whose sums the CPU backend would round \
                 otherwise; turn on dx-std's feature `glam`, or glam's own `scalar-math`",
            ),
            Self::Miscompiled(what) => {
                write!(f, "{what}, which LLVM compiles wrongly for a GPU; use scalar operations")
            }
        }
    }
}
