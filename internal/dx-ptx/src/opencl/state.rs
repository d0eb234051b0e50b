//! The structs that hold a thread's registers, or a SIMD group's, while it is suspended.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::body::Body;
use super::operands::c_type;
use super::vector;
use crate::ir::Reg;
use crate::passes::opencl::Outcome;
use crate::passes::opencl::split_at_barriers::{Control, Resumable};
use crate::passes::opencl::vectorise::Simd;

/// How the registers that are fields of a `State` or of a `Gang` are spelt.
pub fn fields(outcome: &Outcome) -> BTreeMap<Reg, String> {
    let mut fields = BTreeMap::new();
    if let Some(Resumable { control, state, .. }) = &outcome.resumable {
        let Control { resume, wait, mask, word, from } = *control;
        let named =
            [(resume, "resume"), (wait, "wait"), (mask, "mask"), (word, "word"), (from, "from")];
        fields.extend(state.iter().map(|&reg| (reg, format!("state->r{reg}"))));
        fields.extend(named.map(|(reg, name)| (reg, format!("state->{name}"))));
    }
    if let Some(Simd { resume, wait, state, .. }) = &outcome.simd {
        fields.extend(state.iter().map(|&reg| (reg, format!("gang->r{reg}"))));
        fields.extend([(*resume, "gang->resume".to_owned()), (*wait, "gang->wait".to_owned())]);
    }
    fields
}

/// The definition of the C type `State`.
pub fn of_thread(body: &Body<'_>, split: &Resumable) -> String {
    let fields = declare(body, &split.state);
    format!("\ntypedef struct {{\n    uint resume, wait, mask, word, from;\n{fields}}} State;\n")
}

/// The definition of the C type `Gang`, which is ISPC's word for a SIMD group.
pub fn of_group(body: &Body<'_>, simd: &Simd) -> String {
    format!("\ntypedef struct {{\n{}    uint resume, wait;\n}} Gang;\n", declare(body, &simd.state))
}

/// The widest come first, which leaves no padding.
fn declare(body: &Body<'_>, registers: &BTreeSet<Reg>) -> String {
    let width = |reg: Reg| body.function.registers[reg];
    let mut registers = Vec::from_iter(registers.iter().copied());
    registers.sort_by_key(|&reg| Reverse((body.vectors.contains(&reg), width(reg).bits())));
    let declare = |reg: Reg| {
        let is_vector = body.vectors.contains(&reg);
        let ty = if is_vector { vector::of(width(reg)) } else { c_type(width(reg)).to_owned() };
        format!("    {ty} r{reg};\n")
    };
    registers.into_iter().map(declare).collect()
}
