//! An open device.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, Mutex};

use crate::backend::{self, Driver, Found};
use crate::error::fail;
use crate::programs::Programs;
use crate::{DeviceInfo, Error, ErrorKind, Queue, Result};

/// A way to run kernels. Each is behind the feature of its name.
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

/// An open device, which owns buffers and queues.
///
/// Clones are the same device. Opening the same hardware again gives another, which cannot use
/// this one's buffers.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    backend: Backend,
    index: usize,
    name: String,
    gpu: bool,
    pub programs: Programs,
    /// Held from ordering a piece of work until it is queued, so that no other slips between.
    pub submitting: Mutex<()>,
    pub driver: Box<dyn Driver>,
}

impl Device {
    /// Opens every device of every backend that is turned on: CUDA's, then OpenCL's, then the CPU.
    ///
    /// A backend without a driver adds none; [`Device::open`] says why. A device that dx cannot use
    /// is left out with a note on standard error.
    pub fn all() -> Result<Vec<Self>> {
        let mut devices = Vec::new();
        for backend in Backend::ALL {
            match backend::find(backend) {
                Ok(found) => {
                    for (index, found) in found.into_iter().enumerate() {
                        match Self::from_found(backend, index, found) {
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

    /// Opens device number `index` of a backend. OpenCL numbers its GPUs first.
    pub fn open(backend: Backend, index: usize) -> Result<Self> {
        let mut found = backend::find(backend)?;
        if index >= found.len() {
            let names = found.iter().enumerate().map(|(i, found)| format!("{i} ({})", found.name));
            let names = names.collect::<Vec<_>>().join(", ");
            fail!(NoDevice, "there is no {backend} device {index}; choose from {names}");
        }
        Self::from_found(backend, index, found.swap_remove(index))
    }

    fn from_found(backend: Backend, index: usize, found: Found) -> Result<Self> {
        let Found { name, gpu, open } = found;
        let driver = open().map_err(|error| error.during(format_args!("cannot open {name}")))?;
        let (programs, submitting) = (Programs::new(), Mutex::new(()));
        Ok(Self(Arc::new(Inner { backend, index, name, gpu, programs, submitting, driver })))
    }

    /// Some drivers find out that memory is short only when it is first written.
    pub(crate) fn not_allocated(&self, error: Error, bytes: usize) -> Error {
        error.during(format_args!("cannot allocate {bytes} bytes on {self}"))
    }

    /// Makes a new queue.
    pub fn queue(&self) -> Result<Queue> {
        Queue::new(self)
    }

    /// The backend that drives it.
    pub fn backend(&self) -> Backend {
        self.0.backend
    }

    /// Its number for [`Device::open`] and `DX_DEVICE`.
    pub fn index(&self) -> usize {
        self.0.index
    }

    /// The name that its driver gives.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What it is like.
    pub fn info(&self) -> &DeviceInfo {
        self.0.driver.info()
    }

    /// Whether it is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.0.gpu
    }
}

/// Equal to its clones only.
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

/// The backend, the number and the name, as in `cuda 0 (NVIDIA H100)`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} {} ({})", self.backend(), self.index(), self.name()))
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
