//! The metadata of instructions that dx reads or writes.

use std::ptr;

use super::{Instruction, Value, ffi};

/// What LLVM's unroller is to do with a loop. ptxas too leaves a loop alone that has `Never`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unrolling {
    Never,
    Fully,
    /// As LLVM sees fit, but with no iteration peeled off.
    WithoutPeeling,
    /// Only if its trip count is a constant.
    OnlyIfShort,
    /// So many copies of the body, and a second loop for the remaining iterations.
    By {
        factor: u32,
        /// Whether that second loop is unrolled too.
        with_remainder: bool,
        /// Whether ptxas is to unroll the loop no further.
        is_final: bool,
    },
}

impl Instruction<'_> {
    /// Whether it has metadata of this kind, such as `range`.
    pub fn has_metadata(self, kind: &str) -> bool {
        // SAFETY: it is an instruction.
        !unsafe { ffi::LLVMGetMetadata(self.raw, self.metadata_kind(kind)) }.is_null()
    }

    pub fn remove_metadata(self, kind: &str) {
        // SAFETY: it is an instruction, and a null node removes that of the kind.
        unsafe { ffi::LLVMSetMetadata(self.raw, self.metadata_kind(kind), ptr::null_mut()) }
    }

    /// How likely each successor of a terminator is. It is empty if nothing is known.
    pub fn branch_weights(self) -> Vec<u64> {
        // SAFETY: it is an instruction. The result is null or a node, each index is below its count
        // of operands, and the verifier allows no null among those of `prof`.
        unsafe {
            let node = ffi::LLVMGetMetadata(self.raw, self.metadata_kind("prof"));
            if node.is_null() {
                return Vec::new();
            }
            let indices = 0..ffi::LLVMGetNumOperands(node) as u32;
            let operands = indices.map(|index| Value::new(ffi::LLVMGetOperand(node, index)));
            operands.filter_map(Value::as_number).collect()
        }
    }

    /// Takes a weight for each successor of a terminator.
    pub(super) fn set_branch_weights(self, weights: impl Iterator<Item = u64>) {
        const NAME: &str = "branch_weights";
        let (context, int) = (self.ty().context(), self.ty().sibling_integer(32));
        // SAFETY: it is an instruction, and each length is that of its text or array.
        unsafe {
            let mut operands =
                vec![ffi::LLVMMDStringInContext2(context, NAME.as_ptr().cast(), NAME.len())];
            operands.extend(weights.map(|it| ffi::LLVMValueAsMetadata(int.constant(it).raw)));
            let node = ffi::LLVMMDNodeInContext2(context, operands.as_ptr(), operands.len());
            let node = ffi::LLVMMetadataAsValue(context, node);
            ffi::LLVMSetMetadata(self.raw, self.metadata_kind("prof"), node);
        }
    }

    /// Adds metadata of this kind that holds nothing.
    pub fn set_flag(self, kind: &str) {
        let context = self.ty().context();
        // SAFETY: it is an instruction, and the node has no operands.
        unsafe {
            let node = ffi::LLVMMetadataAsValue(
                context,
                ffi::LLVMMDNodeInContext2(context, ptr::null(), 0),
            );
            ffi::LLVMSetMetadata(self.raw, self.metadata_kind(kind), node);
        }
    }

    fn metadata_kind(self, name: &str) -> u32 {
        let (start, len) = (name.as_ptr().cast(), name.len() as u32);
        // SAFETY: the name has that length.
        unsafe { ffi::LLVMGetMDKindIDInContext(self.ty().context(), start, len) }
    }

    /// Replaces the hints of the loop whose latch ends in this instruction.
    pub fn set_unrolling(self, unrolling: Unrolling) {
        let context = self.ty().context();
        let count = |count: u32| self.ty().sibling_integer(32).constant(count.into()).raw;
        // SAFETY: each length is its array's. A loop's node has itself as its first operand, for
        // which a temporary stands in. Replacing the temporary frees it.
        unsafe {
            let hint = |name: &str, operand: Option<ffi::MetadataRef>| {
                let name = ffi::LLVMMDStringInContext2(context, name.as_ptr().cast(), name.len());
                let operands: Vec<_> = [name].into_iter().chain(operand).collect();
                ffi::LLVMMDNodeInContext2(context, operands.as_ptr(), operands.len())
            };
            let copies = |number| {
                hint("llvm.loop.unroll.count", Some(ffi::LLVMValueAsMetadata(count(number))))
            };
            let mut hints = match unrolling {
                Unrolling::Never => vec![hint("llvm.loop.unroll.disable", None)],
                Unrolling::Fully => vec![hint("llvm.loop.unroll.full", None)],
                // No hint forbids peeling, but LLVM stops once it has peeled seven iterations.
                Unrolling::WithoutPeeling => {
                    vec![hint("llvm.loop.peeled.count", Some(ffi::LLVMValueAsMetadata(count(7))))]
                }
                Unrolling::OnlyIfShort => vec![hint("llvm.loop.unroll.runtime.disable", None)],
                Unrolling::By { factor, .. } => vec![copies(factor)],
            };
            // With no follow-up, LLVM forbids ptxas to unroll the result further.
            if let Unrolling::By { is_final: false, .. } = unrolling {
                let further = hint("llvm.loop.unroll.runtime.disable", None);
                hints.push(hint("llvm.loop.unroll.followup_unrolled", Some(further)));
            }
            if let Unrolling::By { factor, with_remainder: true, .. } = unrolling {
                hints.push(hint("llvm.loop.unroll.followup_remainder", Some(copies(factor - 1))));
            }
            let itself = ffi::LLVMTemporaryMDNode(context, ptr::null(), 0);
            hints.insert(0, itself);
            let node = ffi::LLVMMDNodeInContext2(context, hints.as_ptr(), hints.len());
            ffi::LLVMMetadataReplaceAllUsesWith(itself, node);
            let node = ffi::LLVMMetadataAsValue(context, node);
            ffi::LLVMSetMetadata(self.raw, self.metadata_kind("llvm.loop"), node);
        }
    }
}
