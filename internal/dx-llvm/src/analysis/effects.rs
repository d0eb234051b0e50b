//! What an instruction does besides computing its result.

use std::collections::HashSet;

use crate::llvm::{Attribute, Callee, Instruction, Opcode, Value};

/// From the mildest to the most restricting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// It may read memory, but running it again changes nothing.
    None,
    /// It writes memory, or orders accesses to it.
    Memory,
    /// A barrier or a warp operation. Threads may meet at different copies of one.
    Collective,
    /// Its result may depend on which threads execute this very instruction together.
    Lockstep,
}

/// Starts the name of a function that stands in for an intrinsic, whose own name follows.
pub const HIDDEN: &str = "dx.hidden.";

/// dx-std's atomics, fences and vector accesses, which concern one thread alone. The query is
/// answered for each of its copies.
const THREAD_LOCAL_PTX: &[&str] =
    &["atom.", "fence.", "ld.relaxed.", "st.relaxed.", "st.v4.", "// dx.only dx.is.whole_block "];

pub fn is_thread_local_ptx(text: &str) -> bool {
    text.matches(';').count() == 1 && THREAD_LOCAL_PTX.iter().any(|start| text.starts_with(start))
}

impl Effect {
    pub fn of(instruction: Instruction<'_>) -> Self {
        match instruction.callee() {
            Some(Callee::Function(callee)) if callee.is_intrinsic() => {
                Self::of_intrinsic(&callee.name()["llvm.".len()..])
            }
            Some(Callee::Function(callee))
                if let Some(name) = callee.name().strip_prefix(HIDDEN) =>
            {
                Self::of_intrinsic(&name["llvm.".len()..])
            }
            Some(Callee::Function(callee)) if !callee.has(Attribute::Convergent) => Self::Memory,
            Some(Callee::Assembly { has_side_effects: false, .. }) => Self::None,
            Some(Callee::Assembly { text, .. }) if is_thread_local_ptx(&text) => Self::Memory,
            Some(_) => Self::Lockstep,
            None => match instruction.opcode() {
                Opcode::Load if instruction.is_plain_load() => Self::None,
                Opcode::Load | Opcode::Store | Opcode::Fence => Self::Memory,
                Opcode::AtomicRmw | Opcode::CmpXchg => Self::Memory,
                _ => Self::None,
            },
        }
    }

    fn of_intrinsic(name: &str) -> Self {
        let is_one_of = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        if is_one_of(&[
            "nvvm.barrier.cta.sync.all",
            "nvvm.bar.warp.sync",
            "nvvm.shfl.",
            "nvvm.vote.",
        ]) {
            Self::Collective
        } else if is_one_of(&["nvvm.read.ptx.sreg."]) {
            Self::None
        } else if is_one_of(&["nvvm."]) {
            Self::Lockstep
        } else if is_one_of(&["mem", "masked.", "lifetime."]) {
            Self::Memory
        } else {
            Self::None
        }
    }
}

/// Whether a value is computed from an instruction that `is_wanted`. The search is short, so the
/// answer may only guide choices.
pub fn derives_from<'m>(value: Value<'m>, is_wanted: impl Fn(Instruction<'m>) -> bool) -> bool {
    const MAX_SEEN: usize = 64;
    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop().filter(|_| seen.len() < MAX_SEEN) {
        if let Some(it) = value.as_instruction().filter(|&it| seen.insert(it)) {
            if is_wanted(it) {
                return true;
            }
            pending.extend(it.operands());
        }
    }
    false
}
