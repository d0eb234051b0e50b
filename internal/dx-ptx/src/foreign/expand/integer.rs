//! Integer intrinsics, and the comparisons that do more than set one predicate.

use super::Statement;

pub fn template(statement: &Statement<'_>) -> Option<String> {
    let temporary = |ty: &str| if ty.ends_with("64") { "#x0" } else { "#w0" };
    Some(match statement.parts[..] {
        [name @ ("mad" | "madc"), half @ ("lo" | "hi"), ref carry @ .., ty]
            if carry == ["cc"] || name == "madc" && carry.is_empty() =>
        {
            let add = if name == "mad" { "add" } else { "addc" };
            let (product, carry) = (temporary(ty), if carry.is_empty() { "" } else { ".cc" });
            format!("mul.{half}.{ty} {product}, $1, $2; {add}{carry}.{ty} $0, {product}, $3;")
        }
        ["mul24", half @ ("lo" | "hi"), ty @ ("s32" | "u32")] => format!(
            "bfe.{ty} #w1, $1, 0, 24; bfe.{ty} #w2, $2, 0, 24; mul.wide.{ty} #x0, #w1, #w2;
             shr.u64 #x0, #x0, {}; cvt.u32.u64 $0, #x0;",
            if half == "hi" { 16 } else { 0 }
        ),
        ["mad24", half @ ("lo" | "hi"), ty] => {
            format!("mul24.{half}.{ty} #w0, $1, $2; add.u32 $0, #w0, $3;")
        }
        ["sad", ty @ ("s32" | "u32")] => format!(
            "max.{ty} #w0, $1, $2; min.{ty} #w1, $1, $2; sub.u32 #w0, #w0, #w1;
             add.u32 $0, #w0, $3;"
        ),
        ["dp4a", a @ ("s32" | "u32"), b @ ("s32" | "u32")] => {
            let bytes = [0, 8, 16, 24].map(|at| {
                format!(
                    "bfe.{a} #w1, $1, {at}, 8; bfe.{b} #w2, $2, {at}, 8;
                     mad.lo.u32 #w0, #w1, #w2, #w0;"
                )
            });
            format!("mov.b32 #w0, $3; {} mov.b32 $0, #w0;", bytes.concat())
        }
        ["bfind", ref form @ .., ty @ ("u32" | "u64" | "s32" | "s64")] => {
            let (value, bits) = (temporary(ty), if ty.ends_with("64") { 64 } else { 32 });
            // In a signed number it looks for the first bit that differs from the sign.
            let sign = if ty.starts_with('s') { bits - 1 } else { bits };
            let result = match form {
                [] => format!("sub.u32 $0, {}, #w1;", bits - 1),
                ["shiftamt"] => format!("setp.eq.u32 #q0, #w1, {bits}; selp.b32 $0, -1, #w1, #q0;"),
                _ => return None,
            };
            format!(
                "shr.{ty} {value}, $1, {sign}; xor.b{bits} {value}, {value}, $1;
                 clz.b{bits} #w1, {value}; {result}"
            )
        }
        ["bmsk", "clamp", "b32"] => {
            "shl.b32 #w0, -1, $2; not.b32 #w0, #w0; shl.b32 $0, #w0, $1;".to_owned()
        }
        ["lop3", "b32"] => {
            let rows = (0..8).map(|row| {
                let [a, b, c] = [4, 2, 1].map(|bit| if row & bit == 0 { -1 } else { 0 });
                format!(
                    "bfe.s32 #w1, $4, {row}, 1; xor.b32 #w2, $1, {a}; and.b32 #w1, #w1, #w2;
                     xor.b32 #w2, $2, {b}; and.b32 #w1, #w1, #w2;
                     xor.b32 #w2, $3, {c}; and.b32 #w1, #w1, #w2; or.b32 #w0, #w0, #w1;"
                )
            });
            format!("mov.b32 #w0, 0; {} mov.b32 $0, #w0;", rows.collect::<String>())
        }
        ["set", comparison, to @ ("u32" | "s32" | "f32"), from] => format!(
            "setp.{comparison}.{from} #q0, $1, $2; selp.b32 $0, {}, 0, #q0;",
            if to == "f32" { "0f3F800000" } else { "-1" }
        ),
        ["setp", comparison, join @ ("and" | "or" | "xor"), ty] => {
            format!("setp.{comparison}.{ty} #q0, $1, $2; {join}.pred $0, #q0, $3;")
        }
        ["setp", comparison, ty] if statement.predicate.is_some() => {
            format!("setp.{comparison}.{ty} #q0, $1, $2; not.pred $p, #q0; mov.pred $0, #q0;")
        }
        _ => return None,
    })
}
