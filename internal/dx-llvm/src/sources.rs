//! Finds the line of the user's source that an instruction came from, however it was inlined.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use crate::llvm::{Instruction, Scope};

/// The crates whose lines mean little to a kernel's author.
const LIBRARIES: &[&str] = &["core", "alloc", "std", "dx_abi", "dx_std", "cuda_std"];

pub fn is_in_library(scope: Scope<'_>) -> bool {
    scope.path().first().is_some_and(|name| LIBRARIES.contains(&name.as_str()))
}

/// A Rust function, or a block of one.
pub struct Item {
    pub file: String,
    /// The function's path, with no generic arguments.
    pub function: String,
    /// Whether it is in a crate that the user can edit.
    pub is_local: bool,
    /// Whether it is the body that the user wrote for a kernel, or lies inside one.
    pub is_in_kernel_body: bool,
}

#[derive(Clone)]
pub struct SourceLine {
    pub item: Rc<Item>,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.item.file, self.line)
    }
}

pub struct Sources<'m> {
    local_crates: &'m [String],
    items: RefCell<HashMap<Scope<'m>, Rc<Item>>>,
}

impl<'m> Sources<'m> {
    pub fn new(local_crates: &'m [String]) -> Self {
        Self { local_crates, items: RefCell::default() }
    }

    /// The line for an error: the innermost one that the user can edit, or else the innermost one.
    pub fn line_to_blame(&self, instruction: Instruction<'m>) -> Option<SourceLine> {
        self.lines(instruction).min_by_key(|line| !line.item.is_local)
    }

    pub fn innermost_line(&self, instruction: Instruction<'m>) -> Option<SourceLine> {
        self.lines(instruction).next()
    }

    /// The line where it was written, then that of the call that it was inlined into, and so on.
    pub fn lines(&self, instruction: Instruction<'m>) -> impl Iterator<Item = SourceLine> {
        instruction.frames().filter(|frame| frame.line != 0).map(|frame| SourceLine {
            item: self.item(frame.scope),
            line: frame.line,
            column: frame.column,
        })
    }

    fn item(&self, scope: Scope<'m>) -> Rc<Item> {
        let mut items = self.items.borrow_mut();
        items.entry(scope).or_insert_with(|| Rc::new(self.describe(scope))).clone()
    }

    fn describe(&self, scope: Scope<'m>) -> Item {
        let path = scope.path();
        let is_local = path.first().is_some_and(|name| self.local_crates.contains(name));
        let is_in_kernel_body = path.iter().any(|name| name.starts_with("__dx_body"));
        // A closure, an `impl` block and what `#[dx_global]` nests in a kernel add no name.
        let names = path.iter().filter(|name| !name.starts_with("__dx_") && !name.starts_with('{'));
        let names: Vec<_> = names.map(|name| name.split('<').next().unwrap_or(name)).collect();
        Item { file: scope.file(), function: names.join("::"), is_local, is_in_kernel_body }
    }
}
