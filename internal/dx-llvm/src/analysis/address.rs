//! A chain of `getelementptr`s, as a sum.

use crate::llvm::{Callee, Instruction, Module, Opcode, TypeKind, Value};

/// `base + Σ index * stride + offset`, in arithmetic that wraps at 64 bits.
pub struct Address<'m> {
    pub base: Value<'m>,
    pub indices: Vec<Index<'m>>,
    pub offset: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Index<'m> {
    /// An `i64`.
    pub value: Value<'m>,
    pub stride: u64,
}

/// A longer chain is a pointer that is advanced step by step, and its links are worth keeping.
const MAX_INDICES: usize = 6;

impl<'m> Address<'m> {
    /// It follows only the `getelementptr`s that `follows` accepts.
    pub fn of(
        module: &Module<'_>,
        pointer: Value<'m>,
        follows: impl Fn(Instruction<'m>) -> bool,
    ) -> Self {
        let mut address = Self { base: pointer, indices: Vec::new(), offset: 0 };
        while address.indices.len() < MAX_INDICES
            && let Some(link) = address.base.defined_by(Opcode::GetElementPtr)
            && follows(link)
            && let Some(Self { base, indices, offset }) = Self::of_link(module, link)
        {
            address.base = base;
            address.indices.splice(..0, indices);
            address.offset = address.offset.wrapping_add(offset);
        }
        address
    }

    /// Whether the base is a shared array.
    pub fn is_shared(&self) -> bool {
        let callee = self.base.as_instruction().and_then(|call| call.callee());
        matches!(callee, Some(Callee::Assembly { text, .. }) if text.starts_with("dx.shared"))
    }

    fn of_link(module: &Module<'_>, link: Instruction<'m>) -> Option<Self> {
        let mut address = Self { base: link.operand(0), indices: Vec::new(), offset: 0 };
        // The first index steps over whole values of the indexed type, as if they were in an array.
        let mut ty = link.indexed_type()?.array(1);
        for &value in &link.operands()[1..] {
            if ty.kind() == TypeKind::Struct {
                let field = value.as_number()? as u32;
                address.offset = address.offset.wrapping_add(module.field_offset(ty, field) as i64);
                ty = ty.member(field)?;
                continue;
            }
            ty = ty.member(0).filter(|_| ty.kind() == TypeKind::Array)?;
            let stride = module.stride(ty);
            if let Some(index) = value.as_signed() {
                address.offset = address.offset.wrapping_add(index.wrapping_mul(stride as i64));
            } else if value.bits() == Some(64) {
                address.indices.push(Index { value, stride });
            } else {
                return None;
            }
        }
        (address.base.ty().kind() == TypeKind::Pointer).then_some(address)
    }
}
