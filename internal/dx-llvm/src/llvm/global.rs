//! Functions and global variables.

use std::ffi::CStr;
use std::ops::Deref;

use super::{Block, Callee, Instruction, Type, Value, copy_text, ffi};

/// A function or a global variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Global<'m>(pub(super) Value<'m>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function<'m>(pub(super) Global<'m>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable<'m>(pub(super) Global<'m>);

/// The numbers are those of `LLVMLinkage`.
#[derive(Clone, Copy)]
pub enum Linkage {
    External = 0,
    /// `linkonce_odr`: the linker takes it only if it is needed, and keeps one copy.
    OnDemand = 3,
    Internal = 8,
}

/// The attributes of a function or a call that dx reads or sets.
#[derive(Clone, Copy)]
pub enum Attribute {
    Align,
    AlwaysInline,
    Cold,
    Convergent,
    NoAlias,
    /// `memory(none)`
    NoMemory,
    NoInline,
    NoReturn,
    NoUndef,
    NoUnwind,
    ReadOnly,
    StructReturn,
    WillReturn,
}

impl Attribute {
    /// Selects the attributes of the function itself, and not those of a parameter.
    pub(super) const FUNCTION_INDEX: u32 = u32::MAX;

    pub(super) fn kind(self) -> u32 {
        let name = match self {
            Self::Align => "align",
            Self::AlwaysInline => "alwaysinline",
            Self::Cold => "cold",
            Self::Convergent => "convergent",
            Self::NoAlias => "noalias",
            Self::NoMemory => "memory",
            Self::NoInline => "noinline",
            Self::NoReturn => "noreturn",
            Self::NoUndef => "noundef",
            Self::NoUnwind => "nounwind",
            Self::ReadOnly => "readonly",
            Self::StructReturn => "sret",
            Self::WillReturn => "willreturn",
        };
        // SAFETY: the name has that length.
        let kind =
            unsafe { ffi::LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
        assert_ne!(kind, 0, "this LLVM has no attribute `{name}`");
        kind
    }

    /// The attribute in the context of `value`.
    pub(super) fn create(self, value: Value<'_>) -> ffi::AttributeRef {
        // SAFETY: the kind is known. Only `memory` has a value, and zero means no access.
        unsafe { ffi::LLVMCreateEnumAttribute(value.ty().context(), self.kind(), 0) }
    }
}

impl<'m> Global<'m> {
    pub fn value(self) -> Value<'m> {
        self.0
    }

    pub fn name(self) -> String {
        let mut len = 0;
        // SAFETY: LLVM gives the name and its length.
        unsafe { copy_text(ffi::LLVMGetValueName2(self.raw, &mut len), len) }
    }

    /// LLVM adds a suffix to the name if it is taken.
    pub fn set_name(self, name: &str) {
        // SAFETY: the name has that length.
        unsafe { ffi::LLVMSetValueName2(self.raw, name.as_ptr().cast(), name.len()) }
    }

    pub fn is_defined(self) -> bool {
        // SAFETY: it is a global.
        unsafe { ffi::LLVMIsDeclaration(self.raw) == 0 }
    }

    /// Whether its name means nothing outside its module.
    pub fn is_local(self) -> bool {
        const PRIVATE: u32 = 9;
        // SAFETY: it is a global.
        let linkage = unsafe { ffi::LLVMGetLinkage(self.raw) };
        linkage == Linkage::Internal as u32 || linkage == PRIVATE
    }

    pub fn set_linkage(self, linkage: Linkage) {
        const DEFAULT_VISIBILITY: u32 = 0;
        // SAFETY: it is a global, and the default visibility goes with every linkage.
        unsafe {
            ffi::LLVMSetVisibility(self.raw, DEFAULT_VISIBILITY);
            ffi::LLVMSetLinkage(self.raw, linkage as u32);
        }
    }

    /// Whether a program can tell it from a copy by its address, as it can a Rust `static`.
    pub fn has_identity(self) -> bool {
        const GLOBAL_UNNAMED_ADDR: u32 = 2;
        // SAFETY: it is a global.
        unsafe { ffi::LLVMGetUnnamedAddress(self.raw) != GLOBAL_UNNAMED_ADDR }
    }

    /// A function's signature, or the type of a variable's value.
    pub fn value_type(self) -> Type<'m> {
        // SAFETY: it is a global.
        unsafe { Type::new(ffi::LLVMGlobalGetValueType(self.raw)) }
    }
}

impl<'m> Function<'m> {
    pub fn is_kernel(self) -> bool {
        const PTX_KERNEL: u32 = 71;
        // SAFETY: it is a function.
        unsafe { ffi::LLVMGetFunctionCallConv(self.raw) == PTX_KERNEL }
    }

    pub fn is_intrinsic(self) -> bool {
        // SAFETY: it is a function.
        unsafe { ffi::LLVMGetIntrinsicID(self.raw) != 0 }
    }

    pub fn parameters(self) -> Vec<Value<'m>> {
        // SAFETY: it is a function, and each index is below the count.
        unsafe {
            let indices = 0..ffi::LLVMCountParams(self.raw);
            indices.map(|index| Value::new(ffi::LLVMGetParam(self.raw, index))).collect()
        }
    }

    /// An instruction that is added after the current one is visited too.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks().flat_map(Block::instructions)
    }

    /// The direct calls of this function.
    pub fn calls(self) -> Vec<Instruction<'m>> {
        let users = self.users().into_iter().filter_map(Value::as_instruction);
        users.filter(|user| user.callee() == Some(Callee::Function(self))).collect()
    }

    pub fn has(self, attribute: Attribute) -> bool {
        let (index, kind) = (Attribute::FUNCTION_INDEX, attribute.kind());
        // SAFETY: it is a function.
        !unsafe { ffi::LLVMGetEnumAttributeAtIndex(self.raw, index, kind) }.is_null()
    }

    /// Removes an attribute from the result and from every parameter.
    pub fn remove_from_values(self, attribute: Attribute) {
        let kind = attribute.kind();
        // SAFETY: it is a function. Index 0 is the result, and the parameters follow.
        unsafe {
            for index in 0..=ffi::LLVMCountParams(self.raw) {
                ffi::LLVMRemoveEnumAttributeAtIndex(self.raw, index, kind);
            }
        }
    }

    /// Removes an attribute from each parameter that has none of `unless`.
    pub fn remove_from_parameters(self, attribute: Attribute, unless: &[Attribute]) {
        // SAFETY: it is a function, whose parameters are numbered from 1.
        unsafe {
            for index in 1..=ffi::LLVMCountParams(self.raw) {
                let get =
                    |it: &Attribute| ffi::LLVMGetEnumAttributeAtIndex(self.raw, index, it.kind());
                if unless.iter().all(|it| get(it).is_null()) {
                    ffi::LLVMRemoveEnumAttributeAtIndex(self.raw, index, attribute.kind());
                }
            }
        }
    }

    pub fn add(self, attribute: Attribute) {
        let attribute = attribute.create(self.value());
        // SAFETY: it is a function, in the attribute's context.
        unsafe { ffi::LLVMAddAttributeAtIndex(self.raw, Attribute::FUNCTION_INDEX, attribute) }
    }

    pub fn remove(self, attribute: Attribute) {
        let kind = attribute.kind();
        // SAFETY: it is a function.
        unsafe { ffi::LLVMRemoveEnumAttributeAtIndex(self.raw, Attribute::FUNCTION_INDEX, kind) }
    }
}

impl Variable<'_> {
    pub fn is_mutable(self) -> bool {
        // SAFETY: it is a global variable.
        unsafe { ffi::LLVMIsGlobalConstant(self.raw) == 0 }
    }

    /// What `#[link_section]` gave it.
    pub fn section(self) -> Option<String> {
        // SAFETY: it is a global, whose section is null or a C string.
        unsafe {
            let section = ffi::LLVMGetSection(self.raw);
            (!section.is_null()).then(|| CStr::from_ptr(section).to_string_lossy().into_owned())
        }
    }

    /// Keeps LLVM from relying on its initial value.
    pub fn set_externally_initialised(self) {
        // SAFETY: it is a global variable.
        unsafe { ffi::LLVMSetExternallyInitialized(self.raw, 1) }
    }
}

impl<'m> Deref for Global<'m> {
    type Target = Value<'m>;

    fn deref(&self) -> &Value<'m> {
        &self.0
    }
}

impl<'m> Deref for Function<'m> {
    type Target = Global<'m>;

    fn deref(&self) -> &Global<'m> {
        &self.0
    }
}

impl<'m> Deref for Variable<'m> {
    type Target = Global<'m>;

    fn deref(&self) -> &Global<'m> {
        &self.0
    }
}
