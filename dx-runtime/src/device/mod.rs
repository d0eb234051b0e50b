//! Opening a device, which owns a context, its queues and its kernels.

mod choose;

use std::sync::Arc;

use crate::driver::{Bits, Found};
use crate::error::{Doing, fail};
use crate::kernel::table::Kernels;
use crate::memory::context::Context;
use crate::queue::QueueSet;
use crate::support::is_switched_on;
use crate::{Backend, ErrorKind, Operation, Result, backend};

/// The state behind a [`Device`](crate::Device).
pub struct DeviceCore {
    pub kernels: Kernels,
    pub queues: QueueSet,
    pub context: Arc<Context>,
}

impl DeviceCore {
    /// Opens every device that dx can use.
    pub fn all() -> Result<Vec<Arc<Self>>> {
        let mut devices = Vec::new();
        for backend in Backend::ALL {
            match backend::find(backend) {
                Ok(found) => {
                    for (index, found) in found.into_iter().enumerate() {
                        match Self::from_found(backend, index, found, bits_by_variable()) {
                            Err(error) if error.kind() == ErrorKind::NoDevice => {
                                eprintln!("dx: {error}")
                            }
                            opened => devices.push(opened?),
                        }
                    }
                }
                Err(error) if error.kind() == ErrorKind::NoDevice => {}
                Err(error) => return Err(error),
            }
        }
        Ok(devices)
    }

    pub fn open(backend: Backend, index: usize, bits: Bits) -> Result<Arc<Self>> {
        Self::among(backend::find(backend)?, backend, index, bits)
    }

    /// Opens number `index` of a backend's devices.
    fn among(
        mut found: Vec<Found>,
        backend: Backend,
        index: usize,
        bits: Bits,
    ) -> Result<Arc<Self>> {
        if index >= found.len() {
            let names = found.iter().enumerate().map(|(i, found)| format!("{i} ({})", found.name));
            let names = names.collect::<Vec<_>>().join(", ");
            fail!(NoDevice, "there is no {backend} device {index}; choose from {names}");
        }
        Self::from_found(backend, index, found.swap_remove(index), bits)
    }

    fn from_found(backend: Backend, index: usize, found: Found, bits: Bits) -> Result<Arc<Self>> {
        let Found { name, gpu, open, .. } = found;
        let driver = open(bits).map_err(|error| error.during(format_args!("cannot open {name}")));
        let context = Context::new(backend, index, gpu, driver.doing(Operation::Open)?);
        Ok(Arc::new(Self { kernels: Kernels::new(), queues: QueueSet::default(), context }))
    }
}

/// What `DX_INEXACT` allows.
pub fn bits_by_variable() -> Bits {
    if is_switched_on("DX_INEXACT") { Bits::Inexact } else { Bits::Exact }
}
