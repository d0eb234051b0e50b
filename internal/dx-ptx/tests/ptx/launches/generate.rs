//! Random kernels of index arithmetic, checks and control flow, which load only inside slices.
//!
//! Statements share a few registers, so that each is written in many places. One of each
//! width starts with no value.

use fastrand::Rng;

use super::launch::{BYTES, NUMBERS, OUT, SINGLE, SLICES, edge};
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

pub fn kernel(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let (used, depth) = (rng.usize(1..SHARED), rng.choice([1, 1, 1, 2, 3]).unwrap());
    let mut w = Writer { rng, text: String::new(), count: SHARED, used };
    for (slice, (at, _)) in SLICES.iter().enumerate() {
        emit!(w, "ld.param.v2.b64 {{%start{slice}, %len{slice}}}, [args+{at}];");
    }
    emit!(w, "ld.param.b64 %out, [args+{OUT}];");
    for i in 0..used {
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
         .reg .pred %p<{count}>;\n.reg .b32 %r<{count}>;\n.reg .b64 %rd<{count}>;\n\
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
        let class = ["%p", "%r", "%rd"][bits as usize / 32];
        let count = self.used + usize::from(self.rng.u8(..16) == 0);
        format!("{class}{}", self.rng.usize(..count))
    }

    fn operand(&mut self, bits: u32) -> String {
        match (self.rng.u8(..8), bits) {
            (0..3, 32) if self.rng.bool() => (edge(&mut self.rng) as u32).to_string(),
            (0..3, 32) => (edge(&mut self.rng) as i32).to_string(),
            (0..3, _) => (edge(&mut self.rng) as i64).to_string(),
            (3, 64) => format!("%len{}", self.rng.usize(..2)),
            _ => self.register(bits),
        }
    }

    /// Sets a register to an index or an argument.
    fn source(&mut self, bits: u32, to: &str) {
        let (at, n, axis) = (self.pick(NUMBERS), self.fresh(), self.pick(["x", "x", "y", "z"]));
        let (half, sign) = (at + self.pick([0, 0, 4]), self.pick(["u", "s"]));
        let special = self.pick(["tid", "tid", "ctaid", "ntid", "nctaid"]);
        match (self.rng.u8(..8), bits) {
            (0..4, 32) => emit!(self, "mov.u32 {to}, %{special}.{axis};"),
            (4, 32) => emit!(self, "ld.param.v2.b32 {{%r{n}, {to}}}, [args+{at}];"),
            (_, 32) | (0, _) => emit!(self, "ld.param.{sign}32 {to}, [args+{half}];"),
            (1..5, _) => {
                emit!(self, "mov.u32 %r{n}, %{special}.{axis}; cvt.u64.u32 {to}, %r{n};");
            }
            (5, _) if self.rng.u8(..4) == 0 => emit!(self, "ld.param.b64 {to}, [args+{OUT}];"),
            _ => emit!(self, "ld.param.b64 {to}, [args+{at}];"),
        }
    }

    fn compare(&mut self, to: &str) {
        let (how, bits) =
            (self.pick(["eq", "ne", "lt", "le", "gt", "ge"]), self.pick([32, 64, 64]));
        let (sign, a, b) = (self.pick(["u", "u", "s"]), self.register(bits), self.operand(bits));
        emit!(self, "setp.{how}.{sign}{bits} {to}, {a}, {b};");
    }

    fn arithmetic(&mut self) {
        let (bits, sign) = (self.pick([32, 64, 64]), self.pick(["u", "u", "s"]));
        let [to, a] = [(); 2].map(|()| self.register(bits));
        let [p, q, r] = [(); 3].map(|()| self.register(1));
        let (b, c, wide) = (self.operand(bits), self.operand(bits), self.register(64));
        let (half, other) = (self.register(32), self.operand(32));
        let amount = self.pick([0, 1, 2, 3, 16, 30, 31, 32, 62, 63, 64]);
        let plain = self.pick(["add", "add", "add", "sub", "mul.lo", "min", "max"]);
        let (logic, divide) = (self.pick(["and", "or", "xor"]), self.pick(["div", "rem"]));
        let (from, step) = (self.pick(["u32", "s32", "u8", "s16"]), self.rng.i32(-2..3));
        match self.rng.u8(..22) {
            0..4 => emit!(self, "{plain}.{sign}{bits} {to}, {a}, {b};"),
            4 | 5 => emit!(self, "add.s{bits} {to}, {a}, {step};"),
            6 => emit!(self, "{logic}.b{bits} {to}, {a}, {b};"),
            7 => emit!(self, "{divide}.{sign}{bits} {to}, {a}, {b};"),
            8 => emit!(self, "mad.lo.s{bits} {to}, {a}, {b}, {c};"),
            9 => emit!(self, "shl.b{bits} {to}, {a}, {amount};"),
            10 => emit!(self, "shr.{sign}{bits} {to}, {a}, {amount};"),
            11 => emit!(self, "mul.wide.{sign}32 {wide}, {half}, {other};"),
            12 => emit!(self, "mad.wide.{sign}32 {wide}, {half}, {other}, {wide};"),
            13 => emit!(self, "cvt.{sign}64.{from} {wide}, {a};"),
            14 => emit!(self, "cvt.u32.u64 {half}, {wide};"),
            15 => emit!(self, "selp.b{bits} {to}, {b}, {c}, {p};"),
            16 => emit!(self, "{logic}.pred {p}, {q}, {r};"),
            17 => emit!(self, "not.pred {p}, {q};"),
            18 => emit!(self, "mov.b{bits} {to}, {b};"),
            19 => self.source(bits, &to),
            _ => self.compare(&p),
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
            match self.rng.u8(..if depth == 0 { 15 } else { 32 }) {
                0..9 => self.arithmetic(),
                9..12 => self.read(&panic),
                12 => self.branch(&panic),
                13 if self.rng.u8(..3) == 0 => self.branch("$return"),
                13 | 14 => emit!(self, "st.global.b64 [%out+24], {value};"),
                15 | 16 => {
                    self.branch(&format!("$else{n}"));
                    self.statements(depth - 1);
                    emit!(self, "bra.uni $end{n}; $else{n}:");
                    self.rng.bool().then(|| self.statements(depth - 1));
                    emit!(self, "$end{n}:");
                }
                17 | 18 => self.short_ifs(n),
                19 => self.counted(n, depth - 1),
                20 | 21 => self.walk(n),
                22..24 => self.narrowable(),
                _ => self.guarded(n),
            }
        }
    }

    /// Reads whose indices were read before, some under conditions, and with no store among them.
    fn gathers(&mut self, depth: u32) {
        let (n, first, start, panic) = (self.fresh(), self.fresh(), self.fresh(), self.panic());
        let [index, half] = [(); 2].map(|()| self.register(64));
        // The two halves of an element, with whatever comes next between them.
        emit!(self, "and.b64 %rd{first}, {index}, 3; setp.ge.u64 %p{n}, %rd{first}, %len0;");
        emit!(self, "@%p{n} bra {panic}; ld.param.b64 %rd{start}, [args+{}];", SLICES[0].0);
        emit!(self, "mad.lo.s64 %rd{n}, %rd{first}, 4, %rd{start};");
        let is_optional = self.rng.u8(..4) == 0;
        is_optional.then(|| self.branch(&format!("$end{n}")));
        emit!(self, "ld.global.nc.u16 %r{n}, [%rd{n}]; cvt.u64.u32 {index}, %r{n}; $end{n}:");
        for _ in 0..self.rng.u32(1..=depth) {
            let (end, panic, any) =
                (format!("$end{}", self.fresh()), self.panic(), self.register(64));
            let skips = self.rng.bool();
            skips.then(|| self.branch(&end));
            emit!(self, "and.b64 {any}, {index}, {};", self.pick([1, 3, 15]));
            match self.rng.u8(..6) {
                0 if depth > 1 => self.gathers(depth - 1),
                0 | 1 => self.arithmetic(),
                _ => self.read(&panic),
            }
            emit!(self, "{end}:");
        }
        // Past the element, a load must stay behind its own check.
        let (last, offset) = (self.fresh(), self.pick([2, 2, 4]));
        emit!(
            self,
            "add.s64 %rd{last}, %rd{first}, {}; setp.ge.u64 %p{last}, %rd{last}, %len0;",
            offset / 4
        );
        emit!(self, "@%p{last} bra {panic}; ld.global.nc.u16 %r{last}, [%rd{n}+{offset}];");
        emit!(self, "cvt.u64.u32 {half}, %r{last};");
    }

    /// Stores what an operation with a cheaper form gives.
    fn narrowable(&mut self) {
        let op = self.pick(["div.u64", "rem.u64", "mul.lo.s64"]);
        let (n, a, b) = (self.fresh(), self.register(64), self.operand(64));
        emit!(self, "{op} %rd{n}, {a}, {b}; st.global.b64 [%out+24], %rd{n};");
    }

    /// A check behind tests of nearly the same numbers, which may or may not settle it.
    fn guarded(&mut self, n: usize) {
        let (bits, panic) = (self.pick([32, 64, 64]), self.panic());
        let (class, wide) = (if bits == 32 { "%r" } else { "%rd" }, self.register(64));
        let [value, bound] = [(); 2].map(|()| format!("{class}{}", self.fresh()));
        match self.rng.u8(..4) {
            0 => emit!(self, "cvt.u{bits}.{}32 {value}, {wide};", self.pick(["u", "s"])),
            1 => emit!(self, "mov.b{bits} {value}, {};", self.register(bits)),
            2 => self.source(bits, &value),
            _ => {
                emit!(self, "setp.eq.b64 %p{n}, %len0, 0; @%p{n} bra $end{n};");
                emit!(self, "ld.global.nc.s32 {value}, [%start0];");
            }
        }
        self.source(bits, &bound);
        if self.rng.u8(..4) == 0 {
            emit!(self, "add.s{bits} {bound}, {bound}, -2;");
        }
        let test = |w: &mut Self| {
            let (m, step) = (w.fresh(), w.pick([0, 0, 0, 1, 1, -1, 2]));
            let how = w.pick(["eq", "ne", "lt", "le", "gt", "ge", "lt", "le", "gt", "ge"]);
            let (other, sign) = (w.operand(bits), w.pick(["u", "u", "s"]));
            let other = w.pick([&*bound, &bound, &bound, &other, "0"]);
            emit!(w, "add.s{bits} {class}{m}, {value}, {step};");
            emit!(w, "setp.{how}.{sign}{bits} %p{m}, {class}{m}, {other};");
            format!("%p{m}")
        };
        let first = test(self);
        if self.rng.u8(..3) == 0 {
            let (second, logic) = (test(self), self.pick(["and", "or"]));
            emit!(self, "{logic}.pred {first}, {first}, {second};");
        }
        emit!(self, "@{}{first} bra $end{n};", self.pick(["", "!"]));
        let check = test(self);
        emit!(self, "@{check} bra {panic}; $end{n}:");
    }

    fn short_ifs(&mut self, n: usize) {
        let (end, side) = (format!("$end{n}"), format!("$side{n}"));
        if self.rng.u8(..4) == 0 {
            self.branch(&side);
            self.branch(&end);
            emit!(self, "{side}:");
        }
        for _ in 0..self.rng.u8(..3) {
            self.branch(&end);
            (0..self.rng.u8(..3)).for_each(|_| self.arithmetic());
        }
        self.read(&end);
        (0..self.rng.u8(..4)).for_each(|_| self.arithmetic());
        emit!(self, "{end}:");
    }

    /// A loop of a few steps, with its test at either end. Some can be entered in two places.
    fn counted(&mut self, n: usize, depth: u32) {
        let (limit, [a, b]) = (self.fresh(), [(); 2].map(|()| self.register(64)));
        let (most, at_top) = (self.pick([a, "1".into(), "3".into()]), self.rng.bool());
        emit!(self, "mov.b64 %rd{n}, 0; min.u64 %rd{limit}, {most}, 3;");
        (self.rng.u8(..20) == 0).then(|| self.branch(&format!("$step{n}")));
        let test = format!("setp.ge.u64 %p{n}, %rd{n}, %rd{limit}; @%p{n} bra $end{n};");
        let [top, bottom] = if at_top { [&*test, ""] } else { ["", &*test] };
        emit!(self, "$loop{n}: {top}\nmov.b64 {b}, %rd{n};");
        self.statements(depth);
        emit!(self, "$step{n}: add.s64 %rd{n}, %rd{n}, 1; {bottom}\nbra.uni $loop{n}; $end{n}:");
    }

    /// The loop over a `Split`, whose second step the header's `single` rules out.
    fn split(&mut self, depth: u32) {
        let (n, once, index) = (self.fresh(), self.fresh(), self.register(64));
        emit!(self, "ld.param.b64 %rd{once}, [args+{SINGLE}]; setp.ne.b64 %p{once}, %rd{once}, 0;");
        emit!(self, "mov.u32 %r{n}, %tid.x; cvt.u64.u32 %rd{n}, %r{n};");
        emit!(self, "$loop{n}: setp.ge.u64 %p{n}, %rd{n}, %len0; @%p{n} bra $return;");
        emit!(self, "mov.b64 {index}, %rd{n};");
        self.statements(depth);
        emit!(self, "st.global.b64 [%out], {index};");
        emit!(self, "shr.u64 %rd{once}, %len0, 1; add.s64 %rd{n}, %rd{n}, %rd{once};");
        emit!(self, "add.s64 %rd{n}, %rd{n}, 1; selp.b64 %rd{n}, %len0, %rd{n}, %p{once};");
        emit!(self, "bra.uni $loop{n};");
    }

    /// A pointer's loop over the last few elements of a slice, with a second way out.
    fn walk(&mut self, n: usize) {
        let [back, size, end] = [(); 3].map(|()| format!("%rd{}", self.fresh()));
        let (slice, lanes, count) = (self.rng.usize(..2), self.pick([1, 1, 2]), self.operand(64));
        let (element, [to, other]) = (SLICES[slice].1, [(); 2].map(|()| self.register(32)));
        let (bytes, stride) = (element * lanes, element * lanes * self.pick([1, 1, 3]));
        emit!(self, "mul.lo.s64 {size}, %len{slice}, {element}; and.b64 {size}, {size}, -{bytes};");
        emit!(self, "add.s64 {back}, {count}, 9; and.b64 {back}, {back}, 31;");
        emit!(self, "mul.lo.s64 {back}, {back}, {bytes}; min.u64 {back}, {back}, {size};");
        emit!(self, "add.s64 {end}, %start{slice}, {size}; sub.s64 %rd{n}, {end}, {back};");
        emit!(self, "$loop{n}: setp.ge.u64 %p{n}, %rd{n}, {end}; @%p{n} bra $end{n};");
        let load = |offset: i64| match (lanes, 8 * element) {
            (1, bits) => format!("ld.global.nc.u{bits} {to}, [%rd{n}+{offset}];"),
            (_, bits) => format!("ld.global.nc.v2.u{bits} {{%r{n}, {to}}}, [%rd{n}+{offset}];"),
        };
        let step = format!("add.s64 %rd{n}, %rd{n}, {stride};");
        let [early, late] = match self.rng.bool() {
            true => [load(0), step],
            false => [String::new(), format!("{step} {}", load(-(stride as i64)))],
        };
        emit!(self, "{early}");
        if self.rng.u8(..6) == 0 {
            // A second step, which only some rounds take.
            self.branch(&format!("$even{n}"));
            emit!(self, "add.s64 %rd{n}, %rd{n}, {stride}; setp.ge.u64 %p{n}, %rd{n}, {end};");
            emit!(self, "@%p{n} bra $end{n}; $even{n}:");
        }
        self.statements(0);
        emit!(self, "setp.eq.b32 %p{n}, {other}, 65536; @%p{n} bra $panic0; {late}");
        emit!(self, "st.global.b32 [%out+32], {to}; bra.uni $loop{n}; $end{n}:");
    }
}
