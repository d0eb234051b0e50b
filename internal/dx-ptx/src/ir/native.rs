//! Instructions that only some GPUs have, and the queries by which a kernel chooses them.
//!
//! dx-std writes both as comments, and so does the printer until the pass `answer-queries` has run.
//! A module is therefore valid and right for any GPU as it is: every answer is no, and the code
//! that a no leads to needs none of these instructions.

use super::types::Type::{self, B32, B64};
use super::types::spelled;

spelled! {
    /// An instruction of compute capability 8.0 or later.
    Native {
        MmaF16 = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32",
        MmaBf16 = "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32",
        MmaI8 = "mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32",
        MmaF64 = "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64",
        /// A quarter of `MmaF64`, which needs compute capability 9.0.
        MmaF64Quarter = "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64",
        LoadMatrices = "ldmatrix.sync.aligned.m8n8.x4.shared.b16",
        LoadMatricesTransposed = "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16",
        CopyAsync = "cp.async.cg.shared.global",
        CommitCopies = "cp.async.commit_group",
        AwaitCopies = "cp.async.wait_group",
        ToF16Pair = "cvt.rn.f16x2.f32",
        ToBf16Pair = "cvt.rn.bf16x2.f32",
        /// Groups the blocks of a `cuda_only` kernel into clusters of this size, on Hopper or
        /// later. It becomes a directive, which inline PTX cannot hold.
        FormClusters = "dx.cluster",
    }
}

/// The operands of a [`Native`] instruction.
pub struct Signature {
    /// How they are written, with `_` for each.
    pub syntax: &'static str,
    pub outputs: usize,
    /// The type of them all.
    pub ty: Type,
}

impl Signature {
    pub fn operands(&self) -> usize {
        self.syntax.matches('_').count()
    }

    /// The syntax with these operands in it.
    pub fn fill(&self, operands: &[String]) -> String {
        let operands = operands.iter().take(self.operands()).map(String::as_str).chain([""]);
        self.syntax.split('_').zip(operands).flat_map(|(text, operand)| [text, operand]).collect()
    }
}

impl Native {
    /// The outputs come first. The address of `LoadMatrices` has 64 bits, unlike its outputs.
    pub fn signature(self) -> Signature {
        const M16N8: &str = "{_, _, _, _}, {_, _, _, _}, {_, _}, {_, _, _, _}";
        let (syntax, outputs, ty) = match self {
            Self::MmaF16 | Self::MmaBf16 => (M16N8, 4, B32),
            Self::MmaI8 => ("{_, _, _, _}, {_, _}, {_}, {_, _, _, _}", 4, B32),
            Self::MmaF64 => (M16N8, 4, B64),
            Self::MmaF64Quarter => ("{_, _}, {_}, {_}, {_, _}", 2, B64),
            Self::LoadMatrices | Self::LoadMatricesTransposed => ("{_, _, _, _}, [_]", 4, B32),
            Self::CopyAsync => ("[_], [_], 16", 0, B64),
            Self::CommitCopies => ("", 0, B32),
            Self::AwaitCopies | Self::FormClusters => ("_", 0, B32),
            Self::ToF16Pair | Self::ToBf16Pair => ("_, _, _", 1, B32),
        };
        Signature { syntax, outputs, ty }
    }

    /// Whether its first input is an address in shared memory.
    pub fn takes_shared_address(self) -> bool {
        matches!(self, Self::LoadMatrices | Self::LoadMatricesTransposed | Self::CopyAsync)
    }

    /// Whether it is only a faster way to a result that its output register holds already. It then
    /// has that register as one more input, the last, and needs no query.
    pub fn is_shortcut(self) -> bool {
        matches!(self, Self::ToF16Pair | Self::ToBf16Pair)
    }
}

spelled! {
    /// A question that is answered when a kernel is compiled for a launch, as `answer = subject,
    /// answer`. The register holds 0 beforehand, and "no" must always be a safe answer.
    Query {
        /// Whether the device has the [`Native`] instructions.
        HasNative = "dx.has.native",
        /// Whether its tensor cores may multiply 16-bit floats.
        HasHalfProducts = "dx.has.half_products",
        /// Whether the subject points into shared memory.
        IsShared = "dx.is.shared",
        /// Whether it points into a buffer.
        IsBuffer = "dx.is.buffer",
        /// Whether all 32 lanes ask together and have one subject, unless one has panicked.
        IsUniform = "dx.is.uniform",
        /// Whether every thread of the block asks, so that none has returned or panicked.
        IsWholeBlock = "dx.is.whole_block",
    }
}
