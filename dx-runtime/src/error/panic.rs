//! The report of a kernel thread that panicked.

use std::fmt;

use dx_std::Dim3;

/// A thread that panicked. If several did since the last wait, this is one of the first launch's.
///
/// # Examples
///
/// ```
/// use dx_runtime::prelude::*;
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
/// let panic = error.panic().unwrap();
/// assert_eq!((panic.block.x, panic.thread.x), (1, 1));
/// assert!(panic.message.as_ref().unwrap().contains("out of bounds"));
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Panic {
    /// The kernel's path, such as `demo::saxpy`.
    pub kernel: String,
    /// Where it panicked. A deadlock has no location.
    pub location: Option<Location>,
    /// The block's position in the grid.
    pub block: Dim3,
    /// The thread's position in its block.
    pub thread: Dim3,
    /// The message. A GPU formats nothing, so there only a literal comes through whole.
    pub message: Option<String>,
}

/// A source location.
///
/// # Examples
///
/// ```
/// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
/// # use dx_runtime::prelude::*;
/// # use dx_std::prelude::*;
/// # #[dx_global]
/// # fn pick(table: &[u32], out: Split<u32>) {
/// #     for (i, out) in out {
/// #         *out = table[i];
/// #     }
/// # }
/// let (table, mut out) = (queue.upload(&[1, 2, 3])?, queue.zeros(4)?);
/// queue.launch(Launch::new(2, 2), pick, (&table, &mut out))?;
/// let error = queue.wait().unwrap_err();
/// let location = error.panic().and_then(|panic| panic.location.as_ref()).unwrap();
/// assert!(location.to_string().ends_with(&format!(":{}:{}", location.line, location.column)));
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The path, as `file!()` gives it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}

/// A kernel's path for a message. The generic arguments of a chain of closures would fill a screen,
/// and the message's source location tells which closure it is.
pub(super) fn shown_name(path: &str) -> &str {
    match path.split_once('<') {
        Some((function, arguments)) if arguments.contains("{{closure}}") => function,
        _ => path,
    }
}

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel `{}` panicked", shown_name(&self.kernel))?;
        if let Some(location) = &self.location {
            write!(f, " at {location}")?;
        }
        write!(f, " in block {}, thread {}", self.block, self.thread)?;
        if let Some(message) = &self.message {
            write!(f, ": {message}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}
