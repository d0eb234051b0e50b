//! Fixes of miscompilations that `cargo xtask fuzz-functions --without NAME` can switch off, to
//! show that the fuzzer finds each bug by itself.

/// Replacing `on` with `off` in `file` brings a bug back.
pub struct Fix {
    pub name: &'static str,
    /// The path from the root of the repository.
    pub file: &'static str,
    /// Text that occurs exactly once in `file`.
    pub on: &'static str,
    pub off: &'static str,
}

pub const FIXES: &[Fix] = &[
    Fix {
        name: "strength-reduction",
        file: "internal/dx-llvm/src/options.rs",
        on: "\"slsr\",",
        off: "",
    },
    Fix {
        name: "merged-loads",
        file: "internal/dx-llvm/src/passes/legalise/indices.rs",
        on: "Opcode::ZExt | Opcode::SExt",
        off: "Opcode::FRem",
    },
    Fix {
        name: "top-bit",
        file: "internal/dx-llvm/src/passes/legalise/integers.rs",
        on: "Opcode::Shl => instruction.drop_nsw(),",
        off: "",
    },
    Fix {
        name: "shift-guards",
        file: "internal/dx-llvm/src/passes/legalise/shifts.rs",
        on: "shift.set_operand(1, Builder::before(shift).binary(Opcode::And, amount, mask));",
        off: "let _unused = mask;",
    },
    Fix {
        name: "range-widths",
        file: "internal/dx-ptx/src/analysis/values/expression.rs",
        on: "(Less(_), ..) if a == b =>",
        off: "(ShiftRight(_), ..) if let Node::Extend(Signedness::Signed, x) = self.node(a) \
              && let narrow = Node::Apply(Operation { operator, width: Width::W32 }, x, b) \
              && let Some(&same) = self.known.get(&(narrow, Width::W32)) \
              => self.convert(same, Signedness::Signed, width), (Less(_), ..) if a == b =>",
    },
];

impl Fix {
    /// The file's text with the fix switched off.
    pub fn switch_off(&self, text: &str) -> Result<String, String> {
        match text.matches(self.on).count() {
            1 => Ok(text.replace(self.on, self.off)),
            count => Err(format!(
                "{} has `{}` {count} times, not once; update `{}` in tests/fuzz/functions/fixes.rs",
                self.file, self.on, self.name
            )),
        }
    }
}
