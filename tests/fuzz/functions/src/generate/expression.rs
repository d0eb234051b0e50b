//! Choosing the steps of a new chain, and changing one into a sibling.

use super::bounded::Bounds;
use super::chain::{Chain, Operand, Step, Variable};
use super::integer::Type;
use super::{Writer, forms};

impl Writer {
    /// A new chain, or a sibling of an earlier one.
    pub fn chain(&mut self) -> Chain {
        if !self.scope.chains.is_empty() && self.one_in(4) {
            let earlier = self.scope.chains[self.rng.usize(..self.scope.chains.len())].clone();
            return self.sibling(&earlier);
        }
        let root = self.variable();
        let ty = if self.one_in(3) { root.ty.related(&mut self.rng) } else { root.ty };
        if self.rng.u8(..5) < 3 {
            let steps = self.rng.u32(1..=3);
            return self.new_chain(root, ty, steps);
        }
        let (before, range) = (self.pick(&[0, 0, 1]), self.small_range(ty));
        let mut chain = self.new_chain(root, ty, before);
        if chain.ty() == ty {
            chain.steps.extend(self.confine(ty, range));
            chain.steps.push(self.fill(ty, range));
        }
        if self.one_in(4) {
            chain.steps.push(Step::Cast(ty.related(&mut self.rng)));
        }
        self.scope.chains.push(chain.clone());
        chain
    }

    /// A chain that casts `root` to `ty`, and then takes `count` random steps.
    pub fn new_chain(&mut self, root: Variable, ty: Type, count: u32) -> Chain {
        let mut chain = Chain { root, steps: vec![Step::Cast(ty)] };
        for _ in 0..count {
            let ty = chain.ty();
            chain.steps.push(match self.rng.u8(..8) {
                0 => Step::Cast(ty.related(&mut self.rng)),
                1 => Step::Apply(forms::SHIFT_RIGHT, Operand::Constant(ty.amount(&mut self.rng))),
                _ => self.any_step(ty),
            });
        }
        self.scope.chains.push(chain.clone());
        chain
    }

    /// A chain in type `ty` whose values are often small enough to be an index.
    pub fn index_chain(&mut self, root: Variable, ty: Type) -> Chain {
        if self.one_in(3) {
            let steps = self.rng.u32(0..=2);
            return self.new_chain(root, ty, steps);
        }
        let range = Bounds::of(ty.signed && self.rng.bool(), self.rng.u32(2..8));
        let mut steps = vec![Step::Cast(ty)];
        steps.extend(self.confine(ty, range));
        // Filling a wider type would put the index out of bounds of nearly every table.
        steps.push(self.fill(Type::new(ty.signed, 8), range));
        Chain { root, steps }
    }

    /// The chain with one change.
    pub fn sibling(&mut self, chain: &Chain) -> Chain {
        match self.rng.u8(..8) {
            0..3 => self.with_other_cast(chain),
            3..7 => self.with_other_constant(chain),
            _ => {
                let (mut chain, at) = (chain.clone(), self.rng.usize(1..=chain.steps.len()));
                let step = self.any_step(chain.type_after(at));
                chain.steps.insert(at, step);
                chain
            }
        }
    }

    /// The same computation at another width or signedness.
    pub fn with_other_cast(&mut self, chain: &Chain) -> Chain {
        let mut chain = chain.clone();
        let casts = chain.steps.iter_mut().filter_map(|step| match step {
            Step::Cast(ty) => Some(ty),
            Step::Apply(..) => None,
        });
        let ty = self.rng.choice(casts.collect::<Vec<_>>()).expect("the first step is a cast");
        *ty = ty.related(&mut self.rng);
        chain
    }

    /// The chain with its last offset changed, or with one more.
    pub fn with_other_constant(&mut self, chain: &Chain) -> Chain {
        let (mut chain, ty) = (chain.clone(), chain.ty());
        let difference = self.pick(&[ty, ty, Type::new(true, 8)]).step(&mut self.rng);
        match chain.steps.last_mut() {
            Some(Step::Apply(form, Operand::Constant(number)))
                if [forms::ADD, forms::SUBTRACT_FROM].contains(form) || self.one_in(4) =>
            {
                *number = number.wrapping_add(difference);
            }
            _ => {
                let form = self.pick(&[forms::ADD, forms::ADD, forms::ADD, forms::XOR]);
                let end = chain.steps.len();
                let at = if self.one_in(4) { self.rng.usize(1..=end) } else { end };
                chain.steps.insert(at, Step::Apply(form, Operand::Constant(difference)));
            }
        }
        chain
    }

    pub fn operand(&mut self, ty: Type) -> Operand {
        match self.rng.bool() {
            true => Operand::Constant(ty.edge(&mut self.rng)),
            false => Operand::Variable(self.variable()),
        }
    }

    fn any_step(&mut self, ty: Type) -> Step {
        use forms::*;
        // A division of 128 bits is a long loop, which would take most of the build's time.
        let division = if ty.bits < 128 || self.one_in(8) { DIVISION } else { BASIC };
        let families = [
            BASIC,
            BASIC,
            BASIC,
            OVERFLOW,
            OVERFLOW,
            division,
            BITS,
            SHIFTS,
            GUARDED_SHIFTS,
            SELECTS,
        ];
        let family = self.pick(&families);
        let form = self.pick(family);
        let operand = if family == GUARDED_SHIFTS {
            let ty = Type::among(&[8, 16, 32, 64, 64, 128], &mut self.rng);
            Operand::Variable(if self.rng.bool() { self.variable() } else { self.input(ty) })
        } else if family == SHIFTS && self.rng.bool() {
            Operand::Constant(ty.amount(&mut self.rng))
        } else {
            self.operand(ty)
        };
        Step::Apply(form, operand)
    }
}
