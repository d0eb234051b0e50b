//! Writes the source of a random, safe function on integers.
//!
//! A function is small, so that thousands build quickly. It is dense in what compilers get wrong:
//! expressions that are nearly the same, constants at the edges of the types, and values with a
//! narrow range. It may panic, since the oracle then does too. Every eighth function is a loop
//! [`nest`] instead.

mod bounded;
mod chain;
mod control;
mod expression;
mod forms;
mod integer;
mod memory;
mod nest;

use std::fmt::Write;

use fastrand::Rng;

use chain::{Chain, Expression, Variable};
use control::Condition;
pub use integer::Type;

use crate::interface::Row;

/// The source of function number `seed`, which is an [`interface::Function`](crate::interface).
pub fn function(seed: u64) -> String {
    let body = if is_loop_nest(seed) {
        nest::body(seed)
    } else {
        let mut writer = Writer::new(seed);
        writer.body();
        writer.text
    };
    format!(
        "fn f{seed}(x: &Input, s: &Input, t: usize, m: &Arrays, bytes: &[u8], words: &[u32], \
         r: &mut Row) {{\n{body}}}\n"
    )
}

/// From this seed on, every function is a loop nest.
pub const ONLY_NESTS: u64 = 1_000_000_000;

pub fn is_loop_nest(seed: u64) -> bool {
    seed % 8 == 7 || seed >= ONLY_NESTS
}

/// What may be used at one point in the function.
#[derive(Clone, Default)]
struct Scope {
    depth: usize,
    in_loop: bool,
    variables: Vec<Variable>,
    /// The expressions so far, from which siblings are made.
    chains: Vec<Chain>,
    /// The conditions of the enclosing branches.
    conditions: Vec<Condition>,
    /// The variables whose final value must be written to the output.
    assigned: Vec<Variable>,
}

/// The state of the generator. The order of its calls of `rng` decides what a seed generates.
struct Writer {
    rng: Rng,
    text: String,
    scope: Scope,
    /// Whether the inputs are scalar arguments and the thread's index, which the range analysis
    /// follows, or are loaded from a buffer.
    uses_arguments: bool,
    names: usize,
    outputs: usize,
}

/// The number of variables that every function starts with.
const INPUTS: usize = 3;

impl Writer {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let uses_arguments = rng.u8(..5) < 2;
        let (text, scope) = (String::new(), Scope::default());
        Self { rng, text, scope, uses_arguments, names: 0, outputs: 0 }
    }

    fn body(&mut self) {
        let usual = match self.uses_arguments {
            true => Type::among(&[8, 16, 32, 32, 32, 32, 32, 32, 64, 64], &mut self.rng),
            false => Type::any(&mut self.rng),
        };
        for letter in ['a', 'b'] {
            let ty = if self.one_in(5) { usual.related(&mut self.rng) } else { usual };
            let input = self.field(letter, ty);
            self.define(&input.expression());
        }
        let third = if self.uses_arguments {
            let index = Variable { name: "t".into(), ty: Type::USIZE }.expression().cast(usual);
            let form = self.pick(&["{v}", forms::ADD, forms::MULTIPLY, forms::SUBTRACT_FROM]);
            Expression { text: index.fill(form, &self.operand(usual)), ty: usual }
        } else {
            let ty = Type::any(&mut self.rng);
            self.input(ty).expression()
        };
        self.define(&third);

        while self.outputs + self.scope.assigned.len() < 3 {
            self.statement();
        }
        for variable in std::mem::take(&mut self.scope.assigned) {
            self.output(&variable.expression());
        }
    }

    fn statement(&mut self) {
        let is_shallow = self.scope.depth < 2;
        match self.rng.u8(..20) {
            0 if is_shallow && !self.scope.in_loop => self.repeat(),
            1..3 if is_shallow => self.branch(),
            3..12 if self.scope.depth == 0 && self.uses_arguments => self.branch(),
            12..16 => self.loads(),
            16 => self.stores(),
            17 => self.select(),
            _ => {
                let value = self.chain().expression();
                let variable = self.define(&value);
                self.output(&variable.expression());
            }
        }
    }

    /// A field of the thread's input or of the arguments.
    fn field(&mut self, letter: char, ty: Type) -> Variable {
        let from = if self.uses_arguments == self.one_in(10) { 'x' } else { 's' };
        let text = format!("{from}.{letter}{}", ty.bits);
        Variable { name: Expression { text, ty: Type::new(false, ty.bits) }.cast(ty).text, ty }
    }

    fn input(&mut self, ty: Type) -> Variable {
        let letter = self.pick(&['a', 'b']);
        self.field(letter, ty)
    }

    fn variable(&mut self) -> Variable {
        self.scope.variables[self.rng.usize(..self.scope.variables.len())].clone()
    }

    fn variable_besides(&mut self, other: &Variable) -> Variable {
        let variable = self.variable();
        if variable.name == other.name { self.variable_besides(other) } else { variable }
    }

    /// A variable that is in scope to the end of the function.
    fn local(&mut self) -> Variable {
        self.scope.variables[self.rng.usize(..INPUTS)].clone()
    }

    fn new_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names - 1)
    }

    fn define(&mut self, value: &Expression) -> Variable {
        let keyword = if self.names < INPUTS { "let mut" } else { "let" };
        let variable = Variable { name: self.new_name(), ty: value.ty };
        self.line(format!("{keyword} {}: {} = {};", variable.name, value.ty, value.text));
        self.scope.variables.push(variable.clone());
        variable
    }

    /// Writes every bit of a value to the thread's row.
    fn output(&mut self, Expression { text, ty }: &Expression) {
        let upper = (ty.bits == 128).then(|| format!("({text} >> 64)"));
        for word in [text.clone()].into_iter().chain(upper) {
            let slots = Row::ZERO.out.len();
            let slot = format!("r.out[{}]", self.outputs % slots);
            if self.scope.in_loop || self.outputs >= slots {
                self.line(format!("{slot} = {slot} * 3 + {word} as u64;"));
            } else {
                self.line(format!("{slot} = {word} as u64;"));
            }
            self.outputs += 1;
        }
    }

    fn line(&mut self, text: impl AsRef<str>) {
        let indent = "    ".repeat(self.scope.depth + 1);
        writeln!(self.text, "{indent}{}", text.as_ref()).expect("a string takes any text");
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, n: u8) -> bool {
        self.rng.u8(..n) == 0
    }
}
