//! Barriers and warp collectives: the device's own, or points at which a thread is suspended.

use super::Target;
use super::body::Body;
use crate::ir::{BlockId, Instruction, Op, Type};

/// Two `Post`s of `state_machine.cl`.
pub const EXCHANGE_BYTES: usize = 24;

/// The `case` of a point at which to resume. The numbers are too far apart for a jump table, whose
/// indirect jump a processor may not predict.
pub fn resume_number(point: impl Into<usize>) -> usize {
    (point.into() + 1) * 101
}

impl Body<'_> {
    pub(super) fn native_collective(&self, instruction: &Instruction) -> Option<String> {
        let word = |i: usize| self.value(&instruction.inputs[i], Type::B32);
        let result = || self.register(instruction.outputs[0]);
        let (ptx, outputs, inputs) = match instruction.op {
            Op::Barrier { aligned } if aligned || self.program.target != Target::Nvidia => {
                return Some("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);".to_owned());
            }
            _ if self.program.target != Target::Nvidia => return None,
            Op::Barrier { .. } => ("barrier.sync 0;", None, vec![]),
            Op::WarpBarrier => ("bar.warp.sync %0;", None, vec![word(0)]),
            Op::Shuffle => (
                "shfl.sync.idx.b32 %0, %1, %2, 31, %3;",
                Some(result()),
                vec![word(0), word(1), word(2)],
            ),
            Op::Butterfly => (
                "shfl.sync.bfly.b32 %0, %1, %2, 31, %3;",
                Some(result()),
                vec![word(0), word(1), word(2)],
            ),
            Op::Ballot => (
                "{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }",
                Some(result()),
                vec![format!("(uint){}", self.value(&instruction.inputs[0], Type::Pred)), word(1)],
            ),
            Op::ActiveLanes => ("activemask.b32 %0;", Some(result()), vec![]),
            _ => return None,
        };
        let outputs = outputs.map_or(String::new(), |output| format!("\"=r\"({output})"));
        let inputs: Vec<_> = inputs.iter().map(|input| format!("\"r\"({input})")).collect();
        Some(format!("asm volatile(\"{ptx}\" : {outputs} : {} : \"memory\");", inputs.join(", ")))
    }

    /// Returns to the scheduler, with the operands of the collective that ends `block` in the
    /// `State`.
    pub(super) fn suspend(&self, instruction: &Instruction, block: BlockId) -> String {
        let (wait, fields): (_, &[_]) = match instruction.op {
            Op::WarpBarrier => ("DX_SYNC", &[("mask", Type::B32)]),
            Op::Ballot => ("DX_BALLOT", &[("word", Type::Pred), ("mask", Type::B32)]),
            Op::Shuffle | Op::Butterfly => {
                ("DX_SHUFFLE", &[("word", Type::B32), ("from", Type::B32), ("mask", Type::B32)])
            }
            Op::ActiveLanes => ("DX_ACTIVE", &[]),
            _ => ("DX_BARRIER", &[]),
        };
        let saves = fields
            .iter()
            .zip(&instruction.inputs)
            .map(|((field, ty), input)| format!("state->{field} = {}; ", self.value(input, *ty)));
        let flip =
            if instruction.op == Op::Butterfly { "state->from ^= ids->number; " } else { "" };
        format!(
            "{}{flip}state->wait = {wait}; state->resume = {}; return;",
            saves.collect::<String>(),
            resume_number(block)
        )
    }

    /// The jump to where the thread left off.
    pub(super) fn resumptions(&self) -> Vec<String> {
        let mut lines = vec!["switch (state->resume) {".to_owned()];
        for (id, block) in self.function.blocks.iter_enumerated() {
            if let Some(collective) = block.final_collective() {
                let result = collective
                    .outputs
                    .first()
                    .map(|&reg| self.assign(reg, Type::B32, "state->word") + " ");
                lines.push(format!(
                    "case {}: {}goto b{};",
                    resume_number(id),
                    result.unwrap_or_default(),
                    block.end.targets()[0]
                ));
            }
        }
        lines.push("}".to_owned());
        lines
    }
}
