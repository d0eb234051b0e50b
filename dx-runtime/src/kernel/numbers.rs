//! The number by which a panic names its kernel, and a device finds a compiled-in one.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex, OnceLock};

use dx_std::__private::Instance;

use super::code::Code;
use super::loaded::Loaded;
use crate::lock;

/// Number `n` is at `n - 1`.
static NAMES: Mutex<Vec<Arc<str>>> = Mutex::new(Vec::new());

#[inline]
fn of_instance(instance: &'static Instance) -> usize {
    if instance.number.load(Acquire) == 0 {
        let mut names = lock(&NAMES);
        if instance.number.load(Acquire) == 0 {
            names.push(instance.path.into());
            instance.number.store(names.len(), Release);
        }
    }
    instance.number.load(Acquire)
}

/// For a module's kernel. Loading it again and again takes no more numbers.
#[cfg(any(dx_cuda, dx_opencl))]
pub fn of_name(name: &Arc<str>) -> usize {
    static KNOWN: Mutex<std::collections::BTreeMap<Arc<str>, usize>> =
        Mutex::new(std::collections::BTreeMap::new());
    *lock(&KNOWN).entry(name.clone()).or_insert_with(|| {
        let mut names = lock(&NAMES);
        names.push(name.clone());
        names.len()
    })
}

#[cfg(any(dx_cuda, dx_opencl))]
pub fn name(number: usize) -> Option<Arc<str>> {
    lock(&NAMES).get(number.checked_sub(1)?).cloned()
}

/// Page `p` has the kernels numbered from `2^p`. Pages never move, so a launch takes no lock.
pub(crate) struct Kernels([OnceLock<Page>; usize::BITS as usize]);

type Page = Box<[OnceLock<Arc<Loaded>>]>;

impl Kernels {
    pub fn new() -> Self {
        Self([const { OnceLock::new() }; _])
    }

    #[inline]
    pub fn get(&self, instance: &'static Instance) -> &Arc<Loaded> {
        let number = of_instance(instance);
        let page = number.ilog2() as usize;
        let empty = || (0..1 << page).map(|_| OnceLock::new()).collect();
        let kernel = &self.0[page].get_or_init(empty)[number - (1 << page)];
        kernel.get_or_init(|| Loaded::new(Code::compiled(instance), number))
    }
}
