//! Where a SIMD group keeps its registers.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Vectoriser, vector};
use crate::ir::Reg;
use crate::opencl::operands::c_type;

impl Vectoriser<'_> {
    /// The registers that are fields of the `Gang`.
    pub fn kept(&self) -> impl Iterator<Item = Reg> {
        let all = self.scalar.in_state.keys();
        all.filter(|reg| self.scalar.in_state[*reg] || self.saved.contains(reg))
    }

    fn c_type(&self, reg: Reg) -> String {
        let ty = self.width(reg);
        if self.lanes.varies(reg) { vector::of(ty) } else { vector::element(ty).to_owned() }
    }

    /// The definition of the C type `Gang`.
    pub fn record(&self) -> String {
        let mut fields: Vec<_> = self.kept().collect();
        fields.sort_by_key(|&reg| Reverse((self.lanes.varies(reg), self.width(reg).bits())));
        let field = |&reg: &Reg| format!("    {} {};\n", self.c_type(reg), self.field(reg));
        let fields: String = fields.iter().map(field).collect();
        format!("\ntypedef struct {{\n{fields}    uint resume, wait;\n}} Gang;\n")
    }

    /// The variables of `lockstep`.
    pub(super) fn declarations(&self) -> String {
        let used = self.scalar.function.used_registers();
        let mut by_type = BTreeMap::<_, Vec<_>>::new();
        for reg in used.into_iter().filter(|reg| !self.scalar.in_state[*reg]) {
            let ty = if self.lanes.varies(reg) {
                self.c_type(reg)
            } else {
                c_type(self.width(reg)).to_owned()
            };
            by_type.entry(ty).or_default().push(format!("{} = 0", self.field(reg)));
        }
        let lines = by_type.iter().flat_map(|(ty, names)| {
            names.chunks(10).map(move |names| format!("    {ty} {};\n", names.join(", ")))
        });
        lines.collect()
    }
}
