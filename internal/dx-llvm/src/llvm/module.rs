//! Contexts and modules.

use std::cell::RefCell;
use std::ffi::{CString, c_void};
use std::{mem, ptr};

use super::{
    Function, Global, Instruction, Type, TypeKind, Value, Variable, ffi, list, take_message,
};
use crate::{Error, Result};

/// Owns the types and constants of some modules, and collects the errors that LLVM reports.
pub struct Context {
    pub(super) raw: ffi::ContextRef,
    /// It is boxed because LLVM holds its address.
    errors: Box<RefCell<Vec<String>>>,
}

impl Context {
    pub fn new() -> Self {
        let errors = Box::<RefCell<Vec<String>>>::default();
        // SAFETY: `errors` keeps its address until the context is gone.
        let raw = unsafe {
            let raw = ffi::LLVMContextCreate();
            ffi::LLVMContextSetDiscardValueNames(raw, 1);
            let data = ptr::from_ref(&*errors).cast_mut().cast();
            ffi::LLVMContextSetDiagnosticHandler(raw, on_diagnostic, data);
            raw
        };
        Self { raw, errors }
    }

    pub fn empty_module(&self) -> Module<'_> {
        // SAFETY: the name is a C string.
        self.own(unsafe { ffi::LLVMModuleCreateWithNameInContext(c"kernels".as_ptr(), self.raw) })
    }

    /// Reads a module's globals. The bodies of its functions are read when they are linked.
    pub fn lazy_module(&self, bitcode: &[u8]) -> Result<Module<'_>> {
        let (start, mut raw) = (bitcode.as_ptr().cast(), ptr::null_mut());
        // SAFETY: the buffer is a copy, which the module owns from here on.
        let failed = unsafe {
            let buffer =
                ffi::LLVMCreateMemoryBufferWithMemoryRangeCopy(start, bitcode.len(), c"".as_ptr());
            ffi::LLVMGetBitcodeModuleInContext2(self.raw, buffer, &mut raw)
        };
        self.check(failed != 0)?;
        Ok(self.own(raw))
    }

    fn own(&self, raw: ffi::ModuleRef) -> Module<'_> {
        Module { raw, context: self, discarded: RefCell::default() }
    }

    /// Gives the errors that were reported since the last call. LLVM carries on after some.
    pub(super) fn check(&self, failed: bool) -> Result<()> {
        let errors = self.errors.take();
        if failed || !errors.is_empty() {
            return Err(Error::Llvm(errors.join("\n")));
        }
        Ok(())
    }
}

extern "C" fn on_diagnostic(diagnostic: ffi::DiagnosticRef, errors: *mut c_void) {
    const ERROR: u32 = 0;
    // SAFETY: LLVM passes a live diagnostic, and the address that `Context::new` gave it.
    unsafe {
        if ffi::LLVMGetDiagInfoSeverity(diagnostic) == ERROR {
            let message = take_message(ffi::LLVMGetDiagInfoDescription(diagnostic));
            (*errors.cast::<RefCell<Vec<String>>>()).borrow_mut().push(message);
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: its modules borrow it, so they are gone.
        unsafe { ffi::LLVMContextDispose(self.raw) }
    }
}

pub struct Module<'c> {
    pub(super) raw: ffi::ModuleRef,
    pub(super) context: &'c Context,
    /// The instructions that `erase_discarded` is to free.
    discarded: RefCell<Vec<ffi::ValueRef>>,
}

impl Module<'_> {
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        // SAFETY: the module and its functions live as long as this borrow.
        unsafe {
            list(ffi::LLVMGetFirstFunction(self.raw), |raw| ffi::LLVMGetNextFunction(raw))
                .map(|raw| Function(Global(Value::new(raw))))
        }
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable<'_>> {
        // SAFETY: the module and its variables live as long as this borrow.
        unsafe {
            list(ffi::LLVMGetFirstGlobal(self.raw), |raw| ffi::LLVMGetNextGlobal(raw))
                .map(|raw| Variable(Global(Value::new(raw))))
        }
    }

    pub fn globals(&self) -> impl Iterator<Item = Global<'_>> {
        self.functions()
            .map(|function| function.0)
            .chain(self.variables().map(|variable| variable.0))
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.functions().flat_map(Function::instructions)
    }

    pub fn function(&self, name: &str) -> Option<Function<'_>> {
        // SAFETY: the name has that length, and the result is null or a function of this module.
        unsafe {
            let raw =
                ffi::LLVMGetNamedFunctionWithLength(self.raw, name.as_ptr().cast(), name.len());
            (!raw.is_null()).then(|| Function(Global(Value::new(raw))))
        }
    }

    /// Declares a function. LLVM adds a suffix to the name if it is taken.
    pub fn add_function<'m>(&'m self, name: &str, ty: Type<'m>) -> Function<'m> {
        assert!(ty.result().is_some(), "`{name}` needs a function type");
        let name = CString::new(name).expect("no symbol holds a zero");
        // SAFETY: the name is a C string and the type is a function's.
        Function(Global(unsafe {
            Value::new(ffi::LLVMAddFunction(self.raw, name.as_ptr(), ty.raw))
        }))
    }

    /// Declares an intrinsic. If it is overloaded, `overloads` must be the types that choose its
    /// form.
    pub fn intrinsic<'m>(&'m self, name: &str, overloads: &[Type<'m>]) -> Option<Function<'m>> {
        // SAFETY: the name has that length, and an overloaded intrinsic is given its types.
        unsafe {
            let id = ffi::LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            if id == 0 {
                return None;
            }
            let count = if ffi::LLVMIntrinsicIsOverloaded(id) != 0 { overloads.len() } else { 0 };
            let raw =
                ffi::LLVMGetIntrinsicDeclaration(self.raw, id, overloads.as_ptr().cast(), count);
            Some(Function(Global(Value::new(raw))))
        }
    }

    /// The number of bytes that a load or a store of this type touches.
    pub fn store_size(&self, ty: Type<'_>) -> u64 {
        // SAFETY: the module is alive. Callers pass the types of values in memory, which are sized.
        unsafe { ffi::LLVMStoreSizeOfType(ffi::LLVMGetModuleDataLayout(self.raw), ty.raw) }
    }

    /// The distance in bytes between the elements of an array of this type.
    pub fn stride(&self, ty: Type<'_>) -> u64 {
        // SAFETY: the module is alive. Callers pass the types of values in memory, which are sized.
        unsafe { ffi::LLVMABISizeOfType(ffi::LLVMGetModuleDataLayout(self.raw), ty.raw) }
    }

    /// The offset in bytes of a struct's field.
    pub fn field_offset(&self, ty: Type<'_>, index: u32) -> u64 {
        assert!(ty.kind() == TypeKind::Struct && ty.member(index).is_some());
        // SAFETY: it is a struct that has this field.
        unsafe { ffi::LLVMOffsetOfElement(ffi::LLVMGetModuleDataLayout(self.raw), ty.raw, index) }
    }

    /// Gives the uses of `old` to `new`, and leaves `old` for [`Self::erase_discarded`].
    pub fn replace<'m>(&'m self, old: Instruction<'m>, new: Value<'m>) {
        old.replace_uses_with(new);
        self.discard(old);
    }

    /// Leaves an instruction that has no uses for [`Self::erase_discarded`].
    pub fn discard<'m>(&'m self, unused: Instruction<'m>) {
        assert!(unused.users().is_empty());
        self.discarded.borrow_mut().push(unused.raw);
    }

    pub fn erase_discarded(&mut self) {
        let mut discarded = self.discarded.take();
        discarded.sort();
        discarded.dedup();
        for raw in discarded {
            // SAFETY: it has no uses, it is freed once, and no handle outlives the `&mut` borrow.
            unsafe { ffi::LLVMInstructionEraseFromParent(raw) }
        }
    }

    /// Erases the lists of `#[used]` statics, which would make the linker take those of every
    /// crate.
    pub fn erase_used_lists(&mut self) {
        let is_list = |variable: &Variable<'_>| {
            matches!(&*variable.name(), "llvm.used" | "llvm.compiler.used")
        };
        let lists: Vec<_> = self.variables().filter(is_list).map(|list| list.raw).collect();
        for raw in lists {
            // SAFETY: nothing may refer to these lists, and no handle outlives the `&mut` borrow.
            unsafe { ffi::LLVMDeleteGlobal(raw) }
        }
    }

    /// Moves in the external definitions of `source`, and the others that this module comes to
    /// need.
    pub fn link(&mut self, source: Self) -> Result<()> {
        assert!(ptr::eq(self.context, source.context));
        let raw = source.raw;
        mem::forget(source);
        // SAFETY: both belong to one context. The call frees the source, which was forgotten.
        let failed = unsafe { ffi::LLVMLinkModules2(self.raw, raw) };
        self.context.check(failed != 0)
    }

    /// The error is what LLVM's verifier says.
    pub fn verify(&self) -> Result<(), String> {
        const RETURN_STATUS: u32 = 2;
        let mut message = ptr::null_mut();
        // SAFETY: the module is alive, and the message is LLVM's to dispose of.
        let (failed, message) = unsafe {
            (ffi::LLVMVerifyModule(self.raw, RETURN_STATUS, &mut message), take_message(message))
        };
        if failed == 0 { Ok(()) } else { Err(message) }
    }

    /// The module as text.
    pub fn print(&self) -> String {
        // SAFETY: the module is alive, and the text is LLVM's to dispose of.
        unsafe { take_message(ffi::LLVMPrintModuleToString(self.raw)) }
    }
}

impl Clone for Module<'_> {
    fn clone(&self) -> Self {
        // SAFETY: the module is alive, and the copy is in the same context.
        self.context.own(unsafe { ffi::LLVMCloneModule(self.raw) })
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: its handles borrow it, so they are gone.
        unsafe { ffi::LLVMDisposeModule(self.raw) }
    }
}
