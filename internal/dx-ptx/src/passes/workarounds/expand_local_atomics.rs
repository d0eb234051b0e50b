//! Expands atomics on the stack into plain accesses.
//!
//! Safe Rust may apply one of core's atomics to a stack variable, and LLVM emits that although PTX
//! forbids it. No other thread can see the stack, so plain accesses do the same.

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

/// Gives each atomic whose space is unknown a local copy, and a branch that chooses between the
/// two.
fn test_addresses(function: &mut Function) {
    function.split_after(may_be_local);
    for id in function.blocks.keys() {
        let Some(atomic) = function.blocks[id].body.pop_if(|last| may_be_local(&last.op)) else {
            continue;
        };
        let is_local = function.add_register(Type::Pred);
        let local_address = function.add_register(Type::B64);
        let generic_address = function.add_register(Type::B64);

        let mut local_atomic = atomic.clone();
        let mut offset = 0;
        if let Some(access) = local_atomic.op.access_mut() {
            access.space = Space::Local;
            offset = std::mem::take(&mut access.offset);
        }
        let base = std::mem::replace(&mut local_atomic.inputs[0], local_address.into());
        let add_offset = Instruction::new(
            Op::Int(IntOp::Add, Type::S64),
            [generic_address],
            [base, Operand::Int(offset)],
        );
        let of_address =
            |op, output| Instruction::new(op, [output], [generic_address.into()]).at(atomic.loc);
        let local_body =
            vec![of_address(Op::FromGeneric(Space::Local), local_address), local_atomic];

        let local_block = function.blocks.next_key();
        let block = &mut function.blocks[id];
        block.body.extend([add_offset.at(atomic.loc), of_address(Op::IsLocal, is_local)]);
        let end = std::mem::replace(
            &mut block.end,
            End::Branch(is_local, [local_block, local_block + 1]),
        );
        function.blocks.push(Block { body: local_body, end: end.clone() });
        function.blocks.push(Block { body: vec![atomic], end });
    }
}

/// The load, the update and the store that do what `atomic` does.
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
