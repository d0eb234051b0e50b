//! Writes the source of a random, safe kernel whose results dx defines completely.
//!
//! Each function has numbers `v0`, `v1`, ..., an array `a`, perhaps a shared array `s`, and a hash
//! `h` of all that it has computed. `d` is a word of input, and `u` is the same across the block.

mod atomics;
mod control;
mod expression;
mod statement;
mod synchronisation;
mod types;

use fastrand::Rng;

use atomics::Contended;
use control::{Level, Scope};
use synchronisation::SyncUse;
use types::Type;

/// The module of kernel number `seed`.
pub fn source(seed: u64) -> String {
    let mut writer = Writer::new(seed);
    let plain = !(writer.sync.barriers || writer.sync.warps);
    writer.line("use crate::*;");
    writer.line("use core::sync::atomic::{self, Ordering::*};");
    writer.line("use dx_std::prelude::*;");
    for _ in 0..writer.pick(&[0, 0, 1, 2]) {
        writer.helper();
    }
    writer.body();

    let [x, y, z] = writer.block;
    let [columns, rows, layers] = writer.pick(&[[1, 1, 1], [3, 1, 1], [2, 2, 1], [1, 2, 2]]);
    let plain = if plain { "Some(body)" } else { "None" };
    let functions = writer.lines.join("\n");
    format!(
        "{functions}

#[dx_global]
pub fn k{seed}(input: &[Input], salt: u64, out: &[DxCell<u64>]) {{
    body(Thread::current((input, salt, out)))
}}

#[cfg(not(target_arch = \"nvptx64\"))]
pub const CASE: Case = Case {{
    seed: {seed},
    grid: Dim3::new({columns}, {rows}, {layers}),
    block: Dim3::new({x}, {y}, {z}),
    kernel: || dx_std::Kernel::of(k{seed}),
    plain: {plain},
}};
"
    )
}

/// A function that is not inlined.
#[derive(Clone, Copy)]
struct Helper {
    parameters: [Type; 2],
    sync: SyncUse,
}

/// The state of the generator. The order of its calls of `rng` decides what a seed generates.
struct Writer {
    rng: Rng,
    lines: Vec<String>,
    indent: usize,
    block: [usize; 3],
    /// The element type of `a`.
    array_element: Type,
    array_len: usize,
    /// The element type of `s`, which has a cell for each thread.
    shared: Option<Type>,
    /// How each of the first words of the output is updated.
    contended: [Contended; 4],
    /// Whether threads may return early or panic.
    exits: bool,
    sync: SyncUse,
    helpers: Vec<Helper>,
    variables: Vec<Type>,
    scope: Scope,
    /// How many more statements this function gets.
    budget: u32,
}

impl Writer {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let sync = SyncUse::any(&mut rng);
        let block = match rng.u8(..8) {
            0 => [32 << rng.u8(..4), 1, 1],
            // PoCL runs these in SIMD groups.
            1 | 2 => [8 * rng.usize(1..6), rng.usize(1..4), rng.usize(1..3)],
            3 | 4 => [rng.usize(1..150), 1, 1],
            5 | 6 => [rng.usize(1..20), rng.usize(2..9), 1],
            _ => [rng.usize(1..9), rng.usize(1..6), rng.usize(2..5)],
        };
        Self {
            lines: Vec::new(),
            indent: 0,
            block,
            array_element: Type::any(&mut rng),
            array_len: rng.usize(2..9),
            shared: sync.barriers.then(|| Type::any(&mut rng)),
            contended: [(); 4].map(|()| Contended::any(&mut rng)),
            exits: rng.u8(..3) != 0,
            sync,
            helpers: Vec::new(),
            variables: Vec::new(),
            scope: Scope::new(Level::Block, None),
            budget: 0,
            rng,
        }
    }

    fn helper(&mut self) {
        let of_kernel = self.sync;
        if self.rng.bool() {
            self.sync = SyncUse::default();
        }
        let parameters @ [first, second] = [(); 2].map(|()| Type::any(&mut self.rng));
        let (name, element, len) = (self.helpers.len(), self.array_element, self.array_len);
        let shared = self.shared.map(|ty| format!(", s: &[DxCell<{ty}>; {}]", self.threads()));
        self.line("");
        self.line("#[inline(never)]");
        self.open(format!(
            "fn f{name}(out: Row, u: u64, id: usize, d: u64, mut h: u64, mut v0: {first}, \
             mut v1: {second}, a: &mut [{element}; {len}]{}) -> u64 {{",
            shared.unwrap_or_default()
        ));
        self.variables = parameters.into();
        self.scope = Scope::new(self.sync.start(), Some(self.sync.start()));
        self.spend(3);
        self.line("h");
        self.close();
        self.helpers.push(Helper { parameters, sync: self.sync });
        self.sync = of_kernel;
    }

    fn body(&mut self) {
        self.line("");
        self.line("#[cfg_attr(target_arch = \"nvptx64\", inline(always))]");
        self.open("fn body(Thread { x, u, id, out }: Thread) {");
        self.line("let (d, mut h) = (x[5], mix(u, id as u64));");
        self.variables = (0..4).map(|_| Type::any(&mut self.rng)).collect();
        for (number, ty) in self.variables.clone().into_iter().enumerate() {
            self.line(format!("let mut v{number} = {ty}::of(x[{number}]);"));
        }
        let (element, len) = (self.array_element, self.array_len);
        let elements = (0..len).map(|i| format!("{element}::of(x[{}])", (i + 4) % 6));
        self.line(format!("let a = &mut [{}];", elements.collect::<Vec<_>>().join(", ")));
        if let Some(ty) = self.shared {
            let threads = self.threads();
            self.line(format!("let s = dx_shared!([{ty}; {threads}]);"));
            self.line(format!("s[id % {threads}].set({ty}::of(h));"));
        }

        self.scope = Scope::new(self.sync.start(), None);
        let statements = self.rng.u32(10..16) - 2 * self.helpers.len() as u32;
        self.spend(statements);
        // After the last warp collective, the lanes of a warp may pass different numbers of
        // barriers.
        if self.sync.barriers && self.sync.warps && !self.sync.lockstep && self.one_in(3) {
            self.sync = SyncUse { warps: false, skew: true, ..self.sync };
        }
        self.spend(4);

        for number in 0..self.variables.len() {
            self.line(format!("out.put({number}, v{number}.bits());"));
        }
        self.line(format!("out.put(4, a[id % {len}].bits());"));
        self.line("out.mark(0, h);");
        self.close();
    }

    /// Writes about this many statements, counting nested ones.
    fn spend(&mut self, statements: u32) {
        self.budget = statements;
        while self.budget > 0 {
            self.statement();
        }
    }

    fn threads(&self) -> usize {
        self.block.iter().product()
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, n: u8) -> bool {
        self.rng.u8(..n) == 0
    }

    /// The number of the next line, which also serves to make names.
    fn here(&self) -> usize {
        self.lines.len() + 1
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.lines.push("    ".repeat(self.indent) + text.as_ref());
    }

    fn open(&mut self, text: impl AsRef<str>) {
        self.line(text);
        self.indent += 1;
    }

    fn close(&mut self) {
        self.indent -= 1;
        self.line("}");
    }
}
