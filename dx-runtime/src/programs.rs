//! The kernels that a device has loaded, found by number.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex, OnceLock};

use dx_std::__private::{Handle, Instance};

use crate::backend::{Driver, Program};
use crate::error::fail;
use crate::{Result, lock};

/// Every kernel launched so far; number `n` is at `n - 1`.
static NUMBERED: Mutex<Vec<&'static Instance>> = Mutex::new(Vec::new());

/// The kernel's number in this process, from 1.
pub(crate) fn number(instance: &'static Instance) -> usize {
    if instance.number.load(Acquire) == 0 {
        let mut numbered = lock(&NUMBERED);
        if instance.number.load(Acquire) == 0 {
            numbered.push(instance);
            instance.number.store(numbered.len(), Release);
        }
    }
    instance.number.load(Acquire)
}

#[cfg(any(feature = "cuda", feature = "opencl"))]
pub(crate) fn numbered(number: usize) -> Option<&'static Instance> {
    lock(&NUMBERED).get(number.checked_sub(1)?).copied()
}

pub(crate) fn instance(handle: Handle) -> Result<&'static Instance> {
    match handle {
        Handle::Listed(instance) => Ok(instance),
        Handle::Unlisted { path, arguments } => {
            let arguments = arguments.find('<').map_or("", |start| &arguments[start..]);
            fail!(
                Unsupported,
                "the instance `{path}{arguments}` was not built; list its generic arguments in \
                 the kernel's `#[dx_global(...)]`"
            )
        }
    }
}

#[derive(Default)]
pub(crate) struct Programs(Mutex<Vec<Arc<Slot>>>);

/// Loading takes its own lock, so that a slow build holds up no other kernel.
#[derive(Default)]
pub(crate) struct Slot {
    loading: Mutex<()>,
    program: OnceLock<Box<dyn Program>>,
}

impl Programs {
    pub fn slot(&self, number: usize) -> Arc<Slot> {
        let mut slots = lock(&self.0);
        if slots.len() <= number {
            slots.resize_with(number + 1, Arc::default);
        }
        slots[number].clone()
    }
}

impl Slot {
    pub fn is_loaded(&self) -> bool {
        self.program.get().is_some()
    }

    pub fn load(&self, driver: &dyn Driver, instance: &'static Instance) -> Result<&dyn Program> {
        if let Some(program) = self.program.get() {
            return Ok(&**program);
        }
        let _loading = lock(&self.loading);
        Ok(&**match self.program.get() {
            Some(program) => program,
            None => {
                let program = driver.load(instance)?;
                self.program.get_or_init(|| program)
            }
        })
    }
}
