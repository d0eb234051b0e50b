//! Adding instructions.
//!
//! LLVM's verifier checks their operands' types before any of LLVM's passes relies on them.

use std::ffi::c_char;
use std::marker::PhantomData;

use super::{Function, Instruction, Opcode, Ordering, Type, TypeKind, Value, ffi};

const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder<'m> {
    raw: ffi::BuilderRef,
    module: PhantomData<&'m ()>,
}

impl<'m> Builder<'m> {
    fn in_context_of(value: Value<'m>) -> Self {
        // SAFETY: the value's context is alive.
        let raw = unsafe { ffi::LLVMCreateBuilderInContext(value.ty().context()) };
        Self { raw, module: PhantomData }
    }

    /// Inserts ahead of `instruction`, at its source location.
    pub fn before(instruction: Instruction<'m>) -> Self {
        Self::before_at(instruction, instruction)
    }

    /// Inserts behind `instruction`, which must not end its block, at its source location.
    pub fn after(instruction: Instruction<'m>) -> Self {
        Self::before_at(instruction.next().expect("it does not end its block"), instruction)
    }

    fn before_at(next: Instruction<'m>, located: Instruction<'m>) -> Self {
        let builder = Self::in_context_of(next.value());
        // SAFETY: both are instructions, and a null location means none.
        unsafe {
            ffi::LLVMPositionBuilderBefore(builder.raw, next.raw);
            ffi::LLVMSetCurrentDebugLocation2(
                builder.raw,
                ffi::LLVMInstructionGetDebugLoc(located.raw),
            );
        }
        builder
    }

    /// Starts the body of a function that is only declared.
    pub fn define(function: Function<'m>) -> Self {
        assert!(!function.is_defined());
        let builder = Self::in_context_of(function.value());
        // SAFETY: it is a function, and the block is in its context.
        unsafe {
            let block =
                ffi::LLVMAppendBasicBlockInContext(function.ty().context(), function.raw, UNNAMED);
            ffi::LLVMPositionBuilderAtEnd(builder.raw, block);
        }
        builder
    }

    pub fn and(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        assert!(left.ty() == right.ty());
        // SAFETY: the operands have one type.
        unsafe {
            Value::new(ffi::LLVMBuildBinOp(
                self.raw,
                Opcode::And as u32,
                left.raw,
                right.raw,
                UNNAMED,
            ))
        }
    }

    pub fn cast(&self, opcode: Opcode, value: Value<'m>, to: Type<'m>) -> Value<'m> {
        assert!((Opcode::Trunc as u32..=Opcode::FpExt as u32).contains(&(opcode as u32)));
        // SAFETY: the opcode is that of a cast.
        unsafe {
            Value::new(ffi::LLVMBuildCast(self.raw, opcode as u32, value.raw, to.raw, UNNAMED))
        }
    }

    pub fn call(&self, callee: Function<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let (ty, count) = (callee.value_type().raw, arguments.len() as u32);
        // SAFETY: the type is the callee's own, and a `Value` is a transparent `ValueRef`.
        unsafe {
            Value::new(ffi::LLVMBuildCall2(
                self.raw,
                ty,
                callee.raw,
                arguments.as_ptr().cast(),
                count,
                UNNAMED,
            ))
        }
    }

    /// A fence for the whole system, as those of `core` are.
    pub fn fence(&self, ordering: Ordering) {
        assert_ne!(ordering, Ordering::Relaxed);
        // SAFETY: a fence can have every other ordering.
        unsafe { ffi::LLVMBuildFence(self.raw, ordering as u32, 0, UNNAMED) };
    }

    /// A `getelementptr` with the flags of `model`, which must be one too.
    pub fn element_pointer(
        &self,
        model: Instruction<'m>,
        ty: Type<'m>,
        base: Value<'m>,
        indices: &[Value<'m>],
    ) -> Value<'m> {
        assert!(model.opcode() == Opcode::GetElementPtr && base.ty().kind() == TypeKind::Pointer);
        let (start, count) = (indices.as_ptr().cast(), indices.len() as u32);
        // SAFETY: the model has such flags, and a `Value` is a transparent `ValueRef`.
        unsafe {
            let flags = ffi::LLVMGEPGetNoWrapFlags(model.raw);
            Value::new(ffi::LLVMBuildGEPWithNoWrapFlags(
                self.raw, ty.raw, base.raw, start, count, UNNAMED, flags,
            ))
        }
    }

    pub fn return_nothing(self) {
        // SAFETY: the builder has a position.
        unsafe { ffi::LLVMBuildRetVoid(self.raw) };
    }

    pub fn unreachable(self) {
        // SAFETY: the builder has a position.
        unsafe { ffi::LLVMBuildUnreachable(self.raw) };
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing else refers to the builder.
        unsafe { ffi::LLVMDisposeBuilder(self.raw) }
    }
}
