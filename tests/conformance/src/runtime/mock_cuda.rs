//! What the CUDA backend asks of the driver, seen through a stand-in that needs no GPU.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::{mem, ptr};

use dx_runtime::EventOptions;
use dx_runtime::interop::RawDevice;

use super::drivers::{compile, library_path, once_with};
use crate::authoring::demo::saxpy;
use crate::faults::blocks::{count_threads, sums};
use crate::harness::*;
use crate::probes::{block_size, large_shared};

cases![the_current_context_is_restored, cover_splits_only_blocks_that_cannot_be_observed];
children![cuda_contexts, cuda_shapes];

/// The child's output with the stand-in as its driver.
fn output_on_mock(child: &str) -> Check<String> {
    let api = include_str!("../../../../dx-runtime/src/backend/cuda/api.rs");
    let mut source = include_str!("mock_cuda.c").to_owned();
    for declaration in api.split("\n    fn cu").skip(1) {
        let name = format!("cu{}(", declaration.split('(').next().unwrap_or_default());
        if !source.contains(&name) {
            source += &format!("int {name}) {{ return in_context(); }}\n");
        }
    }
    let folder = tempfile::tempdir()?;
    compile(&source, &folder.path().join("libcuda.so.1"))?;
    let path = library_path(folder.path());
    Ok(Child::named(child).output(&[("LD_LIBRARY_PATH", &path)])?.out)
}

/// Calls `cuCtxGetCurrent` or `cuCtxSetCurrent`, as another library in the process would.
///
/// # Safety
///
/// The argument must suit the call.
unsafe fn call_driver(name: &CStr, argument: *mut c_void) {
    unsafe extern "C" {
        fn dlopen(file: *const c_char, flags: c_int) -> *mut c_void;
        fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    }
    const RTLD_NOW: c_int = 2;
    // SAFETY: the stand-in has both calls, and each takes one pointer.
    unsafe {
        let call = dlsym(dlopen(c"libcuda.so.1".as_ptr(), RTLD_NOW), name.as_ptr());
        let call = mem::transmute::<*mut c_void, unsafe extern "C" fn(*mut c_void) -> c_int>(call);
        assert_eq!(call(argument), 0);
    }
}

fn current_context() -> *mut c_void {
    let mut context = ptr::null_mut::<c_void>();
    // SAFETY: it only writes the handle.
    unsafe { call_driver(c"cuCtxGetCurrent", (&raw mut context).cast()) };
    context
}

fn cuda_contexts() -> Check {
    let foreign = ptr::dangling_mut::<u64>().cast();
    // SAFETY: the stand-in only keeps the handle.
    unsafe { call_driver(c"cuCtxSetCurrent", foreign) };
    {
        let queue = Device::open(Backend::Cuda, 0)?.queue()?;
        let (x, mut y) = (queue.upload(&[1.0f32; 4])?, queue.zeros::<f32>(4)?);
        queue.launch(Launch::new(1, 4), saxpy, (2.0, &x, &mut y))?;
        queue.launch(Launch::new(1, 256), large_shared, (&mut queue.zeros::<u32>(4)?,))?;
        queue.record_event_with(EventOptions::new().timing(false).inter_process(true))?.wait()?;
        queue.wait()?;
        assert_eq!(current_context(), foreign);
    }
    assert_eq!(current_context(), foreign);

    let device = Device::open(Backend::Cuda, 0)?;
    let RawDevice::Cuda { context, .. } = device.raw() else { panic!("{device} is not CUDA's") };
    device.cuda().expect("it is CUDA's").make_current()?;
    device.queue()?.wait()?;
    assert_eq!(current_context(), context);
    Ok(())
}

fn the_current_context_is_restored(queue: &Queue) -> Check {
    once_with(queue, cfg!(feature = "cuda"))?;
    assert_eq!(output_on_mock("cuda_contexts")?, "1x1 of 4x1\n1x1 of 256x1");
    Ok(())
}

fn cuda_shapes() -> Check {
    let queue = Device::open(Backend::Cuda, 0)?.queue()?;
    let (x, mut y) = (queue.zeros::<f32>(600)?, queue.zeros::<f32>(600)?);
    let (words, mut out) = (queue.zeros::<u32>(600)?, queue.zeros::<u32>(600)?);
    queue.launch(Launch::cover(600), saxpy, (2.0, &x, &mut y))?;
    queue.launch(Launch::cover((40, 20)), count_threads, (&mut out,))?;
    queue.launch(Launch::cover(600), block_size, (&mut queue.zeros(1)?,))?;
    queue.launch(Launch::cover(600), sums, (&words, &mut out))?;
    queue.launch(Launch::new(3, 256), saxpy, (2.0, &x, &mut y))?;
    assert_eq!(queue.device().function(saxpy)?.occupancy(Launch::cover(600))?, Some(3));
    queue.device().set_block_size(256)?;
    Ok(queue.launch(Launch::cover(600), saxpy, (2.0, &x, &mut y))?)
}

fn cover_splits_only_blocks_that_cannot_be_observed(queue: &Queue) -> Check {
    once_with(queue, cfg!(feature = "cuda"))?;
    let want = ["6x1 of 128x1\n2x6 of 32x4", &"\n3x1 of 256x1".repeat(4)].concat();
    assert_eq!(output_on_mock("cuda_shapes")?, want);
    Ok(())
}
