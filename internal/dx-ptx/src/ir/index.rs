//! An index type for each kind of entity, so that one kind cannot index another's container.

use std::fmt;
use std::ops::Add;

/// What generic code, such as a graph algorithm, needs of an index type.
pub trait Id: Copy + Ord + From<usize> {}

macro_rules! index_types {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(usize);

        impl Id for $name {}

        impl From<usize> for $name {
            fn from(index: usize) -> Self {
                Self(index)
            }
        }

        impl From<$name> for usize {
            fn from(id: $name) -> Self {
                id.0
            }
        }

        /// The entity that comes so many later in the same container.
        impl Add<usize> for $name {
            type Output = Self;

            fn add(self, count: usize) -> Self {
                Self(self.0 + count)
            }
        }

        /// Prints the bare number, from which the printers make names.
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

index_types! {
    /// A register: an index into [`Function::registers`](super::Function::registers).
    Reg;
    /// A parameter or a stack variable: an index into
    /// [`Function::variables`](super::Function::variables).
    VarId;
    /// A basic block: an index into [`Function::blocks`](super::Function::blocks).
    BlockId;
    /// An instruction's position in its [`Block`](super::Block), which it indexes.
    InstId;
    /// A function: an index into [`Module::functions`](super::Module::functions).
    FuncId;
    /// A module's variable: an index into [`Module::variables`](super::Module::variables).
    GlobalId;
}

impl BlockId {
    /// The block in which a function starts. It may be a loop's header too.
    pub const ENTRY: Self = Self(0);
}

impl InstId {
    /// The start of a block.
    pub const FIRST: Self = Self(0);
}
