//! Builds one function out of a root and the bodies of its callees.

use std::collections::{HashMap, HashSet};

use crate::analysis::calls::{Calls, KernelCalls};
use crate::ir::{
    BlockId, Comparison, End, FuncId, Function, Instruction, Module, Op, Operand, Reg, TiVec, Type,
    VarId,
};
use crate::passes::lower::number_functions::address_of;

/// One copy of a function within the result. Its registers, variables and blocks keep their order,
/// and start at these numbers.
#[derive(Clone, Copy)]
struct Instance {
    function: FuncId,
    registers: usize,
    variables: usize,
    blocks: BlockId,
}

struct Flattener<'a> {
    module: &'a Module,
    calls: &'a Calls,
    kernel: &'a KernelCalls,
    inlined: &'a HashSet<FuncId>,
    /// The result so far.
    flat: Function,
    /// The finished blocks, in the order in which they will be laid out.
    order: Vec<BlockId>,
    /// A call that never returns is a jump, so each such function needs only one copy.
    no_return_instances: HashMap<FuncId, Instance>,
    /// Those of `no_return_instances` whose blocks are still empty.
    unfilled: Vec<Instance>,
    /// Maps a variable to the one that replaces it: a call's argument and the callee's parameter
    /// become one variable.
    aliases: HashMap<VarId, VarId>,
}

/// The function `root`, with every call to one of `inlined` replaced by its body.
pub fn flatten(
    module: &Module,
    calls: &Calls,
    kernel: &KernelCalls,
    root: FuncId,
    inlined: &HashSet<FuncId>,
) -> Function {
    let flat = Function {
        variables: TiVec::new(),
        registers: TiVec::new(),
        blocks: TiVec::new(),
        ..module.functions[root].clone()
    };
    let mut flattener = Flattener {
        module,
        calls,
        kernel,
        inlined,
        flat,
        order: Vec::new(),
        no_return_instances: HashMap::new(),
        unfilled: Vec::new(),
        aliases: HashMap::new(),
    };
    let instance = flattener.instantiate(root);
    flattener.fill(instance, &End::Return);
    while let Some(instance) = flattener.unfilled.pop() {
        flattener.fill(instance, &End::Exit);
    }

    let Flattener { mut flat, order, aliases, .. } = flattener;
    for input in flat.instructions_mut().flat_map(|instruction| &mut instruction.inputs) {
        if let Some(&real) = input.var().and_then(|var| aliases.get(&var)) {
            *input = Operand::Var(real);
        }
    }
    flat.reorder(&order);
    flat.simplify_cfg();
    flat
}

impl Flattener<'_> {
    /// Makes room for a copy of the function, which [`fill`](Self::fill) then writes.
    fn instantiate(&mut self, function: FuncId) -> Instance {
        let (source, flat) = (&self.module.functions[function], &mut self.flat);
        let instance = Instance {
            function,
            registers: flat.registers.len(),
            variables: flat.variables.len(),
            blocks: flat.blocks.next_key(),
        };
        flat.registers.extend(&source.registers);
        flat.variables.extend(source.variables.iter().cloned());
        for _ in &source.blocks {
            self.add_block();
        }
        instance
    }

    fn add_block(&mut self) -> BlockId {
        self.flat.add_block([], End::Exit)
    }

    fn finish(&mut self, block: BlockId, end: End) {
        self.flat.blocks[block].end = end;
        self.order.push(block);
    }

    /// Copies a function's body, with `on_return` in place of each return.
    fn fill(&mut self, instance: Instance, on_return: &End) {
        let source = &self.module.functions[instance.function];
        let reg = |reg: Reg| reg + instance.registers;
        for (id, block) in source.blocks.iter_enumerated() {
            let mut current = instance.blocks + id.into();
            for original in &block.body {
                let mut instruction = original.clone();
                for output in &mut instruction.outputs {
                    *output = reg(*output);
                }
                for input in &mut instruction.inputs {
                    match input {
                        Operand::Reg(input) => *input = reg(*input),
                        Operand::Var(var) => *var = *var + instance.variables,
                        _ => {}
                    }
                }
                let targets = self.calls.targets(self.module, self.kernel, source, original);
                match instruction.call().map(|call| call.target.reg()) {
                    Some(Some(address)) => {
                        current = self.indirect(current, &instruction, address, &targets)
                    }
                    Some(None)
                        if let [callee] = targets[..]
                            && self.inlined.contains(&callee) =>
                    {
                        current = self.direct(current, &instruction, callee);
                    }
                    _ => self.flat.blocks[current].body.push(instruction),
                }
            }
            let mut end = block.end.clone();
            for target in end.targets_mut() {
                *target = instance.blocks + usize::from(*target);
            }
            match &mut end {
                End::Branch(on, _) | End::Switch(on, _) => *on = reg(*on),
                End::Return => end = on_return.clone(),
                _ => {}
            }
            self.finish(current, end);
        }
    }

    /// Pairs the variables of a call with those of a copy of its callee.
    fn pairs(&self, call: &Instruction, instance: Instance) -> Vec<(VarId, VarId)> {
        let callee = &self.module.functions[instance.function];
        let Some(call) = call.call() else { return Vec::new() };
        let results = call.result.zip(callee.result);
        let arguments = call.args.into_iter().zip(callee.params.iter().copied());
        let pairs = results.into_iter().chain(arguments);
        pairs.map(|(given, declared)| (given, declared + instance.variables)).collect()
    }

    /// Ends `current` with a jump into the callee, and returns the block in which the caller goes
    /// on.
    fn direct(&mut self, current: BlockId, call: &Instruction, callee: FuncId) -> BlockId {
        let after = self.add_block();
        if self.calls.returns[callee] {
            let instance = self.instantiate(callee);
            self.finish(current, End::Jump(instance.blocks));
            self.enter(call, instance, after);
        } else {
            let instance = self
                .no_return_instances
                .get(&callee)
                .copied()
                .unwrap_or_else(|| self.instantiate(callee));
            if self.no_return_instances.insert(callee, instance).is_none() {
                self.unfilled.push(instance);
            }
            self.aliases.extend(self.pairs(call, instance));
            self.finish(current, End::Jump(instance.blocks));
        }
        after
    }

    /// Like [`direct`](Self::direct), with a chain of comparisons that chooses among `targets`.
    ///
    /// In Rust the address is that of some target, so the last needs no test. A foreign kernel may
    /// have loaded any address from a buffer, and traps if it is none of the targets.
    fn indirect(
        &mut self,
        mut current: BlockId,
        call: &Instruction,
        address: Reg,
        targets: &[FuncId],
    ) -> BlockId {
        let after = self.add_block();

        for (i, &callee) in targets.iter().enumerate() {
            let (instance, next) = (self.instantiate(callee), self.add_block());
            let end = if i + 1 == targets.len() && !self.module.foreign {
                End::Jump(instance.blocks)
            } else {
                let chosen = self.flat.add_register(Type::Pred);
                let inputs = [address.into(), Operand::Int(address_of(self.module, callee))];
                let test =
                    Instruction::new(Op::Compare(Comparison::Eq, Type::B64), [chosen], inputs);
                self.flat.blocks[current].body.push(test.at(call.loc));
                End::Branch(chosen, [instance.blocks, next])
            };
            self.finish(current, end);
            self.enter(call, instance, after);
            current = next;
        }
        if self.module.foreign {
            self.finish(current, End::Trap);
        } else if targets.is_empty() {
            self.finish(current, End::Exit);
        }
        after
    }

    /// Fills a copy of a callee that returns to the block `after`.
    fn enter(&mut self, call: &Instruction, instance: Instance, after: BlockId) {
        self.aliases
            .extend(self.pairs(call, instance).into_iter().map(|(arg, param)| (param, arg)));
        self.fill(instance, &End::Jump(after));
    }
}
