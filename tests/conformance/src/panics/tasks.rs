//! Which calls report a panic, where rayon's tasks share a thread.

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::audience::failing;
use super::reports::fail_between;
use crate::harness::*;

cases![
    each_task_learns_of_its_launch,
    a_later_task_learns_of_an_earlier_launch,
    each_task_learns_of_its_part_of_a_buffer,
    a_task_may_look_after_its_error,
    a_task_with_its_own_queue_is_told_once,
    a_strided_view_is_told_and_cleared,
];

fn pool(threads: usize) -> Check<ThreadPool> {
    Ok(ThreadPoolBuilder::new().num_threads(threads).build()?)
}

/// On the CPU backend a launch of many blocks lets its thread steal other tasks.
fn each_task_learns_of_its_launch(queue: &Queue) -> Check {
    const LEN: usize = 64 * 256;
    let task = |i: usize| -> Check {
        let (mut out, fails) = (queue.zeros::<u32>(LEN)?, i % 2 == 1);
        let failing = if fails { [i, i + 1] } else { [0, 0] };
        queue.launch(Launch::new(64, 256), fail_between, (failing, &mut out))?;
        if i.is_multiple_of(3) {
            // The second launch must not let a stolen task take the error of the first.
            queue.launch(
                Launch::new(64, 256),
                fail_between,
                ([0, 0], &mut queue.zeros::<u32>(LEN)?),
            )?;
            assert!(queue.wait().is_err() || !fails, "the wait of task {i} lost its panic");
            return Ok(());
        }
        match queue.download(&out) {
            Ok(_) if fails => panic!("the download of task {i} lost its panic"),
            Ok(out) => same(&out, 0..LEN as u32),
            Err(error) => assert_eq!(error.kind(), ErrorKind::Panic),
        }
        Ok(())
    };
    pool(16)?.install(|| (0..1800).into_par_iter().with_max_len(1).try_for_each(task))
}

fn a_later_task_learns_of_an_earlier_launch(queue: &Queue) -> Check {
    for threads in [1, 4] {
        let pool = pool(threads)?;
        let launch = |i: usize| failing(queue, i % 3);
        let outs =
            pool.install(|| (0..200).into_par_iter().map(launch).collect::<Check<Vec<_>>>())?;
        pool.install(|| {
            outs.par_iter().for_each(|out| {
                rejected(queue.download(out), ErrorKind::Panic, "fail_between");
            })
        });
    }
    Ok(())
}

fn each_task_learns_of_its_part_of_a_buffer(queue: &Queue) -> Check {
    let mut out = queue.zeros::<u32>(256)?;
    queue.launch(Launch::new(1, 256), fail_between, ([0, 256], &mut out))?;
    let read = |i: usize| -> Check {
        rejected(queue.download(out.view(i..=i)?), ErrorKind::Panic, "fail_between");
        same(&queue.download(out.view(i..=i)?)?, [0]);
        Ok(())
    };
    pool(2)?.install(|| (0..256).into_par_iter().try_for_each(read))?;
    // The panic has not yet been reported to the thread that launched.
    panic_of(queue);
    Ok(())
}

fn a_task_may_look_after_its_error(queue: &Queue) -> Check {
    let earlier = failing(queue, 0)?;
    pool(1)?.install(|| {
        let (first, mut second) = (failing(queue, 1)?, failing(queue, 2)?);
        panic_of(queue);
        same(&queue.download(&first)?, [0, 0, 2]);
        queue.launch(Launch::new(1, 256), fail_between, ([0, 0], &mut second))?;
        same(&queue.download(&second)?, [0, 1, 2]);
        // That wait reported the poison only of the memory that this thread had written.
        let mut copy = queue.zeros::<u32>(3)?;
        queue.copy(&earlier, &mut copy)?;
        rejected(queue.download(&copy), ErrorKind::Panic, "fail_between");
        same(&queue.download(&copy)?, [0, 1, 2]);
        Check::Ok(())
    })?;
    // The panic of this thread's own launch is still pending.
    panic_of(queue);
    Ok(())
}

fn a_task_with_its_own_queue_is_told_once(queue: &Queue) -> Check {
    let task = |_| -> Check {
        let own = queue.device().queue()?;
        let (first, second) = (failing(&own, 1)?, failing(&own, 2)?);
        rejected(own.download(&first), ErrorKind::Panic, "thread (1, 0, 0)");
        same(&own.download(&second)?, [0, 1, 0]);
        Ok(own.wait()?)
    };
    pool(4)?.install(|| (0..40).into_par_iter().try_for_each(task))
}

/// The host reads such a view through a temporary copy, which is new each time.
fn a_strided_view_is_told_and_cleared(queue: &Queue) -> Check {
    let mut out = queue.zeros::<u32>(6)?;
    queue.launch(Launch::new(1, 256), fail_between, ([2, 3], &mut out))?;
    panic_of(queue);
    pool(1)?.install(|| {
        let column = out.shaped([3, 2])?.index_axis(1, 0)?;
        rejected(queue.download(column), ErrorKind::Panic, "fail_between");
        same(&queue.download(column)?, [0, 0, 4]);
        // This element lies between those of the column.
        rejected(queue.download(out.view(3..4)?), ErrorKind::Panic, "fail_between");
        Check::Ok(())
    })?;

    queue.fill(out.shaped_mut([3, 2])?.index_axis(1, 0)?, 7)?;
    on_a_new_thread(|| rejected(queue.download(&out), ErrorKind::Panic, "fail_between"));
    queue.write(out.shaped_mut([3, 2])?.permuted_axes([1, 0])?, &[1, 2, 3, 4, 5, 6])?;
    same(&on_a_new_thread(|| queue.download(&out))?, [1, 4, 2, 5, 3, 6]);
    Ok(())
}
