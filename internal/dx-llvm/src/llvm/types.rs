//! Types.

use std::marker::PhantomData;

use super::{Value, ffi};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Type<'m> {
    pub(super) raw: ffi::TypeRef,
    module: PhantomData<&'m ()>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    Void,
    /// With its width in bits.
    Float(u32),
    /// With its width in bits.
    Integer(u32),
    Pointer,
    Function,
    Struct,
    Array,
    Vector,
    Other,
}

impl<'m> Type<'m> {
    /// # Safety
    ///
    /// `raw` must be a type whose context lives for `'m`.
    pub(super) unsafe fn new(raw: ffi::TypeRef) -> Self {
        Self { raw, module: PhantomData }
    }

    pub(super) fn context(self) -> ffi::ContextRef {
        // SAFETY: the type is alive.
        unsafe { ffi::LLVMGetTypeContext(self.raw) }
    }

    pub fn kind(self) -> TypeKind {
        // SAFETY: the type is alive, and only an integer is asked for its width. The numbers are
        // those of `LLVMTypeKind`.
        unsafe {
            match ffi::LLVMGetTypeKind(self.raw) {
                0 => TypeKind::Void,
                1 | 18 => TypeKind::Float(16),
                2 => TypeKind::Float(32),
                3 => TypeKind::Float(64),
                5 => TypeKind::Float(128),
                8 => TypeKind::Integer(ffi::LLVMGetIntTypeWidth(self.raw)),
                9 => TypeKind::Function,
                10 => TypeKind::Struct,
                11 => TypeKind::Array,
                12 => TypeKind::Pointer,
                13 => TypeKind::Vector,
                _ => TypeKind::Other,
            }
        }
    }

    /// The type of a vector's elements, or any other type itself.
    pub fn scalar(self) -> Self {
        match self.kind() {
            TypeKind::Vector => self.member(0).expect("a vector has elements"),
            _ => self,
        }
    }

    /// The type of an element of an array or a vector, or of a struct's field `index`.
    pub fn member(self, index: u32) -> Option<Self> {
        // SAFETY: each call is made for its own kind of type, and the field exists.
        unsafe {
            match self.kind() {
                TypeKind::Array | TypeKind::Vector => {
                    Some(Self::new(ffi::LLVMGetElementType(self.raw)))
                }
                TypeKind::Struct if index < ffi::LLVMCountStructElementTypes(self.raw) => {
                    Some(Self::new(ffi::LLVMStructGetTypeAtIndex(self.raw, index)))
                }
                _ => None,
            }
        }
    }

    /// What a function of this type returns.
    pub fn result(self) -> Option<Self> {
        // SAFETY: it is a function type.
        (self.kind() == TypeKind::Function)
            .then(|| unsafe { Self::new(ffi::LLVMGetReturnType(self.raw)) })
    }

    /// The type of a function that takes `parameters` and returns this type.
    pub fn returned_by_function(self, parameters: &[Self]) -> Self {
        let (start, count) = (parameters.as_ptr().cast(), parameters.len() as u32);
        // SAFETY: a `Type` is a transparent `TypeRef`.
        unsafe { Self::new(ffi::LLVMFunctionType(self.raw, start, count, 0)) }
    }

    pub fn array(self, len: u64) -> Self {
        // SAFETY: the type is alive.
        unsafe { Self::new(ffi::LLVMArrayType2(self.raw, len)) }
    }

    /// The integer type of this width, in the same context.
    pub fn sibling_integer(self, bits: u32) -> Self {
        // SAFETY: the context is alive.
        unsafe { Self::new(ffi::LLVMIntTypeInContext(self.context(), bits)) }
    }

    /// Zero, or the null pointer.
    pub fn zero(self) -> Value<'m> {
        assert!(!matches!(self.kind(), TypeKind::Void | TypeKind::Function | TypeKind::Other));
        // SAFETY: every other kind of type has a zero.
        unsafe { Value::new(ffi::LLVMConstNull(self.raw)) }
    }

    /// The low bits of a signed number.
    pub fn signed_constant(self, number: i64) -> Value<'m> {
        let TypeKind::Integer(bits @ ..=64) = self.kind() else {
            panic!("it is no narrow integer")
        };
        self.constant(number as u64 & u64::MAX >> (64 - bits))
    }

    pub fn float_constant(self, number: f64) -> Value<'m> {
        assert!(matches!(self.kind(), TypeKind::Float(_)));
        // SAFETY: the type is a float.
        unsafe { Value::new(ffi::LLVMConstReal(self.raw, number)) }
    }

    /// An integer, or a vector that holds it in every lane.
    pub fn constant(self, number: u64) -> Value<'m> {
        assert!(matches!(self.scalar().kind(), TypeKind::Integer(_)));
        // SAFETY: the scalar type is an integer, and a vector gets one element for each lane.
        unsafe {
            let scalar = ffi::LLVMConstInt(self.scalar().raw, number, 0);
            if self.kind() != TypeKind::Vector {
                return Value::new(scalar);
            }
            let lanes = ffi::LLVMGetVectorSize(self.raw);
            Value::new(ffi::LLVMConstVector(vec![scalar; lanes as usize].as_ptr(), lanes))
        }
    }
}
