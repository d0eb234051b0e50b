//! What the passes need to know that PTX does not say.

/// Facts about one build, which dx-build reads from the LLVM IR. Symbols are spelt as there,
/// without the `@` and any quotes.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// The crate whose kernels are wanted. Those of its dependencies are dropped.
    pub crate_name: String,
    /// The statics under `#[dx_constant]`.
    pub constants: Vec<String>,
    /// The statics under `#[address_space(shared)]`.
    pub shared_statics: Vec<String>,
    /// The entries of `#[kernel]`, whose blocks take turns with those on the CPU backend.
    pub turn_takers: Vec<String>,
    /// The statics that can be written.
    pub mutable_statics: Vec<String>,
    /// The functions that take a float remainder.
    pub remainders: Vec<String>,
    /// The shifts that give zero when a 64-bit amount is out of range.
    pub guarded_shifts: Vec<GuardedShift>,
    /// Functions that cannot run exactly. Each is an error if a kernel reaches it.
    pub refusals: Vec<Refusal>,
}

/// A shift that is chosen only if its 64-bit amount is in range.
#[derive(Clone, Debug)]
pub struct GuardedShift {
    /// The function's symbol.
    pub function: String,
    /// The line and column of the shift, and of each choice between it and zero.
    pub positions: Vec<(u32, u32)>,
    /// Whether a load of half of the amount may be widened to all of it.
    pub is_whole: bool,
}

impl GuardedShift {
    /// What a function does if the amount cannot be made whole, and the cure.
    pub const REFUSED: &str = "shifts if a 64-bit amount is in range, and the GPU build would test \
        only its low half; write `x.unbounded_shl(n.min(64) as u32)` or the same with `unbounded_shr`";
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

impl Facts {
    /// The same, with each symbol as LLVM writes it in PTX.
    pub(crate) fn spelt_as_ptx(&self) -> Self {
        let mut facts = self.clone();
        let Self {
            constants,
            shared_statics,
            turn_takers,
            mutable_statics,
            remainders,
            guarded_shifts,
            refusals,
            ..
        } = &mut facts;
        let refused = refusals.iter_mut().map(|refusal| &mut refusal.function);
        let shifting = guarded_shifts.iter_mut().map(|shift| &mut shift.function);
        for symbol in [constants, shared_statics, turn_takers, mutable_statics, remainders]
            .into_iter()
            .flatten()
            .chain(refused)
            .chain(shifting)
        {
            *symbol =
                symbol.replace(|c: char| !c.is_ascii_alphanumeric() && !"_$".contains(c), "_$_");
        }
        facts
    }
}
