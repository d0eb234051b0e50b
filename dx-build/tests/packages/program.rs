//! Packages with a program, which run on the CPU backend and on OpenCL.

use std::env;
use std::path::Path;
use std::process::{Command, ExitStatus};

use crate::project::{Project, assert_has, dx, scratch};

pub const BACKENDS: [&str; 2] = ["cpu", "opencl"];

/// What a program needs, with `run!`, which launches a kernel over some values and gives them back.
pub const PRELUDE: &str = "
    use dx_runtime::prelude::*;
    #[allow(unused_macros)]
    macro_rules! run {
        ($kernel:expr, $values:expr) => {{
            let queue = Device::best().unwrap().queue().unwrap();
            let mut buffer = queue.upload(&$values).unwrap();
            queue.launch(Launch::cover(buffer.len()), $kernel, (&mut buffer,)).unwrap();
            queue.download(&buffer).unwrap()
        }};
    }";

/// A kernel that replaces each `x` of type `T` with `value`.
pub fn mapping(signature: &str, element: &str, value: &str) -> String {
    format!(
        "#[dx_std::dx_global] pub fn {signature}(all: dx_std::Split<{element}>) {{
            for (_, slot) in all {{ let x = *slot; *slot = {value} }}
        }}"
    )
}

/// The manifest's lines for dx-runtime with OpenCL.
pub fn runtime() -> String {
    format!("{}dx-runtime.features = ['opencl']\n", dx("dx-runtime"))
}

/// Ends a test early on a machine that cannot make PTX or run it.
macro_rules! needs_opencl {
    () => {
        $crate::project::needs_rust_src!();
        if !$crate::program::has_opencl() {
            return $crate::project::skip("there is no OpenCL driver");
        }
    };
}
pub(crate) use needs_opencl;

pub fn has_opencl() -> bool {
    env::var_os("OCL_ICD_VENDORS").is_some() || Path::new("/etc/OpenCL/vendors").exists()
}

impl Project {
    /// A package with dx-runtime and no library, whose manifest goes on with `more`.
    pub fn program(name: &str, main: &str, more: &str) -> Self {
        let project = Self::new(name, "", &format!("{}{more}", runtime()));
        std::fs::remove_file(project.root.join("src/lib.rs")).unwrap();
        project.write("src/main.rs", &format!("{PRELUDE}\n{main}"));
        project
    }

    /// A cargo command whose programs use that backend.
    pub fn on(&self, backend: &str, arguments: &str) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(arguments.split(' ')).env("CARGO_NET_OFFLINE", "true");
        cargo.current_dir(&self.root).env("PWD", &self.root).env("DX_BACKEND", backend);
        cargo.env("CARGO_TARGET_DIR", scratch().join("target")).env("CARGO_TERM_COLOR", "never");
        cargo
    }

    /// The command must succeed and print this on both backends.
    #[track_caller]
    pub fn prints(&self, arguments: &str, expected: &str) {
        for backend in BACKENDS {
            assert_has(&output_of(&mut self.on(backend, arguments)), &[expected]);
        }
    }

    /// The command must fail on OpenCL. It gives all that was printed.
    #[track_caller]
    pub fn fails(&self, arguments: &str, parts: &[&str]) -> String {
        let (status, output) = run(&mut self.on("opencl", arguments));
        assert!(!status.success(), "{output}");
        assert_has(&output, parts);
        output
    }
}

/// All that a command prints. It must succeed.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let (status, output) = run(command);
    assert!(status.success(), "{output}");
    output
}

fn run(command: &mut Command) -> (ExitStatus, String) {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    (output.status, text)
}
