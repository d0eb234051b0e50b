//! Reading a kernel's PTX, and planning its specialisation for a kind of launch.

use std::sync::OnceLock;

use dx_ptx::{KernelInfo, Launch, LaunchKind, Module, Plan};

use super::{Code, GuardSet, Source, Specialisation};
use crate::driver::ParameterBuffer;
use crate::types::shape::{Shape, axes};
use crate::{Error, ErrorKind, Result};

/// The [`Plan`] of one kernel for one kind of launch, which is made at its first use. Every call
/// passes that same kernel and kind.
#[derive(Default)]
pub struct LazyPlan(OnceLock<Result<Box<(KernelInfo, Plan)>>>);

impl LazyPlan {
    pub fn get(
        &self,
        kernel: &Code,
        specialisation: Specialisation,
    ) -> Result<&(KernelInfo, Plan)> {
        let Specialisation { axes, single, unit_strides, .. } = specialisation;
        let planned = self.0.get_or_init(|| {
            let (mut info, module) = read(kernel)?;
            info.registers = kernel.register_cap.or(info.registers);
            let plan = Plan::new(module, LaunchKind { axes, single, unit_strides });
            Ok(Box::new((info, plan.map_err(|error| Error::new(ErrorKind::Build, error))?)))
        });
        planned.as_deref().map_err(Error::clone)
    }

    /// The guards that hold in a launch. If the kernel cannot be read, loading it says why.
    pub fn evaluate(
        &self,
        kernel: &Code,
        specialisation: Specialisation,
        shape: &Shape,
        parameters: ParameterBuffer<'_>,
    ) -> GuardSet {
        let Ok((_, plan)) = self.get(kernel, specialisation) else { return 0 };
        // SAFETY: every byte is written, and on a GPU backend an address is only a number.
        let parameters = unsafe { parameters.words().assume_init_ref() };
        plan.evaluate(&Launch { parameters, grid: axes(shape.grid), block: axes(shape.block) })
    }
}

/// The kernel's module, in the form that dx's own have.
fn read(kernel: &Code) -> Result<(KernelInfo, Module)> {
    match &kernel.source {
        Source::Compiled(instance) => super::embedded::module(instance),
        Source::File(file, index) => {
            let info = &file.kernels()[*index];
            let module = file.module(info);
            Ok((info.clone(), module.map_err(|error| Error::new(ErrorKind::InvalidModule, error))?))
        }
        Source::Foreign(ptx, index, buffers) => {
            let adopted = dx_ptx::foreign::adopt(&ptx.text, &ptx.entries[*index].name, buffers);
            adopted.map_err(|error| match error {
                // The caller names the kernel.
                dx_ptx::Error::Refused { function: None, location: None, reason, .. } => {
                    Error::new(ErrorKind::Unsupported, reason)
                }
                _ => Error::new(ErrorKind::Unsupported, error),
            })
        }
    }
}
