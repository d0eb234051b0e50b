//! What check mode reports.
//!
//! With the feature `check`, the CPU backend follows every cell, atomic, barrier, warp operation
//! and fence. A launch's first fault is the error of the next wait, as a panic would be, and
//! [`Error::finding`](crate::Error::finding) describes it. The other backends run unchecked.

use std::fmt;

use dx_std::Dim3;

use crate::Location;

/// A fault in a kernel. The same launch gives the same one in every run.
///
/// # Examples
///
/// ```
/// use dx_runtime::prelude::*;
/// use dx_runtime::check::{Action, Element, FindingKind};
/// use dx_std::prelude::*;
///
/// #[dx_global]
/// fn all_write_one(out: &[DxCell<usize>]) {
///     out[0].set(dx_thread_idx_x!());
/// }
///
/// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
/// queue.launch(Launch::new(1, 2), all_write_one, (&mut queue.zeros(1)?,))?;
/// // Without the feature `check`, the race goes unnoticed.
/// if let Err(error) = queue.wait() {
///     let finding = error.finding().unwrap();
///     assert_eq!((finding.kind, finding.first.action), (FindingKind::Race, Action::Write));
///     assert!(matches!(finding.element, Some(Element::Parameter { index: 0, .. })));
/// }
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The kind of fault.
    pub kind: FindingKind,
    /// The kernel's path, such as `demo::saxpy`.
    pub kernel: String,
    /// What was read or written. A fault at a barrier or a warp collective has none.
    pub element: Option<Element>,
    /// One of the two threads, or the only one.
    pub first: Step,
    /// The other, unless the kind is [`Unwritten`](FindingKind::Unwritten).
    pub second: Option<Step>,
}

/// The kind of a [`Finding`], which has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// Two threads use an element, at least one writes it, and nothing orders them.
    Race,
    /// A thread reads shared memory, and no write is sure to have come before.
    Unwritten,
    /// Two threads of a block wait at different barriers.
    DifferentBarriers,
    /// The first thread's warp operation names the second, which waits for something else.
    MissingLane,
}

/// The element of a buffer or of a shared array that a [`Finding`] is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Element {
    /// It is in a kernel's parameter.
    #[non_exhaustive]
    Parameter {
        /// The parameter's name, such as `out`, or `job.out` in a `DxParams` struct.
        name: String,
        /// The index in the slice that the kernel sees.
        index: usize,
    },
    /// It is in shared memory.
    #[non_exhaustive]
    Shared {
        /// Where the array's `dx_shared!` is.
        location: Location,
        /// The index, which counts on from row to row in a nested array.
        index: usize,
    },
}

/// What one thread of a [`Finding`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// The block's position in the grid.
    pub block: Dim3,
    /// The thread's position in its block.
    pub thread: Dim3,
    /// What it did.
    pub action: Action,
    /// Where it did so.
    pub location: Location,
}

/// The kind of a [`Step`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Action {
    /// It read the element.
    Read,
    /// It wrote the element.
    Write,
    /// It waited at a barrier, or in a block operation.
    Barrier,
    /// It waited in a warp operation.
    Warp,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (fault, fix) = match self.kind {
            FindingKind::Race => (
                "has a race on",
                "order the two with a barrier or a second launch, or use `DxAtomic`",
            ),
            FindingKind::Unwritten => (
                "reads the unwritten",
                "write it first, with a barrier in between if another thread does that",
            ),
            FindingKind::DifferentBarriers => (
                "has threads at different barriers",
                "every thread of a block that has not returned should reach the same one",
            ),
            FindingKind::MissingLane => (
                "has a warp operation that waits for a lane that never comes",
                "every lane in a mask must reach the same operation with the same mask",
            ),
        };
        write!(f, "kernel `{}` {fault}", super::panic::shown_name(&self.kernel))?;
        if let Some(element) = &self.element {
            write!(f, " {element}")?;
        }
        for step in [&self.first].into_iter().chain(&self.second) {
            write!(f, "\n  {step}")?;
        }
        write!(f, "\n  help: {fix}")
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Parameter { name, index } => write!(f, "`{name}[{index}]`"),
            Self::Shared { location, index } => {
                write!(f, "element {index} of the shared array at {location}")
            }
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let action = match self.action {
            Action::Read => "reads it",
            Action::Write => "writes it",
            Action::Barrier => "waits at the barrier",
            Action::Warp => "waits in the warp operation",
        };
        write!(f, "block {}, thread {} {action} at {}", self.block, self.thread, self.location)
    }
}
