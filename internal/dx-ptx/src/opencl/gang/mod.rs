//! The block form's second copy of a kernel, which runs a gang of threads in lockstep on vectors.
//!
//! It has no masks. Where the threads would part, or one would panic, the gang saves its registers
//! and each thread goes on alone from that very instruction. They may join again at a barrier.

mod guards;
mod handover;
mod record;
mod vector;

use std::collections::{BTreeMap, BTreeSet};

use super::body::{Body, Point, c_type};
use super::waits::case;
use crate::analysis::graph::{Graph, can_return};
use crate::analysis::lanes::{Lanes, is_private};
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
/// Every thread of a gang needs a stack frame at once.
const MOST_FRAME_BYTES: u64 = 16 << 10;

/// Whether a kernel is small enough to look at more closely.
pub fn may_suit(function: &Function) -> bool {
    function.instructions().count() <= BUDGET && function.frame().1 <= MOST_FRAME_BYTES
}

pub struct Gang<'a> {
    /// The body of `lockstep`, which says whether the gang is still together.
    pub text: String,
    /// Where its threads may go on alone.
    exits: Vec<Point>,
    /// The registers that it hands over there, apart from those that outlive a wait.
    saved: BTreeSet<Reg>,
    cost: usize,
    lanes: Lanes,
    live: Live,
    /// By their headers, the loops that hold neither another loop nor a wait.
    loops: BTreeMap<BlockId, Loop>,
    alone: &'a Body<'a>,
    /// Spells the first lane's value of each linear register.
    first: Body<'a>,
    /// Spells the value in `lane` of each register.
    each: Body<'a>,
}

impl<'a> Gang<'a> {
    /// Gives nothing if the kernel is too large, or its threads would part at once.
    pub fn of(alone: &'a Body<'a>) -> Result<Option<Self>> {
        let function = alone.function;
        if !may_suit(function)
            || function.blocks[BlockId::ENTRY]
                .body
                .iter()
                .any(|instruction| is_private(function, instruction))
        {
            return Ok(None);
        }
        let (graph, returns) = (Graph::of(function), can_return(function));
        let mut order = graph.postorder(BlockId::ENTRY);
        order.retain(|&block| returns[block]);
        order.reverse();

        let mut gang = Self {
            text: String::new(),
            exits: Vec::new(),
            saved: BTreeSet::new(),
            cost: 0,
            lanes: Lanes::of(function, &order),
            live: Live::of(function),
            loops: innermost(function, &graph),
            alone,
            first: Body { floats: BTreeSet::new(), ..alone.clone() },
            each: Body {
                floats: BTreeSet::new(),
                frame_start: "frame + lane * DX_FRAME_BYTES",
                ..alone.clone()
            },
        };
        for reg in function.registers.keys() {
            let name = gang.name(reg);
            (gang.first.names[reg], gang.each.names[reg]) = match gang.lanes.stride(reg) {
                None => (format!("r{}", reg), format!("{name}[lane]")),
                Some(_) => (name.clone(), gang.in_lane(&name, reg)),
            };
        }
        gang.write(&returns)?;
        Ok((gang.cost <= BUDGET).then_some(gang))
    }

    /// A register's field in the `Gang`, or its variable.
    fn field(&self, reg: Reg) -> String {
        format!("{}{}", if self.lanes.varies(reg) { 'w' } else { 'r' }, reg)
    }

    fn name(&self, reg: Reg) -> String {
        format!("{}{}", if self.alone.in_state[reg] { "gang->" } else { "" }, self.field(reg))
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
        self.alone.function.registers[reg]
    }

    /// `returns` has the blocks from which the thread may still end without a panic.
    fn write(&mut self, returns: &TiSlice<BlockId, bool>) -> Result<()> {
        let function = self.alone.function;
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
                        case(id)
                    )),
                    _ if !returns[id] || self.starts_ragged_loop(id, returns) => {
                        lines.push(self.leave(point))
                    }
                    Some(instruction) if self.needs_one_thread(instruction) => {
                        lines.push(self.leave(point));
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
            let cases =
                resumed.iter().map(|(id, next)| format!(" case {}: goto b{next};", case(*id)));
            text += &format!("    switch (gang->resume) {{{} }}\n", cases.collect::<String>());
        }
        // LLVM's PTX reads registers that nothing wrote.
        for reg in self
            .live
            .at(function, BlockId::ENTRY, InstId::FIRST)
            .into_iter()
            .filter(|reg| self.alone.in_state[*reg])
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
        let blocks = &self.alone.function.blocks;
        blocks.keys().filter(|&id| blocks[id].body.last().is_some_and(|last| last.op.is_barrier()))
    }

    fn after(&self, barrier: BlockId) -> BlockId {
        self.alone.function.blocks[barrier].end.targets()[0]
    }

    /// Whether the block heads a loop that reads a buffer here and there, and that threads leave
    /// when their data says so. A gang would run it more slowly, and soon part.
    fn starts_ragged_loop(&self, block: BlockId, returns: &TiSlice<BlockId, bool>) -> bool {
        let Some(found) = self.loops.get(&block) else {
            return false;
        };
        let blocks = || found.body.iter().map(|&id| &self.alone.function.blocks[id]);
        let gathers = |load: &Instruction| {
            matches!(load.op, Op::Load(access) if access.space == Space::Global)
                && self.lanes.stride(load.inputs[0].clone()).is_none()
        };
        let is_ragged = |end: &End| {
            end.reads().is_some_and(|on| self.lanes.varies(on))
                && end.targets().iter().any(|&to| returns[to] && !found.body.contains(&to))
        };
        blocks().flat_map(|block| &block.body).any(gathers)
            && blocks().any(|block| is_ragged(&block.end))
    }

    fn needs_one_thread(&self, instruction: &Instruction) -> bool {
        let own_index = |input: &Operand| {
            matches!(input, Operand::Special(_)) && self.lanes.stride(input.clone()) != Some(0)
        };
        let function = self.alone.function;
        instruction.op.is_warp()
            || instruction.call().is_some()
            || is_private(function, instruction)
            || instruction.inputs.iter().any(own_index)
                && self.lanes.result(function, instruction).is_none()
    }

    fn statement(&mut self, instruction: &Instruction, point: Point) -> Result<Vec<String>> {
        let Some((linear, guards)) = self.lanes.result(self.alone.function, instruction) else {
            if let Some(whole) = self.on_vectors(instruction) {
                return Ok(vec![whole]);
            }
            self.cost += LANE_BY_LANE_COST;
            // Unrolling lets the lanes stay in registers, which is lost on an atomic.
            let slow = instruction
                .op
                .access()
                .is_some_and(|access| access.order.is_some() || access.space == Space::Generic);
            let each = if slow { "DX_EACH(\"nounroll\")" } else { "DX_EACH(\"unroll\")" };
            return Ok(vec![format!("{each} {{ {} }}", self.each.statement(instruction)?)]);
        };
        let mut lines = Vec::new();
        if !guards.is_empty() {
            let guards: Vec<_> =
                guards.iter().map(|&guard| self.guard(guard, instruction)).collect();
            lines.push(format!("DX_UNLESS({}) {{ {} }}", guards.join(" && "), self.leave(point)));
        }
        // Another instruction may make an output vary, and then this one's value is spread out.
        let (mut before, mut after) = (String::new(), String::new());
        for &reg in instruction.outputs.iter().filter(|&&reg| self.lanes.varies(reg)) {
            let (first, ty) = (self.first.register(reg), self.width(reg));
            before += &format!("{} {first}; ", c_type(ty));
            after +=
                &format!(" {} = {};", self.name(reg), vector::spread(&first, ty, linear.stride));
        }
        let once = self.first.statement(instruction)?;
        lines.push(if before.is_empty() { once } else { format!("{{ {before}{once}{after} }}") });
        Ok(lines)
    }

    fn end(&mut self, end: &End, point: Point) -> Result<String> {
        Ok(match *end {
            End::Return => "gang->wait = DX_DONE; return true;".to_owned(),
            End::Branch(on, [yes, no]) if self.lanes.varies(on) => format!(
                "if (DX_NONE({0})) goto b{no}; DX_UNLESS(DX_ALL({0})) {{ {1} }} goto b{yes};",
                self.name(on),
                self.leave(point)
            ),
            End::Switch(on, _) if self.lanes.stride(on) != Some(0) => self.leave(point),
            _ => self.first.end(end)?,
        })
    }

    fn leave(&mut self, point: Point) -> String {
        let mut live = self.live.at(self.alone.function, point.block, point.index);
        live.retain(|reg| !self.alone.in_state[*reg]);
        let saves = live.iter().map(|&reg| format!("gang->{0} = {0}; ", self.field(reg)));
        let text = format!(
            "{}gang->resume = {}; return false;",
            saves.collect::<String>(),
            case(self.exits.len())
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
    let waits =
        |&id: &BlockId| function.blocks[id].body.last().is_some_and(|last| last.op.is_collective());
    loops.retain(|_, own| {
        own.body.intersection(&headers).count() == 1 && !own.body.iter().any(waits)
    });
    loops
}
