//! What `dx_fn!` captures, and how the two builds tell closures apart.

use dx_std::closure::{Body, Captures, DxFn};

use super::prelude::*;

pub struct Options<'a> {
    /// A kernel cannot take a `&str`, so a closure must capture only the fields that it reads.
    pub name: &'a str,
    pub scale: u32,
    pub limits: (u8, Option<u32>),
    pub table: Buffer<u32>,
}

#[derive(Clone, Copy, DxData)]
struct Point {
    x: u32,
    y: u32,
}

fn square(x: u32) -> u32 {
    x * x
}

/// The same expression serves as a closure's body, and on the host as the expected value.
macro_rules! tangle {
    ($wrap:ident, $options:ident, $len:ident) => {{
        let (x, y, flag, wide, shadowed) = (3u32, 4u32, true, 1u128 << 70, 100u32);
        $wrap!(move |i: u32| {
            assert!(i < $len, "{i} is not below the length, with {flag}");
            let point = Point { x, y: y + i };
            let shadowed = shadowed + point.x * point.y;
            let mut sum = [i, shadowed].map(square).into_iter().fold(0, u32::wrapping_add);
            for x in 0..x {
                sum ^= x << $options.limits.0;
            }
            if let Some(y) = $options.limits.1
                && matches!(i % 4, n @ 1.. if n < x)
            {
                sum += y;
            } else {
                sum += y * $options.scale;
            }
            if flag && i == 2 {
                return (wide >> 68) as u32;
            }
            sum
        })
    }};
}

pub fn tangled(queue: &Queue, options: &Options<'_>, len: u32) -> Result<Buffer<u32>> {
    queue.iter(0..len).map(tangle!(dx_fn, options, len)).collect()
}

impl Options<'_> {
    pub fn look_up(&self, queue: &Queue, other: View<'_, u32>) -> Result<Buffer<u32>> {
        let gather =
            dx_fn!(|i: usize| self.table[other[i] as usize] * self.scale + other.len() as u32);
        queue.iter(0..other.len()).map(gather).collect()
    }
}

pub fn twice<C: Captures, F: Body<C, u32, u32>>(queue: &Queue, f: DxFn<C, F>) -> Result<u32> {
    queue.iter(0..4).map(f).map(dx_fn!(move |x| f.call(x) + 1)).sum()
}

pub fn closures_of_callers(queue: &Queue, a: u32) -> Result<[u32; 2]> {
    Ok([twice(queue, dx_fn!(move |x| x + a))?, twice(queue, dx_fn!(move |x| x * a))?])
}

/// Each closure has the same types and captures, and those of one macro have its line and column.
pub fn lookalikes(queue: &Queue, x: u32) -> Result<[u32; 6]> {
    macro_rules! each {
        ($($operator:tt $operand:ident),*) => {
            [$(queue.iter(1..3u32).map(dx_fn!(move |x| x $operator $operand)).sum()?),*]
        };
    }
    fn times<const N: u32>(queue: &Queue) -> Result<u32> {
        queue.iter(1..3u32).map(dx_fn!(|x| x * N)).sum()
    }
    let ([a, b], [c, d]) = (each!(+ x, * x), each!(+ x, | x));
    Ok([a, b, c, d, times::<5>(queue)?, times::<6>(queue)?])
}

pub fn scatter(
    queue: &Queue,
    order: &Buffer<usize>,
    inverse: &mut Buffer<usize>,
    counts: &mut Buffer<u32>,
) -> Result<()> {
    let (cells, bins) = (Cells::new(inverse.view_mut(..)?), Atomics::new(counts.view_mut(..)?));
    queue.iter(order).enumerate().for_each(dx_fn!(|(i, to)| {
        cells[to].set(i);
        bins[to % bins.len()].fetch_add(1);
    }))
}

pub fn waves(queue: &Queue, x: &Buffer<f32>) -> Result<[Buffer<f32>; 3]> {
    /// The macro cannot see this method.
    fn hidden(x: f32) -> f32 {
        x.sin()
    }
    Ok([
        queue.iter(x).map(dx_fn!(|x| x.sin() + x.exp())).collect()?,
        queue.iter(x).map(dx_fn!(platform_math, |x| hidden(x))).collect()?,
        queue.iter(x).map(dx_fn!(fast_math, |x| hidden(x))).collect()?,
    ])
}

#[dx_host]
mod check {
    use super::super::setup::*;
    use super::*;

    cases![variables_and_fields, gathers, told_apart, scatters, float_methods];

    fn options(queue: &Queue) -> Check<Options<'static>> {
        Ok(Options { name: "", scale: 3, limits: (2, Some(50)), table: queue.upload(&[5, 6, 7])? })
    }

    fn variables_and_fields(queue: &Queue) -> Check {
        macro_rules! plain {
            ($closure:expr) => {
                $closure
            };
        }
        let (options, len) = (&options(queue)?, 20);
        same(
            &queue.download(&tangled(queue, options, len)?)?,
            (0..len).map(tangle!(plain, options, len)),
        );
        Ok(())
    }

    fn gathers(queue: &Queue) -> Check {
        let picks = queue.upload(&[9, 2, 0, 2, 1])?;
        same(
            &queue.download(&options(queue)?.look_up(queue, picks.view(1..)?)?)?,
            [25, 19, 25, 22],
        );
        Ok(())
    }

    fn told_apart(queue: &Queue) -> Check {
        assert_eq!(closures_of_callers(queue, 10)?, [6 + 4 * 21, 600 + 4]);
        assert_eq!(lookalikes(queue, 9)?, [21, 27, 21, 9 + 11, 15, 18]);
        Ok(())
    }

    fn scatters(queue: &Queue) -> Check {
        let order: Vec<_> = (0..3000).map(|i| i * 7 % 3000).collect();
        let (mut inverse, mut counts) = (queue.zeros(3000)?, queue.zeros(3)?);
        scatter(queue, &queue.upload(&order)?, &mut inverse, &mut counts)?;
        let inverse = queue.download(&inverse)?;
        same(&Vec::from_iter(order.iter().map(|&to| inverse[to])), 0..3000);
        same(&queue.download(&counts)?, [1000; 3]);
        Ok(())
    }

    fn float_methods(queue: &Queue) -> Check {
        let x = seeded(2000, |rng| rng.f32() * 3.0);
        let [exact, platform, fast] = waves(queue, &queue.upload(&x)?)?;
        same_bits(&queue.download(&exact)?, x.iter().map(|&x| math::sin(x) + math::exp(x)));
        for (got, tolerance) in [(platform, 1e-6), (fast, 1e-3)] {
            let got = queue.download(&got)?;
            assert!(got.iter().zip(&x).all(|(got, x)| (got - x.sin()).abs() < tolerance));
        }
        Ok(())
    }
}
