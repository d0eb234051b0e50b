//! ptxas takes at most 48 KiB of static shared arrays. Where a `cuda_only` kernel has more, this
//! pass moves them all to dynamic shared memory, ahead of the kernel's own dynamic array.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::ir::{
    Function, Instruction, IntOp, Module, Name, Op, Operand, Space, Symbol, Type, Variable,
};
use crate::passes::refuse::MAX_SHARED_BYTES;

pub fn run(module: &mut Module) {
    // What is added here belongs to one kernel, so the others never look it up.
    let symbols = module.symbols();
    for entry in module.kernels() {
        if !module.functions[entry].kernel.as_ref().is_some_and(|kernel| kernel.cuda_only) {
            continue;
        }
        let (mut arrays, mut callees) = (Vec::new(), Vec::new());
        for symbol in module.reachable(&symbols, [entry]) {
            match symbol {
                Symbol::Variable(i) if module.variables[i].space == Space::Shared => {
                    arrays.push(&module.variables[i])
                }
                Symbol::Function(i) if i != entry => callees.push(module.functions[i].clone()),
                _ => {}
            }
        }
        // In this order nothing needs padding, but for the dynamic shared array.
        arrays.sort_by_key(|array| (array.external, Reverse(array.align)));
        let padded_size = |array: &&Variable| array.size.next_multiple_of(array.align);
        if arrays.iter().map(padded_size).sum::<u64>() <= MAX_SHARED_BYTES {
            continue;
        }
        let (mut offsets, mut end, mut align) = (HashMap::new(), 0u64, 1);
        for array in arrays {
            let start = end.next_multiple_of(array.align);
            offsets.insert(array.name.clone(), start);
            end = start + padded_size(&array);
            align = align.max(array.align);
        }

        // Other kernels may call the same functions with their arrays elsewhere, so this kernel
        // gets copies of its own.
        let own = |name: &Name| (name.clone(), format!("{name}$kernel{entry}").into());
        let names = callees.iter().map(|callee| own(&callee.name)).collect();
        let segment = Variable::new(format!("dx_dynamic_shared_{entry}"), Space::Shared, 0, align);
        let moves = Moves { segment: segment.name.clone(), offsets, names };
        module.variables.push(Variable { external: true, ..segment });
        for mut callee in callees {
            callee.name = moves.names[&callee.name].clone();
            moves.apply(&mut callee);
            module.functions.push(callee);
        }
        let entry = &mut module.functions[entry];
        moves.apply(entry);
        if let Some(kernel) = &mut entry.kernel {
            kernel.launch_shared_base = end as usize;
        }
    }
}

/// Where one kernel's arrays and functions have gone.
struct Moves {
    /// The variable that stands for all of the kernel's dynamic shared memory.
    segment: Name,
    /// Where each array starts in it.
    offsets: HashMap<Name, u64>,
    /// The name of each function's copy.
    names: HashMap<Name, Name>,
}

impl Moves {
    fn apply(&self, function: &mut Function) {
        function.rewrite(|function, mut instruction, code| {
            for input in &mut instruction.inputs {
                let Operand::Symbol(name) = input else { continue };
                if let Some(copy) = self.names.get(name) {
                    *name = copy.clone();
                } else if let Some(&offset) = self.offsets.get(name) {
                    let [start, address] = [Type::B64; 2].map(|ty| function.add_register(ty));
                    let sum = [start.into(), Operand::Int(offset as i64)];
                    let steps = [
                        Instruction::mov(Type::B64, start, Operand::Symbol(self.segment.clone())),
                        Instruction::new(Op::Int(IntOp::Add, Type::S64), [address], sum),
                    ];
                    code.extend(steps.map(|step| step.at(instruction.loc)));
                    *input = address.into();
                }
            }
            code.push(instruction);
        });
    }
}
