//! What the names in a function's body stand for, scope by scope.

use std::collections::HashMap;

use super::parser::Declared;
use crate::ir::{BlockId, Function, Name, Operand, Reg, Special, Type, VarId};

/// A look-up walks the open scopes, so their number is capped to keep parsing linear.
pub const MAX_DEPTH: usize = 32;

#[derive(Default)]
struct Scope<'a> {
    parent: Option<usize>,
    depth: usize,
    registers: HashMap<&'a str, Reg>,
    variables: HashMap<Name, VarId>,
    /// `%r<9>` as a prefix, a type and a count. Each register is made when it is first used.
    ranges: HashMap<&'a str, (Type, u64)>,
    labels: HashMap<&'a str, BlockId>,
}

pub struct Names<'a, 'm> {
    module: &'m Declared,
    scopes: Vec<Scope<'a>>,
    pub current: usize,
}

impl<'a, 'm> Names<'a, 'm> {
    pub fn new(module: &'m Declared) -> Self {
        Self { module, scopes: vec![Scope::default()], current: 0 }
    }

    /// Opens a scope. Returns false if it is nested too deep.
    pub fn open(&mut self) -> bool {
        let depth = self.scopes[self.current].depth + 1;
        self.scopes.push(Scope { parent: Some(self.current), depth, ..Scope::default() });
        self.current = self.scopes.len() - 1;
        depth <= MAX_DEPTH
    }

    /// Closes a scope. Returns false if that was the function's outermost one.
    pub fn close(&mut self) -> bool {
        let Some(parent) = self.scopes[self.current].parent else { return false };
        self.current = parent;
        true
    }

    pub fn add_register(&mut self, name: &'a str, reg: Reg) {
        self.scopes[self.current].registers.insert(name, reg);
    }

    pub fn add_registers(&mut self, prefix: &'a str, ty: Type, count: u64) {
        self.scopes[self.current].ranges.insert(prefix, (ty, count));
    }

    pub fn add_variable(&mut self, name: Name, var: VarId) {
        self.scopes[self.current].variables.insert(name, var);
    }

    /// Returns false if the scope has that label already.
    pub fn add_label(&mut self, name: &'a str, block: BlockId) -> bool {
        self.scopes[self.current].labels.insert(name, block).is_none()
    }

    pub fn label(&self, name: &str, scope: usize) -> Option<BlockId> {
        let mut outward = std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent);
        outward.find_map(|scope| self.scopes[scope].labels.get(name).copied())
    }

    /// Looks a name up from the innermost scope outwards, and then among special registers and
    /// symbols.
    pub fn operand(&mut self, name: &'a str, function: &mut Function) -> Option<Operand> {
        let (prefix, number) =
            name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let mut next = Some(self.current);
        while let Some(scope) = next.map(|index| &mut self.scopes[index]) {
            if let Some(&reg) = scope.registers.get(name) {
                return Some(Operand::Reg(reg));
            }
            if let Some(&var) = scope.variables.get(name) {
                return Some(Operand::Var(var));
            }
            if let Some(&(ty, count)) = scope.ranges.get(prefix)
                && number.parse().is_ok_and(|number: u64| number < count)
            {
                let reg = function.add_register(ty);
                scope.registers.insert(name, reg);
                return Some(Operand::Reg(reg));
            }
            next = scope.parent;
        }
        let symbol = || Some(Operand::Symbol(self.module.get_key_value(name)?.0.clone()));
        Special::from_text(name).map(Operand::Special).or_else(symbol)
    }
}
