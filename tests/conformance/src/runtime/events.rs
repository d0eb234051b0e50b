//! Events.

use std::time::{Duration, Instant};

use dx_runtime::EventOptions;

use crate::authoring::split::step;
use crate::harness::*;

cases![
    events_time_the_work_between_them,
    events_of_two_devices,
    flags,
    recorded_again,
    device_waits_for_every_queue,
    shared_with_another_process,
];
children![wait_for_a_shared_event];

const HANDLE: &str = "DX_CONFORMANCE_EVENT";

fn flags(queue: &Queue) -> Check {
    let (start, options) = (queue.record_event()?, EventOptions::new());
    let mut buffer = queue.zeros::<u32>(1 << 18)?;
    queue.launch(Launch::new(1, 256), step, (&mut buffer,))?;
    let (sleepy, untimed) = (
        queue.record_event_with(options.blocking(true))?,
        queue.record_event_with(options.timing(false))?,
    );
    while !untimed.is_done()? {
        std::thread::yield_now();
    }
    assert!(
        sleepy.is_done()?
            && !sleepy.since(&start)?.is_zero()
            && sleepy.inter_process_handle().is_none()
    );
    rejected(untimed.since(&start), ErrorKind::InvalidArgument, "no timing");
    Ok(())
}

fn recorded_again(queue: &Queue) -> Check {
    let (mut moved, mut buffer) = (queue.record_event()?, queue.zeros::<u32>(1 << 18)?);
    let start = queue.record_event()?;
    queue.launch(Launch::new(1, 256), step, (&mut buffer,))?;
    assert!(moved.since(&start)?.is_zero());
    queue.record_event_again(&mut moved)?;
    assert!(!moved.since(&start)?.is_zero());
    rejected(
        opened_again(queue)?.queue()?.record_event_again(&mut moved),
        ErrorKind::WrongDevice,
        "event",
    );
    Ok(())
}

fn device_waits_for_every_queue(queue: &Queue) -> Check {
    let device = opened_again(queue)?;
    let (queues, mut events) = ([device.queue()?, device.queue()?], Vec::new());
    for queue in &queues {
        queue.launch(Launch::new(1, 256), step, (&mut queue.zeros::<u32>(1 << 19)?,))?;
        events.push(queue.record_event()?);
    }
    device.wait()?;
    assert!(events[0].is_done()? && events[1].is_done()?);
    Ok(())
}

fn shared_with_another_process(queue: &Queue) -> Check {
    let event = queue.record_event_with(EventOptions::new().inter_process(true));
    if queue.device().backend() != Backend::Cuda {
        return Err(Stop::Refused(rejected(event, ErrorKind::Unsupported, "only CUDA")));
    }
    let (mut event, mut busy) = (event?, queue.zeros::<u32>(1)?);
    rejected(event.since(&event), ErrorKind::InvalidArgument, "no timing");
    let handle: String =
        event.inter_process_handle().unwrap().into_iter().map(|byte| format!("{byte} ")).collect();
    // About a second, which is longer than the child takes to start.
    queue.launch(Launch::new(1, 1), crate::probes::churn, (1 << 27, &mut busy))?;
    queue.record_event_again(&mut event)?;
    Child::named("wait_for_a_shared_event").output_with(queue.device(), &[(HANDLE, &handle)])?;
    assert!(event.is_done()?);
    Ok(())
}

fn wait_for_a_shared_event() -> Check {
    let bytes: Result<Vec<u8>, _> =
        std::env::var(HANDLE)?.split_whitespace().map(str::parse).collect();
    let queue = Device::best()?.queue()?;
    // SAFETY: the parent keeps its event until this process has ended.
    let event = unsafe { queue.device().cuda().unwrap().open_event(bytes?[..].try_into()?) }?;
    queue.wait_for(&event)?;
    queue.wait()?;
    assert!(event.is_done()?);
    Ok(())
}

fn events_time_the_work_between_them(queue: &Queue) -> Check {
    let mut buffer = queue.zeros::<u32>(1 << 18)?;
    let (host_start, start) = (Instant::now(), queue.record_event()?);
    queue.launch(Launch::new(1, 256), step, (&mut buffer,))?;
    let end = queue.record_event()?;
    let between = end.since(&start)?;
    assert!(start.is_done()? && end.is_done()?);
    assert!(!between.is_zero() && between <= host_start.elapsed(), "{between:?}");
    assert_eq!(start.since(&end)?, Duration::ZERO);
    Ok(())
}

fn events_of_two_devices(queue: &Queue) -> Check {
    let other = opened_again(queue)?.queue()?.record_event()?;
    other.wait()?;
    rejected(queue.record_event()?.since(&other), ErrorKind::WrongDevice, "clocks differ");
    Ok(())
}
