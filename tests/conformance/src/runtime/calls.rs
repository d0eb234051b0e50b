//! Arguments that are set by index.

use crate::authoring::demo::saxpy;
use crate::authoring::split::visit_pixels;
use crate::harness::*;
use crate::probes::poke;

cases![
    set_in_any_order_and_again,
    wrong_arguments,
    rows,
    unsafe_kernels,
    function_of_another_device
];

fn one_block() -> Launch {
    Launch::new(1, 256)
}

fn set_in_any_order_and_again(queue: &Queue) -> Check {
    let (mut x, mut y) = (queue.upload(&[1.0f32, 2.0, 3.0])?, queue.zeros::<f32>(4)?);
    let mut call = queue.device().function(saxpy)?.new_call();
    call.set(2, y.view_mut(1..)?)?.set(1, &mut x)?.set(0, 2.0f32)?;
    queue.call(one_block(), &mut call)?;
    queue.call(one_block(), call.set(0, 10.0f32)?)?;
    drop(call);
    same(&queue.download(&y)?, [0.0, 12.0, 24.0, 36.0]);
    Ok(())
}

fn wrong_arguments(queue: &Queue) -> Check {
    let (x, mut y) = (queue.upload(&[1.0f32; 3])?, queue.zeros::<f32>(3)?);
    let (words, mut image) = (queue.zeros::<u32>(3)?, queue.zeros::<f32>(3)?);
    let mut call = queue.device().function(saxpy)?.new_call();
    let wrong = ErrorKind::InvalidArgument;
    call.set(0, 2.0f32)?.set(1, &x)?;
    rejected(
        queue.call(one_block(), &mut call),
        wrong,
        "parameter 2, `y: Split<f32>`, has not been set",
    );
    rejected(call.set(3, 1.0f32), wrong, "no parameter 3");
    rejected(call.set(0, 2.0f64), wrong, "`a: f32`, and it was given a value of `f64`");
    rejected(call.set(0, 2u32), wrong, "a value of `u32`");
    rejected(call.set(0, &x), wrong, "a read-only buffer of `f32`");
    rejected(call.set(1, 2.0f32), wrong, "`x: &[f32]`");
    rejected(call.set(1, &words), wrong, "buffer of `u32`");
    rejected(call.set(2, image.rows_mut(3)), wrong, "rows of `f32`");
    let error = rejected(call.set(2, &x), wrong, "`y: Split<f32>`, and it was given a read-only");
    assert_eq!(error.kernel(), Some("dx_conformance::authoring::demo::saxpy"));
    queue.call(one_block(), call.set(2, &mut y)?)?;
    drop(call);
    same(&queue.download(&y)?, [2.0; 3]);
    Ok(())
}

fn rows(queue: &Queue) -> Check {
    let function = queue.device().function(visit_pixels)?;
    let mut image = queue.zeros::<[usize; 5]>(6)?;
    rejected(function.new_call().set(0, &mut image), ErrorKind::InvalidArgument, "Split2");
    rejected(
        function.new_call().set(0, image.rows_mut(4)),
        ErrorKind::InvalidArgument,
        "rows of 4",
    );
    queue.call(one_block(), function.new_call().set(0, image.rows_mut(3).window(1.., 1..))?)?;
    same(
        &queue.download(&image)?,
        [[0; 5], [0; 5], [0; 5], [0; 5], [1, 1, 1, 3, 2], [1, 2, 1, 3, 2]],
    );
    Ok(())
}

fn unsafe_kernels(queue: &Queue) -> Check {
    let (mut bytes, mut call) = (queue.zeros::<u8>(4)?, queue.device().function(poke)?.new_call());
    call.set(0, bytes.view_mut(1..)?)?.set(1, 1usize)?.set(2, true)?;
    rejected(call.set(2, 1u8), ErrorKind::InvalidArgument, "`is_on: bool`");
    rejected(queue.call(Launch::new(1, 1), &mut call), ErrorKind::InvalidArgument, "call_unsafe");
    rejected(
        queue.recording().call(Launch::new(1, 1), &mut call),
        ErrorKind::InvalidArgument,
        "call_unsafe",
    );
    // SAFETY: the one thread writes the view's second element.
    unsafe { queue.call_unsafe(Launch::new(1, 1), &mut call) }?;
    drop(call);
    same(&queue.download(&bytes)?, [0, 0, 1, 0]);
    Ok(())
}

fn function_of_another_device(queue: &Queue) -> Check {
    let (x, mut y) = (queue.upload(&[1.0f32])?, queue.zeros::<f32>(1)?);
    let mut call = opened_again(queue)?.function(saxpy)?.new_call();
    call.set(0, 2.0f32)?.set(1, &x)?.set(2, &mut y)?;
    rejected(queue.call(one_block(), &mut call), ErrorKind::WrongDevice, "load it on this device");
    Ok(())
}
