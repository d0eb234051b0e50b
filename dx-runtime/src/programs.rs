//! The kernels that a device has loaded, found by number.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, OnceLock};

use dx_std::__private::{Handle, Instance};

use crate::arguments::Arguments;
use crate::backend::{self, Driver, Program, Prover, Shape};
use crate::error::fail;
use crate::variant::{Proven, Variant};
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

/// Each costs a build. Past them, a launch gets the best build whose claims it proves too.
const PROVEN_BUILDS: usize = 6;

/// The builds of one variant of a kernel.
#[derive(Default)]
pub(crate) struct Slot {
    /// Loading takes its own lock, so that a slow build holds up no other kernel.
    loading: Mutex<()>,
    prover: OnceLock<Option<Prover>>,
    plain: OnceLock<Box<dyn Program>>,
    proven: [OnceLock<(Proven, Box<dyn Program>)>; PROVEN_BUILDS],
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
    /// What holds in this launch. If the kernel cannot be read, loading it says why.
    pub fn prove(
        &self,
        kernel: &Instance,
        variant: Variant,
        shape: &Shape,
        arguments: &Arguments<'_>,
    ) -> Proven {
        let prover = self.prover.get_or_init(|| backend::prover(kernel, variant));
        prover.as_ref().map_or(0, |prove| prove(shape, arguments))
    }

    #[inline]
    pub fn load(
        &self,
        driver: &dyn Driver,
        kernel: &'static Instance,
        variant: Variant,
    ) -> Result<&dyn Program> {
        self.find(variant.proven).map_or_else(|| self.build(driver, kernel, variant), Ok)
    }

    #[inline]
    fn find(&self, proven: Proven) -> Option<&dyn Program> {
        let mut builds = self.proven.iter().map_while(OnceLock::get);
        let build = match proven {
            0 => None,
            _ if self.is_full() => {
                let sound = builds.filter(|(claims, _)| claims & !proven == 0);
                sound.max_by_key(|(claims, _)| claims.count_ones())
            }
            _ => Some(builds.find(|(claims, _)| *claims == proven)?),
        };
        Some(&**build.map(|(_, program)| program).or(self.plain.get())?)
    }

    fn is_full(&self) -> bool {
        self.proven[PROVEN_BUILDS - 1].get().is_some()
    }

    #[cold]
    fn build(
        &self,
        driver: &dyn Driver,
        kernel: &'static Instance,
        variant: Variant,
    ) -> Result<&dyn Program> {
        let _loading = lock(&self.loading);
        if let Some(program) = self.find(variant.proven) {
            return Ok(program);
        }
        let free = self.proven.iter().find(|build| build.get().is_none());
        Ok(&**match free.filter(|_| variant.proven != 0) {
            Some(free) => {
                let program = driver.load(kernel, variant)?;
                &free.get_or_init(|| (variant.proven, program)).1
            }
            None => {
                let program = driver.load(kernel, Variant { proven: 0, ..variant })?;
                self.plain.get_or_init(|| program)
            }
        })
    }
}
