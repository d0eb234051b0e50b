//! Address space inference: gives generic accesses their state space, which ptxas does not find.
//!
//! A shared, local or constant access needs an address within that space. It gets one from a
//! shadow of its register: the same arithmetic, started from the address within the space. The
//! generic value keeps its meaning for whatever else uses it, and is dropped if nothing does.

use std::collections::{BTreeMap, HashMap};

use crate::Facts;
use crate::analysis::definitions::Definitions;
use crate::analysis::pointers::{Origin, Pointer, Pointers, Spaces};
use crate::ir::{Function, Instruction, Module, Name, Op, Operand, Reg, Space, Type, Variable};

pub fn run(module: &mut Module, facts: &Facts) {
    // Each constant gets a copy in constant memory. A pointer that escapes leads to the global one.
    let mut constants: HashMap<Name, Name> = HashMap::new();
    for i in module.variables.keys() {
        let variable = &module.variables[i];
        if facts.constants.iter().any(|name| **name == *variable.name)
            && variable.addresses.is_empty()
        {
            let copy = Variable {
                name: format!("{}_$_const", variable.name).into(),
                space: Space::Const,
                ..variable.clone()
            };
            constants.insert(variable.name.clone(), copy.name.clone());
            module.variables.push(copy);
        }
    }
    let spaces = Spaces::of(module);
    for function in &mut module.functions {
        let pointers = Pointers::of(function, &spaces);
        Shadows { pointers, constants: &constants, registers: BTreeMap::new() }.run(function);
    }
}

struct Shadows<'a> {
    pointers: Pointers,
    /// The name of each constant's copy in constant memory.
    constants: &'a HashMap<Name, Name>,
    /// The shadow of each register that has one.
    registers: BTreeMap<Reg, Reg>,
}

impl Shadows<'_> {
    /// The space in which the operand has a shadow.
    fn space(&self, operand: &Operand) -> Option<Space> {
        match self.pointers.get(operand)? {
            Pointer { origin: Origin::Symbol(name), .. } if self.constants.contains_key(&name) => {
                Some(Space::Const)
            }
            Pointer { space: space @ (Space::Shared | Space::Local), generic: true, .. } => {
                Some(space)
            }
            _ => None,
        }
    }

    /// The space in which a load, a store or a conversion to a shared address can use its address's
    /// shadow.
    fn shadowed(&self, instruction: &Instruction) -> Option<Space> {
        if instruction.op == Op::FromGeneric(Space::Shared) {
            return self.space(&instruction.inputs[0]).filter(|&space| space == Space::Shared);
        }
        let access = instruction
            .op
            .access()
            .filter(|access| matches!(access.space, Space::Generic | Space::Global))?;
        let plain_load = matches!(instruction.op, Op::Load(_)) && access.order.is_none();
        self.space(&instruction.inputs[0]).filter(|&space| space != Space::Const || plain_load)
    }

    /// The operand as an address within its space, or unchanged if it has no shadow.
    fn shadow(&self, operand: &Operand) -> Operand {
        match operand {
            Operand::Reg(reg) if let Some(&shadow) = self.registers.get(reg) => shadow.into(),
            Operand::Symbol(name) if let Some(copy) = self.constants.get(name) => {
                Operand::Symbol(copy.clone())
            }
            _ => operand.clone(),
        }
    }

    fn run(mut self, function: &mut Function) {
        // The shadowed addresses need shadows, and so do the pointers that they are computed from.
        let definitions = Definitions::of(function);
        let accesses =
            function.instructions().filter(|instruction| self.shadowed(instruction).is_some());
        let mut pending: Vec<_> = accesses.filter_map(|access| access.inputs[0].reg()).collect();
        while let Some(reg) = pending.pop() {
            if !self.registers.contains_key(&reg) {
                self.registers.insert(reg, function.registers.next_key() + self.registers.len());
                let inputs = definitions.all(reg).iter().flat_map(|definition| definition.reads());
                pending.extend(inputs.filter(|&input| self.space(&input.into()).is_some()));
            }
        }
        function.registers.extend(std::iter::repeat_n(Type::B64, self.registers.len()));

        function.rewrite(|function, mut instruction, code| {
            if let Some(&shadow) =
                instruction.outputs.first().and_then(|output| self.registers.get(output))
            {
                let op = match instruction.op {
                    Op::ToGeneric(_) | Op::FromGeneric(_) => Op::Mov(Type::B64),
                    ref same => same.clone(),
                };
                let inputs: Vec<_> =
                    instruction.inputs.iter().map(|input| self.shadow(input)).collect();
                code.push(Instruction::new(op, [shadow], inputs).at(instruction.loc));
            }
            self.set_space(function, &mut instruction);
            code.push(instruction);
        });
    }

    /// Gives an access its space, and makes it read-only where it can.
    fn set_space(&self, function: &Function, instruction: &mut Instruction) {
        let shadowed = self.shadowed(instruction);
        if shadowed.is_some() && instruction.op == Op::FromGeneric(Space::Shared) {
            instruction.op = Op::Mov(Type::B64);
            instruction.inputs[0] = self.shadow(&instruction.inputs[0]);
        }
        let is_load = matches!(instruction.op, Op::Load(_));
        let Some(access) = instruction.op.access_mut() else { return };
        let address = &mut instruction.inputs[0];
        if let Some(space) = shadowed {
            (access.space, access.read_only) = (space, false);
            *address = self.shadow(address);
        } else if let Some(Pointer { space: Space::Global, origin, .. }) =
            self.pointers.get(address)
        {
            access.space = Space::Global;
            // The host's borrows keep a `&[T]` apart from everything that the launch writes.
            let read_only = match origin {
                Origin::Buffer(slot) => {
                    function.kernel.as_ref().is_some_and(|kernel| kernel.slots[slot].is_read_only())
                }
                Origin::Symbol(_) | Origin::SomeSymbol => true,
                Origin::SomeBuffer | Origin::Unknown => false,
            };
            access.read_only |= read_only && is_load && access.order.is_none();
        }
    }
}
