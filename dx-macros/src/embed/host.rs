//! The compilation that these macros are running in.

use std::sync::LazyLock;
use std::{env, fs};

/// Which of a package's crates is being compiled.
#[derive(Clone, Copy, PartialEq)]
pub enum Crate {
    Library,
    /// The library, with `cfg(test)`.
    UnitTests,
    /// A binary, example, test or benchmark.
    Other,
}

pub struct Host {
    pub kind: Crate,
    /// rustc's command line. A macro has no other way to learn the crate's root and `cfg`s.
    pub arguments: Vec<String>,
    /// False under `cargo check`, clippy, rustdoc and an editor's language server.
    pub generates_code: bool,
}

impl Host {
    pub fn get() -> &'static Self {
        static HOST: LazyLock<Host> = LazyLock::new(Host::read);
        &HOST
    }

    fn read() -> Self {
        let mut arguments = Vec::new();
        for argument in env::args_os().skip(1) {
            let argument = argument.to_string_lossy().into_owned();
            // Cargo moves a long command line to a file.
            match argument.strip_prefix('@').and_then(|file| fs::read_to_string(file).ok()) {
                Some(text) => arguments.extend(text.lines().map(String::from)),
                None => arguments.push(argument),
            }
        }
        let has = |first: &str, second: &str| arguments.windows(2).any(|it| it == [first, second]);
        let is_test = arguments.iter().any(|argument| argument == "--test") || has("--cfg", "test");
        let mut outputs = arguments.iter().filter_map(|argument| argument.strip_prefix("--emit="));
        let generates_code = outputs.any(|outputs| outputs.split(',').any(|it| it == "link"));

        // dx-build gives the root of the library, since a binary may have the library's name.
        let library = env::var_os("DX_LIBRARY_ROOT").and_then(|root| fs::canonicalize(root).ok());
        let mut files = arguments.iter().filter_map(|argument| fs::canonicalize(argument).ok());
        let kind = match library {
            Some(library) if files.any(|file| file == library) => {
                if is_test {
                    Crate::UnitTests
                } else {
                    Crate::Library
                }
            }
            _ => Crate::Other,
        };
        Self { kind, arguments, generates_code }
    }
}
