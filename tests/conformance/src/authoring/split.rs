//! `Split` and `Split2` give each element to one thread, whatever the launch.

use dx_std::prelude::*;

/// Replaces each element `x` with `3 * x + i + 1`, so a second visit shows.
#[dx_global]
pub fn step(values: Split<u32>) {
    for (i, x) in values {
        *x = x.wrapping_mul(3).wrapping_add(i as u32 + 1);
    }
}

/// What [`step`] makes of these values.
#[dx_host]
pub fn stepped(values: &[u32]) -> std::vec::Vec<u32> {
    values.iter().zip(1..).map(|(x, i)| x.wrapping_mul(3).wrapping_add(i)).collect()
}

/// Counts the visits to each pixel, and notes its position and the image's size.
#[dx_global]
pub fn visit_pixels(image: Split2<[usize; 5]>) {
    let (width, height) = (image.width(), image.height());
    for ((x, y), pixel) in image {
        *pixel = [pixel[0] + 1, x, y, width, height];
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![line_under_any_shape, image_under_any_shape, windows, image_in_a_view];

    fn shapes() -> [Launch; 8] {
        [
            Launch::new(1, 1),
            Launch::new(3, 1),
            Launch::new(1, 256),
            Launch::new(4, 256),
            Launch::new(40, 256).offset(5, 6, 7),
            Launch::new((2, 3), 256),
            Launch::new((2, 1, 2), (5, 3, 2)),
            Launch::new((9, 4, 3), (5, 3, 2)),
        ]
    }

    fn line_under_any_shape(queue: &Queue) -> Check {
        for len in [0, 1, 255, 256, 1024, 1025, 5000] {
            let start = inputs::random(len);
            for launch in shapes().into_iter().chain([Launch::cover(len)]) {
                let mut values = queue.upload(&start)?;
                queue.launch(launch, step, (&mut values,))?;
                assert!(queue.download(&values)? == stepped(&start), "{len} under {launch:?}");
            }
        }
        Ok(())
    }

    fn window(queue: &Queue, [width, height]: [usize; 2], xs: [usize; 2], ys: [usize; 2]) -> Check {
        let (xs, ys) = (xs[0]..xs[1], ys[0]..ys[1]);
        let pixel = |x, y| match xs.contains(&x) && ys.contains(&y) {
            true => [1, x, y, width, height],
            false => [0; 5],
        };
        let want: Vec<_> = (0..width * height).map(|i| pixel(i % width, i / width)).collect();
        for launch in shapes().into_iter().chain([Launch::cover((xs.len(), ys.len()))]) {
            let mut image = queue.zeros(width * height)?;
            let rows = image.rows_mut(width).window(xs.clone(), ys.clone());
            queue.launch(launch, visit_pixels, (rows,))?;
            assert!(queue.download(&image)? == want, "({xs:?}, {ys:?}) under {launch:?}");
        }
        Ok(())
    }

    fn image_under_any_shape(queue: &Queue) -> Check {
        for [width, height] in [[1, 1], [64, 16], [37, 29], [1, 70], [600, 2]] {
            window(queue, [width, height], [0, width], [0, height])?;
        }
        Ok(())
    }

    fn windows(queue: &Queue) -> Check {
        window(queue, [70, 30], [3, 67], [5, 21])?;
        window(queue, [70, 30], [69, 70], [29, 30])?;
        window(queue, [70, 30], [10, 10], [0, 30])?;
        window(queue, [70, 30], [0, 70], [30, 30])
    }

    fn image_in_a_view(queue: &Queue) -> Check {
        let mut buffer = queue.zeros(20)?;
        let mut view = buffer.view_mut(3..15)?;
        queue.launch(Launch::cover((4, 3)), visit_pixels, (view.rows_mut(4),))?;
        let pixel = |i: usize| {
            if (3..15).contains(&i) { [1, (i - 3) % 4, (i - 3) / 4, 4, 3] } else { [0; 5] }
        };
        same(&queue.download(&buffer)?, (0..20).map(pixel));
        Ok(())
    }
}
