//! The operations that are spelt differently for the host and for the GPU.

pub(super) use implementation::{approximate, double, single};

#[cfg(not(target_arch = "nvptx64"))]
mod implementation {
    macro_rules! forward {
        ($float:ident: $($name:ident($($arg:ident),*) = $body:expr;)*) => {$(
            #[inline(always)]
            pub fn $name($($arg: $float),*) -> $float {
                $body
            }
        )*};
    }

    macro_rules! exact {
        ($module:ident, $float:ident) => {
            pub mod $module {
                forward! { $float:
                    sqrt(x) = x.sqrt();
                    mul_add(x, y, z) = x.mul_add(y, z);
                    floor(x) = x.floor();
                    ceil(x) = x.ceil();
                    trunc(x) = x.trunc();
                    round_ties_even(x) = x.round_ties_even();
                    // std's `min` and `max` may return either zero, and NaN for a signalling
                    // operand.
                    min(x, y) = if (y < x) | x.is_nan() | (y == x) & y.is_sign_negative() { y } else { x };
                    max(x, y) = if (y > x) | x.is_nan() | (y == x) & x.is_sign_negative() { y } else { x };
                }
            }
        };
    }

    exact!(single, f32);
    exact!(double, f64);

    pub mod approximate {
        forward! { f32:
            sin(x) = x.sin();
            cos(x) = x.cos();
            exp(x) = x.exp();
            exp2(x) = x.exp2();
            ln(x) = x.ln();
            log2(x) = x.log2();
            tanh(x) = x.tanh();
            sqrt(x) = x.sqrt();
            rsqrt(x) = x.sqrt().recip();
            recip(x) = x.recip();
            div(x, y) = x / y;
        }
    }
}

#[cfg(target_arch = "nvptx64")]
mod implementation {
    macro_rules! instruction {
        ($name:ident($($arg:ident),*): $float:ident in $class:ident = $template:literal) => {
            #[inline(always)]
            pub fn $name($($arg: $float),*) -> $float {
                let result;
                // SAFETY: the instruction reads and writes only its register operands.
                unsafe {
                    core::arch::asm!(
                        $template,
                        out($class) result,
                        $(in($class) $arg,)*
                        options(pure, nomem, nostack),
                    );
                }
                result
            }
        };
    }

    macro_rules! exact {
        ($module:ident, $float:ident) => {
            pub mod $module {
                unsafe extern "C" {
                    #[link_name = concat!("dx.llvm.sqrt.", stringify!($float))]
                    pub safe fn sqrt(x: $float) -> $float;
                    #[link_name = concat!("dx.llvm.fma.", stringify!($float))]
                    pub safe fn mul_add(x: $float, y: $float, z: $float) -> $float;
                    #[link_name = concat!("dx.llvm.floor.", stringify!($float))]
                    pub safe fn floor(x: $float) -> $float;
                    #[link_name = concat!("dx.llvm.ceil.", stringify!($float))]
                    pub safe fn ceil(x: $float) -> $float;
                    #[link_name = concat!("dx.llvm.roundeven.", stringify!($float))]
                    pub safe fn round_ties_even(x: $float) -> $float;
                    #[link_name = concat!("dx.llvm.minimumnum.", stringify!($float))]
                    pub safe fn min(x: $float, y: $float) -> $float;
                    #[link_name = concat!("dx.llvm.maximumnum.", stringify!($float))]
                    pub safe fn max(x: $float, y: $float) -> $float;
                    #[link_name = concat!("dx.llvm.trunc.", stringify!($float))]
                    pub safe fn trunc(x: $float) -> $float;
                }
            }
        };
    }

    exact!(single, f32);
    exact!(double, f64);

    pub mod approximate {
        use core::f32::consts::{LN_2, LOG2_E};

        instruction!(sin(x): f32 in reg32 = "sin.approx.f32 {}, {};");
        instruction!(cos(x): f32 in reg32 = "cos.approx.f32 {}, {};");
        instruction!(exp2(x): f32 in reg32 = "ex2.approx.ftz.f32 {}, {};");
        instruction!(log2(x): f32 in reg32 = "lg2.approx.ftz.f32 {}, {};");
        instruction!(sqrt(x): f32 in reg32 = "sqrt.approx.ftz.f32 {}, {};");
        instruction!(rsqrt(x): f32 in reg32 = "rsqrt.approx.ftz.f32 {}, {};");
        instruction!(recip(x): f32 in reg32 = "rcp.approx.ftz.f32 {}, {};");
        instruction!(div(x, y): f32 in reg32 = "div.approx.ftz.f32 {}, {}, {};");

        #[inline(always)]
        pub fn exp(x: f32) -> f32 {
            exp2(x * LOG2_E)
        }

        #[inline(always)]
        pub fn ln(x: f32) -> f32 {
            log2(x) * LN_2
        }

        // `tanh.approx` needs sm_75.
        #[inline(always)]
        pub fn tanh(x: f32) -> f32 {
            super::single::mul_add(-2.0, recip(exp2(x * (2.0 * LOG2_E)) + 1.0), 1.0)
        }
    }
}
