//! Printing a module. Names within a function are given in order of use, so the text is canonical.

use std::collections::{BTreeSet, HashMap};
use std::fmt::{self, Display, Write};

use super::{HIDDEN_MARKER, encode};
use crate::ir::{
    Address, BlockId, End, Function, InstId, Instruction, Loc, Module, Op, Operand, Reg, Space,
    Symbols, Type, VarId, Variable,
};
use crate::kernel::MODULE_MARK;

impl Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{MODULE_MARK}.version {}\n.target {}\n.address_size 64\n",
            self.version, self.target
        )?;
        let symbols = self.symbols();
        let instructions = self.functions.iter().flat_map(Function::instructions);
        // ptxas mixes files up if their numbers have gaps.
        let used: BTreeSet<_> =
            instructions.filter_map(|instruction| Some(instruction.loc?.file)).collect();
        let files = Vec::from_iter(used.into_iter().filter(|file| self.files.contains_key(file)));
        // Declaring them all first lets variables and calls refer to them in any order.
        for function in &self.functions {
            let linkage = if function.blocks.is_empty() { ".extern " } else { "" };
            writeln!(f, "{linkage}{};", Printer::new(self, &files, function).signature())?;
        }
        for variable in &self.variables {
            let linkage = if variable.external { ".extern " } else { "" };
            writeln!(f, "{linkage}{};", module_variable(variable, &symbols))?;
        }
        for function in self.functions.iter().filter(|function| !function.blocks.is_empty()) {
            writeln!(f)?;
            Printer::new(self, &files, function).definition(f)?;
        }
        for (number, file) in (1..).zip(&files) {
            writeln!(f, ".file {number} \"{}\"", self.files[file])?;
        }
        Ok(())
    }
}

fn module_variable(variable: &Variable, symbols: &Symbols) -> String {
    let Variable { name, space, align, size, .. } = variable;
    let target = |address: &Address| {
        let Address { of, plus, .. } = address;
        let base =
            if symbols.variable(of).is_some() { format!("generic({of})") } else { of.to_string() };
        if *plus == 0 { base } else { format!("{base}+{plus}") }
    };
    let is_aligned = size % 8 == 0 && variable.addresses.iter().all(|address| address.at % 8 == 0);
    let (ty, len, values) = if is_aligned && !variable.addresses.is_empty() {
        let offsets = (0..variable.bytes.len() as u64).step_by(8);
        let mut words: Vec<_> = offsets.map(|at| variable.word(at).to_string()).collect();
        for address in &variable.addresses {
            words[address.at as usize / 8] = target(address);
        }
        (Type::U64, size / 8, words)
    } else {
        // An address in a packed struct is written a byte at a time, each picked by a mask.
        let mut bytes: Vec<_> = variable.bytes.iter().map(u8::to_string).collect();
        for address in &variable.addresses {
            for (byte, text) in bytes[address.at as usize..][..8].iter_mut().enumerate() {
                *text = format!("{:#X}({})", 0xff_u64 << (8 * byte), target(address));
            }
        }
        (if variable.addresses.is_empty() { Type::B8 } else { Type::U8 }, *size, bytes)
    };
    let len = if len == 0 { String::new() } else { len.to_string() };
    let value =
        if values.is_empty() { String::new() } else { format!(" = {{{}}}", values.join(", ")) };
    format!(".{space} .align {align} .{ty} {name}[{len}]{value}")
}

fn declaration(variable: &Variable, name: &str) -> String {
    let Variable { space, align, size, .. } = variable;
    match variable.scalar {
        Some(ty) if *align == ty.bytes() => format!(".{space} .{ty} {name}"),
        _ => format!(".{space} .align {align} .b8 {name}[{size}]"),
    }
}

/// Each width of register, with the prefix of its names.
const CLASSES: [(Type, &str); 6] = [
    (Type::Pred, "%p"),
    (Type::B8, "%rb"),
    (Type::B16, "%rs"),
    (Type::B32, "%r"),
    (Type::B64, "%rd"),
    (Type::B128, "%rq"),
];

/// Whether the printer may give this name to a register, a variable or a label.
pub fn is_reserved(name: &str) -> bool {
    let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let registers = CLASSES.iter().map(|(_, prefix)| *prefix);
    prefix != name && registers.chain(["$param", "$local", "$B", "$T"]).any(|own| own == prefix)
}

struct Printer<'a> {
    /// The module's files that are in use, in order.
    files: &'a [u32],
    function: &'a Function,
    /// What precedes a native instruction or a query.
    hidden_prefix: &'static str,
    registers: HashMap<Reg, String>,
    /// How many registers of each class have been named.
    counts: [usize; CLASSES.len()],
    variables: HashMap<VarId, String>,
    /// The variables in the order in which they were named.
    named: Vec<VarId>,
    /// The last `.loc` that was written.
    loc: Option<Loc>,
    /// The function's blocks, which are written before the declarations that precede them.
    text: String,
}

impl<'a> Printer<'a> {
    fn new(module: &Module, files: &'a [u32], function: &'a Function) -> Self {
        Self {
            files,
            function,
            hidden_prefix: if module.is_answered { "" } else { HIDDEN_MARKER },
            registers: HashMap::new(),
            counts: [0; CLASSES.len()],
            variables: HashMap::new(),
            named: Vec::new(),
            loc: None,
            text: String::new(),
        }
    }

    fn register(&mut self, reg: Reg) -> String {
        let name = self.registers.entry(reg).or_insert_with(|| {
            let class =
                CLASSES.iter().position(|&(ty, _)| ty == self.function.registers[reg]).unwrap_or(0);
            self.counts[class] += 1;
            let (_, prefix) = CLASSES[class];
            format!("{prefix}{}", self.counts[class] - 1)
        });
        name.clone()
    }

    fn variable(&mut self, var: VarId) -> String {
        let name = self.variables.entry(var).or_insert_with(|| {
            self.named.push(var);
            let kind =
                if self.function.variables[var].space == Space::Param { "param" } else { "local" };
            format!("${kind}{}", self.named.len() - 1)
        });
        name.clone()
    }

    fn operand(&mut self, operand: &Operand) -> String {
        match operand {
            Operand::Reg(reg) => self.register(*reg),
            Operand::Int(value) => value.to_string(),
            Operand::F32(bits) => format!("0f{bits:08X}"),
            Operand::F64(bits) => format!("0d{bits:016X}"),
            Operand::Special(special) => special.to_string(),
            Operand::Var(var) => self.variable(*var),
            Operand::Symbol(name) => name.to_string(),
        }
    }

    /// `(result) name (parameters)`, with the variables `named` or left as `_`.
    fn prototype(
        &mut self,
        name: &str,
        result: Option<VarId>,
        params: &[VarId],
        named: bool,
    ) -> String {
        let mut declare = |var: &VarId| {
            let name = if named { self.variable(*var) } else { "_".to_owned() };
            declaration(&self.function.variables[*var], &name)
        };
        let result = result.map_or(String::new(), |var| format!("({}) ", declare(&var)));
        format!("{result}{name}({})", params.iter().map(declare).collect::<Vec<_>>().join(", "))
    }

    fn signature(&mut self) -> String {
        let function = self.function;
        let kind = if function.is_entry { ".visible .entry" } else { ".func" };
        let kind =
            if function.blocks.is_empty() { kind.trim_start_matches(".visible ") } else { kind };
        format!(
            "{kind} {}",
            self.prototype(&function.name, function.result, &function.params, true)
        )
    }

    fn definition(mut self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let function = self.function;
        if let Some(kernel) = &function.kernel {
            kernel.write_comment(f)?;
        }
        writeln!(f, "{}", self.signature())?;
        for (directive, numbers) in &function.directives {
            writeln!(
                f,
                "{directive} {}",
                numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(", ")
            )?;
        }
        let in_signature = self.named.len();
        self.blocks()?;

        writeln!(f, "{{")?;
        for ((ty, prefix), count) in CLASSES.iter().zip(self.counts).filter(|(_, count)| *count > 0)
        {
            writeln!(f, "\t.reg .{ty} {prefix}<{count}>;")?;
        }
        for var in &self.named[in_signature..] {
            writeln!(f, "\t{};", declaration(&function.variables[*var], &self.variables[var]))?;
        }
        writeln!(f, "{}}}", self.text)
    }

    fn blocks(&mut self) -> fmt::Result {
        for (id, block) in self.function.blocks.iter_enumerated() {
            writeln!(self.text, "$B{id}:")?;
            for (i, instruction) in block.instructions() {
                self.instruction(instruction, (id, i))?;
            }
            let on = block.end.reads().map(|reg| self.register(reg)).unwrap_or_default();
            let text = &mut self.text;
            match &block.end {
                End::Jump(to) if *to == id + 1 => {}
                End::Jump(to) => writeln!(text, "\tbra.uni $B{to};")?,
                End::Branch(_, [yes, no]) if *no == id + 1 => {
                    writeln!(text, "\t@{on} bra $B{yes};")?
                }
                End::Branch(_, [yes, no]) if *yes == id + 1 => {
                    writeln!(text, "\t@!{on} bra $B{no};")?
                }
                End::Branch(_, [yes, no]) => {
                    writeln!(text, "\t@{on} bra $B{yes};\n\tbra.uni $B{no};")?
                }
                End::Switch(_, targets) => {
                    let labels: Vec<_> =
                        targets.iter().map(|target| format!("$B{target}")).collect();
                    writeln!(
                        text,
                        "\t$T{id}: .branchtargets {};\n\tbrx.idx {on}, $T{id};",
                        labels.join(", ")
                    )?;
                }
                End::Return => writeln!(text, "\tret;")?,
                End::Exit => writeln!(text, "\texit;")?,
                End::Trap => writeln!(text, "\ttrap;")?,
            }
        }
        Ok(())
    }

    fn instruction(
        &mut self,
        instruction: &Instruction,
        (block, index): (BlockId, InstId),
    ) -> fmt::Result {
        let numbered = |loc: Loc| {
            Some(Loc { file: 1 + self.files.binary_search(&loc.file).ok()? as u32, ..loc })
        };
        let known = instruction.loc.and_then(numbered);
        if let Some(Loc { file, line, column }) = known.filter(|&loc| Some(loc) != self.loc) {
            self.loc = known;
            writeln!(self.text, "\t.loc {file} {line} {column}")?;
        }
        let outputs: Vec<_> = instruction.outputs.iter().map(|&reg| self.register(reg)).collect();
        let inputs: Vec<_> = instruction.inputs.iter().map(|input| self.operand(input)).collect();
        let mut operands = encode::operands(instruction, &outputs, &inputs);
        if let Some(call) = instruction.call().filter(|call| call.target.reg().is_some()) {
            let prototype = self.prototype("_ ", call.result, &call.args, false);
            writeln!(self.text, "\t$P{block}_{index}: .callprototype {prototype};")?;
            write!(operands, ", $P{block}_{index}")?;
        }
        let space = if operands.is_empty() { "" } else { " " };
        let is_hidden = matches!(instruction.op, Op::Native(_) | Op::Query(_));
        let prefix = if is_hidden { self.hidden_prefix } else { "" };
        writeln!(self.text, "\t{prefix}{}{space}{operands};", encode::mnemonic(instruction))
    }
}
