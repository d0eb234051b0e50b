//! If-conversion: leaves only the memory accesses inside a short `if`, and merges nested
//! conditions, as in `if a { if b { .. } }`.
//!
//! ptxas then predicates the accesses, so the loads of several such `if`s can be in flight
//! together.

use std::collections::HashMap;

use crate::analysis::graph::Graph;
use crate::ir::{
    BlockId, End, Function, Instruction, IntOp, Op, Operand, Reg, TiSlice, TiVec, Type,
};
use crate::passes::optimise::eliminate_dead_code;

/// The most instructions that every thread may be made to run for one `if`.
const MAX_INSTRUCTIONS: usize = 24;
const MAX_ACCESSES: usize = 4;
const MAX_CONDITIONS: usize = 3;

pub fn run(function: &mut Function) {
    let predecessor_counts: TiVec<BlockId, _> =
        Graph::of(function).reversed().0.iter().map(Vec::len).collect();
    for start in function.blocks.keys() {
        let End::Branch(_, targets) = function.blocks[start].end else { continue };
        for join in targets {
            if let Some(chain) = find_chain(function, &predecessor_counts, start, join) {
                convert(function, &chain, join);
                break;
            }
        }
    }
    eliminate_dead_code::run(function);
}

/// The blocks of a short `if`: `start`, those that test further conditions, and the one with the
/// accesses. Each goes either to the next or to `join`.
fn find_chain(
    function: &Function,
    predecessor_counts: &TiSlice<BlockId, usize>,
    start: BlockId,
    join: BlockId,
) -> Option<Vec<BlockId>> {
    let mut chain = vec![start];
    let mut last = &function.blocks[start];
    while let End::Branch(_, targets) = last.end {
        let next = match targets {
            [skip, next] | [next, skip] if skip == join => next,
            _ => return None,
        };
        let only_tests = chain.len() == 1 || last.body.iter().all(is_cheap_to_speculate);
        let has_one_way_in = predecessor_counts[next] == 1 && next != BlockId::ENTRY;
        if !only_tests || !has_one_way_in || chain.len() > MAX_CONDITIONS {
            return None;
        }
        chain.push(next);
        last = &function.blocks[next];
    }
    let code = || chain[1..].iter().flat_map(|&id| &function.blocks[id].body);
    let guarded = || code().filter(|instruction| !is_cheap_to_speculate(instruction));
    let is_short = last.end == End::Jump(join)
        && code()
            .flat_map(|instruction| &instruction.outputs)
            .all(|&reg| function.is_selectable(reg))
        && code().count() <= MAX_INSTRUCTIONS
        && (1..=MAX_ACCESSES).contains(&guarded().count())
        && guarded().all(|instruction| matches!(instruction.op, Op::Load(_) | Op::Store(_)));
    is_short.then_some(chain)
}

/// Whether the instruction is cheap, and harmless whatever its inputs are.
fn is_cheap_to_speculate(instruction: &Instruction) -> bool {
    match instruction.op {
        Op::Int(IntOp::Div | IntOp::Rem, _) => false,
        Op::Int(..) => !instruction.op.uses_carry(),
        Op::Mov(_) | Op::Compare(..) | Op::Select(_) | Op::Convert { rounding: None, .. } => true,
        _ => false,
    }
}

/// Hoists what can be speculated into the chain's first block, which then branches just once.
///
/// A hoisted instruction writes a new register. The old register is set from that one, and only in
/// the threads that would have run the instruction.
fn convert(function: &mut Function, chain: &[BlockId], join: BlockId) {
    let [start, .., last] = *chain else { return };
    let mut hoisted = Vec::new();
    let mut guarded = Vec::new();
    // The new register that has each old one's value, or `None` if a guarded instruction wrote it.
    let mut renamed: HashMap<Reg, Option<Reg>> = HashMap::new();
    let current = |renamed: &HashMap<Reg, Option<Reg>>, reg| {
        renamed.get(&reg).copied().flatten().unwrap_or(reg)
    };
    // Whether the thread has passed all the conditions so far.
    let mut reached: Option<Reg> = None;
    for &id in chain {
        let body = if id == start { Vec::new() } else { function.blocks[id].body.clone() };
        for mut instruction in body {
            let needs_guarded_value =
                instruction.reads().any(|reg| renamed.get(&reg) == Some(&None));
            for input in &mut instruction.inputs {
                if let Operand::Reg(reg) = input {
                    *reg = current(&renamed, *reg);
                }
            }
            if needs_guarded_value || !is_cheap_to_speculate(&instruction) {
                renamed.extend(instruction.outputs.iter().map(|&output| (output, None)));
                guarded.push(instruction);
                continue;
            }
            let (old, loc) = (instruction.outputs[0], instruction.loc);
            let ty = function.registers[old];
            let new = function.add_register(ty);
            instruction.outputs[0] = new;
            renamed.insert(old, Some(new));
            hoisted.push(instruction);
            match reached {
                // A thread that gets to a condition has its results, even if it then skips the
                // rest.
                Some(reached) if id != last => {
                    hoisted.extend(
                        set_if(function, reached, old, new).into_iter().map(|set| set.at(loc)),
                    );
                }
                _ => guarded.push(Instruction::mov(ty, old, new).at(loc)),
            }
        }
        if let End::Branch(on, [yes, _]) = function.blocks[id].end {
            let mut emit =
                |op, inputs: &[Operand]| function.compute(op, Type::Pred, inputs, &mut hoisted);
            let test =
                if yes == join { Op::Int(IntOp::Not, Type::Pred) } else { Op::Mov(Type::Pred) };
            let passed = emit(test, &[current(&renamed, on).into()]);
            reached = Some(match reached {
                Some(reached) => {
                    emit(Op::Int(IntOp::And, Type::Pred), &[reached.into(), passed.into()])
                }
                None => passed,
            });
        }
    }
    function.blocks[last].body = guarded;
    function.blocks[start].body.extend(hoisted);
    if let Some(reached) = reached {
        function.blocks[start].end = End::Branch(reached, [last, join]);
    }
    // The inner conditions are now unreachable, and must not be taken for the start of another
    // chain.
    for &id in &chain[1..chain.len() - 1] {
        function.blocks[id].end = End::Exit;
    }
}

/// The instructions of `old = if condition { new } else { old }`.
pub fn set_if(function: &mut Function, condition: Reg, old: Reg, new: Reg) -> Vec<Instruction> {
    let ty = function.registers[old];
    if ty != Type::Pred {
        let inputs = [new, old, condition].map(Operand::Reg);
        return vec![Instruction::new(Op::Select(ty), [old], inputs)];
    }
    // PTX has no `selp` of predicates. `old` may never have been written, and must then have no
    // bearing on the result.
    let [skipped, kept, taken] = [Type::Pred; 3].map(|ty| function.add_register(ty));
    let logic = |op, output, inputs: &[Reg]| {
        let inputs: Vec<_> = inputs.iter().copied().map(Operand::Reg).collect();
        Instruction::new(Op::Int(op, Type::Pred), [output], inputs)
    };
    vec![
        logic(IntOp::Not, skipped, &[condition]),
        logic(IntOp::And, kept, &[old, skipped]),
        logic(IntOp::And, taken, &[new, condition]),
        logic(IntOp::Or, old, &[kept, taken]),
    ]
}
