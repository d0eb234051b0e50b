//! Launching a probe's kernel on any kind of device.

use anyhow::{Result, bail};
use dx_ptx::File;
use dx_runtime::{Backend, Device, Function, Launch, Module, Queue};
use dx_std::Pod;

use super::{Probe, inputs};
use crate::machine::job::{Extra, Job, Panic};
use crate::machine::{Found, Handle, nvidia};

/// [`cargo_dx::probes`] as PTX. Run `cargo-dx/store-probes.sh` to make it again.
const PTX: &str = include_str!("probes.ptx");

/// A device that is ready to run probes.
pub enum Target<'a> {
    Cpu(&'a Device, Queue),
    OpenCl(Module, Queue),
    Nvidia(nvidia::Context, Box<File>),
}

impl<'a> Target<'a> {
    pub fn of(found: &'a Found) -> Result<Self> {
        Ok(match &found.handle {
            Handle::Nvidia(gpu) => Self::Nvidia(gpu.context()?, File::read(PTX.as_bytes())?.into()),
            Handle::Runtime(device) if device.backend() == Backend::Cpu => {
                Self::Cpu(device, device.queue()?)
            }
            Handle::Runtime(device) => {
                Self::OpenCl(Module::from_bytes(device, PTX)?, device.queue()?)
            }
        })
    }
}

/// Runs one probe's kernel on one device.
pub struct Runner<'a> {
    pub target: &'a Target<'a>,
    pub probe: &'a Probe,
    /// The size of a block.
    pub threads: usize,
}

impl Runner<'_> {
    /// Gives the thread that panicked, if one did.
    pub fn run_to_panic<I: Pod, O: Pod>(&self, job: Job<'_, I, O>) -> Result<Option<Panic>> {
        match self.target {
            Target::Cpu(device, queue) => call(queue, &(self.probe.native)(device)?, job),
            Target::OpenCl(module, queue) => call(queue, &module.function(self.probe.name)?, job),
            Target::Nvidia(context, file) => context.run(file, self.probe.name, job),
        }
    }

    /// Runs a kernel that must not panic.
    pub fn run<I: Pod, O: Pod>(&self, job: Job<'_, I, O>) -> Result<()> {
        match self.run_to_panic(job)? {
            Some(report) => bail!("it reported {report}, and should not have"),
            None => Ok(()),
        }
    }

    /// Gives the outputs of a kernel that has one for each input. They start as zeros.
    pub fn map<I: Pod, O: Pod>(&self, x: &[I]) -> Result<Vec<O>> {
        let mut out = zeros(x.len());
        self.run(self.job(x, &mut out))?;
        Ok(out)
    }

    /// A launch along x with a thread for each input.
    pub fn job<'a, I, O>(&self, x: &'a [I], out: &'a mut [O]) -> Job<'a, I, O> {
        let (grid, block) = (x.len().div_ceil(self.threads).into(), self.threads.into());
        Job { grid, block, offset: [0; 3], x, out, extra: Extra::None }
    }

    /// A random word for each thread of this many blocks.
    pub fn words(&self, blocks: usize) -> Vec<u32> {
        inputs::words(blocks * self.threads)
    }
}

pub fn zeros<T: Pod>(len: usize) -> Vec<T> {
    // SAFETY: any bits are a valid `Pod`.
    vec![unsafe { std::mem::zeroed() }; len]
}

fn call<I: Pod, O: Pod>(
    queue: &Queue,
    function: &Function,
    job: Job<'_, I, O>,
) -> Result<Option<Panic>> {
    let (x, mut out) = (queue.upload(job.x)?, queue.upload(job.out)?);
    let mut counter = queue.zeros::<u32>(1)?;
    let mut call = function.new_call();
    call.set(0, &x)?.set(1, &mut out)?;
    match job.extra {
        Extra::None => &mut call,
        Extra::Settings(settings) => call.set(2, settings)?,
        Extra::Counter => call.set(2, &mut counter)?,
    };
    let [along_x, along_y, along_z] = job.offset;
    queue.call(Launch::new(job.grid, job.block).offset(along_x, along_y, along_z), &mut call)?;
    drop(call);

    let mut report = None;
    if let Err(error) = queue.wait() {
        let Some(panic) = error.panic() else { return Err(error.into()) };
        let message = panic.message.clone().unwrap_or_default();
        report = Some(Panic { block: panic.block, thread: panic.thread, message });
    }
    job.out.copy_from_slice(&queue.download(&out)?);
    Ok(report)
}
