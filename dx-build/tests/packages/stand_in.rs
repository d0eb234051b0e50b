//! The GPU build in a process of its own, with `stand_in.sh` for its rustc.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use crate::project::{Project, assert_has, repository, scratch};

/// Not a test: [`Build`] runs this executable again with only this function selected.
#[test]
#[ignore = "the program of `Build`"]
fn child() {
    let Some(target) = env::var_os("INNER_TARGET") else { return };
    match dx_build::__private::build_ptx(
        &env::current_dir().unwrap(),
        &Default::default(),
        Path::new(&target),
    ) {
        Ok(compiled) => println!("{}", compiled.to_ptx()),
        Err(error) => {
            println!("{error}");
            process::exit(1)
        }
    }
}

pub struct Build {
    command: Command,
    notes: PathBuf,
}

impl Build {
    pub fn of(project: &Project) -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", "stand_in::child", "--ignored", "--nocapture"]);
        command.current_dir(&project.root).stdout(Stdio::piped());
        command.env_remove("RUSTC_WORKSPACE_WRAPPER");
        Self { command, notes: project.root.clone() }
            .with("INNER_TARGET", scratch().join("target"))
            .with("NOTES", &project.root)
            .with("REAL_RUSTC", env::var_os("RUSTC").unwrap_or("rustc".into()))
            .with("RUSTC", repository().join("dx-build/tests/packages/stand_in.sh"))
            .with("DX_RUST_SRC", dx_build::__private::rust_src().unwrap())
    }

    pub fn with(mut self, variable: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(variable, value);
        self
    }

    /// As on a machine that cannot fetch crates.
    pub fn without_registry(self) -> Self {
        let script = repository().join("dx-build/tests/packages/no_registry.sh");
        self.with("REAL_CARGO", env!("CARGO")).with("CARGO", script)
    }

    pub fn start(mut self) -> Running {
        Running(self.command.spawn().unwrap())
    }

    /// Kills the build once rustc starts on the crate `name`. Its cargo and rustc keep running
    /// until the result is dropped.
    pub fn kill_at(self, name: &str) -> Orphans {
        let orphans = Orphans(self.notes.join("stalled"));
        let Running(mut child) =
            self.with("CRATES", name).with("STALL", process::id().to_string()).start();
        while !orphans.0.exists() {
            assert_eq!(child.try_wait().unwrap(), None, "the build never reached `{name}`");
            thread::sleep(Duration::from_millis(20));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        orphans
    }
}

pub struct Orphans(PathBuf);

impl Drop for Orphans {
    fn drop(&mut self) {
        drop(fs::remove_file(&self.0));
    }
}

pub struct Running(Child);

impl Running {
    /// The build must succeed, with all of `parts` in its PTX.
    #[track_caller]
    pub fn passes_with(self, parts: &[&str]) {
        self.finish(true, parts);
    }

    /// The build must fail, with all of `parts` in its error, which this returns.
    #[track_caller]
    pub fn fails_with(self, parts: &[&str]) -> String {
        self.finish(false, parts)
    }

    #[track_caller]
    fn finish(self, success: bool, parts: &[&str]) -> String {
        let output = self.0.wait_with_output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        assert_eq!(output.status.success(), success, "{text}");
        assert_has(&text, parts);
        text
    }
}
