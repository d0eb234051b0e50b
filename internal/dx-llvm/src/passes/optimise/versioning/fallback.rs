//! Copies a loop with its checks, to run when the guard fails.

use std::collections::{HashMap, HashSet};

use crate::analysis::Loop;
use crate::llvm::{Block, Builder, Opcode, Unrolling, Value};

/// The metadata on the latches of such a copy.
const CHECKED_COPY: &str = "dx.checked_copy";

/// The metadata on the latch of an inner loop of such a copy that is to get a guard of its own.
const REVERSION: &str = "dx.reversion";

pub fn needs_reversioning(own: &Loop<'_>) -> bool {
    own.latch().is_some_and(|latch| latch.terminator().has_metadata(REVERSION))
}

pub fn is_checked_copy(own: &Loop<'_>) -> bool {
    own.latches.iter().any(|latch| latch.terminator().has_metadata(CHECKED_COPY))
}

/// Returns the preheader of the copy, which nothing leads to yet.
///
/// The loop must be in LCSSA form, so that only the phis of its exit blocks use its values.
/// `latches` are those of the loop and of the loops inside it, and include `reversioned_latches`.
pub fn copy_loop<'m>(
    own: &Loop<'m>,
    preheader: Block<'m>,
    latches: &[Block<'m>],
    reversioned_latches: &[Block<'m>],
) -> Block<'m> {
    let entry = own.header.insert_before();
    let mut blocks = HashMap::from([(preheader, entry)]);
    blocks.extend(own.blocks.iter().map(|&block| (block, own.header.insert_before())));
    let mut values: HashMap<_, _> =
        own.blocks.iter().map(|it| (it.value(), blocks[it].value())).collect();

    let mut pairs = Vec::new();
    for block in &own.blocks {
        let builder = Builder::at_end(blocks[block]);
        for original in block.instructions() {
            // The C API cannot change the blocks of a phi, so phis are built anew.
            let is_phi = original.opcode() == Opcode::Phi;
            let copy = if is_phi { builder.phi(original.ty()) } else { builder.copy(original) };
            values.insert(original.value(), copy.value());
            pairs.push((original, copy));
        }
    }
    let copied = |value: Value<'m>| values.get(&value).copied().unwrap_or(value);
    for (original, copy) in pairs {
        if original.opcode() == Opcode::Phi {
            for (value, from) in original.incoming() {
                copy.add_incoming(copied(value), blocks[&from]);
            }
            continue;
        }
        for (index, operand) in original.operands().into_iter().enumerate() {
            if copied(operand) != operand {
                copy.set_operand(index, copied(operand));
            }
        }
    }
    let mut seen = HashSet::new();
    for (_, exit) in own.exits().filter(|&(_, exit)| seen.insert(exit)) {
        for phi in exit.phis() {
            for (value, from) in phi.incoming().into_iter().filter(|&(_, from)| own.contains(from))
            {
                phi.add_incoming(copied(value), blocks[&from]);
            }
        }
    }

    // The copy seldom runs, so it should be quick to compile, and need no more registers than the
    // fast copy does.
    for latch in latches {
        blocks[latch].terminator().set_unrolling(Unrolling::Never);
        blocks[latch].terminator().set_flag(CHECKED_COPY);
    }
    for latch in reversioned_latches {
        blocks[latch].terminator().set_flag(REVERSION);
    }
    let builder = Builder::at_end(entry);
    builder.marker(dx_ptx::FALLBACK_MARKER, entry.value().ty());
    builder.jump(blocks[&own.header]);
    entry
}
