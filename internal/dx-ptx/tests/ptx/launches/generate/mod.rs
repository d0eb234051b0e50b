//! Random kernels of index arithmetic, checks and control flow, which load only inside slices.
//!
//! Statements share a few registers, so that each is written in many places. One of each
//! width starts with no value.

use fastrand::Rng;

use super::launch::{BYTES, OUT, SINGLE, SLICES, edge};
use crate::fixture::HEADER;

const SHARED: usize = 6;
const PANICS: usize = 3;

struct Writer {
    rng: Rng,
    text: String,
    /// For labels, and for registers that only one statement writes.
    count: usize,
    /// How many of the shared registers this kernel uses. With few, more statements are related.
    used: usize,
}

macro_rules! emit {
    ($writer:ident, $($text:tt)*) => {{
        let text = format!($($text)*).replace("; ", ";\n").replace(": ", ":\n");
        $writer.text += &(text + "\n");
    }};
}

// These come after the macro, which they use.
mod arithmetic;
mod checks;
mod loops;

/// The prefix of the registers of a width.
fn class(bits: u32) -> &'static str {
    match bits {
        1 => "%p",
        16 => "%rs",
        32 => "%r",
        _ => "%rd",
    }
}

pub fn kernel(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let (used, depth) = (rng.usize(1..SHARED), rng.choice([1, 1, 1, 2, 3]).unwrap());
    let mut w = Writer { rng, text: String::new(), count: SHARED, used };
    for (slice, (at, _)) in SLICES.iter().enumerate() {
        emit!(w, "ld.param.v2.b64 {{%start{slice}, %len{slice}}}, [args+{at}];");
    }
    emit!(w, "ld.param.b64 %out, [args+{OUT}];");
    for i in 0..used {
        w.source(16, &format!("%rs{i}"));
        w.source(32, &format!("%r{i}"));
        w.source(64, &format!("%rd{i}"));
        emit!(w, "setp.lt.u64 %p{i}, %rd{i}, %len{};", i % 2);
    }
    if seed % 4 == 3 {
        w.gathers(3);
    }
    if w.rng.u8(..4) == 0 {
        w.split(depth)
    } else {
        w.statements(depth)
    }
    for i in 0..used {
        if w.rng.bool() {
            emit!(w, "st.global.b64 [%out], %rd{i}; st.global.b32 [%out+8], %r{i};");
            emit!(w, "st.global.b16 [%out+12], %rs{i};");
        }
    }
    emit!(w, "$return: ret;");
    (0..PANICS).for_each(|i| emit!(w, "$panic{i}: st.global.b32 [%out+16], {i}; exit;"));
    module(&w.text, w.count)
}

/// The module whose kernel has this body, with `count` registers of each width.
pub fn module(text: &str, count: usize) -> String {
    let slots = SLICES.map(|(at, size)| format!("1:{at}:{size}"));
    format!(
        "{HEADER}// dx.kernel path=kernel entry=kernel slots={},5:{OUT}:1 header_reads={SINGLE}\n\
         .visible .entry kernel(.param .align 8 .b8 args[{BYTES}])\n{{\n\
         .reg .pred %p<{count}>;\n.reg .b16 %rs<{count}>;\n\
         .reg .b32 %r<{count}>;\n.reg .b64 %rd<{count}>;\n\
         .reg .b64 %start<2>;\n.reg .b64 %len<2>;\n.reg .b64 %out;\n{text}}}\n",
        slots.join(",")
    )
}

impl Writer {
    fn pick<T>(&mut self, choices: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> T {
        self.rng.choice(choices).unwrap()
    }

    fn fresh(&mut self) -> usize {
        self.count += 1;
        self.count - 1
    }

    fn register(&mut self, bits: u32) -> String {
        let count = self.used + usize::from(self.rng.u8(..16) == 0);
        format!("{}{}", class(bits), self.rng.usize(..count))
    }

    /// A register that no other statement writes.
    fn temporary(&mut self, bits: u32) -> String {
        format!("{}{}", class(bits), self.fresh())
    }

    /// The width of an integer register.
    fn width(&mut self) -> u32 {
        self.pick([16, 32, 32, 64, 64, 64])
    }

    fn operand(&mut self, bits: u32) -> String {
        match (self.rng.u8(..8), bits) {
            (0..3, 16) if self.rng.bool() => (edge(&mut self.rng) as u16).to_string(),
            (0..3, 16) => (edge(&mut self.rng) as i16).to_string(),
            (0..3, 32) if self.rng.bool() => (edge(&mut self.rng) as u32).to_string(),
            (0..3, 32) => (edge(&mut self.rng) as i32).to_string(),
            (0..3, _) => (edge(&mut self.rng) as i64).to_string(),
            (3, 64) => format!("%len{}", self.rng.usize(..2)),
            _ => self.register(bits),
        }
    }

    /// A conditional jump.
    fn branch(&mut self, label: &str) {
        let (predicate, not) = (self.register(1), self.pick(["", "!"]));
        if self.rng.u8(..4) != 0 {
            self.compare(&predicate);
        }
        emit!(self, "@{not}{predicate} bra {label};");
    }

    fn panic(&mut self) -> String {
        format!("$panic{}", self.rng.usize(..PANICS))
    }

    /// Reads a slice, or goes to `label` if the index is outside it.
    fn read(&mut self, label: &str) {
        let (slice, n) = (self.rng.usize(..2), self.fresh());
        let (index, size, bits) = (self.register(64), SLICES[slice].1, self.pick([32, 64]));
        let to = self.register(bits);
        emit!(self, "setp.ge.u64 %p{n}, {index}, %len{slice}; @%p{n} bra {label};");
        emit!(self, "mad.lo.s64 %rd{n}, {index}, {size}, %start{slice};");
        emit!(self, "ld.global.nc.u{} {to}, [%rd{n}];", 8 * size);
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(1..=3 + 2 * depth) {
            let (n, panic, value) = (self.fresh(), self.panic(), self.register(64));
            match self.rng.u8(..if depth == 0 { 15 } else { 37 }) {
                0..9 => self.arithmetic(),
                9..12 => self.read(&panic),
                12 => self.branch(&panic),
                13 if self.rng.u8(..3) == 0 => self.branch("$return"),
                13 | 14 => emit!(self, "st.global.b64 [%out+24], {value};"),
                15 | 16 => {
                    self.branch(&format!("$else{n}"));
                    self.statements(depth - 1);
                    emit!(self, "bra.uni $end{n}; $else{n}:");
                    if self.rng.bool() {
                        self.statements(depth - 1);
                    }
                    emit!(self, "$end{n}:");
                }
                17 | 18 => self.short_ifs(n),
                19 => self.counted(n, depth - 1),
                20 | 21 => self.walk(n),
                22..24 => self.narrowable(),
                24..29 => self.related(n),
                _ => self.guarded(n),
            }
        }
    }
}
