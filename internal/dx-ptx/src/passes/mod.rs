//! The passes, one to a file, in a folder for each job.
//!
//! [`pipeline`](crate::pipeline) lists them, and has their order.

pub mod foreign;
pub mod launch;
pub mod lower;
pub mod opencl;
pub mod optimise;
pub mod refuse;
pub mod workarounds;

use crate::Arch;
use crate::ir::Module;

impl Module {
    /// Gives its kernels this limit on a thread's registers, in place of any of their own.
    pub(crate) fn cap_registers(&mut self, limit: u32) {
        for function in &mut self.functions {
            let Some(kernel) = &mut function.kernel else { continue };
            kernel.registers = Some(limit);
            function.directives.retain(|(name, _)| name != ".maxnreg");
            function.directives.push((".maxnreg".to_owned(), vec![limit.into()]));
        }
    }

    /// Sets the module's `.target` and `.version` to those of `arch`.
    pub fn retarget(&mut self, arch: Arch) {
        (self.target, self.version) = (arch.name.to_owned(), arch.isa.to_owned());
    }

    /// The module's `.target`, if dx knows that target.
    pub fn arch(&self) -> Option<Arch> {
        Arch::named(&self.target)
    }
}
