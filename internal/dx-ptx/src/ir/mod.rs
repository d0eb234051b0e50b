//! The intermediate representation (IR): PTX as typed values.
//!
//! A [`Module`] has variables and functions, and a [`Function`] is a control-flow graph of basic
//! blocks. Like PTX, the IR is not in SSA form. Unlike PTX it has no predicated instructions and no
//! scopes. [`verify`](crate::verify) lists its invariants.

mod block;
mod function;
mod index;
mod instruction;
mod layout;
mod native;
mod op;
mod renaming;
mod simplify;
mod types;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

pub use block::{Block, End};
pub use function::{Frame, Function};
pub use index::{BlockId, FuncId, GlobalId, Id, InstId, Reg, VarId};
pub use instruction::{Instruction, Loc, Operand};
pub use layout::Layout;
pub use native::{Native, Query};
pub use op::{
    Access, AtomicOp, Comparison, FenceKind, FloatOp, IntOp, Marker, Op, Order, Piece, Rounding,
    Scope, SimdOp, Special, Voters,
};
pub(crate) use renaming::Renaming;
pub use typed_index_collections::{TiSlice, TiVec, ti_vec};
pub use types::{Space, Type};

/// The name of a module's variable or function.
pub type Name = Arc<str>;

/// A parsed PTX module. It prints as PTX.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub(crate) version: String,
    pub(crate) target: String,
    /// Source paths by their `.file` number, still escaped.
    pub(crate) files: BTreeMap<u32, String>,
    pub(crate) variables: TiVec<GlobalId, Variable>,
    pub(crate) functions: TiVec<FuncId, Function>,
    /// Whether a compiler other than rustc made the module. Any of its memory may then hold
    /// pointers.
    pub(crate) foreign: bool,
    /// Whether its queries have been answered, so that its [`Native`] instructions are to run.
    pub(crate) is_answered: bool,
}

/// Storage in a state space. Instructions refer to a module's variable by its name, and to a
/// function's by its [`VarId`].
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub space: Space,
    pub align: u64,
    pub size: u64,
    /// The type of a parameter that is not an array of bytes.
    pub scalar: Option<Type>,
    /// Whether it is declared `.extern`. In shared space, that makes it dynamic shared memory.
    pub external: bool,
    /// The first bytes of the initial value. The rest are zero.
    pub bytes: Vec<u8>,
    /// The relocations in the initial value.
    pub addresses: Vec<Address>,
}

/// A relocation: the eight bytes at offset `at` of an initial value hold the address of the symbol
/// `of`, with `plus` added.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub at: u64,
    pub of: Name,
    pub plus: i64,
}

impl Variable {
    pub fn new(name: impl Into<Name>, space: Space, size: u64, align: u64) -> Self {
        Self {
            name: name.into(),
            space,
            align,
            size,
            scalar: None,
            external: false,
            bytes: Vec::new(),
            addresses: Vec::new(),
        }
    }

    /// The little-endian word at a byte offset.
    pub fn word(&self, at: u64) -> u64 {
        let bytes = self.bytes.iter().skip(at as usize).take(8);
        bytes.rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
    }

    /// The relocation at a byte offset.
    pub fn address(&self, at: u64) -> Option<&Address> {
        self.addresses.iter().find(|address| address.at == at)
    }
}

/// What a name stands for, as an index into the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Symbol {
    Variable(GlobalId),
    Function(FuncId),
}

/// A symbol table. It is valid until a symbol of the module is added, removed or renamed.
#[derive(Default)]
pub struct Symbols(HashMap<Name, Symbol>);

impl Symbols {
    pub fn get(&self, name: &str) -> Option<Symbol> {
        self.0.get(name).copied()
    }

    pub fn function(&self, name: &str) -> Option<FuncId> {
        match self.get(name)? {
            Symbol::Function(index) => Some(index),
            Symbol::Variable(_) => None,
        }
    }

    pub fn variable(&self, name: &str) -> Option<GlobalId> {
        match self.get(name)? {
            Symbol::Variable(index) => Some(index),
            Symbol::Function(_) => None,
        }
    }
}

impl Module {
    pub(crate) fn symbols(&self) -> Symbols {
        let variables =
            self.variables.iter_enumerated().map(|(i, v)| (v.name.clone(), Symbol::Variable(i)));
        let functions =
            self.functions.iter_enumerated().map(|(i, f)| (f.name.clone(), Symbol::Function(i)));
        Symbols(variables.chain(functions).collect())
    }

    /// The `roots` and every symbol that they refer to, directly or not, in the module's order.
    pub(crate) fn reachable(
        &self,
        symbols: &Symbols,
        roots: impl IntoIterator<Item = FuncId>,
    ) -> Vec<Symbol> {
        let mut found: Vec<_> = roots.into_iter().map(Symbol::Function).collect();
        let mut seen: HashSet<_> = found.iter().copied().collect();
        let mut next = 0;
        while let Some(&symbol) = found.get(next) {
            next += 1;
            let names: Vec<_> = match symbol {
                Symbol::Variable(i) => {
                    self.variables[i].addresses.iter().map(|address| &address.of).collect()
                }
                Symbol::Function(i) => {
                    self.functions[i].instructions().flat_map(Instruction::symbols).collect()
                }
            };
            found.extend(
                names.into_iter().filter_map(|name| symbols.get(name)).filter(|&s| seen.insert(s)),
            );
        }
        found.sort();
        found
    }

    /// A module with only the symbols that are [`reachable`](Self::reachable) from `roots`.
    pub(crate) fn extract(
        &self,
        symbols: &Symbols,
        roots: impl IntoIterator<Item = FuncId>,
    ) -> Self {
        let mut part = Self {
            version: self.version.clone(),
            target: self.target.clone(),
            files: self.files.clone(),
            foreign: self.foreign,
            is_answered: self.is_answered,
            ..Self::default()
        };
        for symbol in self.reachable(symbols, roots) {
            match symbol {
                Symbol::Variable(i) => part.variables.push(self.variables[i].clone()),
                Symbol::Function(i) => part.functions.push(self.functions[i].clone()),
            }
        }
        part
    }

    /// The functions that are dx kernels.
    pub(crate) fn kernels(&self) -> Vec<FuncId> {
        self.functions.keys().filter(|&i| self.functions[i].kernel.is_some()).collect()
    }

    /// The location as `file:line`, for a message.
    pub(crate) fn source_location(&self, loc: Option<Loc>) -> Option<String> {
        let loc = loc.filter(|loc| loc.line != 0)?;
        Some(format!("{}:{}", self.files.get(&loc.file)?, loc.line))
    }
}
