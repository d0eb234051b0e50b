//! Safe Rust may apply one of core's atomics to a stack variable, which PTX forbids. No other
//! thread can see the stack, so plain accesses do the same.

use super::refuse::refusal;
use crate::error::Result;
use crate::ir::{
    Access, AtomicOp, Comparison, FloatOp, Function, Instruction, IntOp, Module, Op, Operand,
    Scope, Space, Type,
};

pub fn run(module: &mut Module) -> Result<()> {
    for function in &module.functions {
        // `DxAtomic` is never on the stack, and is known by its scope.
        let unproved = |instruction: &&Instruction| matches!(instruction.op, Op::Atomic(_, access) if access.space == Space::Generic && access.scope != Some(Scope::Device));
        if let Some(atomic) = function.instructions().find(unproved) {
            let reason = "dx cannot tell whether this atomic is on the stack, where a GPU would fault; \
                          use `DxAtomic` for memory that threads share, and `Cell` for a thread's own";
            return Err(refusal(function, function, module.place(atomic.loc), reason));
        }
    }
    for function in &mut module.functions {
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
    Ok(())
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
