//! Loads, stores, atomics and fences. OpenCL C 1.2 needs the space of every pointer.

use super::Target;
use super::arithmetic::register_class;
use super::body::Body;
use super::operands::c_type;
use crate::analysis::pointers::Origin;
use crate::ir::{Access, AtomicOp, Instruction, Op, Operand, Order, Scope, Space, Type};

/// The atomic that an instruction is lowered to. OpenCL C 1.2 has no atomic load or store.
pub fn as_atomic(op: &Op) -> Option<(AtomicOp, &Access)> {
    let ordered = |access: &Access| {
        access.order.is_some_and(|order| order != Order::Volatile) && access.ty.bits() >= 32
    };
    match op {
        Op::Atomic(op, access) => Some((*op, access)),
        Op::Load(access) if ordered(access) => Some((AtomicOp::Or, access)),
        Op::Store(access) if ordered(access) => Some((AtomicOp::Swap, access)),
        _ => None,
    }
}

/// The scope of the fences that an instruction is lowered to, if it has any.
pub fn fence_scope(op: &Op) -> Option<Scope> {
    if let Op::Fence(_, scope) = op {
        return Some(*scope);
    }
    let access = op.access()?;
    let is_ordered =
        matches!(access.order?, Order::Acquire | Order::Release | Order::AcquireRelease);
    is_ordered.then_some(access.scope.unwrap_or(Scope::Device))
}

impl Body<'_> {
    pub(super) fn memory(&self, instruction: &Instruction) -> Option<String> {
        let fence = fence_scope(&instruction.op).map_or("", |scope| self.fence(scope));
        let Some(access) = instruction.op.access() else { return Some(fence.to_owned()) };
        let text = self.in_each_space(&instruction.inputs[0], access, |space, pointer| {
            self.access(instruction, access, space, pointer)
        })?;
        let fence = |needed| if needed { fence } else { "" };
        let before = fence(matches!(access.order, Some(Order::Release | Order::AcquireRelease)));
        let after = fence(matches!(access.order, Some(Order::Acquire | Order::AcquireRelease)));
        Some(format!("{before}{text}{after}"))
    }

    /// Spells an access for each space that it may be in, with tests of the address's tag if there
    /// are several. `statement` is given the space's qualifier, and a pointer into that space.
    pub(super) fn in_each_space(
        &self,
        base: &Operand,
        access: &Access,
        statement: impl Fn(&str, &str) -> Option<String>,
    ) -> Option<String> {
        let at = |space: &str, pointer: String| {
            let pointer =
                if access.offset == 0 { pointer } else { format!("{pointer} + {}", access.offset) };
            statement(space, &pointer)
        };
        let (address, layout) = (self.value(base, Type::B64), &self.program.layout);
        // The offset may be what brings a register into range, so the index keeps its sign.
        let in_array = |array: &str| format!("{array} + (int){address}");
        let is = |tag: &str| format!("DX_IS({tag}, {address} + {})", access.offset);
        let in_statics = || format!("statics + ({address} - DX_STATIC)");
        let global = || match self.pointers.get(base).map(|pointer| pointer.origin) {
            // The load is inline PTX. Through the buffer, its address would take one more addition.
            Some(Origin::Buffer(_))
                if access.read_only && self.program.target == Target::Nvidia =>
            {
                format!("(__global uchar*){address}")
            }
            // Going through the buffer tells the compiler what the access can alias.
            Some(Origin::Buffer(slot)) => {
                format!("buffer{slot} + ({address} - (ulong)buffer{slot})")
            }
            Some(Origin::Symbol(_) | Origin::SomeSymbol) => in_statics(),
            Some(Origin::Unknown) | None if !layout.statics.is_empty() => {
                format!("({} ? {} : (__global uchar*){address})", is("DX_STATIC"), in_statics())
            }
            _ => format!("(__global uchar*){address}"),
        };
        Some(match (access.space, base) {
            (Space::Local | Space::Param, Operand::Var(var)) => {
                at("__private", self.variable(*var))?
            }
            (Space::Local | Space::Param, _) => {
                at("__private", format!("(__private uchar*){address}"))?
            }
            (Space::Shared, _) => at("__local", in_array("shared"))?,
            (Space::Const, _) if let Some(start) = layout.constants_in_statics => {
                at("__global", in_array(&format!("statics + {start}")))?
            }
            (Space::Const, _) => at("__constant", in_array("(__constant uchar*)constants"))?,
            (Space::Global, _) => at("__global", global())?,
            (Space::Generic, _) => {
                let shared =
                    layout.has_shared().then(|| at("__local", in_array("shared"))).flatten();
                let private = at(
                    "__private",
                    format!("(__private uchar*){}", self.untag(Space::Local, &address)),
                );
                let cases =
                    [("DX_SHARED", shared), ("DX_PRIVATE", private)].into_iter().filter_map(
                        |(tag, access)| Some(format!("if ({}) {{ {} }} else ", is(tag), access?)),
                    );
                format!("{}{{ {} }}", cases.collect::<String>(), at("__global", global())?)
            }
        })
    }

    fn fence(&self, scope: Scope) -> &'static str {
        match (self.program.target, scope) {
            (Target::Nvidia | Target::NvidiaAsGpu, _) => {
                "asm volatile(\"membar.gl;\" ::: \"memory\");"
            }
            (Target::Cpu, _) => "__atomic_thread_fence(__ATOMIC_SEQ_CST);",
            // Through SPIR-V that builtin would name no storage class, and so order nothing.
            (Target::Gpu, Scope::Block) => "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
            (Target::Gpu, _) => "DX_DEVICE_FENCE;",
        }
    }

    fn access(
        &self,
        instruction: &Instruction,
        access: &Access,
        space: &str,
        pointer: &str,
    ) -> Option<String> {
        // On NVIDIA's hardware a volatile access is a relaxed atomic one.
        let volatile_serves = space == "__private" || self.program.target == Target::Nvidia;
        match as_atomic(&instruction.op) {
            Some(_) if volatile_serves && !matches!(instruction.op, Op::Atomic(..)) => {}
            Some((op, _)) => {
                return (space != "__private")
                    .then(|| self.atomic(instruction, op, access.ty, space, pointer));
            }
            None => {}
        }
        let (ty, stores) = (access.ty.untyped(), matches!(instruction.op, Op::Store(_)));
        let count = if stores { instruction.inputs.len() - 1 } else { instruction.outputs.len() };
        if access.read_only && space == "__global" && self.program.target == Target::Nvidia {
            return Some(self.read_only_load(instruction, access, pointer));
        }
        let element =
            if count == 1 { c_type(ty).to_owned() } else { format!("{}{count}", c_type(ty)) };
        let volatile = if access.order.is_some() { "volatile " } else { "" };
        let target = format!("*({volatile}{space} any_{element}*)({pointer})");
        let loaded = if access.ty.is_signed() { access.ty } else { ty };
        Some(match &instruction.outputs[..] {
            [] => {
                let values: Vec<_> =
                    instruction.inputs[1..].iter().map(|value| self.value(value, ty)).collect();
                format!("{target} = ({element})({});", values.join(", "))
            }
            [reg] => self.assign(*reg, loaded, &target),
            regs => {
                let lanes = regs
                    .iter()
                    .enumerate()
                    .map(|(i, reg)| self.assign(*reg, loaded, &format!("all.s{i}")));
                format!("{{ {element} all = {target}; {} }}", lanes.collect::<Vec<_>>().join(" "))
            }
        })
    }

    /// NVIDIA's compiler does not always find that a load may be `ld.global.nc`, which alone can
    /// move ahead of a barrier or a store.
    fn read_only_load(&self, load: &Instruction, access: &Access, pointer: &str) -> String {
        // PTX has no 8-bit registers, so the instruction extends a byte.
        let ty = Type::integer(access.ty.bits().max(16), access.ty.is_signed());
        let (count, class) = (load.outputs.len(), register_class(ty));
        let list =
            |item: &dyn Fn(usize) -> String| (0..count).map(item).collect::<Vec<_>>().join(", ");
        let (names, holes) = (list(&|i| format!("a{i}")), list(&|i| format!("%{i}")));
        let bindings = list(&|i| format!("\"={class}\"(a{i})"));
        let (vector, holes) = if count == 1 {
            (String::new(), holes)
        } else {
            (format!(".v{count}"), format!("{{{holes}}}"))
        };
        let element = Type::integer(access.ty.bits(), access.ty.is_signed());
        let copies =
            load.outputs.iter().enumerate().map(|(i, &reg)| self.assign(reg, ty, &format!("a{i}")));
        format!(
            "{{ {} {names}; asm volatile(\"ld.global.nc{vector}.{element} {holes}, [%{count}];\" : \
             {bindings} : \"l\"((ulong)({pointer}))); {} }}",
            c_type(ty),
            copies.collect::<Vec<_>>().join(" ")
        )
    }

    fn atomic(
        &self,
        instruction: &Instruction,
        op: AtomicOp,
        ty: Type,
        space: &str,
        pointer: &str,
    ) -> String {
        let integer = Type::integer(ty.bits(), ty.is_signed());
        let (prefix, name) = (if ty.bits() == 64 { "atom" } else { "atomic" }, c_type(integer));
        let target = format!("(volatile {space} {name}*)({pointer})");
        let operand =
            |i: usize, ty| self.value(instruction.inputs.get(i).unwrap_or(&Operand::Int(0)), ty);
        let keep = |old: &str| {
            instruction
                .outputs
                .first()
                .map_or(format!("{old};"), |&reg| self.assign(reg, integer, old))
        };
        let function = match op {
            AtomicOp::Add if ty.is_float() && self.program.target == Target::Nvidia => {
                let (class, value) = (register_class(integer), operand(1, integer));
                let (space, address) = match space {
                    "__local" => ("shared", format!("\"r\"((uint)(ulong)({pointer}))")),
                    _ => ("global", format!("\"l\"((ulong)({pointer}))")),
                };
                return format!(
                    "{{ {name} old; asm volatile(\"atom.{space}.add.{ty} %0, [%1], %2;\" : \
                     \"={class}\"(old) : {address}, \"{class}\"({value}) : \"memory\"); {} }}",
                    keep("old")
                );
            }
            AtomicOp::Add if ty.is_float() => {
                let sum = format!("as_{name}(as_{}(old) + {})", c_type(ty), operand(1, ty));
                return format!(
                    "{{ {name} old, seen = 0; do {{ old = seen; seen = {prefix}_cmpxchg({target}, \
                     old, {sum}); }} while (seen != old); {} }}",
                    keep("old")
                );
            }
            AtomicOp::CompareSwap => {
                return keep(&format!(
                    "{prefix}_cmpxchg({target}, {}, {})",
                    operand(1, integer),
                    operand(2, integer)
                ));
            }
            AtomicOp::Swap => "xchg".to_owned(),
            same => same.to_string(),
        };
        keep(&format!("{prefix}_{function}({target}, {})", operand(1, integer)))
    }
}
