//! Puts constants in place of what is known of a launch. The driver's compiler folds them, and so
//! drops the arithmetic of unused axes and the loop over a `Split`.

use crate::abi::header;
use crate::ir::{Function, Instruction, Module, Op, Operand, Space, Special, Type};

impl Module {
    /// Fits the kernels to launches that extend along only the first `axes` axes, and whose
    /// header has this value of `single`.
    pub fn specialise(&mut self, axes: usize, single: bool) {
        for function in &mut self.functions {
            fold_axes(function, axes);
            fold_single(function, single);
        }
    }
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
    let reads = |kernel: &crate::KernelInfo| kernel.header_reads.contains(&header::SINGLE);
    if !function.kernel.as_ref().is_some_and(reads) {
        return;
    }
    let block = function.params.first().copied();
    for load in function.instructions_mut() {
        if let Op::Load(access) = load.op
            && (access.space, access.offset) == (Space::Param, header::SINGLE as i64)
            && load.inputs[0].var() == block
        {
            let value = Operand::Int(single.into());
            *load = Instruction::mov(Type::B64, load.outputs[0], value).at(load.loc);
        }
    }
}
