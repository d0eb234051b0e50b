//! `Vec4`, `load4` and `store4`.

use dx_std::Scalar;
use dx_std::prelude::*;

/// Reverses `x` through shared memory. Thread 63 reads `skew` elements further on.
#[dx_global(block = 64, T = [u32, f64])]
fn reverse_by_fours<T: Scalar>(x: &[T], skew: usize, out: &[DxCell<T>], own: Split<Vec4<T>>) {
    let (tile, t) = (dx_shared!([T; 256]), dx_thread_idx_x!());
    let from = if t == 63 { 4 * t + skew } else { 4 * t };
    tile.store4(4 * t, x.load4(from));
    dx_syncthreads!();
    let [a, b, c, d] = tile.load4(252 - 4 * t).to_array();
    out.store4(4 * t, Vec4::new(d, c, b, a));
    for (_, own) in own {
        *own = Vec4 { x: own.w, ..out.load4(4 * t) };
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![global_and_shared, misaligned_index_panics, misaligned_view_panics, out_of_range_panics];

    fn global_and_shared(queue: &Queue) -> Check {
        fn run<T: Scalar + From<u32> + PartialEq + core::fmt::Debug>(queue: &Queue) -> Check {
            let host: Vec<T> = inputs::random(260).into_iter().map(T::from).collect();
            let (x, mut out) = (queue.upload(&host)?, queue.zeros::<T>(256)?);
            let mut own = queue.upload(&[Vec4::from([1, 2, 3, 4]).map(T::from); 64])?;
            let args = (x.view(4..)?, 0, &mut out, &mut own);
            queue.launch(Launch::new(1, 64), reverse_by_fours::<T>, args)?;
            same(&queue.download(&out)?, host[4..].iter().rev().copied());
            let want =
                host[4..].rchunks(4).map(|four| Vec4::new(4.into(), four[2], four[1], four[0]));
            same(&queue.download(&own)?, want);
            Ok(())
        }
        run::<u32>(queue)?;
        run::<f64>(queue)
    }

    fn panics(
        queue: &Queue,
        len: usize,
        skew: usize,
        out_start: usize,
        code: &str,
        message: &str,
    ) -> Check {
        let (x, mut out, mut own) =
            (queue.zeros::<u32>(len)?, queue.zeros::<u32>(260)?, queue.zeros(0)?);
        let args = (&x, skew, out.view_mut(out_start..)?, &mut own);
        queue.launch(Launch::new(1, 64), reverse_by_fours::<u32>, args)?;
        let panic = panic_of(queue);
        source!("vectors.rs").assert_at(&panic, code);
        assert_eq!(panic.message, Some(format!("wide access {message}")));
        assert!(panic.kernel.ends_with("::reverse_by_fours<u32>"), "{panic}");
        Ok(())
    }

    fn misaligned_index_panics(queue: &Queue) -> Check {
        panics(
            queue,
            260,
            2,
            0,
            "load4(from)",
            "is not aligned to its size, or to 16 bytes if it is larger",
        )
    }

    fn misaligned_view_panics(queue: &Queue) -> Check {
        panics(
            queue,
            256,
            0,
            1,
            "store4(4 * t, Vec4",
            "is not aligned to its size, or to 16 bytes if it is larger",
        )
    }

    fn out_of_range_panics(queue: &Queue) -> Check {
        panics(queue, 255, 0, 0, "load4(from)", "out of bounds")?;
        panics(queue, 256, usize::MAX - 255, 0, "load4(from)", "out of bounds")
    }
}
