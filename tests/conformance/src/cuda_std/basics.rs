//! `#[kernel]`'s parameters, `thread`'s indices, printing and asserting.

use cuda_std::DeviceCopy;
use cuda_std::glam::{U8Vec3, Vec2};
use cuda_std::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Brush {
    tint: U8Vec3,
    centre: Vec2,
}

#[kernel]
#[allow(improper_ctypes_definitions)]
unsafe fn write_indices<'a>(
    by_value: Brush,
    by_reference: &'a Brush,
    slice: &'a [u32],
    pointer: *const u32,
    out: *mut [u32; 34],
) {
    let i = thread::index() as usize;
    let (t, b) = (thread::thread_idx(), thread::block_idx());
    let (size, grid) = (thread::block_dim(), thread::grid_dim());
    let (flat, deep) = (thread::index_2d(), thread::index_3d());
    let distance = by_value.centre.distance(by_reference.centre);
    #[rustfmt::skip]
    let row = [
        t.x, t.y, t.z, b.x, b.y, b.z, size.x, size.y, size.z, grid.x, grid.y, grid.z,
        thread::thread_idx_x(), thread::thread_idx_y(), thread::thread_idx_z(),
        thread::block_idx_x(), thread::block_idx_y(), thread::block_idx_z(),
        thread::block_dim_x(), thread::block_dim_y(), thread::block_dim_z(),
        thread::grid_dim_x(), thread::grid_dim_y(), thread::grid_dim_z(),
        thread::index_1d(), flat.x, flat.y, deep.x, deep.y, deep.z,
        u32::from(thread::first()) + thread::warp_size(),
        u32::from(by_value.tint.z) + u32::from(by_reference.tint.y) + distance as u32,
        // SAFETY: the pointer has an element for each thread.
        slice[i], unsafe { *pointer.add(i) },
    ];
    // SAFETY: `out` has a row for each thread, and `i` differs between threads.
    unsafe { *out.add(i) = row };
}

fn finish_line(mut words: u32) {
    while words != 0 {
        print!(" {words}");
        words -= 1;
    }
    println!();
}

/// It has no pointer, so it is safe to launch.
#[kernel]
fn chatter(x: &f32, words: u32) {
    println!("{} and {x:6.2}", [x.exp2(), -1.5][1 - words as usize % 2]);
    print!("counting:");
    finish_line(words);
    assert_ne!(words, 0);
    assert_eq!(words, 3);
}

#[dx_std::prelude::dx_host]
mod check {
    use super::{Brush, U8Vec3, Vec2, chatter, write_indices};
    use crate::harness::*;

    cases![indices_and_parameters, printing_and_asserting];
    children![print_from_cuda_std];

    fn indices_and_parameters(queue: &Queue) -> Check {
        let (grid, size) = ([3, 2, 2], [5, 3, 4]);
        let points =
            |[x, y, z]: [u32; 3]| (0..x * y * z).map(move |n| [n % x, n / x % y, n / x / y]);
        let words = inputs::random(1440);
        let (slice, pointer) = (queue.upload(&words[..720])?, queue.upload(&words[720..])?);
        let brush = |tint, x, y| Brush { tint: U8Vec3::from_array(tint), centre: Vec2::new(x, y) };
        let (near, far) =
            (brush([1, 2, 30], 1.0, 1.0), queue.upload(&[brush([4, 200, 6], 4.0, 5.0)])?);
        let mut out = queue.zeros::<[u32; 34]>(720)?;
        let launch = Launch::new((3, 2, 2), (5, 3, 4));
        // SAFETY: each buffer has an element for each thread.
        unsafe {
            queue.launch_unsafe(launch, write_indices, (near, &far, &slice, &pointer, &mut out))?
        };

        let threads =
            points(grid).flat_map(|block| points(size).map(move |thread| (block, thread)));
        let want = threads.enumerate().map(|(i, (block, thread))| {
            let whole = [0, 1, 2].map(|axis| block[axis] * size[axis] + thread[axis]);
            let four = [thread, block, size, grid].concat();
            let others = [32 + u32::from(i == 0), 30 + 200 + 5, words[i], words[720 + i]];
            [&four[..], &four, &whole[..1], &whole[..2], &whole, &others]
                .concat()
                .try_into()
                .unwrap()
        });
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn print_from_cuda_std() -> Check {
        let queue = Device::best()?.queue()?;
        let (x, source) = (queue.upload(&[3.0])?, source!("basics.rs"));
        queue.launch(Launch::new(1, 1), chatter, (&x, 3))?;
        queue.wait()?;
        for (words, code) in [(0, "assert_ne!("), (2, "assert_eq!(")] {
            queue.launch(Launch::new(1, 1), chatter, (&x, words))?;
            source.assert_at(&panic_of(&queue), code);
        }
        queue.launch(Launch::new(1, 1), chatter, (&queue.zeros(0)?, 3))?;
        assert!(panic_of(&queue).to_string().contains("a `&T` parameter is empty"));
        Ok(())
    }

    fn printing_and_asserting(queue: &Queue) -> Check {
        let printed = Child::named("print_from_cuda_std").output_on(queue.device())?.out;
        let want = "8 and   3.00\ncounting: 3 2 1\n\
                    -1.5 and   3.00\ncounting:\n\
                    -1.5 and   3.00\ncounting: 2 1";
        assert_eq!(printed, want);
        Ok(())
    }
}
