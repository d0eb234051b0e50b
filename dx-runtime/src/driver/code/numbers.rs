//! The number by which a panic names its kernel, and a device finds a compiled-in one.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex};

use dx_std::__private::Instance;

use crate::lock;

/// Number `n` is at `n - 1`.
static NAMES: Mutex<Vec<Arc<str>>> = Mutex::new(Vec::new());

#[inline]
pub fn of_instance(instance: &'static Instance) -> usize {
    if instance.number.load(Acquire) == 0 {
        let mut names = lock(&NAMES);
        if instance.number.load(Acquire) == 0 {
            names.push(instance.path.into());
            instance.number.store(names.len(), Release);
        }
    }
    instance.number.load(Acquire)
}

/// The number of a module's kernel. Loading it again and again takes no more numbers.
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
