//! Builds one function out of a root and the bodies of its callees.

use std::collections::{HashMap, HashSet};

use crate::analysis::calls::{Calls, KernelCalls};
use crate::ir::{
    Block, BlockId, Comparison, End, FuncId, Function, Instruction, Module, Op, Operand, Reg, Type,
    VarId,
};
use crate::passes::lower::number_functions::address_of;

/// Where one copy of a function has its registers, variables and blocks.
#[derive(Clone, Copy)]
struct Frame {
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
    flat: Function,
    order: Vec<BlockId>,
    /// A call that never returns is a jump, so each such function needs only one copy.
    endings: HashMap<FuncId, Frame>,
    unfilled: Vec<Frame>,
    /// Variables that are really another: a call's argument and the callee's parameter are one.
    aliases: HashMap<VarId, VarId>,
}

pub fn flatten(
    module: &Module,
    calls: &Calls,
    kernel: &KernelCalls,
    root: FuncId,
    inlined: &HashSet<FuncId>,
) -> Function {
    let (variables, registers, blocks, order, endings, unfilled, aliases) = Default::default();
    let flat = Function { variables, registers, blocks, ..module.functions[root].clone() };
    let mut this =
        Flattener { module, calls, kernel, inlined, flat, order, endings, unfilled, aliases };
    let frame = this.frame(root);
    this.fill(frame, &End::Return);
    while let Some(frame) = this.unfilled.pop() {
        this.fill(frame, &End::Exit);
    }

    let Flattener { mut flat, order, aliases, .. } = this;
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
    fn frame(&mut self, function: FuncId) -> Frame {
        let (source, flat) = (&self.module.functions[function], &mut self.flat);
        let frame = Frame {
            function,
            registers: flat.registers.len(),
            variables: flat.variables.len(),
            blocks: flat.blocks.next_key(),
        };
        flat.registers.extend(&source.registers);
        flat.variables.extend(source.variables.iter().cloned());
        for _ in &source.blocks {
            self.block();
        }
        frame
    }

    fn block(&mut self) -> BlockId {
        self.flat.blocks.push_and_get_key(Block { body: Vec::new(), end: End::Exit })
    }

    fn finish(&mut self, block: BlockId, end: End) {
        self.flat.blocks[block].end = end;
        self.order.push(block);
    }

    /// Copies a function's body, with `on_return` in place of each return.
    fn fill(&mut self, frame: Frame, on_return: &End) {
        let source = &self.module.functions[frame.function];
        let reg = |reg: Reg| reg + frame.registers;
        for (id, block) in source.blocks.iter_enumerated() {
            let mut current = frame.blocks + id.into();
            for original in &block.body {
                let mut instruction = original.clone();
                instruction.outputs.iter_mut().for_each(|output| *output = reg(*output));
                for input in &mut instruction.inputs {
                    match input {
                        Operand::Reg(input) => *input = reg(*input),
                        Operand::Var(var) => *var = *var + frame.variables,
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
            end.targets_mut()
                .iter_mut()
                .for_each(|target| *target = frame.blocks + (*target).into());
            match &mut end {
                End::Branch(on, _) | End::Switch(on, _) => *on = reg(*on),
                End::Return => end = on_return.clone(),
                _ => {}
            }
            self.finish(current, end);
        }
    }

    /// Pairs the variables of a call with those of a copy of its callee.
    fn pairs(&self, call: &Instruction, frame: Frame) -> Vec<(VarId, VarId)> {
        let callee = &self.module.functions[frame.function];
        let own = |var: VarId| var + frame.variables;
        let pairs = call.call().map(|call| {
            call.result
                .zip(callee.result)
                .into_iter()
                .chain(call.args.into_iter().zip(callee.params.clone()))
        });
        pairs.into_iter().flatten().map(|(arg, param)| (arg, own(param))).collect()
    }

    /// Each of these ends `current`, and gives the block in which the caller goes on.
    fn direct(&mut self, current: BlockId, call: &Instruction, callee: FuncId) -> BlockId {
        let after = self.block();
        if self.calls.returns[callee] {
            let frame = self.frame(callee);
            self.finish(current, End::Jump(frame.blocks));
            self.enter(call, frame, after);
        } else {
            let frame = self.endings.get(&callee).copied().unwrap_or_else(|| self.frame(callee));
            if self.endings.insert(callee, frame).is_none() {
                self.unfilled.push(frame);
            }
            self.aliases.extend(self.pairs(call, frame));
            self.finish(current, End::Jump(frame.blocks));
        }
        after
    }

    /// In Rust the address is that of some target, so the last needs no test. Another compiler's
    /// kernel may have loaded any from a buffer, and traps if it is none of these.
    fn indirect(
        &mut self,
        mut current: BlockId,
        call: &Instruction,
        address: Reg,
        targets: &[FuncId],
    ) -> BlockId {
        let after = self.block();

        for (i, &callee) in targets.iter().enumerate() {
            let (frame, next) = (self.frame(callee), self.block());
            let end = if i + 1 == targets.len() && !self.module.foreign {
                End::Jump(frame.blocks)
            } else {
                let chosen = self.flat.add_register(Type::Pred);
                let inputs = [address.into(), Operand::Int(address_of(self.module, callee))];
                let test =
                    Instruction::new(Op::Compare(Comparison::Eq, Type::B64), [chosen], inputs);
                self.flat.blocks[current].body.push(test.at(call.loc));
                End::Branch(chosen, [frame.blocks, next])
            };
            self.finish(current, end);
            self.enter(call, frame, after);
            current = next;
        }
        if self.module.foreign {
            self.finish(current, End::Trap);
        } else if targets.is_empty() {
            self.finish(current, End::Exit);
        }
        after
    }

    fn enter(&mut self, call: &Instruction, frame: Frame, after: BlockId) {
        self.aliases.extend(self.pairs(call, frame).into_iter().map(|(arg, param)| (param, arg)));
        self.fill(frame, &End::Jump(after));
    }
}
