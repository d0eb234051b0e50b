//! The modes, flags and limits of a CUDA device.

numbered! {
    /// Who may use a device. `nvidia-smi` sets it.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::cuda::ComputeMode;
    ///
    /// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
    /// if let Some(cuda) = device.cuda() {
    ///     if cuda.compute_mode()? == ComputeMode::ProcessExclusive {
    ///         println!("no other process can use this GPU");
    ///     }
    /// }
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    ComputeMode {
        /// Any number of processes.
        Default = 0,
        /// One thread. Current drivers do not have this mode.
        ThreadExclusive = 1,
        /// Nobody.
        Prohibited = 2,
        /// One process.
        ProcessExclusive = 3,
    }
}

numbered! {
    /// How a host thread waits for a device.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::cuda::Schedule;
    ///
    /// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
    /// if let Some(cuda) = device.cuda() {
    ///     cuda.set_schedule(Schedule::BlockingSync)?;
    /// }
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    Schedule {
        /// It spins, unless there are more contexts than cores.
        Auto = 0,
        /// It spins, which ends the wait soonest.
        Spin = 1,
        /// It lets other threads run between its checks.
        Yield = 2,
        /// It sleeps.
        BlockingSync = 4,
    }
}

numbered! {
    /// A flag of a device's context.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::cuda::Flag;
    ///
    /// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
    /// if let Some(cuda) = device.cuda() {
    ///     assert!(cuda.flag(Flag::MapHost)?);
    /// }
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    Flag {
        /// Kernels can address pinned host memory. dx needs it, and it is always set.
        MapHost = 8,
        /// The memory for threads' stacks never shrinks after a kernel has needed more.
        LmemResizeToMax = 16,
    }
}

numbered! {
    /// A limit of a device's context. All but the first concern kernels from CUDA C++ only.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::cuda::Limit;
    ///
    /// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
    /// if let Some(cuda) = device.cuda() {
    ///     cuda.set_limit(Limit::PrintfFifoSize, 8 << 20)?;
    /// }
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    Limit {
        /// The bytes of each thread's stack, which only recursion can outgrow.
        StackSize = 0,
        /// The bytes that `printf` holds.
        PrintfFifoSize = 1,
        /// The bytes that `malloc` has.
        MallocHeapSize = 2,
        /// How deeply nested a kernel may wait for its own launches. Recent GPUs lack it.
        DevRuntimeSyncDepth = 3,
        /// How many launches by kernels may be pending.
        DevRuntimePendingLaunchCount = 4,
    }
}

numbered! {
    /// A hint for dividing a multiprocessor's fast memory between shared memory and the L1 cache.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::cuda::CachePreference;
    ///
    /// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
    /// if let Some(cuda) = device.cuda() {
    ///     cuda.set_cache_preference(CachePreference::Shared)?;
    /// }
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    CachePreference {
        /// The driver chooses.
        None = 0,
        /// More shared memory.
        Shared = 1,
        /// More cache.
        L1 = 2,
        /// Half of each.
        Equal = 3,
    }
}
