//! Turns the parameters of inlined calls into registers, or into local memory where they do not
//! fit.

use std::collections::{BTreeMap, HashMap};

use crate::ir::{Function, Instruction, Op, Operand, Reg, Space, Type, VarId};

/// How a variable is used at each offset: the width of its stores, and of its widest load.
type Fields = BTreeMap<i64, (Option<u64>, u64)>;

pub fn run(function: &mut Function) {
    let mut leftovers: HashMap<VarId, Option<Fields>> = function
        .variables
        .keys()
        .filter(|&i| function.variables[i].space == Space::Param)
        .map(|i| (i, Some(Fields::new())))
        .collect();
    let calls = function.instructions().filter(|instruction| instruction.call().is_some());
    for var in
        calls.flat_map(|call| &call.inputs).filter_map(Operand::var).chain(function.signature())
    {
        leftovers.remove(&var);
    }
    for instruction in function.instructions() {
        for (position, var) in
            instruction.inputs.iter().enumerate().filter_map(|(i, input)| Some((i, input.var()?)))
        {
            if let Some(fields) = leftovers.get_mut(&var) {
                *fields = fields
                    .take()
                    .filter(|_| position == 0)
                    .and_then(|fields| record(fields, instruction));
            }
        }
    }

    let mut registers: HashMap<(VarId, i64), Reg> = HashMap::new();
    let mut leftovers: Vec<_> = leftovers.into_iter().collect();
    leftovers.sort_by_key(|(var, _)| *var);
    for (var, fields) in leftovers {
        match fields.filter(are_apart) {
            Some(fields) => {
                for (offset, (stored, loaded)) in fields {
                    let bits = 8 * stored.unwrap_or(loaded).max(2) as u32;
                    registers.insert((var, offset), function.add_register(Type::of_bits(bits)));
                }
            }
            None => function.variables[var].space = Space::Local,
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
        let field = |i: usize| registers[&(var, offset + i as i64 * ty.bytes() as i64)];
        let loads = instruction.outputs.iter().enumerate().map(|(i, &to)| (to, field(i).into()));
        let stores =
            instruction.inputs[1..].iter().enumerate().map(|(i, from)| (field(i), from.clone()));
        code.extend(
            loads.chain(stores).map(|(to, from)| copy(function, to, from, ty).at(instruction.loc)),
        );
    });
}

/// Gives nothing if the instruction needs the variable to be in memory.
fn record(mut fields: Fields, instruction: &Instruction) -> Option<Fields> {
    let (access, count, stores) = match &instruction.op {
        Op::Load(access) => (access, instruction.outputs.len(), false),
        Op::Store(access) => (access, instruction.inputs.len() - 1, true),
        _ => return None,
    };
    let width = access.ty.bytes();
    for i in 0..count as i64 {
        let (stored, loaded) = fields.entry(access.offset + i * width as i64).or_default();
        if !stores {
            *loaded = width.max(*loaded);
        } else if *stored.get_or_insert(width) != width {
            return None;
        }
    }
    Some(fields)
}

/// Whether each load reads the start of one stored value.
fn are_apart(fields: &Fields) -> bool {
    let mut end = 0;
    fields.iter().all(|(&offset, &(stored, loaded))| {
        let width = stored.unwrap_or(loaded);
        loaded <= width && offset >= std::mem::replace(&mut end, offset + width as i64)
    })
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
