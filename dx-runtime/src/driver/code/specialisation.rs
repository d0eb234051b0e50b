//! What is known of a launch when a kernel is compiled for it.

/// What is known of a launch, by which a GPU backend simplifies a kernel. `axes` and `single` are
/// the launch's *kind*, and each kind has its own guards.
#[derive(Clone, Copy)]
pub struct Specialisation {
    /// The grid and the block extend along only this many axes.
    pub axes: usize,
    /// There is a `Split` or a `Split2`, and no thread has a second element of any.
    pub single: bool,
    pub guards: GuardSet,
}

/// A bit for each guard that holds in a launch: see `dx_ptx::Plan`.
pub type GuardSet = u128;

impl Specialisation {
    /// The number of kinds of launch: one, two or three axes, each `single` or not.
    pub const KINDS: usize = 6;
    /// The specialisation that serves every launch.
    pub const GENERAL: Self = Self { axes: 3, single: false, guards: 0 };

    /// The number of its kind of launch, below [`KINDS`](Self::KINDS).
    pub fn kind_number(self) -> usize {
        2 * (self.axes - 1) + usize::from(self.single)
    }
}
