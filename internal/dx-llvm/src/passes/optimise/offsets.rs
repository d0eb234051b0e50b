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
        merge_steps(&unit.module, function);
        split_in(&unit.module, function, None);
    }
    Ok(())
}

/// Each copy of an unrolled body advances a pointer from that of the copy before. The back end
/// merges such steps only within a block, so this starts each from the loop's own pointer.
fn merge_steps<'m>(module: &'m Module<'_>, function: Function<'m>) {
    let graph = Graph::of(function);
    let instructions = graph.blocks.iter().flat_map(|block| block.instructions());
    for step in instructions.filter(|it| it.opcode() == Opcode::GetElementPtr) {
        let Address { base, indices, offset } = Address::of(module, step.value(), |_| true);
        if base.defined_by(Opcode::Phi).is_some() && base != step.operand(0) && indices.is_empty() {
            let offset = base.ty().sibling_integer(64).signed_constant(offset);
            module.replace(step, Builder::before(step).offset(base, offset, 1));
        }
    }
}

fn split_in<'m>(module: &'m Module<'_>, function: Function<'m>, mut arrays: Option<Regrouper<'m>>) {
    let graph = Graph::of(function);
    let loops = Loops::of(&graph);
    let depth = |value: Value<'m>| value.as_instruction().map_or(0, |it| loops.depth(it.block()));
    let instructions = graph.blocks.iter().flat_map(|block| block.instructions());
    for (access, position) in instructions.filter_map(|it| Some((it, address_position(it)?))) {
        let mut address = Address::of(module, access.operand(position), |_| true);
        let (builder, is_shared) = (Builder::before(access), address.is_shared());
        let mut splitter = Splitter { builder, is_shared, known: HashMap::new() };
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
    /// Whether the address is in a shared array, so that a wider sum costs nothing.
    is_shared: bool,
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
                let extend = |term| self.builder.cast(opcode, term, it.ty());
                let is_signed = opcode == Opcode::SExt;
                let (rest, total) = without_constants(narrow, is_signed);
                // An unrolled counter has its constant inside a sum, as in `(i + 1) + column`.
                if let Some([a, b]) = exact_sum(rest, is_signed).filter(|_| self.is_shared)
                    && let [(a, x), (b, y)] = [a, b].map(|term| without_constants(term, is_signed))
                    && (x, y) != (0, 0)
                {
                    let sum = self.builder.binary(Opcode::Add, extend(a), extend(b));
                    return Some((sum, total.wrapping_add(x).wrapping_add(y)));
                }
                (total != 0).then(|| (extend(rest), total))
            }
            _ => None,
        }
    }
}

/// The terms of a sum that is marked as not wrapping.
fn exact_sum(value: Value<'_>, is_signed: bool) -> Option<[Value<'_>; 2]> {
    let sum = value.as_instruction().filter(|it| it.is_sum() && it.is_exact(is_signed))?;
    Some([sum.operand(0), sum.operand(1)])
}

/// Writes an integer of under 64 bits as the exact sum of another value and a constant.
fn without_constants(mut value: Value<'_>, is_signed: bool) -> (Value<'_>, i64) {
    let mut total = 0i64;
    while let Some([rest, term]) = exact_sum(value, is_signed)
        && let Some(term) =
            if is_signed { term.as_signed() } else { term.as_number().map(|it| it as i64) }
    {
        (value, total) = (rest, total.wrapping_add(term));
    }
    (value, total)
}
