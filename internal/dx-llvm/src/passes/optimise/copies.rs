//! Turns a long `memcpy` or `memset`, or one of run-time length, into a loop over words. The back
//! end would go through it byte by byte.

use crate::Result;
use crate::llvm::{Block, Builder, Instruction, Module, Opcode, Predicate, Value};
use crate::passes::Unit;

/// The back end spells out one of up to this size, with words as wide as its alignment allows.
const MAX_SPELLED_BYTES: u64 = 64;
const MAX_WORD_BYTES: u64 = 8;

pub fn expand_copies(unit: &mut Unit<'_>) -> Result<()> {
    let module = &unit.module;
    for call in Vec::from_iter(module.instructions()) {
        let pointers = match call.intrinsic_stem().as_deref() {
            Some("memcpy") => 0..2,
            Some("memset") => 0..1,
            _ => continue,
        };
        let (len, is_volatile) = (call.operand(2), call.operand(3).as_number() != Some(0));
        let alignments = pointers.map(|argument| call.argument_alignment(argument));
        let word_bytes = alignments.fold(power_of_two_in(len).min(MAX_WORD_BYTES), u64::min);
        if word_bytes > 1
            && !is_volatile
            && len.as_number().is_none_or(|len| len > MAX_SPELLED_BYTES)
        {
            expand(module, call, word_bytes);
        }
    }
    Ok(())
}

/// A power of two that divides the value.
pub fn power_of_two_in(value: Value<'_>) -> u64 {
    const MAX_DEPTH: usize = 4;
    power_of_two_within(value, MAX_DEPTH)
}

fn power_of_two_within(value: Value<'_>, depth: usize) -> u64 {
    if let Some(number) = value.as_number() {
        return 1 << number.trailing_zeros().min(8);
    }
    let Some(it) = value.as_instruction().filter(|_| depth > 0) else { return 1 };
    let of = |operand| power_of_two_within(it.operand(operand), depth - 1);
    match it.opcode() {
        Opcode::Add | Opcode::Sub => of(0).min(of(1)),
        Opcode::Mul => of(0).max(of(1)),
        Opcode::Shl => of(0).max(1 << it.operand(1).as_number().unwrap_or(0).min(8)),
        _ => 1,
    }
}

fn expand<'m>(module: &'m Module<'_>, call: Instruction<'m>, word_bytes: u64) {
    let [to, source, len] = [0, 1, 2].map(|operand| call.operand(operand));
    let (long, word) = (len.ty(), len.ty().sibling_integer(8 * word_bytes as u32));
    let before = Builder::before(call);
    let count = before.binary(Opcode::LShr, len, long.constant(word_bytes.ilog2().into()));
    let filler = source.bits().map(|_| {
        let ones = word.constant((u64::MAX / 0xff) >> (64 - 8 * word_bytes));
        before.binary(Opcode::Mul, before.cast(Opcode::ZExt, source, word), ones)
    });
    insert_loop(call, long.zero(), count, |builder, index| {
        let at = |base| builder.offset(base, index, word_bytes);
        builder.store(filler.unwrap_or_else(|| builder.load(word, at(source))), at(to));
    });
    module.discard(call);
}

/// Puts `for index in start..end { body }` ahead of an instruction, and returns the loop's one
/// block.
pub fn insert_loop<'m>(
    position: Instruction<'m>,
    start: Value<'m>,
    end: Value<'m>,
    build_body: impl FnOnce(&Builder<'m>, Value<'m>),
) -> Block<'m> {
    let has_any = Builder::before(position).compare(Predicate::BELOW, start, end);
    let rest = position.block();
    let (head, body) = (rest.split_before(position), rest.insert_before());
    Builder::at_end(head).branch(has_any, body, rest);
    let builder = Builder::at_end(body);
    let index = builder.phi(start.ty());
    build_body(&builder, index.value());
    let next = builder.binary(Opcode::Add, index.value(), start.ty().constant(1));
    index.add_incoming(start, head);
    index.add_incoming(next, body);
    let goes_on = builder.compare(Predicate::BELOW, next, end);
    builder.branch(goes_on, body, rest);
    body
}
