//! A kernel for each pure function, which applies it to every element of its input.

use dx_std::prelude::*;

macro_rules! kernels {
    ($($module:ident::$name:ident($input:ty) -> $output:ty;)*) => {$(
        #[dx_global]
        pub fn $name(x: &[[$input; 3]], out: Split<$output>) {
            for (i, out) in out {
                *out = super::$module::$name(x[i]);
            }
        }
    )*};
}

kernels! {
    floats::f32_subnormals(f32) -> [f32; 4];
    floats::f32_division(f32) -> [f32; 3];
    floats::f32_square_root(f32) -> [f32; 1];
    floats::f32_unfused(f32) -> [f32; 3];
    floats::f32_mul_add(f32) -> [f32; 2];
    floats::f32_min_max(f32) -> [f32; 4];
    floats::f32_roundings(f32) -> [f32; 5];
    floats::f32_to_integers(f32) -> [u64; 6];
    floats::integers_to_f32(u64) -> [f32; 4];
    floats::f32_math(f32) -> [f32; 3];
    floats::f32_fast_math(f32) -> [f32; 11];
    floats::f64_arithmetic(f64) -> [f64; 6];
    floats::f64_division_and_root(f64) -> [f64; 3];
    floats::f64_roundings_and_casts(f64) -> [f64; 7];
    floats::f64_math(f64) -> [f64; 2];
    integers::integers_8(u64) -> [u64; 8];
    integers::integers_16(u64) -> [u64; 8];
    integers::integers_32(u64) -> [u64; 8];
    integers::integers_64(u64) -> [u64; 8];
    integers::integers_128(u64) -> [u64; 6];
    integers::shifts(u64) -> [u64; 8];
    integers::negated_minimum(u64) -> [u64; 6];
    integers::bit_counts(u64) -> [u64; 7];
    memory::constant_tables(u64) -> [u64; 3];
    memory::private_arrays(u64) -> [u64; 2];
    control::long_loop(u64) -> [u32; 1];
    control::irreducible_loop(u64) -> [u32; 2];
    control::nested_loop_exits(u64) -> [u32; 1];
}
