//! The host's side, with a file for each primitive: it checks the arguments and launches kernels.

mod elementwise;
mod extreme;
mod gemm;
mod histogram;
mod plan;
mod reduce;
mod scan;
mod scratch;
mod select;
mod sort;
mod transpose;

use core::fmt;

use dx_runtime::{Error, ErrorKind, Pod, Queue, Result, View, ViewMut};

pub use gemm::Gemm;
pub use plan::Plan;
use scratch::Scratch;

/// The primitives on one queue, with the scratch memory that they reuse.
///
/// A method that returns a value waits for the queue, as [`Queue::download`] does. The others only
/// queue their work. Each takes buffers or views, of any length and alignment. A wrong argument is
/// an error at once, and nothing is written.
///
/// Keep one for as long as you call it: scratch memory grows to what the largest call needed, and
/// is freed with it.
pub struct Primitives {
    on: Target,
    /// Partial results, a few per cent of the input at most.
    partials: Scratch,
    /// What a scan needs, which may be a step of another primitive.
    scanning: Scratch,
    /// The second copy of what is being sorted.
    copy: Scratch,
}

/// All that a launch needs, apart from scratch memory so that both can be borrowed.
struct Target {
    queue: Queue,
    plan: Plan,
}

impl Target {
    /// For an argument that is first used after something has been written.
    fn check_device<T: Pod>(&self, argument: View<'_, T>) -> Result<()> {
        self.queue.raw_memory(argument).map(drop)
    }

    /// Waits for the one element of a result.
    fn only<T: Pod>(&self, result: &ViewMut<'_, T>) -> Result<T> {
        Ok(self.queue.download(result)?[0])
    }
}

impl Primitives {
    /// The primitives on this queue. It allocates nothing.
    pub fn new(queue: &Queue) -> Self {
        Self::__with_plan(queue, Plan::of(queue.device()))
    }

    /// Lets tests run the shapes of one device on another.
    #[doc(hidden)]
    pub fn __with_plan(queue: &Queue, plan: Plan) -> Self {
        let (partials, scanning, copy) = Default::default();
        Self { on: Target { queue: queue.clone(), plan }, partials, scanning, copy }
    }

    /// The device memory that it holds.
    pub fn scratch_bytes(&self) -> usize {
        self.partials.bytes() + self.scanning.bytes() + self.copy.bytes()
    }
}

impl fmt::Debug for Primitives {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Primitives").field(&self.on.queue).finish()
    }
}

pub(crate) fn refuse<T>(why: fmt::Arguments<'_>) -> Result<T> {
    Err(Error::new(ErrorKind::InvalidArgument, why))
}

pub(crate) fn expect_len(primitive: &str, argument: &str, len: usize, wanted: usize) -> Result<()> {
    if len != wanted {
        return refuse(format_args!(
            "`{primitive}` needs `{argument}` to have {wanted} elements, and it has {len}; pass a \
             buffer or view of that length"
        ));
    }
    Ok(())
}
