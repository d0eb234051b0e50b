//! How registers pass from a SIMD group to its threads when they diverge, and back when they
//! reconverge.

use super::{Vectoriser, vector};
use crate::analysis::loops::Loop;
use crate::error::Result;
use crate::ir::{BlockId, InstId, Reg};
use crate::opencl::body::{Point, Prologue};
use crate::opencl::collectives::resume_number;

impl Vectoriser<'_> {
    /// The element of the `Gang` that holds a varying register's value in `lane`.
    fn element(&self, reg: Reg) -> String {
        format!("((any_{}*)&gang->{})[lane]", vector::element(self.width(reg)), self.field(reg))
    }

    /// The code with which a thread of the scalar copy takes over from its group.
    pub fn handover(&self) -> Result<Prologue> {
        if self.exits.is_empty() {
            return Ok(Prologue::default());
        }
        let mut lines: Vec<_> = (self.kept())
            .map(|reg| {
                let value = if self.lanes.varies(reg) {
                    self.element(reg)
                } else {
                    self.in_lane(&format!("gang->{}", self.field(reg)), reg)
                };
                self.scalar.assign(reg, self.width(reg), &value)
            })
            .collect();
        let cases = self.exits.iter().enumerate();
        let cases = cases.map(|(i, exit)| format!(" case {}: goto {exit};", resume_number(i)));
        lines.push(format!("switch (gang->resume) {{ default:{} }}", cases.collect::<String>()));

        let mut exits = self.exits.clone();
        for (&header, found) in &self.loops {
            let top = Point { block: header, index: InstId::FIRST };
            let inside = |exit: &mut Point| found.body.contains(&exit.block) && *exit != top;
            let inside: Vec<_> = exits.extract_if(.., inside).collect();
            if !inside.is_empty() {
                lines.extend(self.rest_of_iteration(header, found, &inside)?);
            }
        }
        let mut wrapped = vec!["if (gang) {".to_owned()];
        wrapped.extend(lines.iter().map(|line| format!("    {line}")));
        wrapped.push("}".to_owned());
        Ok(Prologue { lines: wrapped, targets: exits })
    }

    /// A copy of a loop's body that finishes one iteration, and then goes to the real loop's
    /// header. Jumping into the real loop would make it irreducible, which LLVM compiles badly.
    fn rest_of_iteration(
        &self,
        header: BlockId,
        found: &Loop,
        exits: &[Point],
    ) -> Result<Vec<String>> {
        let blocks = &self.scalar.function.blocks;
        let mut lines = Vec::new();
        for &id in &found.body {
            let mut end = blocks[id].end.clone();
            for target in end.targets_mut() {
                if *target != header && found.body.contains(target) {
                    *target = *target + blocks.len();
                }
            }
            let statements =
                blocks[id].body.iter().map(|instruction| self.scalar.statement(instruction));
            lines.push(format!("b{}:;", id + blocks.len()));
            for (index, statement) in statements.chain([self.scalar.end(&end)]).enumerate() {
                let point = Point { block: id, index: index.into() };
                if exits.contains(&point) {
                    lines.push(format!("{point}:;"));
                }
                lines.push(statement?);
            }
        }
        Ok(lines)
    }

    /// The C function that makes threads a group again, if they wait at one barrier and their
    /// linear registers still have the right strides.
    pub fn regroup(&self) -> String {
        let function = self.scalar.function;
        let mut text = "\nstatic __attribute__((noinline)) bool regroup(Gang* gang, const State* first) {\n    \
             for (uint lane = 0; lane < DX_LANES; lane++) {\n        \
             const State* state = first + lane;\n        \
             if (state->wait != DX_BARRIER || state->resume != first->resume) return false;\n        \
             switch (first->resume) {\n"
            .to_owned();
        for barrier in self.barriers() {
            let live = self.live.at(function, self.after(barrier), InstId::FIRST);
            let mismatches = live.into_iter().filter(|&reg| !self.lanes.varies(reg)).map(|reg| {
                format!(
                    " | (state->r{} != {})",
                    reg,
                    self.in_lane(&format!("first->r{}", reg), reg)
                )
            });
            let mismatches: String = mismatches.collect();
            text += &format!(
                "        case {}: if (0{mismatches}) return false; break;\n",
                resume_number(barrier)
            );
        }
        text += "        }\n";
        let mut rest = String::new();
        for reg in self.kept().filter(|reg| self.scalar.in_state[*reg]) {
            if self.lanes.varies(reg) {
                text += &format!("        {} = state->r{};\n", self.element(reg), reg)
            } else {
                rest += &format!("    gang->r{0} = first->r{0};\n", reg)
            }
        }
        format!("{text}    }}\n{rest}    gang->resume = first->resume;\n    return true;\n}}\n")
    }
}
