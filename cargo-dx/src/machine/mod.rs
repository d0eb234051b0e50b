//! The devices of this machine.

mod description;
mod job;
mod nvidia;
pub mod thorough;

use anyhow::{Context, Result, bail, ensure};
use dx_ptx::Arch;
use dx_runtime::{Backend, Device, ErrorKind, Launch, Module};

pub use description::Description;

/// [`cargo_dx::squares`], built ahead so that it runs on a machine with no Rust.
const SQUARES: &str = include_str!("squares.ptx");
/// The length of that kernel's output, which takes several blocks and does not fill the last.
const ELEMENTS: usize = 1000;

pub type Survey = [(Backend, Result<Vec<Found>, NoDevice>); 3];

pub struct Found {
    pub description: Description,
    handle: Handle,
}

enum Handle {
    Nvidia(nvidia::Gpu),
    Runtime(Device),
}

/// Why a backend has no device.
pub struct NoDevice {
    /// The cause and the fix.
    pub reason: String,
    /// Its driver or its hardware is there, so it should have had one.
    pub is_fault: bool,
}

/// Every backend, in the order that programs prefer them.
pub fn survey() -> Survey {
    let cuda = nvidia::gpus().map(|gpus| {
        let found = |(gpu, description)| Found { description, handle: Handle::Nvidia(gpu) };
        gpus.into_iter().map(found).collect()
    });
    let all = Device::all();
    let of = |backend| {
        let mut devices = all.clone().unwrap_or_default();
        devices.retain(|device| device.backend() == backend);
        if devices.is_empty() {
            devices.push(Device::open(backend, 0).map_err(|error| NoDevice {
                is_fault: error.kind() != ErrorKind::NoDevice || error.driver().is_some(),
                reason: error.to_string(),
            })?);
        }
        let found = |it| Found { description: Description::of(&it), handle: Handle::Runtime(it) };
        Ok(devices.into_iter().map(found).collect())
    };
    if let Err(error) = &all {
        eprintln!("warning: some devices are left out: {error}");
    }
    [
        (Backend::Cuda, cuda),
        (Backend::OpenCl, of(Backend::OpenCl)),
        (Backend::Cpu, of(Backend::Cpu)),
    ]
}

/// The generation of the first NVIDIA GPU.
pub fn nvidia_arch() -> Option<Arch> {
    let (_, first) = nvidia::gpus().ok()?.into_iter().next()?;
    let capability = first.compute_capability?;
    Arch::named(&format!("sm_{}", capability.replace('.', "")))
}

impl Found {
    /// Runs a kernel, and compares what it gives with plain Rust.
    pub fn run_kernel(&self) -> Result<()> {
        if let Some(problem) = &self.description.problem {
            bail!("{problem}");
        }
        let results = match &self.handle {
            Handle::Nvidia(gpu) => gpu.squares()?,
            Handle::Runtime(device) => squares(device)?,
        };
        for (i, result) in (0u32..).zip(results) {
            ensure!(
                result == i * i,
                "a kernel gave {result} for {i} squared; update the driver, and do not use the \
                 device until this passes"
            );
        }
        Ok(())
    }
}

fn squares(device: &Device) -> Result<Vec<u32>> {
    let (queue, launch) = (device.queue()?, Launch::cover(ELEMENTS));
    let mut out = queue.zeros::<u32>(ELEMENTS)?;
    if device.backend() == Backend::Cpu {
        queue.launch(launch, cargo_dx::squares, (&mut out,))?;
    } else {
        let module = Module::from_bytes(device, SQUARES.as_bytes())?;
        let mut call = module.functions().first().context("the PTX has no kernel")?.new_call();
        queue.call(launch, call.set(0, &mut out)?)?;
    }
    Ok(queue.download(&out)?)
}
