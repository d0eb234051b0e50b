//! Turns an ordered atomic update into a relaxed one between fences.
//!
//! The back end drops the ordering of an `atomicrmw`. It keeps those of loads, stores and fences.

use crate::Result;
use crate::llvm::Builder;
use crate::llvm::Ordering::{AcqRel, Acquire, Release, SeqCst};
use crate::passes::Unit;

pub fn fence_atomics(unit: &mut Unit<'_>) -> Result<()> {
    for update in unit.module.instructions() {
        let orderings = update.take_orderings();
        let has_any = |wanted: &[_]| orderings.iter().any(|ordering| wanted.contains(ordering));
        if has_any(&[SeqCst]) {
            Builder::before(update).fence(SeqCst);
        } else if has_any(&[Release, AcqRel]) {
            Builder::before(update).fence(AcqRel);
        }
        if has_any(&[Acquire, AcqRel, SeqCst]) {
            Builder::after(update).fence(AcqRel);
        }
    }
    Ok(())
}
