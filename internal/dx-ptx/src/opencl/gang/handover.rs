//! How registers pass from a gang to its threads, and back.

use super::{Gang, vector};
use crate::analysis::loops::Loop;
use crate::error::Result;
use crate::ir::{BlockId, InstId, Reg};
use crate::opencl::body::Point;
use crate::opencl::waits::case;

impl Gang<'_> {
    /// The place in the `Gang` of a varying register's value in `lane`.
    fn element(&self, reg: Reg) -> String {
        format!("((any_{}*)&gang->{})[lane]", vector::element(self.width(reg)), self.field(reg))
    }

    /// The lines with which a thread takes over from its gang, and the labels that they need.
    pub fn handover(&self) -> Result<(Vec<String>, Vec<Point>)> {
        if self.exits.is_empty() {
            return Ok(Default::default());
        }
        let mut lines: Vec<_> = (self.kept())
            .map(|reg| {
                let value = match self.lanes.varies(reg) {
                    true => self.element(reg),
                    false => self.in_lane(&format!("gang->{}", self.field(reg)), reg),
                };
                self.alone.assign(reg, self.width(reg), &value)
            })
            .collect();
        let cases = self.exits.iter().enumerate();
        let cases = cases.map(|(i, exit)| format!(" case {}: goto {exit};", case(i)));
        lines.push(format!("switch (gang->resume) {{ default:{} }}", cases.collect::<String>()));

        let mut exits = self.exits.clone();
        for (&header, found) in &self.loops {
            let top = Point { block: header, index: InstId::FIRST };
            let inside = |exit: &mut Point| found.body.contains(&exit.block) && *exit != top;
            let inside: Vec<_> = exits.extract_if(.., inside).collect();
            if !inside.is_empty() {
                lines.extend(self.rest_of_turn(header, found, &inside)?);
            }
        }
        let lines = lines.iter().map(|line| format!("    {line}"));
        Ok((
            ["if (gang) {".to_owned()].into_iter().chain(lines).chain(["}".to_owned()]).collect(),
            exits,
        ))
    }

    /// A copy of a loop that leads to the real one's header. LLVM compiles a loop badly if it has
    /// other ways in.
    fn rest_of_turn(&self, header: BlockId, found: &Loop, exits: &[Point]) -> Result<Vec<String>> {
        let (blocks, mut lines) = (&self.alone.function.blocks, Vec::new());
        for &id in &found.body {
            let mut end = blocks[id].end.clone();
            let ends = end.targets_mut().iter_mut();
            ends.filter(|to| **to != header && found.body.contains(to))
                .for_each(|to| *to = *to + blocks.len());
            let statements =
                blocks[id].body.iter().map(|instruction| self.alone.statement(instruction));
            lines.push(format!("b{}:;", id + blocks.len()));
            for (index, statement) in statements.chain([self.alone.end(&end)]).enumerate() {
                let point = Point { block: id, index: index.into() };
                lines.extend(exits.contains(&point).then(|| format!("{point}:;")));
                lines.push(statement?);
            }
        }
        Ok(lines)
    }

    /// A function that joins threads again, if they wait at one barrier with values that fit.
    pub fn regroup(&self) -> String {
        let function = self.alone.function;
        let mut text = "\nstatic __attribute__((noinline)) bool regroup(Gang* gang, const State* first) {\n    \
             for (uint lane = 0; lane < DX_LANES; lane++) {\n        \
             const State* state = first + lane;\n        \
             if (state->wait != DX_BARRIER || state->resume != first->resume) return false;\n        \
             switch (first->resume) {\n"
            .to_owned();
        for barrier in self.barriers() {
            let live = self.live.at(function, self.after(barrier), InstId::FIRST);
            let misfits = live.into_iter().filter(|&reg| !self.lanes.varies(reg)).map(|reg| {
                format!(
                    " | (state->r{} != {})",
                    reg,
                    self.in_lane(&format!("first->r{}", reg), reg)
                )
            });
            let misfits: String = misfits.collect();
            text +=
                &format!("        case {}: if (0{misfits}) return false; break;\n", case(barrier));
        }
        text += "        }\n";
        let mut rest = String::new();
        for reg in self.kept().filter(|reg| self.alone.in_state[*reg]) {
            match self.lanes.varies(reg) {
                true => text += &format!("        {} = state->r{};\n", self.element(reg), reg),
                false => rest += &format!("    gang->r{0} = first->r{0};\n", reg),
            }
        }
        format!("{text}    }}\n{rest}    gang->resume = first->resume;\n    return true;\n}}\n")
    }
}
