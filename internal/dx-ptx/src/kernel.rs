//! What dx records about a kernel, in a comment ahead of its entry.

use std::fmt::{self, Write};

use dx_abi::{Header, MAX_PARAMETER_BYTES, MAX_SLOTS, Slot};

/// Starts the comment.
pub(crate) const MARK: &str = "// dx.kernel ";
/// Starts every module that dx prints, so that several can share a file.
pub(crate) const MODULE_MARK: &str = "// Made by dx.\n";

/// The most characters of a kernel's path that go into its entry's name. PoCL names a folder after
/// the entry, so that must be short.
const MAX_NAME_LEN: usize = 96;

/// One instance of a kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelInfo {
    /// The Rust path, such as `demo::reverse_tiles<u32>`.
    pub path: String,
    /// Whether a launch chose its generic arguments, and not a list. The comment does not say.
    pub is_open: bool,
    /// The line of its attribute, which tells apart kernels with one path.
    pub line: u32,
    /// Its name in the PTX and in the OpenCL C.
    pub entry: String,
    /// The only block size that it may have.
    pub block: Option<[usize; 3]>,
    /// The most registers that a thread may have on NVIDIA's hardware.
    pub registers: Option<u32>,
    /// Whether it may hold instructions that dx does not know.
    pub cuda_only: bool,
    /// Whether it is an `unsafe fn`.
    pub is_unsafe: bool,
    /// Whether it may only be launched along x, because it takes a thread's coordinates for the
    /// position of that thread's element of a `Split`.
    pub needs_flat_launch: bool,
    /// The bytes that its shared arrays of fixed size take.
    pub shared_bytes: usize,
    /// How much of that lies in the dynamic segment, ahead of `dx_shared!([T])`. A launch
    /// adds it to the dynamic size that it asks of the driver, but not to the size in the header.
    pub launch_shared_base: usize,
    /// Its values and buffers, the header's first.
    pub slots: Vec<Slot>,
    /// For each slot after the header's, its name and the text of its value's or element's type.
    pub parameters: Vec<(String, String)>,
    /// The offsets of the header's words that it reads.
    pub header_reads: Vec<usize>,
}

impl KernelInfo {
    /// The function's own name, without its module or generic arguments.
    pub fn name(&self) -> &str {
        let path = self.path.split('<').next().unwrap_or_default();
        path.rsplit("::").next().unwrap_or_default()
    }

    /// Finds a kernel among modules that `Compiled::kernel_ptx` made, and returns it with the text
    /// of its own module.
    pub fn find<'a>(modules: &'a str, path: &str, line: u32) -> Option<(Self, &'a str)> {
        modules.split(MODULE_MARK).find_map(|module| {
            let info = Self::parse(module.lines().find(|text| text.starts_with(MARK))?)?;
            (info.path == path && info.line == line).then_some((info, module))
        })
    }

    /// The size of the parameter buffer, if the description is one that dx could have written.
    pub(crate) fn parameter_buffer_bytes(&self) -> Option<u64> {
        let own = self.slots.strip_prefix(&Header::SLOTS)?;
        let mut end = size_of::<Header>();
        for slot in own {
            if usize::from(slot.offset) != end {
                return None;
            }
            end += slot.bytes();
        }
        let is_valid = own.iter().map(Slot::counted_bytes).sum::<usize>() <= MAX_PARAMETER_BYTES
            && self.slots.len() <= MAX_SLOTS
            && self.parameters.len() == own.len()
            && self.launch_shared_base <= self.shared_bytes
            && !(self.path.is_empty() || self.entry.is_empty());
        is_valid.then_some(end as u64)
    }

    /// Skips the fields that it does not know, as the stored file's format asks.
    pub(crate) fn parse(comment: &str) -> Option<Self> {
        let mut info = Self::default();
        for field in comment.strip_prefix(MARK)?.split_whitespace() {
            match field.split_once('=')? {
                ("path", text) => info.path = unescape(text)?,
                ("line", text) => info.line = text.parse().ok()?,
                ("entry", text) => info.entry = text.to_owned(),
                ("block", text) => info.block = Some(numbers(text, ',')?.try_into().ok()?),
                ("registers", text) => info.registers = Some(text.parse().ok()?),
                ("cuda_only", text) => info.cuda_only = text.parse().ok()?,
                ("shared_bytes", text) => info.shared_bytes = text.parse().ok()?,
                ("launch_shared_base", text) => info.launch_shared_base = text.parse().ok()?,
                ("unsafe", text) => info.is_unsafe = text.parse().ok()?,
                ("flat_launch", text) => info.needs_flat_launch = text.parse().ok()?,
                ("parameter", text) => info.parameters.push(parameter(&unescape(text)?)?),
                ("header_reads", text) => info.header_reads = numbers(text, ',')?,
                ("slots", text) => {
                    let slots = text.split_terminator(',').map(parse_slot);
                    info.slots.extend(slots.collect::<Option<Vec<_>>>()?);
                }
                _ => {}
            }
        }
        Some(info)
    }

    pub(crate) fn write_comment(&self, f: &mut impl Write) -> fmt::Result {
        let Self { line, entry, cuda_only, is_unsafe, shared_bytes, launch_shared_base, .. } = self;
        write!(f, "{MARK}path={} line={line} entry={entry}", escape(&self.path))?;
        write!(f, " cuda_only={cuda_only} unsafe={is_unsafe} shared_bytes={shared_bytes}")?;
        if *launch_shared_base != 0 {
            write!(f, " launch_shared_base={launch_shared_base}")?;
        }
        if self.needs_flat_launch {
            write!(f, " flat_launch=true")?;
        }
        self.block.iter().try_for_each(|[x, y, z]| write!(f, " block={x},{y},{z}"))?;
        self.registers.iter().try_for_each(|registers| write!(f, " registers={registers}"))?;
        let slots: Vec<_> = self.slots.iter().map(slot_text).collect();
        let reads: Vec<_> = self.header_reads.iter().map(usize::to_string).collect();
        write!(f, " slots={} header_reads={}", slots.join(","), reads.join(","))?;
        for (name, ty) in &self.parameters {
            write!(f, " parameter={}:{}", escape(name), escape(ty))?;
        }
        writeln!(f)
    }
}

/// The start of `path`, with `_` for each character that cannot be part of a C identifier.
pub(crate) fn identifier(path: &str) -> String {
    let plain = path.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    plain.take(MAX_NAME_LEN).collect()
}

fn numbers<T: std::str::FromStr>(text: &str, separator: char) -> Option<Vec<T>> {
    text.split_terminator(separator).map(|number| number.parse().ok()).collect()
}

/// Reads `kind:offset:size`, which an array follows with `:axes`.
fn parse_slot(text: &str) -> Option<Slot> {
    let (kind, offset, size, axes) = match numbers::<u32>(text, ':')?[..] {
        [kind, offset, size] => (kind, offset, size, 0),
        [kind, offset, size, axes] => (kind, offset, size, axes),
        _ => return None,
    };
    Slot::from_numbers(kind.try_into().ok()?, axes.try_into().ok()?, offset.try_into().ok()?, size)
}

fn slot_text(slot: &Slot) -> String {
    let Slot { kind, axes, offset, size } = *slot;
    match axes {
        0 => format!("{}:{offset}:{size}", kind as u8),
        _ => format!("{}:{offset}:{size}:{axes}", kind as u8),
    }
}

/// The two halves of `name:type`.
pub(crate) fn parameter(text: &str) -> Option<(String, String)> {
    text.split_once(':').map(|(name, ty)| (name.to_owned(), ty.to_owned()))
}

/// Percent-encodes the text, because ptxas takes nothing but ASCII, even in a comment.
fn escape(text: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        text.bytes().try_for_each(|byte| match byte {
            b'!'..=b'~' if byte != b'%' => f.write_char(byte.into()),
            _ => write!(f, "%{byte:02x}"),
        })
    })
}

fn unescape(text: &str) -> Option<String> {
    let mut parts = text.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (hex, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(hex, 16).ok()?);
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8(bytes).ok()
}
