//! Adding instructions.
//!
//! LLVM's verifier checks their operands' types before any of LLVM's passes relies on them.

use std::ffi::c_char;
use std::iter::successors;
use std::marker::PhantomData;

use super::{
    Attribute, Block, Function, Instruction, Module, Opcode, Ordering, Predicate, Type, TypeKind,
    Value, ffi,
};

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

    /// Inserts behind `instruction` and any phis that follow it, at its source location.
    pub fn after(instruction: Instruction<'m>) -> Self {
        let mut following = successors(instruction.next(), |current| current.next());
        let next = following.find(|next| next.opcode() != Opcode::Phi);
        Self::before_at(next.expect("it does not end its block"), instruction)
    }

    /// Appends to a block that has no terminator yet. What it builds has no source location.
    pub fn at_end(block: Block<'m>) -> Self {
        let builder = Self::in_context_of(block.value());
        // SAFETY: the block is alive.
        unsafe { ffi::LLVMPositionBuilderAtEnd(builder.raw, block.raw) };
        builder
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

    pub fn binary(&self, opcode: Opcode, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        assert!((Opcode::Add as u32..=Opcode::Xor as u32).contains(&(opcode as u32)));
        assert!(left.ty() == right.ty());
        let opcode = opcode as u32;
        // SAFETY: the opcode is that of a binary operator, and the operands have one type.
        unsafe { Value::new(ffi::LLVMBuildBinOp(self.raw, opcode, left.raw, right.raw, UNNAMED)) }
    }

    pub fn compare(&self, predicate: Predicate, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        assert!(left.ty() == right.ty());
        let number = predicate.number();
        // SAFETY: the number is that of an integer predicate, and the operands have one type.
        unsafe { Value::new(ffi::LLVMBuildICmp(self.raw, number, left.raw, right.raw, UNNAMED)) }
    }

    pub fn is_nan(&self, float: Value<'m>) -> Value<'m> {
        const UNORDERED: u32 = 8;
        assert!(matches!(float.ty().kind(), TypeKind::Float(_)));
        let raw = float.raw;
        // SAFETY: the number is that of a float predicate, and the operands are one float.
        unsafe { Value::new(ffi::LLVMBuildFCmp(self.raw, UNORDERED, raw, raw, UNNAMED)) }
    }

    pub fn select(&self, condition: Value<'m>, yes: Value<'m>, no: Value<'m>) -> Value<'m> {
        assert!(condition.bits() == Some(1) && yes.ty() == no.ty());
        // SAFETY: the operands have the types of a `select`.
        unsafe {
            Value::new(ffi::LLVMBuildSelect(self.raw, condition.raw, yes.raw, no.raw, UNNAMED))
        }
    }

    /// The value itself, or some fixed value if it is poison or undefined.
    pub fn freeze(&self, value: Value<'m>) -> Value<'m> {
        // SAFETY: the builder has a position.
        unsafe { Value::new(ffi::LLVMBuildFreeze(self.raw, value.raw, UNNAMED)) }
    }

    /// A phi with no incoming values yet.
    pub fn phi(&self, ty: Type<'m>) -> Instruction<'m> {
        // SAFETY: the builder has a position.
        Instruction(unsafe { Value::new(ffi::LLVMBuildPhi(self.raw, ty.raw, UNNAMED)) })
    }

    /// A copy of an instruction, with the same operands, flags and metadata.
    pub fn copy(&self, original: Instruction<'m>) -> Instruction<'m> {
        // SAFETY: the clone is in no block until it is inserted.
        unsafe {
            let copy = ffi::LLVMInstructionClone(original.raw);
            ffi::LLVMInsertIntoBuilder(self.raw, copy);
            Instruction(Value::new(copy))
        }
    }

    /// Moves an instruction from its block to the builder's position.
    pub fn take(&self, instruction: Instruction<'m>) {
        // SAFETY: it is put into a block again at once.
        unsafe {
            ffi::LLVMInstructionRemoveFromParent(instruction.raw);
            ffi::LLVMInsertIntoBuilder(self.raw, instruction.raw);
        }
    }

    /// A line of inline PTX that has no operands, and that no pass removes. `peer` is any type of
    /// the module's context.
    pub fn marker(&self, text: &str, peer: Type<'m>) {
        let (start, none) = (text.as_ptr().cast(), c"".as_ptr());
        // SAFETY: the text has that length, and the call has the assembly's own type.
        unsafe {
            let ty =
                Type::new(ffi::LLVMVoidTypeInContext(peer.context())).returned_by_function(&[]);
            let assembly = ffi::LLVMGetInlineAsm(ty.raw, start, text.len(), none, 0, 1, 0, 0, 0);
            ffi::LLVMBuildCall2(self.raw, ty.raw, assembly, std::ptr::null(), 0, UNNAMED);
        }
    }

    /// Passes an `i1` through inline assembly that has no effect but its result.
    pub fn through_assembly(&self, text: &str, predicate: Value<'m>) -> Value<'m> {
        const CONSTRAINTS: &str = "=b,b";
        let ty = predicate.ty().returned_by_function(&[predicate.ty()]);
        let (start, constraints) = (text.as_ptr().cast(), CONSTRAINTS.as_ptr().cast());
        // SAFETY: both texts have their lengths, and the call has the assembly's own type.
        let result = unsafe {
            let assembly = ffi::LLVMGetInlineAsm(
                ty.raw,
                start,
                text.len(),
                constraints,
                CONSTRAINTS.len(),
                0,
                0,
                0,
                0,
            );
            Value::new(ffi::LLVMBuildCall2(self.raw, ty.raw, assembly, &predicate.raw, 1, UNNAMED))
        };
        let call = result.as_instruction().expect("a call is never folded");
        for attribute in [Attribute::NoMemory, Attribute::NoUnwind, Attribute::WillReturn] {
            call.add_to_call(attribute);
        }
        result
    }

    pub fn cast(&self, opcode: Opcode, value: Value<'m>, to: Type<'m>) -> Value<'m> {
        assert!((Opcode::Trunc as u32..=Opcode::FpExt as u32).contains(&(opcode as u32)));
        // SAFETY: the opcode is that of a cast.
        unsafe {
            Value::new(ffi::LLVMBuildCast(self.raw, opcode as u32, value.raw, to.raw, UNNAMED))
        }
    }

    /// A pointer's address, as an integer.
    pub fn pointer_to_int(&self, pointer: Value<'m>, to: Type<'m>) -> Value<'m> {
        assert!(pointer.ty().kind() == TypeKind::Pointer);
        let opcode = Opcode::PtrToInt as u32;
        // SAFETY: the opcode is that of a cast.
        unsafe { Value::new(ffi::LLVMBuildCast(self.raw, opcode, pointer.raw, to.raw, UNNAMED)) }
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

    /// Calls an intrinsic such as `llvm.smin`, whose operands and result have one integer type.
    pub fn integer_intrinsic(
        &self,
        module: &'m Module<'_>,
        name: &str,
        a: Value<'m>,
        b: Value<'m>,
    ) -> Value<'m> {
        self.call(module.intrinsic(name, &[a.ty()]).expect("every LLVM has it"), &[a, b])
    }

    /// Returns the address of a new `alloca`.
    pub fn stack_slot(&self, ty: Type<'m>) -> Value<'m> {
        assert!(matches!(ty.kind(), TypeKind::Integer(_)));
        // SAFETY: the type has a size.
        unsafe { Value::new(ffi::LLVMBuildAlloca(self.raw, ty.raw, UNNAMED)) }
    }

    /// Loads from an address that has the type's natural alignment.
    pub fn load(&self, ty: Type<'m>, address: Value<'m>) -> Value<'m> {
        assert_eq!(address.ty().kind(), TypeKind::Pointer);
        // SAFETY: the address is a pointer.
        unsafe { Value::new(ffi::LLVMBuildLoad2(self.raw, ty.raw, address.raw, UNNAMED)) }
    }

    /// Stores to an address that has the value's natural alignment.
    pub fn store(&self, value: Value<'m>, address: Value<'m>) {
        assert_eq!(address.ty().kind(), TypeKind::Pointer);
        // SAFETY: the address is a pointer.
        unsafe { ffi::LLVMBuildStore(self.raw, value.raw, address.raw) };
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

    /// The address `base + index * stride`, which may wrap.
    pub fn offset(&self, base: Value<'m>, index: Value<'m>, stride: u64) -> Value<'m> {
        assert!(base.ty().kind() == TypeKind::Pointer && index.bits().is_some());
        let byte = index.ty().sibling_integer(8);
        let ty = if stride == 1 { byte } else { byte.array(stride) };
        // SAFETY: there is one index, and zero means no flags.
        unsafe {
            let raw = ffi::LLVMBuildGEPWithNoWrapFlags(
                self.raw, ty.raw, base.raw, &index.raw, 1, UNNAMED, 0,
            );
            Value::new(raw)
        }
    }

    pub fn jump(self, target: Block<'m>) {
        // SAFETY: the builder has a position.
        unsafe { ffi::LLVMBuildBr(self.raw, target.raw) };
    }

    pub fn branch(self, condition: Value<'m>, yes: Block<'m>, no: Block<'m>) {
        assert_eq!(condition.bits(), Some(1));
        // SAFETY: the builder has a position, and the condition is an `i1`.
        unsafe { ffi::LLVMBuildCondBr(self.raw, condition.raw, yes.raw, no.raw) };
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
