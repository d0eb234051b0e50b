//! The `dx_` functions and the environment. Both are process-wide, so these cases start children.

use std::process::Command;
use std::{env, println};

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

/// What the suite's program does when a case starts it.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Child {
    /// Runs the sample program.
    Sample,
    /// Checks the `dx_` functions in and out of order.
    Lifecycle,
    /// Prints the backend and number of the default device, or why there is none.
    Open,
    /// Prints in many formats from a kernel.
    Formats,
    /// Prints from every thread of a kernel that then panics.
    Count,
    /// Prints more than a queue holds.
    Flood,
}

impl Child {
    /// Does it.
    pub fn run(self) -> dx_runtime::Result<()> {
        match self {
            Self::Sample => return super::sample::main(),
            Self::Lifecycle => return lifecycle(),
            Self::Formats | Self::Count | Self::Flood => {
                return crate::authoring::printing::check::print(self);
            }
            Self::Open => match dx_init_device().and_then(|()| dx_get_device_context()) {
                Ok(device) => println!("{}", short_name(&device)),
                Err(error) => println!("{:?}: {error}", error.kind()),
            },
        }
        Ok(())
    }

    /// Its standard output and standard error, with only these of dx's choices set.
    fn output(self, variables: &[(&str, &str)]) -> Check<(String, String)> {
        let mut command = Command::new(env::current_exe()?);
        command.args(["--child", &format!("{self:?}").to_lowercase()]);
        command.env_remove("DX_BACKEND").env_remove("DX_DEVICE").envs(variables.iter().copied());
        let output = command.output()?;
        let (out, err) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
        assert!(output.status.success(), "{}: {out}{err}", output.status);
        Ok((out.trim_end().to_owned(), err))
    }

    pub(crate) fn output_on(self, device: &Device) -> Check<(String, String)> {
        let (backend, index) = (device.backend().to_string(), device.index().to_string());
        self.output(&[("DX_BACKEND", &backend), ("DX_DEVICE", &index)])
    }
}

fn short_name(device: &Device) -> String {
    format!("{} {}", device.backend(), device.index())
}

fn lifecycle() -> dx_runtime::Result<()> {
    let closed = || {
        rejected(dx_get_device_queue(), ErrorKind::NotInitialized, "dx_init_device");
        rejected(dx_get_device_context(), ErrorKind::NotInitialized, "dx_init_device");
        rejected(dx_global_sync(), ErrorKind::NotInitialized, "dx_init_device");
    };
    closed();
    dx_shutdown_device()?;
    dx_init_device()?;
    let (device, queue) = (dx_get_device_context()?, dx_get_device_queue()?);
    dx_init_device()?;
    assert_eq!((&dx_get_device_context()?, queue.device()), (&device, &device));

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
    rejected(dx_exec_kernel(1, 256, saxpy, (2.0, &x, &mut y)), ErrorKind::WrongDevice, "");
    println!("{}", short_name(&dx_get_device_context()?));
    dx_shutdown_device()
}

fn sample_program(queue: &Queue) -> Check {
    assert_eq!(Child::Sample.output_on(queue.device())?.0, "[3.0, 3.0, 3.0, 3.0]");
    Ok(())
}

fn lifecycle_of_the_default_device(queue: &Queue) -> Check {
    assert_eq!(Child::Lifecycle.output_on(queue.device())?.0, short_name(queue.device()));
    Ok(())
}

fn best_device_by_default(_: &Queue) -> Check {
    let devices = Device::all()?;
    assert!(devices.is_sorted_by_key(|device| !device.is_gpu()), "{devices:?}");
    for unset in [&[][..], &[("DX_BACKEND", ""), ("DX_DEVICE", "")]] {
        assert_eq!(Child::Open.output(unset)?.0, short_name(&devices[0]));
    }
    Ok(())
}

fn missing_device_number(queue: &Queue) -> Check {
    let backend = queue.device().backend();
    rejected(Device::open(backend, 99), ErrorKind::NoDevice, queue.device().name());
    let (out, _) =
        Child::Open.output(&[("DX_BACKEND", &backend.to_string()), ("DX_DEVICE", "99")])?;
    assert!(out.starts_with("NoDevice") && out.contains("99"), "{out}");
    Ok(())
}

fn malformed_variables(_: &Queue) -> Check {
    for (name, value) in [("DX_BACKEND", "metal"), ("DX_DEVICE", "-1")] {
        let (out, _) = Child::Open.output(&[(name, value)])?;
        assert!(
            out.starts_with("InvalidArgument") && out.contains(name) && out.contains(value),
            "{out}"
        );
    }
    Ok(())
}

fn open_without_drivers(backend: &str) -> Check<(String, String)> {
    let empty = tempfile::tempdir()?;
    Child::Open.output(&[
        ("DX_BACKEND", backend),
        ("OCL_ICD_VENDORS", &empty.path().to_string_lossy()),
        ("OCL_ICD_FILENAMES", ""),
        ("CUDA_VISIBLE_DEVICES", ""),
    ])
}

fn missing_driver_is_an_error_when_asked_for(_: &Queue) -> Check {
    for backend in ["cuda", "opencl"] {
        let (out, _) = open_without_drivers(backend)?;
        assert!(out.starts_with("NoDevice") && out.to_lowercase().contains(backend), "{out}");
    }
    Ok(())
}

fn missing_drivers_are_passed_over_aloud(_: &Queue) -> Check {
    let (out, err) = open_without_drivers("")?;
    assert_eq!(out, "cpu 0");
    if cfg!(any(feature = "cuda", feature = "opencl")) {
        assert!(err.contains("dx: using cpu"), "{err}");
    }
    Ok(())
}
