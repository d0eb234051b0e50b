//! What only CUDA has: its attributes, flags, limits and error names.
//!
//! These types exist in every build, and [`Device::cuda`] gives `None` on another backend.
//!
//! ```
//! use dx_runtime::{Device, cuda};
//!
//! let device = Device::best()?;
//! if let Some(cuda) = device.cuda() {
//!     println!("{} bytes of L2", cuda.attribute(cuda::Attribute::L2CacheSize)?);
//!     cuda.set_schedule(cuda::Schedule::BlockingSync)?;
//! }
//! # Ok::<(), dx_runtime::Error>(())
//! ```

use std::fmt;

use crate::driver::CudaControls;
use crate::error::fail;
pub use crate::types::cuda::{
    Attribute, CachePreference, ComputeMode, Failure, Flag, Limit, Schedule,
};
use crate::{Device, Event, EventOptions, Operation, Result};

/// The bits of a context's flags that hold its [`Schedule`].
const SCHEDULE_MASK: i32 = 7;

/// A device on the CUDA backend.
///
/// Its settings are those of the GPU's primary context, so they hold for the whole process.
///
/// # Examples
///
/// ```
/// use dx_runtime::Device;
/// use dx_runtime::cuda::{Attribute, Limit};
///
/// for device in Device::all()? {
///     let Some(cuda) = device.cuda() else { continue };
///     let kilohertz = cuda.attribute(Attribute::ClockRate)?;
///     println!("{device}: {kilohertz} kHz, stacks of {} bytes", cuda.limit(Limit::StackSize)?);
/// }
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct CudaDevice<'a> {
    pub(super) controls: &'a dyn CudaControls,
    pub(super) device: &'a Device,
}

impl Device {
    /// The queries and settings that only CUDA has, or `None` on another backend.
    ///
    /// # Examples
    ///
    /// ```
    /// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
    /// assert!(device.cuda().is_none()); // It is the CPU backend.
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn cuda(&self) -> Option<CudaDevice<'_>> {
        Some(CudaDevice { controls: self.driver().cuda()?, device: self })
    }
}

impl CudaDevice<'_> {
    /// The value of an attribute.
    ///
    /// # Errors
    ///
    /// If the driver refuses, or the device is lost.
    pub fn attribute(self, attribute: Attribute) -> Result<i32> {
        Operation::Query.run(|| match attribute {
            Attribute::ComputeCapability => {
                let major = self.attribute(Attribute::ComputeCapabilityMajor)?;
                Ok(10 * major + self.attribute(Attribute::ComputeCapabilityMinor)?)
            }
            _ => self.attribute_by_code(attribute.code()),
        })
    }

    /// The value of any `CU_DEVICE_ATTRIBUTE_*` that the driver knows, by its number in cuda.h.
    ///
    /// # Errors
    ///
    /// If the driver refuses, or the device is lost.
    pub fn attribute_by_code(self, code: i32) -> Result<i32> {
        Operation::Query.run(|| self.controls.attribute(code))
    }

    /// Which processes may use the GPU.
    ///
    /// # Errors
    ///
    /// If the driver refuses, or the device is lost.
    pub fn compute_mode(self) -> Result<ComputeMode> {
        query_variant(|| self.attribute(Attribute::ComputeMode), ComputeMode::from_code)
    }

    /// How a host thread waits for the GPU.
    ///
    /// # Errors
    ///
    /// If the driver refuses, or the device is lost.
    pub fn schedule(self) -> Result<Schedule> {
        query_variant(|| Ok(self.controls.flags()? & SCHEDULE_MASK), Schedule::from_code)
    }

    /// Sets [`schedule`](Self::schedule).
    ///
    /// # Errors
    ///
    /// If the driver refuses, or the device is lost.
    pub fn set_schedule(self, schedule: Schedule) -> Result<()> {
        Operation::Configure.run(|| self.controls.change_flags(SCHEDULE_MASK, schedule.code()))
    }

    /// Whether a flag is set.
    ///
    /// # Errors
    ///
    /// If the driver refuses, or the device is lost.
    pub fn flag(self, flag: Flag) -> Result<bool> {
        Operation::Query.run(|| Ok(self.controls.flags()? & flag.code() != 0))
    }

    /// Sets or clears a flag.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::ErrorKind::Unsupported) if the driver keeps the flag as it was.
    pub fn set_flag(self, flag: Flag, on: bool) -> Result<()> {
        Operation::Configure.run(|| {
            self.controls.change_flags(flag.code(), if on { flag.code() } else { 0 })?;
            if self.flag(flag)? != on {
                fail!(Unsupported, "this driver does not let `{flag:?}` change");
            }
            Ok(())
        })
    }

    /// The value of a limit.
    ///
    /// # Errors
    ///
    /// If the driver refuses, or the device is lost.
    pub fn limit(self, limit: Limit) -> Result<usize> {
        Operation::Query.run(|| self.controls.limit(limit))
    }

    /// Sets a limit, which the driver may round up. It waits for the GPU's work.
    ///
    /// # Errors
    ///
    /// If the driver refuses, or the device is lost.
    pub fn set_limit(self, limit: Limit, value: usize) -> Result<()> {
        Operation::Configure.run(|| self.controls.set_limit(limit, value))
    }

    /// The preference of kernels that have none of their own.
    ///
    /// # Errors
    ///
    /// If the driver refuses, or the device is lost.
    pub fn cache_preference(self) -> Result<CachePreference> {
        query_variant(|| self.controls.cache_preference(), CachePreference::from_code)
    }

    /// Sets [`cache_preference`](Self::cache_preference), which is a hint.
    ///
    /// # Errors
    ///
    /// If the driver refuses, or the device is lost.
    pub fn set_cache_preference(self, preference: CachePreference) -> Result<()> {
        Operation::Configure.run(|| self.controls.set_cache_preference(preference))
    }

    /// Makes the device's context the calling thread's, as cuBLAS and other CUDA libraries expect.
    ///
    /// It stays current until other code changes it, because dx restores the thread's context after
    /// each of its own calls.
    ///
    /// # Errors
    ///
    /// If the driver refuses, or the device is lost.
    pub fn make_current(self) -> Result<()> {
        Operation::Configure.run(|| self.controls.make_current())
    }

    /// Waits for all work in the GPU's primary context, that of other libraries too.
    ///
    /// It reports no panic; [`Device::wait`] does.
    ///
    /// # Errors
    ///
    /// If the driver refuses, or the device is lost.
    ///
    /// # Examples
    ///
    /// ```
    /// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
    /// if let Some(cuda) = device.cuda() {
    ///     cuda.synchronize()?;
    /// }
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn synchronize(self) -> Result<()> {
        Operation::Wait.run(|| self.controls.synchronize())
    }

    /// Opens an event that another process made, from its [`Event::inter_process_handle`].
    ///
    /// # Errors
    ///
    /// If the driver cannot open the event, as when this process made it.
    ///
    /// # Safety
    ///
    /// The bytes must be such a handle, and that process must keep its event while this one lives.
    pub unsafe fn open_event(self, handle: [u8; 64]) -> Result<Event> {
        // SAFETY: passed on from the caller.
        let inner = Operation::Event.run(|| unsafe { self.controls.open_event(handle) })?;
        let options = EventOptions::new().timing(false).inter_process(true);
        Ok(Event { inner, options, device: self.device.clone() })
    }
}

/// Asks the driver for a number, and converts it to an enum's variant with `name`.
fn query_variant<T>(query: impl FnOnce() -> Result<i32>, name: fn(i32) -> Option<T>) -> Result<T> {
    Operation::Query.run(|| {
        let code = query()?;
        match name(code) {
            Some(known) => Ok(known),
            None => fail!(Driver, "the driver answered {code}, which is new to dx; update dx"),
        }
    })
}

impl fmt::Debug for CudaDevice<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.device.fmt(f)
    }
}
