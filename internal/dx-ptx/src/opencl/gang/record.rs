//! Where a gang keeps its registers.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::{Gang, vector};
use crate::ir::{Instruction, Reg};
use crate::opencl::body::c_type;

impl Gang<'_> {
    /// The registers that have a field.
    pub fn kept(&self) -> impl Iterator<Item = Reg> {
        let all = self.alone.in_state.keys();
        all.filter(|reg| self.alone.in_state[*reg] || self.saved.contains(reg))
    }

    fn c_type(&self, reg: Reg) -> String {
        let ty = self.width(reg);
        if self.lanes.varies(reg) { vector::of(ty) } else { vector::element(ty).to_owned() }
    }

    pub fn record(&self) -> String {
        let mut fields: Vec<_> = self.kept().collect();
        fields.sort_by_key(|&reg| Reverse((self.lanes.varies(reg), self.width(reg).bits())));
        let field = |&reg: &Reg| format!("    {} {};\n", self.c_type(reg), self.field(reg));
        let fields: String = fields.iter().map(field).collect();
        format!("\ntypedef struct {{\n{fields}    uint resume, wait;\n}} Gang;\n")
    }

    /// The variables of `lockstep`.
    pub(super) fn declarations(&self) -> String {
        let function = self.alone.function;
        let mentioned = |instruction: &Instruction| {
            instruction.reads().chain(instruction.outputs.clone()).collect::<Vec<_>>()
        };
        let ends = function.blocks.iter().filter_map(|block| block.end.reads());
        let used: BTreeSet<_> = function.instructions().flat_map(mentioned).chain(ends).collect();
        let mut by_type = BTreeMap::<_, Vec<_>>::new();
        for reg in used.into_iter().filter(|reg| !self.alone.in_state[*reg]) {
            let ty = match self.lanes.varies(reg) {
                true => self.c_type(reg),
                false => c_type(self.width(reg)).to_owned(),
            };
            by_type.entry(ty).or_default().push(format!("{} = 0", self.field(reg)));
        }
        let lines = by_type.iter().flat_map(|(ty, names)| {
            names.chunks(10).map(move |names| format!("    {ty} {};\n", names.join(", ")))
        });
        lines.collect()
    }
}
