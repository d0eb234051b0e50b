//! The choice of a statement, and those that concern one thread alone.

use super::Writer;
use super::control::Level;
use super::types::{Type, U64};

/// Operations that may panic. The last five do so only with overflow checks.
#[rustfmt::skip]
const RISKY: &[&str] = &[
    "@ / @", "@ % @", "@.checked_add(@).unwrap()", "@ + @", "@ - @", "@ * @", "@ << (# % 70)",
    "@ >> (# % 70)",
];

impl Writer {
    pub fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        let nests = self.budget > 0 && self.indent < 5;
        match self.rng.u8(..48) {
            0..3 if nests => self.branch(),
            3..8 if nests && self.scope.loops.len() < 3 => self.repeat(),
            8 if nests => self.choose(),
            9..14 if !self.jump_targets().is_empty() => self.jump(),
            14 if self.may_return() => self.leave(),
            15 | 16 if self.exits => self.risk(),
            17..20 if !self.helpers.is_empty() => self.call(),
            20..25 if self.may_use_barrier() => self.window(),
            25 if self.may_use_barrier() => self.divergent_windows(),
            26..29 if self.sync.barriers && !self.scope.reading => self.publish(),
            29..33 if self.may_use_warp() => self.warp_operation(),
            33 | 34 if nests && self.may_use_warp() => self.split_warp(),
            35 | 36 => self.store(),
            37..41 => self.atomic_operation(),
            41..45 if self.sync.lockstep && self.may_use_barrier() => self.block_operation(),
            _ => {
                let (name, ty) = self.variable();
                let value = self.value(ty, 2);
                self.assign(&name, &value);
            }
        }
    }

    pub fn assign(&mut self, name: &str, value: &str) {
        self.line(format!("{name} = {value}; h = mix(h, {name}.bits());"));
    }

    fn store(&mut self) {
        let (element, len) = (self.array_element, self.array_len);
        let (index, other) = (self.index(len), self.index(len));
        let value = self.value(element, 1);
        match self.one_in(4) {
            true => self.line(format!("a.swap({index}, {other});")),
            false => self.line(format!("a[{index}] = {value};")),
        }
    }

    /// A condition that holds for few threads, or none.
    fn rarely(&mut self) -> String {
        match self.rng.u8(..5) {
            0 => {
                let threads = self.threads();
                format!("id > {}", self.rng.usize(threads / 2..=threads))
            }
            1 => {
                let level = self.pick(&[Level::Block, Level::Warp]);
                format!("{} == 0", self.number(level, 4))
            }
            _ => format!("h % {} == 1", self.pick(&[5, 16, 101, 1u64 << 40])),
        }
    }

    /// A helper's `return` must be uniform, since its threads may meet at a later barrier or warp
    /// collective.
    fn may_return(&self) -> bool {
        match self.scope.helper {
            Some(level) => self.scope.agrees(level, None) && !self.scope.reading,
            None => self.exits,
        }
    }

    fn leave(&mut self) {
        let (condition, value) = match self.scope.helper {
            Some(level) => (self.condition(level), "h"),
            None => (self.rarely(), "out.mark(0, h)"),
        };
        self.line(format!("if {condition} {{ return {value}; }}"));
    }

    /// Writes a statement that may panic; no other does. It first records its line number, so that
    /// the output shows which thread panicked and where.
    fn risk(&mut self) {
        let (rarely, len) = (self.rarely(), self.array_len);
        let action = match self.rng.u8(..4) {
            0 => format!("assert!(!({rarely}), \"bad luck\");"),
            1 => {
                let index = self.index(len);
                format!("h = mix(h, a[{index} + usize::from({rarely}) * 3].bits());")
            }
            2 => format!("h ^= {} / u64::from(!({rarely}));", self.value(U64, 0)),
            _ => {
                let (template, ty) = (self.pick(RISKY), Type::integer(&mut self.rng));
                format!("h = mix(h, ({}).bits());", self.fill(template, ty, 0))
            }
        };
        self.line(format!("out.mark({}, h); {action}", self.here()));
    }

    fn call(&mut self) {
        let name = self.rng.usize(..self.helpers.len());
        let helper = self.helpers[name];
        if !self.may_call(helper.sync) {
            return self.store();
        }
        let [first, second] = helper.parameters.map(|ty| self.value(ty, 0));
        let shared = if self.shared.is_some() { ", s" } else { "" };
        self.line(format!("h = f{name}(out, u, id, d, h, {first}, {second}, a{shared});"));
    }
}
