//! Picking the device that a program uses when it names none.

use std::env;

use crate::error::fail;
use crate::{Backend, Device, ErrorKind, Result, backend};

impl Device {
    /// Opens the best device present: CUDA's first, else OpenCL's, else the CPU.
    ///
    /// `DX_BACKEND=cuda|opencl|cpu` and `DX_DEVICE=n` override the choice, and it is an error if
    /// that device is missing. Without `DX_BACKEND`, a backend that is turned on but has no device
    /// is passed over with a note on standard error.
    pub fn best() -> Result<Self> {
        let index = match variable("DX_DEVICE").map(|text| text.parse().map_err(|_| text)) {
            None => 0,
            Some(Ok(index)) => index,
            Some(Err(text)) => {
                fail!(InvalidArgument, "DX_DEVICE is `{text}`; write a number, from 0")
            }
        };
        if let Some(name) = variable("DX_BACKEND") {
            let backend = name.parse::<Backend>().map_err(|error| error.during("DX_BACKEND"))?;
            return Self::open(backend, index);
        }

        let mut reasons = Vec::new();
        for backend in Backend::ALL.into_iter().filter(|&backend| backend::enabled(backend)) {
            match Self::open(backend, index) {
                Ok(device) => {
                    for reason in reasons {
                        eprintln!("dx: using {device}, because {reason}");
                    }
                    return Ok(device);
                }
                // A number that was asked for must be among the devices of the first backend with any.
                Err(error) if index != 0 && backend::find(backend).is_ok() => return Err(error),
                Err(error) if error.kind() == ErrorKind::NoDevice => {
                    reasons.push(error.to_string())
                }
                Err(error) => return Err(error),
            }
        }
        if reasons.is_empty() {
            fail!(
                NoDevice,
                "no backend is on; turn on dx-runtime's feature `cpu`, `opencl` or `cuda`"
            );
        }
        fail!(NoDevice, "{}", reasons.join("; and "))
    }
}

/// An empty variable counts as unset, as shells make it easy to clear one that way.
pub(crate) fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}
