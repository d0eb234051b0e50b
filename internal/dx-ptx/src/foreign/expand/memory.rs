//! Hints, other spellings of a space, and the atomics that OpenCL C lacks.

use super::Statement;
use crate::opencl::{SHARED_TAG, TAG_SHIFT};

pub fn template(statement: &Statement<'_>) -> Option<String> {
    match statement.parts[..] {
        ["prefetch" | "prefetchu" | "nanosleep", ..] => Some(String::new()),
        ["ld" | "ldu" | "st" | "atom" | "red" | "cvta", ..] => {
            respelt(statement).or_else(|| atomic(statement))
        }
        _ => None,
    }
}

fn respelt(statement: &Statement<'_>) -> Option<String> {
    let name = statement.parts[0];
    let parts = statement.parts.iter().filter_map(|&part| match part {
        "ldu" => Some("ld"),
        "const" if name == "ld" => Some("global.nc"),
        "const" => Some("global"),
        "shared::cta" => Some("shared"),
        // A parameter whose address is taken is on the stack.
        "param" | "param::entry" if name == "cvta" => Some("local"),
        "param::entry" | "param::func" => Some("param"),
        // A program uses these cache operators to see what other blocks wrote.
        "cg" | "cv" | "wt" if !statement.has("nc") => Some("volatile"),
        "ca" | "cg" | "cs" | "lu" | "wb" => None,
        _ if part.starts_with("L1::") || part.starts_with("L2::") && part != "L2::cache_hint" => {
            None
        }
        same => Some(same),
    });
    let parts: Vec<_> = parts.collect();
    (parts != statement.parts).then(|| statement.renamed(&parts.join(".")))
}

fn atomic(statement: &Statement<'_>) -> Option<String> {
    let [name, modifiers @ .., ty] = &statement.parts[..] else { return None };
    // A `red` of 32 or 64 bits is an `atom` whose result is dropped.
    if *name == "red" && ty.ends_with(['2', '4']) && !ty.contains("16") {
        let old = if ty.ends_with("64") { "#x0" } else { "#w0" };
        return Some(format!("atom.{}.{ty} {old}, $0, $1;", modifiers.join(".")));
    }
    let op = *modifiers.iter().find(|op| matches!(**op, "inc" | "dec" | "add"))?;
    // From the old value in `#w0` to the new in `#w1`.
    let update = match (*name, op, *ty) {
        ("atom", "inc", "u32") => {
            "add.u32 #w1, #w0, 1; setp.ge.u32 #q0, #w0, $2; selp.b32 #w1, 0, #w1, #q0;".to_owned()
        }
        // Zero wraps to more than any limit but the largest, which it then equals.
        ("atom", "dec", "u32") => "sub.u32 #w1, #w0, 1; min.u32 #w1, #w1, $2;".to_owned(),
        // `atom.add.f32` flushes subnormals in global memory, and not in shared memory.
        ("atom", "add", "f32") if statement.has("global") => "add.ftz.f32 #w1, #w0, $2;".to_owned(),
        ("atom", "add", "f32") if !statement.has("shared") => format!(
            "add.ftz.f32 #w1, #w0, $2; shr.u64 #x0, $b, {TAG_SHIFT};
             setp.eq.u64 #q0, #x0, {}; @#q0 add.f32 #w1, #w0, $2;",
            SHARED_TAG >> TAG_SHIFT
        ),
        _ => return None,
    };
    let swap = modifiers.iter().map(|&part| if part == op { "cas" } else { part });
    Some(format!(
        "mov.b32 #w2, 0;
         #again: mov.b32 #w0, #w2; {update} atom.{}.b32 #w2, $1, #w0, #w1;
         setp.ne.b32 #q0, #w2, #w0; @#q0 bra #again; mov.b32 $0, #w0;",
        swap.collect::<Vec<_>>().join(".")
    ))
}
