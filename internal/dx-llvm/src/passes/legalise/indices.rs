//! Makes the IR safe for the load-store vectoriser.
//!
//! When two addresses each end in an index that is a `zext` or a `sext`, the vectoriser works out
//! their distance in the narrow type. That wraps, and it then merges accesses that are far apart
//! (#223500). With a zero as the last index it uses scalar evolution alone, which is sound and
//! still finds the true neighbours.

use crate::llvm::{Builder, Instruction, Opcode, Value};
use crate::passes::Unit;
use crate::{Error, Result};

pub fn hide_extended_indices(unit: &mut Unit<'_>) -> Result<()> {
    let module = &unit.module;
    for address in module.instructions().filter(|it| it.opcode() == Opcode::GetElementPtr) {
        let last = address.operands().pop().and_then(Value::as_instruction);
        if last.is_some_and(|last| matches!(last.opcode(), Opcode::ZExt | Opcode::SExt)) {
            let new = with_trailing_zero(address);
            module.replace(
                address,
                new.ok_or_else(|| Error::Llvm("an address has an unknown form".into()))?,
            );
        }
    }
    Ok(())
}

/// The same address, with `gep T, p, i` written as `gep [1 x T], p, i, 0`.
fn with_trailing_zero(address: Instruction<'_>) -> Option<Value<'_>> {
    let operands = address.operands();
    let [base, leading @ .., last] = &operands[..] else { return None };
    let (builder, zero) = (Builder::before(address), last.ty().zero());
    let (mut base, mut element) = (*base, address.indexed_type()?);

    // With several indices, the others first lead to element 0 of the array that `last` indexes.
    if !leading.is_empty() {
        let indices = [leading, &[zero]].concat();
        base = builder.element_pointer(address, element, base, &indices);
        for index in &indices[1..] {
            element = element.member(index.as_number().unwrap_or(0) as u32)?;
        }
    }
    Some(builder.element_pointer(address, element.array(1), base, &[*last, zero]))
}
