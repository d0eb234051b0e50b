//! Branches, loops and jumps, and which threads stay converged through them.

use super::Writer;

/// Uniformity: the threads among which a value, or the path taken, is the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Block,
    Warp,
    Thread,
}

#[derive(Clone, Copy)]
pub struct Loop {
    /// It has the label `'l<number>` and the counter `n<number>`.
    pub number: usize,
    level: Level,
    mask: Option<usize>,
}

/// What holds at one point in a function.
#[derive(Clone)]
pub struct Scope {
    pub level: Level,
    /// In a diverged warp, the variable `m<number>` holds the mask of the converged lanes.
    pub mask: Option<usize>,
    /// The loops that a jump may leave.
    pub loops: Vec<Loop>,
    /// Whether this is inside a window, where threads read each other's shared cells.
    pub reading: bool,
    /// In a helper, the level at its start.
    pub helper: Option<Level>,
}

impl Scope {
    pub fn new(level: Level, helper: Option<Level>) -> Self {
        Self { level, mask: None, loops: Vec::new(), reading: false, helper }
    }

    /// Whether the threads that were converged in an outer scope, with this level and mask, still
    /// are.
    pub fn agrees(&self, level: Level, mask: Option<usize>) -> bool {
        (self.level, self.mask) == (level, mask)
    }
}

impl Writer {
    /// A `u64` below `limit` that is uniform at `level`. It may use the innermost loop's counter,
    /// which is as uniform as the current scope.
    pub fn number(&mut self, level: Level, limit: u64) -> String {
        let source = match level {
            Level::Block => "u",
            Level::Warp => "mix(u, id as u64 / 32)",
            Level::Thread => self.pick(&["h", "h", "d", "(id as u64)"]),
        };
        let shift = self.rng.u8(..if source.starts_with('(') { 3 } else { 50 });
        match self.scope.loops.last() {
            Some(inner) => format!("(({source} >> {shift}) ^ n{}) % {limit}", inner.number),
            None => format!("({source} >> {shift}) % {limit}"),
        }
    }

    pub fn condition(&mut self, level: Level) -> String {
        match level {
            Level::Thread if !self.one_in(3) => self.test(2),
            Level::Warp if self.may_use_warp() && self.rng.bool() => {
                format!("warp::any({}, h % 32 == 0)", self.mask())
            }
            _ => format!("{} {} 0", self.number(level, 3), self.pick(&["==", "!="])),
        }
    }

    fn level(&mut self) -> Level {
        if self.sync.start() == Level::Thread || self.sync.skew {
            self.pick(&[Level::Block, Level::Warp, Level::Thread, Level::Thread, Level::Thread])
        } else if self.sync.warps && !self.sync.lockstep {
            self.pick(&[Level::Block, Level::Warp, Level::Warp, Level::Thread])
        } else {
            self.pick(&[Level::Block, Level::Block, Level::Thread])
        }
    }

    /// Writes up to `most` statements in a changed scope, and the closing brace.
    pub fn inside(&mut self, most: u32, change: impl FnOnce(&mut Scope)) {
        let outer = self.scope.clone();
        change(&mut self.scope);
        self.statement();
        for _ in 1..self.rng.u32(most / 2..=most) {
            if self.budget > 0 {
                self.statement();
            }
        }
        self.scope = outer;
        self.close();
    }

    fn arm(&mut self, head: String, level: Level, most: u32) {
        self.open(head);
        self.inside(most, |scope| scope.level = scope.level.max(level));
    }

    pub fn branch(&mut self) {
        let level = self.level();
        let condition = self.condition(level);
        self.arm(format!("if {condition} {{"), level, 3);
        if self.rng.bool() {
            self.arm("else {".into(), level, 2);
        }
    }

    /// Writes a `match`.
    pub fn choose(&mut self) {
        let level = self.level();
        let number = self.number(level, 7);
        self.open(format!("match {number} {{"));
        let patterns: [&[&str]; 2] = [&["0", "1", "2", "3", "_"], &["0 | 5", "1..=3", "_"]];
        for pattern in self.pick(&patterns) {
            self.arm(format!("{pattern} => {{"), level, 1);
        }
        self.close();
    }

    /// Writes a loop.
    pub fn repeat(&mut self) {
        let (level, number) = (self.level(), self.here());
        // The level is the loop's, jumps included, so its count may be more uniform than that.
        let count = match self.rng.u8(..4) {
            0 => format!("{}u64", self.rng.u8(2..5)),
            1 => format!("1 + {}", self.number(Level::Block, 4)),
            _ => self.number(level, 6),
        };
        let (label, n) = (format!("'l{number}"), format!("n{number}"));
        let head = match self.rng.u8(..5) {
            0 => format!("let mut {n} = {count}; {label}: while {n} > 0 {{ {n} -= 1;"),
            1 => format!(
                "let mut {n} = 0u64; {label}: loop {{ {n} += 1; if {n} > {count} {{ break; }}"
            ),
            2 => format!("{label}: for {n} in (0..={count}).rev() {{"),
            _ => format!("{label}: for {n} in 0..{count} {{"),
        };
        self.open(head);
        self.inside(5, |scope| {
            scope.level = scope.level.max(level);
            scope.loops.push(Loop { number, level: scope.level, mask: scope.mask });
        });
    }

    /// The loops that a `break` or `continue` may target without making their threads diverge.
    pub fn jump_targets(&self) -> Vec<Loop> {
        let loops = self.scope.loops.iter().copied();
        loops.filter(|target| self.scope.agrees(target.level, target.mask)).collect()
    }

    pub fn jump(&mut self) {
        let target = self.pick(&self.jump_targets());
        let (condition, jump) = (self.condition(target.level), self.pick(&["break", "continue"]));
        self.line(format!("if {condition} {{ {jump} 'l{}; }}", target.number));
    }
}
