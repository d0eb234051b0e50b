//! Puts constants in place of what is known of a launch. That drops the loop over a `Split`,
//! and lets the driver's compiler drop the arithmetic of unused axes.

use std::mem::offset_of;

use dx_abi::Header;

use crate::analysis::graph::Graph;
use crate::analysis::loops::Loops;
use crate::analysis::values::{Values, Walked};
use crate::ir::{
    BlockId, End, Function, Instruction, Module, Op, Operand, Space, Special, Type, ti_vec,
};
use crate::passes::optimise::eliminate_dead_code;

impl Module {
    /// Fits the kernels to launches that extend along only the first `axes` axes, and whose
    /// header has this value of `single`.
    pub fn specialise(&mut self, axes: usize, single: bool) {
        for function in &mut self.functions {
            fold_axes(function, axes);
            fold_single(function, single);
            if function.kernel.is_some() {
                single.then(|| test_at_ends(function));
                fold_choices(function);
            }
        }
    }
}

/// Copies the test at the top of a loop to its end, where it may be known to fail.
fn test_at_ends(function: &mut Function) {
    const MOST_INSTRUCTIONS: usize = 16;
    let Some(Loops { by_header, .. }) = Loops::of(&Graph::of(function)) else { return };
    let mut depths = ti_vec![0; function.blocks.len()];
    by_header.values().flat_map(|own| &own.body).for_each(|&block| depths[block] += 1);
    for (&header, own) in &by_header {
        let test = function.blocks[header].clone();
        let leaves = test.end.targets().iter().any(|target| !own.body.contains(target));
        let is_short =
            test.body.len() <= MOST_INSTRUCTIONS && test.body.iter().all(|step| step.op.is_pure());
        let may_return = |&target: &BlockId| function.blocks[target].end == End::Return;
        if leaves && depths[header] == 1 && is_short && test.end.targets().iter().any(may_return) {
            let copy = function.blocks.next_key();
            for &latch in own.latches.iter().filter(|&&latch| latch != header) {
                let targets = function.blocks[latch].end.targets_mut().iter_mut();
                targets.filter(|target| **target == header).for_each(|target| *target = copy);
            }
            function.blocks.push(test);
        }
    }
}

/// Resolves the branches and selections whose predicate is known.
fn fold_choices(function: &mut Function) {
    let Some(Values { expressions, blocks }) = Values::of(function) else { return };
    for (block, walked) in function.blocks.iter_mut().zip(blocks) {
        let Some(Walked { chosen, branch, .. }) = walked else { continue };
        for (place, holds) in chosen {
            let select = &mut block[place];
            if let Op::Select(ty) = select.op {
                let value = select.inputs.swap_remove(usize::from(!holds));
                (select.op, select.inputs) = (Op::Mov(ty), vec![value]);
            }
        }
        let holds = branch.and_then(|branch| expressions.as_constant(branch));
        if let (Some(holds), End::Branch(_, targets)) = (holds, &block.end) {
            block.end = End::Jump(targets[usize::from(holds == 0)]);
        }
    }
    function.simplify_cfg();
    eliminate_dead_code::run(function);
}

fn fold_axes(function: &mut Function, axes: usize) {
    use Special::*;
    for input in function.instructions_mut().flat_map(|instruction| &mut instruction.inputs) {
        *input = Operand::Int(match input {
            Operand::Special(ThreadY | BlockY) if axes < 2 => 0,
            Operand::Special(BlockDimY | GridDimY) if axes < 2 => 1,
            Operand::Special(ThreadZ | BlockZ) if axes < 3 => 0,
            Operand::Special(BlockDimZ | GridDimZ) if axes < 3 => 1,
            _ => continue,
        });
    }
}

fn fold_single(function: &mut Function, single: bool) {
    let reads =
        |kernel: &crate::KernelInfo| kernel.header_reads.contains(&offset_of!(Header, single));
    if !function.kernel.as_ref().is_some_and(reads) {
        return;
    }
    let block = function.params.first().copied();
    for load in function.instructions_mut() {
        if let Op::Load(access) = load.op
            && (access.space, access.offset) == (Space::Param, offset_of!(Header, single) as i64)
            && (access.ty.bits(), load.outputs.len()) == (64, 1)
            && load.inputs[0].var() == block
        {
            let value = Operand::Int(single.into());
            *load = Instruction::mov(Type::B64, load.outputs[0], value).at(load.loc);
        }
    }
}
