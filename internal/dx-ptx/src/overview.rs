//! What `cargo dx inspect` tells of a kernel: where it can panic, and how much stack it takes.

use std::collections::{BTreeSet, HashSet};
use std::mem::offset_of;

use dx_abi::{Fault, Header};

use crate::analysis::graph::can_return;
use crate::ir::{
    BlockId, FuncId, Function, InstId, Instruction, Module, Op, Operand, Reg, Space, Symbols,
    Variable,
};

/// A location in the Rust source, as a panic reports it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Location {
    /// The path that rustc was given.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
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
    pub fn panics(&self) -> BTreeSet<(Location, Reason)> {
        let Some(&entry) = self.kernels().first() else { return BTreeSet::new() };
        let entry = &self.functions[entry];
        let symbols = self.symbols();
        let may_return = can_return(entry);
        let carriers = cause_registers(entry);

        let mut panics = BTreeSet::new();
        for (id, block) in entry.blocks.iter_enumerated() {
            for (at, mention) in block.instructions() {
                for location in mention.symbols().filter_map(|name| self.location(&symbols, name)) {
                    let mut route = route(entry, id, at);
                    route.retain(|&block| !may_return[block]);
                    let reasons = self.reasons(&symbols, entry, &carriers, &route);
                    panics.extend(reasons.into_iter().map(|reason| (location.clone(), reason)));
                }
            }
        }
        panics
    }

    /// The bytes of stack that a thread of its one kernel takes in its deepest call.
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
        function.frame().size + deepest.unwrap_or(0)
    }

    fn variable(&self, symbols: &Symbols, name: &str) -> Option<&Variable> {
        Some(&self.variables[symbols.variable(name)?])
    }

    /// Reads a `core::panic::Location`: a file name that ends in a zero, a line and a column.
    fn location(&self, symbols: &Symbols, name: &str) -> Option<Location> {
        let location = self.variable(symbols, name).filter(|it| it.size == 24)?;
        let file = self.variable(symbols, &location.address(0)?.of)?;
        let file = file
            .bytes
            .get(..location.word(8) as usize)
            .filter(|path| path.len() as u64 + 1 == file.size && file.word(file.size - 1) == 0)?;
        let (line, column) = (location.word(16) as u32, (location.word(16) >> 32) as u32);
        Some(Location { file: String::from_utf8_lossy(file).into(), line, column })
    }

    /// What a panic says, as far as the blocks that carry its location show it: the causes that
    /// they set, or failing that the literals that they mention.
    fn reasons(
        &self,
        symbols: &Symbols,
        entry: &Function,
        carriers: &HashSet<Reg>,
        route: &BTreeSet<BlockId>,
    ) -> Vec<Reason> {
        let steps = || route.iter().flat_map(|&block| &entry.blocks[block].body);
        let sets = steps().filter(|step| step.outputs.iter().any(|reg| carriers.contains(reg)));
        let causes = sets.filter_map(|step| step.inputs.first()?.int()).filter(|&cause| cause != 0);
        let literals = steps().flat_map(Instruction::symbols).filter_map(|name| {
            let text =
                self.variable(symbols, name).filter(|it| it.size == it.bytes.len() as u64)?;
            str::from_utf8(&text.bytes).ok().filter(|text| !text.contains(char::is_control))
        });
        let causes = Vec::from_iter(causes.map(|cause| Reason::Cause(cause as u32)));
        let messages = Vec::from_iter(literals.map(|text| Reason::Message(text.to_owned())));
        if !causes.is_empty() {
            causes
        } else if !messages.is_empty() || route.is_empty() {
            messages
        } else {
            vec![Reason::Formatted]
        }
    }
}

/// The registers that carry a panic's cause to its store into the fault record.
fn cause_registers(entry: &Function) -> HashSet<Reg> {
    let mut records = HashSet::new();
    for instruction in entry.instructions() {
        if let Op::Load(access) = instruction.op
            && (access.space, access.offset) == (Space::Param, offset_of!(Header, fault) as i64)
        {
            records.extend(instruction.outputs.iter().copied());
        }
    }
    let mut pending = Vec::new();
    for instruction in entry.instructions() {
        if let Op::Store(access) = instruction.op
            && let [Operand::Reg(address), Operand::Reg(value)] = instruction.inputs[..]
            && records.contains(&address)
            && access.offset == offset_of!(Fault, cause) as i64
        {
            pending.push(value);
        }
    }
    let mut carriers = HashSet::new();
    while let Some(reg) = pending.pop() {
        if carriers.insert(reg) {
            let writers = entry.instructions().filter(|writer| writer.outputs.contains(&reg));
            pending.extend(writers.flat_map(Instruction::reads));
        }
    }
    carriers
}

/// The blocks that pass on the address that the instruction at `position` takes. There are none if
/// no access ever gets it: LLVM often takes a location ahead of its check, and that instruction
/// stays when the check is removed.
fn route(entry: &Function, block: BlockId, position: InstId) -> BTreeSet<BlockId> {
    // Each is a register that holds the address, from this position of this block on.
    let outputs = entry.blocks[block][position].outputs.iter();
    let mut pending: Vec<(BlockId, InstId, Reg)> =
        outputs.map(|&reg| (block, position + 1, reg)).collect();
    let mut seen = HashSet::new();
    let mut route = BTreeSet::from([block]);
    let mut is_used = false;
    'pending: while let Some((id, from, reg)) = pending.pop() {
        if !seen.insert((id, from, reg)) {
            continue;
        }
        for (position, step) in entry.blocks[id].instructions().skip(from.into()) {
            if step.inputs.contains(&Operand::Reg(reg)) {
                route.insert(id);
                match step.op {
                    Op::Load(_) => is_used = true,
                    Op::Store(access) => is_used |= access.space == Space::Local,
                    _ => pending.extend(step.outputs.iter().map(|&copy| (id, position + 1, copy))),
                }
            }
            if step.outputs.contains(&reg) {
                continue 'pending;
            }
        }
        let successors = entry.blocks[id].end.targets().iter();
        pending.extend(successors.map(|&next| (next, InstId::FIRST, reg)));
    }
    if is_used { route } else { BTreeSet::new() }
}
