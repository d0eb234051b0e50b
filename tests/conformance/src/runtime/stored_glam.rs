//! A file from dx 0.1.0, in which `Quat`, `Vec4`, `Mat2` and `Mat4` are aligned to 16 bytes.

use dx_runtime::Call;
use dx_std::Pod;
use glam::{Mat2, Mat4, Quat, Vec4};

use super::modules::load_stored;
use crate::harness::*;

cases![bare_types, structs_with_the_same_offsets, structs_with_other_offsets];

#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C)]
struct Pose {
    turn: Quat,
    at: Vec4,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C)]
struct Body {
    kind: u8,
    poses: [Pose; 2],
    mass: f32,
    to_world: Mat4,
    id: u16,
    flat: Mat2,
}

fn new_call<'a>(queue: &Queue, kernel: &str) -> Check<Call<'a>> {
    let module = load_stored(queue, include_bytes!("stored/format-1-glam.ptx"))?;
    Ok(module.function(kernel)?.new_call())
}

fn numbers<const N: usize>(seed: usize) -> [f32; N] {
    std::array::from_fn(|i| (seed * 31 + i * i) as f32 / 7.0)
}

fn pose(seed: usize) -> Pose {
    Pose { turn: Quat::from_array(numbers(seed)), at: numbers(seed + 100).into() }
}

fn body(seed: usize) -> Body {
    Body {
        kind: seed as u8,
        poses: [pose(seed + 1), pose(seed + 2)],
        mass: seed as f32,
        to_world: Mat4::from_cols_array(&numbers(seed + 3)),
        id: 1000 + seed as u16,
        flat: Mat2::from_cols_array(&numbers(seed + 4)),
    }
}

fn bare_types(queue: &Queue) -> Check {
    let matrix = Mat4::from_cols_array(&numbers(9));
    let (turns, points): (Vec<_>, Vec<_>) = (0..50).map(pose).map(|it| (it.turn, it.at)).unzip();
    let want = || (0..50).map(|i| matrix * points[i] + Vec4::from(turns[i].conjugate()));
    let (input, mut out) = (queue.upload(&turns)?, queue.upload(&points)?);
    queue.call(
        Launch::cover(50),
        new_call(queue, "bare")?.set(0, matrix)?.set(1, &input)?.set(2, &mut out)?,
    )?;
    same(&queue.download(&out)?, want());

    // The host's `Quat` is aligned to 4 bytes, so it may start where a 16-byte load cannot.
    let flat: Vec<_> = [0.0].into_iter().chain(turns.iter().flat_map(|it| it.to_array())).collect();
    let flat = queue.upload(&flat)?;
    // SAFETY: the buffer has no padding.
    let input = unsafe { flat.view(1..)?.cast::<Quat>() }?;
    queue.write(&mut out, &points)?;
    queue.call(
        Launch::cover(50),
        new_call(queue, "bare")?.set(0, matrix)?.set(1, input)?.set(2, &mut out)?,
    )?;
    same(&queue.download(&out)?, want());
    Ok(())
}

fn structs_with_the_same_offsets(queue: &Queue) -> Check {
    let (by, mut poses) = (pose(77), queue.upload(&Vec::from_iter((0..50).map(pose)))?);
    let mut recording = queue.recording();
    recording.call(Launch::cover(50), new_call(queue, "shift")?.set(0, by)?.set(1, &mut poses)?)?;
    recording.finish()?.run()?;
    let shifted = |old: Pose| Pose { turn: old.turn + by.turn, at: old.at + by.at };
    same(&queue.download(&poses)?, (0..50).map(pose).map(shifted));
    Ok(())
}

fn structs_with_other_offsets(queue: &Queue) -> Check {
    let (extra, mut want) = (body(99), Vec::from_iter((0..20).map(body)));
    let (from, mut to) = (queue.upload(&Vec::from_iter((40..55).map(body)))?, queue.upload(&want)?);
    let mut call = new_call(queue, "merge")?;
    rejected(call.set(0, [pose(0); 6]), ErrorKind::InvalidArgument, "extra");
    call.set(0, extra)?.set(1, &from)?.set(2, to.view_mut(3..18)?)?;
    queue.call(Launch::cover(15), &mut call)?;
    let recorded = queue.recording().call(Launch::cover(15), &mut call);
    rejected(recorded, ErrorKind::Unsupported, "build-ptx");

    // A panic is still the next wait's error. Each thread panics before it writes.
    call.set(1, from.view(..0)?)?;
    queue.call(Launch::cover(15), &mut call)?;
    assert_eq!(panic_of(queue).kernel, "stored_glam::merge");
    drop(call);

    for (to, from) in want[3..].iter_mut().zip((40..55).map(body)) {
        to.kind += from.kind;
        to.poses[1] = from.poses[0];
        to.mass += extra.mass;
        to.to_world += from.to_world + extra.to_world;
        to.flat = extra.flat;
    }
    same(&queue.download(&to)?, want);
    Ok(())
}
