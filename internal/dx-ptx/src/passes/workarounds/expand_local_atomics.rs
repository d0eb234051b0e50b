//! Safe Rust may apply one of core's atomics to a stack variable, which PTX forbids. No other
//! thread can see the stack, so plain accesses do the same.

use crate::ir::{
    Access, AtomicOp, Block, Comparison, End, FloatOp, Function, Instruction, IntOp, Op, Operand,
    Scope, Space, Type,
};

pub fn run(function: &mut Function) {
    if function.instructions().any(|instruction| may_be_local(&instruction.op)) {
        test_addresses(function);
    }
    function.rewrite(|function, mut instruction, code| {
        if let Some(access) =
            instruction.op.access_mut().filter(|access| access.space == Space::Local)
        {
            *access = Access::plain(Space::Local, access.ty, access.offset);
        }
        match instruction.op {
            Op::Atomic(op, access) if access.space == Space::Local => {
                code.extend(
                    expand(function, op, access, &instruction)
                        .into_iter()
                        .map(|step| step.at(instruction.loc)),
                );
            }
            _ => code.push(instruction),
        }
    });
}

/// A `DxAtomic` is never on the stack, and is known by its scope.
fn may_be_local(op: &Op) -> bool {
    let Op::Atomic(_, access) = op else { return false };
    access.space == Space::Generic && access.scope != Some(Scope::Device)
}

/// Gives each atomic whose space is unknown a local twin, and a branch between the two.
fn test_addresses(function: &mut Function) {
    function.split_after(may_be_local);
    for id in function.blocks.keys() {
        let Some(atomic) = function.blocks[id].body.pop_if(|last| may_be_local(&last.op)) else {
            continue;
        };
        let (is_local, address) =
            (function.add_register(Type::Pred), function.add_register(Type::B64));
        let (generic, offset) = (
            function.add_register(Type::B64),
            atomic.op.access().map_or(0, |access| access.offset),
        );
        let inputs = [atomic.inputs[0].clone(), Operand::Int(offset)];
        let sum =
            Instruction::new(Op::Int(IntOp::Add, Type::S64), [generic], inputs).at(atomic.loc);
        let on_address =
            |op, output| Instruction::new(op, [output], [generic.into()]).at(atomic.loc);
        let mut twin = atomic.clone();
        twin.inputs[0] = address.into();
        twin.op
            .access_mut()
            .into_iter()
            .for_each(|access| (access.space, access.offset) = (Space::Local, 0));
        let local = vec![on_address(Op::FromGeneric(Space::Local), address), twin];

        let first = function.blocks.next_key();
        let block = &mut function.blocks[id];
        block.body.extend([sum, on_address(Op::IsLocal, is_local)]);
        let end = std::mem::replace(&mut block.end, End::Branch(is_local, [first, first + 1]));
        function.blocks.extend([local, vec![atomic]].map(|body| Block { body, end: end.clone() }));
    }
}

fn expand(
    function: &mut Function,
    op: AtomicOp,
    access: Access,
    atomic: &Instruction,
) -> Vec<Instruction> {
    let (ty, address, operand) = (access.ty, &atomic.inputs[0], &atomic.inputs[1]);
    let (old, new) = (function.add_register(ty), function.add_register(ty));
    let combine = |op| Instruction::new(op, [new], [old.into(), operand.clone()]);
    let mut code = vec![Instruction::new(Op::Load(access), [old], [address.clone()])];
    let update = match op {
        AtomicOp::Add if ty.is_float() => combine(Op::Float(FloatOp::Add, ty)),
        AtomicOp::Add => combine(Op::Int(IntOp::Add, ty)),
        AtomicOp::And => combine(Op::Int(IntOp::And, ty)),
        AtomicOp::Or => combine(Op::Int(IntOp::Or, ty)),
        AtomicOp::Xor => combine(Op::Int(IntOp::Xor, ty)),
        AtomicOp::Min => combine(Op::Int(IntOp::Min, ty)),
        AtomicOp::Max => combine(Op::Int(IntOp::Max, ty)),
        AtomicOp::Swap => Instruction::mov(ty, new, operand.clone()),
        AtomicOp::CompareSwap => {
            let same = function.add_register(Type::Pred);
            code.push(Instruction::new(
                Op::Compare(Comparison::Eq, ty),
                [same],
                [old.into(), operand.clone()],
            ));
            Instruction::new(
                Op::Select(ty),
                [new],
                [atomic.inputs[2].clone(), old.into(), Operand::Reg(same)],
            )
        }
    };
    let store = Instruction::new(Op::Store(access), [], [address.clone(), new.into()]);
    code.extend([update, store, Instruction::mov(ty.untyped(), atomic.outputs[0], old)]);
    code
}
