//! A kernel on a device, to ask about, to tune, and to call with arguments chosen at run time.

use std::fmt;
use std::sync::Arc;

use dx_std::__private::Instance;
use dx_std::{Dim3, IntoKernel, IntoUnsafeKernel, Kernel, UnsafeKernel};

use crate::error::{Doing, fail};
use crate::kernel::loaded::Loaded;
use crate::types::cuda::CachePreference;
use crate::types::shape::{MAX_THREADS, count};
use crate::{Call, Device, Launch, Operation, Parameter, Resources, Result};

/// A kernel on one device, from [`Device::function`] or a [`Module`](crate::Module).
///
/// It describes the kernel, tunes it, and starts a [`Call`], whose arguments are checked at run
/// time. Clones are the same function.
///
/// # Examples
///
/// ```
/// use dx_runtime::prelude::*;
/// use dx_std::prelude::*;
///
/// #[dx_global]
/// fn scale(factor: f32, values: Split<f32>) {
///     for (_, value) in values {
///         *value *= factor;
///     }
/// }
///
/// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
/// let function = queue.device().function(scale)?;
/// let mut values = queue.upload(&[1.0f32, 2.0])?;
/// queue.call(Launch::cover(2), function.new_call().set(0, 10.0f32)?.set(1, &mut values)?)?;
/// assert_eq!(queue.download(&values)?, [10.0, 20.0]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Function {
    pub(super) loaded: Arc<Loaded>,
    parameters: Arc<[Parameter]>,
    device: Device,
}

/// A `#[dx_global]` function, safe or not, or a handle to one. The trait is sealed.
pub trait AnyKernel<K>: Sealed<K> {}

pub trait Sealed<K> {
    #[doc(hidden)]
    fn __instance(self) -> &'static Instance;
}

impl<K, F: Sealed<K>> AnyKernel<K> for F {}

impl<P, F: IntoKernel<P>> Sealed<Kernel<P>> for F {
    fn __instance(self) -> &'static Instance {
        Kernel::__instance(Kernel::of(self))
    }
}

impl<P, F: IntoUnsafeKernel<P>> Sealed<UnsafeKernel<P>> for F {
    fn __instance(self) -> &'static Instance {
        UnsafeKernel::__instance(UnsafeKernel::of(self))
    }
}

impl Device {
    /// A kernel of this program, as this device runs it.
    ///
    /// It is not compiled until it is launched, or until its resources are asked for.
    ///
    /// # Errors
    ///
    /// It never fails. A kernel that the device cannot run fails when it is compiled.
    ///
    /// # Examples
    ///
    /// ```
    /// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
    /// # use dx_runtime::prelude::*;
    /// # use dx_std::prelude::*;
    /// # #[dx_global]
    /// # fn scale(factor: f32, values: Split<f32>) {
    /// #     for (_, value) in values {
    /// #         *value *= factor;
    /// #     }
    /// # }
    /// let function = device.function(scale)?;
    /// assert!(function.to_string().ends_with("scale(factor: f32, values: Split<f32>)"));
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn function<K>(&self, kernel: impl AnyKernel<K>) -> Result<Function> {
        let loaded = self.kernels().get(kernel.__instance());
        Ok(Function::new(self, loaded.clone()))
    }
}

impl Function {
    pub(super) fn new(device: &Device, loaded: Arc<Loaded>) -> Self {
        Self { parameters: loaded.code.parameters().into(), loaded, device: device.clone() }
    }

    /// Its Rust path, such as `demo::reverse_tiles<f32>`, or its name in foreign PTX.
    pub fn name(&self) -> &str {
        &self.loaded.code.name
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Its parameters, in the order of [`Call::set`]'s indices.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The only block size that it may have, if it declares one.
    pub fn block(&self) -> Option<Dim3> {
        self.loaded.code.block
    }

    /// Whether it needs [`Queue::call_unsafe`](crate::Queue::call_unsafe).
    pub fn is_unsafe(&self) -> bool {
        self.loaded.code.is_unsafe
    }

    /// Whether it runs on CUDA alone.
    pub fn is_cuda_only(&self) -> bool {
        self.loaded.code.cuda_only
    }

    /// Starts a call of it, with no argument set. [`Queue::call`](crate::Queue::call) launches it.
    pub fn new_call<'a>(&self) -> Call<'a> {
        Call::new(self.clone())
    }

    /// Compiles the kernel, and gives its use of registers and memory. [`Resources`] has an
    /// example.
    ///
    /// # Errors
    ///
    /// [`Build`](crate::ErrorKind::Build) or [`Unsupported`](crate::ErrorKind::Unsupported) if the
    /// kernel cannot be compiled for the device.
    pub fn resources(&self) -> Result<Resources> {
        self.query(|| {
            let program = self.loaded.general(self.device.context())?;
            let declared = self.block().map_or(MAX_THREADS, count);
            let max_block_threads = program.limits().threads.min(declared);
            Ok(Resources { max_block_threads, ..program.resources()? })
        })
    }

    /// Compiles the kernel, and gives how many blocks of such a launch a compute unit holds at
    /// once.
    ///
    /// It is `None` on any backend but CUDA. Those blocks have at most
    /// [`DeviceInfo::threads_per_unit`](crate::DeviceInfo::threads_per_unit) threads in all.
    ///
    /// # Errors
    ///
    /// [`InvalidLaunch`](crate::ErrorKind::InvalidLaunch) if the launch has no threads, or would be
    /// refused. [`Build`](crate::ErrorKind::Build) or
    /// [`Unsupported`](crate::ErrorKind::Unsupported) if the kernel cannot be compiled for the
    /// device.
    ///
    /// # Examples
    ///
    /// ```
    /// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
    /// # use dx_runtime::prelude::*;
    /// # use dx_std::prelude::*;
    /// # #[dx_global]
    /// # fn scale(factor: f32, values: Split<f32>) {
    /// #     for (_, value) in values {
    /// #         *value *= factor;
    /// #     }
    /// # }
    /// let function = device.function(scale)?;
    /// match function.occupancy(Launch::new(100, 128))? {
    ///     Some(blocks) => println!("{} threads on each multiprocessor", 128 * blocks),
    ///     None => assert_ne!(device.backend(), Backend::Cuda),
    /// }
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn occupancy(&self, launch: Launch) -> Result<Option<usize>> {
        self.query(|| {
            let context = self.device.context();
            let program = self.loaded.for_axes_of(context, &launch)?;
            match launch.resolve(self.block(), context.chosen_block_size(), program.limits())? {
                Some(shape) => program.occupancy(&shape),
                None => fail!(InvalidLaunch, "a launch with no threads has no occupancy"),
            }
        })
    }

    fn query<T>(&self, ask: impl FnOnce() -> Result<T>) -> Result<T> {
        ask().map_err(|error| self.loaded.blame(error, "describe")).doing(Operation::Query)
    }

    /// A hint for all its later launches on this device, however they are made. Only CUDA heeds it.
    ///
    /// # Errors
    ///
    /// If the driver refuses, or the device is lost. [`Error::driver`](crate::Error::driver) has
    /// the driver's code.
    ///
    /// # Examples
    ///
    /// ```
    /// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
    /// # use dx_runtime::prelude::*;
    /// # use dx_std::prelude::*;
    /// # #[dx_global]
    /// # fn scale(factor: f32, values: Split<f32>) {
    /// #     for (_, value) in values {
    /// #         *value *= factor;
    /// #     }
    /// # }
    /// use dx_runtime::cuda::CachePreference;
    ///
    /// device.function(scale)?.set_cache_preference(CachePreference::L1)?;
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn set_cache_preference(&self, preference: CachePreference) -> Result<()> {
        let set = self.loaded.set_cache_preference(preference);
        set.map_err(|error| self.loaded.blame(error, "tune")).doing(Operation::Configure)
    }

    /// Another function, built with at most so many registers in each thread, from 24 to 255.
    ///
    /// It is a hint that only NVIDIA's GPUs heed, as `#[dx_global(registers = ...)]` is.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a cap outside that range, and
    /// [`Unsupported`](crate::ErrorKind::Unsupported) for a kernel from another compiler.
    ///
    /// # Examples
    ///
    /// ```
    /// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
    /// # use dx_runtime::prelude::*;
    /// # use dx_std::prelude::*;
    /// # #[dx_global]
    /// # fn scale(factor: f32, values: Split<f32>) {
    /// #     for (_, value) in values {
    /// #         *value *= factor;
    /// #     }
    /// # }
    /// let function = device.function(scale)?;
    /// let capped = function.with_register_cap(32)?;
    /// assert_eq!(capped.name(), function.name());
    /// assert!(function.with_register_cap(8).is_err());
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn with_register_cap(&self, registers: usize) -> Result<Self> {
        let capped = Operation::Configure.run(|| {
            if !(24..=255).contains(&registers) {
                fail!(InvalidArgument, "a register cap is from 24 to 255, not {registers}");
            }
            if self.loaded.code.is_foreign() {
                fail!(
                    Unsupported,
                    "it shares one build with its module; give nvcc `-maxrregcount`"
                );
            }
            Ok(Self { loaded: self.loaded.with_register_cap(registers as u32), ..self.clone() })
        });
        capped.map_err(|error| self.loaded.blame(error, "tune"))
    }
}

/// Its signature, as in `demo::saxpy(a: f32, x: &[f32], y: Split<f32>)`.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<_> = self.parameters.iter().map(Parameter::to_string).collect();
        write!(f, "{}({})", self.name(), parameters.join(", "))
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
