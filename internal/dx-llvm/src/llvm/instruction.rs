//! Instructions.

use std::ops::Deref;

use super::{Attribute, Function, Global, Type, Value, copy_text, ffi};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction<'m>(pub(super) Value<'m>);

/// Declares the opcodes that dx tells apart, with their numbers in `LLVMOpcode`.
macro_rules! opcodes {
    ($($name:ident = $number:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opcode {
            Other = 0,
            $($name = $number,)*
        }

        impl Opcode {
            fn from_number(number: u32) -> Self {
                match number {
                    $($number => Self::$name,)*
                    _ => Self::Other,
                }
            }
        }
    };
}

opcodes! {
    Return = 1, Switch = 3,
    Add = 8, FAdd = 9, Sub = 10, FSub = 11, Mul = 12, FMul = 13,
    UDiv = 14, SDiv = 15, FDiv = 16, URem = 17, SRem = 18, FRem = 19,
    Shl = 20, LShr = 21, AShr = 22, And = 23, Or = 24, Xor = 25,
    Alloca = 26, Load = 27, Store = 28, GetElementPtr = 29,
    Trunc = 30, ZExt = 31, SExt = 32,
    FpToUi = 33, FpToSi = 34, UiToFp = 35, SiToFp = 36, FpTrunc = 37, FpExt = 38,
    PtrToInt = 39, IntToPtr = 40, BitCast = 41,
    ICmp = 42, FCmp = 43, Phi = 44, Call = 45, Select = 46, ExtractValue = 53,
    Fence = 55, CmpXchg = 56, AtomicRmw = 57, FNeg = 66, Freeze = 68,
}

// The fast-math flags that let a finite result change.
const REASSOC: u32 = 1 << 0;
const ARCP: u32 = 1 << 4;
const CONTRACT: u32 = 1 << 5;
const AFN: u32 = 1 << 6;

/// The numbers are those of `LLVMAtomicOrdering`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    Relaxed = 2,
    Acquire = 4,
    Release = 5,
    AcqRel = 6,
    SeqCst = 7,
}

impl Ordering {
    fn from_number(number: u32) -> Self {
        let stronger = [Self::Acquire, Self::Release, Self::AcqRel, Self::SeqCst];
        stronger.into_iter().find(|&ordering| ordering as u32 == number).unwrap_or(Self::Relaxed)
    }
}

/// What a call calls.
#[derive(Clone, PartialEq, Eq)]
pub enum Callee<'m> {
    Function(Function<'m>),
    Assembly { text: String, has_side_effects: bool },
    Pointer,
}

impl<'m> Instruction<'m> {
    pub fn value(self) -> Value<'m> {
        self.0
    }

    pub fn opcode(self) -> Opcode {
        // SAFETY: it is an instruction.
        Opcode::from_number(unsafe { ffi::LLVMGetInstructionOpcode(self.raw) })
    }

    pub fn function(self) -> Function<'m> {
        // SAFETY: every instruction that has a handle is in a block of a function.
        Function(Global(unsafe {
            Value::new(ffi::LLVMGetBasicBlockParent(ffi::LLVMGetInstructionParent(self.raw)))
        }))
    }

    /// The next one in its block.
    pub fn next(self) -> Option<Self> {
        // SAFETY: it is an instruction, and the result is null or another.
        unsafe {
            let next = ffi::LLVMGetNextInstruction(self.raw);
            (!next.is_null()).then(|| Self(Value::new(next)))
        }
    }

    /// A call's last operand is its callee.
    pub fn operands(self) -> Vec<Value<'m>> {
        // SAFETY: it is an instruction, and each index is below the count.
        unsafe {
            let indices = 0..ffi::LLVMGetNumOperands(self.raw) as u32;
            indices.map(|index| Value::new(ffi::LLVMGetOperand(self.raw, index))).collect()
        }
    }

    /// # Panics
    ///
    /// If it has no such operand.
    pub fn operand(self, index: usize) -> Value<'m> {
        self.operands()[index]
    }

    pub fn set_operand(self, index: usize, value: Value<'m>) {
        assert!(self.operands()[index].ty() == value.ty());
        // SAFETY: that operand exists, and has the type of the new one.
        unsafe { ffi::LLVMSetOperand(self.raw, index as u32, value.raw) }
    }

    /// `None` if it is not a call.
    pub fn callee(self) -> Option<Callee<'m>> {
        if self.opcode() != Opcode::Call {
            return None;
        }
        // SAFETY: it is a call, and only inline assembly is asked for its text.
        unsafe {
            let callee = Value::new(ffi::LLVMGetCalledValue(self.raw));
            if let Some(function) = callee.as_function() {
                return Some(Callee::Function(function));
            }
            if ffi::LLVMIsAInlineAsm(callee.raw).is_null() {
                return Some(Callee::Pointer);
            }
            let mut len = 0;
            Some(Callee::Assembly {
                text: copy_text(ffi::LLVMGetInlineAsmAsmString(callee.raw, &mut len), len),
                has_side_effects: ffi::LLVMGetInlineAsmHasSideEffects(callee.raw) != 0,
            })
        }
    }

    /// The name of the intrinsic that it calls, with its types, such as `llvm.sqrt.f32`.
    pub fn intrinsic(self) -> Option<String> {
        match self.callee()? {
            Callee::Function(function) if function.is_intrinsic() => Some(function.name()),
            _ => None,
        }
    }

    /// That name without `llvm.` and the types, such as `sqrt` or `usub.sat`.
    pub fn intrinsic_stem(self) -> Option<String> {
        let name = self.intrinsic()?;
        let is_type = |part: &str| {
            part.starts_with(['i', 'f', 'p', 'v'])
                && part[1..].starts_with(|c: char| c.is_ascii_digit())
        };
        let parts = name.split('.').skip(1).take_while(|part| !is_type(part));
        Some(parts.collect::<Vec<_>>().join("."))
    }

    /// The first index of an `extractvalue`.
    pub fn field(self) -> Option<u32> {
        // SAFETY: an `extractvalue` has at least one index.
        (self.opcode() == Opcode::ExtractValue).then(|| unsafe { *ffi::LLVMGetIndices(self.raw) })
    }

    /// Whether it is a load that is neither volatile nor atomic.
    pub fn is_plain_load(self) -> bool {
        const NOT_ATOMIC: u32 = 0;
        // SAFETY: it is a load.
        self.opcode() == Opcode::Load
            && unsafe {
                ffi::LLVMGetVolatile(self.raw) == 0 && ffi::LLVMGetOrdering(self.raw) == NOT_ATOMIC
            }
    }

    /// Whether it adds its operands, as an `or` of disjoint bits does too.
    pub fn is_sum(self) -> bool {
        match self.opcode() {
            Opcode::Add => true,
            // SAFETY: an `or` has the flag.
            Opcode::Or => unsafe { ffi::LLVMGetIsDisjoint(self.raw) != 0 },
            _ => false,
        }
    }

    /// Whether it is arithmetic that cannot wrap, when its operands are read as signed or as
    /// unsigned.
    pub fn is_exact(self, signed: bool) -> bool {
        if !matches!(self.opcode(), Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl) {
            return self.is_sum();
        }
        // SAFETY: these instructions have both flags.
        unsafe { (if signed { ffi::LLVMGetNSW(self.raw) } else { ffi::LLVMGetNUW(self.raw) }) != 0 }
    }

    /// Whether it is a `getelementptr` that stays within its allocation.
    pub fn is_inbounds(self) -> bool {
        const INBOUNDS: u32 = 1;
        // SAFETY: it is a `getelementptr`.
        self.opcode() == Opcode::GetElementPtr
            && unsafe { ffi::LLVMGEPGetNoWrapFlags(self.raw) } & INBOUNDS != 0
    }

    /// The position of the address among the operands of a load or a store.
    pub fn address_operand(self) -> Option<usize> {
        match self.opcode() {
            Opcode::Load => Some(0),
            Opcode::Store => Some(1),
            _ => None,
        }
    }

    /// Promises that the signed result does not wrap. It does nothing where that has no meaning.
    pub fn set_nsw(self) {
        if matches!(self.opcode(), Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl) {
            // SAFETY: these instructions have the flag.
            unsafe { ffi::LLVMSetNSW(self.raw, 1) }
        }
    }

    pub fn add_to_call(self, attribute: Attribute) {
        assert_eq!(self.opcode(), Opcode::Call);
        let attribute = attribute.create(self.0);
        // SAFETY: it is a call, in the attribute's context.
        unsafe { ffi::LLVMAddCallSiteAttribute(self.raw, Attribute::FUNCTION_INDEX, attribute) }
    }

    pub fn remove_from_call(self, attribute: Attribute) {
        assert_eq!(self.opcode(), Opcode::Call);
        // SAFETY: it is a call.
        unsafe {
            ffi::LLVMRemoveCallSiteEnumAttribute(
                self.raw,
                Attribute::FUNCTION_INDEX,
                attribute.kind(),
            )
        }
    }

    /// Removes an attribute from the result and from every argument of a call.
    pub fn remove_from_values(self, attribute: Attribute) {
        assert_eq!(self.opcode(), Opcode::Call);
        let kind = attribute.kind();
        // SAFETY: it is a call. Index 0 is the result, and the arguments follow.
        unsafe {
            for index in 0..=ffi::LLVMGetNumArgOperands(self.raw) {
                ffi::LLVMRemoveCallSiteEnumAttribute(self.raw, index, kind);
            }
        }
    }

    /// Removes an attribute from each of a call's arguments that has none of `unless`.
    pub fn remove_from_arguments(self, attribute: Attribute, unless: &[Attribute]) {
        assert_eq!(self.opcode(), Opcode::Call);
        // SAFETY: it is a call, whose arguments are numbered from 1.
        unsafe {
            for index in 1..=ffi::LLVMGetNumArgOperands(self.raw) {
                let get =
                    |it: &Attribute| ffi::LLVMGetCallSiteEnumAttribute(self.raw, index, it.kind());
                if unless.iter().all(|it| get(it).is_null()) {
                    ffi::LLVMRemoveCallSiteEnumAttribute(self.raw, index, attribute.kind());
                }
            }
        }
    }

    /// The alignment that a call promises for a pointer among its arguments.
    pub fn argument_alignment(self, argument: u32) -> u64 {
        assert_eq!(self.opcode(), Opcode::Call);
        // SAFETY: it is a call, whose arguments are numbered from 1, and `align` has a value.
        unsafe {
            let align =
                ffi::LLVMGetCallSiteEnumAttribute(self.raw, argument + 1, Attribute::Align.kind());
            if align.is_null() { 1 } else { ffi::LLVMGetEnumAttributeValue(align) }
        }
    }

    /// Whether it has a fast-math flag that lets the bits of a finite result change. LLVM infers
    /// the other flags where they hold.
    pub fn may_approximate(self) -> bool {
        // SAFETY: only an instruction that can have such flags is asked for them.
        unsafe {
            ffi::LLVMCanValueUseFastMathFlags(self.raw) != 0
                && ffi::LLVMGetFastMathFlags(self.raw) & (REASSOC | ARCP | CONTRACT | AFN) != 0
        }
    }

    /// Lets a float product and a sum become one fused multiply-add.
    pub fn allow_fusing(self) {
        assert!(matches!(self.opcode(), Opcode::FAdd | Opcode::FSub | Opcode::FMul));
        // SAFETY: these instructions have such flags.
        unsafe { ffi::LLVMSetFastMathFlags(self.raw, CONTRACT) }
    }

    pub fn drop_nsw(self) {
        assert!(matches!(self.opcode(), Opcode::Shl | Opcode::Trunc));
        // SAFETY: these instructions have the flag.
        unsafe { ffi::LLVMSetNSW(self.raw, 0) }
    }

    pub fn drop_nuw(self) {
        assert!(matches!(self.opcode(), Opcode::Shl | Opcode::Trunc));
        // SAFETY: these instructions have the flag.
        unsafe { ffi::LLVMSetNUW(self.raw, 0) }
    }

    pub fn drop_samesign(self) {
        assert_eq!(self.opcode(), Opcode::ICmp);
        // SAFETY: it is an integer comparison.
        unsafe { ffi::LLVMSetICmpSameSign(self.raw, 0) }
    }

    /// Makes an atomic update relaxed, and gives the orderings that it had: those of success and
    /// failure for a `cmpxchg`. Any other instruction gives none.
    pub fn take_orderings(self) -> Vec<Ordering> {
        let relaxed = Ordering::Relaxed as u32;
        // SAFETY: each call is made for its own kind of instruction.
        unsafe {
            match self.opcode() {
                Opcode::AtomicRmw => {
                    let ordering = ffi::LLVMGetOrdering(self.raw);
                    ffi::LLVMSetOrdering(self.raw, relaxed);
                    vec![Ordering::from_number(ordering)]
                }
                Opcode::CmpXchg => {
                    let success = ffi::LLVMGetCmpXchgSuccessOrdering(self.raw);
                    let failure = ffi::LLVMGetCmpXchgFailureOrdering(self.raw);
                    ffi::LLVMSetCmpXchgSuccessOrdering(self.raw, relaxed);
                    ffi::LLVMSetCmpXchgFailureOrdering(self.raw, relaxed);
                    vec![Ordering::from_number(success), Ordering::from_number(failure)]
                }
                _ => Vec::new(),
            }
        }
    }

    /// The type and the alignment of an `alloca`.
    pub fn stack_slot(self) -> Option<(Type<'m>, u32)> {
        // SAFETY: it is an `alloca`.
        (self.opcode() == Opcode::Alloca).then(|| unsafe {
            (Type::new(ffi::LLVMGetAllocatedType(self.raw)), ffi::LLVMGetAlignment(self.raw))
        })
    }

    pub fn set_slot_alignment(self, bytes: u32) {
        assert!(self.opcode() == Opcode::Alloca && bytes.is_power_of_two());
        // SAFETY: it is an `alloca`, and the alignment is valid.
        unsafe { ffi::LLVMSetAlignment(self.raw, bytes) }
    }

    /// The type over which the first index of a `getelementptr` steps.
    pub fn indexed_type(self) -> Option<Type<'m>> {
        // SAFETY: it is a `getelementptr`.
        (self.opcode() == Opcode::GetElementPtr)
            .then(|| unsafe { Type::new(ffi::LLVMGetGEPSourceElementType(self.raw)) })
    }
}

impl<'m> Deref for Instruction<'m> {
    type Target = Value<'m>;

    fn deref(&self) -> &Value<'m> {
        &self.0
    }
}
