//! Joins `(x & mask) + (y & !mask)` again, wherever the two stand in a longer sum.
//!
//! LLVM sees that the two share no bit, turns their `^` or `|` into `+`, and sorts them among the
//! other terms. A GPU has one instruction for the selection, and most hash functions are full of
//! it.

use std::collections::HashMap;

use crate::ir::{Function, Instruction, IntOp, Op, Operand, Reg, TiSlice, Type, ti_vec};

/// A value in a block: its register, and the place of the instruction that wrote it, if one has.
type Value = (Reg, Option<usize>);

/// An input of an addition, by the addition's place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Term {
    place: usize,
    input: usize,
}

pub fn run(function: &mut Function) {
    let mut reads = ti_vec![0u32; function.registers.len()];
    let ends = function.blocks.iter().filter_map(|block| block.end.reads());
    function.instructions().flat_map(Instruction::reads).chain(ends).for_each(|r| reads[r] += 1);
    for id in function.blocks.keys() {
        let mut body = std::mem::take(&mut function.blocks[id].body);
        let mut selections = HashMap::new();
        for [first, last] in pairs(&body, &reads) {
            let joined = function.add_register(Type::B32);
            let halves = [(first, Operand::Int(0)), (last, joined.into())].map(|(term, new)| {
                std::mem::replace(&mut body[term.place].inputs[term.input], new)
            });
            let or = Instruction::new(Op::Int(IntOp::Or, Type::B32), [joined], halves);
            selections.entry(last.place).or_insert_with(Vec::new).push(or.at(body[last.place].loc));
        }
        for (place, instruction) in body.into_iter().enumerate() {
            let ahead = selections.remove(&place).unwrap_or_default();
            function.blocks[id].body.extend(ahead.into_iter().chain([instruction]));
        }
    }
}

/// The terms that are two halves of one selection, in their order.
fn pairs(body: &[Instruction], reads: &TiSlice<Reg, u32>) -> Vec<[Term; 2]> {
    let mut last_write = HashMap::new();
    let mut values: Vec<Vec<Option<Value>>> = Vec::new();
    for (place, instruction) in body.iter().enumerate() {
        let value = |input: &Operand| input.reg().map(|reg| (reg, last_write.get(&reg).copied()));
        values.push(instruction.inputs.iter().map(value).collect());
        last_write.extend(instruction.outputs.iter().map(|&output| (output, place)));
    }
    let is = |place: usize, wanted| matches!(body[place].op, Op::Int(op, ty) if op == wanted && ty.bits() == 32);
    // Walking backwards meets the end of each sum first.
    let mut sums: HashMap<usize, usize> = HashMap::new();
    let (mut masked, mut inverted) = (HashMap::new(), Vec::new());
    for place in (0..body.len()).rev().filter(|&place| is(place, IntOp::Add)) {
        let sum = sums.get(&place).copied().unwrap_or(place);
        for (input, value) in values[place].iter().enumerate() {
            // Nothing else may see the value, and it must last until the other half is added.
            let Some((reg, Some(from))) = *value else { continue };
            if reads[reg] != 1 || last_write[&reg] != from {
                continue;
            }
            if is(from, IntOp::Add) {
                sums.insert(from, sum);
            }
            for &mask in values[from].iter().flatten().filter(|_| is(from, IntOp::And)) {
                let term = Term { place, input };
                match mask.1.filter(|&not| is(not, IntOp::Not)).and_then(|not| values[not][0]) {
                    Some(mask) => inverted.push(((sum, mask), term)),
                    None => _ = masked.insert((sum, mask), term),
                }
            }
        }
    }
    let mut taken = std::collections::BTreeSet::new();
    let pairs = inverted.into_iter().filter_map(|(key, a)| Some((a, *masked.get(&key)?)));
    let free = pairs.filter(|&(a, b)| taken.insert(a) && taken.insert(b));
    free.map(|(a, b)| [a.min(b), a.max(b)]).collect()
}
