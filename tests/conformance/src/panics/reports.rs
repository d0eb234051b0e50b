//! What the report of a panic says, and what the panic leaves behind.

use dx_std::prelude::*;

/// Stores each element's index, and panics at those in `failing`.
#[dx_global]
pub fn fail_between(failing: [usize; 2], out: Split<u32>) {
    for (i, out) in out {
        assert!(!(failing[0]..failing[1]).contains(&i), "this element fails");
        *out = i as u32;
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::authoring::demo::saxpy;
    use crate::harness::*;

    cases![
        block_and_thread_in_three_axes,
        text_of_the_error,
        thread_stops_for_good,
        every_thread_of_a_big_launch,
        download_and_read_report_it,
        first_launch_is_reported_and_later_ones_run,
        many_in_a_row,
    ];

    fn launch(
        queue: &Queue,
        launch: Launch,
        len: usize,
        failing: [usize; 2],
    ) -> Check<Buffer<u32>> {
        let mut out = queue.upload(&vec![UNTOUCHED; len])?;
        queue.launch(launch, fail_between, (failing, &mut out))?;
        Ok(out)
    }

    fn block_and_thread_in_three_axes(queue: &Queue) -> Check {
        let (block, thread) = ((3 * 3 + 2) * 2 + 1, (2 * 5 + 4) * 4 + 3);
        let culprit = block * 60 + thread;
        let shape = Launch::new((2, 3, 4), (4, 5, 3)).offset(100, 200, 300);
        launch(queue, shape, 24 * 60, [culprit, culprit + 1])?;
        let panic = panic_of(queue);
        assert_eq!((panic.block, panic.thread), (Dim3::new(1, 2, 3), Dim3::new(3, 4, 2)));
        Ok(())
    }

    fn text_of_the_error(queue: &Queue) -> Check {
        launch(queue, Launch::new(2, 256), 512, [300, 301])?;
        let text = rejected(queue.wait(), ErrorKind::Panic, "this element fails").to_string();
        for part in ["fail_between", file!(), "block (1, 0, 0)", "thread (44, 0, 0)"] {
            assert!(text.contains(part), "`{part}` is not in: {text}");
        }
        Ok(())
    }

    fn thread_stops_for_good(queue: &Queue) -> Check {
        let out = launch(queue, Launch::new(1, 256), 1024, [300, 301])?;
        panic_of(queue);
        let want = (0..1024).map(|i| if i >= 300 && i % 256 == 44 { UNTOUCHED } else { i });
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn every_thread_of_a_big_launch(queue: &Queue) -> Check {
        let out = launch(queue, Launch::new(256, 256), 1 << 16, [0, 1 << 16])?;
        let panic = panic_of(queue);
        source!("reports.rs").assert_at(&panic, "assert!(!(failing");
        assert_eq!(panic.message.as_deref(), Some("this element fails"));
        assert!(panic.block.x < 256 && panic.thread.x < 256, "{panic}");
        same(&queue.download(&out)?, vec![UNTOUCHED; 1 << 16]);
        Ok(())
    }

    fn download_and_read_report_it(queue: &Queue) -> Check {
        let out = launch(queue, Launch::new(1, 256), 3, [1, 2])?;
        rejected(queue.download(&out), ErrorKind::Panic, "fail_between");
        same(&queue.download(&out)?, [0, UNTOUCHED, 2]);
        let out = launch(queue, Launch::new(1, 256), 3, [1, 2])?;
        rejected(queue.read(&out, &mut [0; 3]), ErrorKind::Panic, "fail_between");
        Ok(())
    }

    fn first_launch_is_reported_and_later_ones_run(queue: &Queue) -> Check {
        let (x, mut y) = (queue.upload(&[1.0f32; 2])?, queue.zeros::<f32>(3)?);
        let before = launch(queue, Launch::new(1, 256), 3, [0, 0])?;
        queue.launch(Launch::new(1, 256), saxpy, (2.0, &x, &mut y))?;
        let second = launch(queue, Launch::new(1, 256), 3, [1, 2])?;
        let after = launch(queue, Launch::new(1, 256), 3, [0, 0])?;
        let panic = panic_of(queue);
        let path = concat!(env!("CARGO_CRATE_NAME"), "::authoring::demo::saxpy");
        assert_eq!((&*panic.kernel, panic.thread.x), (path, 2));
        same(&queue.download(&before)?, [0, 1, 2]);
        same(&queue.download(&y)?, [2.0, 2.0, 0.0]);
        same(&queue.download(&second)?, [0, UNTOUCHED, 2]);
        same(&queue.download(&after)?, [0, 1, 2]);
        Ok(())
    }

    fn many_in_a_row(queue: &Queue) -> Check {
        let before = inputs::random(1000);
        let earlier = queue.upload(&before)?;
        for i in (0..256).cycle().take(1000) {
            launch(queue, Launch::new(1, 256), 256, [i, i + 1])?;
            assert_eq!(panic_of(queue).thread.x, i);
            same(&queue.download(&launch(queue, Launch::new(1, 256), 256, [0, 0])?)?, 0..256);
        }
        same(&queue.download(&earlier)?, before);
        Ok(())
    }
}
