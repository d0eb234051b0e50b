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
use crate::memory::transfer::Transfer;
use crate::queue::trace::Work;
use crate::types::shape::Shape;
use crate::{AsElements, AsElementsMut, Call, Launch, Operation, Queue, Result};

/// Work that is being written down and not run, made by [`Queue::recording`].
///
/// Its methods are the queue's, and make the same checks. One that fails adds nothing.
#[must_use]
pub struct Recording {
    queue: Queue,
    steps: Vec<Step>,
    regions: Vec<Region<Allocation>>,
}

/// Recorded work, which [`run`](Self::run) queues again with the same values and buffers.
///
/// It keeps those buffers alive and borrows none, so they can be read and written between runs.
/// It is a graph on CUDA, and a loop elsewhere.
pub struct Replay {
    graph: Option<Box<dyn Graph>>,
    recording: Recording,
}

enum Step {
    Launch(Recorded),
    Transfer(Transfer<Allocation>),
}

impl Step {
    fn command(&self) -> Command<'_> {
        match self {
            Self::Launch(Recorded { program, shape, words, .. }) => {
                Command::Launch { program: &**program, shape, words }
            }
            Self::Transfer(transfer) => transfer.command(),
        }
    }
}

/// A launch that has been checked, with its header set.
struct Recorded {
    program: Arc<dyn Program>,
    shape: Shape,
    words: Box<[MaybeUninit<u64>]>,
    buffers: Vec<Region<Allocation>>,
}

impl Recorded {
    fn arguments(&self) -> Arguments<'_> {
        Arguments::restore(&self.words, self.buffers.iter().map(Region::borrowed))
    }
}

impl Queue {
    /// Starts a recording of work for this queue.
    pub fn recording(&self) -> Recording {
        Recording { queue: self.clone(), steps: Vec::new(), regions: Vec::new() }
    }
}

impl Recording {
    /// Adds a [`Queue::launch`].
    pub fn launch<P>(
        &mut self,
        launch: Launch,
        kernel: impl IntoKernel<P>,
        args: impl Args<P>,
    ) -> Result<()> {
        let (device, kernel) = (self.queue.device().clone(), Kernel::of(kernel).__instance());
        device
            .0
            .kernels
            .with_arguments(kernel, &args, |kernel, args| self.add(launch, kernel, args))
    }

    /// Adds a [`Queue::launch_unsafe`].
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
            .0
            .kernels
            .with_arguments(kernel, &args, |kernel, args| self.add(launch, kernel, args))
    }

    /// Adds a [`Queue::call`].
    pub fn call(&mut self, launch: Launch, call: &mut Call<'_>) -> Result<()> {
        call.check_safe()?;
        // SAFETY: a safe kernel asks nothing of its caller.
        unsafe { self.call_unsafe(launch, call) }
    }

    /// Adds a [`Queue::call_unsafe`].
    ///
    /// # Safety
    ///
    /// As there, in every run.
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
            self.steps.push(Step::Launch(Recorded { program, shape, words, buffers }));
            self.hold(args.buffers());
        }
        Ok(())
    }

    /// Adds a [`Queue::copy`].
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
            let (from, to) = (from.reading(), to.writing());
            self.add_transfers(&[from, to], Transfer::copy(from, to).as_slice())
        })
    }

    /// Adds a [`Queue::fill`].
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
        copy.launch(&device.0.kernels, device.context(), |kernel, launch, arguments| {
            self.add(launch, kernel, arguments)
        })
    }

    fn add_transfers(
        &mut self,
        on: &[RegionRef<'_>],
        steps: &[Transfer<&Allocation>],
    ) -> Result<()> {
        self.queue.core().check_owners(on)?;
        self.steps.extend(steps.iter().map(|step| Step::Transfer(step.held())));
        self.hold(on);
        Ok(())
    }

    fn hold(&mut self, regions: &[RegionRef<'_>]) {
        regions.iter().for_each(|region| region.allocation.recorded().store(true, Relaxed));
        self.regions.extend(regions.iter().map(Region::held));
    }

    /// Ends the recording. Nothing has run yet.
    pub fn finish(mut self) -> Result<Replay> {
        // Each run goes through the regions, so those that meet are joined.
        self.regions.sort_by_key(|region| (region.allocation.id(), region.writes, region.start));
        self.regions.dedup_by(|next, kept| {
            let same = next.allocation.id() == kept.allocation.id() && next.writes == kept.writes;
            let meets = same && next.start <= kept.end;
            if meets {
                kept.end = kept.end.max(next.end);
            }
            meets
        });
        let commands: Vec<_> = self.steps.iter().map(Step::command).collect();
        let graph = retry_with_empty_pools(|| self.queue.core().stream().graph(&commands));
        let graph = graph.doing(Operation::Replay)?;
        Ok(Replay { graph, recording: self })
    }

    /// # Safety
    ///
    /// The stream must be the queue's, and the regions must be claimed and in order.
    unsafe fn run_each(&self, stream: &dyn Stream) -> Result<()> {
        // SAFETY: each step was checked when it was added, and holds its buffers.
        self.steps.iter().try_for_each(|step| unsafe {
            match step {
                Step::Launch(it) => {
                    let mut arguments = it.arguments();
                    let (buffers, parameters) = arguments.split();
                    launch_on(stream, &*it.program, &it.shape, parameters, buffers)
                }
                Step::Transfer(transfer) => transfer.run(stream),
            }
        })
    }
}

impl Replay {
    /// Queues all the recorded work, on the queue that it was recorded for.
    ///
    /// It is an error, of kind `InUse`, if another thread is just then giving work on one of its
    /// buffers and either side writes.
    pub fn run(&mut self) -> Result<()> {
        let Recording { queue, steps, regions } = &self.recording;
        // SAFETY: `submit` claims and orders the regions, and gives the queue's stream.
        let give = |stream: &dyn Stream| unsafe {
            match &self.graph {
                Some(graph) => graph.launch(stream),
                None => self.recording.run_each(stream),
            }
        };
        Operation::Replay.run(|| queue.core().submit(regions, Work::Replay(steps.len()), give))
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
        f.debug_tuple("Replay").field(&self.recording).finish()
    }
}
