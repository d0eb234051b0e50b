//! Moves float arithmetic up to its operands, where a barrier lies between them.
//!
//! LLVM sinks an unrolled loop's sums past its bounds checks to their one use, after the loop.
//! Every operand is then live until the end, and ptxas moves little back across barriers. An
//! instruction moves only to where it is the last reader of an operand, so it never needs more
//! registers.

use std::collections::HashMap;

use crate::ir::{Function, Instruction, Op, Reg, Space, TiVec, ti_vec};

pub fn run(function: &mut Function) {
    if !function.instructions().any(|it| it.op.is_barrier()) {
        return;
    }
    let mut read_counts = ti_vec![0; function.registers.len()];
    for reg in function.instructions().flat_map(Instruction::reads) {
        read_counts[reg] += 1;
    }
    for block in &mut function.blocks {
        block.body = hoist(std::mem::take(&mut block.body), &read_counts);
    }
}

fn hoist(body: Vec<Instruction>, read_counts: &TiVec<Reg, usize>) -> Vec<Instruction> {
    // Each instruction that stays starts a group, and those that move join an earlier one.
    let mut groups: Vec<Vec<Instruction>> = Vec::new();
    let (mut last_write, mut last_use) = (HashMap::new(), HashMap::<Reg, usize>::new());
    let mut reads_so_far = HashMap::<Reg, usize>::new();
    // A load from global memory may have been put ahead of a barrier to hide its latency. These are
    // the results that nothing has waited for yet, each with the barrier before its load. Loads
    // that share one arrive at about the same time.
    let mut in_flight = HashMap::new();
    let mut last_barrier = 0;
    // Inline PTX that dx does not know may read or write any register, so nothing moves above it.
    let mut last_unknown = 0;
    for instruction in body {
        let reads = Vec::from_iter(instruction.reads());
        for &reg in &reads {
            *reads_so_far.entry(reg).or_default() += 1;
        }
        let awaited = reads.iter().filter_map(|reg| in_flight.get(reg)).copied().max();
        let dying = reads.iter().filter(|reg| reads_so_far[reg] == read_counts[**reg]);
        let frees_register =
            dying.filter(|reg| last_write.contains_key(*reg)).map(|reg| last_use[reg]).min();
        let after_inputs = reads.iter().filter_map(|reg| last_write.get(reg));
        let after_uses = instruction.outputs.iter().filter_map(|reg| last_use.get(reg));
        let limit = after_inputs.chain(after_uses).copied().fold(last_unknown, usize::max);
        let earliest = frees_register.map(|from| from.max(limit));
        let may_move = matches!(instruction.op, Op::Float(..) | Op::Mov(_)) && awaited.is_none();
        let group = earliest.filter(|&it| may_move && it < last_barrier).unwrap_or(groups.len());

        if let Some(since) = awaited
            && !matches!(instruction.op, Op::Mov(_))
        {
            in_flight.retain(|_, &mut other| other > since);
        }
        let in_flight_since = match instruction.op {
            Op::Load(access) if access.space != Space::Shared => Some(last_barrier),
            Op::Mov(_) => awaited,
            _ => None,
        };
        if let Some(since) = in_flight_since {
            in_flight.extend(instruction.outputs.iter().map(|&reg| (reg, since)));
        }
        if instruction.op.is_barrier() {
            last_barrier = group;
        }
        if matches!(instruction.op, Op::Unknown(_)) {
            last_unknown = group;
        }
        for &reg in reads.iter().chain(&instruction.outputs) {
            let last = last_use.entry(reg).or_insert(group);
            *last = group.max(*last);
        }
        last_write.extend(instruction.outputs.iter().map(|&reg| (reg, group)));
        match groups.get_mut(group) {
            Some(group) => group.push(instruction),
            None => groups.push(vec![instruction]),
        }
    }
    groups.into_iter().flatten().collect()
}
