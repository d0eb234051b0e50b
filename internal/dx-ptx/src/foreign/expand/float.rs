//! `.ftz`, `.sat`, half floats, the approximations that OpenCL C lacks, and the order of zeros.

use super::Statement;

pub fn template(statement: &Statement<'_>) -> Option<String> {
    Some(match statement.parts[..] {
        // These see and give only the high word.
        [name @ ("rcp" | "rsqrt"), "approx", "ftz", "f64"] => format!(
            "and.b64 #x0, $1, 0xffffffff00000000; {} {name}.approx.f64 #x0, #x0; {}
             and.b64 $0, #x0, 0xffffffff00000000;",
            flush_f64("#x0"),
            flush_f64("#x0")
        ),
        ["rcp", "approx", "f64"] => "rcp.rn.f64 $0, $1;".to_owned(),
        ["rsqrt", "approx", "f64"] => "sqrt.rn.f64 #x0, $1; rcp.rn.f64 $0, #x0;".to_owned(),
        _ if statement.has("ftz") => flushed(statement)?,
        _ if statement.has("sat") => saturated(statement)?,
        ["div", "full", "f32"] => statement.renamed("div.rn.f32"),
        ["mad", mode @ ("rn" | "rz" | "rm" | "rp"), ty @ ("f32" | "f64")] => {
            statement.renamed(&format!("fma.{mode}.{ty}"))
        }
        // 1 - 2 / (e^2x + 1), which near zero would lose more than x itself does.
        ["tanh", "approx", "f32"] => "
            mul.f32 #w0, $1, 0f4038AA3B; ex2.approx.f32 #w0, #w0; add.f32 #w0, #w0, 0f3F800000;
            rcp.approx.f32 #w0, #w0; fma.rn.f32 #w0, #w0, 0fC0000000, 0f3F800000;
            abs.f32 #w1, $1; setp.lt.f32 #q0, #w1, 0f3C800000; selp.f32 $0, $1, #w0, #q0;"
            .to_owned(),
        // -0 is less than +0 here, which Rust does not promise and so the lowering does not keep.
        [name @ ("min" | "max"), ty @ ("f32" | "f64")] => {
            let (r, bits) = if ty == "f32" { ("#w", "b32") } else { ("#x", "b64") };
            let (wins, equal) = if name == "min" { ("lt", "or") } else { ("gt", "and") };
            format!(
                "setp.{wins}.{ty} #q0, $1, $2; setp.nan.{ty} #q1, $2, $2; or.pred #q0, #q0, #q1;
                 selp.{ty} {r}0, $1, $2, #q0; {equal}.{bits} {r}1, $1, $2;
                 setp.eq.{ty} #q0, $1, $2; selp.{ty} $0, {r}1, {r}0, #q0;"
            )
        }
        ["testp", "number", ty] => format!("setp.num.{ty} $0, $1, $1;"),
        ["testp", "notanumber", ty] => format!("setp.nan.{ty} $0, $1, $1;"),
        ["testp", "finite", ty] => format!(
            "testp.infinite.{ty} #q0, $1; setp.num.{ty} #q1, $1, $1; xor.pred $0, #q0, #q1;"
        ),
        _ => return None,
    })
}

/// Copies an `f32`, with a subnormal flushed to the zero of its sign.
fn flush(to: &str, from: &str) -> String {
    format!(
        "and.b32 #w9, {from}, 0x7f800000; setp.eq.b32 #q0, #w9, 0;
         and.b32 #w9, {from}, 0x80000000; selp.b32 {to}, #w9, {from}, #q0;"
    )
}

fn flush_f64(value: &str) -> String {
    format!(
        "and.b64 #x9, {value}, 0x7ff0000000000000; setp.eq.b64 #q0, #x9, 0;
         and.b64 #x9, {value}, 0x8000000000000000; selp.b64 {value}, #x9, {value}, #q0;"
    )
}

/// The types of the result and of the inputs.
fn types<'a>(statement: &Statement<'a>) -> Option<(&'a str, &'a str)> {
    match statement.parts[..] {
        ["cvt" | "set", .., to, from] => Some((to, from)),
        ["setp", .., from] => Some(("pred", from)),
        [.., ty] => Some((ty, ty)),
        [] => None,
    }
}

/// The template for an instruction with `.ftz`.
fn flushed(statement: &Statement<'_>) -> Option<String> {
    let (to, from) = types(statement).filter(|&(to, from)| to == "f32" || from == "f32")?;
    // A comparison's third input is a predicate.
    let max_operands = if statement.parts[0].starts_with("set") { 3 } else { 4 };
    let inputs = 1..if from == "f32" { statement.operands.len().min(max_operands) } else { 1 };
    let before: String =
        inputs.clone().map(|i| flush(&format!("#w{i}"), &format!("${i}"))).collect();
    let plain = statement.with(&statement.without("ftz"), |i| {
        (inputs.contains(&i) || i == 0 && to == "f32").then(|| format!("#w{i}"))
    });
    Some(before + &plain + &if to == "f32" { flush("$0", "#w0") } else { String::new() })
}

/// The template for an instruction with `.sat`, which clamps a float to the range from 0 to 1.
fn saturated(statement: &Statement<'_>) -> Option<String> {
    let plain = statement.without("sat");
    let (result, ty, one) = match types(statement)? {
        ("f32", _) => ("#w0", "f32", "0f3F800000"),
        ("f64", _) => ("#x0", "f64", "0d3FF0000000000000"),
        // From a float to an integer, a conversion always saturates.
        (to, "f32" | "f64") if to.starts_with(['s', 'u']) => {
            return Some(statement.renamed(&plain));
        }
        _ => return None,
    };
    Some(format!(
        "{} setp.gt.{ty} #q0, {result}, 0; selp.{ty} {result}, {result}, 0, #q0;
         setp.gt.{ty} #q0, {result}, {one}; selp.{ty} $0, {one}, {result}, #q0;",
        statement.with(&plain, |i| (i == 0).then(|| result.to_owned()))
    ))
}
