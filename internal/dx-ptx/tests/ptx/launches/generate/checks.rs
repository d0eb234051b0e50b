//! Bounds checks, and the tests and loads that come before them.

use super::{Writer, class};
use crate::launches::launch::SLICES;

impl Writer {
    /// Reads whose indices were read before, some under conditions, and with no store among them.
    pub fn gathers(&mut self, depth: u32) {
        let (n, first, start, panic) = (self.fresh(), self.fresh(), self.fresh(), self.panic());
        let [index, half] = [(); 2].map(|()| self.register(64));
        // The two halves of an element, with whatever comes next between them.
        emit!(self, "and.b64 %rd{first}, {index}, 3; setp.ge.u64 %p{n}, %rd{first}, %len0;");
        emit!(self, "@%p{n} bra {panic}; ld.param.b64 %rd{start}, [args+{}];", SLICES[0].0);
        emit!(self, "mad.lo.s64 %rd{n}, %rd{first}, 4, %rd{start};");
        if self.rng.u8(..4) == 0 {
            self.branch(&format!("$end{n}"));
        }
        emit!(self, "ld.global.nc.u16 %r{n}, [%rd{n}]; cvt.u64.u32 {index}, %r{n}; $end{n}:");
        for _ in 0..self.rng.u32(1..=depth) {
            let (end, panic, any) =
                (format!("$end{}", self.fresh()), self.panic(), self.register(64));
            if self.rng.bool() {
                self.branch(&end);
            }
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

    /// A check behind tests of nearly the same numbers, which may or may not settle it.
    pub fn guarded(&mut self, n: usize) {
        let (bits, panic) = (self.width(), self.panic());
        let (class, wide) = (class(bits), self.register(64));
        let [value, bound] = [(); 2].map(|()| format!("{class}{}", self.fresh()));
        match self.rng.u8(..4) {
            0 => emit!(self, "cvt.u{bits}.{}32 {value}, {wide};", self.pick(["u", "s"])),
            1 => emit!(self, "mov.b{bits} {value}, {};", self.register(bits)),
            2 => self.source(bits, &value),
            _ => {
                emit!(self, "setp.eq.b64 %p{n}, %len0, 0; @%p{n} bra $end{n};");
                emit!(
                    self,
                    "ld.global.nc.{}{} {value}, [%start0];",
                    self.pick(["s", "s", "u"]),
                    self.pick([8, 16, 32, 32]).min(bits)
                );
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

    /// Nested conditions around one load, for if-conversion.
    pub fn short_ifs(&mut self, n: usize) {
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
}
