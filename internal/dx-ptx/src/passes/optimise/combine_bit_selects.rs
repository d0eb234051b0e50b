//! Recombines a bit selection, `(x & mask) + (y & !mask)`, whose halves are terms of a longer sum.
//!
//! LLVM sees that the two halves share no bit, turns their `^` or `|` into `+`, and reassociates
//! them among the other terms. A GPU has one instruction, `lop3`, for the selection, and most hash
//! functions are full of it.

use std::collections::{BTreeSet, HashMap};

use crate::ir::{
    Block, Function, InstId, Instruction, IntOp, Op, Operand, Reg, TiSlice, TiVec, Type, ti_vec,
};

/// One value of a register within a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Value {
    reg: Reg,
    /// `None` is the value that the register has on entering the block.
    definition: Option<InstId>,
}

/// One input of an addition.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Term {
    addition: InstId,
    input: usize,
}

pub fn run(function: &mut Function) {
    let mut use_counts = ti_vec![0u32; function.registers.len()];
    let conditions = function.blocks.iter().filter_map(|block| block.end.reads());
    for reg in function.instructions().flat_map(Instruction::reads).chain(conditions) {
        use_counts[reg] += 1;
    }
    for id in function.blocks.keys() {
        // The earlier half becomes zero, and the later one the `or` of both.
        let mut to_insert: HashMap<InstId, Vec<Instruction>> = HashMap::new();
        for [first, last] in selections(&function.blocks[id], &use_counts) {
            let selected = function.add_register(Type::B32);
            let block = &mut function.blocks[id];
            let mut replace = |term: Term, new| {
                std::mem::replace(&mut block[term.addition].inputs[term.input], new)
            };
            let halves = [replace(first, Operand::Int(0)), replace(last, selected.into())];
            let or = Instruction::new(Op::Int(IntOp::Or, Type::B32), [selected], halves);
            to_insert.entry(last.addition).or_default().push(or.at(block[last.addition].loc));
        }
        let body = &mut function.blocks[id].body;
        for (position, instruction) in std::mem::take(body).into_iter().enumerate() {
            body.extend(to_insert.remove(&position.into()).unwrap_or_default());
            body.push(instruction);
        }
    }
}

/// The pairs of terms that are the two halves of one selection, with the earlier term first.
fn selections(block: &Block, use_counts: &TiSlice<Reg, u32>) -> Vec<[Term; 2]> {
    let mut last_write = HashMap::new();
    let mut inputs: TiVec<InstId, Vec<Option<Value>>> = TiVec::new();
    for (position, instruction) in block.instructions() {
        let value = |reg| Value { reg, definition: last_write.get(&reg).copied() };
        inputs.push(instruction.inputs.iter().map(|input| input.reg().map(value)).collect());
        last_write.extend(instruction.outputs.iter().map(|&output| (output, position)));
    }
    let is = |position: InstId, wanted| match block[position].op {
        Op::Int(op, ty) => op == wanted && ty.bits() == 32,
        _ => false,
    };

    // A sum is known by its last addition, which a backward walk meets first.
    let mut sum_of: HashMap<InstId, InstId> = HashMap::new();
    // The terms `x & mask` and `y & !mask`, by their sum and their mask.
    let mut masked = HashMap::new();
    let mut inverse_masked = Vec::new();
    for addition in inputs.keys().rev().filter(|&position| is(position, IntOp::Add)) {
        let sum = sum_of.get(&addition).copied().unwrap_or(addition);
        for (input, value) in inputs[addition].iter().enumerate() {
            let Some(Value { reg, definition: Some(definition) }) = *value else { continue };
            // Nothing else may see the value, and it must last until the other half is added.
            if use_counts[reg] != 1 || last_write[&reg] != definition {
                continue;
            }
            if is(definition, IntOp::Add) {
                sum_of.insert(definition, sum);
            } else if is(definition, IntOp::And) {
                let term = Term { addition, input };
                for &mask in inputs[definition].iter().flatten() {
                    let not = mask.definition.filter(|&position| is(position, IntOp::Not));
                    if let Some(inverted) = not.and_then(|not| inputs[not][0]) {
                        inverse_masked.push(((sum, inverted), term));
                    } else {
                        masked.insert((sum, mask), term);
                    }
                }
            }
        }
    }

    let mut paired = BTreeSet::new();
    let mut selections = Vec::new();
    for (key, a) in inverse_masked {
        if let Some(&b) = masked.get(&key)
            && paired.insert(a)
            && paired.insert(b)
        {
            selections.push([a.min(b), a.max(b)]);
        }
    }
    selections
}
