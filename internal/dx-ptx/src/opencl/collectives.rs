//! Barriers, votes and warp collectives, in a kernel with native barriers.

use super::Target;
use super::body::Body;
use crate::ir::{Instruction, Op, Type, Voters};

impl Body<'_> {
    pub(super) fn collective(&self, instruction: &Instruction) -> Option<String> {
        match (self.program.target, &instruction.op) {
            (Target::Nvidia, op) if *op != (Op::Barrier { aligned: true }) => {
                self.inline_collective(instruction)
            }
            _ => self.team_collective(instruction),
        }
    }

    /// `team.cl` defines these, for a kernel that `linearise_barriers` has prepared.
    fn team_collective(&self, instruction: &Instruction) -> Option<String> {
        let input = |i: usize, ty| self.value(&instruction.inputs[i], ty);
        let (ty, value) = match instruction.op {
            Op::Barrier { .. } => return Some("DX_BLOCK_BARRIER;".to_owned()),
            Op::WarpBarrier => return Some("DX_WARP_BARRIER;".to_owned()),
            Op::Vote(Voters::Block) => {
                (Type::Pred, format!("dx_any_in_block(team, {})", input(0, Type::Pred)))
            }
            Op::Vote(Voters::Team) => {
                (Type::Pred, format!("dx_any_in_team(team, {})", input(0, Type::Pred)))
            }
            Op::Ballot => (Type::B32, format!("dx_ballot(ids, team, {})", input(0, Type::Pred))),
            Op::Shuffle => (
                Type::B32,
                format!("dx_shuffle(ids, team, {}, {})", input(0, Type::B32), input(1, Type::B32)),
            ),
            _ => return None,
        };
        Some(self.assign(instruction.outputs[0], ty, &value))
    }

    /// The collective as inline PTX, for NVIDIA's driver.
    fn inline_collective(&self, instruction: &Instruction) -> Option<String> {
        let word = |i: usize| self.value(&instruction.inputs[i], Type::B32);
        let result = || self.register(instruction.outputs[0]);
        let (ptx, outputs, inputs) = match instruction.op {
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
            Op::Vote(Voters::Block) => return Some(self.inline_vote(instruction)),
            Op::ActiveLanes => ("activemask.b32 %0;", Some(result()), vec![]),
            _ => return None,
        };
        let outputs = outputs.map_or(String::new(), |output| format!("\"=r\"({output})"));
        let inputs: Vec<_> = inputs.iter().map(|input| format!("\"r\"({input})")).collect();
        Some(format!("asm volatile(\"{ptx}\" : {outputs} : {} : \"memory\");", inputs.join(", ")))
    }

    /// Inline PTX takes no predicates, so the vote passes through words.
    fn inline_vote(&self, vote: &Instruction) -> String {
        const PTX: &str = "{ .reg .pred p; setp.ne.u32 p, %0, 0; barrier.red.or.pred p, 0, p; \
                           selp.u32 %0, 1, 0, p; }";
        let own = self.value(&vote.inputs[0], Type::Pred);
        let result = self.assign(vote.outputs[0], Type::Pred, "voted != 0");
        format!(
            r#"{{ uint voted = {own}; asm volatile("{PTX}" : "+r"(voted) : : "memory"); {result} }}"#
        )
    }
}
