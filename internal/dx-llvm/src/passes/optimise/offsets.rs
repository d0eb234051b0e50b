//! Moves the constant part of each address to its end, where it becomes the offset of the access.
//!
//! Neighbouring accesses then share one register. LLVM's `separate-const-offset-from-gep` does the
//! same, but also across casts that wrap. This pass only regroups 64-bit arithmetic, and passes an
//! extension only where the sum inside is marked as exact.

use std::collections::HashMap;

use super::strides::{self, Regrouper};
use crate::Result;
use crate::analysis::address::{Address, Index};
use crate::analysis::{Graph, Loops};
use crate::llvm::{Builder, Callee, Function, Instruction, Module, Opcode, Value};
use crate::passes::Unit;

/// How deep an index is searched for constants.
pub(super) const MAX_DEPTH: usize = 5;
/// A larger constant does not fit the instruction.
const MAX_OFFSET: u64 = 1 << 22;

pub fn split_constant_offsets(unit: &mut Unit<'_>) -> Result<()> {
    for function in unit.module.functions().filter(|function| function.is_defined()) {
        split_in(&unit.module, function, Some(Regrouper::default()));
    }
    Ok(())
}

/// Leaves the addresses of arrays as they are grouped. Otherwise each copy of an unrolled loop's
/// body would get invariant pointers of its own, and they would take too many registers.
pub fn split_unrolled_offsets(unit: &mut Unit<'_>) -> Result<()> {
    for function in unit.module.functions().filter(|function| function.is_defined()) {
        split_in(&unit.module, function, None);
    }
    Ok(())
}

fn split_in<'m>(module: &'m Module<'_>, function: Function<'m>, mut arrays: Option<Regrouper<'m>>) {
    let graph = Graph::of(function);
    let loops = Loops::of(&graph);
    let depth = |value: Value<'m>| value.as_instruction().map_or(0, |it| loops.depth(it.block()));
    let instructions = graph.blocks.iter().flat_map(|block| block.instructions());
    for (access, position) in instructions.filter_map(|it| Some((it, address_position(it)?))) {
        let mut address = Address::of(module, access.operand(position), |_| true);
        let mut splitter = Splitter { builder: Builder::before(access), known: HashMap::new() };
        if let Some(regrouper) = arrays.as_mut().filter(|_| strides::is_of_array(&address)) {
            regrouper.regroup(&mut address, &mut splitter, depth);
        } else {
            // With the invariant indices first, their part of the sum can leave the loop.
            address.indices.sort_by_key(|index| depth(index.value));
            for Index { value, stride } in &mut address.indices {
                let (rest, constant) = splitter.split(*value, MAX_DEPTH);
                *value = rest;
                address.offset = address.offset.wrapping_add(constant.wrapping_mul(*stride as i64));
            }
        }
        let offset = address.offset;
        if offset.unsigned_abs() > MAX_OFFSET || address.indices.is_empty() {
            continue;
        }
        let builder = splitter.builder;
        let mut pointer = address.base;
        for Index { value, stride } in address.indices {
            pointer = builder.offset(pointer, value, stride);
        }
        if offset != 0 {
            let offset = pointer.ty().sibling_integer(64).signed_constant(offset);
            pointer = builder.offset(pointer, offset, 1);
        }
        access.set_operand(position, pointer);
    }
}

/// The position of the operand through which an instruction reaches memory. `load4`, `store4` and
/// dx's atomics are inline PTX, and ptxas folds a constant that is added last into those too.
fn address_position(it: Instruction<'_>) -> Option<usize> {
    if let Some(Callee::Assembly { .. }) = it.callee() {
        let is_address = |operand: &Value<'_>| operand.defined_by(Opcode::GetElementPtr).is_some();
        return it.operands().iter().position(is_address);
    }
    it.address_operand()
}

pub(super) struct Splitter<'m> {
    pub builder: Builder<'m>,
    known: HashMap<Value<'m>, (Value<'m>, i64)>,
}

impl<'m> Splitter<'m> {
    /// Writes an `i64` as the wrapping sum of another value and a constant.
    pub fn split(&mut self, value: Value<'m>, depth: usize) -> (Value<'m>, i64) {
        if let Some(&parts) = self.known.get(&value) {
            return parts;
        }
        let instruction = value.as_instruction().filter(|_| depth > 0);
        let parts = instruction.and_then(|it| self.split_instruction(it, depth - 1));
        *self.known.entry(value).or_insert(parts.unwrap_or((value, 0)))
    }

    fn split_instruction(&mut self, it: Instruction<'m>, depth: usize) -> Option<(Value<'m>, i64)> {
        let opcode = if it.is_sum() { Opcode::Add } else { it.opcode() };
        match (opcode, &it.operands()[..]) {
            (Opcode::Add, &[a, b]) if let Some(constant) = b.as_signed() => {
                let (rest, inner) = self.split(a, depth);
                Some((rest, inner.wrapping_add(constant)))
            }
            (Opcode::Add | Opcode::Sub, &[a, b]) => {
                let ((a, x), (b, y)) = (self.split(a, depth), self.split(b, depth));
                let constant =
                    if opcode == Opcode::Add { x.wrapping_add(y) } else { x.wrapping_sub(y) };
                (constant != 0).then(|| (self.builder.binary(opcode, a, b), constant))
            }
            (Opcode::Mul | Opcode::Shl, &[a, b]) => {
                let factor = match opcode {
                    Opcode::Mul => b.as_signed()?,
                    _ => 1i64.checked_shl(b.as_number()?.try_into().ok()?)?,
                };
                let (rest, constant) = self.split(a, depth);
                let constant = constant.wrapping_mul(factor);
                (constant != 0).then(|| (self.builder.binary(opcode, rest, b), constant))
            }
            (Opcode::SExt | Opcode::ZExt, &[narrow]) => {
                let is_signed = opcode == Opcode::SExt;
                let (mut rest, mut total) = (narrow, 0i64);
                while let Some(sum) =
                    rest.as_instruction().filter(|it| it.is_sum() && it.is_exact(is_signed))
                    && let Some(signed) = sum.operand(1).as_signed()
                {
                    let term = if is_signed { signed } else { sum.operand(1).as_number()? as i64 };
                    (rest, total) = (sum.operand(0), total.wrapping_add(term));
                }
                (total != 0).then(|| (self.builder.cast(opcode, rest, it.ty()), total))
            }
            _ => None,
        }
    }
}
