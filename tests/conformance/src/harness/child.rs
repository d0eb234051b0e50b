//! Functions that run in a process of their own, because what they touch is process-wide.

use std::env;
use std::ffi::OsString;
use std::process::Command;
use std::sync::LazyLock;

use super::*;

/// A function that the suite's program runs in place of the cases, when it is given `--child`.
pub struct Child {
    pub(crate) name: &'static str,
    pub(crate) main: fn() -> Check,
}

inventory::collect!(Child);

/// What a child process printed.
pub struct Printed {
    /// Its standard output, without trailing whitespace.
    pub out: String,
    /// Its standard error.
    pub err: String,
}

/// Registers functions of this module as children. Their names must be unique in the whole suite.
macro_rules! children {
    ($($main:ident),* $(,)?) => {$(
        inventory::submit!($crate::Child { name: stringify!($main), main: $main });
    )*};
}

/// The environment with which the process started. One OpenCL loader truncates the variable that
/// lists its drivers in place, so a child that inherited it would miss some.
static ENVIRONMENT: LazyLock<Vec<(OsString, OsString)>> =
    LazyLock::new(|| env::vars_os().collect());

impl Child {
    /// Saves the environment that children get. Call it before any device is opened.
    pub fn prepare() {
        LazyLock::force(&ENVIRONMENT);
    }

    /// Runs the child called `name` in this process.
    ///
    /// # Errors
    ///
    /// Whatever that function returns.
    ///
    /// # Panics
    ///
    /// If no child has that name, or one of its assertions fails.
    pub fn run(name: &str) -> Check {
        (Self::named(name).main)()
    }

    pub(crate) fn named(name: &str) -> &'static Self {
        inventory::iter::<Self>().find(|child| child.name == name).expect("no child has that name")
    }

    /// Runs the child in a new process with these environment variables, and asserts that it
    /// succeeds. It inherits neither the user's choice of device nor `DX_TRACE`.
    pub(crate) fn output(&self, variables: &[(&str, &str)]) -> Check<Printed> {
        let mut command = Command::new(env::current_exe()?);
        command.args(["--child", self.name]).envs(ENVIRONMENT.iter().cloned());
        command.env_remove("DX_BACKEND").env_remove("DX_DEVICE").env_remove("DX_TRACE");
        let output = command.envs(variables.iter().copied()).output()?;
        let (out, err) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
        if !output.status.success() && err.contains("error: Unsupported(") {
            return Err(Stop::Unsupported(err));
        }
        assert!(output.status.success(), "{}: {out}{err}", output.status);
        Ok(Printed { out: out.trim_end().to_owned(), err })
    }

    /// As [`Self::output`], in a process where `Device::best` opens `device`.
    pub(crate) fn output_on(&self, device: &Device) -> Check<Printed> {
        self.output_with(device, &[])
    }

    /// As [`Self::output_on`], with `more` environment variables.
    pub(crate) fn output_with(&self, device: &Device, more: &[(&str, &str)]) -> Check<Printed> {
        let (backend, index) = (device.backend().to_string(), device.index().to_string());
        self.output(&[&[("DX_BACKEND", &*backend), ("DX_DEVICE", &index)], more].concat())
    }
}
