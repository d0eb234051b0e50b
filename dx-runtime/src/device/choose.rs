//! Picking the device that a program uses when it names none.

use std::sync::Arc;

use super::{DeviceCore, bits_by_variable};
use crate::driver::Found;
use crate::error::fail;
use crate::support::variable;
use crate::{Backend, ErrorKind, Result, backend};

impl DeviceCore {
    /// Opens the device that `Device::best_for_rank` describes.
    pub fn choose(local_rank: usize) -> Result<Arc<Self>> {
        let index = match variable("DX_DEVICE").map(|text| text.parse().map_err(|_| text)) {
            None => None,
            Some(Ok(index)) => Some(index),
            Some(Err(text)) => {
                fail!(InvalidArgument, "DX_DEVICE is `{text}`; write a number, from 0")
            }
        };
        let asked = variable("DX_BACKEND").map(|name| name.parse::<Backend>()).transpose();
        if let Some(backend) = asked.map_err(|error| error.during("DX_BACKEND"))? {
            let found = backend::find(backend)?;
            let index = index.or_else(|| gpu_of_rank(&found, local_rank));
            let first_exact = found.iter().position(|found| found.is_exact);
            let (None, Some(index)) = (index, first_exact) else {
                return Self::among(found, backend, index.unwrap_or(0), bits_by_variable());
            };
            let mut found = found.into_iter().enumerate().map(|(i, found)| (backend, i, found));
            let inexact = Vec::from_iter(found.by_ref().take(index));
            let (.., exact) = found.next().expect("its position was just found");
            let device = Self::from_found(backend, index, exact, bits_by_variable())?;
            return Ok(device.explained(&[], &inexact));
        }

        let (mut reasons, mut inexact) = (Vec::new(), Vec::new());
        for backend in Backend::ALL.into_iter().filter(|&backend| backend::enabled(backend)) {
            let found = unless_missing(backend::find(backend), &mut reasons)?.unwrap_or_default();
            let index = index.or_else(|| gpu_of_rank(&found, local_rank));
            // A number that was asked for counts within the first backend that has any device.
            if let Some(index) = index.filter(|_| !found.is_empty()) {
                return Ok(Self::among(found, backend, index, bits_by_variable())?
                    .explained(&reasons, &[]));
            }
            for (index, found) in found.into_iter().enumerate() {
                if !found.is_exact {
                    inexact.push((backend, index, found));
                    continue;
                }
                let opened = Self::from_found(backend, index, found, bits_by_variable());
                if let Some(device) = unless_missing(opened, &mut reasons)? {
                    return Ok(device.explained(&reasons, &inexact));
                }
            }
        }
        for (backend, index, found) in inexact {
            let opened = Self::from_found(backend, index, found, bits_by_variable());
            if let Some(device) = unless_missing(opened, &mut reasons)? {
                return Ok(device.explained(&reasons, &[]));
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

    /// Says on standard error why the devices ahead of this one were passed over.
    fn explained(
        self: Arc<Self>,
        reasons: &[String],
        inexact: &[(Backend, usize, Found)],
    ) -> Arc<Self> {
        let inexact = inexact.iter().map(|(backend, index, Found { name, .. })| {
            format!(
                "{backend} {index} ({name}) cannot give the same bits as other devices; to use it \
                 anyway, set DX_INEXACT=1 DX_BACKEND={backend} DX_DEVICE={index}"
            )
        });
        for reason in reasons.iter().cloned().chain(inexact) {
            eprintln!("dx: using {}, because {reason}", self.context);
        }
        self
    }
}

/// The index of a rank's GPU among those that give dx's bits. The first rank, like a lone process,
/// gets `None` and so the usual choice.
fn gpu_of_rank(found: &[Found], local_rank: usize) -> Option<usize> {
    let gpus = Vec::from_iter((0..found.len()).filter(|&i| found[i].gpu && found[i].is_exact));
    match local_rank.checked_rem(gpus.len())? {
        0 => None,
        position => Some(gpus[position]),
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

#[cfg(test)]
mod tests {
    use super::*;

    fn device(gpu: bool, is_exact: bool) -> Found {
        Found { name: String::new(), gpu, is_exact, open: Box::new(|_| unreachable!()) }
    }

    #[test]
    fn ranks_take_turns_over_the_exact_gpus() {
        let found = [(true, true), (true, false), (true, true), (true, true), (false, true)]
            .map(|(gpu, is_exact)| device(gpu, is_exact));
        let chosen = [0, 1, 2, 3, 4].map(|rank| gpu_of_rank(&found, rank));
        assert_eq!(chosen, [None, Some(2), Some(3), None, Some(2)]);
        assert_eq!(gpu_of_rank(&found[4..], 1), None);
    }
}
