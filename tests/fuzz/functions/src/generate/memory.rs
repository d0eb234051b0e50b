//! Loads and stores at related indices.

use super::Writer;
use super::chain::{Chain, Expression};
use super::integer::Type;

/// An array or slice.
#[derive(Clone, Copy)]
struct Table {
    name: &'static str,
    element_bits: u32,
    /// An array's length, or `None` for a slice.
    len: Option<usize>,
    /// The length of a row, if it has two dimensions.
    columns: Option<usize>,
}

const fn array(name: &'static str, element_bits: u32, len: usize) -> Table {
    Table { name, element_bits, len: Some(len), columns: None }
}

const fn slice(name: &'static str, element_bits: u32) -> Table {
    Table { name, element_bits, len: None, columns: None }
}

const READ_ONLY: &[Table] = &[
    array("m.longs", 64, 256),
    array("m.longs", 64, 256),
    array("m.words", 32, 256),
    array("m.words", 32, 256),
    array("m.shorts", 16, 256),
    array("m.bytes", 8, 256),
    array("m.hundred", 32, 100),
    array("m.large", 16, 65536),
    Table { columns: Some(16), ..array("m.square", 32, 16) },
    Table { columns: Some(10), ..array("m.oblong", 16, 26) },
    Table { columns: Some(4), ..array("m.tall", 8, 256) },
    slice("bytes", 8),
    slice("words", 32),
    slice("words", 32),
];

const WRITABLE: &[Table] = &[array("r.words", 32, 128), array("r.bytes", 8, 256)];
const LOCAL: Table = array("local", 16, 8);

/// How an integer becomes an index.
#[derive(Clone, Copy)]
enum Conversion {
    Cast,
    /// Zero is the middle of the table.
    Centre,
    /// A cast through the unsigned type of its width.
    Unsigned,
    Wrap,
    Clamp,
}

/// What happens to an index that is out of bounds.
#[derive(Clone, Copy)]
enum Check {
    Panic,
    Get,
    Compare,
}

/// What the accesses of one group have in common.
#[derive(Clone, Copy)]
struct Access {
    table: Table,
    conversion: Conversion,
    check: Check,
}

impl Table {
    fn element(self) -> Type {
        Type::new(false, self.element_bits)
    }

    fn len(self) -> String {
        self.len.map_or_else(|| format!("{}.len()", self.name), |len| len.to_string())
    }
}

impl Access {
    fn index(self, chain: &Chain) -> String {
        let (Expression { text, ty }, len) = (chain.expression(), self.table.len());
        match self.conversion {
            Conversion::Cast => format!("{text} as usize"),
            Conversion::Centre => format!("({text} as isize + {len} as isize / 2) as usize"),
            Conversion::Unsigned => format!("{text} as u{} as usize", ty.bits),
            Conversion::Wrap => format!("{text} as usize % {len}"),
            Conversion::Clamp => format!("({text} as usize).min({len} - 1)"),
        }
    }

    /// `column` is empty, or a second index in brackets.
    fn load(self, chain: &Chain, column: &str) -> Expression {
        let (name, index, len) = (self.table.name, self.index(chain), self.table.len());
        let text = match self.check {
            Check::Panic => format!("{name}[{index}]{column}"),
            Check::Get => {
                format!("(match {name}.get({index}) {{ Some(e) => (*e){column}, None => 7 }})")
            }
            Check::Compare => {
                format!(
                    "({{ let i = {index}; if i < {len} {{ {name}[i]{column} }} else {{ 7 }} }})"
                )
            }
        };
        Expression { text, ty: self.table.element() }
    }

    fn store(self, chain: &Chain, value: &Expression) -> String {
        let (name, index, len) = (self.table.name, self.index(chain), self.table.len());
        let value = value.cast(self.table.element()).text;
        match self.check {
            Check::Panic => format!("{name}[{index}] = {value};"),
            Check::Get => format!("if let Some(e) = {name}.get_mut({index}) {{ *e ^= {value}; }}"),
            Check::Compare => format!("let i = {index}; if i < {len} {{ {name}[i] = {value}; }}"),
        }
    }
}

impl Writer {
    /// Reads one table at two or three related indices.
    pub fn loads(&mut self) {
        let table = self.pick(READ_ONLY);
        let (access, first) = self.access(table);
        let mut loaded = Vec::new();
        for number in 0..self.pick(&[2, 2, 3]) {
            let chain = if number == 0 { first.clone() } else { self.related_index(&first) };
            let column = match table.columns {
                Some(columns) if self.rng.bool() => format!("[{}]", self.rng.usize(..columns)),
                Some(columns) => {
                    format!("[{} as usize % {columns}]", self.sibling(&first).expression().text)
                }
                None => String::new(),
            };
            loaded.push(self.define(&access.load(&chain, &column)));
        }
        for variable in loaded {
            self.output(&variable.expression());
        }
    }

    /// Writes one table at related indices, and perhaps reads it at another.
    pub fn stores(&mut self) {
        let is_local = self.one_in(5);
        let table = if is_local { LOCAL } else { self.pick(WRITABLE) };
        if is_local {
            self.line("let mut local = [1u16; 8];");
        }
        let (access, first) = self.access(table);
        for chain in [first.clone(), self.related_index(&first)] {
            let value = self.variable().expression();
            self.line(access.store(&chain, &value));
        }
        if is_local || self.rng.bool() {
            let chain = self.related_index(&first);
            self.output(&access.load(&chain, ""));
        }
    }

    /// Indexes a slice with this chain, so that the bounds check is related to its other uses.
    pub fn checked_load(&mut self, chain: &Chain) {
        let table = self.pick(&[slice("bytes", 8), slice("words", 32)]);
        let access = Access { table, conversion: Conversion::Cast, check: Check::Panic };
        self.output(&access.load(chain, ""));
    }

    fn related_index(&mut self, chain: &Chain) -> Chain {
        if self.one_in(5) { self.sibling(chain) } else { self.with_other_constant(chain) }
    }

    /// A way to reach the table, and a first index that is often within it.
    fn access(&mut self, table: Table) -> (Access, Chain) {
        let ty = Type::among(&[8, 8, 8, 8, 16, 32, 32, 64], &mut self.rng);
        let root = if self.rng.bool() { self.variable() } else { self.input(ty) };
        let chain = self.index_chain(root, ty);

        let ty = chain.ty();
        let conversion = match self.rng.u8(..10) {
            0 => Conversion::Wrap,
            1 => Conversion::Clamp,
            2 | 3 if ty.signed => Conversion::Unsigned,
            4..8 if ty.signed => Conversion::Centre,
            _ => Conversion::Cast,
        };
        let covers_type = ty.bits < 32 && table.len.unwrap_or(256) >= 1 << ty.bits;
        let is_within = match conversion {
            Conversion::Wrap | Conversion::Clamp => true,
            Conversion::Cast => covers_type && !ty.signed,
            Conversion::Centre | Conversion::Unsigned => covers_type,
        };
        // A thread that panics shows nothing else, so most indices that may be out of bounds are
        // tested first.
        let check = match is_within || self.one_in(6) {
            true => Check::Panic,
            false => self.pick(&[Check::Get, Check::Compare]),
        };
        (Access { table, conversion, check }, chain)
    }
}
