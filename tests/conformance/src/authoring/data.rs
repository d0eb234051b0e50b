//! Enums and other `DxData`, in buffers and as parameters.

use core::num::NonZero;

use dx_std::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, DxData)]
enum Shape {
    Circle { radius: f32 },
    Label(char, bool),
    Strip([Option<u16>; 3], u64),
    Point,
}

/// rustc reorders these fields, and `Option<Item<T>>` has its tag in one of them.
#[derive(Clone, Copy, Debug, PartialEq, DxData)]
struct Item<T> {
    is_shown: bool,
    shape: T,
    parent: Option<NonZero<u32>>,
    pair: (u8, Result<u128, i8>),
}

fn next(shape: Shape, other: Shape) -> Shape {
    match shape {
        Shape::Circle { radius } => Shape::Label(char::from(radius as u8), radius > 9.0),
        Shape::Label(letter, true) => {
            Shape::Strip([None, Some(letter as u16), None], letter.into())
        }
        Shape::Label(..) => Shape::Point,
        Shape::Strip(parts, rest) => {
            Shape::Circle { radius: parts.iter().flatten().count() as f32 + (rest >> 40) as f32 }
        }
        Shape::Point => other,
    }
}

fn changed(item: Item<Shape>, other: Shape, flip: bool) -> Option<Item<Shape>> {
    let (small, wide) = item.pair;
    let pair = (small.wrapping_add(1), wide.map_or_else(|it| Ok(it as u128), |it| Err(it as i8)));
    let parent = NonZero::new(item.parent.map_or(7, |parent| parent.get() & 3));
    let shape = next(item.shape, other);
    (item.is_shown != flip).then_some(Item { is_shown: small > 99, shape, parent, pair })
}

#[dx_global]
fn change(other: Shape, flip: bool, x: &[Item<Shape>], out: Split<Option<Item<Shape>>>) {
    for (i, out) in out {
        *out = changed(x[i], other, flip);
    }
}

#[derive(DxParams)]
struct Stamp<'a, T> {
    value: Option<T>,
    image: Split2<'a, T>,
}

#[dx_constant]
static FALLBACK: Option<char> = Some('é');

#[dx_global]
fn stamp(job: Stamp<char>) {
    for (_, pixel) in job.image {
        *pixel = job.value.or(FALLBACK).unwrap_or('?');
    }
}

/// Its variants share no valid payload, so a torn value shows.
#[derive(Clone, Copy, Debug, PartialEq, DxData)]
enum Slot {
    Flags(bool, bool, bool),
    Bytes(u8, u8, u8),
}

/// The second assignment overwrites only the payload of the first.
#[inline(never)]
fn write_twice(out: &mut Slot, x: &[u8], i: usize) {
    *out = Slot::Flags(true, false, true);
    *out = Slot::Flags(x[i] > 9, true, false);
}

/// LLVM may have this build its result in place, field by field.
#[inline(never)]
fn build(x: &[u8], i: usize) -> [Slot; 8] {
    core::array::from_fn(|j| Slot::Bytes(x[i], 3, x[i + j]))
}

#[derive(Clone, Copy, Debug, PartialEq, DxData)]
struct Slots([Slot; 8]);

#[inline(never)]
fn assign(out: &mut Slots, x: &[u8], i: usize) {
    out.0 = build(x, i);
}

#[dx_global]
fn interrupted(x: &[u8], once: Split<Slot>, many: Split<Slots>) {
    once.into_iter().for_each(|(i, out)| write_twice(out, x, i));
    many.into_iter().for_each(|(i, out)| assign(out, x, i));
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![
        enums_in_and_out,
        parameters_and_images,
        transfers_and_fills,
        a_panic_tears_no_value,
        calls_check_the_variants,
    ];

    fn shapes() -> Vec<Shape> {
        let shape = |word: u32| match word % 4 {
            0 => Shape::Circle { radius: (word >> 8 & 31) as f32 },
            1 => Shape::Label(char::from_u32(word >> 12).unwrap_or(char::MAX), word & 4 == 0),
            2 => Shape::Strip([Some(1), None, (word & 4 == 0).then_some(9)], u64::from(word) << 20),
            _ => Shape::Point,
        };
        inputs::random(300).into_iter().map(shape).collect()
    }

    fn items() -> Vec<Item<Shape>> {
        let item = |(shape, word): (Shape, u32)| Item {
            is_shown: word & 48 != 0,
            shape,
            parent: NonZero::new(word >> 8 & 7),
            pair: (word as u8, if word & 64 == 0 { Ok(u128::from(word) << 3) } else { Err(-5) }),
        };
        shapes().into_iter().zip(inputs::random(300).into_iter().rev()).map(item).collect()
    }

    fn enums_in_and_out(queue: &Queue) -> Check {
        let x = items();
        let (input, mut out) = (queue.upload(&x)?, queue.filled(x.len(), None)?);
        for (i, other) in shapes().into_iter().take(12).enumerate() {
            let flip = i % 2 == 0;
            queue.launch(Launch::cover(x.len()), change, (other, flip, &input, &mut out))?;
            same(&queue.download(&out)?, x.iter().map(|&item| changed(item, other, flip)));
        }
        // From 2^15 threads on, the host reads the arguments to specialise the kernel.
        let other = Shape::Label('x', true);
        queue.launch(Launch::new(128, 256), change, (other, false, &input, &mut out))?;
        same(&queue.download(&out)?, x.iter().map(|&item| changed(item, other, false)));
        Ok(())
    }

    fn parameters_and_images(queue: &Queue) -> Check {
        let mut image = queue.filled(6, '.')?;
        for (value, columns) in [(Some('🦀'), 0..1), (None, 2..3)] {
            let job = StampArgs { value, image: image.rows_mut(3).window(columns, ..) };
            queue.launch(Launch::cover((3, 2)), stamp, (job,))?;
        }
        same(&queue.download(&image)?, "🦀.é🦀.é".chars());
        Ok(())
    }

    fn transfers_and_fills(queue: &Queue) -> Check {
        let x = shapes();
        let (strip, label) = (Shape::Strip([Some(2), None, Some(3)], 4), Shape::Label('λ', true));
        // The next buffer takes this memory from the pool.
        drop(queue.filled(x.len() * size_of::<Shape>(), 0xffu8)?);
        let (mut buffer, mut want) = (queue.filled(x.len(), strip)?, vec![strip; x.len()]);

        queue.copy(queue.upload(&x)?.view(..50)?, buffer.view_mut(10..60)?)?;
        want[10..60].copy_from_slice(&x[..50]);
        queue.write(buffer.view_mut(70..75)?, &x[100..105])?;
        want[70..75].copy_from_slice(&x[100..105]);
        queue.fill(buffer.view_mut(101..200)?, label)?;
        want[101..200].fill(label);
        queue.fill(buffer.view_mut(0..0)?, label)?;

        let mut recording = queue.recording();
        recording.fill(buffer.view_mut(201..208)?, Shape::Circle { radius: 0.5 })?;
        recording.finish()?.run()?;
        want[201..208].fill(Shape::Circle { radius: 0.5 });

        let host = Device::open(Backend::Cpu, 0)?.queue()?;
        let (mut copy, mut got) = (host.filled(x.len(), Shape::Point)?, x);
        queue.copy_across(&buffer, &host, &mut copy)?;
        same(&host.download(&copy)?, want.clone());
        queue.read(&buffer, &mut got)?;
        same(&got, want);
        Ok(())
    }

    /// As in plain Rust, a panic keeps the first assignment of `write_twice`, and no part of the
    /// one in `assign`.
    fn a_panic_tears_no_value(queue: &Queue) -> Check {
        let (x, old) = (queue.upload(&[200u8; 4])?, Slot::Bytes(77, 78, 79));
        let (mut once, mut many) = (queue.filled(5, old)?, queue.filled(0, Slots([old; 8]))?);
        queue.launch(Launch::new(1, 32), interrupted, (&x, &mut once, &mut many))?;
        panic_of(queue);
        let (whole, first) = (Slot::Flags(true, true, false), Slot::Flags(true, false, true));
        same(&queue.download(&once)?, [whole, whole, whole, whole, first]);

        let mut many = queue.filled(1, Slots([first; 8]))?;
        queue.launch(Launch::new(1, 32), interrupted, (&x, once.view_mut(..0)?, &mut many))?;
        panic_of(queue);
        same(&queue.download(&many)?, [Slots([first; 8])]);
        Ok(())
    }

    fn calls_check_the_variants(queue: &Queue) -> Check {
        #[derive(Clone, Copy, DxData)]
        enum Swapped {
            Bytes(u8, u8, u8),
            Flags(bool, bool, bool),
        }
        #[derive(Clone, Copy, Debug, PartialEq, DxData)]
        enum Twin {
            A(bool, bool, bool),
            B(u8, u8, u8),
        }
        let (x, mut many) = (queue.upload(&[1u8])?, queue.upload::<Slots>(&[])?);
        let mut swapped = queue.filled(1, Swapped::Bytes(2, 2, 2))?;
        let (mut bytes, mut twin) =
            (queue.zeros::<[u8; 4]>(1)?, queue.filled(1, Twin::B(2, 2, 2))?);

        let mut call = queue.device().function(interrupted)?.new_call();
        rejected(call.set(1, &mut swapped), ErrorKind::InvalidArgument, "once");
        rejected(call.set(1, &mut bytes), ErrorKind::InvalidArgument, "once");
        queue.call(Launch::new(1, 32), call.set(0, &x)?.set(1, &mut twin)?.set(2, &mut many)?)?;
        drop(call);
        same(&queue.download(&twin)?, [Twin::A(false, true, false)]);
        Ok(())
    }
}
