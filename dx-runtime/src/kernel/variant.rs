//! Choosing the build of a kernel that suits a launch.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use dx_abi::{Kind, Window};
use dx_std::Dim3;

use super::code::Code;
use crate::Launch;
use crate::backend::Shape;
use crate::kernel::arguments::Arguments;
use crate::kernel::launch::count;

/// What is known of a launch, for a GPU backend's compiler to simplify a kernel by.
#[derive(Clone, Copy)]
pub(crate) struct Variant {
    /// Neither the grid nor the block extends along any later axis.
    pub axes: usize,
    /// There is a `Split` or a `Split2`, and no thread has a second element of any.
    pub single: bool,
    pub proven: Proven,
}

/// A bit for each bounds check and width that the launch's sizes settle: see `dx_ptx::Proof`.
pub(crate) type Proven = u128;

/// A smaller launch takes the time of starting it, to which a proof would only add.
const PROVE_FROM_THREADS: usize = 1 << 15;
static PROVE_EVERY_LAUNCH: AtomicBool = AtomicBool::new(false);

/// Lets tests, whose launches are small, run the builds that large ones get.
pub fn prove_every_launch(every: bool) {
    PROVE_EVERY_LAUNCH.store(every, Relaxed);
}

impl Variant {
    /// One, two or three axes, each `single` or not.
    pub const COUNT: usize = 6;
    /// The one that serves every launch.
    pub const ANY: Self = Self { axes: 3, single: false, proven: 0 };

    #[inline]
    pub fn of(launch: &Launch, kernel: &Code, arguments: &Arguments<'_>) -> Self {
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
        Self { axes, single, proven: 0 }
    }

    #[inline]
    pub fn is_worth_proving(shape: &Shape) -> bool {
        count(shape.grid) * count(shape.block) >= PROVE_FROM_THREADS
            || PROVE_EVERY_LAUNCH.load(Relaxed)
    }

    pub fn number(self) -> usize {
        2 * (self.axes - 1) + usize::from(self.single)
    }
}
