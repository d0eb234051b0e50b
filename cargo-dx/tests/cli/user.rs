//! An empty folder, and the commands that run in it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;
use std::{env, fs};

use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_cargo-dx");
/// What the program of a new package prints first: the squares of 2 * 3 + 1 and 2 * 4 + 1, added.
pub const NEW_RESULT: &str = "130 from";
/// What `library/main.rs` prints first: 10 + 2 * x for x from 1 to 4.
pub const RESULT: &str = "[12.0, 14.0, 16.0, 18.0] from";

/// The profile of dx-build's tests, whose builds of dx and other crates then serve here too.
const CONFIG: &str = r#"
[profile.dev]
opt-level = 0
debug = false
incremental = false

[profile.dev.package."*"]
overflow-checks = true
debug-assertions = true
"#;

pub fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("dx build")
}

pub fn target() -> PathBuf {
    scratch().join("target")
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A user's home folder. It lies outside the repository, whose workspace a new package would join.
pub struct User {
    pub home: PathBuf,
    _folder: TempDir,
}

impl User {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("dx user ").tempdir().unwrap();
        let user = Self { home: folder.path().canonicalize().unwrap(), _folder: folder };
        user.write(".cargo/config.toml", CONFIG);
        user
    }

    pub fn write(&self, file: &str, text: &str) {
        let file = self.home.join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.home.join(file)).unwrap()
    }

    pub fn edit(&self, file: &str, from: &str, to: &str) {
        assert_has(&self.read(file), &[from]);
        self.write(file, &self.read(file).replacen(from, to, 1));
    }

    pub fn has(&self, file: &str) -> bool {
        self.home.join(file).exists()
    }

    /// Gives a workspace the repository's versions of other crates, so that it builds offline.
    pub fn lock(&self, folder: &str) {
        static FETCH: Once = Once::new();
        FETCH.call_once(|| {
            let mut fetch = self.cargo(".", &["fetch", "--locked", "--target=host-tuple"]);
            fetch.current_dir(repository()).passes();
        });
        fs::copy(repository().join("Cargo.lock"), self.home.join(folder).join("Cargo.lock"))
            .unwrap();
    }

    /// A new package, ready to build.
    pub fn package(name: &str) -> Self {
        let user = Self::new();
        user.dx(".", &["new", name]).passes();
        user.lock(name);
        user
    }

    /// A new package whose kernel is in a `no_std` library.
    pub fn library_package(name: &str) -> Self {
        let user = Self::package(name);
        user.make_library(name);
        user
    }

    /// Gives a new package the files of `library`, which need no dx-kernels.
    pub fn make_library(&self, folder: &str) {
        let name = folder.rsplit('/').next().unwrap().replace('-', "_");
        let main = include_str!("library/main.rs").replace("CRATE", &name);
        self.write(&format!("{folder}/src/lib.rs"), include_str!("library/lib.rs"));
        self.write(&format!("{folder}/src/main.rs"), &main);
        self.edit(&format!("{folder}/Cargo.toml"), "\ndx-kernels = ", "\n# dx-kernels = ");
    }

    pub fn command(&self, program: impl AsRef<Path>, folder: &str, words: &[&str]) -> Command {
        let (mut command, folder) = (Command::new(program.as_ref()), self.home.join(folder));
        command.args(words).current_dir(&folder).env("PWD", folder);
        command.env("CARGO_TARGET_DIR", target()).env("CARGO_TERM_COLOR", "never");
        for variable in ["CUDA_LIBRARY_PATH", "DX_BACKEND", "DX_DEVICE", "DX_VERIFY_PASSES"] {
            command.env_remove(variable);
        }
        command
    }

    pub fn cargo(&self, folder: &str, words: &[&str]) -> Command {
        self.command(env!("CARGO"), folder, words)
    }

    /// cargo-dx, with `dx` as its first argument, as cargo calls it.
    pub fn dx(&self, folder: &str, words: &[&str]) -> Command {
        self.command(PROGRAM, folder, &[&["dx"], words].concat())
    }
}

pub trait Run {
    /// The exit code, the standard output and the standard error.
    fn outcome(&mut self) -> (Option<i32>, String, String);

    /// The standard output, whether or not the command succeeds.
    fn printed(&mut self) -> String {
        let (_, printed, _) = self.outcome();
        printed
    }

    /// The standard output. The command must succeed.
    #[track_caller]
    fn passes(&mut self) -> String {
        let (code, printed, log) = self.outcome();
        assert_eq!(code, Some(0), "{printed}{log}");
        printed
    }

    /// It must end with an error of its own, not a panic.
    #[track_caller]
    fn fails_with(&mut self, parts: &[&str]) -> String {
        let (code, printed, log) = self.outcome();
        assert!(matches!(code, Some(1 | 2)), "{code:?}\n{printed}{log}");
        let all = printed + &log;
        assert_has(&all, parts);
        all
    }
}

impl Run for Command {
    fn outcome(&mut self) -> (Option<i32>, String, String) {
        let output = self.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code(), text(output.stdout), text(output.stderr))
    }
}

/// Any run of spaces matches any other, so that the width of a column does not matter.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    let squeeze =
        |text: &str| Vec::from_iter(text.split(' ').filter(|it| !it.is_empty())).join(" ");
    for part in parts {
        assert!(squeeze(text).contains(&squeeze(part)), "`{part}` is missing from:\n{text}");
    }
}

/// Says why a test cannot run here if something is missing, which in CI is a failure.
pub fn lacks(what: &str, is_present: bool) -> bool {
    if !is_present {
        assert!(env::var("CI").as_deref() != Ok("true"), "this test needs {what}");
        // Unlike `eprintln!`, this is shown for a test that passes.
        let note = format!("skipped: a test needs {what}\n");
        std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
    }
    !is_present
}

pub fn lacks_rust_src() -> bool {
    lacks("rust-src", dx_build::__private::rust_src().is_ok())
}

pub fn lacks_opencl() -> bool {
    lacks("an OpenCL device", dx_runtime::Device::open(dx_runtime::Backend::OpenCl, 0).is_ok())
}

pub fn lacks_program(name: &str) -> bool {
    lacks(name, Command::new(name).arg("--version").output().is_ok())
}

/// Whether this machine has a CUDA toolkit, with which `cuda` links without any help from dx.
pub fn has_toolkit() -> bool {
    let local = fs::read_dir("/usr/local").into_iter().flatten().flatten();
    Path::new("/opt/cuda").exists()
        || local.into_iter().any(|entry| entry.file_name().to_string_lossy().starts_with("cuda"))
}
