//! saxpy on the CPU backend, out of the cache and in it.

use dx_bench::stream::saxpy;

use super::prelude::*;

const A: f32 = 0.4;

pub fn run(suite: &mut Suite) {
    let groups = Groups { cpu: Some(Group::Kernel), ..Groups::NONE };
    let [large, small] = [1 << 25, 1 << 17].map(|len| suite.scale.pick([len, len, 5000]));
    suite.row("saxpy", groups, |on| race(on, large));
    suite.row("saxpy in cache", Groups::CPU_OTHER, |on| race(on, small));
}

fn race(on: &Target, len: usize) -> Result<Times> {
    let [first_x, first_y] = [1, 2].map(|seed| data::random(len, seed, data::signed));
    let (x, mut y) = (on.queue.upload(&first_x)?, on.queue.upload(&first_y)?);
    on.race(BOTH, |step| match step {
        Step::Poison => Ok(on.queue.write(&mut y, &first_y)?),
        // The values do not change the time, and putting them back would change what is cached.
        Step::Restore => Ok(()),
        Step::Run(Side::Dx) => Ok(on.queue.launch(Launch::cover(len), saxpy, (A, &x, &mut y))?),
        Step::Run(Side::Peer) => {
            let x = on.host(&x)?;
            in_parts!(on.host_mut(&mut y)?, 16, |start, y| plain(A, &x[start..], y))
        }
        Step::Check(_) => {
            on.queue.wait()?;
            check::each(on.host(&y)?, |i, &y| y == first_y[i] + A * first_x[i])
        }
    })
}

#[inline(always)]
pub fn plain(a: f32, x: &[f32], y: &mut [f32]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y += a * x;
    }
}
