//! Functions that run in a process of their own, because what they touch is process-wide.

use std::env;
use std::ffi::OsString;
use std::process::Command;
use std::sync::LazyLock;

use super::*;

/// What the suite's program does when a case starts it.
pub struct Child {
    pub(crate) name: &'static str,
    pub(crate) main: fn() -> Check,
}

inventory::collect!(Child);

/// Registers functions of this module as children, under names that no other has.
macro_rules! children {
    ($($main:ident),* $(,)?) => {$(
        inventory::submit!($crate::Child { name: stringify!($main), main: $main });
    )*};
}

/// As the process started. One OpenCL loader cuts its list of drivers short, in place.
static ENVIRONMENT: LazyLock<Vec<(OsString, OsString)>> =
    LazyLock::new(|| env::vars_os().collect());

impl Child {
    /// Notes the environment that children get. It must come before any device is opened.
    pub fn prepare() {
        LazyLock::force(&ENVIRONMENT);
    }

    /// Runs the function of that name in this process.
    pub fn run(name: &str) -> Check {
        (Self::named(name).main)()
    }

    pub(crate) fn named(name: &str) -> &'static Self {
        inventory::iter::<Self>().find(|child| child.name == name).expect("no child has that name")
    }

    /// Its standard output and standard error, with only these of dx's choices set.
    pub(crate) fn output(&self, variables: &[(&str, &str)]) -> Check<(String, String)> {
        let mut command = Command::new(env::current_exe()?);
        command.args(["--child", self.name]).envs(ENVIRONMENT.iter().cloned());
        command.env_remove("DX_BACKEND").env_remove("DX_DEVICE").env_remove("DX_TRACE");
        let output = command.envs(variables.iter().copied()).output()?;
        let (out, err) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
        if !output.status.success() && err.contains("error: Unsupported(") {
            return Err(Stop::Unsupported(err));
        }
        assert!(output.status.success(), "{}: {out}{err}", output.status);
        Ok((out.trim_end().to_owned(), err))
    }

    /// The same, where `Device::best` opens this device.
    pub(crate) fn output_on(&self, device: &Device) -> Check<(String, String)> {
        self.output_with(device, &[])
    }

    /// The same, with more variables.
    pub(crate) fn output_with(
        &self,
        device: &Device,
        more: &[(&str, &str)],
    ) -> Check<(String, String)> {
        let (backend, index) = (device.backend().to_string(), device.index().to_string());
        self.output(&[&[("DX_BACKEND", &*backend), ("DX_DEVICE", &index)], more].concat())
    }
}

/// Another device on the same hardware, whose pool and settings no other case shares.
pub fn opened_again(queue: &Queue) -> Check<Device> {
    Ok(Device::open(queue.device().backend(), queue.device().index())?)
}
