//! What `cargo dx inspect` tells of a kernel: where it can panic, and how much stack it takes.

use std::collections::{BTreeSet, HashSet};

use crate::analysis::graph::Graph;
use crate::ir::{
    BlockId, End, FuncId, Function, Instruction, Module, Op, Operand, Reg, Space, Symbols, Variable,
};

/// A place in the Rust source, as a panic reports it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Place {
    /// The path that rustc was given.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1.
    pub column: u32,
}

/// What a panic says.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// The number of a [`Cause`](dx_abi::Cause).
    Cause(u32),
    /// A literal message.
    Message(String),
    /// A message that needs formatting, which a GPU does not keep.
    Formatted,
}

impl Module {
    /// The panics that its one kernel can reach. Copies of a check count as one.
    pub fn panics(&self) -> BTreeSet<(Place, Reason)> {
        let Some(&entry) = self.kernels().first() else { return BTreeSet::new() };
        let (entry, symbols) = (&self.functions[entry], self.symbols());
        let ends = entry.blocks.keys().filter(|&id| entry.blocks[id].end == End::Return);
        let may_return = Graph::of(entry).reversed().reach(ends);

        let mut panics = BTreeSet::new();
        for (id, block) in entry.blocks.iter_enumerated() {
            for (at, mention) in block.body.iter().enumerate() {
                for place in mention.symbols().filter_map(|name| self.location(&symbols, name)) {
                    let mut route = route(entry, id, at);
                    route.retain(|&block| !may_return[block]);
                    let reasons = self.reasons(&symbols, entry, &route);
                    panics.extend(reasons.into_iter().map(|reason| (place.clone(), reason)));
                }
            }
        }
        panics
    }

    /// The stack of a thread of its one kernel, in its deepest call.
    pub fn stack_bytes(&self) -> u64 {
        let symbols = self.symbols();
        self.kernels().first().map_or(0, |&entry| self.stack_from(&symbols, entry))
    }

    fn stack_from(&self, symbols: &Symbols, index: FuncId) -> u64 {
        let function = &self.functions[index];
        let callees = function.instructions().filter_map(|call| call.call()?.target.symbol());
        let callees: BTreeSet<_> = callees.filter_map(|name| symbols.function(name)).collect();
        // Recursion has been refused.
        let deepest = callees.into_iter().map(|callee| self.stack_from(symbols, callee)).max();
        function.frame().1 + deepest.unwrap_or(0)
    }

    fn variable(&self, symbols: &Symbols, name: &str) -> Option<&Variable> {
        Some(&self.variables[symbols.variable(name)?])
    }

    /// Reads a `core::panic::Location`: a file name that ends in a zero, a line and a column.
    fn location(&self, symbols: &Symbols, name: &str) -> Option<Place> {
        let location = self.variable(symbols, name).filter(|it| it.size == 24)?;
        let file = self.variable(symbols, &location.address(0)?.of)?;
        let file = file
            .bytes
            .get(..location.word(8) as usize)
            .filter(|path| path.len() as u64 + 1 == file.size && file.word(file.size - 1) == 0)?;
        let (line, column) = (location.word(16) as u32, (location.word(16) >> 32) as u32);
        Some(Place { file: String::from_utf8_lossy(file).into(), line, column })
    }

    fn reasons(
        &self,
        symbols: &Symbols,
        entry: &Function,
        route: &BTreeSet<BlockId>,
    ) -> Vec<Reason> {
        // The `context` pass starts a kernel by clearing the register for the cause.
        let register = entry.instructions().next().map(|clear| &clear.outputs);
        let steps = || route.iter().flat_map(|&block| &entry.blocks[block].body);
        let sets = steps().filter(|step| Some(&step.outputs) == register);
        let causes = sets.filter_map(|step| step.inputs.first()?.int()).filter(|&cause| cause != 0);
        let literals = steps().flat_map(Instruction::symbols).filter_map(|name| {
            let text =
                self.variable(symbols, name).filter(|it| it.size == it.bytes.len() as u64)?;
            str::from_utf8(&text.bytes).ok().filter(|text| !text.contains(char::is_control))
        });
        let known = [
            Vec::from_iter(causes.map(|cause| Reason::Cause(cause as u32))),
            Vec::from_iter(literals.map(|text| Reason::Message(text.to_owned()))),
            Vec::from_iter(route.first().map(|_| Reason::Formatted)),
        ];
        known.into_iter().find(|reasons| !reasons.is_empty()).unwrap_or_default()
    }
}

/// The blocks that hand an instruction's address on, or none if no access ever gets it. LLVM often
/// takes a location ahead of its check, and that stays when the check is dropped.
fn route(entry: &Function, block: BlockId, at: usize) -> BTreeSet<BlockId> {
    let first = entry.blocks[block].body[at].outputs.iter().map(|&reg| (block, at + 1, reg));
    let (mut pending, mut seen) = (Vec::<(BlockId, usize, Reg)>::from_iter(first), HashSet::new());
    let (mut route, mut is_used) = (BTreeSet::from([block]), false);
    'next: while let Some((id, from, reg)) = pending.pop() {
        if !seen.insert((id, from, reg)) {
            continue;
        }
        for (at, step) in entry.blocks[id].body.iter().enumerate().skip(from) {
            if step.inputs.contains(&Operand::Reg(reg)) {
                route.insert(id);
                match step.op {
                    Op::Load(_) => is_used = true,
                    Op::Store(access) => is_used |= access.space == Space::Local,
                    _ => pending.extend(step.outputs.iter().map(|&copy| (id, at + 1, copy))),
                }
            }
            if step.outputs.contains(&reg) {
                continue 'next;
            }
        }
        pending.extend(entry.blocks[id].end.targets().iter().map(|&next| (next, 0, reg)));
    }
    if is_used { route } else { BTreeSet::new() }
}
