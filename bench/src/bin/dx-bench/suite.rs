//! Running a row on each device that it applies to.

use std::time::Instant;

use anyhow::{Context, Result};
use dx_examples::hologram::Point;
use dx_runtime::Backend;

use crate::race::Times;
use crate::report::{Group, Row};
use crate::target::Target;

/// How large the data is. Devices of one scale share it.
#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    Gpu,
    Cpu,
    Quick,
}

impl Scale {
    /// Chooses among the values for a GPU, a CPU and `--quick`, in that order.
    pub fn pick<T>(self, [gpu, cpu, quick]: [T; 3]) -> T {
        match self {
            Self::Gpu => gpu,
            Self::Cpu => cpu,
            Self::Quick => quick,
        }
    }
}

/// A row's group on each kind of device, or `None` where it does not run.
#[derive(Clone, Copy)]
pub struct Groups {
    pub cuda: Option<Group>,
    pub opencl_gpu: Option<Group>,
    pub opencl_cpu: Option<Group>,
    pub cpu: Option<Group>,
    /// Whether OpenCL has no peer of its own, and reuses the time of CUDA's on the same GPU.
    pub borrows_peer: bool,
}

impl Groups {
    pub const NONE: Self = Self::all(None);
    pub const KERNEL: Self = Self::all(Some(Group::Kernel));
    pub const OTHER: Self = Self::all(Some(Group::Other));
    /// A kernel with a barrier has no target on the CPU backend.
    pub const BARRIER: Self = Self { cpu: Some(Group::Other), ..Self::KERNEL };
    pub const CPU_OTHER: Self = Self { cpu: Some(Group::Other), ..Self::NONE };

    const fn all(group: Option<Group>) -> Self {
        Self { cuda: group, opencl_gpu: group, opencl_cpu: group, cpu: group, borrows_peer: false }
    }

    fn on(self, target: &Target) -> Option<Group> {
        let device = target.queue.device();
        match device.backend() {
            Backend::Cuda => self.cuda,
            Backend::OpenCl if device.is_gpu() => self.opencl_gpu,
            Backend::OpenCl => self.opencl_cpu,
            _ => self.cpu,
        }
    }
}

/// The devices of one scale, and where their rows go.
pub struct Suite<'a> {
    pub targets: Vec<Target>,
    pub scale: Scale,
    pub filters: &'a [String],
    /// The cloud that `--ply` named.
    pub points: Option<&'a [Point]>,
    pub rows: &'a mut Vec<Row>,
    pub failures: &'a mut usize,
}

impl Suite<'_> {
    /// Calls `time` for each device that has this row. A failure is shown and counted.
    pub fn row(&mut self, name: &str, groups: Groups, time: impl Fn(&Target) -> Result<Times>) {
        for target in &self.targets {
            let Some(group) = groups.on(target).filter(|&group| self.wants(group, name)) else {
                continue;
            };
            let (start, device, label) =
                (Instant::now(), target.queue.device(), self.label(target));
            let on_cuda = self.rows.iter().find(|row| (&*row.name, &row.device) == (name, &label));
            let on_cuda = on_cuda.map(|row| row.peer_ms);
            if groups.borrows_peer && device.backend() == Backend::OpenCl && on_cuda.is_none() {
                continue;
            }
            let row = time(target).and_then(|Times { dx_ms, peer, peer_ms, first_launch_ms }| {
                let peer_ms = peer_ms.or(on_cuda).context("the peer has not run")?;
                let first_launch_ms = first_launch_ms.filter(|_| group == Group::Plain);
                let (name, backend) = (name.to_owned(), device.backend().to_string());
                Ok(Row {
                    group,
                    name,
                    backend,
                    device: label,
                    dx_ms,
                    peer,
                    peer_ms,
                    first_launch_ms,
                })
            });
            match row {
                Ok(row) => {
                    let (ratio, took) = (row.ratio(), start.elapsed().as_secs_f64());
                    eprintln!(
                        "{name} on {} {}: {ratio:.2} [{took:.1} s]",
                        row.backend,
                        device.index()
                    );
                    self.rows.push(row);
                }
                Err(error) => {
                    eprintln!("FAILED: {name} on {device}: {error:#}");
                    *self.failures += 1;
                    // Whatever else the row left in the queue is not the next row's fault.
                    let _ = target.queue.wait();
                }
            }
        }
    }

    fn wants(&self, group: Group, name: &str) -> bool {
        let matches = |filter: &String| filter == group.name() || name.contains(filter);
        self.filters.is_empty() || self.filters.iter().any(matches)
    }

    /// The device's name, with a number if an earlier one of its backend has the same.
    fn label(&self, target: &Target) -> String {
        let device = target.queue.device();
        let alike = self.targets.iter().map(|target| target.queue.device());
        let alike = alike.filter(|d| (d.backend(), d.name()) == (device.backend(), device.name()));
        match alike.take_while(|&other| other != device).count() {
            0 => device.name().to_owned(),
            earlier => format!("{} #{}", device.name(), earlier + 1),
        }
    }
}
