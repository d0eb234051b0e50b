//! What the passes need to know that PTX does not say.

/// Facts about one build, which dx-build reads from the LLVM IR. Symbols are spelt as there,
/// without the `@` and any quotes.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// The crate whose kernels are wanted. Those of its dependencies are dropped.
    pub crate_name: String,
    /// The statics under `#[dx_constant]`.
    pub constants: Vec<String>,
    /// The statics that can be written.
    pub mutable_statics: Vec<String>,
    /// The functions that take a float remainder.
    pub remainders: Vec<String>,
    /// Functions that cannot run exactly. Each is an error if a kernel reaches it.
    pub refusals: Vec<Refusal>,
}

/// Why a function cannot run on a GPU.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// The function's symbol.
    pub function: String,
    /// `file:line`, if it is known.
    pub place: Option<String>,
    /// The cause and the cure.
    pub reason: String,
}
