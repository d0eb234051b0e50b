//! The functions that `std` takes from the platform's libm, whose bits no GPU can match.

use crate::llvm::{Callee, Instruction};

/// One function, in both widths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LibmFunction {
    /// Its name in C and among LLVM's intrinsics, without C's `f` for `f32`. dx-std has a support
    /// function of that name.
    pub c_name: &'static str,
    /// The name of the float method, and of the function in `dx_std::math`.
    pub method: &'static str,
}

/// The names that C and Rust share.
const SAME_NAMES: &[&str] = &[
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "exp",
    "exp2", "hypot", "log10", "log2", "powi", "sin", "sinh", "tan", "tanh",
];
const OTHER_NAMES: &[(&str, &str)] =
    &[("expm1", "exp_m1"), ("log", "ln"), ("log1p", "ln_1p"), ("pow", "powf")];

impl LibmFunction {
    /// The function that an instruction calls, as an intrinsic or by its symbol.
    pub fn called_by(call: Instruction<'_>) -> Option<Self> {
        let Callee::Function(callee) = call.callee()? else { return None };
        if callee.is_defined() {
            return None;
        }
        match call.intrinsic_stem() {
            Some(stem) => Self::named(&stem),
            None => Self::named(&callee.name()),
        }
    }

    fn named(name: &str) -> Option<Self> {
        let name = name.strip_suffix('f').unwrap_or(name);
        let mut all =
            SAME_NAMES.iter().map(|&both| (both, both)).chain(OTHER_NAMES.iter().copied());
        all.find(|&(c_name, _)| c_name == name).map(|(c_name, method)| Self { c_name, method })
    }
}
