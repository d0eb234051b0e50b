//! Launching a kernel again, when a backend may keep the arguments of the last launch.

use crate::authoring::demo::saxpy;
use crate::harness::*;

cases![each_argument_may_change_alone, a_new_buffer_may_have_the_handle_of_a_freed_one];

fn each_argument_may_change_alone(queue: &Queue) -> Check {
    let x = [[1.0f32, 2.0, 3.0, 4.0], [10.0, 20.0, 30.0, 40.0]];
    let on_device = [queue.upload(&x[0])?, queue.upload(&x[1])?];
    let (mut y, mut want) = ([queue.zeros::<f32>(3)?, queue.zeros::<f32>(3)?], [[0.0f32; 3]; 2]);
    for (a, from, start, to, threads) in [
        (1.0, 0, 0, 0, 4),
        (1.0, 0, 0, 0, 4),
        (2.0, 0, 0, 0, 4),
        (2.0, 1, 0, 0, 4),
        (2.0, 1, 1, 0, 4),
        (2.0, 1, 1, 1, 4),
        (2.0, 1, 1, 1, 3),
        (2.0, 1, 1, 1, 1),
        (2.0, 1, 1, 1, 2),
        (1.0, 0, 0, 0, 4),
    ] {
        let view = on_device[from].view(start..start + 3)?;
        queue.launch(Launch::new(1, threads), saxpy, (a, view, &mut y[to]))?;
        (0..3).for_each(|i| want[to][i] += a * x[from][start + i]);
    }
    same(&queue.download(&y[0])?, want[0]);
    same(&queue.download(&y[1])?, want[1]);
    Ok(())
}

fn a_new_buffer_may_have_the_handle_of_a_freed_one(queue: &Queue) -> Check {
    let queue = opened_again(queue)?.queue()?;
    queue.device().set_pool_limit(0);
    let mut y = queue.zeros::<f32>(4)?;
    for round in 1..=20 {
        let x = queue.upload(&vec![round as f32; 1000 * round])?;
        queue.launch(Launch::cover(4), saxpy, (1.0, x.view(..4)?, &mut y))?;
        queue.wait()?;
    }
    same(&queue.download(&y)?, [(1..=20).sum::<u32>() as f32; 4]);
    Ok(())
}
