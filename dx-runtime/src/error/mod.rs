//! The one error type.

pub mod check;
pub mod nvidia;
mod operation;
mod panic;

use std::fmt;

pub(crate) use operation::Doing;
pub use operation::Operation;
pub use panic::{Location, Panic};

use crate::Backend;
use crate::types::cuda;
use check::Finding;

/// The result of a dx call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Its text names the cause and, where there is one, the fix.
///
/// Match on [`kind`](Self::kind), which is the same on every backend. After any kind but
/// [`ErrorKind::DeviceLost`], the device and its buffers stay usable.
///
/// # Examples
///
/// ```
/// use dx_runtime::prelude::*;
/// use dx_runtime::ErrorKind;
/// use dx_std::prelude::*;
///
/// #[dx_global]
/// fn pick(table: &[u32], out: Split<u32>) {
///     for (i, out) in out {
///         *out = table[i];
///     }
/// }
///
/// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
/// let (table, mut out) = (queue.upload(&[1, 2, 3])?, queue.zeros(4)?);
/// queue.launch(Launch::new(2, 2), pick, (&table, &mut out))?;
/// let error = queue.wait().unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Panic);
/// assert!(error.kernel().is_some_and(|path| path.ends_with("pick")));
///
/// // The other threads have run.
/// assert_eq!(queue.download(&out)?, [1, 2, 3, 0]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Error(Box<Detail>);

#[derive(Clone)]
struct Detail {
    kind: ErrorKind,
    message: String,
    /// Whether the message starts with what was being done.
    has_context: bool,
    operation: Option<Operation>,
    kernel: Option<String>,
    driver: Option<DriverError>,
    build_log: Option<String>,
    panic: Option<Panic>,
    finding: Option<Finding>,
}

/// The kind of an [`Error`], which is the same on every backend.
///
/// # Examples
///
/// ```
/// use dx_runtime::{Backend, Device, ErrorKind};
///
/// let device = match Device::open(Backend::Cuda, 99) {
///     Err(error) if error.kind() == ErrorKind::NoDevice => Device::open(Backend::Cpu, 0)?,
///     other => other?,
/// };
/// assert_eq!(device.backend(), Backend::Cpu);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The backend's feature is off, its driver is missing, or it has no such device.
    NoDevice,
    /// A `dx_` function ran before `dx_init_device` or after `dx_shutdown_device`.
    NotInitialized,
    /// The launch's shape is past a limit, or is not the one that the kernel asks for.
    InvalidLaunch,
    /// A range, length, name or setting is wrong.
    InvalidArgument,
    /// A buffer, event or function belongs to another device.
    WrongDevice,
    /// Another thread is using a buffer that a [`Replay`](crate::Replay) needs, or the reverse.
    InUse,
    /// The device or the host has too little memory, or a kernel overflowed its stack on the CPU.
    OutOfMemory,
    /// The device cannot do this, or cannot do it exactly; or the kernel's instance was not built.
    Unsupported,
    /// A file could not be read or written.
    Io,
    /// A module is damaged, too large, or not PTX of the expected kind.
    InvalidModule,
    /// The kernel could not be loaded or compiled for the device: see [`Error::build_log`].
    Build,
    /// A thread of a kernel panicked: see [`Error::panic`].
    Panic,
    /// [Check mode](crate::check) found a fault in a kernel: see [`Error::finding`].
    Check,
    /// Two candidates of [`Queue::tune`](crate::Queue::tune) gave different results.
    Disagreement,
    /// A host callback panicked.
    Callback,
    /// A fault has made the device unusable for the rest of the process, and its buffers too.
    DeviceLost,
    /// The driver reported some other failure: see [`Error::driver`].
    Driver,
}

/// A failure as the driver reported it.
///
/// # Examples
///
/// ```
/// use dx_runtime::{Backend, Device};
///
/// if let Err(error) = Device::open(Backend::Cuda, 0) {
///     match error.driver() {
///         Some(driver) => println!("the driver answered {} ({:?})", driver.code, driver.cuda()),
///         None => println!("dx did not reach a driver: {error}"),
///     }
/// }
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DriverError {
    /// Whose numbering the code has.
    pub backend: Backend,
    /// The `CUresult` or OpenCL status, even if it is newer than dx.
    pub code: i32,
    /// Its name, such as `CUDA_ERROR_OUT_OF_MEMORY`, if that is known.
    pub name: Option<String>,
}

impl DriverError {
    /// The name that CUDA's runtime API and CUDA4J have for it.
    pub fn cuda(&self) -> Option<cuda::Failure> {
        cuda::Failure::from_code(self.code).filter(|_| self.backend == Backend::Cuda)
    }
}

impl Error {
    /// An error of this kind, for a library built on dx to refuse its own arguments with.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::{Error, ErrorKind};
    ///
    /// let error = Error::new(ErrorKind::InvalidArgument, "the matrix is not square");
    /// assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    /// assert_eq!(error.to_string(), "the matrix is not square");
    /// ```
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Detail {
            kind,
            message: message.to_string(),
            has_context: false,
            operation: None,
            kernel: None,
            driver: None,
            build_log: None,
            panic: None,
            finding: None,
        }))
    }

    #[cold]
    pub(crate) fn panicked(panic: Panic) -> Self {
        let mut error = Self::new(ErrorKind::Panic, &panic).in_kernel(&panic.kernel);
        error.0.panic = Some(panic);
        error
    }

    #[cfg(dx_check)]
    pub(crate) fn found(finding: Finding) -> Self {
        let mut error = Self::new(ErrorKind::Check, &finding).in_kernel(&finding.kernel);
        error.0.finding = Some(finding);
        error
    }

    /// Puts what was being done in front of the message, unless that is the report of a kernel.
    #[cold]
    pub(crate) fn during(mut self, action: impl fmt::Display) -> Self {
        if self.0.panic.is_none() && self.0.finding.is_none() {
            self.0.message = format!("{action}: {}", self.0.message);
            self.0.has_context = true;
        }
        self
    }

    pub(crate) fn in_kernel(mut self, kernel: &str) -> Self {
        self.0.kernel.get_or_insert_with(|| kernel.to_owned());
        self
    }

    /// The kind of error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What the call that failed was doing. Queued work fails in a later wait or read.
    pub fn operation(&self) -> Option<Operation> {
        self.0.operation
    }

    /// The kernel that could not be built or launched, or that failed as it ran.
    pub fn kernel(&self) -> Option<&str> {
        self.0.kernel.as_deref()
    }

    /// The driver's own code, if the failure came from it.
    pub fn driver(&self) -> Option<&DriverError> {
        self.0.driver.as_ref()
    }

    /// What the driver's compiler said, if a build failed there.
    pub fn build_log(&self) -> Option<&str> {
        self.0.build_log.as_deref()
    }

    /// Where and why a kernel panicked, if that is the error.
    pub fn panic(&self) -> Option<&Panic> {
        self.0.panic.as_ref()
    }

    /// What check mode found, if that is the error.
    pub fn finding(&self) -> Option<&Finding> {
        self.0.finding.as_ref()
    }

    #[cold]
    pub(crate) fn of_driver(kind: ErrorKind, meaning: &str, driver: DriverError) -> Self {
        let name = driver.name.as_deref().unwrap_or("code");
        let mut error = Self::new(kind, format_args!("{meaning} ({name} {})", driver.code));
        error.0.driver = Some(driver);
        error
    }
}

#[cfg(any(dx_cuda, dx_opencl))]
impl Error {
    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    pub(crate) fn with_build_log(mut self, log: &str) -> Self {
        self.0.build_log = Some(log.trim_end().to_owned()).filter(|log| !log.is_empty());
        self
    }
}

/// Returns an error of this kind, with a formatted message.
macro_rules! fail {
    ($kind:ident, $($message:tt)*) => {
        return Err($crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)*)))
    };
}
pub(crate) use fail;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // dx's own messages speak of the call, but a driver's failure could come from any.
        if let Detail { driver: Some(_), has_context: false, operation: Some(doing), .. } = *self.0
        {
            write!(f, "cannot {doing}: ")?;
        }
        f.write_str(&self.0.message)?;
        if let Some(log) = &self.0.build_log {
            write!(f, "\n{log}")?;
        }
        Ok(())
    }
}

/// The same text as `Display`, because this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
