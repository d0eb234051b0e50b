//! What is known of a launch when a kernel is compiled for it.

/// What is known of a launch, by which a GPU backend simplifies a kernel. All but `guards` is the
/// launch's *kind*, and each kind has its own guards.
#[derive(Clone, Copy)]
pub struct Specialisation {
    /// The grid and the block extend along only this many axes.
    pub axes: usize,
    /// There is a split, and no thread has a second part of any.
    pub single: bool,
    /// There is an array, and the last axis of each has a stride of 1.
    pub unit_strides: bool,
    pub guards: GuardSet,
}

/// A bit for each guard that holds in a launch: see `dx_ptx::Plan`.
pub type GuardSet = u128;

impl Specialisation {
    /// The number of kinds of launch: one, two or three axes, and each value of the two flags.
    pub const KINDS: usize = 12;
    /// The specialisation that serves every launch.
    pub const GENERAL: Self = Self { axes: 3, single: false, unit_strides: false, guards: 0 };

    /// The number of its kind of launch, below [`KINDS`](Self::KINDS).
    pub fn kind_number(self) -> usize {
        4 * (self.axes - 1) + 2 * usize::from(self.unit_strides) + usize::from(self.single)
    }
}
