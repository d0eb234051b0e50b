//! Refuses what cannot run the same on every backend.

use std::collections::HashMap;

use crate::analysis::calls::{Calls, KernelCalls, is_indirect};
use crate::error::{Error, Result};
use crate::ir::{Function, Instruction, Module, Op, Piece, Space, Symbol};
use crate::syntax::mnemonic;
use crate::{Facts, Refusal, demangle};

pub const MAX_SHARED_BYTES: u64 = 48 << 10;
/// More than any GPU has. The runtime checks the limit of the device.
const MAX_CUDA_SHARED_BYTES: u64 = 256 << 10;
pub const MAX_CONSTANT_BYTES: u64 = 64 << 10;
const MAX_LOCAL_BYTES: u64 = 500 << 10;

/// The error for something that `function` does on behalf of the kernel `entry`.
pub fn refusal(
    entry: &Function,
    function: &Function,
    location: Option<String>,
    reason: impl Into<String>,
) -> Error {
    Error::Refused {
        kernel: entry
            .kernel
            .as_ref()
            .map_or_else(|| demangle(&entry.name), |kernel| kernel.path.clone()),
        function: (function.name != entry.name).then(|| demangle(&function.name)),
        location,
        reason: reason.into(),
    }
}

/// No known rustc puts a directive on a function, and only CUDA would obey one.
pub fn directives(module: &Module) -> Result<()> {
    let mut all = module.functions.iter();
    match all.find_map(|function| Some((function.directives.first()?, &function.name))) {
        Some(((directive, _), name)) => {
            Err(Error::Unexpected(format!("`{}` has the directive `{directive}`", demangle(name))))
        }
        None => Ok(()),
    }
}

/// Checks each function that a kernel can call. `known` has those that dx-llvm has refused.
pub fn calls(module: &Module, known: &[Refusal]) -> Result<()> {
    let calls = &Calls::of(module);
    let known: HashMap<_, _> = known.iter().map(|refusal| (&*refusal.function, refusal)).collect();
    for kernel in &calls.kernels {
        let entry = &module.functions[kernel.entry];
        let functions = || kernel.order.iter().map(|&i| &module.functions[i]);
        for function in functions() {
            if let Some(found) = known.get(function.rustc_name()) {
                return Err(refusal(entry, function, found.place.clone(), &found.reason));
            }
        }
        if entry.kernel.as_ref().is_some_and(|kernel| !kernel.cuda_only) {
            functions().try_for_each(|function| unknown_instructions(module, entry, function))?;
        }
        bad_calls(module, calls, kernel)?;
    }
    Ok(())
}

fn unknown_instructions(module: &Module, entry: &Function, function: &Function) -> Result<()> {
    let Some(unknown) = function.instructions().find(|it| matches!(it.op, Op::Unknown(_))) else {
        return Ok(());
    };
    let reason = format!(
        "dx does not know the PTX instruction `{}`, so it cannot run it on every backend; if it \
         is inline PTX, mark the kernel `#[dx_global(cuda_only)]`",
        describe_unknown(unknown)
    );
    Err(refusal(entry, function, module.source_location(unknown.loc), reason))
}

/// An instruction's mnemonic, with the registers that dx could not read, since those may be why it
/// is unknown.
pub fn describe_unknown(unknown: &Instruction) -> String {
    let Op::Unknown(pieces) = &unknown.op else { return mnemonic(unknown) };
    let words = pieces.iter().filter_map(|piece| match piece {
        Piece::Text(text) if text.starts_with('%') => Some(format!(" {text}")),
        _ => None,
    });
    mnemonic(unknown) + &words.collect::<String>()
}

/// Refuses a call to an undefined function, and recursion: a call to a function that is not later
/// in reverse postorder.
fn bad_calls(module: &Module, calls: &Calls, kernel: &KernelCalls) -> Result<()> {
    let rank: HashMap<_, _> = kernel.order.iter().enumerate().map(|(rank, &i)| (i, rank)).collect();
    for &caller in &kernel.order {
        let function = &module.functions[caller];
        for instruction in function.instructions() {
            for callee in calls.targets(module, kernel, function, instruction) {
                let name = || demangle(&module.functions[callee].name);
                // One copy of a function that never returns serves all its callers, so core's
                // panics may call each other in a cycle.
                let is_panic = || {
                    !calls.returns[callee]
                        && !is_indirect(instruction)
                        && name().starts_with("core::")
                };
                let reason = if module.functions[callee].blocks.is_empty() {
                    format!(
                        "it calls `{}`, which is not defined for the GPU; write that function in \
                         Rust",
                        name()
                    )
                } else if rank[&callee] > rank[&caller] || is_panic() {
                    continue;
                } else if name().contains("core::fmt")
                    || demangle(&function.name).contains("core::fmt")
                {
                    "`core::fmt` calls itself, and recursion cannot run on every device; use \
                     `dx_println!`, or format on the host"
                        .to_owned()
                } else {
                    format!(
                        "it may call `{}` while that is running, and recursion cannot run on every \
                         device; use a loop. A call through `dyn` or a function pointer counts as \
                         reaching every function of its signature whose address is taken",
                        name()
                    )
                };
                return Err(refusal(
                    &module.functions[kernel.entry],
                    function,
                    module.source_location(instruction.loc),
                    reason,
                ));
            }
        }
    }
    Ok(())
}

/// Checks the memory that each kernel still uses, and records how much of it is shared.
pub fn storage(module: &mut Module, facts: &Facts) -> Result<()> {
    let symbols = module.symbols();
    for index in module.kernels() {
        let entry = &module.functions[index];
        let refuse = |reason: String| Err(refusal(entry, entry, None, reason));
        let Some(kernel) = &entry.kernel else { continue };
        let (mut shared, mut constant, mut local) = (kernel.launch_shared_base as u64, 0, 0);
        let (max_shared, shared_fix) = if kernel.cuda_only {
            (MAX_CUDA_SHARED_BYTES, "use smaller arrays")
        } else if module.foreign {
            (MAX_SHARED_BYTES, "use smaller arrays, or run it on CUDA")
        } else {
            (MAX_SHARED_BYTES, "use smaller arrays, or mark the kernel `cuda_only`")
        };
        let takes_turns = facts.turn_takers.iter().any(|symbol| symbol == entry.rustc_name());
        for symbol in module.reachable(&symbols, [index]) {
            let variable = match symbol {
                Symbol::Variable(i) => &module.variables[i],
                Symbol::Function(i) => {
                    local += module.functions[i].frame().size;
                    continue;
                }
            };
            let (name, bytes) =
                (demangle(&variable.name), variable.size.next_multiple_of(variable.align));
            let is_shared = |name: &str| facts.shared_statics.iter().any(|shared| shared == name);
            if let Some(address) = variable.addresses.iter().find(|it| is_shared(&it.of)) {
                return refuse(format!(
                    "a static or constant holds the address of `{}`, which differs from block to \
                     block; take that address in the kernel",
                    demangle(&address.of)
                ));
            }
            match variable.space {
                _ if is_shared(&variable.name) && !takes_turns => {
                    return refuse(format!(
                        "on the CPU backend all its blocks would share `{name}`; make it a \
                         `#[kernel]`, or declare that static in a `#[gpu_only]` function"
                    ));
                }
                Space::Shared => shared += bytes,
                Space::Const => constant += bytes,
                _ if variable.external => {
                    return refuse(format!(
                        "it uses `{name}`, which is not defined for the GPU; define it in Rust"
                    ));
                }
                _ if facts.mutable_statics.iter().any(|mutable| **mutable == *variable.name) => {
                    return refuse(format!(
                        "it uses the mutable static `{name}`, of which the host and each device \
                         would have their own copy; keep that state in a buffer"
                    ));
                }
                _ => {}
            }
        }
        for (bytes, limit, what, fix) in [
            (shared, max_shared, "shared memory", shared_fix),
            (constant, MAX_CONSTANT_BYTES, "constant memory", "take `#[dx_constant]` off a static"),
            (local, MAX_LOCAL_BYTES, "stack for each thread", "keep large arrays in a buffer"),
        ] {
            if bytes > limit {
                return refuse(format!(
                    "it needs {bytes} bytes of {what}, and the limit is {} KiB; {fix}",
                    limit >> 10
                ));
            }
        }
        if let Some(kernel) = &mut module.functions[index].kernel {
            kernel.shared_bytes = shared as usize;
        }
    }
    Ok(())
}
