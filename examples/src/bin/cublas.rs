//! Calls cuBLAS on dx's buffers, between two of dx's launches and with no wait.

use std::ffi::{c_int, c_void};
use std::ptr;

use anyhow::{Context, Result, bail, ensure};
use dx_runtime::interop::{RawMemory, RawQueue};
use dx_runtime::prelude::*;
use dx_std::prelude::*;

type Handle = *mut c_void;
type Create = unsafe extern "C" fn(*mut Handle) -> c_int;
type SetStream = unsafe extern "C" fn(Handle, Handle) -> c_int;
/// `x *= alpha`, for `n` elements that are `stride` apart.
type Scale = unsafe extern "C" fn(Handle, c_int, *const f32, u64, c_int) -> c_int;
type Destroy = unsafe extern "C" fn(Handle) -> c_int;

const LEN: usize = 1 << 20;

/// `y += a * x`.
#[dx_global]
fn saxpy(a: f32, x: &[f32], y: Split<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

// libloading needs an operating system, so the GPU build leaves out the function that uses it.
#[dx_host]
fn main() -> Result<()> {
    use libloading::{Library, library_filename};

    let device = Device::open(Backend::Cuda, 0)?;
    let queue = device.queue()?;
    let x = queue.upload(&Vec::from_iter((0..LEN).map(|i| i as f32)))?;
    let mut y = queue.zeros::<f32>(LEN)?;

    queue.launch(Launch::cover(LEN), saxpy, (2.0, &x, &mut y))?;

    // Asking for the address counts as a write on this queue, so dx orders its own work around it.
    let (RawQueue::Cuda { stream, .. }, RawMemory::Cuda { address }) =
        (queue.raw(), queue.raw_memory_mut(&mut y)?)
    else {
        bail!("the device is not CUDA's");
    };
    device.cuda().context("the device is not CUDA's")?.make_current()?;
    // SAFETY: this is NVIDIA's library, which runs nothing harmful when it is loaded.
    let cublas = unsafe { Library::new(library_filename("cublas")) }
        .context("cannot load cuBLAS; put the CUDA toolkit's libraries on the library path")?;
    let mut handle = ptr::null_mut();
    // SAFETY: these are the types in cublas_api.h, and `y` has `LEN` floats.
    unsafe {
        check(cublas.get::<Create>(b"cublasCreate_v2")?(&mut handle))?;
        check(cublas.get::<SetStream>(b"cublasSetStream_v2")?(handle, stream))?;
        check(cublas.get::<Scale>(b"cublasSscal_v2")?(handle, LEN as c_int, &3.0, address, 1))?;
    }

    queue.launch(Launch::cover(LEN), saxpy, (1.0, &x, &mut y))?;
    let y = queue.download(&y)?;

    // SAFETY: the handle is live, and is not used again.
    check(unsafe { cublas.get::<Destroy>(b"cublasDestroy_v2")?(handle) })?;
    ensure!(y.iter().enumerate().all(|(i, &y)| y == 7.0 * i as f32), "the result is wrong");
    println!("3 * (2 * x) + x = {:?}, and so on for {LEN} elements", &y[..4]);
    Ok(())
}

fn check(status: c_int) -> Result<()> {
    ensure!(status == 0, "cuBLAS gave status {status}");
    Ok(())
}
