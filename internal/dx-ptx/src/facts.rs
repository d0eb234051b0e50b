//! What the passes need to know that PTX does not say.

use crate::loops::LoopReport;

/// Facts about one build, which dx-llvm reads from the LLVM IR. Each string is a symbol of the PTX.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// The statics under `#[dx_constant]`.
    pub constants: Vec<String>,
    /// The statics under `#[address_space(shared)]`.
    pub shared_statics: Vec<String>,
    /// The entries of `#[kernel]`, whose blocks take turns with those statics on the CPU backend.
    pub turn_takers: Vec<String>,
    /// The statics that can be written.
    pub mutable_statics: Vec<String>,
    /// Functions that cannot run exactly. Each is an error if a kernel reaches it.
    pub refusals: Vec<Refusal>,
    /// The report of each loop, paired with the symbol of each function that reaches the loop.
    pub loops: Vec<(String, LoopReport)>,
}

/// Why a function cannot run on a GPU.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// The function's symbol.
    pub function: String,
    /// `file:line`, if it is known.
    pub place: Option<String>,
    /// The cause and the fix.
    pub reason: String,
}
