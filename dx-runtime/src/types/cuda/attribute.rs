//! The numbers that the driver keeps about a device.

numbered! {
    /// A fact about a CUDA device. Each has the number of the driver's `CU_DEVICE_ATTRIBUTE_*`.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::cuda::Attribute;
    ///
    /// assert_eq!(Attribute::WarpSize.code(), 10);
    /// assert_eq!(Attribute::from_code(1), Some(Attribute::MaxThreadsPerBlock));
    /// ```
    Attribute {
        /// Ten times the major number, plus the minor. dx adds it up, as the driver has none.
        ComputeCapability = -1,
        /// The most threads in a block.
        MaxThreadsPerBlock = 1,
        /// The most threads along x in a block.
        MaxBlockDimX = 2,
        /// The most threads along y in a block.
        MaxBlockDimY = 3,
        /// The most threads along z in a block.
        MaxBlockDimZ = 4,
        /// The most blocks along x in a grid.
        MaxGridDimX = 5,
        /// The most blocks along y in a grid.
        MaxGridDimY = 6,
        /// The most blocks along z in a grid.
        MaxGridDimZ = 7,
        /// The most shared memory in a block, in bytes, without opting in to more.
        MaxSharedMemoryPerBlock = 8,
        /// The size of constant memory, in bytes.
        TotalConstantMemory = 9,
        /// The threads in a warp.
        WarpSize = 10,
        /// The longest row of a 2-D copy, in bytes.
        MaxPitch = 11,
        /// The most 32-bit registers in a block.
        MaxRegistersPerBlock = 12,
        /// The peak clock, in kHz.
        ClockRate = 13,
        /// The alignment of a texture, in bytes.
        TextureAlignment = 14,
        /// The number of multiprocessors.
        MultiprocessorCount = 16,
        /// 1 if a watchdog ends long kernels.
        KernelExecTimeout = 17,
        /// 1 if it shares the host's memory.
        Integrated = 18,
        /// 1 if kernels can address pinned host memory.
        CanMapHostMemory = 19,
        /// The number of its [`ComputeMode`](super::ComputeMode).
        ComputeMode = 20,
        /// The greatest width of a 1-D texture.
        MaximumTexture1dWidth = 21,
        /// The greatest width of a 2-D texture.
        MaximumTexture2dWidth = 22,
        /// The greatest height of a 2-D texture.
        MaximumTexture2dHeight = 23,
        /// The greatest width of a 3-D texture.
        MaximumTexture3dWidth = 24,
        /// The greatest height of a 3-D texture.
        MaximumTexture3dHeight = 25,
        /// The greatest depth of a 3-D texture.
        MaximumTexture3dDepth = 26,
        /// The greatest width of a layered 2-D texture.
        MaximumTexture2dLayeredWidth = 27,
        /// The greatest height of a layered 2-D texture.
        MaximumTexture2dLayeredHeight = 28,
        /// The most layers of a layered 2-D texture.
        MaximumTexture2dLayeredLayers = 29,
        /// The alignment of a surface, in bytes.
        SurfaceAlignment = 30,
        /// 1 if kernels can run side by side.
        ConcurrentKernels = 31,
        /// 1 if its memory corrects errors.
        EccEnabled = 32,
        /// The bus of its PCI address.
        PciBusId = 33,
        /// The slot of its PCI address.
        PciDeviceId = 34,
        /// 1 under Windows' TCC driver.
        TccDriver = 35,
        /// The peak memory clock, in kHz.
        MemoryClockRate = 36,
        /// The width of the memory bus, in bits.
        GlobalMemoryBusWidth = 37,
        /// The size of the L2 cache, in bytes.
        L2CacheSize = 38,
        /// The most threads that a multiprocessor holds.
        MaxThreadsPerMultiprocessor = 39,
        /// How many copies can run beside kernels.
        AsyncEngineCount = 40,
        /// 1 if it shares an address space with the host.
        UnifiedAddressing = 41,
        /// The greatest width of a layered 1-D texture.
        MaximumTexture1dLayeredWidth = 42,
        /// The most layers of a layered 1-D texture.
        MaximumTexture1dLayeredLayers = 43,
        /// The greatest width of a gather 2-D texture.
        MaximumTexture2dGatherWidth = 45,
        /// The greatest height of a gather 2-D texture.
        MaximumTexture2dGatherHeight = 46,
        /// The greatest width of a 3-D texture, in the other set of limits.
        MaximumTexture3dWidthAlternate = 47,
        /// The greatest height of a 3-D texture, in the other set of limits.
        MaximumTexture3dHeightAlternate = 48,
        /// The greatest depth of a 3-D texture, in the other set of limits.
        MaximumTexture3dDepthAlternate = 49,
        /// The domain of its PCI address.
        PciDomainId = 50,
        /// The alignment of a texture's rows, in bytes.
        TexturePitchAlignment = 51,
        /// The greatest width of a cubemap texture.
        MaximumTextureCubemapWidth = 52,
        /// The greatest width of a layered cubemap texture.
        MaximumTextureCubemapLayeredWidth = 53,
        /// The most layers of a layered cubemap texture.
        MaximumTextureCubemapLayeredLayers = 54,
        /// The greatest width of a 1-D surface.
        MaximumSurface1dWidth = 55,
        /// The greatest width of a 2-D surface.
        MaximumSurface2dWidth = 56,
        /// The greatest height of a 2-D surface.
        MaximumSurface2dHeight = 57,
        /// The greatest width of a 3-D surface.
        MaximumSurface3dWidth = 58,
        /// The greatest height of a 3-D surface.
        MaximumSurface3dHeight = 59,
        /// The greatest depth of a 3-D surface.
        MaximumSurface3dDepth = 60,
        /// The greatest width of a layered 1-D surface.
        MaximumSurface1dLayeredWidth = 61,
        /// The most layers of a layered 1-D surface.
        MaximumSurface1dLayeredLayers = 62,
        /// The greatest width of a layered 2-D surface.
        MaximumSurface2dLayeredWidth = 63,
        /// The greatest height of a layered 2-D surface.
        MaximumSurface2dLayeredHeight = 64,
        /// The most layers of a layered 2-D surface.
        MaximumSurface2dLayeredLayers = 65,
        /// The greatest width of a cubemap surface.
        MaximumSurfaceCubemapWidth = 66,
        /// The greatest width of a layered cubemap surface.
        MaximumSurfaceCubemapLayeredWidth = 67,
        /// The most layers of a layered cubemap surface.
        MaximumSurfaceCubemapLayeredLayers = 68,
        /// The greatest width of a linear 1-D texture.
        MaximumTexture1dLinearWidth = 69,
        /// The greatest width of a linear 2-D texture.
        MaximumTexture2dLinearWidth = 70,
        /// The greatest height of a linear 2-D texture.
        MaximumTexture2dLinearHeight = 71,
        /// The greatest pitch of a linear 2-D texture.
        MaximumTexture2dLinearPitch = 72,
        /// The greatest width of a mipmapped 2-D texture.
        MaximumTexture2dMipmappedWidth = 73,
        /// The greatest height of a mipmapped 2-D texture.
        MaximumTexture2dMipmappedHeight = 74,
        /// The 9 of compute capability 9.0.
        ComputeCapabilityMajor = 75,
        /// The 0 of compute capability 9.0.
        ComputeCapabilityMinor = 76,
        /// The greatest width of a mipmapped 1-D texture.
        MaximumTexture1dMipmappedWidth = 77,
        /// 1 if streams have priorities.
        StreamPrioritiesSupported = 78,
    }
}
