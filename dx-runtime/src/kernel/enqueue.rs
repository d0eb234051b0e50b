//! Giving a queue a launch.

use dx_std::__private::Instance;
use dx_std::{Args, IntoKernel, IntoUnsafeKernel, Kernel, UnsafeKernel};

use super::arguments::Arguments;
use super::loaded::Loaded;
use crate::memory::pool::retry_with_empty_pools;
use crate::queue::trace::Work;
use crate::{Call, Device, Launch, Operation, Queue, Result};

impl Device {
    /// Gives `launch` the kernel and its encoded arguments, and names the kernel in its error.
    #[inline]
    pub(crate) fn with_arguments<P>(
        &self,
        kernel: &'static Instance,
        args: &impl Args<P>,
        launch: impl FnOnce(&Loaded, &mut Arguments<'_>) -> Result<()>,
    ) -> Result<()> {
        Operation::Launch.run(|| {
            let kernel = self.0.kernels.get(kernel);
            let mut arguments = Arguments::new();
            arguments.encode(args);
            let launched = arguments.check().and_then(|()| launch(kernel, &mut arguments));
            launched.map_err(|error| kernel.blame(error, "launch"))
        })
    }
}

impl Queue {
    /// Queues a kernel, with a tuple of its arguments.
    ///
    /// A wrong shape or argument is an error at once, and nothing runs. A panic in the kernel is
    /// the error of the next [`wait`](Self::wait), [`download`](Self::download) or
    /// [`read`](Self::read).
    pub fn launch<P>(
        &self,
        launch: Launch,
        kernel: impl IntoKernel<P>,
        args: impl Args<P>,
    ) -> Result<()> {
        // SAFETY: the kernel takes `P`, and being safe it asks nothing more.
        self.device().with_arguments(
            Kernel::of(kernel).__instance(),
            &args,
            |kernel, args| unsafe { self.enqueue(launch, kernel, args) },
        )
    }

    /// [`launch`](Self::launch) for a kernel that is an `unsafe fn`.
    ///
    /// # Safety
    ///
    /// The launch must meet the kernel's own safety conditions, in every thread. A pointer reaches
    /// only the buffer or view that was passed for it.
    pub unsafe fn launch_unsafe<P>(
        &self,
        launch: Launch,
        kernel: impl IntoUnsafeKernel<P>,
        args: impl Args<P>,
    ) -> Result<()> {
        let kernel = UnsafeKernel::of(kernel).__instance();
        // SAFETY: the kernel takes `P`, and the rest is passed on from the caller.
        self.device().with_arguments(kernel, &args, |kernel, args| unsafe {
            self.enqueue(launch, kernel, args)
        })
    }

    /// [`launch`](Self::launch) for a [`Function`](crate::Function) whose arguments have been set.
    ///
    /// The call does not change. It is taken mutably because its buffers may be written.
    pub fn call(&self, launch: Launch, call: &mut Call<'_>) -> Result<()> {
        call.check_safe()?;
        // SAFETY: a safe kernel asks nothing of its caller.
        unsafe { self.call_unsafe(launch, call) }
    }

    /// [`call`](Self::call) for a kernel that is an `unsafe fn`, or that dx did not compile.
    ///
    /// # Safety
    ///
    /// As [`launch_unsafe`](Self::launch_unsafe). A kernel may write only what was passed mutably.
    pub unsafe fn call_unsafe(&self, launch: Launch, call: &mut Call<'_>) -> Result<()> {
        // SAFETY: the call has checked each argument, and the rest is passed on from the caller.
        call.with_arguments(self.device(), |kernel, args| unsafe {
            self.enqueue(launch, kernel, args)
        })
    }

    /// # Safety
    ///
    /// The arguments must be the kernel's, and its safety conditions must hold.
    unsafe fn enqueue(
        &self,
        launch: Launch,
        kernel: &Loaded,
        args: &mut Arguments<'_>,
    ) -> Result<()> {
        self.check_owners(args.buffers())?;
        let Some((program, shape)) = kernel.prepare(self.device(), launch, args, false)? else {
            return Ok(());
        };
        retry_with_empty_pools(|| {
            let ((buffers, block), mut is_queued) = (args.split(), false);
            let outcome = self.submit(buffers, Work::Launch(&kernel.code.name, &shape), |stream| {
                // SAFETY: the shape is checked, the device reaches the buffers, and the caller
                // vouches for the rest.
                unsafe { stream.launch(&**program, &shape, block, buffers) }
                    .map(|()| is_queued = true)
            });
            // What fails after that must not have the kernel run twice.
            if is_queued { Ok(outcome) } else { outcome.map(Ok) }
        })?
    }
}
