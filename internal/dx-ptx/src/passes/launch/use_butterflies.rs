//! Turns a shuffle from the lane `lane ^ constant` into a butterfly shuffle, which needs no
//! register for its source lane. A reduction over a warp has five of them.

use crate::analysis::definitions::{Definitions, keeps_low_bits};
use crate::ir::{Function, IntOp, Op, Operand, Special, Type};
use crate::passes::optimise::eliminate_dead_code;

pub fn run(function: &mut Function) {
    let definitions = Definitions::of(function);
    let shuffles = function.instructions().filter(|it| it.op == Op::Shuffle);
    let flips = Vec::from_iter(shuffles.map(|it| flipped_bits(&definitions, &it.inputs[1])));
    if flips.is_empty() {
        return;
    }
    let shuffles = function.instructions_mut().filter(|it| it.op == Op::Shuffle);
    for (shuffle, bits) in shuffles.zip(flips) {
        if let Some(bits) = bits {
            shuffle.op = Op::Butterfly;
            shuffle.inputs[1] = Operand::Int(bits);
        }
    }
    eliminate_dead_code::run(function);
}

/// The constant for which `source` is `%laneid ^ constant`.
fn flipped_bits<'a>(definitions: &Definitions<'a>, source: &'a Operand) -> Option<i64> {
    // A lane's number has five bits, so every conversion between integers keeps it.
    let xor = definitions.only(definitions.source(source, keeps_low_bits))?;
    let (Op::Int(IntOp::Xor, Type::B32 | Type::B64), [lane, Operand::Int(bits @ 0..32)]) =
        (&xor.op, &xor.inputs[..])
    else {
        return None;
    };
    (*definitions.source(lane, keeps_low_bits) == Operand::Special(Special::Lane)).then_some(*bits)
}
