//! Answers each [`Query`] for one device, and drops the code that the answers rule out.

use std::collections::{BTreeMap, BTreeSet};

use super::fold_ballots::{has_only_full_masks, may_be_out_of_step};
use super::fold_conditions::fold_conditions;
use crate::analysis::pointers::{Origin, Pointers, Spaces};
use crate::analysis::uniformity::PanickedThreads::AreIgnored;
use crate::analysis::uniformity::{Divergence, InBlock, InWarp};
use crate::analysis::values::{Values, Width};
use crate::error::Result;
use crate::ir::{
    BlockId, Function, Instruction, Module, Native, Op, Operand, Query, Reg, Space, Type,
};
use crate::passes::refuse::refusal;
use crate::{Nvidia, TensorCores};

/// What is known of the warps of a launch's blocks.
#[derive(Clone, Copy)]
pub struct Warps {
    /// Each has 32 lanes.
    pub are_full: bool,
    /// None spans two rows of its block.
    pub lie_in_rows: bool,
}

impl Warps {
    /// `has_whole_warps` says that the launch's blocks are a multiple of 32 wide.
    pub fn of(kernel: &Function, has_whole_warps: bool) -> Self {
        match kernel.kernel.as_ref().and_then(|kernel| kernel.block) {
            Some([x, y, z]) => Self { are_full: x * y * z % 32 == 0, lie_in_rows: x % 32 == 0 },
            None => Self { are_full: has_whole_warps, lie_in_rows: has_whole_warps },
        }
    }
}

pub fn run(module: &mut Module, gpu: Nvidia, has_whole_warps: bool) -> Result<()> {
    let spaces = Spaces::of(module);
    for entry in module.kernels() {
        refuse_inexact_products(module, &module.functions[entry], gpu)?;
        let kernel = &mut module.functions[entry];
        answer_for_device(kernel, &spaces, gpu);
        answer_for_warps(kernel, Warps::of(kernel, has_whole_warps));
        answer_for_blocks(kernel);
    }
    for function in &mut module.functions {
        replace_missing_instructions(function, gpu);
    }
    module.is_answered = true;
    Ok(())
}

fn refuse_inexact_products(module: &Module, kernel: &Function, gpu: Nvidia) -> Result<()> {
    let is_exact = !gpu.has_native_tiles() || gpu.has_exact_half_products();
    if is_exact || gpu.tensor_cores == TensorCores::Inexact {
        return Ok(());
    }
    let Some(query) = kernel.instructions().find(|it| it.op == Op::Query(Query::HasHalfProducts))
    else {
        return Ok(());
    };
    let reason = "it multiplies tiles of 16-bit floats, and this GPU's tensor cores round those \
                  differently from every other device; to accept their bits, set DX_INEXACT=1 or \
                  open it with `Device::open_inexact`, and for dx's bits at a far lower speed, set \
                  DX_EMULATE_TILES=1";
    Err(refusal(kernel, kernel, module.source_location(query.loc), reason))
}

fn has_query(kernel: &Function, is_wanted: impl Fn(Query) -> bool) -> bool {
    kernel.instructions().any(|it| matches!(it.op, Op::Query(query) if is_wanted(query)))
}

fn answer_for_device(kernel: &mut Function, spaces: &Spaces, gpu: Nvidia) {
    if !has_query(kernel, |query| !matches!(query, Query::IsUniform | Query::IsWholeBlock)) {
        return;
    }
    let pointers = Pointers::of(kernel, spaces);
    answer(kernel, |_, query, _, subject| {
        let pointer = pointers.get(subject).filter(|pointer| pointer.generic);
        match query {
            Query::HasNative | Query::HasHalfProducts => Some(gpu.has_native_tiles()),
            Query::IsShared => Some(pointer.is_some_and(|it| it.space == Space::Shared)),
            Query::IsBuffer => Some(
                pointer
                    .is_some_and(|it| matches!(it.origin, Origin::Buffer(_) | Origin::SomeBuffer)),
            ),
            Query::IsUniform | Query::IsWholeBlock => None,
        }
    });
}

/// Where a query fails, the kernel compares its lanes at run time. That branch is divergent, and in
/// a loop it could make the same query fail. So the analysis is optimistic: it looks at the kernel
/// that results if all the queries hold, and gives up those that are false even there.
fn answer_for_warps(kernel: &mut Function, warps: Warps) {
    if has_query(kernel, |query| query == Query::IsUniform) {
        propagate_constants(kernel);
    }
    while has_query(kernel, |query| query == Query::IsUniform) {
        let refuted = refute(kernel, warps);
        answer(kernel, |_, query, result, _| match query {
            Query::IsUniform if refuted.is_empty() => Some(true),
            Query::IsUniform if refuted.contains(&result) => Some(false),
            _ => None,
        });
    }
}

/// Makes each copy of a constant take it directly. LLVM may start a loop's counter from the zero in
/// a register that later holds a sum, and the analysis has one answer for all the values of a
/// register.
fn propagate_constants(kernel: &mut Function) {
    let values = Values::of(kernel, |executor, instruction| {
        match (&instruction.op, &instruction.inputs[..]) {
            (Op::Mov(Type::B32), [source @ Operand::Reg(_)]) => {
                Some(executor.operand(source, Width::W32))
            }
            (Op::Mov(Type::B64), [source @ Operand::Reg(_)]) => {
                Some(executor.operand(source, Width::W64))
            }
            _ => None,
        }
    });
    let Some(Values { expressions, blocks, .. }) = values else { return };
    for (block, values) in kernel.blocks.iter_mut().zip(blocks) {
        for (position, source) in values.into_iter().flat_map(|values| values.notes) {
            if let Some(constant) = expressions.as_constant(source) {
                block[position].inputs[0] = Operand::Int(constant);
            }
        }
    }
}

/// The result register of each `IsUniform` query that is false even if all of them are taken as
/// true.
fn refute(kernel: &Function, warps: Warps) -> BTreeSet<Reg> {
    // Each query stays in the trial, with a new result that nothing reads.
    let (mut trial, mut results) = (kernel.clone(), BTreeMap::new());
    trial.rewrite(|trial, mut instruction, code| {
        if instruction.op == Op::Query(Query::IsUniform) {
            let (result, unread) = (instruction.outputs[0], trial.add_register(Type::B32));
            results.insert(unread, result);
            instruction.outputs[0] = unread;
            code.extend([instruction, Instruction::set(result, 1)]);
        } else {
            code.push(instruction);
        }
    });
    fold_conditions(&mut trial);

    let in_block = InBlock::new(&trial);
    let mut lanes = InWarp::new(&trial, &in_block, warps.lie_in_rows);
    if !has_only_full_masks(&trial) {
        lanes = lanes.with_any_masks();
    }
    let divergence = Divergence::until_the_end(&trial, AreIgnored, &lanes);
    let may_be_out_of_step = may_be_out_of_step(&trial, &divergence, Op::is_collective);
    let mut refuted = BTreeSet::new();
    for (id, block) in trial.blocks.iter_enumerated() {
        for query in block.body.iter().filter(|it| it.op == Op::Query(Query::IsUniform)) {
            let is_uniform = query.inputs[0].reg().is_none_or(|reg| divergence.is_uniform(reg));
            let is_converged = divergence.runs_together(id) && !may_be_out_of_step[id];
            if !(warps.are_full && is_converged && is_uniform) {
                refuted.insert(results[&query.outputs[0]]);
            }
        }
    }
    refuted
}

fn answer_for_blocks(kernel: &mut Function) {
    if has_query(kernel, |_| true) {
        let divergence = Divergence::until_the_end(kernel, AreIgnored, &InBlock::new(kernel));
        answer(kernel, |block, _, _, _| Some(divergence.runs_together(block)));
    }
}

/// Puts a constant in place of each query that `decide` has an answer to. It gets the query's
/// block, kind, result and subject.
fn answer(kernel: &mut Function, decide: impl Fn(BlockId, Query, Reg, &Operand) -> Option<bool>) {
    for (id, block) in kernel.blocks.iter_mut_enumerated() {
        for instruction in &mut block.body {
            if let Op::Query(query) = instruction.op
                && let Some(answer) =
                    decide(id, query, instruction.outputs[0], &instruction.inputs[0])
            {
                *instruction =
                    Instruction::set(instruction.outputs[0], answer.into()).at(instruction.loc);
            }
        }
    }
    fold_conditions(kernel);
}

fn replace_missing_instructions(function: &mut Function, gpu: Nvidia) {
    if !function.instructions().any(|it| matches!(it.op, Op::Native(_))) {
        return;
    }
    function.rewrite(|function, instruction, code| match instruction.op {
        Op::Native(native) if !gpu.has_native_tiles() => {
            // Any other lies behind a query, and so never runs.
            if native.is_shortcut() {
                let result = instruction.inputs[instruction.inputs.len() - 1].clone();
                code.push(Instruction::mov(Type::B32, instruction.outputs[0], result));
            }
        }
        Op::Native(Native::MmaF64) if gpu.capability < 90 => {
            split_product(function, &instruction, code);
        }
        Op::Native(Native::FormClusters) => {
            let size = instruction.inputs[0].int().unwrap_or(1) as u64;
            function.directives.push((".reqnctapercluster".to_owned(), vec![size]));
        }
        _ => code.push(instruction),
    });
}

/// Makes a product of 16 by 8 by 8 from four of 8 by 8 by 4, with `k` still ascending.
fn split_product(function: &mut Function, product: &Instruction, code: &mut Vec<Instruction>) {
    let (left, rest) = product.inputs.split_at(4);
    let (right, sums) = rest.split_at(2);
    let mut results = Vec::new();
    for half in 0..2 {
        let mut sums = sums[2 * half..][..2].to_vec();
        for step in 0..2 {
            let outputs = [Type::B64; 2].map(|ty| function.add_register(ty));
            let inputs = [vec![left[2 * step + half].clone(), right[step].clone()], sums].concat();
            let quarter = Instruction::new(Op::Native(Native::MmaF64Quarter), outputs, inputs);
            code.push(quarter.at(product.loc));
            sums = outputs.map(Operand::from).to_vec();
        }
        results.extend(sums);
    }
    for (&output, result) in product.outputs.iter().zip(results) {
        code.push(Instruction::mov(Type::B64, output, result));
    }
}
