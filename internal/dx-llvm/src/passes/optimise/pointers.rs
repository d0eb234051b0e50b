//! Strength reduction: an address that is linear in the counters of an innermost loop becomes a
//! pointer that each iteration advances.
//!
//! It takes the place of LLVM's pass, which takes truncation to be free, and so moves 32-bit
//! counters back to 64 bits. ptxas unrolls no loop with such a counter.

use std::collections::HashMap;

use crate::analysis::address::{Address, Index};
use crate::analysis::counters::{Counter, Step};
use crate::analysis::{Graph, Loop};
use crate::llvm::{Builder, Instruction, Module, Opcode, Value};

/// How deep an index is searched for counters.
const MAX_DEPTH: usize = 12;
/// Each pointer takes two registers.
const MAX_POINTERS: usize = 12;
/// With a step that is not constant a pointer saves one instruction, which is worth its registers
/// only in a loop that has few accesses.
const MAX_STRIDED_ACCESSES: usize = 4;

pub fn reduce_strength<'m>(module: &'m Module<'_>, graph: &Graph<'m>, own: &Loop<'m>) {
    let Some((preheader, latch)) = own.preheader.zip(own.latch()) else { return };
    let reducer = Reducer { own, ahead: Builder::before(preheader.terminator()) };
    let mut pointers = HashMap::new();
    let accesses: Vec<_> =
        own.instructions().filter_map(|it| Some((it, it.address_operand()?))).collect();
    let is_crowded = accesses.len() > MAX_STRIDED_ACCESSES;
    for (access, position) in accesses {
        // A constant offset at the end stays with the access, so that neighbours share a pointer.
        let (mut user, mut position) = (access, position);
        if let Some(last) = access.operand(position).defined_by(Opcode::GetElementPtr)
            && last.operands()[1..].iter().all(|index| index.is_constant())
        {
            (user, position) = (last, 0);
        }
        let old = user.operand(position);
        if !pointers.contains_key(&old) && pointers.len() < MAX_POINTERS {
            let mut address = Address::of(module, old, |link| own.contains(link.block()));
            // A gathered index, as in `table[k][codes[k]]`, is added to the pointer at each access.
            let is_linear = |it: &Index<'m>| reducer.is_linear(it.value, Widening::None, MAX_DEPTH);
            let gathered;
            (address.indices, gathered) = address.indices.into_iter().partition(is_linear);
            // A shared address has 32 bits, so ptxas computes it cheaply from an index, and it
            // merges neighbouring loads only if it sees that index's alignment.
            if Address::of(module, old, |_| true).is_shared() {
                continue;
            }
            let runs_first = graph.dominates(access.block(), latch);
            let Some((start, steps)) = reducer.progression(&address, runs_first) else { continue };
            // An invariant part of the address, such as an array's, takes two registers anyway.
            let is_free = address.base.defined_by(Opcode::GetElementPtr).is_some();
            if (is_crowded && !is_free || !gathered.is_empty())
                && steps.iter().any(|step| !step.value.is_constant())
            {
                continue;
            }
            let pointer = Builder::before(own.header.first()).phi(old.ty());
            let behind = Builder::before(latch.terminator());
            let advance = |at, Index { value, stride }| behind.offset(at, value, stride);
            pointer.add_incoming(start, preheader);
            pointer.add_incoming(steps.into_iter().fold(pointer.value(), advance), latch);
            let mut new = pointer.value();
            if !gathered.is_empty() {
                let builder = Builder::after(old.as_instruction().expect("it has an index"));
                new = gathered.iter().fold(new, |at, it| builder.offset(at, it.value, it.stride));
            }
            pointers.extend([(old, new)]);
        }
        if let Some(&pointer) = pointers.get(&old) {
            user.set_operand(position, pointer);
        }
    }
}

/// How a value reaches the 64 bits of an address.
#[derive(Clone, Copy, PartialEq)]
enum Widening {
    /// It has 64 bits, so its arithmetic may wrap.
    None,
    /// It is extended, so it is linear only as far as its arithmetic is marked as exact.
    Extension(Opcode),
}

/// Which number of a linear value is wanted.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// Its value in the first iteration, in its own type.
    NarrowStart,
    /// That value in 64 bits.
    Start,
    /// What each iteration adds, in 64 bits.
    Step,
}

struct Reducer<'a, 'm> {
    own: &'a Loop<'m>,
    ahead: Builder<'m>,
}

impl<'m> Reducer<'_, 'm> {
    /// An address with linear indices in the first iteration, and what each iteration adds.
    fn progression(
        &self,
        address: &Address<'m>,
        runs_first: bool,
    ) -> Option<(Value<'m>, Vec<Index<'m>>)> {
        let varying: Vec<_> =
            address.indices.iter().filter(|it| !self.own.is_invariant(it.value)).collect();
        if !self.own.is_invariant(address.base) || varying.is_empty() {
            return None;
        }
        let long = varying[0].value.ty();
        let mut start = self.ahead.offset(address.base, long.signed_constant(address.offset), 1);
        for &Index { value, stride } in &address.indices {
            // An address that the first iteration uses is not poison, so its exact arithmetic
            // holds.
            let part = if runs_first { Part::NarrowStart } else { Part::Start };
            start = self.ahead.offset(start, self.build(value, Widening::None, part), stride);
        }
        let step = |it: &Index<'m>| Index {
            value: self.build(it.value, Widening::None, Part::Step),
            ..*it
        };
        Some((start, varying.into_iter().map(step).collect()))
    }

    fn is_linear(&self, value: Value<'m>, widening: Widening, depth: usize) -> bool {
        let Some(it) = value.as_instruction().filter(|_| !self.own.is_invariant(value)) else {
            return true;
        };
        let is_exact = |it: Instruction<'m>| match widening {
            Widening::None => true,
            Widening::Extension(opcode) => it.is_exact(opcode == Opcode::SExt),
        };
        if let Some(counter) = Counter::of(it, self.own) {
            return counter.is_linear(self.own) && is_exact(counter.next);
        }
        let is_linear =
            |index, widening| depth > 0 && self.is_linear(it.operand(index), widening, depth - 1);
        let is_invariant = |index| self.own.is_invariant(it.operand(index));
        match it.opcode() {
            opcode @ (Opcode::SExt | Opcode::ZExt) => {
                widening == Widening::None && is_linear(0, Widening::Extension(opcode))
            }
            // This is `-1 - x`, which cannot wrap as a signed number.
            Opcode::Xor if it.operand(1).as_signed() == Some(-1) => {
                widening != Widening::Extension(Opcode::ZExt) && is_linear(0, widening)
            }
            _ if !is_exact(it) => false,
            opcode if it.is_sum() || opcode == Opcode::Sub => {
                is_linear(0, widening) && is_linear(1, widening)
            }
            Opcode::Mul if is_invariant(0) => is_linear(1, widening),
            Opcode::Mul => is_invariant(1) && is_linear(0, widening),
            Opcode::Shl => {
                it.operand(1).as_number().is_some_and(|bits| bits < 31) && is_linear(0, widening)
            }
            _ => false,
        }
    }

    /// Builds a part of a linear value ahead of the loop.
    fn build(&self, value: Value<'m>, widening: Widening, part: Part) -> Value<'m> {
        let long = value.ty().sibling_integer(64);
        let Some(it) = value.as_instruction().filter(|_| !self.own.is_invariant(value)) else {
            return match (part, widening) {
                (Part::Step, _) => long.zero(),
                (Part::Start, Widening::Extension(opcode)) => self.ahead.cast(opcode, value, long),
                _ => value,
            };
        };
        if part == Part::Step && it.operands().iter().all(|&it| self.own.is_invariant(it)) {
            return long.zero();
        }
        let build = |value, part| self.build(value, widening, part);
        if let Some(counter) = Counter::of(it, self.own) {
            return match (part, counter.step) {
                (Part::Step, Step::Add(by)) => build(by, Part::Start),
                (Part::Step, Step::Subtract(by)) => {
                    self.binary(Opcode::Sub, long.zero(), build(by, Part::Start))
                }
                _ => build(counter.start, part),
            };
        }
        // A factor is invariant, and so counts in full for the step too.
        let operand = |value, is_factor: bool| match part {
            Part::Step if is_factor && self.own.is_invariant(value) => build(value, Part::Start),
            _ => build(value, part),
        };
        match if it.is_sum() { Opcode::Add } else { it.opcode() } {
            opcode @ (Opcode::SExt | Opcode::ZExt) => self.ahead.cast(
                opcode,
                self.build(it.operand(0), Widening::Extension(opcode), part),
                long,
            ),
            Opcode::Xor => {
                self.binary(Opcode::Sub, build(it.operand(1), part), build(it.operand(0), part))
            }
            opcode => {
                let is_product = matches!(opcode, Opcode::Mul | Opcode::Shl);
                self.binary(
                    opcode,
                    operand(it.operand(0), is_product),
                    operand(it.operand(1), is_product),
                )
            }
        }
    }

    fn binary(&self, opcode: Opcode, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        match (opcode, a.as_number(), b.as_number()) {
            (Opcode::Add, Some(0), _) | (Opcode::Mul, Some(1), _) | (Opcode::Mul, _, Some(0)) => b,
            (Opcode::Add | Opcode::Sub, _, Some(0))
            | (Opcode::Mul, _, Some(1))
            | (Opcode::Mul, Some(0), _) => a,
            _ => self.ahead.binary(opcode, a, b),
        }
    }
}
