//! Recording work once, and queueing all of it again with one call.

use std::fmt;
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use dx_std::{Args, DxData, IntoKernel, IntoUnsafeKernel, Kernel, UnsafeKernel};

use super::nd::Elements;
use crate::driver::{Command, Graph, Program, Stream};
use crate::error::Doing;
use crate::kernel::arguments::Arguments;
use crate::kernel::enqueue::launch_on;
use crate::kernel::loaded::Loaded;
use crate::kernel::strided_copy::StridedCopy;
use crate::memory::allocation::{Allocation, Region, RegionRef};
use crate::memory::pool::retry_with_empty_pools;
use crate::memory::recorded::RecordedRegions;
use crate::memory::transfer::Transfer;
use crate::queue::trace::Work;
use crate::types::shape::Shape;
use crate::{AsElements, AsElementsMut, Call, Launch, Operation, Queue, Result};

/// Work that is being recorded and not run, made by [`Queue::recording`].
///
/// Its methods are the queue's, and make the same checks. A call that fails adds nothing.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let (from, mut to) = (queue.upload(&[1, 2])?, queue.zeros::<i32>(2)?);
/// let mut recording = queue.recording();
/// recording.copy(&from, &mut to)?;
/// assert_eq!(queue.download(&to)?, [0, 0]);
/// recording.finish()?.run()?;
/// assert_eq!(queue.download(&to)?, [1, 2]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[must_use]
pub struct Recording {
    queue: Queue,
    steps: Vec<Step>,
    regions: RecordedRegions,
    written: Vec<Region<Allocation>>,
}

/// Recorded work, which [`run`](Self::run) queues again with the same values and buffers.
///
/// It keeps those buffers alive and borrows none, so they can be read and written between runs. It
/// is a graph on CUDA, and a loop elsewhere.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let (mut from, mut to) = (queue.zeros::<u32>(2)?, queue.zeros::<u32>(2)?);
/// let mut recording = queue.recording();
/// recording.copy(&from, &mut to)?;
/// let mut replay = recording.finish()?;
/// for frame in [[1, 2], [3, 4]] {
///     queue.write(&mut from, &frame)?;
///     replay.run()?;
///     assert_eq!(queue.download(&to)?, frame);
/// }
/// # Ok::<(), dx_runtime::Error>(())
/// ```
pub struct Replay {
    graph: Option<Box<dyn Graph>>,
    queue: Queue,
    steps: Vec<Step>,
    regions: Vec<Region<Allocation>>,
    written: Vec<Region<Allocation>>,
    has_launches: bool,
}

enum Step {
    Launch(RecordedLaunch),
    Transfer(Box<Transfer<Allocation>>),
}

impl Step {
    fn command(&self) -> Command<'_> {
        match self {
            Self::Launch(RecordedLaunch { program, shape, words, .. }) => {
                Command::Launch { program: &**program, shape, words }
            }
            Self::Transfer(transfer) => transfer.command(),
        }
    }

    /// # Safety
    ///
    /// The stream must be the recording's, and the step's regions must be claimed and in order.
    unsafe fn run(&self, stream: &dyn Stream) -> Result<()> {
        // SAFETY: the step was checked when it was added, and holds its buffers.
        unsafe {
            match self {
                Self::Launch(launch) => {
                    let mut arguments = launch.arguments();
                    let (buffers, parameters) = arguments.split();
                    launch_on(stream, &*launch.program, &launch.shape, parameters, buffers)
                }
                Self::Transfer(transfer) => transfer.run(stream),
            }
        }
    }
}

/// A launch that has been checked, with its header set.
struct RecordedLaunch {
    program: Arc<dyn Program>,
    shape: Shape,
    words: Box<[MaybeUninit<u64>]>,
    buffers: Vec<Region<Allocation>>,
}

impl RecordedLaunch {
    fn arguments(&self) -> Arguments<'_> {
        Arguments::restore(&self.words, self.buffers.iter().map(Region::borrowed))
    }
}

impl Queue {
    /// Starts a [`Recording`] of work for this queue.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut values = queue.zeros::<u32>(2)?;
    /// let mut recording = queue.recording();
    /// recording.fill(&mut values, 7)?;
    /// recording.finish()?.run()?;
    /// assert_eq!(queue.download(&values)?, [7, 7]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn recording(&self) -> Recording {
        Recording {
            queue: self.clone(),
            steps: Vec::new(),
            regions: RecordedRegions::default(),
            written: Vec::new(),
        }
    }
}

impl Recording {
    /// The queue that its replay will run on.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// assert_eq!(queue.recording().queue().device(), queue.device());
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// Adds a [`Queue::launch`]. The kernel is built now, and its values are fixed.
    ///
    /// # Errors
    ///
    /// Those of `Queue::launch`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// # use dx_std::prelude::*;
    /// #[dx_global]
    /// fn saxpy(a: f32, x: &[f32], y: Split<f32>) {
    ///     for (i, y) in y {
    ///         *y += a * x[i];
    ///     }
    /// }
    ///
    /// let (x, mut y) = (queue.upload(&[1.0f32, 2.0])?, queue.zeros::<f32>(2)?);
    /// let mut recording = queue.recording();
    /// recording.launch(Launch::cover(2), saxpy, (3.0, &x, &mut y))?;
    /// let mut replay = recording.finish()?;
    /// replay.run()?;
    /// replay.run()?;
    /// assert_eq!(queue.download(&y)?, [6.0, 12.0]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn launch<P>(
        &mut self,
        launch: Launch,
        kernel: impl IntoKernel<P>,
        args: impl Args<P>,
    ) -> Result<()> {
        let (device, kernel) = (self.queue.device().clone(), Kernel::of(kernel).__instance());
        device
            .kernels()
            .with_arguments(kernel, &args, |kernel, args| self.add(launch, kernel, args))
    }

    /// Adds a [`Queue::launch_unsafe`].
    ///
    /// # Errors
    ///
    /// Those of `Queue::launch_unsafe`.
    ///
    /// # Safety
    ///
    /// The launch must meet the kernel's own safety conditions in every run.
    pub unsafe fn launch_unsafe<P>(
        &mut self,
        launch: Launch,
        kernel: impl IntoUnsafeKernel<P>,
        args: impl Args<P>,
    ) -> Result<()> {
        let (device, kernel) = (self.queue.device().clone(), UnsafeKernel::of(kernel).__instance());
        device
            .kernels()
            .with_arguments(kernel, &args, |kernel, args| self.add(launch, kernel, args))
    }

    /// Adds a [`Queue::call`].
    ///
    /// # Errors
    ///
    /// Those of `Queue::call`, and [`Unsupported`](crate::ErrorKind::Unsupported) for a stored
    /// kernel whose arguments would need converting in each run.
    pub fn call(&mut self, launch: Launch, call: &mut Call<'_>) -> Result<()> {
        call.check_safe()?;
        // SAFETY: a safe kernel asks nothing of its caller.
        unsafe { self.call_unsafe(launch, call) }
    }

    /// Adds a [`Queue::call_unsafe`].
    ///
    /// # Errors
    ///
    /// Those of [`call`](Self::call).
    ///
    /// # Safety
    ///
    /// The conditions of `Queue::call_unsafe` must hold in every run.
    pub unsafe fn call_unsafe(&mut self, launch: Launch, call: &mut Call<'_>) -> Result<()> {
        let device = self.queue.device().clone();
        call.with_arguments(&device, |kernel, args| self.add(launch, kernel, args))
    }

    fn add(&mut self, launch: Launch, kernel: &Loaded, args: &mut Arguments<'_>) -> Result<()> {
        self.queue.core().check_owners(args.buffers())?;
        let context = self.queue.device().context();
        if let Some((program, shape)) = kernel.prepare(context, launch, args, true)? {
            program.check(&shape)?;
            let buffers = args.buffers().iter().map(Region::held).collect();
            let (program, words) = (program.clone(), args.words().into());
            self.steps.push(Step::Launch(RecordedLaunch { program, shape, words, buffers }));
            self.hold(args.buffers());
        }
        Ok(())
    }

    /// Adds a [`Queue::copy`]. [`Recording`] has an example.
    ///
    /// # Errors
    ///
    /// Those of `Queue::copy`.
    pub fn copy<T: DxData>(
        &mut self,
        from: impl AsElements<T>,
        to: impl AsElementsMut<T>,
    ) -> Result<()> {
        let (from, to) = (from.__elements(), to.__elements());
        Operation::Copy.run(|| {
            from.check_copy_to(&to)?;
            let (Some(from), Some(to)) = (from.contiguous(), to.contiguous()) else {
                return self.add_strided(from.strided_copy_to(&to));
            };
            let (from, to) = (from.reading(), to.writing().overwriting());
            self.add_transfers(&[from, to], Transfer::copy(from, to).as_slice())
        })
    }

    /// Adds a [`Queue::fill`]. [`Queue::recording`] has an example.
    ///
    /// # Errors
    ///
    /// Those of `Queue::fill`.
    pub fn fill<T: DxData>(&mut self, to: impl AsElementsMut<T>, value: T) -> Result<()> {
        let (queue, to) = (self.queue.clone(), to.__elements());
        Operation::Fill.run(|| {
            let Some(to) = to.contiguous() else {
                let element = queue.filled(1, value)?;
                return self.add_strided(Elements::flat(element.as_view()).broadcast_to(&to));
            };
            queue
                .plan_fill(to.writing(), value, |regions, steps| self.add_transfers(regions, steps))
        })
    }

    fn add_strided(&mut self, copy: Option<StridedCopy<'_>>) -> Result<()> {
        let (Some(copy), device) = (copy, self.queue.device().clone()) else { return Ok(()) };
        copy.launch(device.kernels(), device.context(), |kernel, launch, arguments| {
            self.add(launch, kernel, arguments)
        })
    }

    fn add_transfers(
        &mut self,
        regions: &[RegionRef<'_>],
        steps: &[Transfer<&Allocation>],
    ) -> Result<()> {
        self.queue.core().check_owners(regions)?;
        self.steps.extend(steps.iter().map(|step| Step::Transfer(Box::new(step.held()))));
        self.hold(regions);
        Ok(())
    }

    /// Keeps the regions' buffers alive, and makes all later work on them take claims.
    fn hold(&mut self, regions: &[RegionRef<'_>]) {
        for region in regions {
            region.allocation.recorded().store(true, Relaxed);
        }
        self.regions.add(regions);
        self.written.extend(regions.iter().filter(|region| region.writes).map(Region::held));
    }

    /// Ends the recording. Nothing has run yet. [`Replay`] has an example.
    ///
    /// # Errors
    ///
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory) or [`Driver`](crate::ErrorKind::Driver) if
    /// the driver cannot build the graph.
    pub fn finish(self) -> Result<Replay> {
        let Self { queue, steps, regions, written } = self;
        let commands: Vec<_> = steps.iter().map(Step::command).collect();
        let graph = retry_with_empty_pools(|| queue.core().stream().graph(&commands));
        let graph = graph.doing(Operation::Replay)?;
        let has_launches = steps.iter().any(|step| matches!(step, Step::Launch(_)));
        Ok(Replay { graph, queue, steps, regions: regions.into_regions(), written, has_launches })
    }
}

impl Replay {
    /// The memory that each step may write. Unlike `regions`, these are not joined, so each view
    /// with gaps has its exact layout.
    pub(super) fn written(&self) -> impl Iterator<Item = RegionRef<'_>> {
        self.written.iter().map(Region::borrowed)
    }

    /// Queues all the recorded work, on the queue that it was recorded for.
    ///
    /// For panics a run is one piece of work: poison in anything that it reads reaches all that it
    /// writes. Memory that it fills or copies over before reading it does not count as read.
    ///
    /// # Errors
    ///
    /// [`InUse`](crate::ErrorKind::InUse) if another thread is just then giving work on one of its
    /// buffers, and either side writes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut values = queue.zeros::<u32>(2)?;
    /// let mut recording = queue.recording();
    /// recording.fill(values.view_mut(..1)?, 0)?;
    /// let mut reset = recording.finish()?;
    /// queue.write(&mut values, &[5, 6])?;
    /// reset.run()?;
    /// assert_eq!(queue.download(&values)?, [0, 6]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn run(&mut self) -> Result<()> {
        let work = Work::Replay { steps: self.steps.len(), launches: self.has_launches };
        // SAFETY: `submit` claims and orders the regions, and gives the queue's stream.
        let give = |stream: &dyn Stream| unsafe {
            match &self.graph {
                Some(graph) => graph.launch(stream),
                None => self.steps.iter().try_for_each(|step| step.run(stream)),
            }
        };
        Operation::Replay.run(|| self.queue.core().submit(&self.regions, work, give))
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (queue, steps) = (&self.queue, self.steps.len());
        f.debug_struct("Recording").field("queue", queue).field("steps", &steps).finish()
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (queue, steps) = (&self.queue, self.steps.len());
        f.debug_struct("Replay").field("queue", queue).field("steps", &steps).finish()
    }
}
