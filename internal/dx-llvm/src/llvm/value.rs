//! What all values have in common.

use std::marker::PhantomData;

use super::{Function, Global, Instruction, Opcode, Type, Variable, ffi, list};

/// An instruction, an argument, a constant or a global.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value<'m> {
    pub(super) raw: ffi::ValueRef,
    module: PhantomData<&'m ()>,
}

impl<'m> Value<'m> {
    /// # Safety
    ///
    /// `raw` must be a value that lives for `'m`.
    pub(super) unsafe fn new(raw: ffi::ValueRef) -> Self {
        Self { raw, module: PhantomData }
    }

    pub fn ty(self) -> Type<'m> {
        // SAFETY: the value is alive, and so is its context.
        unsafe { Type::new(ffi::LLVMTypeOf(self.raw)) }
    }

    /// The instructions, constants and globals that have it as an operand, once for each use.
    pub fn users(self) -> Vec<Self> {
        // SAFETY: the value is alive, and its uses do not change during the walk.
        unsafe {
            list(ffi::LLVMGetFirstUse(self.raw), |current| ffi::LLVMGetNextUse(current))
                .map(|current| Self::new(ffi::LLVMGetUser(current)))
                .collect()
        }
    }

    pub fn replace_uses_with(self, new: Self) {
        assert!(self.ty() == new.ty() && self != new);
        // SAFETY: they are two values of one type.
        unsafe { ffi::LLVMReplaceAllUsesWith(self.raw, new.raw) }
    }

    pub fn is_constant(self) -> bool {
        // SAFETY: the value is alive.
        unsafe { ffi::LLVMIsConstant(self.raw) != 0 }
    }

    /// Whether it is a constant that is all zeros, `undef` or `poison`.
    pub fn is_null_or_undefined(self) -> bool {
        // SAFETY: the value is alive, and both calls take any value.
        unsafe { ffi::LLVMIsNull(self.raw) != 0 || ffi::LLVMIsUndef(self.raw) != 0 }
    }

    pub fn is_constant_struct(self) -> bool {
        // SAFETY: the value is alive.
        !unsafe { ffi::LLVMIsAConstantStruct(self.raw) }.is_null()
    }

    /// The constants that a constant is made of: a variable's initial value, the members of an
    /// aggregate or the operands of an expression. An array of plain numbers has none.
    pub fn constant_parts(self) -> Vec<Self> {
        assert!(self.is_constant());
        // SAFETY: every constant is a user, and each index is below its count of operands.
        unsafe {
            let indices = 0..ffi::LLVMGetNumOperands(self.raw) as u32;
            indices.map(|index| Self::new(ffi::LLVMGetOperand(self.raw, index))).collect()
        }
    }

    /// The value of an integer constant of up to 64 bits.
    pub fn as_number(self) -> Option<u64> {
        let is_narrow = matches!(self.ty().kind(), super::TypeKind::Integer(..=64));
        // SAFETY: only a narrow integer constant is asked for its value.
        unsafe {
            (is_narrow && !ffi::LLVMIsAConstantInt(self.raw).is_null())
                .then(|| ffi::LLVMConstIntGetZExtValue(self.raw))
        }
    }

    /// The same, read as a signed number.
    pub fn as_signed(self) -> Option<i64> {
        // SAFETY: it is a narrow integer constant.
        self.as_number().map(|_| unsafe { ffi::LLVMConstIntGetSExtValue(self.raw) })
    }

    /// The width of an integer.
    pub fn bits(self) -> Option<u32> {
        if let super::TypeKind::Integer(bits) = self.ty().kind() { Some(bits) } else { None }
    }

    /// The instruction that it is, if that has this opcode.
    pub fn defined_by(self, opcode: Opcode) -> Option<Instruction<'m>> {
        self.as_instruction().filter(|instruction| instruction.opcode() == opcode)
    }

    pub fn as_instruction(self) -> Option<Instruction<'m>> {
        // SAFETY: the value is alive.
        (!unsafe { ffi::LLVMIsAInstruction(self.raw) }.is_null()).then_some(Instruction(self))
    }

    pub fn as_function(self) -> Option<Function<'m>> {
        // SAFETY: the value is alive.
        (!unsafe { ffi::LLVMIsAFunction(self.raw) }.is_null()).then_some(Function(Global(self)))
    }

    pub fn as_variable(self) -> Option<Variable<'m>> {
        // SAFETY: the value is alive.
        (!unsafe { ffi::LLVMIsAGlobalVariable(self.raw) }.is_null())
            .then_some(Variable(Global(self)))
    }
}
