//! The driver's error codes, by name.

numbered! {
    /// A driver's error under the name that CUDA's runtime API gives it, as CUDA4J does.
    ///
    /// Each has the driver's current number, which for most is not CUDA4J's. Get one from
    /// [`DriverError::cuda`](crate::DriverError::cuda).
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::cuda::Failure;
    ///
    /// assert_eq!(Failure::from_code(2), Some(Failure::MemoryAllocation));
    /// ```
    Failure {
        /// An argument was out of range.
        InvalidValue = 1,
        /// Memory ran out.
        MemoryAllocation = 2,
        /// The driver did not start.
        InitializationError = 3,
        /// The driver is shutting down.
        CudartUnloading = 4,
        /// The profiler is off for this run.
        ProfilerDisabled = 5,
        /// libcuda is the toolkit's stub.
        StubLibrary = 34,
        /// The driver is too old.
        InsufficientDriver = 35,
        /// The device is busy, or its compute mode forbids this process.
        DevicesUnavailable = 46,
        /// The driver found no device.
        NoDevice = 100,
        /// No device has that number.
        InvalidDevice = 101,
        /// The module is not valid.
        InvalidKernelImage = 200,
        /// Memory could not be mapped.
        MapBufferObjectFailed = 205,
        /// Memory could not be unmapped.
        UnmapBufferObjectFailed = 206,
        /// The module has no code for this GPU.
        NoKernelImageForDevice = 209,
        /// Memory had an error that could not be corrected.
        EccUncorrectable = 214,
        /// The device has no such limit.
        UnsupportedLimit = 215,
        /// Another thread holds the context.
        DeviceAlreadyInUse = 216,
        /// The two devices are not connected.
        PeerAccessUnsupported = 217,
        /// The driver refused the PTX.
        InvalidPtx = 218,
        /// The PTX is newer than the driver.
        UnsupportedPtxVersion = 222,
        /// A symbol was missing from one of the driver's libraries.
        SharedObjectSymbolNotFound = 302,
        /// One of the driver's libraries did not start.
        SharedObjectInitFailed = 303,
        /// A call to the operating system failed.
        OperatingSystem = 304,
        /// A handle was not valid.
        InvalidResourceHandle = 400,
        /// The work has not ended.
        NotReady = 600,
        /// A kernel used an address that is not mapped.
        IllegalAddress = 700,
        /// The block needs more registers or memory than there are.
        LaunchOutOfResources = 701,
        /// The watchdog ended a kernel.
        LaunchTimeout = 702,
        /// Peer access was on already.
        PeerAccessAlreadyEnabled = 704,
        /// Peer access is off.
        PeerAccessNotEnabled = 705,
        /// The setting cannot change once the context is in use.
        SetOnActiveProcess = 708,
        /// An `assert` failed in a CUDA C++ kernel.
        Assert = 710,
        /// The hardware has no room for another peer.
        TooManyPeers = 711,
        /// The host memory was pinned already.
        HostMemoryAlreadyRegistered = 712,
        /// The host memory is not pinned.
        HostMemoryNotRegistered = 713,
        /// A kernel reached an instruction that is not valid.
        IllegalInstruction = 715,
        /// A kernel used an address that is not aligned.
        MisalignedAddress = 716,
        /// A kernel faulted in some other way.
        LaunchFailure = 719,
        /// The call is not allowed here.
        NotPermitted = 800,
        /// The device or the system cannot do it.
        NotSupported = 801,
        /// libcuda does not match the kernel's driver.
        SystemDriverMismatch = 803,
        /// The driver does not know the cause.
        Unknown = 999,
    }
}
