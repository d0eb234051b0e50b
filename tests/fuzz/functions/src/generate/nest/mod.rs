//! Writes the body of a function that is a loop nest, one to three deep.
//!
//! It tests the removal of checks from loops. A prologue computes trip counts, strides and base
//! indices from the inputs, so that most threads stay in bounds, often only just, while the others
//! fail a check in the first, a middle or the last iteration. Two nests in three are [`idioms`].
//! For no input do the others run 300 iterations.

mod idioms;
mod indices;
mod loops;
mod parameters;
mod statements;

use fastrand::Rng;

use super::integer::Type;

/// The longest range of each loop, from the outermost. An inclusive range has one more value.
const SHAPES: &[&[usize]] = &[
    &[17],
    &[17],
    &[33],
    &[65],
    &[5, 33],
    &[9, 17],
    &[17, 9],
    &[9, 9],
    &[2, 3, 17],
    &[4, 4, 9],
    &[9, 3, 5],
];

/// A variable that changes with each iteration of a loop.
#[derive(Clone)]
struct Counter {
    name: String,
    ty: Type,
    /// The least value unless it wraps, as a variable of the prologue. `None` stands for 0.
    low: Option<String>,
    /// The greatest value less `low`, as an `isize` that the prologue can compute.
    span: String,
}

impl Counter {
    /// The distance from `low`, in the counter's type.
    fn offset(&self) -> String {
        match &self.low {
            Some(low) => format!("{}.wrapping_sub({low})", self.name),
            None => self.name.clone(),
        }
    }
}

struct Nest {
    rng: Rng,
    /// The definitions of the values that are invariant in every loop.
    prologue: String,
    text: String,
    indent: usize,
    names: usize,
    /// The counters of the enclosing loops, from the outermost.
    counters: Vec<Counter>,
    /// Whether the loops may store. If not, a compiler may defer their checks.
    has_stores: bool,
    /// Whether all threads of a launch have the same parameters.
    is_uniform: bool,
}

/// The statements of function number `seed`. They fold what they load into the variable `sum`.
pub fn body(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut nest = Nest {
        has_stores: rng.bool(),
        is_uniform: rng.u8(..4) == 0,
        rng,
        prologue: parameters::RANDOM_BITS.into(),
        text: String::new(),
        indent: 1,
        names: 0,
        counters: Vec::new(),
    };
    nest.line("let mut sum = 1u64;");
    // This store shows if a panic comes ahead of the loop that causes it.
    nest.line("r.out[0] = 1;");
    if nest.rng.u8(..3) < 2 {
        nest.idiom();
    } else {
        let shape = nest.pick(SHAPES);
        nest.repeat(shape);
    }
    nest.line("r.out[1] = sum;");
    nest.prologue + &nest.text
}

impl Nest {
    fn new_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names - 1)
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "    ".repeat(self.indent), text.as_ref());
    }

    fn block(&mut self, head: &str, body: impl FnOnce(&mut Self)) {
        self.line(format!("{head} {{"));
        self.indent += 1;
        body(self);
        self.indent -= 1;
        self.line("}");
    }

    /// Defines a variable at the current line, and gives its name.
    fn define(&mut self, value: impl AsRef<str>) -> String {
        let name = self.new_name();
        self.line(format!("let mut {name} = {};", value.as_ref()));
        name
    }

    /// Defines a variable in the prologue, and gives its name.
    fn invariant(&mut self, value: impl AsRef<str>) -> String {
        let name = self.new_name();
        self.prologue += &format!("    let {name} = {};\n", value.as_ref());
        name
    }

    /// Makes the function's result depend on an integer.
    fn fold(&mut self, value: &str) {
        let update = self.pick(&["sum.wrapping_mul(31) ^ ", "sum.rotate_left(7) ^ "]);
        match self.one_in(3) {
            true => self.line(format!("sum = sum.wrapping_add({value} as u64);")),
            false => self.line(format!("sum = {update}{value} as u64;")),
        }
    }

    /// A counter, mostly of the innermost loop.
    fn counter(&mut self) -> Counter {
        let last = self.counters.len() - 1;
        let number = if self.one_in(3) { self.rng.usize(..=last) } else { last };
        self.counters[number].clone()
    }

    /// A type for a counter or for the arithmetic of an index.
    fn integer_type(&mut self) -> Type {
        match self.rng.u8(..5) {
            0 | 1 => Type::USIZE,
            _ => Type::among(&[8, 16, 32, 32, 32, 64], &mut self.rng),
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, n: u8) -> bool {
        self.rng.u8(..n) == 0
    }
}
