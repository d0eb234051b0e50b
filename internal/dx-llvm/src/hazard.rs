//! What a GPU cannot run, or would run with another result than the host.

use std::fmt;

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
    PlatformMath(String),
    /// A function of `std` that is not generic or inline, which means I/O, threads and their like.
    OperatingSystem(String),
    /// An instruction that the back end gets wrong, and that stable Rust is not known to produce.
    Miscompiled(&'static str),
}

/// The names of LLVM's intrinsics and of libm's functions, without libm's `f` for `f32`.
const PLATFORM_MATH: &[&str] = &[
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "erf",
    "erfc", "exp", "exp10", "exp2", "expm1", "fdim", "hypot", "log", "log10", "log1p", "log2",
    "pow", "powi", "sin", "sincos", "sinh", "tan", "tanh", "tgamma",
];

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
            Call => match instruction.intrinsic()?.split('.').nth(1)? {
                "fmuladd" => return Some(Self::FastMath),
                name if PLATFORM_MATH.contains(&name) => {
                    return Some(Self::PlatformMath(name.into()));
                }
                _ => {}
            },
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
        let names = [symbol, symbol.strip_suffix('f').unwrap_or(symbol)];
        if let Some(name) = names.into_iter().find(|name| PLATFORM_MATH.contains(name)) {
            return Some(Self::PlatformMath(name.into()));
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
            Self::PlatformMath(name) => write!(
                f,
                "calls the platform's `{name}`, whose bits no GPU can match; use the functions of \
                 `dx_std::math`"
            ),
            Self::OperatingSystem(path) => write!(
                f,
                "calls `{path}`, and a GPU has no I/O, threads or other services of an operating \
                 system; do that on the host, and print with `dx_println!`"
            ),
            Self::Miscompiled(what) => {
                write!(f, "{what}, which LLVM compiles wrongly for a GPU; use scalar operations")
            }
        }
    }
}
