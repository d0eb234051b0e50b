//! Choosing the blocks to join.

use std::collections::HashSet;

use super::is_load;
use crate::analysis::graph::{Graph, can_return};
use crate::ir::{BlockId, End, Function, Instruction, IntOp, Op, Reg, Space, Type};

/// What every thread may be made to compute, apart from loads.
const MOST_INSTRUCTIONS: usize = 96;
const MOST_LOADS: usize = 96;
/// The search for a region is quadratic, so it follows no more blocks than this.
const MOST_BLOCKS: usize = 96;

/// Whether it is a plain load from a buffer, or harmless whatever its inputs.
fn can_join(function: &Function, instruction: &Instruction) -> bool {
    // PTX cannot move a number to a register of 8 bits, or of 128.
    let is_usual = |reg: &Reg| !matches!(function.registers[*reg], Type::B8 | Type::B128);
    let is_harmless = match instruction.op {
        Op::Int(op, _) => !matches!(op, IntOp::Div | IntOp::Rem) && !op.reads_carry(),
        Op::Load(access) if access.space == Space::Param => instruction.inputs[0].var().is_some(),
        Op::Load(_) => is_load(instruction),
        _ => true,
    };
    instruction.op.is_pure() && is_harmless && instruction.outputs.iter().all(is_usual)
}

/// The blocks to join, each after those that lead to it. Only the first has a way in from outside,
/// and it runs once.
pub fn find(function: &Function) -> Option<Vec<BlockId>> {
    let (blocks, before) = (&function.blocks, Graph::of(function).reversed());
    let live = Graph::of(function).reach([BlockId::ENTRY]);
    let entries = |id: BlockId| before.0[id].iter().filter(|&&from| live[from]);
    let returns = can_return(function);
    let loads = |id: &BlockId| blocks[*id].body.iter().filter(|it| is_load(it)).count();
    let goes_on = |&id: &BlockId| returns[id] && (blocks[id].end != End::Return || loads(&id) != 0);
    let suits = |&id: &BlockId| {
        matches!(blocks[id].end, End::Jump(_) | End::Branch(..))
            && blocks[id].body.iter().all(|it| can_join(function, it))
    };

    // Up to the first load there must be one way on, apart from panics and early returns.
    let mut start = Some(BlockId::ENTRY).filter(|_| entries(BlockId::ENTRY).count() == 0)?;
    while loads(&start) == 0 {
        let [next] =
            blocks[start].end.targets().iter().copied().filter(goes_on).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        start = Some(next).filter(|&next| entries(next).count() == 1)?;
    }
    // A block joins once all that lead to it have, which also keeps loops out.
    let (mut region, mut done) = (vec![Some(start).filter(suits)?], 0);
    while let Some(&id) = region.get(done).filter(|_| done < MOST_BLOCKS) {
        for &next in blocks[id].end.targets().iter().filter(|it| goes_on(it) && suits(it)) {
            if !region.contains(&next) && entries(next).all(|from| region[..=done].contains(from)) {
                region.push(next);
            }
        }
        done += 1;
    }
    // Nothing is gained past the last load or check.
    region.truncate(
        1 + region.iter().rposition(|id| {
            loads(id) != 0 || blocks[*id].end.targets().iter().any(|&to| !returns[to])
        })?,
    );

    // It pays only if two checks or more wait for something that the region loads.
    let (mut loaded, mut checks) = (HashSet::new(), 0);
    for block in region.iter().map(|&id| &blocks[id]) {
        for instruction in &block.body {
            if is_load(instruction) || instruction.reads().any(|reg| loaded.contains(&reg)) {
                loaded.extend(instruction.outputs.iter().copied());
            }
        }
        let can_fail = block.end.targets().iter().any(|&to| !returns[to]);
        checks += usize::from(can_fail && block.end.reads().is_some_and(|on| loaded.contains(&on)));
    }
    let (all, loads): (usize, usize) =
        (region.iter().map(|&id| blocks[id].body.len()).sum(), region.iter().map(loads).sum());
    (checks >= 2 && loads <= MOST_LOADS && all - loads <= MOST_INSTRUCTIONS).then_some(region)
}
