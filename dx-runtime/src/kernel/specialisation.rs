//! Choosing the specialisation of a kernel that suits a launch.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use dx_std::Dim3;

use super::arguments::Arguments;
use super::launch::Launch;
use super::splits::SizedParameters;
use crate::driver::code::{Code, Specialisation};
use crate::types::shape::{Shape, count};

/// A smaller launch takes only the time of starting it, to which evaluating guards would add.
const MIN_THREADS_FOR_GUARDS: usize = 1 << 15;
static SPECIALISE_EVERY_LAUNCH: AtomicBool = AtomicBool::new(false);

/// Lets tests, whose launches are small, run the specialisations that large ones get.
pub fn specialise_every_launch(every: bool) {
    SPECIALISE_EVERY_LAUNCH.store(every, Relaxed);
}

/// The number of axes along which the launch's grid or block extends.
#[inline]
pub fn axes_of(launch: &Launch, kernel: &Code) -> usize {
    let threads = launch.least_threads();
    let block = kernel.block.unwrap_or(Dim3::new(1, 1, 1));
    match (threads.y.max(block.y), threads.z.max(block.z)) {
        (_, 2..) => 3,
        (2.., _) => 2,
        _ => 1,
    }
}

/// The specialisation for a launch's kind, with no guards.
#[inline]
pub fn for_kind_of(
    launch: &Launch,
    kernel: &Code,
    sized: &SizedParameters,
    arguments: &Arguments<'_>,
) -> Specialisation {
    Specialisation {
        axes: axes_of(launch, kernel),
        single: sized.is_single(launch, kernel, arguments),
        unit_strides: sized.has_unit_strides(arguments),
        guards: 0,
    }
}

#[inline]
pub fn are_guards_worthwhile(shape: &Shape) -> bool {
    count(shape.grid) * count(shape.block) >= MIN_THREADS_FOR_GUARDS
        || SPECIALISE_EVERY_LAUNCH.load(Relaxed)
}
