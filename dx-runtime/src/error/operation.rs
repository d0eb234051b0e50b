//! What a call was doing when it failed.

use std::fmt;

use super::Result;

/// The kind of call that gave an [`Error`](crate::Error).
///
/// # Examples
///
/// ```
/// use dx_runtime::Operation;
///
/// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
/// let error = queue.zeros::<u8>(4)?.view(2..9).unwrap_err();
/// assert_eq!(error.operation(), Some(Operation::View));
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// Opening a device, or making a queue.
    Open,
    /// Asking about a device or a kernel.
    Query,
    /// Changing a setting of a device or a kernel.
    Configure,
    /// Making a buffer.
    Allocate,
    /// Taking a range of a buffer.
    View,
    /// Copying to the device.
    Write,
    /// Copying from the device.
    Read,
    /// Copying between buffers.
    Copy,
    /// Filling a buffer.
    Fill,
    /// Loading a module, or finding a kernel.
    Load,
    /// Launching a kernel, or setting its arguments.
    Launch,
    /// Finishing a recording, or running it.
    Replay,
    /// Recording or using an event, or queueing a callback.
    Event,
    /// Waiting for work.
    Wait,
}

/// A phrase that follows "cannot".
impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Open => "open the device or a queue",
            Self::Query => "ask the driver",
            Self::Configure => "change the setting",
            Self::Allocate => "allocate",
            Self::View => "take a view",
            Self::Write => "copy to the device",
            Self::Read => "copy from the device",
            Self::Copy => "copy",
            Self::Fill => "fill",
            Self::Load => "load",
            Self::Launch => "launch",
            Self::Replay => "replay",
            Self::Event => "use an event",
            Self::Wait => "wait",
        })
    }
}

impl Operation {
    /// Runs the body of a public call, and gives any error this operation.
    #[inline]
    pub(crate) fn run<T>(self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        body().doing(self)
    }
}

pub(crate) trait Doing {
    /// Sets the error's operation. An outer call overwrites it, being the one that the user made.
    fn doing(self, operation: Operation) -> Self;
}

impl<T> Doing for Result<T> {
    #[inline]
    fn doing(mut self, operation: Operation) -> Self {
        if let Err(error) = &mut self {
            error.0.operation = Some(operation);
        }
        self
    }
}
