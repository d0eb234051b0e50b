//! Every kind of kernel parameter.

use dx_std::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C, align(32))]
struct Aligned {
    tag: u16,
    value: f64,
}

/// As many parameters as a kernel may have.
#[dx_global]
fn values(
    a: u8,
    b: i8,
    c: u16,
    d: i16,
    e: u32,
    f: i32,
    g: u64,
    h: i64,
    i: u128,
    j: i128,
    k: usize,
    l: isize,
    m: f32,
    n: f64,
    yes: bool,
    no: bool,
    bytes: [u8; 5],
    _empty: [u32; 0],
    grid: [[i16; 3]; 2],
    vector: Vec4<u32>,
    aligned: Aligned,
    last: u8,
    out: &[DxCell<i128>],
    echo: &[DxCell<Aligned>],
) {
    let all = [
        [a.into(), b.into(), c.into(), d.into(), e.into(), f.into(), g.into()],
        [h.into(), i as i128, j, k as i128, l as i128, m.to_bits().into(), n.to_bits().into()],
        [
            yes.into(),
            no.into(),
            bytes[4].into(),
            grid[1][2].into(),
            vector.w.into(),
            last.into(),
            0,
        ],
    ];
    out.iter().zip(all.as_flattened()).for_each(|(out, &value)| out.set(value));
    echo[0].set(aligned);
}

/// An array of this length and one buffer fill the parameter buffer.
const WORDS: usize = 186;

#[dx_global]
fn large_value(mut table: [u32; WORDS], out: Split<[u32; 2]>) {
    for (i, out) in out {
        table[i] ^= 1;
        *out = [table[i], table[(i + 1) % WORDS]];
    }
}

#[dx_global]
fn buffers(
    a: &[u8],
    b: &[u8],
    split: Split<u16>,
    image: Split2<i64>,
    cells: &[DxCell<f64>],
    total: &[DxAtomic<u32>],
    units: &[()],
    lengths: &[DxCell<[usize; 7]>],
) {
    let i = dx_global_idx_x!();
    if i == 0 {
        let pixels = image.width() * image.height();
        lengths[0].set([
            a.len(),
            b.len(),
            split.len(),
            pixels,
            cells.len(),
            total.len(),
            units.len(),
        ]);
    }
    for (i, out) in split {
        *out = u16::from_le_bytes([a[i], b[i]]);
    }
    for ((x, y), out) in image {
        *out = x as i64 - 10 * y as i64;
    }
    if let (Some(cell), Some(total)) = (cells.iter().rev().nth(i), total.first()) {
        cell.update(|old| old + i as f64);
        total.fetch_add(a[i].into());
    }
}

/// # Safety
///
/// Both pointers must point to `len` elements.
#[dx_global]
unsafe fn raw_reverse(from: *const u64, to: *mut u64, len: usize) {
    let i = dx_global_idx_x!();
    if i < len {
        // SAFETY: both indices are below `len`, and each is one thread's.
        unsafe { to.add(len - 1 - i).write(*from.add(i)) }
    }
}

#[dx_global]
fn nothing() {}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![
        values_of_every_type,
        largest_value_is_each_threads_own,
        buffers_of_every_kind,
        empty_buffers,
        raw_pointers,
        none
    ];

    fn values_of_every_type(queue: &Queue) -> Check {
        let (mut out, mut echo) = (queue.zeros(20)?, queue.zeros(1)?);
        let aligned = Aligned { tag: 0xfedc, value: -1e300 };
        let (m, n, wide) = (f32::from_bits(0x7fa0_0001), -0.0f64, 0x0123_4567_89ab_cdef << 60);
        #[rustfmt::skip]
        let args = (
            200u8, -100i8, 60_000u16, -30_000i16, u32::MAX, i32::MIN, u64::MAX, i64::MIN,
            wide as u128, -wide, usize::MAX, -5isize, m, n, true, false, [1u8, 2, 3, 4, 5],
            [0u32; 0], [[1i16, 2, 3], [4, 5, -6]], Vec4::new(7u32, 8, 9, 10), aligned, 11u8,
            &mut out, &mut echo,
        );
        queue.launch(Launch::new(1, 1), values, args)?;
        let unsigned = i128::from(u64::MAX);
        let want = [
            &[200, -100, 60_000, -30_000, (1 << 32) - 1, -1 << 31, unsigned, -1 << 63][..],
            &[wide, -wide, unsigned, -5, 0x7fa0_0001, 1 << 63, 1, 0, 5, -6, 10, 11],
        ];
        same(&queue.download(&out)?, want.concat());
        same(&queue.download(&echo)?, [aligned]);
        Ok(())
    }

    fn largest_value_is_each_threads_own(queue: &Queue) -> Check {
        let table: [u32; WORDS] = inputs::random(WORDS).try_into().unwrap();
        let mut out = queue.zeros(WORDS)?;
        queue.launch(Launch::new(4, 64), large_value, (table, &mut out))?;
        same(&queue.download(&out)?, (0..WORDS).map(|i| [table[i] ^ 1, table[(i + 1) % WORDS]]));
        Ok(())
    }

    fn buffers_of_every_kind(queue: &Queue) -> Check {
        let bytes = queue.upload(&[1u8, 2, 3, 4, 5, 6, 7])?;
        let (mut split, mut image) = (queue.zeros(4)?, queue.zeros(6)?);
        let (mut cells, mut total) = (queue.upload(&[0.5; 5])?, queue.zeros(1)?);
        let (units, mut lengths) = (queue.zeros::<()>(1 << 40)?, queue.zeros(1)?);
        // One buffer twice, the second time from an odd address.
        let (a, b, rows) = (&bytes, bytes.view(3..)?, image.rows_mut(3));
        let args = (a, b, &mut split, rows, &mut cells, &mut total, &units, &mut lengths);
        queue.launch(Launch::new(1, 64), buffers, args)?;
        same(&queue.download(&lengths)?, [[7, 4, 4, 6, 5, 1, 1 << 40]]);
        same(&queue.download(&split)?, [0x401, 0x502, 0x603, 0x704]);
        same(&queue.download(&image)?, [0, 1, 2, -10, -9, -8]);
        same(&queue.download(&cells)?, [4.5, 3.5, 2.5, 1.5, 0.5]);
        same(&queue.download(&total)?, [15]);
        Ok(())
    }

    fn empty_buffers(queue: &Queue) -> Check {
        let (none, some) = (queue.upload::<u8>(&[])?, queue.zeros::<u8>(256)?);
        let (mut split, mut image) = (queue.zeros(0)?, queue.zeros(0)?);
        let (mut cells, mut total) = (queue.zeros(0)?, queue.zeros(0)?);
        let (units, mut lengths) = (queue.zeros::<()>(0)?, queue.upload(&[[9; 7]])?);
        let (end, rows) = (some.view(256..)?, image.rows_mut(3));
        let args = (&none, end, &mut split, rows, &mut cells, &mut total, &units, &mut lengths);
        queue.launch(Launch::new(1, 64), buffers, args)?;
        same(&queue.download(&lengths)?, [[0; 7]]);
        Ok(())
    }

    fn raw_pointers(queue: &Queue) -> Check {
        let from = queue.upload(&(0..100).collect::<Vec<u64>>())?;
        let mut to = queue.zeros::<u64>(100)?;
        let args = (from.view(10..)?, to.view_mut(5..95)?, 90);
        // SAFETY: both views have 90 elements.
        unsafe { queue.launch_unsafe(Launch::cover(90), raw_reverse, args) }?;
        same(
            &queue.download(&to)?,
            (0..100).map(|i| if (5..95).contains(&i) { 104 - i } else { 0 }),
        );
        Ok(())
    }

    fn none(queue: &Queue) -> Check {
        queue.launch(Launch::new(2, 64), nothing, ())?;
        Ok(queue.wait()?)
    }
}
