//! Makes a module like rustc's out of a fixture, which has only functions and variables.
//!
//! The entry is `kernel`. After the 72-byte header, its parameter buffer has a `&[u32]` at 72, a
//! `&[DxCell<u32>]` at 88 and eight bytes at 104. Each function has ten registers of each width.
//!
//! A note is a comment of the form `// key: value`. These describe the module:
//!
//! | Note | Meaning |
//! |---|---|
//! | `constant`, `shared`, `mutable`, `turns` | A symbol for the matching list of [`Facts`] |
//! | `cuda_only: true` | The kernel is `cuda_only` |
//! | `array: true` | In place of the two buffers is an `NdSlice<u32, 1>`, whose stride is at 96 |
//! | `split: true` | In place of the cells is a `Split<u32>` |
//! | `repeat: n` | The line stands for `n` copies of itself |

use std::fs;
use std::mem::offset_of;
use std::path::{Path, PathBuf};

use dx_abi::{FAIL_SYMBOL, Header, KernelRecord, Kind, Slot};
use dx_ptx::{Compiled, Error, Facts};

pub const HEADER: &str = ".version 7.0\n.target sm_70, debug\n.address_size 64\n";
const REGISTERS: &str =
    ".reg .pred %p<10>; .reg .b16 %rs<10>; .reg .b32 %r<10>; .reg .b64 %rd<10>;\n";

const FIRST: u16 = size_of::<Header>() as u16;
const PARAMETERS: [Slot; 3] = [
    Slot::new(Kind::Slice, FIRST, 4),
    Slot::new(Kind::Cells, FIRST + 16, 4),
    Slot::new(Kind::Value, FIRST + 32, 8),
];

pub struct Fixture {
    pub name: String,
    pub text: String,
}

pub fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

/// What follows `// key:` on a line.
fn note<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    Some(line.split_once("// ")?.1.strip_prefix(key)?.strip_prefix(':')?.trim())
}

impl Fixture {
    pub fn read(path: &Path) -> Self {
        let name = path.file_name().unwrap().to_string_lossy().into_owned();
        Self { name, text: fs::read_to_string(path).unwrap() }
    }

    pub fn all(name: &str) -> Vec<Self> {
        let mut paths: Vec<_> =
            fs::read_dir(folder(name)).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "ptx"));
        paths.sort();
        assert!(!paths.is_empty(), "no fixtures in {name}");
        paths.iter().map(|path| Self::read(path)).collect()
    }

    /// Each note of one kind, with its line number.
    pub fn notes<'a>(&'a self, key: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
        (1..).zip(self.text.lines()).filter_map(|(number, line)| Some((number, note(line, key)?)))
    }

    /// The first note of one kind.
    pub fn note<'a>(&'a self, key: &'a str) -> Option<&'a str> {
        Some(self.notes(key).next()?.1)
    }

    /// The module with no record or description of a kernel. An instruction's source line is its
    /// line in the fixture.
    pub fn bare_ptx(&self) -> String {
        let mut ptx = HEADER.to_owned();
        for (number, line) in (1..).zip(self.text.lines()) {
            let is_marker = [dx_ptx::FALLBACK_MARKER, dx_ptx::COLD_MARKER].contains(&line.trim())
                || line.contains("// dx.only ");
            let code = if is_marker { line } else { line.split("//").next().unwrap() };
            if code.trim().is_empty() {
                continue;
            }
            if code.starts_with(' ') {
                ptx += &format!(".loc 1 {number} 0\n");
            }
            let times = note(line, "repeat").map_or(1, |times| times.parse().unwrap());
            ptx += &format!("{code}\n").repeat(times);
            if line == "{" {
                ptx += REGISTERS;
            }
        }
        ptx + &format!(".file 1 \"{}\"\n", self.name)
    }

    /// The module as rustc gives it, with dx-std's records.
    pub fn ptx(&self) -> String {
        self.bare_ptx() + &records(self.is_cuda_only())
    }

    /// The module as it is once its kernel has been found, and has been seen to read `single`.
    pub fn described_ptx(&self) -> String {
        let slots =
            slots().map(|slot| format!("{}:{}:{}", slot.kind as u8, slot.offset, slot.size));
        let slots = Vec::from_iter(slots).join(",");
        let slots = if self.note("array") == Some("true") {
            slots.replace("1:72:4,2:88:4", "1:72:4:1")
        } else if self.note("split") == Some("true") {
            slots.replace("2:88:4", "3:88:4")
        } else {
            slots
        };
        let description = format!(
            "// dx.kernel path=demo::kernel entry=kernel cuda_only={} slots={} header_reads={}",
            self.is_cuda_only(),
            slots,
            offset_of!(Header, single),
        );
        self.bare_ptx().replace(".visible .entry", &format!("{description}\n.visible .entry"))
    }

    fn is_cuda_only(&self) -> bool {
        self.note("cuda_only") == Some("true")
    }

    pub fn facts(&self) -> Facts {
        let names = |key| self.notes(key).map(|(_, name)| name.to_owned()).collect();
        Facts {
            constants: names("constant"),
            shared_statics: names("shared"),
            mutable_statics: names("mutable"),
            turn_takers: names("turns"),
            ..Facts::default()
        }
    }

    pub fn compile(&self) -> Result<Compiled, Error> {
        dx_ptx::compile(&self.ptx(), &self.facts())
    }
}

fn slots() -> impl Iterator<Item = Slot> {
    Header::SLOTS.into_iter().chain(PARAMETERS)
}

/// What dx-std adds: its failure routine, and the kernel's record.
fn records(cuda_only: bool) -> String {
    let kernel = u64::from_le_bytes(KernelRecord::MAGIC);
    let word =
        |slot: Slot| slot.kind as u64 | u64::from(slot.offset) << 16 | u64::from(slot.size) << 32;
    let slots = Vec::from_iter(slots().map(|slot| word(slot).to_string()));
    let path = b"demo::kernel".map(|byte| byte.to_string());
    format!(
        ".func {FAIL_SYMBOL}(.param .b64 a, .param .b64 b, .param .b64 c, .param .b64 d)\n\
         {{\nexit;\n}}\n\
         .global .align 1 .b8 PATH[12] = {{{}}};\n\
         .visible .global .align 8 .u64 RECORD[22] = \
         {{{kernel}, kernel, generic(PATH), 12, 0, 0, 1, {}, 0, 0, 0, 0, 0, 0, 112, 6, {}}};\n",
        path.join(", "),
        u32::from(cuda_only),
        slots.join(", "),
    )
}
