//! Turns a kernel into a coroutine, which returns at each barrier and warp collective.
//!
//! The thread says in its *control* registers what it waits for and where it resumes. Those, and
//! the registers that are live across a return, are its *state*, which a scheduler keeps for it.

use std::collections::BTreeSet;

use crate::analysis::liveness;
use crate::ir::{BlockId, End, Function, Instruction, IntOp, Op, Operand, Reg, Special, Type};
use crate::passes::launch::vote_on_guards;

/// What a thread or a SIMD group waits for. `opencl/scheduler.cl` has the same numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    Done,
    Barrier,
    WarpBarrier,
    Ballot,
    Shuffle,
    ActiveLanes,
    /// The threads of a SIMD group have diverged, and each has its own state.
    Diverged,
}

/// The registers through which a thread and its scheduler talk. All have 32 bits.
#[derive(Clone, Copy)]
pub struct Control {
    /// The number of a [`Suspension`], or zero at the start.
    pub resume: Reg,
    /// A [`Wait`].
    pub wait: Reg,
    /// The lanes of a warp collective.
    pub mask: Reg,
    /// What the thread gives to a warp collective, and then what it gets.
    pub word: Reg,
    /// The lane that a shuffle reads.
    pub from: Reg,
}

/// A suspension point, at which the coroutine returns.
pub struct Suspension {
    pub wait: Wait,
    pub number: i64,
    /// The block that returns.
    pub block: BlockId,
    pub resumes_at: BlockId,
}

pub struct Resumable {
    pub control: Control,
    /// The rest of the state.
    pub state: BTreeSet<Reg>,
    /// The kernel's own first block.
    pub start: BlockId,
    pub suspensions: Vec<Suspension>,
}

impl Resumable {
    /// The function with jumps in place of its suspensions, for the analyses that follow a thread.
    pub fn joined(&self, function: &Function) -> Function {
        let mut joined = function.clone();
        joined.blocks[BlockId::ENTRY].end = End::Jump(self.start);
        for suspension in &self.suspensions {
            joined.blocks[suspension.block].end = End::Jump(suspension.resumes_at);
        }
        joined
    }
}

/// The value of `resume` for the suspension or exit with this index. The numbers are too far apart
/// for a jump table, whose indirect jump a processor may not predict.
pub fn resume_number(index: usize) -> i64 {
    (index as i64 + 1) * 101
}

pub fn run(function: &mut Function) -> Resumable {
    vote_on_guards::take_checked_copies(function);
    function.split_after(Op::is_collective);
    function.prepend_entry();
    let start = BlockId::ENTRY + 1;
    let is_live_across = liveness::across_collectives(function);
    let state = is_live_across.keys().filter(|&reg| is_live_across[reg]).collect();
    let [resume, wait, mask, word, from] = [(); 5].map(|()| function.add_register(Type::B32));
    let control = Control { resume, wait, mask, word, from };

    let mut suspensions = Vec::new();
    for block in function.blocks.keys() {
        let Some(collective) = function.blocks[block].body.pop_if(|last| last.op.is_collective())
        else {
            continue;
        };
        let number = resume_number(suspensions.len());
        let (wait, mut code) = request(function, control, &collective);
        code.push(Instruction::set(resume, number));
        function.blocks[block].body.extend(code);
        let next = std::mem::replace(&mut function.blocks[block].end, End::Return);
        let resumes_at = match collective.outputs.first() {
            Some(&result) => function.add_block([Instruction::mov(Type::B32, result, word)], next),
            None => next.targets()[0],
        };
        suspensions.push(Suspension { wait, number, block, resumes_at });
    }

    let cases = Vec::from_iter(suspensions.iter().map(|it| (it.number, it.resumes_at)));
    function.blocks[BlockId::ENTRY].end = End::Jump(function.add_dispatch(resume, &cases, start));
    // Any return but a suspension ends the thread.
    function.blocks[BlockId::ENTRY].body.push(Instruction::set(wait, Wait::Done as i64));
    Resumable { control, state, start, suspensions }
}

/// The code that asks the scheduler for a collective. It starts by setting `wait`.
fn request(
    function: &mut Function,
    control: Control,
    collective: &Instruction,
) -> (Wait, Vec<Instruction>) {
    let wait = match collective.op {
        Op::WarpBarrier => Wait::WarpBarrier,
        Op::Ballot => Wait::Ballot,
        Op::Shuffle | Op::Butterfly => Wait::Shuffle,
        Op::ActiveLanes => Wait::ActiveLanes,
        _ => Wait::Barrier,
    };
    let mut code = vec![Instruction::set(control.wait, wait as i64)];
    let input = |i: usize| collective.inputs[i].clone();
    if let Some(mask) = collective.inputs.last() {
        code.push(Instruction::mov(Type::B32, control.mask, mask.clone()));
    }
    if wait == Wait::Ballot {
        let inputs = [Operand::Int(1), Operand::Int(0), input(0)];
        code.push(Instruction::new(Op::Select(Type::B32), [control.word], inputs));
    }
    if wait == Wait::Shuffle {
        code.push(Instruction::mov(Type::B32, control.word, input(0)));
        let source = source_lane(function, collective, &mut code);
        code.push(Instruction::mov(Type::B32, control.from, source));
    }
    (wait, code)
}

/// The lane that a shuffle or a butterfly shuffle reads.
pub fn source_lane(
    function: &mut Function,
    shuffle: &Instruction,
    code: &mut Vec<Instruction>,
) -> Operand {
    let given = shuffle.inputs[1].clone();
    if shuffle.op != Op::Butterfly {
        return given;
    }
    let lane =
        function.compute(Op::Mov(Type::B32), Type::B32, [Operand::Special(Special::Lane)], code);
    function.compute(Op::Int(IntOp::Xor, Type::B32), Type::B32, [lane.into(), given], code).into()
}
