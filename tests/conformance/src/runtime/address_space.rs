//! A process whose address space runs out, as under `ulimit -v`.

use std::ffi::c_int;
use std::fs;

use crate::authoring::demo::saxpy;
use crate::authoring::split::{step, stepped};
use crate::harness::*;

cases![running_out_is_an_error];
children![fill_the_address_space];

const BUFFER_BYTES: usize = 32 << 20;
const ROOM_BYTES: usize = 512 << 20;

/// Lets the process map only `bytes` more than it has.
fn limit_address_space(bytes: usize) -> Check {
    unsafe extern "C" {
        fn setrlimit(resource: c_int, limits: *const [usize; 2]) -> c_int;
    }
    const RLIMIT_AS: c_int = 9;
    let status = fs::read_to_string("/proc/self/status")?;
    let size = status.split_once("VmSize:").and_then(|(_, rest)| rest.split_whitespace().next());
    let limit = (size.expect("Linux tells").parse::<usize>()? << 10) + bytes;
    // SAFETY: it only reads the soft and the hard limit.
    assert_eq!(unsafe { setrlimit(RLIMIT_AS, &[limit; 2]) }, 0);
    Ok(())
}

fn fill_the_address_space() -> Check {
    let queue = Device::best()?.queue()?;
    let (x, mut y) = (queue.upload(&[1.0f32; 4])?, queue.zeros::<f32>(4)?);
    let mut words = queue.upload(&[1u32, 2, 3])?;
    queue.launch(Launch::cover(4), saxpy, (2.0, &x, &mut y))?;
    queue.wait()?;
    limit_address_space(ROOM_BYTES)?;

    let mut buffers = Vec::new();
    let error = loop {
        match queue.zeros::<u8>(BUFFER_BYTES) {
            Ok(buffer) => buffers.push(buffer),
            Err(error) => break error,
        }
        queue.wait()?;
        assert!(buffers.len() <= 2 * ROOM_BYTES / BUFFER_BYTES, "the limit has no effect");
    };
    assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
    if queue.device().backend() == Backend::OpenCl {
        let launched = queue.launch(Launch::cover(3), step, (&mut words,));
        rejected(launched, ErrorKind::OutOfMemory, "to compile a kernel");
    }

    drop(buffers);
    queue.launch(Launch::cover(3), step, (&mut words,))?;
    same(&queue.download(&words)?, stepped(&[1, 2, 3]));
    same(&queue.download(&y)?, [2.0; 4]);
    Ok(())
}

fn running_out_is_an_error(queue: &Queue) -> Check {
    if queue.device().is_gpu() || !cfg!(target_os = "linux") {
        return Err(Stop::Skipped("it needs Linux, and a device whose memory is the host's"));
    }
    Child::named("fill_the_address_space").output_on(queue.device()).map(drop)
}
