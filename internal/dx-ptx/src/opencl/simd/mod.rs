//! The vectoriser: a second copy of a kernel for work-item loops, which runs a SIMD group of
//! threads in lockstep on vectors.
//!
//! It has no masks. Where the threads would diverge, or one would panic, the group saves its
//! registers and each thread continues from that very instruction in the scalar copy. The threads
//! may reconverge at a barrier. In the OpenCL C, a group's saved state is a `Gang`, as in ISPC.

mod guards;
mod handover;
mod record;
mod vector;

use std::collections::{BTreeMap, BTreeSet};

use super::body::{Body, Point};
use super::collectives::resume_number;
use super::operands::c_type;
use crate::analysis::graph::{Graph, can_return};
use crate::analysis::lanes::{Lanes, uses_thread_state};
use crate::analysis::liveness::Live;
use crate::analysis::loops::{Loop, Loops};
use crate::error::Result;
use crate::ir::{
    BlockId, End, Function, InstId, Instruction, Op, Operand, Reg, Space, TiSlice, Type, ti_vec,
};

/// The copy may add about two seconds to PoCL's build. A plain statement costs 1.
const BUDGET: usize = 7000;
const LANE_BY_LANE_COST: usize = 25;
const EXIT_COST: usize = 40;
const BARRIER_COST: usize = 80;
/// Every thread of a group needs a stack frame at once.
const MAX_FRAME_BYTES: u64 = 16 << 10;

/// Whether a kernel is small enough to try vectorising it.
pub fn may_vectorise(function: &Function) -> bool {
    function.instructions().count() <= BUDGET && function.frame().size <= MAX_FRAME_BYTES
}

pub struct Vectoriser<'a> {
    /// The body of the C function `lockstep`, which returns whether the group is still converged.
    pub text: String,
    /// The points at which the threads may continue in the scalar copy.
    exits: Vec<Point>,
    /// The registers that are live at those points, apart from those that are in a `State` anyway.
    saved: BTreeSet<Reg>,
    /// The estimated build time so far, in the units of [`BUDGET`].
    cost: usize,
    lanes: Lanes,
    live: Live,
    /// By their headers, the innermost loops that have no barrier or warp collective.
    loops: BTreeMap<BlockId, Loop>,
    /// The scalar copy.
    scalar: &'a Body<'a>,
    /// Spells the first lane's value of each linear register.
    first_lane: Body<'a>,
    /// Spells the value in `lane` of each register.
    each_lane: Body<'a>,
}

impl<'a> Vectoriser<'a> {
    /// Returns `None` if the kernel is too large, or if its threads would diverge at once.
    pub fn of(scalar: &'a Body<'a>) -> Result<Option<Self>> {
        let function = scalar.function;
        if !may_vectorise(function)
            || function.blocks[BlockId::ENTRY]
                .body
                .iter()
                .any(|instruction| uses_thread_state(function, instruction))
        {
            return Ok(None);
        }
        let (graph, returns) = (Graph::of(function), can_return(function));
        let mut order = graph.reverse_postorder(BlockId::ENTRY);
        order.retain(|&block| returns[block]);

        let mut simd = Self {
            text: String::new(),
            exits: Vec::new(),
            saved: BTreeSet::new(),
            cost: 0,
            lanes: Lanes::of(function, &order),
            live: Live::of(function),
            loops: innermost(function, &graph),
            scalar,
            first_lane: Body { floats: BTreeSet::new(), ..scalar.clone() },
            each_lane: Body {
                floats: BTreeSet::new(),
                frame_start: "frame + lane * DX_FRAME_BYTES",
                ..scalar.clone()
            },
        };
        for reg in function.registers.keys() {
            let name = simd.name(reg);
            (simd.first_lane.names[reg], simd.each_lane.names[reg]) = match simd.lanes.stride(reg) {
                None => (format!("r{}", reg), format!("{name}[lane]")),
                Some(_) => (name.clone(), simd.in_lane(&name, reg)),
            };
        }
        simd.write(&returns)?;
        Ok((simd.cost <= BUDGET).then_some(simd))
    }

    /// A register's field in the `Gang`, or its variable.
    fn field(&self, reg: Reg) -> String {
        format!("{}{}", if self.lanes.varies(reg) { 'w' } else { 'r' }, reg)
    }

    fn name(&self, reg: Reg) -> String {
        format!("{}{}", if self.scalar.in_state[reg] { "gang->" } else { "" }, self.field(reg))
    }

    /// The value in `lane` of a linear register, given that in the first.
    fn in_lane(&self, first: &str, reg: Reg) -> String {
        match self.lanes.stride(reg) {
            None | Some(0) => first.to_owned(),
            Some(stride) => {
                format!("({first} + ({}){stride} * lane)", c_type(self.width(reg)))
            }
        }
    }

    fn width(&self, reg: Reg) -> Type {
        self.scalar.function.registers[reg]
    }

    /// `returns` has the blocks from which the thread may still end without a panic.
    fn write(&mut self, returns: &TiSlice<BlockId, bool>) -> Result<()> {
        let function = self.scalar.function;
        let resumed: Vec<_> = self.barriers().map(|block| (block, self.after(block))).collect();
        let mut pending: Vec<_> =
            resumed.iter().map(|&(_, next)| next).chain([BlockId::ENTRY]).collect();
        self.cost += resumed.len() * BARRIER_COST;
        let mut blocks = ti_vec![None; function.blocks.len()];
        while let Some(id) = pending.pop() {
            if blocks[id].is_some() || self.cost > BUDGET {
                continue;
            }
            let (block, mut lines) = (&function.blocks[id], Vec::new());
            for index in (0..=block.body.len()).map(InstId::from) {
                let point = Point { block: id, index };
                match block.get(index) {
                    Some(instruction) if instruction.op.is_barrier() => lines.push(format!(
                        "gang->wait = DX_BARRIER; gang->resume = {}; return true;",
                        resume_number(id)
                    )),
                    _ if !returns[id] || self.starts_divergent_gather_loop(id, returns) => {
                        lines.push(self.diverge(point))
                    }
                    Some(instruction) if self.is_scalar_only(instruction) => {
                        lines.push(self.diverge(point));
                    }
                    Some(instruction) => {
                        lines.extend(self.statement(instruction, point)?);
                        continue;
                    }
                    None => {
                        lines.push(self.end(&block.end, point)?);
                        pending.extend(block.end.targets());
                    }
                }
                break;
            }
            self.cost += lines.len();
            blocks[id] = Some(lines);
        }

        let mut text = self.declarations();
        if !resumed.is_empty() {
            let cases = resumed
                .iter()
                .map(|(id, next)| format!(" case {}: goto b{next};", resume_number(*id)));
            text += &format!("    switch (gang->resume) {{{} }}\n", cases.collect::<String>());
        }
        // LLVM's PTX reads registers that nothing wrote.
        for reg in self
            .live
            .at(function, BlockId::ENTRY, InstId::FIRST)
            .into_iter()
            .filter(|reg| self.scalar.in_state[*reg])
        {
            text += &format!("    {} = 0;\n", self.name(reg));
        }
        for (id, lines) in blocks.iter_enumerated() {
            if let Some(lines) = lines {
                text += &format!("b{id}:;\n    {}\n", lines.join("\n    "));
            }
        }
        self.text = format!("{{\n{text}}}\n");
        Ok(())
    }

    /// The blocks that end in a barrier.
    fn barriers(&self) -> impl Iterator<Item = BlockId> {
        let blocks = &self.scalar.function.blocks;
        blocks.keys().filter(|&id| blocks[id].ends_in_barrier())
    }

    /// The block that follows a barrier.
    fn after(&self, barrier: BlockId) -> BlockId {
        self.scalar.function.blocks[barrier].end.targets()[0]
    }

    /// Whether the block is the header of a loop with gathers and a divergent trip count, which is
    /// faster scalar.
    fn starts_divergent_gather_loop(
        &self,
        block: BlockId,
        returns: &TiSlice<BlockId, bool>,
    ) -> bool {
        let Some(found) = self.loops.get(&block) else {
            return false;
        };
        let blocks = || found.body.iter().map(|&id| &self.scalar.function.blocks[id]);
        let gathers = |load: &Instruction| {
            matches!(load.op, Op::Load(access) if access.space == Space::Global)
                && self.lanes.stride(load.inputs[0].clone()).is_none()
        };
        let is_divergent_exit = |end: &End| {
            end.reads().is_some_and(|on| self.lanes.varies(on))
                && end.targets().iter().any(|&to| returns[to] && !found.body.contains(&to))
        };
        blocks().flat_map(|block| &block.body).any(gathers)
            && blocks().any(|block| is_divergent_exit(&block.end))
    }

    /// Whether only the scalar copy can run the instruction.
    fn is_scalar_only(&self, instruction: &Instruction) -> bool {
        let own_index = |input: &Operand| {
            matches!(input, Operand::Special(_)) && self.lanes.stride(input.clone()) != Some(0)
        };
        let function = self.scalar.function;
        instruction.op.is_warp_collective()
            || instruction.call().is_some()
            || uses_thread_state(function, instruction)
            || instruction.inputs.iter().any(own_index)
                && self.lanes.result(function, instruction).is_none()
    }

    fn statement(&mut self, instruction: &Instruction, point: Point) -> Result<Vec<String>> {
        let Some((linear, guards)) = self.lanes.result(self.scalar.function, instruction) else {
            if let Some(statement) = self.vector_statement(instruction) {
                return Ok(vec![statement]);
            }
            self.cost += LANE_BY_LANE_COST;
            // Unrolling lets the lanes stay in registers, which is lost on an atomic.
            let slow = instruction
                .op
                .access()
                .is_some_and(|access| access.order.is_some() || access.space == Space::Generic);
            let each = if slow { "DX_EACH(\"nounroll\")" } else { "DX_EACH(\"unroll\")" };
            return Ok(vec![format!("{each} {{ {} }}", self.each_lane.statement(instruction)?)]);
        };
        let mut lines = Vec::new();
        if !guards.is_empty() {
            let guards: Vec<_> =
                guards.iter().map(|&guard| self.guard(guard, instruction)).collect();
            lines.push(format!("DX_UNLESS({}) {{ {} }}", guards.join(" && "), self.diverge(point)));
        }
        // Another instruction may make an output vary, and then this one's value is broadcast.
        let (mut before, mut after) = (String::new(), String::new());
        for &reg in instruction.outputs.iter().filter(|&&reg| self.lanes.varies(reg)) {
            let (first, ty) = (self.first_lane.register(reg), self.width(reg));
            before += &format!("{} {first}; ", c_type(ty));
            after +=
                &format!(" {} = {};", self.name(reg), vector::broadcast(&first, ty, linear.stride));
        }
        let once = self.first_lane.statement(instruction)?;
        lines.push(if before.is_empty() { once } else { format!("{{ {before}{once}{after} }}") });
        Ok(lines)
    }

    fn end(&mut self, end: &End, point: Point) -> Result<String> {
        Ok(match *end {
            End::Return => "gang->wait = DX_DONE; return true;".to_owned(),
            End::Branch(on, [yes, no]) if self.lanes.varies(on) => format!(
                "if (DX_NONE({0})) goto b{no}; DX_UNLESS(DX_ALL({0})) {{ {1} }} goto b{yes};",
                self.name(on),
                self.diverge(point)
            ),
            End::Switch(on, _) if self.lanes.stride(on) != Some(0) => self.diverge(point),
            _ => self.first_lane.end(end)?,
        })
    }

    /// The statements that save the live registers, and leave for the scalar copy at `point`.
    fn diverge(&mut self, point: Point) -> String {
        let mut live = self.live.at(self.scalar.function, point.block, point.index);
        live.retain(|reg| !self.scalar.in_state[*reg]);
        let saves = live.iter().map(|&reg| format!("gang->{0} = {0}; ", self.field(reg)));
        let text = format!(
            "{}gang->resume = {}; return false;",
            saves.collect::<String>(),
            resume_number(self.exits.len())
        );
        self.cost += EXIT_COST;
        self.saved.extend(live);
        self.exits.push(point);
        text
    }
}

fn innermost(function: &Function, graph: &Graph) -> BTreeMap<BlockId, Loop> {
    let mut loops = Loops::of(graph).map(|loops| loops.by_header).unwrap_or_default();
    let headers: BTreeSet<_> = loops.keys().copied().collect();
    let waits = |&id: &BlockId| function.blocks[id].final_collective().is_some();
    loops.retain(|_, own| {
        own.body.intersection(&headers).count() == 1 && !own.body.iter().any(waits)
    });
    loops
}
