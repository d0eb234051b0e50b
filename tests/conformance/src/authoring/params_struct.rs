//! Structs of parameters.

use dx_std::prelude::*;

#[derive(DxParams)]
struct Line<T> {
    slope: T,
    flip: bool,
    intercept: T,
}

#[derive(DxParams)]
struct Source<'a, T> {
    line: Line<T>,
    x: &'a [T],
}

#[derive(DxParams)]
struct Job<'a, T> {
    source: Source<'a, T>,
    y: Split<'a, T>,
    image: Split2<'a, u8>,
    count: &'a [DxAtomic<u32>],
}

#[dx_global(T = [f32, f64])]
fn plot<T: Real>(before: u8, job: Job<T>, after: u16) {
    let Source { line, x } = job.source;
    for (i, y) in job.y {
        let value = line.slope * x[i] + line.intercept;
        *y = if line.flip { -value } else { value };
        job.count[0].fetch_add(after.into());
    }
    job.image.into_iter().for_each(|(_, pixel)| *pixel = before);
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![nested_and_generic];

    fn nested_and_generic(queue: &Queue) -> Check {
        fn run<T: Real>(queue: &Queue, flip: bool) -> Check {
            let x: Vec<T> = (0..100).map(|i| T::from_f64(i.into())).collect();
            let (mut y, mut image, mut count) =
                (queue.zeros::<T>(100)?, queue.zeros::<u8>(4)?, queue.zeros::<u32>(1)?);
            let line = LineArgs { slope: T::from_f64(3.0), flip, intercept: T::from_f64(0.5) };
            let job = JobArgs {
                source: SourceArgs { line, x: &queue.upload(&x)? },
                y: &mut y,
                image: image.rows_mut(2).window(1.., ..),
                count: &mut count,
            };
            queue.launch(Launch::new(1, 64), plot::<T>, (7, job, 300))?;
            let sign = if flip { -1.0 } else { 1.0 };
            same(
                &queue.download(&y)?,
                (0..100).map(|i| T::from_f64(sign * (3.0 * f64::from(i) + 0.5))),
            );
            same(&queue.download(&image)?, [0, 7, 0, 7]);
            same(&queue.download(&count)?, [30_000]);
            Ok(())
        }
        run::<f32>(queue, false)?;
        run::<f64>(queue, true)
    }
}
