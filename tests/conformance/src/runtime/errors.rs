//! What an error tells a program, and what follows a fault.

use std::println;

use dx_runtime::cuda::Failure;
use dx_runtime::{Error, Module};

use crate::authoring::demo::saxpy;
use crate::harness::*;
use crate::probes::poke;

cases![
    operation_and_kernel,
    code_of_the_driver,
    failures_have_todays_numbers,
    failed_build,
    lost_device
];
children![build_saxpy, fault_the_device];

fn operation_and_kernel(queue: &Queue) -> Check {
    fn told<T>(result: dx_runtime::Result<T>) -> (Option<Operation>, Option<String>) {
        let error: Error = result.err().expect("the call is wrong");
        assert!(error.driver().is_none() && error.build_log().is_none());
        (error.operation(), error.kernel().map(str::to_owned))
    }
    let (x, mut y) = (queue.zeros::<f32>(2)?, queue.zeros::<f32>(3)?);
    let name = Some("dx_conformance::authoring::demo::saxpy".to_owned());
    assert_eq!(told(Device::open(queue.device().backend(), 99)), (Some(Operation::Open), None));
    assert_eq!(told(queue.zeros::<u64>(usize::MAX)), (Some(Operation::Allocate), None));
    assert_eq!(told(x.view(..3)), (Some(Operation::View), None));
    assert_eq!(told(queue.write(&mut y, &[])), (Some(Operation::Write), None));
    assert_eq!(told(queue.copy(&x, &mut y)), (Some(Operation::Copy), None));
    let launched = queue.launch(Launch::new(1, 2000), saxpy, (1.0, &x, &mut y));
    assert_eq!(told(launched), (Some(Operation::Launch), name.clone()));
    queue.launch(Launch::new(1, 256), saxpy, (1.0, &x, &mut y))?;
    assert_eq!(told(queue.wait()), (Some(Operation::Wait), name.clone()));
    queue.launch(Launch::new(1, 256), saxpy, (1.0, &x, &mut y))?;
    assert_eq!(told(queue.download(&y)), (Some(Operation::Read), name));
    Ok(())
}

fn code_of_the_driver(queue: &Queue) -> Check {
    let error = rejected(queue.zeros::<u8>(1 << 48), ErrorKind::OutOfMemory, "cannot allocate");
    let got = error.driver().map(|it| (it.backend, it.code, it.name.as_deref(), it.cuda()));
    match queue.device().backend() {
        Backend::Cuda => {
            let name = Some("CUDA_ERROR_OUT_OF_MEMORY");
            assert_eq!(got, Some((Backend::Cuda, 2, name, Some(Failure::MemoryAllocation))));
        }
        Backend::OpenCl => assert!(
            matches!(
                got,
                Some((Backend::OpenCl, -61, Some("CL_INVALID_BUFFER_SIZE"), None))
                    | Some((Backend::OpenCl, -4, Some("CL_MEM_OBJECT_ALLOCATION_FAILURE"), None))
            ),
            "{error}"
        ),
        _ => assert_eq!(got, None),
    }
    Ok(())
}

/// The codes are cuda.h's. CUDA4J has 11, 4, 38, 59 and 30, which mean other things or nothing.
fn failures_have_todays_numbers(_: &Queue) -> Check {
    use Failure::{Assert, CudartUnloading, InvalidValue, LaunchFailure, NoDevice, Unknown};
    let codes = [InvalidValue, LaunchFailure, NoDevice, Assert, Unknown].map(Failure::code);
    assert_eq!(codes, [1, 719, 100, 710, 999]);
    assert_eq!(
        [4, 11, 0, 12345].map(Failure::from_code),
        [Some(CudartUnloading), None, None, None]
    );
    Ok(())
}

fn failed_build(queue: &Queue) -> Check {
    let (device, mut y) = (queue.device(), queue.upload(&[1.0f32; 3])?);
    let text = include_str!("nvcc/kernels.ptx").replace("ld.param.f32", "no.such.f32");
    // SAFETY: it is a compiler's output but for an unknown instruction, which drivers report.
    let built = unsafe { Module::from_foreign_bytes(device, text) };
    let built = built.and_then(|module| module.function("saxpy")?.resources());
    match device.backend() {
        Backend::Cuda => {
            let error = rejected(built, ErrorKind::Build, "CUDA_ERROR_INVALID_PTX");
            assert!(error.build_log().is_some_and(|log| log.contains("line")), "{error}");
        }
        Backend::OpenCl => {
            rejected(built, ErrorKind::Unsupported, "no.such");
            refused_by_pocl(device)?;
        }
        _ => drop(rejected(built, ErrorKind::Unsupported, "runs no PTX")),
    }
    queue.launch(Launch::new(1, 256), saxpy, (2.0, &queue.upload(&[1.0; 3])?, &mut y))?;
    same(&queue.download(&y)?, [3.0; 3]);
    Ok(())
}

/// dx makes no OpenCL C that a driver refuses, but PoCL can be told to break it.
fn refused_by_pocl(device: &Device) -> Check {
    if is_pocl(device) {
        let flags = [("POCL_EXTRA_BUILD_FLAGS", "-Darguments=1broken")];
        let Printed { out, .. } = Child::named("build_saxpy").output_with(device, &flags)?;
        assert!(out.starts_with("Build -11") && out.contains("error"), "{out}");
    }
    Ok(())
}

fn build_saxpy() -> Check {
    let queue = Device::best()?.queue()?;
    let (x, mut y) = (queue.upload(&[1.0f32])?, queue.upload(&[2.0f32])?);
    let error = queue.launch(Launch::cover(1), saxpy, (1.0, &x, &mut y)).unwrap_err();
    println!("{:?} {} {}", error.kind(), error.driver().unwrap().code, error.build_log().unwrap());
    queue.copy(&x, &mut y)?;
    same(&queue.download(&y)?, [1.0]);
    Ok(())
}

fn lost_device(queue: &Queue) -> Check {
    if queue.device().backend() != Backend::Cuda {
        return Err(Stop::Skipped("only CUDA defines what follows a stray store"));
    }
    let Printed { err: complaints, .. } =
        Child::named("fault_the_device").output_on(queue.device())?;
    assert_eq!(complaints, "");
    Ok(())
}

fn fault_the_device() -> Check {
    let device = Device::best()?;
    let (queue, other) = (device.queue()?, device.queue()?);
    let (mut bytes, event) = (queue.zeros::<u8>(1)?, queue.record_event()?);
    drop(other.zeros::<u8>(1000)?);
    // SAFETY: this breaks `poke`'s contract on purpose. The address is unmapped, so the store
    // faults on the GPU and changes no memory, and only this child process loses its context.
    unsafe { queue.launch_unsafe(Launch::new(1, 1), poke, (&mut bytes, 1 << 60, true)) }?;
    let error = rejected(queue.wait(), ErrorKind::DeviceLost, "cannot wait: a kernel faulted");
    assert!(error.driver().is_some_and(|driver| (700..720).contains(&driver.code)), "{error}");
    for later in [
        queue.wait(),
        other.wait(),
        event.wait(),
        other.fill(&mut bytes, 1),
        other.download(&bytes).map(drop),
        other.zeros::<u8>(1000).map(drop),
        device.queue().map(drop),
        device.pinned::<u8>(1).map(drop),
        device.function(saxpy)?.resources().map(drop),
        Device::best().and_then(|again| again.queue()).map(drop),
    ] {
        rejected(later, ErrorKind::DeviceLost, "until the process restarts");
    }
    Ok(())
}
