//! Makes a module like rustc's out of a fixture, which has only functions and variables.
//!
//! The entry is `kernel`. Its arguments are a `&[u32]` at 64, a `&[DxCell<u32>]` at 80 and eight
//! bytes at 96. A note such as `// constant: NAME` states a fact that dx-build would find.

use std::fs;
use std::path::{Path, PathBuf};

use dx_ptx::{Compiled, Error, Facts, GuardedShift, Launch, LaunchKind, Plan, Processor};

pub const HEADER: &str = ".version 7.0\n.target sm_70, debug\n.address_size 64\n";
const REGISTERS: &str =
    ".reg .pred %p<10>; .reg .b16 %rs<10>; .reg .b32 %r<10>; .reg .b64 %rd<10>;\n";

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
    pub fn notes<'a>(&'a self, key: &'a str) -> impl Iterator<Item = (u32, &'a str)> {
        (1..).zip(self.text.lines()).filter_map(|(number, line)| Some((number, note(line, key)?)))
    }

    /// Each instruction's source position is its line in the fixture.
    pub fn ptx(&self) -> String {
        let mut ptx = HEADER.to_owned();
        for (number, line) in (1..).zip(self.text.lines()) {
            if line.starts_with(' ') || note(line, "gives").is_some() {
                ptx += &format!(".loc 1 {number} 0\n");
            }
            let code = line.split("//").next().unwrap();
            let times = note(line, "repeat").map_or(1, |times| times.parse().unwrap());
            ptx += &format!("{code}\n").repeat(times);
            if line == "{" {
                ptx += REGISTERS;
            }
        }
        let cuda_only = self.notes("cuda_only").any(|(_, only)| only == "true");
        ptx + &records(cuda_only.into()) + &format!(".file 1 \"{}\"\n", self.name)
    }

    pub fn facts(&self) -> Facts {
        let names = |key| self.notes(key).map(|(_, name)| name.to_owned()).collect();
        let shift = |(line, name): (_, &str)| GuardedShift {
            function: name.into(),
            positions: vec![(line, 0)],
            is_whole: true,
        };
        Facts {
            crate_name: "demo".to_owned(),
            constants: names("constant"),
            shared_statics: names("shared"),
            turn_takers: names("turns"),
            remainders: names("remainder"),
            guarded_shifts: self.notes("guarded").map(shift).collect(),
            ..Facts::default()
        }
    }

    /// The PTX that a GPU gets for the launch in the note `// launch: blocks threads words...`,
    /// whose words are the two lengths and the value. The note `// single:` is the header's.
    pub fn loaded(&self, ptx: String) -> String {
        let Some((_, launch)) = self.notes("launch").next() else { return ptx };
        let numbers: Vec<u64> = launch.split(' ').map(|number| number.parse().unwrap()).collect();
        let [blocks, threads, read, written, value] = numbers[..] else { panic!("{launch}") };
        let words = [&[0; 9][..], &[read, 0, written, value]].concat();
        let single = self.notes("single").any(|(_, single)| single == "true");
        let plan = Plan::new(dx_ptx::parse(&ptx).unwrap(), LaunchKind { axes: 1, single });
        let (grid, block) = ([blocks as _, 1, 1], [threads as _, 1, 1]);
        let guards = plan.evaluate(&Launch { parameters: &words, grid, block });
        plan.module(guards, Processor::Gpu, None).to_string()
    }

    pub fn compile(&self) -> Result<Compiled, Error> {
        dx_ptx::compile(&self.ptx(), &self.facts())
    }
}

/// What dx-std adds: its helpers, and the records that name them and the kernel.
fn records(cuda_only: u32) -> String {
    let remainder = |bits, r| {
        format!(
            ".func (.param .b{bits} result) fmod{bits}(.param .b{bits} x, .param .b{bits} y)\n\
             {{\n{REGISTERS}ld.param.b{bits} {r}1, [x];\nld.param.b{bits} {r}2, [y];\n\
             copysign.f{bits} {r}3, {r}1, {r}2;\nst.param.b{bits} [result], {r}3;\nret;\n}}\n"
        )
    };
    let [helper, kernel] = [b"dxhelper", b"dxkernel"].map(|magic| u64::from_le_bytes(*magic));
    let slots = [(5u64, 0, 1), (5, 8, 1), (1, 64, 4), (2, 80, 4), (0, 96, 8)]
        .map(|(kind, offset, size)| (kind | offset << 16 | size << 32).to_string());
    let path = b"demo::kernel".map(|byte| byte.to_string());
    format!(
        ".func fail(.param .b64 a, .param .b64 b, .param .b64 c)\n{{\nexit;\n}}\n{}{}\
         .visible .global .align 8 .u64 HELPERS[4] = {{{helper}, fail, fmod32, fmod64}};\n\
         .global .align 1 .b8 PATH[12] = {{{}}};\n\
         .visible .global .align 8 .u64 RECORD[19] = \
         {{{kernel}, kernel, generic(PATH), 12, 1, {cuda_only}, 0, 0, 0, 0, 0, 0, 104, 5, {}}};\n",
        remainder(32, "%r"),
        remainder(64, "%rd"),
        path.join(", "),
        slots.join(", "),
    )
}
