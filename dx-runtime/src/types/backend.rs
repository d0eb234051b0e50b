//! The names of the backends.

use std::fmt;
use std::str::FromStr;

use crate::error::fail;
use crate::{Error, Result};

/// A way to run kernels. Each is behind the feature of its name.
///
/// # Examples
///
/// ```
/// use dx_runtime::Backend;
///
/// assert_eq!("OpenCL".parse::<Backend>()?, Backend::OpenCl);
/// assert_eq!(Backend::Cuda.to_string(), "cuda");
/// assert!("metal".parse::<Backend>().is_err());
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// NVIDIA's driver.
    Cuda,
    /// Any OpenCL 1.2 driver.
    OpenCl,
    /// The host's own cores.
    Cpu,
}

impl Backend {
    /// From the most preferred to the least.
    pub(crate) const ALL: [Self; 3] = [Self::Cuda, Self::OpenCl, Self::Cpu];

    fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::OpenCl => "opencl",
            Self::Cpu => "cpu",
        }
    }
}

/// `cuda`, `opencl` or `cpu`.
impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match Self::ALL.into_iter().find(|backend| backend.name().eq_ignore_ascii_case(text)) {
            Some(backend) => Ok(backend),
            None => fail!(InvalidArgument, "`{text}` is no backend; write cuda, opencl or cpu"),
        }
    }
}
