//! Overlaps the loads of an unrolled loop that has a check that must stay, such as a gather's.
//!
//! The driver's compiler moves no load above a bounds check, so each copy of the body would wait
//! for its own. Such a loop gets a second version, in which an iteration has three parts:
//!
//! 1. One test of the checks that depend on no load, and that the next loads are inside their
//!    slices.
//! 2. The loads from a `&[T]` that the other checks need, and one test of those checks. A check
//!    under an `if` also passes where that is not taken.
//! 3. The body, without those checks. The driver's compiler moves no load above a branch either, so
//!    the loads from a `&[T]` that follow one come first.
//!
//! The first two change nothing, so a thread that fails either runs the iteration in the original
//! loop. A panic therefore has its own line, and the stores before it still happen.
//!
//! A loop that walks its slices in short steps gets a third version, which does two iterations at
//! once. Otherwise the rest of a cache sector may be gone by the time that it is needed.

mod ahead;

use super::straight_loop::{Link, SECTOR_BYTES, Writer, chain};
use crate::analysis::graph::Graph;
use crate::analysis::loops::{Loop, Loops};
use crate::analysis::pointers::{Pointers, Spaces};
use crate::ir::{Block, BlockId, End, Function, Instruction};
use ahead::{Ahead, Known};

/// The most instructions of a loop that get a new version, without and with those in its arms.
const MAX_INSTRUCTIONS: usize = 320;
const MAX_ALL_INSTRUCTIONS: usize = 800;
/// The size of the largest loop that gets a version for two iterations.
const MAX_DOUBLED_INSTRUCTIONS: usize = 96;
/// The most loops that get new versions. Each multiplies its code, and the time to build it.
const MAX_LOOPS: usize = 16;

pub fn run(function: &mut Function, spaces: &Spaces) {
    let Some(Loops { by_header, .. }) = Loops::of(&Graph::of(function)) else { return };
    let pointers = Pointers::of(function, spaces);
    let size =
        |own: &Loop| own.body.iter().map(|&id| function.blocks[id].body.len()).sum::<usize>();
    let small = by_header.iter().filter(|(_, own)| size(own) <= MAX_ALL_INSTRUCTIONS);
    let chains =
        small.filter_map(|(&header, own)| Some((own, size(own), chain(function, header, own)?)));
    let mut changed: Vec<&Loop> = Vec::new();
    for (own, size, chain) in Vec::from_iter(chains) {
        let registers = function.registers.len();
        let is_stale = changed.iter().any(|other| !other.body.is_disjoint(&own.body));
        if changed.len() < MAX_LOOPS
            && !is_stale
            && add_versions(function, &pointers, own, &chain, size)
        {
            changed.push(own);
        } else {
            function.registers.truncate(registers);
        }
    }
    function.simplify_cfg();
}

/// Adds the versions of one loop that pay, and returns whether there are any.
fn add_versions(
    function: &mut Function,
    pointers: &Pointers,
    own: &Loop,
    chain: &[Link],
    size: usize,
) -> bool {
    let in_links: usize = chain.iter().map(|link| function.blocks[link.block].body.len()).sum();
    if in_links > MAX_INSTRUCTIONS {
        return false;
    }
    let Some(once) = Ahead::of(function, pointers, chain) else { return false };
    let outside = Vec::from_iter(function.blocks.keys().filter(|id| !own.body.contains(id)));
    let header = chain[0].block;
    let mut start = once.add_version(function, chain, header);

    let doubled = [chain, chain].concat();
    if size <= MAX_DOUBLED_INSTRUCTIONS
        && let Some(twice) = Ahead::of(function, pointers, &doubled)
        && twice.exits.contains_key(&(chain.len() - 1, chain[chain.len() - 1].block))
        && twice.walks.len() == once.walks.len()
        && twice.walks.iter().any(|walk| walk.high - walk.low <= SECTOR_BYTES)
    {
        start = twice.add_version(function, &doubled, start);
    }
    for id in outside {
        function.blocks[id].end.redirect(header, start);
    }
    true
}

impl Ahead {
    /// Returns the start of a new loop, which a thread that fails a test leaves for `fallback`.
    fn add_version(&self, function: &mut Function, chain: &[Link], fallback: BlockId) -> BlockId {
        let start = function.blocks.next_key();
        for known in [Known::AtOnce, Known::AfterLoads] {
            let part = self.code.iter().filter(|early| early.known == known);
            let code = Vec::from_iter(part.map(|early| early.instruction.clone()));
            let mut writer = Writer { function, code };
            // The loads need nothing else of their part, and a stable sort puts them first.
            writer.code.sort_by_key(Instruction::can_speculate);
            let exits = self.exits.values().filter(|exit| exit.known == known);
            let mut tests = Vec::from_iter(exits.map(|exit| exit.passes(&mut writer)));
            if known == Known::AtOnce {
                tests.extend(self.walks.iter().flat_map(|walk| writer.tests(walk)));
            }
            writer.finish(tests, fallback);
        }
        self.add_body(function, chain, start);
        start
    }

    /// Adds a copy of the chain that takes what is known from the new registers.
    fn add_body(&self, function: &mut Function, chain: &[Link], start: BlockId) {
        let hoisted = self.code.iter().filter(|early| early.known == Known::AfterChecks);
        let mut body = Vec::from_iter(hoisted.map(|early| early.instruction.clone()));
        let mut early = self.code.iter().filter(|early| early.position.is_some()).peekable();
        let mut positions = 0..;
        for (number, Link { block, arms }) in chain.iter().enumerate() {
            let Block { body: original, end } = function.blocks[*block].clone();
            for (instruction, position) in original.into_iter().zip(&mut positions) {
                let Some(done) = early.next_if(|early| early.position == Some(position)) else {
                    body.push(instruction);
                    continue;
                };
                for (&old, &new) in instruction.outputs.iter().zip(&done.instruction.outputs) {
                    let copy = Instruction::mov(function.registers[old], old, new);
                    body.push(copy.at(instruction.loc));
                }
            }
            let copy = function.add_block(std::mem::take(&mut body), end);
            let mut copies = function.copy_blocks(arms);
            for (arm, &copy) in &copies {
                if let Some(exit) = self.exits.get(&(number, *arm)) {
                    function.blocks[copy].end = End::Jump(exit.stays_at);
                }
            }
            let (old_next, next) = match chain.get(number + 1) {
                Some(link) => (link.block, function.blocks.next_key()),
                None => (chain[0].block, start),
            };
            let copied = Vec::from_iter(copies.values().copied().chain([copy]));
            copies.insert(old_next, next);
            for id in copied {
                for target in function.blocks[id].end.targets_mut() {
                    *target = *copies.get(target).unwrap_or(target);
                }
            }
            if self.exits.contains_key(&(number, *block)) {
                function.blocks[copy].end = End::Jump(next);
            }
        }
    }
}
