//! The vectoriser: a second copy of a split kernel, which runs a SIMD group of threads in lockstep
//! on vector registers.
//!
//! It has no masks. Where the threads would diverge, or one would panic, the group saves its
//! registers and each thread continues from that very instruction in the scalar copy. The threads
//! may reconverge at a barrier.
//!
//! The function then starts with a `Switch` over its three [`Routine`]s. They share no block, but
//! one set of registers, so that an analysis of the function follows values between them.

mod guards;
mod handover;
mod lockstep;
mod widen;

use std::collections::{BTreeMap, BTreeSet};

use super::split_at_barriers::Resumable;
use crate::analysis::graph::{Graph, can_return};
use crate::analysis::lanes::{Lanes, uses_thread_state};
use crate::analysis::liveness::Live;
use crate::analysis::loops::{Loop, Loops};
use crate::ir::{BlockId, End, Function, InstId, Instruction, Reg, TiVec, Type};

/// The copy may add about two seconds to PoCL's build. A plain instruction costs 1.
const BUDGET: usize = 7000;
const LANE_BY_LANE_COST: usize = 25;
const EXIT_COST: usize = 40;
const BARRIER_COST: usize = 80;
/// Every thread of a group needs a stack frame at once.
const MAX_FRAME_BYTES: u64 = 16 << 10;

/// The `resume` of a thread that takes over from its group. `opencl/scheduler.cl` has it too.
const HANDOVER: i64 = 1;

/// The targets of the `Switch` at a vectorised function's entry, in order.
#[derive(Clone, Copy, PartialEq)]
pub enum Routine {
    /// Runs one thread to its next suspension.
    Thread,
    /// Runs a whole group to its next suspension, or until it diverges and sets its `wait` to
    /// `Diverged`.
    Lockstep,
    /// Takes one thread, at a barrier, back into its group. It runs for each lane in turn, and sets
    /// the group's `wait` to `Diverged` if the thread does not fit in.
    Rejoin,
}

pub struct Simd {
    /// The registers that have an element for each lane.
    pub vectors: BTreeSet<Reg>,
    /// The group's own `resume` and `wait`.
    pub resume: Reg,
    pub wait: Reg,
    /// The rest of the group's state.
    pub state: BTreeSet<Reg>,
}

/// Whether a kernel is small enough to try vectorising it.
pub fn may_vectorise(function: &Function) -> bool {
    function.instructions().count() <= BUDGET && function.frame().size <= MAX_FRAME_BYTES
}

/// Returns `None`, and leaves the function as it was, if it is too large or if its threads would
/// diverge at once.
pub fn run(function: &mut Function, split: &Resumable) -> Option<Simd> {
    if !may_vectorise(function)
        || function.blocks[split.start].body.iter().any(|it| uses_thread_state(function, it))
        || !function.used_registers().into_iter().all(|reg| function.is_selectable(reg))
    {
        return None;
    }
    let scalar = split.joined(function);
    let (graph, returns) = (Graph::of(&scalar), can_return(&scalar));
    let mut order = graph.reverse_postorder(BlockId::ENTRY);
    order.retain(|&block| returns[block]);
    let mut vectoriser = Vectoriser {
        lanes: Lanes::of(&scalar, &order, split.control.word),
        live: Live::of(&scalar),
        loops: innermost(split, &graph),
        returns,
        scalar: &scalar,
        split,
        function: function.clone(),
        code: Vec::new(),
        current: BlockId::ENTRY,
        own: BTreeMap::new(),
        saved: BTreeMap::new(),
        vectors: BTreeSet::new(),
        exits: Vec::new(),
        cost: 0,
    };
    let lockstep = vectoriser.lockstep()?;
    let rejoin = vectoriser.rejoin();
    let thread = vectoriser.hand_over();
    let [resume, wait] = [split.control.resume, split.control.wait].map(|reg| vectoriser.own(reg));
    let state = vectoriser.kept().into_iter().map(|(_, field)| field).collect();

    *function = vectoriser.function;
    let routine = function.add_register(Type::B32);
    function.blocks[BlockId::ENTRY].body.clear();
    function.blocks[BlockId::ENTRY].end = End::Switch(routine, vec![thread, lockstep, rejoin]);
    function.simplify_cfg();
    Some(Simd { vectors: vectoriser.vectors, resume, wait, state })
}

/// The point just before an instruction or a terminator of the scalar copy.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    block: BlockId,
    index: InstId,
}

struct Vectoriser<'a> {
    /// The scalar copy, with its suspensions joined. The analyses below describe it.
    scalar: &'a Function,
    split: &'a Resumable,
    lanes: Lanes,
    live: Live,
    /// For each block, whether a thread may still end from there without a panic.
    returns: TiVec<BlockId, bool>,
    /// By their headers, the innermost loops that have no suspension.
    loops: BTreeMap<BlockId, Loop>,

    /// The result, which starts as the scalar copy.
    function: Function,
    /// The block that is being written, and its instructions so far.
    current: BlockId,
    code: Vec<Instruction>,
    /// The group's counterpart of each register. That of a linear one holds the first lane's value.
    own: BTreeMap<Reg, Reg>,
    /// Where the group leaves a register that is live at an exit, and is no part of a thread's
    /// state.
    saved: BTreeMap<Reg, Reg>,
    vectors: BTreeSet<Reg>,
    /// The points at which the threads may continue in the scalar copy.
    exits: Vec<Point>,
    /// The estimated build time so far, in the units of [`BUDGET`].
    cost: usize,
}

impl Vectoriser<'_> {
    fn width(&self, reg: Reg) -> Type {
        self.function.registers[reg]
    }

    /// A new register for the group's value of `reg`.
    fn counterpart(&mut self, reg: Reg) -> Reg {
        let new = self.function.add_register(self.width(reg));
        if self.lanes.varies(reg) {
            self.vectors.insert(new);
        }
        new
    }

    fn own(&mut self, reg: Reg) -> Reg {
        if !self.own.contains_key(&reg) {
            let new = self.counterpart(reg);
            self.own.insert(reg, new);
        }
        self.own[&reg]
    }

    /// Each register that a thread takes over, with the part of the group's state that holds it.
    fn kept(&mut self) -> Vec<(Reg, Reg)> {
        let mut kept = Vec::from_iter(self.split.state.iter().map(|&reg| (reg, self.own(reg))));
        kept.extend(self.saved.iter().map(|(&reg, &field)| (reg, field)));
        kept
    }

    fn empty_block(&mut self) -> BlockId {
        self.function.add_block([], End::Return)
    }

    /// Starts writing a new block.
    fn begin(&mut self) -> BlockId {
        self.current = self.empty_block();
        self.current
    }

    /// Ends the block that is being written.
    fn end(&mut self, end: End) {
        let block = &mut self.function.blocks[self.current];
        (block.body, block.end) = (std::mem::take(&mut self.code), end);
    }

    /// Ends it with a branch to `otherwise`, and goes on writing where `condition` holds.
    fn go_on_if(&mut self, condition: Reg, otherwise: BlockId) {
        let next = self.empty_block();
        self.end(End::Branch(condition, [next, otherwise]));
        self.current = next;
    }
}

fn innermost(split: &Resumable, graph: &Graph) -> BTreeMap<BlockId, Loop> {
    let mut loops = Loops::of(graph).map(|loops| loops.by_header).unwrap_or_default();
    let headers: BTreeSet<_> = loops.keys().copied().collect();
    loops.retain(|_, own| {
        own.body.intersection(&headers).count() == 1
            && !split.suspensions.iter().any(|suspension| own.body.contains(&suspension.block))
    });
    loops
}
