//! Transpose, gemm, and the primitives in which each element stands alone.

use dx_kernels::Gemm;
use dx_std::math::Real;

use super::setup::*;
use crate::harness::*;

cases![transposes, single_products, double_products, product_that_underflows, elementwise];

fn transposes_of<T: Tested>(queue: &Queue, shapes: &[(usize, usize)]) -> Check {
    each_plan(queue, |primitives| {
        for &(width, height) in shapes {
            let x = seeded(width * height, T::any);
            let mut out = queue.zeros(x.len())?;
            primitives.transpose(&queue.upload(&x)?, width, &mut out)?;
            let want = (0..x.len()).map(|i| x[i % height * width + i / height]);
            same_bits(&queue.download(&out)?, want);
        }
        Ok(())
    })
}

fn transposes(queue: &Queue) -> Check {
    transposes_of::<f32>(
        queue,
        &[(0, 0), (5, 0), (1, 1), (1, 300), (300, 1), (64, 128), (131, 67)],
    )?;
    transposes_of::<i64>(queue, &[(65, 193)])
}

fn products<T: Tested + Real>(queue: &Queue, fused: fn(T, T, T) -> T) -> Check {
    let sizes =
        [[0, 3, 3], [3, 0, 3], [4, 4, 0], [1, 1, 1], [128, 256, 16], [1100, 260, 8], [67, 259, 75]];
    each_plan(queue, |primitives| {
        for ([m, n, k], skip) in sizes.map(|size| (size, 0)).into_iter().chain([([8, 8, 8], 1)]) {
            let [a, b, c] = [m * k + skip, k * n + 1, m * n + 2].map(|len| seeded(len, T::term));
            let on_device = [queue.upload(&a)?, queue.upload(&b[..k * n])?];
            let sum = |i: usize| {
                (0..k).fold(T::ZERO, |sum, x| fused(a[skip + i / n * k + x], b[x * n + i % n], sum))
            };
            let sums: Vec<T> = (0..m * n).map(sum).collect();

            let mut out = queue.upload(&vec![T::INFINITY; m * n])?;
            primitives.gemm(
                Gemm::new(m, n, k),
                on_device[0].view(skip..)?,
                &on_device[1],
                &mut out,
            )?;
            same_bits(&queue.download(&out)?, sums.iter().copied());

            let (alpha, beta) = (T::from_f64(-0.3), T::PI);
            queue.write(&mut out, &c[..m * n])?;
            let scaled = Gemm::new(m, n, k).alpha(alpha).beta(beta);
            primitives.gemm(scaled, on_device[0].view(skip..)?, &on_device[1], &mut out)?;
            let want = sums.iter().zip(c).map(|(&sum, old)| fused(beta, old, alpha * sum));
            same_bits(&queue.download(&out)?, want);
        }
        Ok(())
    })
}

fn single_products(queue: &Queue) -> Check {
    products(queue, f32::mul_add)
}

fn double_products(queue: &Queue) -> Check {
    products(queue, f64::mul_add)
}

/// The sum is -0, which the steps that pad `k` must not turn into 0.
fn product_that_underflows(queue: &Queue) -> Check {
    let (a, b) = (queue.upload(&[1e-30f32])?, queue.upload(&[-1e-30f32])?);
    each_plan(queue, |primitives| {
        let mut c = queue.zeros(1)?;
        primitives.gemm(Gemm::new(1, 1, 1), &a, &b, &mut c)?;
        same_bits(&queue.download(&c)?, [-0.0]);
        Ok(())
    })
}

fn elementwise(queue: &Queue) -> Check {
    each_plan(queue, |primitives| {
        for len in [0, 1, 5001] {
            let (mut x, mut y) = (queue.zeros::<f32>(len)?, queue.zeros::<f32>(len)?);
            primitives.iota(&mut x)?;
            primitives.fill(&mut y, -0.7)?;
            primitives.axpy(0.1, &x, &mut y)?;
            same_bits(&queue.download(&y)?, (0..len).map(|i| 0.1f32.mul_add(i as f32, -0.7)));

            let mut wide = queue.zeros::<i64>(len + 2)?;
            primitives.fill(&mut wide, -9)?;
            primitives.iota(wide.view_mut(1..=len)?)?;
            same(&queue.download(&wide)?, [-9].into_iter().chain(0..len as i64).chain([-9]));
        }
        Ok(())
    })
}
