//! PTX as typed values: a module of variables and functions, each a graph of blocks.

mod function;
mod index;
mod op;
mod simplify;
mod types;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

pub use function::{Block, End, Function, Instruction, Loc, Operand};
pub use index::{BlockId, FuncId, GlobalId, Id, InstId, Reg, VarId};
pub use op::{
    Access, AtomicOp, Comparison, FenceKind, FloatOp, IntOp, Marker, Op, Order, Piece, Rounding,
    Scope, Special,
};
pub use typed_index_collections::{TiSlice, TiVec, ti_vec};
pub use types::{Space, Type};

/// A module-level symbol.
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
    /// Another compiler made it, so any memory may hold pointers.
    pub(crate) foreign: bool,
}

/// Storage in some space. Only those of a module are known by name.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub space: Space,
    pub align: u64,
    pub size: u64,
    /// The type of a parameter that is not an array of bytes.
    pub scalar: Option<Type>,
    /// Defined elsewhere; in shared space, sized at launch.
    pub external: bool,
    /// The first bytes. The rest are zero.
    pub bytes: Vec<u8>,
    pub addresses: Vec<Address>,
}

/// Eight bytes of a variable's initial value that hold the address of a symbol.
#[derive(Clone, Debug)]
pub struct Address {
    pub at: u64,
    pub of: Name,
    pub plus: i64,
}

impl Variable {
    pub fn new(name: impl Into<Name>, space: Space, size: u64, align: u64) -> Self {
        let (bytes, addresses) = (Vec::new(), Vec::new());
        Self {
            name: name.into(),
            space,
            align,
            size,
            scalar: None,
            external: false,
            bytes,
            addresses,
        }
    }

    /// The little-endian word at a byte offset.
    pub fn word(&self, at: u64) -> u64 {
        let bytes = self.bytes.iter().skip(at as usize).take(8);
        bytes.rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
    }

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

/// Finds symbols by name. It is valid until one is added or removed.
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

    /// Everything that these functions refer to, however indirectly, with themselves, in order.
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

    /// The module of these functions and what they need.
    pub(crate) fn extract(
        &self,
        symbols: &Symbols,
        roots: impl IntoIterator<Item = FuncId>,
    ) -> Self {
        let (version, target, files) =
            (self.version.clone(), self.target.clone(), self.files.clone());
        let mut part = Self { version, target, files, foreign: self.foreign, ..Self::default() };
        for symbol in self.reachable(symbols, roots) {
            match symbol {
                Symbol::Variable(i) => part.variables.push(self.variables[i].clone()),
                Symbol::Function(i) => part.functions.push(self.functions[i].clone()),
            }
        }
        part
    }

    /// The indices of the functions that are dx kernels.
    pub(crate) fn kernels(&self) -> Vec<FuncId> {
        self.functions.keys().filter(|&i| self.functions[i].kernel.is_some()).collect()
    }

    /// `file:line` for a message.
    pub(crate) fn source_location(&self, loc: Option<Loc>) -> Option<String> {
        let loc = loc.filter(|loc| loc.line != 0)?;
        Some(format!("{}:{}", self.files.get(&loc.file)?, loc.line))
    }
}
