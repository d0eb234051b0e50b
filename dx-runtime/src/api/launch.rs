//! Launching a kernel on a queue.

use std::panic::Location;

use dx_std::__private::Instance;
use dx_std::{Args, IntoKernel, IntoUnsafeKernel, Kernel, UnsafeKernel};

use crate::{Call, ErrorKind, Launch, Queue, Result};

impl Queue {
    /// Queues a kernel, with a tuple of its arguments.
    ///
    /// A wrong shape or argument is an error at once, and nothing runs. A panic in the kernel is
    /// the error of the next [`wait`](Self::wait), [`download`](Self::download) or
    /// [`read`](Self::read).
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_runtime::prelude::*, dx_std::prelude::*};
    /// #[dx_global]
    /// fn scale(factor: f32, x: Split<f32>) {
    ///     x.into_iter().for_each(|(_, x)| *x *= factor);
    /// }
    ///
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut x = queue.upload(&[1.0f32, 2.0])?;
    /// queue.launch(Launch::cover(x.len()), scale, (3.0, &mut x))?;
    /// assert_eq!(queue.download(&x)?, [3.0, 6.0]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// | Kind | When |
    /// |---|---|
    /// | `InvalidLaunch` | The shape is past a limit, or is not the kernel's `block = ...` |
    /// | `InvalidLaunch` | The launch has no threads, and would leave an output unwritten |
    /// | `InvalidArgument` | A window does not suit its parameter |
    /// | `WrongDevice` | A buffer is another device's |
    /// | `Unsupported` | The device cannot run the kernel exactly, or not in such blocks |
    /// | `Build` | The kernel has no PTX, or the driver cannot compile it |
    #[track_caller]
    pub fn launch<P>(
        &self,
        launch: Launch,
        kernel: impl IntoKernel<P>,
        args: impl Args<P>,
    ) -> Result<()> {
        let kernel = Kernel::of(kernel).__instance();
        // SAFETY: the kernel takes `P`, and being safe it asks nothing more.
        unsafe { self.launch_instance(launch, kernel, &args) }
    }

    /// [`launch`](Self::launch) for a kernel that is an `unsafe fn`.
    ///
    /// # Errors
    ///
    /// Those of [`launch`](Self::launch).
    ///
    /// # Safety
    ///
    /// The launch must meet the kernel's own safety conditions, in every thread. A pointer reaches
    /// only the buffer or view that was passed for it.
    #[track_caller]
    pub unsafe fn launch_unsafe<P>(
        &self,
        launch: Launch,
        kernel: impl IntoUnsafeKernel<P>,
        args: impl Args<P>,
    ) -> Result<()> {
        let kernel = UnsafeKernel::of(kernel).__instance();
        // SAFETY: the kernel takes `P`, and the rest is passed on from the caller.
        unsafe { self.launch_instance(launch, kernel, &args) }
    }

    /// # Safety
    ///
    /// The instance must take `P`, and its safety conditions must hold.
    #[inline]
    #[track_caller]
    unsafe fn launch_instance<P>(
        &self,
        launch: Launch,
        instance: &'static Instance,
        args: &impl Args<P>,
    ) -> Result<()> {
        // SAFETY: passed on from the caller.
        let launched =
            self.device().kernels().with_arguments(instance, args, |kernel, args| unsafe {
                kernel.enqueue(self.core(), launch, args)
            });
        match launched {
            // The launch is what instantiates an open instance, so the error for one that has no
            // PTX names the launch's source location.
            Err(error) if error.kind() == ErrorKind::Build && instance.ptx.is_empty() => {
                Err(error.during(Location::caller()))
            }
            launched => launched,
        }
    }

    /// [`launch`](Self::launch) for a [`Function`](crate::Function) whose arguments have been set.
    ///
    /// The call does not change. It is taken mutably because its buffers may be written.
    ///
    /// [`Call`] has an example.
    ///
    /// # Errors
    ///
    /// Those of [`launch`](Self::launch), and `InvalidArgument` if the kernel is `unsafe` or a
    /// parameter has not been set.
    pub fn call(&self, launch: Launch, call: &mut Call<'_>) -> Result<()> {
        call.check_safe()?;
        // SAFETY: a safe kernel asks nothing of its caller.
        unsafe { self.call_unsafe(launch, call) }
    }

    /// [`call`](Self::call) for a kernel that is an `unsafe fn`, or that dx did not compile.
    ///
    /// # Errors
    ///
    /// Those of [`launch`](Self::launch), and `InvalidArgument` if a parameter has not been set.
    ///
    /// # Safety
    ///
    /// As [`launch_unsafe`](Self::launch_unsafe). A kernel may write only what was passed mutably.
    pub unsafe fn call_unsafe(&self, launch: Launch, call: &mut Call<'_>) -> Result<()> {
        call.realigned(self, |call| {
            // SAFETY: the call has checked each argument, and the rest is passed on from the
            // caller.
            call.with_arguments(self.device(), |kernel, args| unsafe {
                kernel.enqueue(self.core(), launch, args)
            })
        })
    }
}
