//! Shared memory in all its forms.

use dx_std::prelude::*;

#[dx_global(block = (4, 3, 5))]
fn permute_axes(x: &[u32], out: Split<u32>) {
    let (cube, Dim3 { x: a, y: b, z: c }) = (dx_shared!([[[u32; 4]; 3]; 5]), dx_thread_idx!());
    cube[c][b][a].set(x[(c * 3 + b) * 4 + a]);
    dx_syncthreads!();
    for (i, out) in out {
        *out = cube[i % 5][i / 5 % 3][i / 15].get();
    }
}

#[dx_global(block = 64)]
fn histogram(x: &[u32], out: Split<[u64; 8]>) {
    let (bins, t) = (dx_shared!([[DxAtomic<u64>; 4]; 2]), dx_thread_idx_x!());
    if let Some(bin) = bins.as_flattened().get(t) {
        bin.store(0);
    }
    dx_syncthreads!();
    let value = x[dx_global_idx_x!()] as usize;
    bins[value % 8 / 4][value % 4].fetch_add(value as u64);
    dx_syncthreads!();
    for (_, out) in out {
        *out = core::array::from_fn(|i| bins[i / 4][i % 4].load());
    }
}

/// Fills `cells` with numbers from `first` on, and hashes them backwards, so that each thread reads
/// what others wrote.
#[dx_device]
fn fill_and_hash(cells: &[DxCell<u32>], first: u32) -> u32 {
    let t = dx_thread_idx_x!();
    (t..cells.len()).step_by(64).for_each(|i| cells[i].set(first + i as u32));
    dx_syncthreads!();
    cells.iter().rev().skip(t).step_by(64).fold(0, |hash, cell| hash.rotate_left(3) ^ cell.get())
}

#[dx_global(block = 64)]
fn all_static(out: Split<u32>) {
    let hash = fill_and_hash(dx_shared!([u32; 12288]), dx_block_idx_x!() as u32);
    out.into_iter().for_each(|(_, out)| *out = hash);
}

#[dx_global(block = 64)]
fn all_dynamic(out: Split<u32>) {
    let hash = fill_and_hash(dx_shared!([u32]), dx_block_idx_x!() as u32);
    out.into_iter().for_each(|(_, out)| *out = hash);
}

#[dx_global(block = 64)]
fn static_and_dynamic(out: Split<[usize; 5]>) {
    let (fixed, t) = (dx_shared!([u16; 64]), dx_thread_idx_x!());
    let (words, bytes, counters) =
        (dx_shared!([u32]), dx_shared!([u8]), dx_shared!([DxAtomic<u64>]));
    fixed[t].set(1000 + t as u16);
    words[t].set(0x0101_0101 * t as u32);
    dx_syncthreads!();
    for (_, out) in out {
        let (short, byte) = (fixed[63 - t].get(), bytes[4 * (63 - t) + t % 4].get());
        *out = [words.len(), bytes.len(), counters.len(), short.into(), byte.into()];
    }
}

macro_rules! two_arrays {
    () => {
        (dx_shared!([u32; 64]), dx_shared!([u32; 64]))
    };
}

#[expect(clippy::extra_unused_type_parameters, reason = "it only tells the instances apart")]
fn array_for<Tag, const N: usize>() -> &'static [DxCell<u32>; 64] {
    dx_shared!([u32; 64])
}

#[inline(never)]
fn the_one_array() -> &'static [DxCell<u32>; 64] {
    dx_shared!([u32; 64])
}

#[dx_global(block = 64)]
fn distinct_arrays(out: Split<[u32; 9]>) {
    let t = dx_thread_idx_x!();
    let ((a, b), (c, d)) = (two_arrays!(), two_arrays!());
    let (e, f, g) = (array_for::<u8, 0>(), array_for::<i8, 0>(), array_for::<u8, 1>());
    let arrays = [a, b, c, d, e, f, g, the_one_array()];
    for (n, array) in arrays.iter().enumerate() {
        array[t].set((100 * n + t) as u32);
    }
    // These are arrays from above again, and a loop's array is the same in each round.
    array_for::<i8, 0>()[t].update(|old| old + 1000);
    the_one_array()[t].update(|old| old + 2000);
    let mut total = 0;
    dx_unroll!(for round in 0..3 {
        let sums = dx_shared!([u32; 64]);
        total = if round == 0 { 5 } else { sums[t].get() * 2 };
        sums[t].set(total);
    });
    dx_syncthreads!();
    for (_, out) in out {
        *out = core::array::from_fn(|n| arrays.get(n).map_or(total, |array| array[63 - t].get()));
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C, align(128))]
struct Line([u8; 128]);

#[dx_global(block = 64)]
fn alignments(mask: usize, out: Split<[usize; 4]>) {
    let (bytes, lines, more) = (dx_shared!([u8; 3]), dx_shared!([Line; 2]), dx_shared!([u8; 5]));
    let addresses = [
        bytes.as_ptr().addr(),
        more.as_ptr().addr(),
        lines.as_ptr().addr(),
        dx_shared!([Line]).as_ptr().addr(),
    ];
    out.into_iter().for_each(|(_, out)| *out = addresses.map(|address| address & mask));
}

/// Its instances differ in a closure, and all closures of one function have the same name.
#[dx_device]
fn stage<T: Pod>(make: impl Fn() -> T) -> &'static [DxCell<T>; 64] {
    let tile = dx_shared!([T; 64]);
    tile[dx_thread_idx_x!()].set(make());
    tile
}

#[dx_global(block = 64)]
fn stage_two_types(out: Split<[u64; 2]>) {
    let t = dx_thread_idx_x!();
    let (small, large) = (stage(|| t as u8), stage(|| (t as u64) << 40));
    dx_syncthreads!();
    out.into_iter().for_each(|(_, out)| *out = [small[63 - t].get().into(), large[63 - t].get()]);
}

/// The closures borrow, so their types are not `'static`.
#[dx_global(block = 64)]
fn stage_one_type_twice(out: Split<[usize; 2]>) {
    let t = dx_thread_idx_x!();
    let (ones, hundreds) = (stage(|| t + 1), stage(|| t * 100));
    dx_syncthreads!();
    out.into_iter().for_each(|(_, out)| *out = [ones[63 - t].get(), hundreds[63 - t].get()]);
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![
        nested_arrays,
        atomic_elements,
        static_48_kib,
        instances_with_one_name,
        launch_sized_up_to_48_kib,
        launch_sized_beside_static,
        the_limit_counts_both_kinds,
        each_site_and_instance_has_its_own,
        arrays_are_aligned,
    ];

    fn nested_arrays(queue: &Queue) -> Check {
        let (x, mut out) = (inputs::random(60), queue.zeros(60)?);
        queue.launch(Launch::new(1, (4, 3, 5)), permute_axes, (&queue.upload(&x)?, &mut out))?;
        same(&queue.download(&out)?, (0..60).map(|i| x[i % 5 * 12 + i / 5 % 3 * 4 + i / 15]));
        Ok(())
    }

    fn atomic_elements(queue: &Queue) -> Check {
        let (x, mut out) = (inputs::random(256), queue.zeros(256)?);
        queue.launch(Launch::new(4, 64), histogram, (&queue.upload(&x)?, &mut out))?;
        let want = x.chunks(64).flat_map(|block| {
            let mut bins = [0; 8];
            block.iter().for_each(|&value| bins[value as usize % 8] += u64::from(value));
            [bins; 64]
        });
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn hashes(len: usize) -> impl Iterator<Item = u32> {
        (0..192).map(move |i| {
            let values = (0..len as u32).map(|n| n + i as u32 / 64);
            values
                .rev()
                .skip(i % 64)
                .step_by(64)
                .fold(0, |hash: u32, value| hash.rotate_left(3) ^ value)
        })
    }

    fn static_48_kib(queue: &Queue) -> Check {
        let mut out = queue.zeros(192)?;
        queue.launch(Launch::new(3, 64), all_static, (&mut out,))?;
        same(&queue.download(&out)?, hashes(12288));
        Ok(())
    }

    fn instances_with_one_name(queue: &Queue) -> Check {
        let mut out = queue.zeros(64)?;
        queue.launch(Launch::new(1, 64), stage_two_types, (&mut out,))?;
        same(&queue.download(&out)?, (0..64u64).rev().map(|t| [t, t << 40]));

        let mut out = queue.zeros(64)?;
        queue.launch(Launch::new(1, 64), stage_one_type_twice, (&mut out,))?;
        same(&queue.download(&out)?, (0..64usize).rev().map(|t| [t + 1, t * 100]));
        Ok(())
    }

    /// OpenCL's barrier state machine needs a few bytes, which a GPU with just 48 KiB cannot spare.
    /// A refusal ends the case, so the largest size must come last.
    fn unless_full(queue: &Queue, bytes: usize, launched: dx_runtime::Result<()>) -> Check {
        let device = queue.device();
        let may_refuse = device.backend() == Backend::OpenCl && device.is_gpu() && bytes > 47 << 10;
        match launched {
            Err(error) if may_refuse && error.kind() == ErrorKind::Unsupported => {
                Err(Stop::Refused(error))
            }
            launched => Ok(launched?),
        }
    }

    fn launch_sized_up_to_48_kib(queue: &Queue) -> Check {
        for len in [0, 1, 8192, 100, 12288] {
            let mut out = queue.upload(&[UNTOUCHED; 192])?;
            let launch = Launch::new(3, 64).shared::<u32>(len);
            unless_full(queue, 4 * len, queue.launch(launch, all_dynamic, (&mut out,)))?;
            same(&queue.download(&out)?, hashes(len));
        }
        Ok(())
    }

    fn launch_sized_beside_static(queue: &Queue) -> Check {
        for bytes in [256, 263, (48 << 10) - 128] {
            let mut out = queue.zeros(64)?;
            let launch = Launch::new(1, 64).shared::<u8>(bytes);
            unless_full(queue, bytes, queue.launch(launch, static_and_dynamic, (&mut out,)))?;
            same(
                &queue.download(&out)?,
                (0..64).map(|t| [bytes / 4, bytes, bytes / 8, 1063 - t, 63 - t]),
            );
        }
        Ok(())
    }

    /// The CPU backend learns of a static array only when a thread asks for it, so there the
    /// error comes with the next wait.
    fn the_limit_counts_both_kinds(queue: &Queue) -> Check {
        let mut out = queue.upload(&[UNTOUCHED; 64])?;
        let launched = queue.launch(Launch::new(1, 64).shared::<u8>(1), all_static, (&mut out,));
        let error =
            launched.and_then(|()| queue.wait()).expect_err("the block needs a byte too many");
        assert!(error.to_string().contains("48 KiB"), "{error}");
        same(&queue.download(&out)?, [UNTOUCHED; 64]);
        Ok(())
    }

    fn each_site_and_instance_has_its_own(queue: &Queue) -> Check {
        let mut out = queue.zeros(64)?;
        queue.launch(Launch::new(1, 64), distinct_arrays, (&mut out,))?;
        let want = (0..64)
            .rev()
            .map(|t| [t, 100 + t, 200 + t, 300 + t, 400 + t, 1500 + t, 600 + t, 2700 + t, 20]);
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn arrays_are_aligned(queue: &Queue) -> Check {
        let mut out = queue.zeros(1)?;
        queue.launch(Launch::new(1, 64).shared::<Line>(1), alignments, (127, &mut out))?;
        let [bytes, more, lines, dynamic] = queue.download(&out)?[0];
        assert_eq!([bytes % 16, more % 16, lines, dynamic], [0; 4]);
        Ok(())
    }
}
