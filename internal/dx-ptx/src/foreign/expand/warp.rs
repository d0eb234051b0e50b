//! Warp collectives and barrier reductions, built from dx's one shuffle, its ballot and its
//! barrier.

use super::Statement;

/// The shared word in which `bar.red` counts the threads whose predicate holds.
pub const BARRIER_COUNTER: &str = "%dx_tally";

pub fn template(statement: &Statement<'_>) -> Option<String> {
    Some(match statement.parts[..] {
        ["shfl", "sync", mode, "b32"] => shuffle(statement, mode)?,
        ["mov", "u32" | "b32"] => lane_mask(statement.operands.get(1)?)?,
        ["vote", "sync", "any", "pred"] => {
            "vote.sync.ballot.b32 #w0, $1, $2; setp.ne.b32 $0, #w0, 0;".to_owned()
        }
        ["vote", "sync", "all", "pred"] => {
            "vote.sync.ballot.b32 #w0, !$1, $2; setp.eq.b32 $0, #w0, 0;".to_owned()
        }
        ["vote", "sync", "uni", "pred"] => {
            "vote.sync.all.pred #q0, $1, $2; vote.sync.all.pred #q1, !$1, $2; or.pred $0, #q0, #q1;"
                .to_owned()
        }
        ["redux", "sync", op, ty @ ("u32" | "s32" | "b32")] => {
            let start = match (op, ty) {
                ("add" | "xor", _) => "0",
                _ => "$1",
            };
            over_lanes(start, &format!("{op}.{ty} #w0, #w0, #w3;"))
        }
        ["match", "any", "sync", "b32"] => over_lanes(
            "0",
            "setp.eq.b32 #q0, #w3, $1; selp.b32 #w4, #w4, 0, #q0; or.b32 #w0, #w0, #w4;",
        ),
        ["bar" | "barrier", "cta", ..] => statement.renamed(&statement.without("cta")),
        ["barrier", "red", ..] if statement.has("aligned") => {
            statement.renamed(&statement.without("aligned"))
        }
        ["bar" | "barrier", "red", "popc", "u32"] => format!(
            "st.volatile.shared.b32 [{BARRIER_COUNTER}], 0; barrier.sync $1;
             @$2 atom.shared.add.u32 #w0, [{BARRIER_COUNTER}], 1; barrier.sync $1;
             ld.shared.b32 #w0, [{BARRIER_COUNTER}]; barrier.sync $1; mov.b32 $0, #w0;"
        ),
        ["bar" | "barrier", "red", "or", "pred"] => {
            "bar.red.popc.u32 #w0, $1, $2; setp.ne.b32 $0, #w0, 0;".to_owned()
        }
        ["bar" | "barrier", "red", "and", "pred"] => {
            "bar.red.popc.u32 #w0, $1, !$2; setp.eq.b32 $0, #w0, 0;".to_owned()
        }
        _ => return None,
    })
}

fn shuffle(statement: &Statement<'_>, mode: &str) -> Option<String> {
    // `#w0` is the lane, `#w2` the mask of its segment and `#w3` the last lane that it may read.
    let (source, within) = match mode {
        // This is dx's own shuffle, which the parser reads.
        "idx" if statement.predicate.is_none() && statement.operands.get(3)? == "31" => {
            return None;
        }
        "idx" => ("xor.b32 #w4, #w0, #w1; and.b32 #w4, #w4, #w2; xor.b32 #w1, #w1, #w4;", "le"),
        "up" => ("sub.s32 #w1, #w0, #w1;", "ge"),
        "down" => ("add.s32 #w1, #w0, #w1;", "le"),
        "bfly" => ("xor.b32 #w1, #w0, #w1;", "le"),
        _ => return None,
    };
    Some(format!(
        "mov.u32 #w0, %laneid; and.b32 #w1, $2, 31; bfe.u32 #w2, $3, 8, 5; and.b32 #w3, $3, 31;
         xor.b32 #w4, #w0, #w3; and.b32 #w4, #w4, #w2; xor.b32 #w3, #w3, #w4;
         {source} setp.{within}.s32 #q0, #w1, #w3; selp.b32 #w1, #w1, #w0, #q0;
         shfl.sync.idx.b32 $0, $1, #w1, 31, $4; {}",
        if statement.predicate.is_some() { "mov.pred $p, #q0;" } else { "" }
    ))
}

fn lane_mask(name: &str) -> Option<String> {
    let (first, flip) = match name.strip_prefix("%lanemask_")? {
        "eq" => (1, 0),
        "ge" => (-1, 0),
        "gt" => (-2, 0),
        "lt" => (-1, -1),
        "le" => (-2, -1),
        _ => return None,
    };
    // A template must mention every operand, which its comment does.
    Some(format!(
        "/* $1 */ mov.u32 #w0, %laneid; shl.b32 #w0, {first}, #w0; xor.b32 $0, #w0, {flip};"
    ))
}

/// Has `step` fold the value of each live lane, in `#w3`, into `#w0`. The lane's bit is in `#w4`.
fn over_lanes(start: &str, step: &str) -> String {
    format!(
        "mov.b32 #w0, {start}; mov.pred #q0, 1; vote.sync.ballot.b32 #w1, #q0, $2;
         #next: bfind.u32 #w2, #w1; shl.b32 #w4, 1, #w2; xor.b32 #w1, #w1, #w4;
         shfl.sync.idx.b32 #w3, $1, #w2, 31, $2; {step}
         setp.ne.b32 #q0, #w1, 0; @#q0 bra #next; mov.b32 $0, #w0;"
    )
}
