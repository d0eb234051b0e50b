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
}

impl Groups {
    pub const NONE: Self = Self::all(None);
    pub const KERNEL: Self = Self::all(Some(Group::Kernel));
    pub const OTHER: Self = Self::all(Some(Group::Other));
    /// A kernel with a barrier has no target on the CPU backend.
    pub const BARRIER: Self = Self { cpu: Some(Group::Other), ..Self::KERNEL };
    pub const CPU_OTHER: Self = Self { cpu: Some(Group::Other), ..Self::NONE };

    const fn all(group: Option<Group>) -> Self {
        Self { cuda: group, opencl_gpu: group, opencl_cpu: group, cpu: group }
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
            let (start, device) = (Instant::now(), target.queue.device());
            match time(target).and_then(|times| self.describe(group, name, target, times)) {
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

    fn describe(&self, group: Group, name: &str, target: &Target, times: Times) -> Result<Row> {
        let device = target.queue.device();
        let alike = self.targets.iter().map(|target| target.queue.device());
        let alike = alike.filter(|d| (d.backend(), d.name()) == (device.backend(), device.name()));
        let label = match alike.take_while(|&other| other != device).count() {
            0 => device.name().to_owned(),
            earlier => format!("{} #{}", device.name(), earlier + 1),
        };
        let on_cuda = || {
            let row = self.rows.iter().find(|row| (&*row.name, &row.device) == (name, &label));
            row.map(|row| row.peer_ms)
        };
        let peer_ms = times.peer_ms.or_else(on_cuda);
        let peer_ms = peer_ms.context("its peer is timed on CUDA, which has not run this row")?;
        let (name, backend) = (name.to_owned(), device.backend().to_string());
        Ok(Row {
            group,
            name,
            backend,
            device: label,
            dx_ms: times.dx_ms,
            peer: times.peer,
            peer_ms,
        })
    }
}
