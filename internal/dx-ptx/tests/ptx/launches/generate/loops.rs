//! Loops that end after a few iterations.

use super::Writer;
use crate::launches::launch::{SINGLE, SLICES};

impl Writer {
    /// A loop of a few steps, with its test at either end. Some can be entered in two places.
    pub fn counted(&mut self, n: usize, depth: u32) {
        let (limit, [a, b]) = (self.fresh(), [(); 2].map(|()| self.register(64)));
        let (most, at_top) = (self.pick([a, "1".into(), "3".into()]), self.rng.bool());
        emit!(self, "mov.b64 %rd{n}, 0; min.u64 %rd{limit}, {most}, 3;");
        if self.rng.u8(..20) == 0 {
            self.branch(&format!("$step{n}"));
        }
        let test = format!("setp.ge.u64 %p{n}, %rd{n}, %rd{limit}; @%p{n} bra $end{n};");
        let [top, bottom] = if at_top { [&*test, ""] } else { ["", &*test] };
        emit!(self, "$loop{n}: {top}\nmov.b64 {b}, %rd{n};");
        self.statements(depth);
        emit!(self, "$step{n}: add.s64 %rd{n}, %rd{n}, 1; {bottom}\nbra.uni $loop{n}; $end{n}:");
    }

    /// The loop over a `Split`, whose second step the header's `single` rules out.
    pub fn split(&mut self, depth: u32) {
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

    /// A pointer's loop over the last few elements of a slice, with a second way out. It may be
    /// unrolled.
    pub fn walk(&mut self, n: usize) {
        let [back, size, end] = [(); 3].map(|()| format!("%rd{}", self.fresh()));
        let (slice, lanes, count) = (self.rng.usize(..2), self.pick([1, 1, 2]), self.operand(64));
        let ((_, element), [to, other]) = (SLICES[slice], [(); 2].map(|()| self.register(32)));
        let (bytes, stride) = (element * lanes, element * lanes * self.pick([1, 1, 3]));
        emit!(self, "mul.lo.s64 {size}, %len{slice}, {element}; and.b64 {size}, {size}, -{bytes};");
        emit!(self, "add.s64 {back}, {count}, 9; and.b64 {back}, {back}, 31;");
        emit!(self, "mul.lo.s64 {back}, {back}, {bytes}; min.u64 {back}, {back}, {size};");
        emit!(self, "add.s64 {end}, %start{slice}, {size}; sub.s64 %rd{n}, {end}, {back};");
        let load = |offset: i64| match (lanes, 8 * element) {
            (1, bits) => format!("ld.global.nc.u{bits} {to}, [%rd{n}+{offset}];"),
            (_, bits) => format!("ld.global.nc.v2.u{bits} {{%r{n}, {to}}}, [%rd{n}+{offset}];"),
        };
        let step = format!("add.s64 %rd{n}, %rd{n}, {stride};");
        let [early, late] = if self.rng.bool() {
            [load(0), step]
        } else {
            [String::new(), format!("{step} {}", load(-(stride as i64)))]
        };
        emit!(self, "$loop{n}:");
        for copy in 0..self.pick([1, 2, 2, 3]) {
            emit!(self, "setp.ge.u64 %p{n}, %rd{n}, {end}; @%p{n} bra $end{n}; {early}");
            if copy == 0 && self.rng.u8(..6) == 0 {
                // A second step, which only some iterations take.
                self.branch(&format!("$even{n}"));
                emit!(self, "add.s64 %rd{n}, %rd{n}, {stride}; setp.ge.u64 %p{n}, %rd{n}, {end};");
                emit!(self, "@%p{n} bra $end{n}; $even{n}:");
            }
            if copy == 0 {
                self.statements(0);
            }
            let (tested, bad) = self.pick([(&other, 65536), (&to, 0)]);
            emit!(self, "setp.eq.b32 %p{n}, {tested}, {bad}; @%p{n} bra $panic0; {late}");
            emit!(self, "st.global.b32 [%out+32], {to};");
        }
        emit!(self, "bra.uni $loop{n}; $end{n}:");
    }
}
