//! Reduce and scan with types and operators that are not dx-kernels' own.

use dx_kernels::Operator;
use dx_std::prelude::*;

/// The map `x -> a * x + b`, with padding. Composing two does not commute.
#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C)]
pub struct Line {
    a: u64,
    b: u16,
}

pub struct Then;

impl Operator<Line> for Then {
    const IDENTITY: Line = Line { a: 1, b: 0 };

    fn combine(f: Line, g: Line) -> Line {
        Line { a: g.a.wrapping_mul(f.a), b: (g.a as u16).wrapping_mul(f.b).wrapping_add(g.b) }
    }
}

/// A permutation, whose three bytes fill no word.
impl Operator<[u8; 3]> for Then {
    const IDENTITY: [u8; 3] = [0, 1, 2];

    fn combine(f: [u8; 3], g: [u8; 3]) -> [u8; 3] {
        f.map(|i| g[usize::from(i) % 3])
    }
}

/// The same map of four numbers, which is too large for a tile.
impl Operator<[u64; 5]> for Then {
    const IDENTITY: [u64; 5] = [1, 0, 0, 0, 0];

    fn combine(f: [u64; 5], g: [u64; 5]) -> [u64; 5] {
        core::array::from_fn(|i| {
            g[0].wrapping_mul(f[i]).wrapping_add(if i == 0 { 0 } else { g[i] })
        })
    }
}

pub struct Checked;

impl Operator<u32> for Checked {
    const IDENTITY: u32 = 0;

    fn combine(left: u32, right: u32) -> u32 {
        let Some(sum) = left.checked_add(right) else { panic!("too much") };
        sum
    }
}

dx_kernels::operator!(Checked, u32);
dx_kernels::operator!(Then, Line);
dx_kernels::operator!(Then, [u8; 3]);
dx_kernels::operator!(Then, [u64; 5]);

/// Records `has_panicked`, which a look-back scan polls while it waits for another tile.
#[dx_global]
fn witness(culprit: usize, seen: &[DxCell<u32>]) {
    assert!(dx_thread_idx_x!() != culprit);
    dx_syncthreads!();
    seen[dx_thread_idx_x!()].set(dx_std::__private::has_panicked().into());
}

#[dx_host]
mod check {
    use dx_kernels::Compiled;

    use super::*;
    use crate::harness::*;
    use crate::primitives::setup::*;

    cases![padded_struct, three_bytes, large_type, a_panic_ends_a_scan, threads_see_a_panic];

    fn agrees_with_a_fold<T: Pod + PartialEq + core::fmt::Debug>(queue: &Queue, x: &[T]) -> Check
    where
        Then: Compiled<T>,
    {
        let on_device = queue.upload(x)?;
        each_plan(queue, |primitives| {
            for range in [0..0, 0..1, 1..38, 0..x.len(), 1..x.len()] {
                let (view, mut out) = (on_device.view(range.clone())?, queue.zeros(range.len())?);
                let mut want = vec![Then::IDENTITY];
                x[range].iter().for_each(|&x| want.push(Then::combine(want[want.len() - 1], x)));
                assert_eq!(primitives.reduce(view, Then)?, want[view.len()]);
                primitives.exclusive_scan(view, &mut out, Then)?;
                same(&queue.download(&out)?, want[..view.len()].to_vec());
                primitives.inclusive_scan(view, &mut out, Then)?;
                same(&queue.download(&out)?, want[1..].to_vec());
            }
            Ok(())
        })
    }

    fn padded_struct(queue: &Queue) -> Check {
        agrees_with_a_fold(
            queue,
            &seeded(140_001, |rng| Line { a: rng.u64(..) | 1, b: rng.u16(..) }),
        )
    }

    fn three_bytes(queue: &Queue) -> Check {
        agrees_with_a_fold(queue, &seeded(40_001, permutation))
    }

    /// The overflow ends the thread that would publish the first tile's total.
    fn a_panic_ends_a_scan(queue: &Queue) -> Check {
        let mut x = vec![1; 40_000];
        let (good, mut out) = (queue.upload(&x)?, queue.zeros(x.len())?);
        x[31 * 4] = u32::MAX;
        let bad = queue.upload(&x)?;
        each_plan(queue, |primitives| {
            primitives.inclusive_scan(&bad, &mut out, Checked)?;
            assert_eq!(panic_of(queue).message.as_deref(), Some("too much"));
            queue.fill(&mut out, 0)?;
            primitives.exclusive_scan(&good, &mut out, Checked)?;
            // A thread that knows of no panic finds no poison from the scratch memory.
            same(&on_a_new_thread(|| queue.download(&out))?, 0..x.len() as u32);
            Ok(())
        })
    }

    fn threads_see_a_panic(queue: &Queue) -> Check {
        let mut seen = queue.upload(&[7; 2])?;
        queue.launch(Launch::new(1, 2), witness, (1, &mut seen))?;
        assert_eq!(panic_of(queue).thread.x, 1);
        same(&queue.download(&seen)?, [1, 7]);
        queue.launch(Launch::new(1, 2), witness, (2, &mut seen))?;
        same(&queue.download(&seen)?, [0, 0]);
        Ok(())
    }

    fn large_type(queue: &Queue) -> Check {
        agrees_with_a_fold(queue, &seeded(17_001, |rng| [(); 5].map(|()| rng.u64(..) | 1)))
    }
}
