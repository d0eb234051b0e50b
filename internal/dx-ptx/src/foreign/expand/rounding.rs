//! Directed rounding (towards zero, up or down), which OpenCL C's arithmetic lacks.
//!
//! Each template rounds to nearest, finds on which side of the exact result that fell, and steps to
//! the neighbouring value if it must.

use super::Statement;

pub fn template(statement: &Statement<'_>) -> Option<String> {
    let [name, mode @ ("rz" | "rm" | "rp"), ref types @ ..] = statement.parts[..] else {
        return None;
    };
    // Rounding twice in one direction is the same as once. A product of floats is exact as a
    // double, and an inexact quotient or root is never so near a float as to round to it.
    let through_f64 = |inputs: usize, wide: &str| {
        let widen: String = (1..=inputs).map(|i| format!("cvt.f64.f32 #x{i}, ${i};")).collect();
        format!("{widen} {wide} cvt.{mode}.f32.f64 $0, #x0;")
    };
    Some(match (name, types) {
        ("add" | "sub", ["f32"]) => through_f64(2, &format!("{name}.{mode}.f64 #x0, #x1, #x2;")),
        ("mul" | "div", ["f32"]) => through_f64(2, &format!("{name}.rn.f64 #x0, #x1, #x2;")),
        ("rcp" | "sqrt", ["f32"]) => through_f64(1, &format!("{name}.rn.f64 #x0, #x1;")),
        ("fma", ["f32"]) => {
            through_f64(3, &format!("mul.rn.f64 #x0, #x1, #x2; add.{mode}.f64 #x0, #x0, #x3;"))
        }
        ("cvt", ["f32", from @ ("s8" | "u8" | "s16" | "u16" | "s32" | "u32")]) => {
            through_f64(0, &format!("cvt.rn.f64.{from} #x0, $1;"))
        }
        ("cvt", ["f64", from @ ("s8" | "u8" | "s16" | "u16" | "s32" | "u32")]) => {
            format!("cvt.rn.f64.{from} $0, $1;")
        }
        ("cvt", ["f32", "f64"]) => format!(
            "cvt.rn.f32.f64 #w0, $1; cvt.f64.f32 #x0, #w0; abs.f64 #x0, #x0; abs.f64 #x1, $1;
             setp.lt.f64 #q0, #x0, #x1; setp.gt.f64 #q1, #x0, #x1; {}",
            step(mode, 32)
        ),
        ("sub", ["f64"]) => format!("neg.f64 #x0, $2; add.{mode}.f64 $0, $1, #x0;"),
        // Only when rounding down is the sum of opposites -0.
        ("add", ["f64"]) if mode == "rm" => {
            "neg.f64 #x1, $1; neg.f64 #x2, $2; add.rp.f64 #x0, #x1, #x2;
             xor.b64 $0, #x0, 0x8000000000000000;"
                .to_owned()
        }
        // Fast2Sum: the sum less the larger term is exact, and so is what that leaves of the
        // smaller.
        ("add", ["f64"]) => format!(
            "add.rn.f64 #x0, $1, $2; abs.f64 #x1, $1; abs.f64 #x2, $2; setp.gt.f64 #q0, #x1, #x2;
             selp.f64 #x1, $1, $2, #q0; selp.f64 #x2, $2, $1, #q0;
             sub.rn.f64 #x1, #x0, #x1; sub.rn.f64 #x2, #x2, #x1;
             and.b64 #x1, #x0, 0x8000000000000000; xor.b64 #x2, #x2, #x1;
             setp.gt.f64 #q0, #x2, 0; setp.lt.f64 #q1, #x2, 0; {}",
            step(mode, 64)
        ),
        _ => return None,
    })
}

/// Steps the nearest value, which is in the template's register 0, by one unit in the last place if
/// `mode` needs that. `#q0` says that its magnitude is too small, and `#q1` that it is too large.
fn step(mode: &str, bits: u32) -> String {
    let r = if bits == 32 { "#w" } else { "#x" };
    let outward = match mode {
        "rp" => format!("setp.ge.s{bits} #q2, {r}0, 0;"),
        "rm" => format!("setp.lt.s{bits} #q2, {r}0, 0;"),
        _ => "mov.pred #q2, 0;".to_owned(),
    };
    format!(
        "{outward} selp.b{bits} {r}1, 1, 0, #q0; selp.b{bits} {r}2, -1, 0, #q1;
         selp.b{bits} {r}1, {r}1, {r}2, #q2; add.u{bits} $0, {r}0, {r}1;"
    )
}
