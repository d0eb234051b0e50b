//! Picking the device that a program uses when it names none.

use std::sync::Arc;

use super::DeviceCore;
use crate::error::fail;
use crate::support::variable;
use crate::{Backend, ErrorKind, Result, backend};

impl DeviceCore {
    /// Opens the device that `Device::best` describes.
    pub fn choose() -> Result<Arc<Self>> {
        let index = match variable("DX_DEVICE").map(|text| text.parse().map_err(|_| text)) {
            None => None,
            Some(Ok(index)) => Some(index),
            Some(Err(text)) => {
                fail!(InvalidArgument, "DX_DEVICE is `{text}`; write a number, from 0")
            }
        };
        let asked = variable("DX_BACKEND").map(|name| name.parse::<Backend>()).transpose();
        if let Some(backend) = asked.map_err(|error| error.during("DX_BACKEND"))? {
            return Self::open(backend, index.unwrap_or(0));
        }

        let mut reasons = Vec::new();
        for backend in Backend::ALL.into_iter().filter(|&backend| backend::enabled(backend)) {
            let found = unless_missing(backend::find(backend), &mut reasons)?.unwrap_or_default();
            let mut opened = None;
            match index {
                // A number that was asked for counts within the first backend that has any device.
                Some(index) if !found.is_empty() => {
                    opened = Some(Self::among(found, backend, index)?)
                }
                _ => {
                    for (index, found) in found.into_iter().enumerate() {
                        opened =
                            unless_missing(Self::from_found(backend, index, found), &mut reasons)?;
                        if opened.is_some() {
                            break;
                        }
                    }
                }
            }
            if let Some(device) = opened {
                for reason in reasons {
                    eprintln!("dx: using {}, because {reason}", device.context);
                }
                return Ok(device);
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

/// Notes why there is no device, and passes any other error on.
fn unless_missing<T>(result: Result<T>, reasons: &mut Vec<String>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NoDevice => {
            reasons.push(error.to_string());
            Ok(None)
        }
        other => other.map(Some),
    }
}
