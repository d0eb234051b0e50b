//! The description of a device that `devices` and `doctor` print.

use std::fmt;

use bytesize::ByteSize;
use dx_runtime::Device;
use serde::Serialize;

/// An element of `devices` in the JSON, whose fields stay as they are in later releases.
#[derive(Serialize)]
pub struct Description {
    pub backend: String,
    pub index: usize,
    pub name: String,
    pub gpu: bool,
    pub vendor: Option<String>,
    pub driver_version: Option<String>,
    pub opencl_version: Option<String>,
    pub compute_capability: Option<String>,
    pub compute_units: usize,
    pub memory_bytes: Option<usize>,
    pub f64: bool,
    pub atomics64: bool,
    pub rounds_exactly: bool,
    /// Why dx cannot use it, and the fix.
    pub problem: Option<String>,
}

impl Description {
    pub fn of(device: &Device) -> Self {
        let info = device.info();
        Self {
            backend: device.backend().to_string(),
            index: device.index(),
            name: info.name.clone(),
            gpu: device.is_gpu(),
            vendor: info.vendor.clone(),
            driver_version: info.driver_version.clone(),
            opencl_version: info.opencl_version.map(|version| version.to_string()),
            compute_capability: info.compute_capability.map(|version| version.to_string()),
            compute_units: info.compute_units,
            memory_bytes: info.memory_bytes,
            f64: info.f64,
            atomics64: info.atomics64,
            rounds_exactly: info.rounds_exactly,
            problem: None,
        }
    }

    /// As in `132 compute units, 79.2 GiB, compute capability 9.0`.
    pub fn facts(&self) -> String {
        let facts = [
            Some(format!("{} compute units", self.compute_units)),
            self.memory_bytes.map(|bytes| ByteSize::b(bytes as u64).to_string()),
            self.compute_capability.as_ref().map(|version| format!("compute capability {version}")),
            (!self.f64).then(|| "no f64".into()),
            (!self.atomics64).then(|| "no 64-bit atomics".into()),
            (!self.rounds_exactly).then(|| "inexact f32".into()),
        ];
        facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    /// As in `CUDA 13.0`.
    pub fn driver(&self) -> String {
        let version = self.driver_version.as_deref().unwrap_or_default();
        match &self.opencl_version {
            Some(opencl) => format!("OpenCL {opencl} (version {version})"),
            None => format!("CUDA {version}"),
        }
    }
}

/// As a `Device` shows itself.
impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ({})", self.backend, self.index, self.name)
    }
}
