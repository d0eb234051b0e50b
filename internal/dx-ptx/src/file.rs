//! The file that `cargo dx build-ptx` writes: one PTX module, after a first line with the format,
//! the length and a checksum.
//!
//! It is a stored format, so every later release must read what this one writes. docs/build.md
//! describes it. A reader skips a `key=value` field that it does not know, in the first line and
//! in a kernel's comment; a field that must not be skipped needs a new format number.

use std::fmt;
use std::sync::OnceLock;

use crate::error::{Error, Result};
use crate::ir::{Module, Symbols};
use crate::kernel::{MARK, MODULE_MARK};
use crate::{KernelInfo, parse};

const FILE_MARK: &str = "// dx.file ";
const FORMAT: u32 = 1;
/// Starts the last field of the first line.
const CHECKSUM: &str = " crc32=";

/// A stored file that has passed its checks.
pub struct File {
    /// The PTX, which starts at the file's second line.
    text: String,
    kernels: Vec<KernelInfo>,
    parsed: OnceLock<Result<(Module, Symbols)>>,
}

/// Why bytes are not a [`File`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BadFile {
    /// dx made it, but it has been cut or changed since. The text says what shows that.
    Damaged(String),
    /// Its format, of this number, is a later release's.
    Newer(u32),
    /// It is text that dx did not make.
    Foreign,
    /// It has been saved as UTF-16.
    Utf16,
    /// It is machine code for a GPU.
    Cubin,
    /// It is some other binary file.
    Binary,
}

impl File {
    /// Checks the file and lists its kernels, without parsing their code.
    ///
    /// # Errors
    ///
    /// [`Error::File`] if the bytes are not an intact file of a format that this release reads.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        if !bytes.starts_with(FILE_MARK.as_bytes()) {
            return Err(Error::File(identify(bytes)));
        }
        let text = unseal(bytes)?;
        let described = text.lines().filter(|line| line.starts_with(MARK)).map(|line| {
            let kernel =
                KernelInfo::parse(line).filter(|kernel| kernel.parameter_buffer_bytes().is_some());
            kernel.ok_or_else(|| damaged("the description of a kernel is malformed"))
        });
        Ok(Self { kernels: described.collect::<Result<_>>()?, text, parsed: OnceLock::new() })
    }

    /// Every instance of every kernel. Their slots are as dx-abi's `Signature` lays them out.
    pub fn kernels(&self) -> &[KernelInfo] {
        &self.kernels
    }

    /// A module with just this one of its kernels. The first call parses the whole file.
    ///
    /// # Errors
    ///
    /// If the file's PTX does not parse, or has no entry that matches `kernel`.
    pub fn module(&self, kernel: &KernelInfo) -> Result<Module> {
        let parsed = self.parsed.get_or_init(|| {
            // With the first line back, an error has the file's line number.
            let module = parse(&format!("\n{}", self.text))?;
            let symbols = module.symbols();
            Ok((module, symbols))
        });
        let (module, symbols) = parsed.as_ref().map_err(Error::clone)?;
        let index = symbols.function(&kernel.entry).filter(|&index| {
            let entry = &module.functions[index];
            entry.kernel.as_ref() == Some(kernel)
                && Some(entry.variables[entry.params[0]].size) == kernel.parameter_buffer_bytes()
        });
        let missing = || damaged(format!("it has no code that fits the kernel `{}`", kernel.path));
        Ok(module.extract(symbols, [index.ok_or_else(missing)?]))
    }
}

/// The file for a printed module.
pub(crate) fn seal(module: &str) -> String {
    let (body, version) = (module.trim_ascii_end(), env!("CARGO_PKG_VERSION"));
    let head = format!("{FILE_MARK}format={FORMAT} dx={version} bytes={}", body.len());
    format!("{head}{CHECKSUM}{}\n{body}\n", checksum(&head, body))
}

fn checksum(head: &str, body: &str) -> String {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(head.as_bytes());
    hasher.update(body.as_bytes());
    format!("{:08x}", hasher.finalize())
}

/// The text that [`seal`] was given, whatever an editor or git has done to the line ends.
fn unseal(bytes: &[u8]) -> Result<String> {
    let end = bytes.iter().position(|&byte| byte == b'\n').unwrap_or(bytes.len());
    let (first, body) = bytes.split_at(end);
    let malformed = || damaged("its first line is incomplete or malformed");
    let first = str::from_utf8(first).map_err(|_| malformed())?.trim_ascii_end();
    let field =
        |key: &str| first.split(' ').find_map(|field| field.strip_prefix(key)?.parse().ok());
    match field("format=") {
        Some(FORMAT) => {}
        Some(format) if format > FORMAT => return Err(Error::File(BadFile::Newer(format))),
        _ => return Err(malformed()),
    }
    let (Some(written), Some((head, sum))) = (field("bytes="), first.rsplit_once(CHECKSUM)) else {
        return Err(malformed());
    };
    let body = str::from_utf8(body.get(1..).unwrap_or_default().trim_ascii_end());
    let body = body.map_err(|_| damaged("part of it is not text"))?.replace("\r\n", "\n");
    let (found, written) = (body.len(), written as usize);
    if found != written {
        let what = if found < written { "it is cut short" } else { "it has grown" };
        return Err(damaged(format!("{what}, to {found} bytes of PTX from {written}")));
    }
    if checksum(head, &body) != sum {
        return Err(damaged("its checksum does not match"));
    }
    Ok(body)
}

/// Guesses what kind of file this is, given that it does not start as a stored file does.
fn identify(bytes: &[u8]) -> BadFile {
    let start = &bytes[..bytes.len().min(4096)];
    let mark = MODULE_MARK.trim_ascii_end().as_bytes();
    match start {
        [] => BadFile::Damaged("it is empty".to_owned()),
        _ if FILE_MARK.as_bytes().starts_with(start) => {
            BadFile::Damaged("it is cut short".to_owned())
        }
        // The magic numbers of ELF and of a fatbin.
        [0x7f, b'E', b'L', b'F', ..] | [0x50, 0xed, 0x55, 0xba, ..] => BadFile::Cubin,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => BadFile::Utf16,
        [b'/', 0, b'/', 0, ..] | [0, b'/', 0, b'/', ..] => BadFile::Utf16,
        _ if start.windows(mark.len()).any(|window| window == mark) => {
            BadFile::Damaged(format!("its first line does not start with `{FILE_MARK}`"))
        }
        // PTX that was written out from a C string ends in a zero.
        [inner @ .., _] if inner.contains(&0) => BadFile::Binary,
        _ => BadFile::Foreign,
    }
}

fn damaged(sign: impl Into<String>) -> Error {
    Error::File(BadFile::Damaged(sign.into()))
}

impl fmt::Display for BadFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAKER: &str = "`cargo dx build-ptx`";
        match self {
            Self::Damaged(sign) => {
                write!(f, "the file is damaged: {sign}; make it again with {MAKER}")
            }
            Self::Newer(format) => write!(
                f,
                "the file has format {format}, and dx {} reads up to format {FORMAT}; update dx",
                env!("CARGO_PKG_VERSION")
            ),
            Self::Foreign => write!(
                f,
                "the file was not made by {MAKER}, so it records no signatures to check \
                 arguments against; load other PTX with the `unsafe` `Module::from_foreign_bytes`"
            ),
            Self::Utf16 => {
                write!(f, "the file is UTF-16; save it as UTF-8, or make it again with {MAKER}")
            }
            Self::Cubin => write!(
                f,
                "the file is a cubin or other compiled binary, not PTX text; make one with {MAKER}"
            ),
            Self::Binary => write!(f, "the file is binary, not PTX text; make one with {MAKER}"),
        }
    }
}
