//! Choosing the specialisation of a kernel that suits a launch.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use dx_abi::{Kind, Window};
use dx_std::Dim3;

use super::arguments::Arguments;
use super::launch::Launch;
use crate::driver::code::{Code, Specialisation};
use crate::types::shape::{Shape, count};

/// A smaller launch takes only the time of starting it, to which evaluating guards would add.
const MIN_THREADS_FOR_GUARDS: usize = 1 << 15;
static SPECIALISE_EVERY_LAUNCH: AtomicBool = AtomicBool::new(false);

/// Lets tests, whose launches are small, run the specialisations that large ones get.
pub fn specialise_every_launch(every: bool) {
    SPECIALISE_EVERY_LAUNCH.store(every, Relaxed);
}

/// The specialisation for a launch's kind, with no guards.
#[inline]
pub fn for_kind_of(launch: &Launch, kernel: &Code, arguments: &Arguments<'_>) -> Specialisation {
    let threads = launch.least_threads();
    let block = kernel.block.unwrap_or(Dim3::new(1, 1, 1));
    let axes = match (threads.y.max(block.y), threads.z.max(block.z)) {
        (_, 2..) => 3,
        (2.., _) => 2,
        _ => 1,
    };
    let mut single = None;
    for slot in kernel.slots.iter().filter(|it| matches!(it.kind, Kind::Split | Kind::Split2)) {
        let rest = arguments.words()[usize::from(slot.offset) / 8 + 1..].as_ptr();
        let fits = if slot.kind == Kind::Split {
            // SAFETY: the length follows the address.
            count(threads) >= unsafe { rest.cast::<usize>().read() }
        } else {
            // SAFETY: the window follows the address.
            let Window { xs, ys, .. } = unsafe { rest.cast::<Window>().read() };
            xs[1] - xs[0] <= threads.x && ys[1] - ys[0] <= threads.y.saturating_mul(threads.z)
        };
        single = Some(fits && single != Some(false));
    }
    let single = single == Some(true);
    Specialisation { axes, single, guards: 0 }
}

#[inline]
pub fn are_guards_worthwhile(shape: &Shape) -> bool {
    count(shape.grid) * count(shape.block) >= MIN_THREADS_FOR_GUARDS
        || SPECIALISE_EVERY_LAUNCH.load(Relaxed)
}
