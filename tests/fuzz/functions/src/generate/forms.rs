//! The operations, as templates that suit every integer type.
//!
//! | Placeholder | Stands for |
//! |---|---|
//! | `{v}` | The value so far |
//! | `{w}` | The other operand, cast to the type of `{v}` |
//! | `{n}` | The other operand as an amount to shift by, in its own type |
//! | `{T}`, `{S}`, `{U}` | The type of `{v}`, and the signed and the unsigned type of its width |
//! | `{BITS}` | That width |
//!
//! The plain operators wrap, except in the batches that have overflow checks. They compile faster
//! than the methods.

pub const ADD: &str = "{v} + {w}";
pub const SUBTRACT_FROM: &str = "{w} - {v}";
pub const MULTIPLY: &str = "{v} * {w}";
pub const DIVIDE: &str = "{v} / {w}";
pub const REMAINDER: &str = "{v} % {w}";
pub const AND: &str = "{v} & {w}";
pub const XOR: &str = "{v} ^ {w}";
pub const SHIFT_LEFT: &str = "{v} << {n}";
pub const SHIFT_RIGHT: &str = "{v} >> {n}";
pub const MIN: &str = "{v}.min({w})";
pub const MAX: &str = "{v}.max({w})";

#[rustfmt::skip]
pub const BASIC: &[&str] = &[
    ADD, ADD, "{v} - {w}", SUBTRACT_FROM, MULTIPLY, MULTIPLY, AND, "{v} | {w}", XOR, "!{v}", MIN,
    MAX, "{v}.wrapping_neg()", "{v} & !{w}",
];

#[rustfmt::skip]
pub const OVERFLOW: &[&str] = &[
    "{v}.wrapping_add({w})", "{v}.wrapping_sub({w})", "{v}.wrapping_mul({w})",
    "{v}.saturating_add({w})", "{v}.saturating_sub({w})", "{v}.saturating_mul({w})",
    "{v}.checked_add({w}).unwrap_or(1)", "{v}.checked_sub({w}).unwrap_or({v})",
    "{v}.checked_mul({w}).unwrap_or({w})", "{v}.checked_neg().unwrap_or({w})",
    "{v}.overflowing_add({w}).1 as {T}", "{v}.overflowing_sub({w}).1 as {T}",
    "{ let (p, o) = {v}.overflowing_mul({w}); p ^ o as {T} }",
    "{ let (p, o) = {v}.overflowing_add({w}); p + o as {T} }",
    "{v}.strict_add({w})", "{v}.strict_sub({w})", "{v}.abs_diff({w}) as {T}", "{v}.midpoint({w})",
    "({v} as {S}).wrapping_abs() as {T}", "({v} as {S}).saturating_abs() as {T}",
    "({v} as {S}).saturating_neg() as {T}", "({v} as {S}).signum() as {T}",
    "({v} as {U}).saturating_add_signed({w} as {S}) as {T}",
    "({v} as {U}).carrying_mul({w} as {U}, 0).1 as {T}", "{v}.wrapping_pow(3)",
    "{v}.clamp({w}.min(9), 100)", "u8::try_from({v}).unwrap_or(7) as {T}",
    "i32::try_from({v}).unwrap_or(-1) as {T}",
];

#[rustfmt::skip]
pub const DIVISION: &[&str] = &[
    DIVIDE, REMAINDER, "{v} / ({w} | 1)", "{v} % ({w} | 1)", "{v}.wrapping_div({w} | 1)",
    "{v}.checked_div({w}).unwrap_or(3)", "{v}.checked_rem({w}).unwrap_or({v})",
    "{w}.checked_div({v}).unwrap_or(0)", "{v}.wrapping_rem_euclid({w} | 1)",
    "{v}.checked_div_euclid({w}).unwrap_or(5)", "({v} as {U}).div_ceil({w} as {U} | 1) as {T}",
];

#[rustfmt::skip]
pub const BITS: &[&str] = &[
    "{v}.count_ones() as {T}", "{v}.leading_zeros() as {T}", "{v}.trailing_zeros() as {T}",
    "{v}.leading_ones() as {T}", "{v}.swap_bytes()", "{v}.reverse_bits()", "{v} & ({v} - 1)",
    "{v}.checked_ilog2().unwrap_or(99) as {T}", "({v} & {w}) | (!{v} & 90)",
    "({v} as {U}).checked_next_power_of_two().unwrap_or(0) as {T}",
];

#[rustfmt::skip]
pub const SHIFTS: &[&str] = &[
    SHIFT_LEFT, SHIFT_RIGHT, SHIFT_RIGHT, "{v}.rotate_left({n} as u32)",
    "{v}.rotate_right({n} as u32)", "{v} ^ ({v} >> {n})", "({v} << {n}) >> {n}",
    "({v} >> {n}) & 15", "{v} & ((1{T} << {n}) - 1)", "({v} << {n}) | ({w} >> ({BITS} - {n} as u32))",
];

/// Each defines the result for an amount of the width or more, where LLVM's shifts do not.
#[rustfmt::skip]
pub const GUARDED_SHIFTS: &[&str] = &[
    "if {n} <= {BITS} - 1 { {v} << {n} } else { 0 }", "if {n} <= {BITS} - 1 { {v} >> {n} } else { 0 }",
    "if {n} > {BITS} - 1 { 0 } else { {v} << {n} }", "if {n} > {BITS} - 1 { {v} } else { {v} >> {n} }",
    "if ({n} as u32) < {BITS} { {v} >> {n} } else { 0 }", "if {n} < 7 { {v} << {n} } else { 0 }",
    "{v} >> {n}.min({BITS} - 1)", "{v}.unbounded_shl({n} as u32)", "{v}.unbounded_shr({n} as u32)",
    "{v}.checked_shl({n} as u32).unwrap_or(0)", "{v}.checked_shr({n} as u32).unwrap_or(1)",
];

#[rustfmt::skip]
pub const SELECTS: &[&str] = &[
    "if {v} < {w} { {v} } else { 0 }", "if {v} > {w} { {v} - {w} } else { {v} }",
    "if {v} == {w} { 1 } else { {v} }", "if {v} & 1 == 0 { {v} } else { {w} }",
    "({v} < {w}) as {T}", "(({v} >= {w}) as {T}).wrapping_neg()", "{v}.cmp(&{w}) as i8 as {T}",
    "if ({v} as {S}) < 0 { {w} } else { {v} }",
    "match {v} { 0 => 5, 1 | 4 => {w}, 2 => 77, 3 => 0, _ => {v} }",
];

#[rustfmt::skip]
pub const COMPARISONS: &[&str] = &[
    "{v} < {w}", "{v} < {w}", "{v} < {w}", "{v} <= {w}", "{v} > {w}", "{v} >= {w}", "{v} == {w}",
    "{v} != {w}", "{v} & {w} == 0",
];
