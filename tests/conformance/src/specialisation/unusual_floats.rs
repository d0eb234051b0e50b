//! Float code in which a few lanes have unusual operands, and floats that become indices.

#![allow(clippy::needless_range_loop, clippy::manual_clamp, reason = "these forms are under test")]

use core::hint::cold_path;

use dx_std::math;
use dx_std::prelude::*;

use super::model::this_thread;

/// Each thread has this many operands, and as many elements of the output.
const ROW: usize = 12;

/// Its `count` is at most [`ROW`].
type Job<'a> = super::model::Job<'a, f32, ROW>;

#[dx_device]
fn straight_forms(Job { side, form, x, table, out, .. }: Job) {
    let (table, [a, b, c, d]) = (side.slice(table), [x[0], x[1], x[2], x[3]]);
    match form {
        // Each operation depends on the one before.
        0 => {
            let p = a / b;
            let q = (p / c).sqrt();
            let r = (d / q).recip();
            out[0].set(p);
            out[1].set(q);
            out[2].set(r);
            out[3].set(math::exp(-r) / p);
        }
        // The quotients share a divisor.
        1 => {
            let length = (a * a + b * b + c * c).sqrt();
            let quotients = [a / d, b / d, c / d, 1.0 / d, -a / d, a / length, b / length];
            for k in 0..quotients.len() {
                out[k].set(quotients[k]);
            }
        }
        // The divisors are constants.
        2 => {
            let ordinary = [a / 3.0, b / -7.0, c / 0.1, d / 255.0, a / 1e-20, b / 1e20];
            let extreme = [a / 1e-40, b / -3e38, c / 1.2e-38, d / 1e38, c / 0.0, d / 1.999_999_9];
            for k in 0..6 {
                out[k].set(ordinary[k]);
                out[6 + k].set(extreme[k]);
            }
        }
        // The numerators are constants.
        3 => {
            let ordinary = [3.0 / a, -1.0 / b, 0.1 / c, 1.0 / d.sqrt(), 1e-20 / a, 1e20 / b];
            let extreme = [1e-40 / a, -3e38 / b, 1.2e-38 / c, 0.0 / d, -0.0 / a, 1e-45 / c];
            for k in 0..6 {
                out[k].set(ordinary[k]);
                out[6 + k].set(extreme[k]);
            }
        }
        // No update may happen twice, and no load may see a later store.
        4 => {
            let old = out[0].get();
            let p = old / a;
            out[0].set(p + 1.0);
            out[1].update(|sum| sum + 1.0);
            let q = out[2].get() / b;
            out[2].set(c.sqrt());
            let slot = usize::from(q > 1.0) + 2;
            out[slot].update(|value| value / d);
            out[4].set(out[2].get() / out[3].get() + old);
        }
        // A wrong intermediate result would pick another element, or panic in another place.
        5 => {
            let first = table[(a / b) as usize];
            out[0].set(first);
            let second = table[(first / c).sqrt() as usize];
            out[1].set(second / d);
            out[2].set(table[math::exp(-d) as usize] / a);
            out[(c / d) as usize % ROW].set(b.recip());
        }
        // The results decide what is stored.
        6 => {
            let (p, q) = (a / b, c / d);
            if p < q {
                out[0].set(p.sqrt());
            } else if q.is_nan() {
                out[1].set(b / a);
                return;
            }
            if math::exp(a) == 0.0 || p.is_infinite() {
                side.fail();
            }
            out[2].set(if q == 0.0 { 1.0 / q } else { p / q });
        }
        7 => {
            let (p, q) = (math::exp(a), math::exp(-b));
            let values = [p, q, p / (p + q), 1.0 / (1.0 + math::exp(c)), math::exp(-d * d)];
            for k in 0..values.len() {
                out[k].set(values[k]);
            }
        }
        _ => {
            let (sine, cosine, power) = (math::sin(a), math::cos(a), math::powf(b, c));
            out[0].set(sine / cosine);
            out[1].set(power);
            out[2].set(math::powf(d, 2.4) / math::cos(power));
        }
    }
}

#[dx_global(block = 64)]
fn straight(form: u32, count: usize, x: &[f32], table: &[f32], out: &[DxCell<f32>]) {
    straight_forms(Job::new(this_thread(), form, count, [x, table], out).with_own_row());
}

#[dx_device]
fn looped_forms(Job { side, form, count, x, table, out, .. }: Job) {
    let (x, table, out) = (side.slice(x), side.slice(table), side.slice(out));
    let (mut sum, mut other, mut hits) = (0.0f32, x[ROW - 1], 0u32);
    match form {
        // The accumulators and the counter change between the operations.
        0 => {
            for &value in x.iter().take(count) {
                let inverse = 1.0 / value.sqrt();
                sum += inverse;
                hits += 1;
                other += sum / value;
                hits += u32::from(inverse > 0.7);
            }
        }
        // The divisor is the same in every iteration.
        1 => {
            for k in 0..count {
                out[k].update(|old| old + x[k] / other);
                sum += k as f32 / other;
            }
        }
        // The operands swap places in each iteration.
        2 => {
            sum = x[0];
            for k in 0..count {
                (sum, other) = (other / x[k], sum.sqrt() / 3.0);
                out[k].set(sum);
            }
        }
        // This is an online softmax.
        3 => {
            for k in 0..count {
                let top = math::max(other, x[k]);
                sum = sum * math::exp(other - top) + math::exp(x[k] - top);
                other = top;
                out[k].set(math::exp(x[k]) / sum);
            }
        }
        // Newton's iteration ends when a quotient says so.
        4 => {
            sum = x[0];
            while hits < 9 && ((sum * sum - other) / other).abs() > 1e-3 {
                sum = (sum + other / sum) / 2.0;
                hits += 1;
            }
        }
        // Each iteration loads what the one before stored, and gathers by a quotient.
        5 => {
            for k in 1..count {
                let ratio = out[k - 1].get() / x[k];
                out[k].set(ratio);
                sum += table[(x[k - 1] / x[k]) as usize] / other;
                out[0].set(sum);
            }
        }
        // The trip count is a constant.
        6 => {
            for k in 0..4 {
                let distance = (x[k] * x[k] + x[k + 4]).sqrt();
                sum += x[k + 8] / (distance * distance * distance);
                out[k].set(sum);
            }
        }
        // Only the next iteration divides by the root.
        7 => {
            for k in 0..count {
                (sum, other) = (1.0 / other, x[k].sqrt());
                out[k].set(sum);
            }
        }
        _ => {
            for k in 0..count / 3 {
                sum += math::sin(x[k]) / other;
                hits += 1;
                out[k].set(math::powf(x[k + 4], math::cos(x[k + 8])) + sum);
            }
        }
    }
    for (slot, value) in [(ROW - 3, sum), (ROW - 2, other), (ROW - 1, hits as f32)] {
        out[slot].set(value);
    }
}

#[dx_global(block = 64)]
fn looped(form: u32, count: usize, x: &[f32], table: &[f32], out: &[DxCell<f32>]) {
    looped_forms(Job::new(this_thread(), form, count, [x, table], out).with_own_row());
}

#[cold]
fn rescaled(value: f32) -> f32 {
    value * 1e-30 - 1.0
}

#[cold]
#[inline(never)]
fn count_in(cell: &DxCell<f32>) -> f32 {
    cell.update(|calls| calls + 1.0);
    cell.get()
}

#[dx_device]
fn cold_forms(Job { side, form, count, x, table, out, .. }: Job) {
    let (x, table, out) = (side.slice(x), side.slice(table), side.slice(out));
    let (mut a, mut b, mut sum, mut rare) = (x[0], x[1], 0.0f32, 0u32);
    match form {
        // The cold arms assign, and each condition depends on the arm before.
        0 => {
            if a.abs() < 1e-10 {
                cold_path();
                (a, b, rare) = (b, a, 1);
            }
            sum = b * 2.0 + a;
            if sum.abs() > 50.0 {
                sum = rescaled(sum);
                rare += 2;
            }
            if sum > 0.0 {
                b /= sum;
            } else {
                cold_path();
                (b, rare) = (-b, rare + 4);
            }
        }
        // The cold arms store, and the code between them loads.
        1 => {
            if !a.is_finite() {
                cold_path();
                out[0].set(-1.0);
            }
            sum = out[0].get() / b;
            if b < 0.25 {
                a = count_in(&out[1]);
            }
            out[1].update(|old| old * 2.0);
            if sum.is_nan() || sum > 100.0 {
                b = count_in(&out[1]);
            }
        }
        // The cold arms leave the kernel, between stores.
        2 => {
            out[0].set(a / b);
            if a < 0.0 {
                cold_path();
                return;
            }
            out[1].set(a.sqrt());
            if b > 1e6 {
                cold_path();
                side.fail();
            }
            out[2].set(x[2] / b);
            if x[2].is_nan() {
                cold_path();
                side.fail();
            }
        }
        // Only the cold arms keep the indices in bounds, and the second lets large ones through.
        3 => {
            let mut index = a as usize;
            if a >= table.len() as f32 {
                cold_path();
                index = 0;
            }
            sum = table[index];
            if b >= 1e9 {
                cold_path();
                b = 1.0;
            }
            out[0].set(sum / b);
            sum += table[b as usize];
        }
        4 => {
            for k in 0..count {
                if x[k] <= 0.0 {
                    cold_path();
                    rare += 1;
                    continue;
                }
                sum += a / x[k];
                if x[k] > 1e6 {
                    cold_path();
                    b = k as f32;
                    break;
                }
                out[k].set(sum + table[x[k] as usize]);
            }
        }
        5 => {
            for k in 0..count {
                sum += x[k];
                if sum.abs() > 80.0 {
                    (sum, a) = (0.0, rescaled(sum));
                }
                b = b * 0.5 + a;
                if x[k].abs() < f32::MIN_POSITIVE {
                    cold_path();
                    out[rare as usize].set(b);
                    rare += 1;
                }
                if b.is_nan() {
                    cold_path();
                    return;
                }
            }
        }
        // One cold arm lies within another, and has a loop and a bounds check.
        _ => {
            for k in 0..count {
                let mut value = x[k];
                if value > 10.0 {
                    cold_path();
                    while value > 10.0 && rare < 20 {
                        (value, rare) = (value / 1024.0, rare + 1);
                    }
                    if value > 10.0 {
                        cold_path();
                        value = table[value as usize];
                    }
                }
                sum += value.sqrt();
                out[k].set(sum);
            }
        }
    }
    for (slot, value) in [(ROW - 4, a), (ROW - 3, b), (ROW - 2, sum), (ROW - 1, rare as f32)] {
        out[slot].set(value);
    }
}

#[dx_global(block = 64)]
fn cold(form: u32, count: usize, x: &[f32], table: &[f32], out: &[DxCell<f32>]) {
    cold_forms(Job::new(this_thread(), form, count, [x, table], out).with_own_row());
}

/// The rows of the table, when it is sampled as an image.
const HEIGHT: usize = 5;

#[dx_device]
fn sampled_forms(
    Job { side, i, form, count, x, table, out }: Job,
    [lo, hi]: [f32; 2],
    width: usize,
) {
    let table = side.slice(table);
    // The positions run from below zero to past the end of a small table.
    let position = |k: usize| x[k % ROW] * 16.0 - 12.0;
    let mut sum = 0.0;
    let mut add = |value: f32| {
        sum = sum * 0.5 + value;
        out[0].set(sum);
    };
    match form {
        0 => (0..count).for_each(|k| add(table[side.clamp(position(k), lo, hi) as usize])),
        1 => (0..count).for_each(|k| add(table[position(k).min(hi).max(lo) as usize])),
        2 => (0..count).for_each(|k| add(table[position(k).max(lo).min(hi).floor() as usize])),
        // A NaN passes through these comparisons, and a NaN limit limits nothing.
        3 => {
            for k in 0..count {
                let at = position(k);
                let at = if at > hi { hi } else { at };
                add(table[if at < lo { lo } else { at } as usize]);
            }
        }
        // This is linear interpolation, which also reads the next element.
        4 => {
            for k in 0..count {
                let at = side.clamp(position(k), lo, hi);
                let (left, weight) = (at.floor() as usize, at - at.floor());
                add(table[left] * (1.0 - weight) + table[left + 1] * weight);
            }
        }
        // A NaN takes the limit here, and the cast goes through a signed type.
        5 => {
            for k in 0..count {
                let at = position(k);
                let at = if at < hi { at } else { hi };
                add(table[math::max(at, lo) as i32 as usize]);
            }
        }
        // The limits may make the product wrap.
        6 => {
            for k in 0..count {
                let row = (position(k) / 8.0).min(lo).max(0.0) as usize;
                let column = position(k + 1).max(0.0).min(hi) as usize;
                add(table[row.wrapping_mul(width).wrapping_add(column)]);
            }
        }
        // This is bilinear sampling along a ray, whose limits come from the image's size.
        7 => {
            let (right, bottom) = ((width - 1) as f32, (HEIGHT - 1) as f32);
            for k in 0..count {
                let u = side.clamp(x[0] * k as f32 - 2.0, 0.0, right);
                let v = side.clamp(x[1] * k as f32 - (i % 4) as f32, 0.0, bottom);
                let (x0, y0) = (u as usize, v as usize);
                let (x1, y1) = ((x0 + 1).min(width - 1), (y0 + 1).min(HEIGHT - 1));
                let above = table[y0 * width + x0] + table[y0 * width + x1] * u.fract();
                add(above + (table[y1 * width + x0] + table[y1 * width + x1]) * v.fract());
            }
        }
        // The last index of a long table rounds up when it becomes a float.
        _ => {
            let last = table.len().saturating_sub(1) as f32;
            (0..count).for_each(|k| add(table[side.clamp(position(k), 0.0, last) as usize]));
        }
    }
}

#[dx_global(block = 64)]
fn sampled(
    [form, count, width]: [u32; 3],
    lo: f32,
    hi: f32,
    x: &[f32],
    table: &[f32],
    out: &[DxCell<f32>],
) {
    let job = Job::new(this_thread(), form, count as usize, [x, table], out).with_own_row();
    sampled_forms(job, [lo, hi], width as usize);
}

#[dx_host]
mod check {
    use fastrand::Rng;

    use super::*;
    use crate::harness::*;
    use crate::specialisation::model::{Model, Side, THREADS, launch};

    cases![operations_close_together, cold_branches, floats_as_indices];

    /// The length of the table. It is a view of a longer buffer, so a stray load finds a number.
    const TABLE: usize = 40;
    const INFINITY: f32 = f32::INFINITY;
    const NAN: f32 = f32::NAN;

    fn unusual(rng: &mut Rng) -> f32 {
        const TINY: f32 = f32::MIN_POSITIVE;
        const SIZES: &[f32] = [
            [0.0, 0.0, 1e-45, 1e-40, TINY.next_down(), TINY, 3e-38, 1e-30],
            [1e-19, 1.0, 39.5, 40.0, 87.3, 87.4, 88.7, 88.8],
            [100.0, 103.9, 104.1, 131_072.0, 3e9, 5e9, 2e19, 1e30],
            [8.6e37, 1.8e38, f32::MAX, INFINITY, INFINITY, NAN, NAN, 2.0],
        ]
        .as_flattened();
        let size = match rng.u8(..4) {
            0 => f32::from_bits(rng.u32(..INFINITY.to_bits())),
            _ => SIZES[rng.usize(..SIZES.len())],
        };
        if rng.bool() { size } else { -size }
    }

    /// The first warp has no unusual operand, and each later one has more.
    fn operands(rng: &mut Rng) -> Vec<f32> {
        let operand = |k| {
            let is_unusual = rng.u8(..64) < [0, 1, 8, 28][k / ROW / 32];
            if is_unusual { unusual(rng) } else { 0.5 + 3.5 * rng.f32() }
        };
        (0..THREADS * ROW).map(operand).collect()
    }

    fn counting(len: usize) -> Vec<f32> {
        (0..len).map(|k| 1.25 + k as f32).collect()
    }

    #[derive(Clone, Copy, Debug)]
    enum Shape {
        Straight,
        Looped,
        Cold,
    }

    fn run_forms(queue: &Queue, shape: Shape, forms: u32) -> Check {
        let (mut rng, all, before) = (inputs::rng(), counting(2 * TABLE), counting(THREADS * ROW));
        let buffer = queue.upload(&all)?;
        for count in 0..=ROW {
            let x = operands(&mut rng);
            let operands = queue.upload(&x)?;
            for form in 0..forms {
                let mut out = queue.upload(&before)?;
                let arguments = (form, count, &operands, buffer.view(..TABLE)?, &mut out);
                let ((), body): (_, fn(Job)) = match shape {
                    Shape::Straight => {
                        (queue.launch(launch(), straight, arguments)?, straight_forms)
                    }
                    Shape::Looped => (queue.launch(launch(), looped, arguments)?, looped_forms),
                    Shape::Cold => (queue.launch(launch(), cold, arguments)?, cold_forms),
                };
                let model = Model::new(&before, |i, out| {
                    body(
                        Job::new((Side::Host, i), form, count, [&x, &all[..TABLE]], out)
                            .with_own_row(),
                    );
                });
                model.expect(queue, &out, &format!("{shape:?} form {form}, count {count}"))?;
            }
        }
        Ok(())
    }

    fn operations_close_together(queue: &Queue) -> Check {
        run_forms(queue, Shape::Straight, 9)?;
        run_forms(queue, Shape::Looped, 9)
    }

    fn cold_branches(queue: &Queue) -> Check {
        run_forms(queue, Shape::Cold, 7)
    }

    fn floats_as_indices(queue: &Queue) -> Check {
        const COUNT: u32 = 5;
        const LONG: usize = (1 << 24) + 4;
        let (x, before) = (operands(&mut inputs::rng()), counting(THREADS * ROW));
        let mut all = vec![0.0; LONG + 1];
        all[..2 * TABLE].copy_from_slice(&counting(2 * TABLE));
        let (operands, buffer) = (queue.upload(&x)?, queue.upload(&all)?);
        let sample = |form: u32, [lo, hi]: [f32; 2], width: u32, len: usize| {
            let mut out = queue.upload(&before)?;
            let arguments =
                ([form, COUNT, width], lo, hi, &operands, buffer.view(..len)?, &mut out);
            queue.launch(launch(), sampled, arguments)?;
            let model = Model::new(&before, |i, out| {
                let job = Job::new((Side::Host, i), form, COUNT as usize, [&x, &all[..len]], out)
                    .with_own_row();
                sampled_forms(job, [lo, hi], width as usize);
            });
            let inputs = format!("form {form}, limits {lo} and {hi}, width {width}, length {len}");
            model.expect(queue, &out, &inputs)
        };

        let end = TABLE as f32;
        let near = [0.0, 7.0, 8.0, end - 2.0, end - 1.0, end.next_down(), end, end + 1.0];
        let far = [-0.0, -1.0, 2_147_483_648.0, 4_294_967_296.0, 2e19, INFINITY, -INFINITY, NAN];
        let lows = [-0.5, -1.0, -INFINITY, NAN, 4.0, 5.0, end, 4_294_967_296.0, INFINITY];
        let limits = near.into_iter().chain(far).map(|hi| [0.0, hi]);
        let limits = limits.chain(lows.map(|lo| [lo, 7.0])).chain([[NAN; 2], [end; 2], [-3.0; 2]]);
        for limits in limits {
            (0..7).try_for_each(|form| sample(form, limits, 8, TABLE))?;
        }
        (0..9).try_for_each(|form| sample(form, [0.0; 2], 1, 0))?;
        for (width, len) in [(8, TABLE), (8, TABLE - 1), (9, TABLE), (1, 5), (1 << 31, TABLE)] {
            sample(6, [4.0, 7.0], width, len)?;
            sample(7, [0.0; 2], width, len)?;
        }
        [1, TABLE, LONG - 1, LONG].into_iter().try_for_each(|len| sample(8, [0.0; 2], 1, len))
    }
}
