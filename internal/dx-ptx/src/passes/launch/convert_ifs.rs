//! Leaves only the memory accesses inside a short `if`, and joins `if a { if b { .. } }`.
//!
//! ptxas then predicates them, so the loads of several such `if`s can be in flight together.

use std::collections::HashMap;

use crate::analysis::graph::Graph;
use crate::ir::{
    BlockId, End, Function, Instruction, IntOp, Op, Operand, Reg, TiSlice, TiVec, Type,
};
use crate::passes::optimise::eliminate_dead_code;

/// What every thread may be made to compute for one `if`.
const MOST_INSTRUCTIONS: usize = 24;
const MOST_ACCESSES: usize = 4;
const MOST_CONDITIONS: usize = 3;

pub fn run(function: &mut Function) {
    let entries: TiVec<BlockId, _> =
        Graph::of(function).reversed().0.iter().map(Vec::len).collect();
    for start in function.blocks.keys() {
        let End::Branch(_, targets) = function.blocks[start].end else { continue };
        let found = targets.into_iter().find_map(|join| chain(function, &entries, start, join));
        found.into_iter().for_each(|(chain, join)| flatten(function, &chain, join));
    }
    eliminate_dead_code::run(function);
}

/// The blocks from `start` that each skip to `join` or lead on, up to the one with the accesses.
fn chain(
    function: &Function,
    entries: &TiSlice<BlockId, usize>,
    start: BlockId,
    join: BlockId,
) -> Option<(Vec<BlockId>, BlockId)> {
    let (mut chain, mut last) = (vec![start], &function.blocks[start]);
    while let End::Branch(_, [a, b]) = last.end {
        let next = if a == join { b } else { Some(a).filter(|_| b == join)? };
        let tests_only = chain.len() == 1 || last.body.iter().all(is_cheap);
        (tests_only
            && entries[next] == 1
            && next != BlockId::ENTRY
            && chain.len() <= MOST_CONDITIONS)
            .then_some(())?;
        chain.push(next);
        last = &function.blocks[next];
    }
    let code = || chain[1..].iter().flat_map(|&id| &function.blocks[id].body);
    let accesses = code().filter(|instruction| !is_cheap(instruction));
    // PTX can neither move nor select a register of 8 bits, nor select one of 128.
    let is_usual = |reg: &Reg| !matches!(function.registers[*reg], Type::B8 | Type::B128);
    let is_short = last.end == End::Jump(join)
        && code().flat_map(|instruction| &instruction.outputs).all(is_usual)
        && code().count() <= MOST_INSTRUCTIONS
        && (1..=MOST_ACCESSES).contains(&accesses.clone().count())
        && accesses.into_iter().all(|access| matches!(access.op, Op::Load(_) | Op::Store(_)));
    is_short.then_some((chain, join))
}

fn is_cheap(instruction: &Instruction) -> bool {
    match instruction.op {
        Op::Int(op, _) => {
            !matches!(op, IntOp::Div | IntOp::Rem) && !op.sets_carry() && !op.reads_carry()
        }
        Op::Mov(_) | Op::Compare(..) | Op::Select(_) | Op::Convert { rounding: None, .. } => true,
        _ => false,
    }
}

/// What moves up writes new registers. The old ones are then set from those, as before.
fn flatten(function: &mut Function, chain: &[BlockId], join: BlockId) {
    let [start, .., last] = *chain else { return };
    let (mut ahead, mut inside) = (Vec::new(), Vec::new());
    // A register that an access wrote has no value ahead of the `if`.
    let mut renamed: HashMap<Reg, Option<Reg>> = HashMap::new();
    let mut reached: Option<Reg> = None;
    for &id in chain {
        let body = if id == start { Vec::new() } else { function.blocks[id].body.clone() };
        for mut instruction in body {
            let moves = is_cheap(&instruction)
                && instruction.reads().all(|reg| renamed.get(&reg) != Some(&None));
            for input in &mut instruction.inputs {
                let new = input.reg().and_then(|reg| *renamed.get(&reg)?);
                new.into_iter().for_each(|new| *input = new.into());
            }
            if !moves {
                renamed.extend(instruction.outputs.iter().map(|&output| (output, None)));
                inside.push(instruction);
                continue;
            }
            let (old, loc) = (instruction.outputs[0], instruction.loc);
            let (ty, new) =
                (function.registers[old], function.add_register(function.registers[old]));
            instruction.outputs[0] = new;
            renamed.insert(old, Some(new));
            ahead.push(instruction);
            // A test's results are set for every thread that got so far, even if it then skips.
            match reached.filter(|_| id != last) {
                Some(reached) => ahead.extend(
                    set_if(reached, old, new, ty, function).into_iter().map(|set| set.at(loc)),
                ),
                None => inside.push(Instruction::mov(ty, old, new).at(loc)),
            }
        }
        if let End::Branch(on, [yes, _]) = function.blocks[id].end {
            let mut logic = |op, inputs: &[Operand]| {
                let output = function.add_register(Type::Pred);
                ahead.push(Instruction::new(op, [output], inputs));
                output
            };
            let test =
                if yes == join { Op::Int(IntOp::Not, Type::Pred) } else { Op::Mov(Type::Pred) };
            let passed = logic(test, &[renamed.get(&on).copied().flatten().unwrap_or(on).into()]);
            let both = |reached: Reg| {
                logic(Op::Int(IntOp::And, Type::Pred), &[reached.into(), passed.into()])
            };
            reached = Some(reached.map_or(passed, both));
        }
    }
    function.blocks[last].body = inside;
    function.blocks[start].body.extend(ahead);
    reached
        .into_iter()
        .for_each(|reached| function.blocks[start].end = End::Branch(reached, [last, join]));
    // The tests are now unreachable, and must not be taken for the start of another chain.
    chain[1..chain.len() - 1].iter().for_each(|&id| function.blocks[id].end = End::Exit);
}

/// `old = if condition { new } else { old }`. PTX cannot select between predicates.
pub fn set_if(
    condition: Reg,
    old: Reg,
    new: Reg,
    ty: Type,
    function: &mut Function,
) -> Vec<Instruction> {
    if ty != Type::Pred {
        let inputs = [new, old, condition].map(Operand::Reg);
        return vec![Instruction::new(Op::Select(ty), [old], inputs)];
    }
    // `old` may never have been written, and must then have no bearing on the result.
    let [skipped, kept, taken] = [(); 3].map(|()| function.add_register(Type::Pred));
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
