//! The metadata of instructions that dx reads or writes.

use std::ptr;

use super::{Instruction, ffi};

/// What LLVM's unroller is to do with a loop. ptxas too leaves a loop alone that has `Never`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unrolling {
    Never,
    Fully,
    /// So many copies of the body, and a second loop for the remaining iterations.
    By(u32),
}

impl Instruction<'_> {
    /// Whether it has metadata of this kind, such as `range`.
    pub fn has_metadata(self, kind: &str) -> bool {
        // SAFETY: it is an instruction.
        !unsafe { ffi::LLVMGetMetadata(self.raw, self.metadata_kind(kind)) }.is_null()
    }

    fn metadata_kind(self, name: &str) -> u32 {
        let (start, len) = (name.as_ptr().cast(), name.len() as u32);
        // SAFETY: the name has that length.
        unsafe { ffi::LLVMGetMDKindIDInContext(self.ty().context(), start, len) }
    }

    /// Replaces the hints of the loop whose latch ends in this instruction.
    pub fn set_unrolling(self, unrolling: Unrolling) {
        let (name, count) = match unrolling {
            Unrolling::Never => ("llvm.loop.unroll.disable", None),
            Unrolling::Fully => ("llvm.loop.unroll.full", None),
            Unrolling::By(count) => ("llvm.loop.unroll.count", Some(count)),
        };
        let context = self.ty().context();
        let count = count.map(|count| self.ty().sibling_integer(32).constant(count.into()));
        // SAFETY: each length is its array's. A loop's node has itself as its first operand, for
        // which a temporary stands in. Replacing the temporary frees it.
        unsafe {
            let mut hint = vec![ffi::LLVMMDStringInContext2(context, name.as_ptr().cast(), name.len())];
            hint.extend(count.map(|count| ffi::LLVMValueAsMetadata(count.raw)));
            let hint = ffi::LLVMMDNodeInContext2(context, hint.as_ptr(), hint.len());
            let itself = ffi::LLVMTemporaryMDNode(context, ptr::null(), 0);
            let node = ffi::LLVMMDNodeInContext2(context, [itself, hint].as_ptr(), 2);
            ffi::LLVMMetadataReplaceAllUsesWith(itself, node);
            let node = ffi::LLVMMetadataAsValue(context, node);
            ffi::LLVMSetMetadata(self.raw, self.metadata_kind("llvm.loop"), node);
        }
    }
}
