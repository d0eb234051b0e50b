//! The one error type.

use std::fmt;

use crate::Panic;

/// The result of a dx call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Its text names the cause and, where there is one, the cure.
#[derive(Clone)]
pub struct Error(Box<Detail>);

#[derive(Clone)]
enum Detail {
    Message(ErrorKind, String),
    Panic(Panic),
}

/// The sort of an [`Error`], which is the same on every backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The backend's feature is off, its driver is missing, or it has no such device.
    NoDevice,
    /// A `dx_` function ran before `dx_init_device` or after `dx_shutdown_device`.
    NotInitialized,
    /// The launch's shape is past a limit, or is not the one that the kernel asks for.
    InvalidLaunch,
    /// A range, length or setting is wrong.
    InvalidArgument,
    /// A buffer belongs to another device.
    WrongDevice,
    /// The device or the host has too little memory.
    OutOfMemory,
    /// This kernel cannot run exactly on this device, or this instance of it was not built.
    Unsupported,
    /// The kernel could not be loaded or compiled for the device.
    Build,
    /// A thread of a kernel panicked: see [`Error::panic`].
    Panic,
    /// The driver reported some other failure.
    Driver,
}

impl Error {
    /// An error of this kind, for a library built on dx to refuse its own arguments with.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Detail::Message(kind, message.to_string())))
    }

    #[cold]
    pub(crate) fn panicked(panic: Panic) -> Self {
        Self(Box::new(Detail::Panic(panic)))
    }

    /// Says what was being done.
    #[cold]
    pub(crate) fn during(mut self, action: impl fmt::Display) -> Self {
        if let Detail::Message(_, message) = &mut *self.0 {
            *message = format!("{action}: {message}");
        }
        self
    }

    /// The sort of error.
    pub fn kind(&self) -> ErrorKind {
        match *self.0 {
            Detail::Message(kind, _) => kind,
            Detail::Panic(_) => ErrorKind::Panic,
        }
    }

    /// Where and why a kernel panicked, if that is the error.
    pub fn panic(&self) -> Option<&Panic> {
        match &*self.0 {
            Detail::Panic(panic) => Some(panic),
            Detail::Message(..) => None,
        }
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
        match &*self.0 {
            Detail::Message(_, message) => f.write_str(message),
            Detail::Panic(panic) => panic.fmt(f),
        }
    }
}

/// The same text as `Display`, because this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
