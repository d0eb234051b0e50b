//! `#[dx_global(fast_math)]`: fused products, and the hardware's approximations.
//!
//! These kernels are compiled in a module of their own, so the passes here change every function.

use std::collections::HashSet;

use super::platform_math::redirect;
use crate::libm::LibmFunction;
use crate::llvm::{Builder, Callee, Function, Instruction, Module, Opcode, TypeKind};
use crate::passes::{Math, Unit};
use crate::{Result, support};

/// Gives the calls of std's and of `math`'s `f32` functions to the hardware, where it has them.
pub fn approximate_math(unit: &mut Unit<'_>) -> Result<()> {
    if unit.math != Math::Fast {
        return Ok(());
    }
    let module = &unit.module;
    let exact = reached_from_math(module);
    let callers = module.functions().filter(|function| !exact.contains(function));
    for call in callers.flat_map(Function::instructions) {
        if call.ty().kind() == TypeKind::Float(32)
            && let Some(name) = c_name(call)
            && let Ok(approximation) = support::function(module, &format!("approximate_{name}f"))
            // An approximation may leave some arguments to the exact function.
            && call.function() != approximation
        {
            redirect(module, call, approximation);
        }
    }
    Ok(())
}

/// The C library's name for the function that is called.
fn c_name(call: Instruction<'_>) -> Option<String> {
    let Callee::Function(callee) = call.callee()? else { return None };
    let symbol = callee.name();
    if !callee.is_defined() {
        return match LibmFunction::called_by(call) {
            Some(function) => Some(function.c_name.to_owned()),
            None => call.intrinsic_stem().filter(|name| name == "sqrt"),
        };
    }
    let path = dx_ptx::demangle(&symbol);
    let (file, name) =
        path.strip_prefix("dx_std::math::")?.strip_suffix("::<f32>")?.split_once("::")?;
    match (file, name) {
        ("logarithm", "ln") => Some("log".to_owned()),
        (_, "sin" | "cos" | "tan" | "exp" | "exp2" | "log2" | "pow" | "tanh" | "sqrt") => {
            Some(name.to_owned())
        }
        _ => None,
    }
}

/// The functions of `math` and all that they call. They rely on exact arithmetic to cancel rounding
/// errors.
fn reached_from_math<'m>(module: &'m Module<'_>) -> HashSet<Function<'m>> {
    let is_inside_math = |function: &Function<'_>| {
        let symbol = function.name();
        symbol.contains("6dx_std4math")
            && dx_ptx::demangle(&symbol).trim_start_matches('<').starts_with("dx_std::math::")
    };
    let mut pending: Vec<_> = module.functions().filter(is_inside_math).collect();
    let mut reached = HashSet::new();
    while let Some(function) = pending.pop() {
        if reached.insert(function) {
            pending.extend(function.instructions().filter_map(|it| match it.callee()? {
                Callee::Function(callee) => Some(callee),
                _ => None,
            }));
        }
    }
    reached
}

/// The instruction that a function such as `<f32 as Add>::add` stands for.
fn operator(function: Function<'_>) -> Option<Opcode> {
    let path = dx_ptx::demangle(&function.name());
    let rest = path.strip_prefix("<f32").or(path.strip_prefix("<f64"))?;
    match rest.strip_prefix(" as core::ops::arith::")? {
        "Add>::add" => Some(Opcode::FAdd),
        "Sub>::sub" => Some(Opcode::FSub),
        "Mul>::mul" => Some(Opcode::FMul),
        "Div>::div" => Some(Opcode::FDiv),
        _ => None,
    }
}

/// Lets products fuse with sums, and divides `f32`s through an approximate reciprocal.
pub fn relax_arithmetic(unit: &mut Unit<'_>) -> Result<()> {
    if unit.math != Math::Fast {
        return Ok(());
    }
    let module = &unit.module;
    let reciprocal = support::function(module, "approximate_recipf")?;
    let exact = reached_from_math(module);
    // Generic code calls the operators' functions, and so does `math`. The other callers get
    // instructions of their own, which can be relaxed.
    for function in module.functions().filter(|function| exact.contains(function)) {
        let Some(opcode) = operator(function) else { continue };
        for call in function.calls().into_iter().filter(|it| !exact.contains(&it.function())) {
            let (left, right) = (call.operand(0), call.operand(1));
            module.replace(call, Builder::before(call).binary(opcode, left, right));
        }
    }
    let functions = module.functions().filter(|function| !exact.contains(function));
    for instruction in functions.flat_map(Function::instructions) {
        match instruction.opcode() {
            Opcode::FAdd | Opcode::FSub | Opcode::FMul => instruction.allow_fusing(),
            Opcode::FDiv if instruction.ty().kind() == TypeKind::Float(32) => {
                let (builder, divisor) = (Builder::before(instruction), instruction.operand(1));
                let factor = builder.call(reciprocal, &[divisor]);
                let product = builder.binary(Opcode::FMul, instruction.operand(0), factor);
                if let Some(product) = product.as_instruction() {
                    product.allow_fusing();
                }
                module.replace(instruction, product);
            }
            _ => {}
        }
    }
    Ok(())
}
