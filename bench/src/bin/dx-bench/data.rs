//! Random inputs, made on all cores and only when a row first needs them.

use std::sync::LazyLock;

use dx_runtime::Pod;
use fastrand::Rng;
use rayon::prelude::*;

use crate::check;

/// Data that is made on first use. Force it, as an upload does, before a parallel loop reads it,
/// since making it needs rayon's threads too.
pub type Lazy<'a, T> = LazyLock<Vec<T>, Box<dyn FnOnce() -> Vec<T> + Send + 'a>>;

pub fn lazy<'a, T>(make: impl FnOnce() -> Vec<T> + Send + 'a) -> Lazy<'a, T> {
    LazyLock::new(Box::new(make))
}

/// `len` elements, which depend on the seed alone.
pub fn random<'a, T: Send>(
    len: usize,
    seed: u64,
    make: impl Fn(&mut Rng) -> T + Send + Sync + 'a,
) -> Lazy<'a, T> {
    // A forked generator shares no run of numbers with its neighbours.
    let generator = move |i: usize| Rng::with_seed(seed << 40 | i as u64).fork();
    lazy(move || (0..len).into_par_iter().map(|i| make(&mut generator(i))).collect())
}

/// A random float in -1..1.
pub fn signed(rng: &mut Rng) -> f32 {
    2.0 * rng.f32() - 1.0
}

/// Host memory for results, filled in parallel. One thread would take longer over its page faults
/// than the download does.
pub fn poisoned<T: Pod + Send>(len: usize) -> Vec<T> {
    (0..len).into_par_iter().map(|_| check::poison()).collect()
}
