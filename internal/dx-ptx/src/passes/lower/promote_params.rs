//! Promotes the `.param` variables of inlined calls to registers: scalar replacement of aggregates.
//!
//! PTX allows such variables only around a call. One that cannot be split into registers becomes a
//! `.local` variable.

use std::collections::{BTreeMap, HashMap};

use crate::ir::{Function, Instruction, Op, Operand, Reg, Space, Type, VarId};

/// How a variable is accessed at one offset, in bytes.
#[derive(Clone, Copy, Default)]
struct Field {
    /// The width of all the stores, if there are any.
    stored: Option<u64>,
    /// The width of the widest load.
    loaded: u64,
}

impl Field {
    fn width(self) -> u64 {
        self.stored.unwrap_or(self.loaded)
    }
}

/// The fields of one variable, by their offsets.
type Fields = BTreeMap<i64, Field>;

pub fn run(function: &mut Function) {
    let mut registers: HashMap<(VarId, i64), Reg> = HashMap::new();
    for (var, fields) in candidates(function) {
        let Some(fields) = fields.filter(are_disjoint) else {
            function.variables[var].space = Space::Local;
            continue;
        };
        for (offset, field) in fields {
            // PTX cannot move to a register of 8 bits.
            let bits = 8 * field.width().max(2) as u32;
            registers.insert((var, offset), function.add_register(Type::of_bits(bits)));
        }
    }

    function.rewrite(|function, mut instruction, code| {
        let var = instruction.inputs.first().and_then(Operand::var);
        let (Some(var), Some(access)) = (var, instruction.op.access_mut()) else {
            return code.push(instruction);
        };
        if function.variables[var].space == Space::Local {
            access.space = Space::Local;
        }
        let (ty, offset) = (access.ty, access.offset);
        if !registers.contains_key(&(var, offset)) {
            return code.push(instruction);
        }
        let field = |element: usize| registers[&(var, offset + element as i64 * ty.bytes() as i64)];
        for (element, &loaded) in instruction.outputs.iter().enumerate() {
            code.push(copy(function, loaded, field(element).into(), ty).at(instruction.loc));
        }
        for (element, stored) in instruction.inputs[1..].iter().enumerate() {
            code.push(copy(function, field(element), stored.clone(), ty).at(instruction.loc));
        }
    });
}

/// The `.param` variables that belong to neither the signature nor a call. Each has its fields, or
/// `None` if it must stay in memory.
fn candidates(function: &Function) -> BTreeMap<VarId, Option<Fields>> {
    let mut candidates = BTreeMap::new();
    for (var, variable) in function.variables.iter_enumerated() {
        if variable.space == Space::Param {
            candidates.insert(var, Some(Fields::new()));
        }
    }
    let calls = function.instructions().filter(|instruction| instruction.call().is_some());
    let passed = calls.flat_map(|call| &call.inputs).filter_map(Operand::var);
    for var in passed.chain(function.signature()) {
        candidates.remove(&var);
    }

    for instruction in function.instructions() {
        for (position, input) in instruction.inputs.iter().enumerate() {
            let Some(candidate) = input.var().and_then(|var| candidates.get_mut(&var)) else {
                continue;
            };
            let Some(fields) = candidate else { continue };
            if position != 0 || !add_access(fields, instruction) {
                *candidate = None;
            }
        }
    }
    candidates
}

/// Returns false if the instruction needs the variable to be in memory.
fn add_access(fields: &mut Fields, instruction: &Instruction) -> bool {
    let (access, elements) = match &instruction.op {
        Op::Load(access) => (access, instruction.outputs.len()),
        Op::Store(access) => (access, instruction.inputs.len() - 1),
        _ => return false,
    };
    let width = access.ty.bytes();
    for element in 0..elements as i64 {
        let field = fields.entry(access.offset + element * width as i64).or_default();
        if matches!(instruction.op, Op::Load(_)) {
            field.loaded = field.loaded.max(width);
        } else if *field.stored.get_or_insert(width) != width {
            return false;
        }
    }
    true
}

/// Whether no two fields overlap, and each load reads the low part of one stored value.
fn are_disjoint(fields: &Fields) -> bool {
    let mut previous_end = 0;
    for (&offset, field) in fields {
        if offset < previous_end || field.loaded > field.width() {
            return false;
        }
        previous_end = offset + field.width() as i64;
    }
    true
}

/// Moves the low bits of `from`, extended as a load of `ty` would.
fn copy(function: &Function, to: Reg, from: Operand, ty: Type) -> Instruction {
    let width = function.registers[to];
    match from.reg().map(|from| function.registers[from]) {
        Some(source) if source != width || ty.bits() != width.bits() => {
            let [to_type, from_type] =
                [width, ty].map(|of| Type::integer(of.bits(), ty.is_signed()));
            Instruction::new(
                Op::Convert { rounding: None, to: to_type, from: from_type },
                [to],
                [from],
            )
        }
        _ => Instruction::mov(width, to, from),
    }
}
