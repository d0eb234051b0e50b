//! The job as one rank sees it.

use std::any::type_name;
use std::cell::{Cell, OnceCell};
use std::fmt::{self, Display};
use std::panic::{self, AssertUnwindSafe};

use dx_runtime::{AsView, Device, Error, Pod, Queue, Result};

use crate::exact_sum::Accumulator;
use crate::transport::{Call, Transport, bytes, bytes_mut};
use crate::{Float, Grid, Layout};

/// Starts MPI, opens this rank's device, runs `body`, and finalises MPI.
///
/// If `body` returns an error or panics, or one of its kernels does, the whole job ends with a
/// message that names the rank. So do ranks that make different collective calls. No rank
/// is left hanging.
///
/// Without `mpirun`, the program is a job of one rank.
///
/// # Panics
///
/// If MPI has been started before in this process.
pub fn run<T, E: Display>(body: impl FnOnce(&World) -> Result<T, E>) -> T {
    let transport = Transport::start();
    let queue = Device::best_for_rank(transport.local_rank).and_then(|device| device.queue());
    let queue = queue.unwrap_or_else(|error| transport.abort(error));
    let world = World {
        transport,
        queue,
        failure: OnceCell::new(),
        is_in_a_call: Cell::new(false),
        grids: Cell::new(0),
    };

    let value = match panic::catch_unwind(AssertUnwindSafe(|| body(&world))) {
        Ok(Ok(value)) => value,
        Ok(Err(error)) => world.transport.abort(format_args!("{error:#}")),
        Err(_) => world.transport.abort("its host code has panicked, as printed above"),
    };
    world.abort_after_a_failure();
    // A kernel's panic may still be pending.
    if let Err(error) = world.device().__finish() {
        world.transport.abort(error);
    }
    world.transport.finish();
    value
}

/// One rank of the job, with its device. [`run`] makes it.
///
/// When a collective method fails on one rank, the others cannot go on. It returns the error, and
/// the job ends at that rank's next collective call, or when its `body` returns.
pub struct World {
    pub(crate) transport: Transport,
    queue: Queue,
    /// The first error of a collective call, which ends the job at the next one.
    failure: OnceCell<Error>,
    is_in_a_call: Cell<bool>,
    /// How many grids have been made.
    grids: Cell<usize>,
}

impl World {
    /// This rank's number, from 0.
    pub fn rank(&self) -> usize {
        self.transport.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.transport.size
    }

    /// This rank's device: [`Device::best_for_rank`] of its number on its machine.
    pub fn device(&self) -> &Device {
        self.queue.device()
    }

    /// A queue on that device.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// Splits an array over the ranks. It is collective.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](dx_runtime::ErrorKind::InvalidArgument), on every rank, if their layouts
    /// differ or the array has too few cells for them. The job can go on after that.
    pub fn grid<const N: usize>(&self, layout: Layout<N>) -> Result<Grid<'_, N>> {
        let fingerprints = self.all_gather(layout.fingerprint());
        if let Some(rank) = fingerprints.iter().position(|&other| other != fingerprints[0]) {
            return crate::refuse(format_args!(
                "ranks 0 and {rank} have passed different layouts for one grid; pass the global \
                 shape on every rank"
            ));
        }
        let partition = layout.partition(self.size())?;
        let number = self.grids.replace(self.grids.get() + 1);
        self.collective(Call::Grid, || Grid::new(self, number, partition))
    }

    /// Every rank's `value`, in the order of the ranks. It is collective.
    pub fn all_gather<T: Pod>(&self, value: T) -> Vec<T> {
        self.begin(Call::AllGather);
        self.transport.describe(type_name::<T>());
        let mut all = vec![value; self.size()];
        // SAFETY: every rank sends a `T`.
        self.transport.all_gather(bytes(&[value]), unsafe { bytes_mut(&mut all) });
        all
    }

    /// Combines every rank's `value`, from rank 0 up, and gives each the result. It is collective.
    ///
    /// Adding floats this way rounds differently for each number of ranks; [`sum`](Self::sum) does
    /// not.
    pub fn all_reduce<T: Pod>(&self, value: T, op: impl FnMut(T, T) -> T) -> T {
        self.all_gather(value).into_iter().reduce(op).expect("there is a rank")
    }

    /// The exact sum of every rank's elements, rounded once. It is collective.
    ///
    /// Its bits depend on neither the number of ranks, nor their backends, nor which rank holds
    /// which element. Each rank sends a few hundred bytes, however many elements it has. An exact
    /// zero is positive. A NaN, or infinities of both signs, give NaN.
    ///
    /// # Errors
    ///
    /// Those of a launch and a download, such as a kernel's panic.
    pub fn sum<T: Float>(&self, x: impl AsView<T>) -> Result<T> {
        self.collective(Call::Sum, || self.exact_sum(x))
    }

    pub(crate) fn exact_sum<T: Float>(&self, x: impl AsView<T>) -> Result<T> {
        self.transport.describe(type_name::<T>());
        let own = Accumulator::of(&self.queue, x.to_view())?;
        Ok(Accumulator::from_words(&self.transport.all_sum(&own.into_words())).rounded())
    }

    /// Runs the body of a collective call, and remembers if it fails.
    pub(crate) fn collective<T>(&self, call: Call, body: impl FnOnce() -> Result<T>) -> Result<T> {
        self.begin(call);
        self.is_in_a_call.set(true);
        let outcome = body();
        self.is_in_a_call.set(false);
        outcome.inspect_err(|error| _ = self.failure.set(error.clone()))
    }

    fn begin(&self, call: Call) {
        self.abort_after_a_failure();
        if self.is_in_a_call.get() {
            self.transport.abort(
                "the closure of `update` has made a collective call, but ranks call that closure \
                 different numbers of times; make the call before or after `update`",
            );
        }
        self.transport.begin(call);
    }

    fn abort_after_a_failure(&self) {
        if let Some(error) = self.failure.get() {
            self.transport.abort(error);
        }
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rank, size, device) = (self.rank(), self.size(), self.device());
        f.debug_struct("World")
            .field("rank", &rank)
            .field("size", &size)
            .field("device", device)
            .finish()
    }
}
