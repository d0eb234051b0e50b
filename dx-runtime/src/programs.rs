//! The kernels that a device has loaded, found by number.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, OnceLock};

use dx_std::__private::{Handle, Instance};

use crate::backend::{Driver, Program};
use crate::error::fail;
use crate::variant::Variant;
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

/// Page `p` has the kernels numbered from `2^p`. Pages never move, so a launch takes no lock.
pub(crate) struct Programs([OnceLock<Box<[Variants]>>; usize::BITS as usize]);

type Variants = [Slot; Variant::COUNT];

/// Loading takes its own lock, so that a slow build holds up no other kernel.
#[derive(Default)]
pub(crate) struct Slot {
    loading: Mutex<()>,
    program: OnceLock<Box<dyn Program>>,
}

impl Programs {
    pub fn new() -> Self {
        Self([const { OnceLock::new() }; _])
    }

    #[inline]
    pub fn slot(&self, number: usize, variant: Variant) -> &Slot {
        let page = number.ilog2() as usize;
        let empty = || (0..1 << page).map(|_| Variants::default()).collect();
        &self.0[page].get_or_init(empty)[number - (1 << page)][variant.number()]
    }
}

impl Slot {
    pub fn is_loaded(&self) -> bool {
        self.program.get().is_some()
    }

    pub fn load(
        &self,
        driver: &dyn Driver,
        instance: &'static Instance,
        variant: Variant,
    ) -> Result<&dyn Program> {
        if let Some(program) = self.program.get() {
            return Ok(&**program);
        }
        let _loading = lock(&self.loading);
        Ok(&**match self.program.get() {
            Some(program) => program,
            None => {
                let program = driver.load(instance, variant)?;
                self.program.get_or_init(|| program)
            }
        })
    }
}
