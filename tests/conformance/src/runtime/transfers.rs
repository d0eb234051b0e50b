//! Buffers, views, and the calls that move their data.

use std::fmt::Debug;

use dx_std::Pod;

use crate::authoring::split::{step, stepped};
use crate::harness::*;

cases![
    round_trips,
    zeros_after_reuse,
    read_and_write_views,
    copy_between_views,
    copy_within_a_buffer,
    fill_with_any_element,
    fill_at_any_alignment,
    kernels_on_nested_views,
    kernels_on_both_halves,
    references_to_references,
];

fn round_trips(queue: &Queue) -> Check {
    for len in [0, 1, 3, 4097, 3 << 20] {
        let bytes: Vec<u8> = (0..len).map(|i| (i % 251) as u8).collect();
        let buffer = queue.upload(&bytes)?;
        assert_eq!(
            (buffer.len(), buffer.is_empty(), buffer.device()),
            (len, len == 0, queue.device())
        );
        same(&queue.download(&buffer)?, bytes);
    }
    Ok(())
}

fn zeros_after_reuse(queue: &Queue) -> Check {
    for len in [1, 7, 1000, 100_001] {
        drop(queue.upload(&vec![0xffu8; len])?);
        same(&queue.download(&queue.zeros::<u8>(len)?)?, vec![0; len]);
    }
    Ok(())
}

fn read_and_write_views(queue: &Queue) -> Check {
    let mut want: Vec<u16> = (0..100).collect();
    let mut buffer = queue.upload(&want)?;
    queue.write(buffer.view_mut(33..36)?, &[7, 8, 9])?;
    queue.write(buffer.view_mut(100..)?, &[])?;
    want[33..36].copy_from_slice(&[7, 8, 9]);
    let mut part = [0; 5];
    queue.read(buffer.view(31..)?.view(1..=5)?, &mut part)?;
    assert_eq!(part, [32, 7, 8, 9, 36]);
    same(&queue.download(buffer.view(50..50)?)?, []);
    same(&queue.download(&buffer)?, want);
    Ok(())
}

fn copy_between_views(queue: &Queue) -> Check {
    let bytes: Vec<u8> = (1..=200).collect();
    let (from, mut to) = (queue.upload(&bytes)?, queue.zeros::<u8>(200)?);
    queue.copy(from.view(3..104)?, to.view_mut(98..199)?)?;
    queue.copy(from.view(..0)?, to.view_mut(200..)?)?;
    same(&queue.download(&to)?, [&[0; 98], &bytes[3..104], &[0]].concat());
    queue.copy(&from, &mut to)?;
    same(&queue.download(&to)?, bytes);
    Ok(())
}

fn copy_within_a_buffer(queue: &Queue) -> Check {
    let mut want = inputs::random(101);
    let mut buffer = queue.upload(&want)?;
    let (mut low, mut high) = buffer.split_at_mut(50)?;
    queue.copy(&low, high.view_mut(..50)?)?;
    queue.copy(high.view(48..)?, low.view_mut(47..)?)?;
    want.copy_within(..50, 50);
    want.copy_within(98.., 47);
    same(&queue.download(&buffer)?, want);
    Ok(())
}

fn fill_with_any_element(queue: &Queue) -> Check {
    fn fill<T: Pod + PartialEq + Debug>(queue: &Queue, len: usize, zero: T, value: T) -> Check {
        let mut buffer = queue.zeros::<T>(len + 2)?;
        queue.fill(buffer.view_mut(1..=len)?, value)?;
        same(&queue.download(&buffer)?, [vec![zero], vec![value; len], vec![zero]].concat());
        Ok(())
    }
    fill(queue, 0, 0, 1u32)?;
    fill(queue, 100_003, 0, 0xabu8)?;
    fill(queue, 5000, [0; 3], [1u8, 2, 3])?;
    fill(queue, 777, 0.0, -1.5f64)?;
    fill(queue, 5, [0; 1100], [9u32; 1100])
}

/// Each pattern width that a driver can fill with, and elements that do and do not repeat one.
fn fill_at_any_alignment(queue: &Queue) -> Check {
    fn fills<T: Pod + PartialEq + Debug>(queue: &Queue, old: T, new: T) -> Check {
        for range in [0..64, 1..2, 1..64, 2..7, 4..60, 9..9] {
            let mut buffer = queue.upload(&[old; 64])?;
            queue.fill(buffer.view_mut(range.clone())?, new)?;
            let want = (0..64).map(|i| if range.contains(&i) { new } else { old });
            same(&queue.download(&buffer)?, want);
        }
        Ok(())
    }
    fills(queue, 0u8, 0xa5)?;
    fills(queue, 0u16, 0x1234)?;
    fills(queue, 0u32, 0x1234_5678)?;
    fills(queue, 0u64, 0x1234_5678_1234_5678)?;
    fills(queue, 0f64, 1.1)?;
    fills(queue, [0u8; 3], [7; 3])?;
    fills(queue, [0u8; 6], [1, 2, 1, 2, 1, 2])?;
    fills(queue, [0u16; 3], [1, 2, 3])?;
    fills(queue, [0u8; 0], [])
}

fn kernels_on_nested_views(queue: &Queue) -> Check {
    let start = inputs::random(1000);
    let mut buffer = queue.upload(&start)?;
    let mut outer = buffer.view_mut(101..900)?;
    queue.launch(Launch::cover(500), step, (outer.view_mut(2..502)?,))?;
    same(
        &queue.download(&buffer)?,
        [&start[..103], &stepped(&start[103..603]), &start[603..]].concat(),
    );
    Ok(())
}

fn kernels_on_both_halves(queue: &Queue) -> Check {
    let mut buffer = queue.upload(&(0..666).map(|i| i as f32).collect::<Vec<_>>())?;
    let (low, high) = buffer.split_at_mut(333)?;
    queue.launch(Launch::cover(333), crate::authoring::demo::saxpy, (2.0, &low, high))?;
    let want = (0..666).map(|i| if i < 333 { i } else { i + 2 * (i - 333) } as f32);
    same(&queue.download(&buffer)?, want);
    Ok(())
}

fn references_to_references(queue: &Queue) -> Check {
    let start = inputs::random(10);
    let mut buffer = queue.upload(&start)?;
    let mut borrowed = &mut buffer;
    queue.launch(Launch::cover(10), step, (&mut borrowed,))?;
    let mut view = borrowed.view_mut(..)?;
    queue.launch(Launch::cover(10), step, (&mut view,))?;
    same(&queue.download(&view)?, stepped(&stepped(&start)));
    Ok(())
}
