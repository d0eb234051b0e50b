//! Puts constants in place of what is known of a launch. That drops the loop over a `Split`,
//! and lets the driver's compiler drop the arithmetic of unused axes.

use std::mem::offset_of;

use dx_abi::Header;

use super::fold_conditions::fold_conditions;
use super::fold_words::fold_words;
use crate::LaunchKind;
use crate::analysis::graph::Graph;
use crate::analysis::loops::Loops;
use crate::ir::{BlockId, End, Function, Module, Operand, Special, ti_vec};

impl Module {
    /// Specialises the kernels for launches of one kind.
    pub(crate) fn specialise(&mut self, kind: LaunchKind) {
        for function in &mut self.functions {
            fold_axes(function, kind.axes);
            fold_single(function, kind.single);
            if kind.unit_strides {
                fold_unit_strides(function);
            }
            if function.kernel.is_some() {
                if kind.single {
                    rotate_loops(function);
                }
                fold_conditions(function);
            }
        }
    }
}

/// Loop rotation: copies the exit test in the header of an outermost loop to the loop's end. For
/// the loop over a `Split`, `single` then decides the copy, and the back edge goes.
fn rotate_loops(function: &mut Function) {
    const MAX_INSTRUCTIONS: usize = 16;
    let Some(Loops { by_header, .. }) = Loops::of(&Graph::of(function)) else { return };
    let mut depths = ti_vec![0; function.blocks.len()];
    for &block in by_header.values().flat_map(|own| &own.body) {
        depths[block] += 1;
    }
    for (&header, own) in &by_header {
        let test = function.blocks[header].clone();
        let leaves = test.end.targets().iter().any(|target| !own.body.contains(target));
        let is_short =
            test.body.len() <= MAX_INSTRUCTIONS && test.body.iter().all(|it| it.op.is_pure());
        let may_return = |&target: &BlockId| function.blocks[target].end == End::Return;
        if leaves && depths[header] == 1 && is_short && test.end.targets().iter().any(may_return) {
            let copy = function.blocks.next_key();
            for &latch in own.latches.iter().filter(|&&latch| latch != header) {
                function.blocks[latch].end.redirect(header, copy);
            }
            function.blocks.push(test);
        }
    }
}

/// Replaces the indices and sizes of the unused axes with constants.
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

/// Replaces each load of the header's `single` with a constant.
fn fold_single(function: &mut Function, single: bool) {
    let word = offset_of!(Header, single);
    if function.kernel.as_ref().is_some_and(|kernel| kernel.header_reads.contains(&word)) {
        fold_words(function, &[word], single.into());
    }
}

/// Makes the stride of each array's last axis the constant 1.
fn fold_unit_strides(function: &mut Function) {
    let Some(kernel) = &function.kernel else { return };
    let words = kernel.slots.iter().filter_map(|slot| slot.last_stride_word());
    let offsets = Vec::from_iter(words.map(|word| 8 * word));
    fold_words(function, &offsets, 1);
}
