//! Scalar promotion of a thread's own element of a `Split`, as in a loop with `*out += x`.
//!
//! LLVM keeps such an element in a register only if the loop has no check and writes nothing else.
//! Otherwise each iteration stores it, and waits for that to come back from the L2 cache. Here it
//! is loaded at its first use, since its address may be valid only there. It is stored at each exit
//! of the loop, so a panic loses nothing.

use std::collections::BTreeSet;

use dx_abi::Kind;

use crate::analysis::graph::Graph;
use crate::analysis::loops::{Loop, Loops};
use crate::analysis::pointers::{Origin, Pointers, Spaces};
use crate::ir::{
    Access, BlockId, End, Function, InstId, Instruction, Layout, Op, Operand, Reg, Space, Type,
};

/// The most words of one loop that are kept in registers. Each also takes a predicate.
const MAX_WORDS: usize = 4;

/// A word that a loop loads and stores, and that nothing else can change while the loop runs.
#[derive(Clone, Copy, PartialEq)]
struct Word {
    address: Reg,
    offset: i64,
    bits: u32,
    space: Space,
}

impl Word {
    /// What a plain access to one whole register refers to.
    fn of(function: &Function, instruction: &Instruction) -> Option<Self> {
        let (access, value) =
            match (&instruction.op, &instruction.outputs[..], &instruction.inputs[..]) {
                (Op::Load(access), &[value], _) => (access, Some(value)),
                (Op::Store(access), _, [_, value]) => (access, value.reg()),
                _ => return None,
            };
        let (address, bits) = (instruction.inputs[0].reg()?, access.ty.bits());
        let is_whole = value.is_none_or(|reg| function.registers[reg].bits() == bits);
        let is_plain = access.order.is_none() && matches!(bits, 32 | 64) && is_whole;
        is_plain.then_some(Self { address, offset: access.offset, bits, space: access.space })
    }

    fn may_overlap(self, other: Self) -> bool {
        let end = |word: Self| word.offset + i64::from(word.bits / 8);
        self.address != other.address || self.offset < end(other) && other.offset < end(self)
    }
}

pub fn run(function: &mut Function, spaces: &Spaces) {
    let Some(Loops { order, by_header }) = Loops::of(&Graph::of(function)) else { return };
    let pointers = Pointers::of(function, spaces);
    let (mut chosen, mut covered) = (Vec::new(), BTreeSet::<BlockId>::new());
    // An outer loop comes first, and stands for those inside it.
    for header in order {
        let Some(own) = by_header.get(&header).filter(|_| !covered.contains(&header)) else {
            continue;
        };
        let words = updated_words(function, &pointers, own);
        // New blocks go ahead of the header and of each exit, and none may go ahead of the entry.
        let mut targets = own.body.iter().flat_map(|&id| function.blocks[id].end.targets());
        if (1..=MAX_WORDS).contains(&words.len()) && targets.all(|&it| it != BlockId::ENTRY) {
            covered.extend(&own.body);
            chosen.push((header, own, words));
        }
    }
    let mut layout = Layout::of(function);
    for (header, own, words) in chosen {
        promote(function, header, own, &words, &mut layout);
    }
    layout.apply(function);
}

fn updated_words(function: &Function, pointers: &Pointers, own: &Loop) -> Vec<Word> {
    let Some(kernel) = &function.kernel else { return Vec::new() };
    let code = || own.body.iter().flat_map(|&id| &function.blocks[id].body);
    // Each access that may be to a buffer, with the number of that buffer's slot.
    let mut accesses = Vec::new();
    for instruction in code() {
        let Some(access) = instruction.op.access() else {
            if instruction.op.is_pure() || matches!(instruction.op, Op::Cold | Op::NoUnroll) {
                continue;
            }
            return Vec::new();
        };
        match pointers.get(&instruction.inputs[0]).map(|pointer| pointer.origin) {
            Some(Origin::Buffer(slot)) => accesses.push((slot, instruction)),
            _ if access.read_only || !matches!(access.space, Space::Global | Space::Generic) => {}
            _ => return Vec::new(),
        }
    }

    let mut words = Vec::new();
    for &(slot, load) in accesses.iter().filter(|(_, it)| matches!(it.op, Op::Load(_))) {
        let Some(word) = Word::of(function, load) else { continue };
        let is_own = matches!(
            kernel.slots[slot].kind,
            Kind::Split | Kind::Split2 | Kind::Elements | Kind::Rows | Kind::Components
        );
        let of_slot = || accesses.iter().filter(|(other, _)| *other == slot).map(|&(_, it)| it);
        let is_same = |it: &Instruction| Word::of(function, it) == Some(word);
        let is_apart = |it| Word::of(function, it).is_some_and(|other| !other.may_overlap(word));
        if is_own
            && !words.contains(&word)
            && of_slot().any(|it| matches!(it.op, Op::Store(_)) && is_same(it))
            && of_slot().all(|it| is_same(it) || is_apart(it))
            && !code().any(|it| it.outputs.contains(&word.address))
        {
            words.push(word);
        }
    }
    words
}

/// The registers that stand for a word.
struct Cache {
    word: Word,
    value: Reg,
    is_filled: Reg,
}

impl Cache {
    fn fill(&self, value: Operand) -> [Instruction; 2] {
        let filled = Instruction::mov(Type::Pred, self.is_filled, Operand::Int(-1));
        [Instruction::mov(Type::of_bits(self.word.bits), self.value, value), filled]
    }

    /// Adds the blocks that store the word if it has been used, and then go on to `next`. Returns
    /// the first.
    fn write_back(&self, function: &mut Function, next: BlockId) -> BlockId {
        let Word { address, offset, bits, space } = self.word;
        let op = Op::Store(Access::plain(space, Type::of_bits(bits), offset));
        let store = Instruction::new(op, [], [address.into(), self.value.into()]);
        let store = function.add_block([store], End::Jump(next));
        function.add_block([], End::Branch(self.is_filled, [store, next]))
    }
}

fn promote(
    function: &mut Function,
    header: BlockId,
    own: &Loop,
    words: &[Word],
    layout: &mut Layout,
) {
    let (mut caches, mut clear) = (Vec::new(), Vec::new());
    for &word in words {
        let ty = Type::of_bits(word.bits);
        // OpenCL C may not read a variable that was never written.
        let [value, is_filled] = [ty, Type::Pred]
            .map(|ty| function.compute(Op::Mov(ty), ty, [Operand::Int(0)], &mut clear));
        caches.push(Cache { word, value, is_filled });
    }
    let outside = Vec::from_iter(function.blocks.keys().filter(|id| !own.body.contains(id)));
    let preheader = function.add_block(clear, End::Jump(header));
    outside.into_iter().for_each(|id| function.blocks[id].end.redirect(header, preheader));
    layout.place_before(header, preheader);

    let targets = own.body.iter().flat_map(|&id| function.blocks[id].end.targets()).copied();
    for exit in BTreeSet::from_iter(targets.filter(|target| !own.body.contains(target))) {
        let first_new = function.blocks.next_key();
        let start = caches.iter().fold(exit, |next, cache| cache.write_back(function, next));
        own.body.iter().for_each(|&id| function.blocks[id].end.redirect(exit, start));
        for block in function.blocks.keys().rev().take_while(|&block| block >= first_new) {
            layout.place_before(exit, block);
        }
    }
    own.body.iter().for_each(|&block| replace_accesses(function, block, &caches, layout));
}

fn replace_accesses(
    function: &mut Function,
    block: BlockId,
    caches: &[Cache],
    layout: &mut Layout,
) {
    // The block is split from its end, which leaves the earlier positions as they are.
    for position in (0..function.blocks[block].body.len()).rev().map(InstId::from) {
        let access = function.blocks[block][position].clone();
        let word = Word::of(function, &access);
        let Some(cache) = caches.iter().find(|it| Some(it.word) == word) else { continue };
        let Some(&output) = access.outputs.first() else {
            function.blocks[block].replace(position, cache.fill(access.inputs[1].clone()));
            continue;
        };
        let rest = function.split_block(block, position);
        let copy = Instruction::mov(function.registers[output], output, cache.value);
        function.blocks[rest].body[0] = copy.at(access.loc);
        let load = Vec::from_iter([access].into_iter().chain(cache.fill(output.into())));
        let load = function.add_block(load, End::Jump(rest));
        function.blocks[block].end = End::Branch(cache.is_filled, [rest, load]);
        layout.place_after(block, rest);
        layout.place_after(block, load);
    }
}
