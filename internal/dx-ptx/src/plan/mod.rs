//! Specialising a kernel for a launch.
//!
//! A launch's arguments and shape bound most of a kernel's indices. A range analysis turns each
//! bounds check, and each 64-bit instruction that has a cheaper 32-bit form, into a *guard*: a
//! condition on the launch under which the check cannot fail, or the operands fit in 32 bits. The
//! host evaluates the guards, and runs a module that is rewritten for those that hold.
//!
//! A [`Plan`] owns both the module and its guards, so the guards always refer to the very code that
//! they are applied to.

mod bounds;
mod carried;
mod guards;
mod program;
mod report;
mod samples;
mod step;

use std::sync::OnceLock;

use crate::Nvidia;
use crate::analysis::block_size;
use crate::error::Result;
use crate::ir::Module;
use crate::pipeline::{Context, Pipeline};
pub(crate) use guards::Guards;
pub use report::{RangeReport, ReportedOperand};
pub use samples::Sample;
pub use step::Launch;

/// A set of one [`Plan`]'s guards, with a bit for each.
pub type GuardSet = u128;

/// What all the launches of one [`Plan`] have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchKind {
    /// The grid and the block extend along only this many axes, from 1 to 3.
    pub axes: usize,
    /// The header's word `single`: no thread has a second element of a `Split`.
    pub single: bool,
    /// The last axis of every array has a stride of 1.
    pub unit_strides: bool,
}

impl LaunchKind {
    /// Assumes nothing about the shape, and keeps the loop over a `Split`.
    pub const GENERAL: Self = Self { axes: 3, single: false, unit_strides: false };
}

/// The kind of device that a module is tuned for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    /// An OpenCL device that is a CPU.
    Cpu,
    /// A GPU, on which it pays to have more loads in flight.
    OtherGpu,
    /// A GPU whose code also passes through ptxas.
    NvidiaGpu(Nvidia),
}

/// A kernel that is specialised for one kind of launch, with its guards.
pub struct Plan {
    module: Module,
    /// Found at first use, since a program that has only small launches never needs them.
    guards: OnceLock<Guards>,
}

impl Plan {
    /// Takes a module that has one kernel. One from another compiler serves every kind of launch
    /// as it is, and has no guards.
    ///
    /// # Errors
    ///
    /// If the module breaks an invariant of the IR, or if a dump cannot be written.
    pub fn new(mut module: Module, kind: LaunchKind) -> Result<Self> {
        if !module.foreign {
            Pipeline::SPECIALISE.run(&mut module, &mut Context::for_launch(kind))?;
        }
        Ok(Self { module, guards: OnceLock::new() })
    }

    /// The guards that hold in a launch of the plan's kind. After the first call it takes a few
    /// nanoseconds for each step of the range program, and allocates nothing.
    pub fn evaluate(&self, launch: &Launch<'_>) -> GuardSet {
        if launch.has_valid_shape() { self.guards().program.run(launch) } else { 0 }
    }

    /// Whether the kernel can tell how the threads of such a launch are grouped into blocks.
    ///
    /// If it cannot, each block may be cut into equal parts with no change to its results.
    pub fn observes_block(&self) -> bool {
        block_size::is_observable(&self.module)
    }

    /// The module that a driver gets. It is right for every launch in which all of `guards` hold.
    ///
    /// `max_registers` replaces the kernel's own limit on a thread's registers.
    ///
    /// # Errors
    ///
    /// If the kernel multiplies tiles that this GPU would round differently, if the module breaks
    /// an invariant of the IR, or if a dump cannot be written.
    pub fn module(
        &self,
        guards: GuardSet,
        processor: Processor,
        max_registers: Option<u32>,
    ) -> Result<Module> {
        let mut module = self.module.clone();
        if guards != 0 {
            Pipeline::GUARDS.run(&mut module, &mut Context::for_guards(self.guards(), guards))?;
        }
        let gpu = if let Processor::NvidiaGpu(gpu) = processor { gpu } else { Nvidia::VOLTA };
        let has_whole_warps = guards != 0 && self.guards().has_whole_warps(guards);
        let context = &mut Context::for_device(gpu, has_whole_warps);
        if let Processor::NvidiaGpu(_) = processor {
            Pipeline::CONVERGE.run(&mut module, context)?;
        }
        Pipeline::FOR_DEVICE.run(&mut module, context)?;
        let pipelines: &[Pipeline<'_>] = match processor {
            Processor::Cpu => &[],
            Processor::OtherGpu => &[Pipeline::TUNE_FOR_OTHER_GPU],
            Processor::NvidiaGpu(_) => &[Pipeline::TUNE_FOR_GPU, Pipeline::AVOID_PTXAS_FAULTS],
        };
        for pipeline in pipelines {
            pipeline.run(&mut module, context)?;
        }
        if let Some(limit) = max_registers {
            module.cap_registers(limit);
        }
        Ok(module)
    }

    fn guards(&self) -> &Guards {
        self.guards.get_or_init(|| match self.module.kernels().first() {
            Some(&entry) if !self.module.foreign => Guards::of(&self.module.functions[entry]),
            _ => Guards::default(),
        })
    }
}
