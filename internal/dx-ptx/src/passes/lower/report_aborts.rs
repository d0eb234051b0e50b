//! Turns each `trap` into a call of dx-std's failure routine, because a trap would destroy the CUDA
//! context with all its buffers.

use dx_abi::{Cause, FAIL_SYMBOL};

use crate::ir::{Access, End, Function, Instruction, Op, Operand, Space, Type, Variable};

pub fn run(function: &mut Function) {
    for id in function.blocks.keys() {
        if function.blocks[id].end == End::Trap {
            let call = call_fail(function);
            function.blocks[id].body.extend(call);
            function.blocks[id].end = End::Exit;
        }
    }
}

/// An abort has a cause, but no location or message.
fn call_fail(function: &mut Function) -> Vec<Instruction> {
    let store = Op::Store(Access::plain(Space::Param, Type::B64, 0));
    let (mut code, mut operands) = (Vec::new(), vec![Operand::Symbol(FAIL_SYMBOL.into())]);
    for argument in [Cause::Abort as i64, 0, 0, 0] {
        let variable =
            Variable { scalar: Some(Type::B64), ..Variable::new("", Space::Param, 8, 8) };
        let param = Operand::Var(function.add_variable(variable));
        code.push(Instruction::new(store.clone(), [], [param.clone(), Operand::Int(argument)]));
        operands.push(param);
    }
    code.push(Instruction::new(Op::Call { returns: false }, [], operands));
    code
}
