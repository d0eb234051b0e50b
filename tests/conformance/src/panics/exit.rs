//! What is pending when the process exits. These cases start children.

use dx_std::prelude::*;

#[dx_global]
fn greet(number: u32) {
    dx_println!("hello {number}");
}

#[dx_host]
mod check {
    use std::sync::{OnceLock, mpsc};
    use std::{env, io, mem, process, thread};

    use super::*;
    use crate::authoring::demo::saxpy;
    use crate::harness::*;
    use crate::probes::churn;

    cases![every_way_out_reports, what_was_reported_is_not_repeated, a_long_kernel_is_given_up_on];
    children![exit_with_pending_work, exit_after_a_wait, exit_during_a_long_kernel];

    const WAY: &str = "DX_TEST_WAY_OUT";

    /// Leaves a line and a panic pending.
    fn launch_both(queue: &Queue) -> Check {
        let (x, mut y) = (queue.zeros::<f32>(2)?, queue.zeros::<f32>(3)?);
        queue.launch(Launch::new(1, 1), greet, (7,))?;
        queue.launch(Launch::new(1, 256), saxpy, (1.0, &x, &mut y))?;
        // Freeing a buffer could wait for the kernel.
        mem::forget((x, y));
        Ok(())
    }

    fn exit_with_pending_work() -> Check {
        static QUEUE: OnceLock<Queue> = OnceLock::new();
        let way = env::var(WAY)?;
        if way == "process-wide" {
            dx_init_device()?;
            return launch_both(&dx_get_device_queue()?);
        }
        let queue = Device::best()?.queue()?;
        if way == "exit on the launching thread" {
            let launch_and_exit = move || launch_both(&queue).map(|()| process::exit(0));
            // OpenCL drivers compile on the caller's stack.
            let builder = thread::Builder::new().stack_size(8 << 20);
            return builder.spawn(launch_and_exit)?.join().unwrap();
        }
        if way == "blocked callback" {
            queue.on_done(|_| park_for_good())?;
        }
        launch_both(&queue)?;
        match &*way {
            "static" => drop(QUEUE.set(queue)),
            "leaked" | "blocked callback" => mem::forget(queue),
            "exit" => process::exit(0),
            "exit on another thread" => drop(thread::spawn(|| process::exit(0)).join()),
            "output locked here" => {
                let _locks = (io::stdout().lock(), io::stderr().lock());
                process::exit(0)
            }
            "output locked elsewhere" => {
                let (locked, is_locked) = mpsc::channel();
                thread::spawn(move || {
                    let _locks = (io::stdout().lock(), io::stderr().lock());
                    locked.send(()).unwrap();
                    park_for_good()
                });
                is_locked.recv()?;
                process::exit(0)
            }
            _ => panic!("there is no way out named {way}"),
        }
        Ok(())
    }

    fn park_for_good() {
        loop {
            thread::park();
        }
    }

    fn exit_after_a_wait() -> Check {
        dx_init_device()?;
        launch_both(&dx_get_device_queue()?)?;
        rejected(dx_global_sync(), ErrorKind::Panic, "saxpy");
        Ok(())
    }

    fn exit_during_a_long_kernel() -> Check {
        let device = Device::best()?;
        let (slow, quick) = (device.queue()?, device.queue()?);
        let mut values = slow.zeros::<u32>(1024)?;
        // Nothing is left to compile at exit, and the quick queue does not wait for the device.
        slow.launch(Launch::new(1, 1), churn, (1, &mut values))?;
        slow.wait()?;
        launch_both(&quick)?;
        quick.record_event()?.wait()?;
        slow.launch(Launch::new(1, 1), churn, (u32::MAX, &mut values))?;
        process::exit(0)
    }

    fn a_long_kernel_is_given_up_on(queue: &Queue) -> Check {
        if queue.device().is_gpu() || queue.device().backend() == Backend::Cpu {
            return Err(Stop::Skipped("it needs a launch that returns, and would tie up a GPU"));
        }
        let Printed { out, err } =
            Child::named("exit_during_a_long_kernel").output_on(queue.device())?;
        assert_eq!(out, "hello 7");
        assert!(
            err.contains("saxpy") && err.contains("before a queue's kernels have ended"),
            "{err}"
        );
        Ok(())
    }

    fn every_way_out_reports(queue: &Queue) -> Check {
        // This fills the driver's cache, so that no child meets the time limit on a busy machine.
        Child::named("exit_after_a_wait").output_on(queue.device())?;
        let ways = [
            "process-wide",
            "static",
            "leaked",
            "exit",
            "exit on the launching thread",
            "exit on another thread",
            "output locked here",
            "output locked elsewhere",
            "blocked callback",
        ];
        for way in ways {
            let child = Child::named("exit_with_pending_work");
            let Printed { out, err } = child.output_with(queue.device(), &[(WAY, way)])?;
            assert_eq!(out, "hello 7", "{way}: {err}");
            let reports: Vec<_> = err.lines().filter(|line| line.contains("exiting")).collect();
            let is_panic = |line: &str| line.contains("saxpy") && line.contains("thread (2, 0, 0)");
            assert!(matches!(reports[..], [line] if is_panic(line)), "{way}: {err}");
        }
        Ok(())
    }

    fn what_was_reported_is_not_repeated(queue: &Queue) -> Check {
        let Printed { out, err } = Child::named("exit_after_a_wait").output_on(queue.device())?;
        assert_eq!(out, "hello 7");
        assert!(!err.contains("saxpy") && !err.contains("exiting"), "{err}");
        Ok(())
    }
}
