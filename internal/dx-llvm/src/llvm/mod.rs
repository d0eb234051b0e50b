//! Safe handles over LLVM's C API. All of the crate's `unsafe` code is in this folder.
//!
//! A handle borrows its [`Module`]. Whatever frees values, such as running LLVM's passes or
//! [`Module::erase_discarded`], takes the module mutably, so no handle outlives its value. LLVM
//! does not check the kind of a value, so each method that needs one kind checks for it first.

mod block;
mod builder;
mod debug;
mod ffi;
mod global;
mod instruction;
mod machine;
mod metadata;
mod module;
mod predicate;
mod process;
mod types;
mod value;

use std::ffi::{CStr, c_char};
use std::iter::successors;
use std::slice;

pub use block::Block;
pub use builder::Builder;
pub use debug::{LineTable, Location, Scope};
pub use global::{Attribute, Function, Global, Linkage, Variable};
pub use instruction::{Callee, Instruction, Opcode, Ordering};
pub use machine::TargetMachine;
pub use metadata::Unrolling;
pub use module::{Context, Module};
pub use predicate::{Order, Predicate};
pub use process::{Llvm, Version};
pub use types::{Type, TypeKind};
pub use value::Value;

/// Copies text that LLVM gave as a pointer and a length.
///
/// # Safety
///
/// Unless `start` is null, it must point to `len` bytes.
unsafe fn copy_text(start: *const c_char, len: usize) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: passed on from the caller.
    String::from_utf8_lossy(unsafe { slice::from_raw_parts(start.cast(), len) }).into_owned()
}

/// Copies and frees a message that LLVM allocated.
///
/// # Safety
///
/// `message` must be null, or a C string that is to be freed with `LLVMDisposeMessage`.
unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: passed on from the caller.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        ffi::LLVMDisposeMessage(message);
        text
    }
}

/// Walks one of LLVM's linked lists, which ends in null.
fn list<T>(first: *mut T, next: impl Fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let non_null = |item: *mut T| Some(item).filter(|item| !item.is_null());
    successors(non_null(first), move |&item| non_null(next(item)))
}
