//! Gives stack slots back the alignment that the optimiser may have taken.
//!
//! When MemCpyOpt lets a call write its result straight into a slot, it may lower that slot's
//! alignment below what another call relies on (#208092). A vector access then faults. Raising an
//! alignment is always valid.

use crate::Result;
use crate::passes::Unit;

/// The widest access that PTX has. The optimiser may itself have raised a slot to it.
const VECTOR_BYTES: u32 = 16;

/// Runs before the optimiser.
pub fn note_stack_alignment(unit: &mut Unit<'_>) -> Result<()> {
    let slots = unit.module.instructions().filter_map(|it| it.stack_slot());
    unit.stack_alignment = slots.map(|(_, alignment)| alignment).fold(VECTOR_BYTES, u32::max);
    Ok(())
}

pub fn restore_stack_alignment(unit: &mut Unit<'_>) -> Result<()> {
    for slot in unit.module.instructions() {
        if let Some((ty, alignment)) = slot.stack_slot() {
            // A Rust type's alignment divides its size, so a small slot never needs a large one.
            let size = unit.module.store_size(ty);
            let possible = 1 << size.clamp(1, unit.stack_alignment.into()).ilog2();
            slot.set_slot_alignment(alignment.max(possible));
        }
    }
    Ok(())
}
