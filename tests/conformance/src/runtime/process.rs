//! The `dx_` functions and the environment. Both are process-wide, so these cases start children.

use std::println;

use crate::authoring::demo::saxpy;
use crate::harness::*;

cases![
    sample_program,
    lifecycle_of_the_default_device,
    best_device_by_default,
    missing_device_number,
    malformed_variables,
    missing_driver_is_an_error_when_asked_for,
    missing_drivers_are_passed_over_aloud,
];

children![sample, lifecycle, open];

fn sample() -> Check {
    Ok(super::sample::main()?)
}

/// Prints the backend and number of the default device, or why there is none.
fn open() -> Check {
    match dx_init_device().and_then(|()| dx_get_device_context()) {
        Ok(device) => println!("{}", short_name(&device)),
        Err(error) => {
            let code = error.driver().map(|driver| driver.code);
            println!("{:?} {code:?}: {error}", error.kind())
        }
    }
    Ok(())
}

fn short_name(device: &Device) -> String {
    format!("{} {}", device.backend(), device.index())
}

fn lifecycle() -> Check {
    let closed = || {
        rejected(dx_get_device_queue(), ErrorKind::NotInitialized, "dx_init_device");
        rejected(dx_get_device_context(), ErrorKind::NotInitialized, "dx_init_device");
        rejected(dx_global_sync(), ErrorKind::NotInitialized, "dx_init_device");
        rejected(dx_get_block_size(), ErrorKind::NotInitialized, "dx_init_device");
        rejected(dx_set_block_size(64), ErrorKind::NotInitialized, "dx_init_device");
    };
    closed();
    dx_shutdown_device()?;
    dx_init_device()?;
    let (device, queue) = (dx_get_device_context()?, dx_get_device_queue()?);
    dx_init_device()?;
    assert_eq!((&dx_get_device_context()?, queue.device()), (&device, &device));
    dx_set_block_size(96)?;
    assert_eq!((dx_get_block_size()?, device.block_size()), (96, 96));

    let (x, mut y) = (queue.upload(&[1.0f32; 4])?, queue.zeros::<f32>(4)?);
    for wait in [dx_global_sync, dx_shutdown_device] {
        dx_exec_kernel(1, 256, saxpy, (2.0, x.view(..3)?, &mut y))?;
        rejected(wait(), ErrorKind::Panic, "saxpy");
    }
    closed();
    rejected(
        dx_exec_kernel(1, 256, saxpy, (2.0, &x, &mut y)),
        ErrorKind::NotInitialized,
        "dx_init_device",
    );
    queue.launch(Launch::new(1, 256), saxpy, (1.0, &x, &mut y))?;
    same(&queue.download(&y)?, [5.0, 5.0, 5.0, 1.0]);

    dx_init_device()?;
    assert_eq!(dx_get_block_size()?, 256);
    let launched = dx_exec_kernel(1, 256, saxpy, (2.0, &x, &mut y));
    rejected(launched, ErrorKind::WrongDevice, device.name());
    println!("{}", short_name(&dx_get_device_context()?));
    Ok(dx_shutdown_device()?)
}

fn sample_program(queue: &Queue) -> Check {
    assert_eq!(Child::named("sample").output_on(queue.device())?.out, "[3.0, 3.0, 3.0, 3.0]");
    Ok(())
}

fn lifecycle_of_the_default_device(queue: &Queue) -> Check {
    assert_eq!(
        Child::named("lifecycle").output_on(queue.device())?.out,
        short_name(queue.device())
    );
    Ok(())
}

fn best_device_by_default(_: &Queue) -> Check {
    let devices = Device::all()?;
    assert!(devices.is_sorted_by_key(|device| !device.is_gpu()), "{devices:?}");
    let best = devices.iter().find(|device| device.info().rounds_exactly).unwrap_or(&devices[0]);
    for unset in [&[][..], &[("DX_BACKEND", ""), ("DX_DEVICE", "")]] {
        assert_eq!(Child::named("open").output(unset)?.out, short_name(best));
    }
    Ok(())
}

fn missing_device_number(queue: &Queue) -> Check {
    let backend = queue.device().backend();
    rejected(Device::open(backend, 99), ErrorKind::NoDevice, queue.device().name());
    let Printed { out, .. } = Child::named("open")
        .output(&[("DX_BACKEND", &backend.to_string()), ("DX_DEVICE", "99")])?;
    assert!(out.starts_with("NoDevice") && out.contains("99"), "{out}");
    Ok(())
}

fn malformed_variables(_: &Queue) -> Check {
    for (name, value) in [("DX_BACKEND", "metal"), ("DX_DEVICE", "-1")] {
        let Printed { out, .. } = Child::named("open").output(&[(name, value)])?;
        assert!(
            out.starts_with("InvalidArgument") && out.contains(name) && out.contains(value),
            "{out}"
        );
    }
    Ok(())
}

fn open_without_drivers(backend: &str) -> Check<Printed> {
    let empty = tempfile::tempdir()?;
    Child::named("open").output(&[
        ("DX_BACKEND", backend),
        ("OCL_ICD_VENDORS", &empty.path().to_string_lossy()),
        ("OCL_ICD_FILENAMES", ""),
        ("CUDA_VISIBLE_DEVICES", ""),
    ])
}

fn missing_driver_is_an_error_when_asked_for(_: &Queue) -> Check {
    for backend in ["cuda", "opencl"] {
        let Printed { out, .. } = open_without_drivers(backend)?;
        assert!(out.starts_with("NoDevice") && out.to_lowercase().contains(backend), "{out}");
    }
    Ok(())
}

fn missing_drivers_are_passed_over_aloud(_: &Queue) -> Check {
    let Printed { out, err } = open_without_drivers("")?;
    assert_eq!(out, "cpu 0");
    if cfg!(any(feature = "cuda", feature = "opencl")) {
        assert!(err.contains("dx: using cpu"), "{err}");
    }
    Ok(())
}
