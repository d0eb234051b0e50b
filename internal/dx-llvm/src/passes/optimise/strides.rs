//! Reassociates the address of an array's element, so that a stencil's accesses share their centre.
//!
//! LLVM leaves `a[[z, y + 1, x]]` as a chain of products, one for each axis, and every access then
//! repeats most of that chain. Multiplied out, it is `z * sz + y * sy + x`, which is the same for
//! all the neighbours, plus `sy`, which is the same for all threads. This only regroups 64-bit
//! arithmetic, which wraps, so it is always valid.

use std::collections::HashMap;

use super::offsets::{MAX_DEPTH, Splitter};
use crate::analysis::address::{Address, Index};
use crate::llvm::{Opcode, Value};

/// `variable * parameter * bytes`, where a factor that is absent is 1.
#[derive(Clone, Copy)]
struct Term<'m> {
    variable: Option<Value<'m>>,
    parameter: Option<Value<'m>>,
    bytes: i64,
}

/// Regroups the addresses of one function.
#[derive(Default)]
pub struct Regrouper<'m> {
    /// The order in which factors were first seen. Equal sums must have their terms in one order.
    ranks: HashMap<Option<Value<'m>>, usize>,
}

/// Whether it is a word of the kernel's parameter buffer, plus any constant.
fn is_parameter(value: Value<'_>) -> bool {
    let Some(it) = value.as_instruction() else { return false };
    match it.opcode() {
        Opcode::ExtractValue => it.operand(0).as_instruction().is_none(),
        Opcode::Freeze => is_parameter(it.operand(0)),
        Opcode::Add => it.operand(1).is_constant() && is_parameter(it.operand(0)),
        _ => false,
    }
}

/// dx-std multiplies the last index of an array by its stride less one, which flat indices never
/// are.
pub fn is_of_array(address: &Address<'_>) -> bool {
    let is_gap = |factor: Value<'_>| {
        let sum = factor.defined_by(Opcode::Add);
        is_parameter(factor) && sum.is_some_and(|sum| sum.operand(1).as_signed() == Some(-1))
    };
    let mut products = address.indices.iter().filter_map(|it| it.value.defined_by(Opcode::Mul));
    products.any(|product| product.operands().into_iter().any(is_gap))
}

impl<'m> Regrouper<'m> {
    /// Leaves the address one index for its parameters alone, and one for each depth of loop.
    pub fn regroup(
        &mut self,
        address: &mut Address<'m>,
        splitter: &mut Splitter<'m>,
        loop_depth: impl Fn(Value<'m>) -> usize,
    ) {
        let mut sum = Sum { splitter, terms: Vec::new(), constant: address.offset };
        for Index { value, stride } in address.indices.drain(..) {
            sum.add(value, stride as i64, MAX_DEPTH);
        }
        let Sum { splitter, mut terms, constant } = sum;
        address.offset = constant;
        terms.retain(|term| term.bytes != 0);
        for factor in terms.iter().flat_map(|term| [term.variable, term.parameter]) {
            let next = self.ranks.len();
            self.ranks.entry(factor).or_insert(next);
        }
        let group = |term: &Term<'m>| term.variable.map(&loop_depth);
        terms.sort_by_key(|it| (group(it), self.ranks[&it.variable], self.ranks[&it.parameter]));

        let builder = &splitter.builder;
        for terms in terms.chunk_by(|a, b| group(a) == group(b)) {
            let unit = terms.iter().fold(0, |unit, term| gcd(unit, term.bytes.unsigned_abs()));
            let multiply = |a, b| builder.binary(Opcode::Mul, a, b);
            let products = terms.iter().filter_map(|term| {
                let product = term.variable.into_iter().chain(term.parameter).reduce(multiply)?;
                Some(match term.bytes.wrapping_div(unit as i64) {
                    1 => product,
                    times => multiply(product, product.ty().signed_constant(times)),
                })
            });
            let total = products.reduce(|a, b| builder.binary(Opcode::Add, a, b));
            address.indices.extend(total.map(|value| Index { value, stride: unit }));
        }
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// An offset in bytes, multiplied out.
struct Sum<'s, 'm> {
    splitter: &'s mut Splitter<'m>,
    terms: Vec<Term<'m>>,
    constant: i64,
}

impl<'m> Sum<'_, 'm> {
    /// Adds `value * bytes`.
    fn add(&mut self, value: Value<'m>, bytes: i64, depth: usize) {
        if is_parameter(value) {
            return self.add_term(None, Some(value), bytes);
        }
        if let Some(it) = value.as_instruction().filter(|_| depth > 0)
            && let [a, b] = it.operands()[..]
        {
            match it.opcode() {
                _ if it.is_sum() && (has_product(a, depth) || has_product(b, depth)) => {
                    self.add(a, bytes, depth - 1);
                    return self.add(b, bytes, depth - 1);
                }
                Opcode::Mul if let Some(factor) = b.as_signed() => {
                    return self.add(a, bytes.wrapping_mul(factor), depth - 1);
                }
                Opcode::Shl if let Some(bits @ 0..32) = b.as_signed() => {
                    return self.add(a, bytes.wrapping_shl(bits as u32), depth - 1);
                }
                Opcode::Mul if is_parameter(b) => return self.add_product(a, Some(b), bytes),
                Opcode::Mul if is_parameter(a) => return self.add_product(b, Some(a), bytes),
                _ => {}
            }
        }
        match value.as_signed() {
            Some(constant) => self.add_term(None, None, bytes.wrapping_mul(constant)),
            None => self.add_product(value, None, bytes),
        }
    }

    /// Adds `index * parameter * bytes`, with the constant part of the index as a term of its own.
    fn add_product(&mut self, index: Value<'m>, parameter: Option<Value<'m>>, bytes: i64) {
        let (variable, constant) = self.splitter.split(index, MAX_DEPTH);
        self.add_term(Some(variable), parameter, bytes);
        self.add_term(None, parameter, bytes.wrapping_mul(constant));
    }

    fn add_term(&mut self, variable: Option<Value<'m>>, parameter: Option<Value<'m>>, bytes: i64) {
        let is_alike = |it: &&mut Term<'m>| (it.variable, it.parameter) == (variable, parameter);
        if variable.is_none() && parameter.is_none() {
            self.constant = self.constant.wrapping_add(bytes);
        } else if let Some(alike) = self.terms.iter_mut().find(is_alike) {
            alike.bytes = alike.bytes.wrapping_add(bytes);
        } else {
            self.terms.push(Term { variable, parameter, bytes });
        }
    }
}

/// Whether it is a product with a parameter, or a sum that has one. Any other sum is an index.
fn has_product(value: Value<'_>, depth: usize) -> bool {
    let Some(it) = value.as_instruction().filter(|_| depth > 0) else { return false };
    let mut operands = it.operands().into_iter();
    match it.opcode() {
        Opcode::Mul | Opcode::Shl => operands.any(is_parameter),
        _ => it.is_sum() && operands.any(|operand| has_product(operand, depth - 1)),
    }
}
