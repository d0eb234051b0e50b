//! Branches on related conditions, and loops.

use super::chain::{Chain, Expression, Operand, Step, Variable};
use super::integer::Type;
use super::{Writer, forms};

#[derive(Clone)]
pub struct Condition {
    chain: Chain,
    comparison: &'static str,
    limit: Operand,
}

impl Condition {
    fn text(&self) -> String {
        self.chain.expression().fill(self.comparison, &self.limit)
    }
}

impl Writer {
    /// Inside a branch, a condition is mostly a sibling of one that is known to hold or to fail.
    fn condition(&mut self) -> Condition {
        if !self.scope.conditions.is_empty() && !self.one_in(8) {
            let known = &self.scope.conditions;
            let mut condition = known[self.rng.usize(..known.len())].clone();
            match self.rng.u8(..8) {
                0 => condition.comparison = self.pick(forms::COMPARISONS),
                1 => condition.limit = self.operand(condition.chain.ty()),
                2 | 3 => condition.chain = self.sibling(&condition.chain),
                _ => condition.chain = self.with_other_cast(&condition.chain),
            }
            return condition;
        }
        let root = self.variable();
        let ty = match self.rng.u8(..3) {
            0 => root.ty,
            1 => Type::new(false, root.ty.bits),
            _ => root.ty.related(&mut self.rng),
        };
        let limit = match self.one_in(4) {
            true => Operand::Constant(self.pick(&[ty, Type::new(false, 8)]).edge(&mut self.rng)),
            false => Operand::Variable(self.variable_besides(&root)),
        };
        let steps = self.pick(&[0, 0, 1, 1, 1, 2]);
        let mut chain = self.new_chain(root, ty, steps);
        // An index is typically a shift, quotient or remainder that is compared with a length.
        if steps == 0 && !self.one_in(4) {
            let form = self.pick(&[
                forms::SHIFT_RIGHT,
                forms::SHIFT_RIGHT,
                forms::DIVIDE,
                forms::REMAINDER,
            ]);
            let operand = match form == forms::SHIFT_RIGHT {
                true => Operand::Constant(ty.amount(&mut self.rng)),
                false => self.operand(ty),
            };
            chain.steps.push(Step::Apply(form, operand));
        }
        Condition { chain, comparison: self.pick(forms::COMPARISONS), limit }
    }

    pub fn select(&mut self) {
        let mut condition = self.condition().text();
        if self.one_in(6) {
            condition += self.pick(&[" && ", " || ", " ^ "]);
            condition += &self.condition().text();
        }
        let value = self.variable().expression();
        let other = value.ty.literal(value.ty.edge(&mut self.rng));
        let text = format!("(if {condition} {{ {} }} else {{ {other} }})", value.text);
        let chosen = self.define(&Expression { text, ty: value.ty });
        self.output(&chosen.expression());
    }

    pub fn branch(&mut self) {
        let condition = self.condition();
        self.arm(format!("if {} {{", condition.text()), &condition);
        if self.one_in(4) {
            self.arm("else {".into(), &condition);
        }
    }

    fn arm(&mut self, head: String, condition: &Condition) {
        self.block(head, |writer| {
            writer.scope.conditions.push(condition.clone());
            for _ in 0..writer.rng.u8(1..=2) {
                match writer.rng.u8(..10) {
                    0 if writer.scope.conditions.len() < 3 => writer.branch(),
                    1 => writer.assign(),
                    2 => writer.statement(),
                    3 => {
                        let index = writer.sibling(&condition.chain);
                        writer.checked_load(&index);
                    }
                    _ => writer.select(),
                }
            }
        });
    }

    /// Assigns to a variable, which makes a phi node after a branch or in a loop.
    fn assign(&mut self) {
        let (target, value) = (self.local(), self.chain().expression());
        self.line(format!("{} = {};", target.name, value.cast(target.ty).text));
        self.scope.assigned.push(target);
    }

    /// Writes a loop, which ends within 16 iterations.
    pub fn repeat(&mut self) {
        let start = self.variable();
        let (name, from, ty) = (self.new_name(), &start.name, start.ty);
        let rounds = match self.one_in(4) {
            true => format!("{}u8", self.rng.u8(2..5)),
            false => format!("({} as u8 & {})", self.variable().name, self.pick(&[3, 7, 15])),
        };
        let end = format!("{from}.saturating_add({rounds} as {ty})");
        let (head, ty) = match self.rng.u8(..8) {
            0 => (format!("for {name} in {from}..{end} {{"), ty),
            1 => (format!("for {name} in {from}..={end} {{"), ty),
            2 => (format!("for {name} in ({from}..{end}).rev() {{"), ty),
            3 => (format!("for {name} in 0..{rounds} as usize {{"), Type::USIZE),
            4 => (format!("for &{name} in &words[..{rounds} as usize] {{"), Type::new(false, 32)),
            // The counter may wrap.
            _ => {
                let step = ty.literal(ty.step(&mut self.rng));
                self.line(format!("let (mut {name}, mut left) = ({from}, {rounds});"));
                (format!("while left > 0 {{ left -= 1; {name} += {step};"), ty)
            }
        };
        self.block(head, |writer| {
            writer.scope.in_loop = true;
            // Listing the counter several times makes it the likeliest operand.
            writer.scope.variables.extend(vec![Variable { name, ty }; 4]);
            if writer.one_in(4) {
                let (condition, jump) = (writer.condition(), writer.pick(&["break", "continue"]));
                writer.line(format!("if {} {{ {jump}; }}", condition.text()));
            }
            if writer.one_in(3) { writer.assign() } else { writer.statement() }
        });
    }

    fn block(&mut self, head: String, body: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        self.line(head);
        self.scope.depth += 1;
        self.scope.assigned.clear();
        body(self);
        let inner = std::mem::replace(&mut self.scope, outer);
        self.line("}");
        self.scope.assigned.extend(inner.assigned);
    }
}
