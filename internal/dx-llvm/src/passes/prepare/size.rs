//! Refuses a kernel that is so long that LLVM would take minutes and gigabytes.
//!
//! Several of LLVM's passes are quadratic in the size of a function. So the size is estimated from
//! the call graph, before anything is inlined.

use std::collections::HashMap;

use crate::llvm::{Attribute, Callee, Function};
use crate::passes::Unit;
use crate::{Error, Result};

/// In unoptimised instructions. A statement with three bounds checks takes about 120.
const MAX_INSTRUCTIONS: u64 = 1_000_000;

/// LLVM inlines a function of about this size, or less, wherever it is called.
const INLINED_INSTRUCTIONS: u64 = 3_000;

pub fn limit_size(unit: &mut Unit<'_>) -> Result<()> {
    let mut sizes = HashMap::new();
    // Callers are at least as large as what they inline, so the smallest that is too large is the
    // one to blame.
    let all =
        unit.module.functions().map(|function| (inlined_size(function, &mut sizes), function));
    let too_large = all.filter(|&(size, _)| size > MAX_INSTRUCTIONS);
    let Some((size, function)) = too_large.min_by_key(|&(size, _)| size) else { return Ok(()) };
    Err(Error::Refused(format!(
        "`{}` is too long to compile: with what it inlines it has {size} instructions, and the \
         limit is {MAX_INSTRUCTIONS}\n\
         use loops in place of repeated statements or `dx_unroll!`, or move parts of it into \
         `#[inline(never)]` functions",
        dx_ptx::demangle(&function.name())
    )))
}

fn inlined_size<'m>(function: Function<'m>, sizes: &mut HashMap<Function<'m>, u64>) -> u64 {
    if let Some(&size) = sizes.get(&function) {
        return size;
    }
    // A recursive call adds nothing.
    sizes.insert(function, 0);
    let mut total = 0u64;
    for instruction in function.instructions() {
        total = total.saturating_add(1);
        if let Some(Callee::Function(callee)) = instruction.callee()
            && !callee.has(Attribute::NoInline)
        {
            let size = inlined_size(callee, sizes);
            if size <= INLINED_INSTRUCTIONS
                || callee.has(Attribute::AlwaysInline)
                || callee.users().len() == 1
            {
                total = total.saturating_add(size);
            }
        }
    }
    sizes.insert(function, total);
    total
}
