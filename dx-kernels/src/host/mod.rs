//! The host's side, with a file for each primitive: it checks the arguments and launches kernels.

mod destination;
mod elementwise;
mod extreme;
pub(crate) mod gemm;
mod histogram;
mod indices;
mod plan;
mod random;
mod reduce;
mod scan;
mod scatter;
mod scratch;
mod segments;
mod select;
mod sort;
mod transpose;

use core::fmt;

use dx_runtime::{Error, ErrorKind, Queue, Recording, Result};

use destination::Target;
pub use destination::{Destination, Direct, Recorded};
pub use indices::Index;
pub use plan::Plan;
use scratch::{Scratch, Workspace};

/// The primitives on one queue, with the scratch memory that they reuse.
///
/// A method that returns a value waits for the queue, as [`Queue::download`] does. The others only
/// queue their work, and can be [recorded](Self::record). Each takes buffers or views, of any
/// length and alignment.
///
/// Reuse one for many calls: scratch memory grows to what the largest call needed, and is freed
/// with it.
///
/// # Errors
///
/// A wrong argument is an error at once, and nothing is written. Every primitive can also return
/// the errors of [`Queue::launch`], such as `WrongDevice` for a buffer of another device, and
/// `OutOfMemory` if its scratch memory cannot grow. One that waits also returns the errors of
/// [`Queue::download`], such as an earlier kernel's `Panic`.
pub struct Primitives<D = Direct>(D);

impl Primitives {
    /// The primitives on this queue. It allocates nothing.
    pub fn new(queue: &Queue) -> Self {
        Self::__with_plan(queue, Plan::of(queue.device()))
    }

    /// Lets tests run one device's strategy on another device.
    #[doc(hidden)]
    pub fn __with_plan(queue: &Queue, plan: Plan) -> Self {
        Self(Direct {
            queue: queue.clone(),
            plan,
            workspace: Workspace::default(),
            recorded_workspace: Workspace::default(),
        })
    }

    /// The same primitives, which add their work to `recording` and do not run it.
    ///
    /// The replay keeps the scratch memory that it needs alive, so it may outlive `self`. Replays
    /// from one `Primitives` share that memory, so two threads must not run them at once.
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_kernels::prelude::*, dx_runtime::prelude::*};
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let (mut x, mut norm) = (queue.zeros::<f32>(2)?, queue.zeros::<f32>(1)?);
    /// let (mut primitives, mut recording) = (Primitives::new(&queue), queue.recording());
    /// primitives.record(&mut recording).sort(&mut x)?;
    /// primitives.record(&mut recording).dot_into(&x, &x, &mut norm)?;
    /// let mut replay = recording.finish()?;
    ///
    /// queue.write(&mut x, &[4.0, 3.0])?;
    /// replay.run()?;
    /// assert_eq!(queue.download(&x)?, [3.0, 4.0]);
    /// assert_eq!(queue.download(&norm)?, [25.0]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn record<'a>(&'a mut self, recording: &'a mut Recording) -> Primitives<Recorded<'a>> {
        Primitives(Recorded { direct: &mut self.0, recording })
    }

    /// The bytes of device memory that it holds as scratch memory.
    pub fn scratch_bytes(&self) -> usize {
        self.0.workspace.bytes() + self.0.recorded_workspace.bytes()
    }
}

impl<D: fmt::Debug> fmt::Debug for Primitives<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Primitives").field(&self.0).finish()
    }
}

/// An `InvalidArgument` error with this message.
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
