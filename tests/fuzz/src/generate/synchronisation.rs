//! Barriers, shared memory, and warp and block collectives, with no race and no deadlock.
//!
//! Barriers come in pairs, and the code between a pair is a *window*. A thread reads others' cells
//! only inside a window, and writes its own only outside. Barriers match by count, so wherever
//! their windows are in the source, all live threads are in one at the same time.
//!
//! A warp collective is placed only where all live lanes of its mask are converged. They must also
//! have passed equally many barriers, or one would wait at a barrier for another that waits for it.

use fastrand::Rng;

use super::Writer;
use super::control::Level;
use super::types::{Class, Type};

/// The kinds of synchronisation that a function may use.
#[derive(Clone, Copy, Default)]
pub struct SyncUse {
    pub barriers: bool,
    /// Warp collectives.
    pub warps: bool,
    /// The lanes of a warp may pass different numbers of barriers. This rules out `warps`.
    pub skew: bool,
    /// Barriers are placed only where the whole block is converged, as block collectives need.
    pub lockstep: bool,
}

impl SyncUse {
    pub fn any(rng: &mut Rng) -> Self {
        let (barriers, warps, skew) = match rng.u8(..12) {
            10.. => return Self { barriers: true, warps: true, skew: false, lockstep: true },
            0..3 => (false, false, false),
            3 => (true, false, false),
            4 | 5 => (true, false, true),
            6 | 7 => (false, true, false),
            8 | 9 => (true, true, false),
        };
        Self { barriers, warps, skew, lockstep: false }
    }

    /// The level to start a function at. Threads that never synchronise need not stay converged.
    pub fn start(self) -> Level {
        if self.barriers || self.warps { Level::Block } else { Level::Thread }
    }
}

#[rustfmt::skip]
const SHUFFLES: &[&str] = &[
    "shuffle(M, @, # as usize % 40)", "shuffle(M, @, 0)", "shuffle_up(M, @, 1)",
    "shuffle_up(M, @, id % 5)", "shuffle_down(M, @, 3)", "shuffle_xor(M, @, 16)",
    "shuffle_xor(M, @, u as usize % 32)",
];

const VOTES: &[&str] = &["ballot(M, ?)", "ballot(M, true)", "any(M, ?)", "all(M, ?)"];
const SCANS: &[&str] = &["reduce(M, @", "inclusive_scan(M, @", "exclusive_scan(M, @, 0 as $"];

impl Writer {
    fn whole_warps(&self) -> bool {
        self.scope.level <= Level::Warp && self.scope.mask.is_none()
    }

    pub fn may_use_barrier(&self) -> bool {
        let is_converged = match self.sync.lockstep {
            true => self.scope.level == Level::Block,
            false => self.sync.skew || self.whole_warps(),
        };
        self.sync.barriers && !self.scope.reading && is_converged
    }

    pub fn may_use_warp(&self) -> bool {
        self.sync.warps && self.scope.level <= Level::Warp
    }

    pub fn may_call(&self, helper: SyncUse) -> bool {
        (!helper.barriers || self.may_use_barrier())
            && (!helper.warps || self.sync.warps && self.whole_warps())
    }

    pub fn mask(&self) -> String {
        self.scope.mask.map_or("warp::ALL".into(), |number| format!("m{number}"))
    }

    fn cell(&self) -> Type {
        self.shared.expect("a kernel with barriers has shared memory")
    }

    /// Writes the thread's own shared cell.
    pub fn publish(&mut self) {
        let value = self.value(self.cell(), 1);
        self.line(format!("s[id % {}].set({value});", self.threads()));
    }

    /// Writes two barriers, with a read of another thread's shared cell between them.
    pub fn window(&mut self) {
        let (threads, cell) = (self.threads(), self.cell());
        if self.rng.bool() {
            self.line(format!("s[id % {threads}].set({cell}::of(h));"));
        }
        self.line("dx_syncthreads!();");
        let other = match self.rng.bool() {
            true => self.index(threads),
            false => format!("(id + {}) % {threads}", self.rng.usize(1..70)),
        };
        self.line(format!("h = mix(h, s[{other}].get().bits());"));
        if self.budget > 0 && self.one_in(3) {
            self.open("{");
            self.inside(1, |scope| {
                scope.reading = true;
                scope.loops.clear();
            });
        }
        self.line("dx_syncthreads!();");
    }

    /// Writes a window in each arm of a divergent branch. Threads then meet at different barrier
    /// instructions, yet all pass two.
    pub fn divergent_windows(&mut self) {
        let (level, condition) = (self.scope.level, self.condition(Level::Thread));
        self.scope.level = Level::Thread;
        for head in [format!("if {condition} {{"), "else {".into()] {
            self.open(head);
            self.window();
            self.close();
        }
        self.scope.level = level;
    }

    pub fn warp_operation(&mut self) {
        let ((name, ty), mask) = (self.variable(), self.mask());
        let call = |writer: &mut Self, templates: &[&str]| {
            let template = writer.pick(templates).replace('M', &mask);
            format!("warp::{}", writer.fill(&template, ty, 0))
        };
        match self.rng.u8(..16) {
            0 => self.line(format!("warp::sync({mask});")),
            1 => {
                let op = if ty.class == Class::Float { "p + q" } else { "p.wrapping_add(q)" };
                let scan = call(self, SCANS);
                self.assign(&name, &format!("{scan}, |p, q| {op})"));
            }
            2..7 => {
                let vote = call(self, VOTES);
                self.line(format!("h = mix(h, {vote} as u64);"));
            }
            _ => {
                let shuffle = call(self, SHUFFLES);
                self.assign(&name, &shuffle);
            }
        }
    }

    pub fn block_operation(&mut self) {
        if self.one_in(4) {
            return self.shared_atomic();
        }
        let (name, ty) = self.variable();
        let sum = if ty.class == Class::Float { "p + q" } else { "p.wrapping_add(q)" };
        // The last two are associative too, and show the order of the operands.
        let (template, op) = (self.pick(SCANS), self.pick(&[sum, sum, "p", "q"]));
        let call = self.fill(&template.replace("M, ", ""), ty, 0);
        self.assign(&name, &format!("block::{call}, |p, q| {op})"));
    }

    /// Divides the lanes by a vote, or into fixed groups that run the same code.
    pub fn split_warp(&mut self) {
        let (outer, number) = (self.mask(), self.here());
        if self.one_in(3) {
            let group =
                self.pick(&["0xffff << (id & 16)", "0x5555_5555 << (id & 1)", "15 << (id & 28)"]);
            self.open(format!("{{ let m{number}: u32 = {outer} & ({group});"));
            return self.among(number);
        }
        let test = self.condition(Level::Thread);
        self.line(format!(
            "let c{number} = {test}; let m{number} = warp::ballot({outer}, c{number});"
        ));
        self.open(format!("if c{number} {{"));
        self.among(number);
        if self.rng.bool() {
            let rest = self.here();
            self.open(format!("else {{ let m{rest} = {outer} & !m{number};"));
            self.among(rest);
        }
    }

    /// Writes the rest of a block that the lanes of the mask `m<mask>` run together.
    fn among(&mut self, mask: usize) {
        let outer = self.scope.clone();
        (self.scope.level, self.scope.mask) = (Level::Warp, Some(mask));
        self.warp_operation();
        self.inside(2, |_| ());
        self.scope = outer;
    }
}
