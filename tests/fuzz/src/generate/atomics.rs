//! Atomic operations whose results do not depend on the order of the threads.
//!
//! A word that many threads update gets only operations that commute with each other, and the old
//! values are dropped. A thread's own atomics get any operation, and their old values are hashed.

use fastrand::Rng;

use super::Writer;
use super::types::{Class, Type};

/// A `DxAtomic`, or an atomic of `core`, of a number type.
#[derive(Clone, Copy)]
pub struct Atomic {
    ty: Type,
    is_core: bool,
}

/// The type of a word that many threads update, and the commuting operations that it gets.
#[derive(Clone, Copy)]
pub struct Contended {
    atomic: Atomic,
    updates: &'static [&'static str],
}

// In these templates `~` stands for an ordering, which only the atomics of `core` take.

const COMMUTING: &[&[&str]] = &[
    &["fetch_add(@~)", "fetch_sub(@~)"],
    &["fetch_xor(@~)"],
    &["fetch_min(@~)"],
    &["fetch_max(@~)"],
    &["fetch_or(1 << (# % 5)~)"],
    &["fetch_and(!(1 << ($::BITS - 1 - # % 5))~)"],
];

/// The sums are exact, as the word starts in the middle of a binade. No operand is a negative zero.
const FLOAT_COMMUTING: &[&[&str]] = &[
    &["fetch_add((# % 3) as $)", "fetch_sub((# % 3) as $)", "update(|old| old + 1.0)"],
    &["fetch_min(@.tame() + 0.0)"],
    &["fetch_max(@.tame() + 0.0)"],
];

#[rustfmt::skip]
const INTEGER: &[&str] = &[
    "swap(@~)", "fetch_add(@~)", "fetch_sub(@~)", "fetch_min(@~)", "fetch_max(@~)", "fetch_and(@~)",
    "fetch_or(@~)", "fetch_xor(@~)", "compare_exchange(@ & 1, @~~).unwrap_or_else(|old| !old)",
    "compare_exchange(start, @~~).unwrap_or_else(|old| !old)",
];

/// A GPU may flush the subnormals of an atomic sum, so `fetch_add` is left to the exact sums above.
const FLOAT: &[&str] = &[
    "swap(@)",
    "fetch_min(@.tame() + 0.0)",
    "fetch_max(@.tame() + 0.0)",
    "update(|old| old * 1.5)",
];

const ORDERINGS: [&str; 5] = ["Relaxed", "SeqCst", "Acquire", "Release", "AcqRel"];

impl Atomic {
    fn any(rng: &mut Rng) -> Self {
        let (ty, is_core) = (Type::any(rng), rng.bool());
        let exists = match is_core {
            true => ty.class != Class::Float && ty.bits <= 64,
            false => matches!(ty.bits, 32 | 64) && !ty.to_string().ends_with("size"),
        };
        if exists { Self { ty, is_core } } else { Self::any(rng) }
    }

    fn name(self) -> String {
        let ty = self.ty.to_string();
        match self.is_core {
            true => format!("atomic::Atomic{}{}", ty[..1].to_uppercase(), &ty[1..]),
            false => format!("DxAtomic<{ty}>"),
        }
    }
}

impl Contended {
    pub fn any(rng: &mut Rng) -> Self {
        let atomic = Atomic::any(rng);
        let groups = if atomic.ty.class == Class::Float { FLOAT_COMMUTING } else { COMMUTING };
        Self { atomic, updates: groups[rng.usize(..groups.len())] }
    }
}

impl Writer {
    pub fn atomic_operation(&mut self) {
        match self.rng.u8(..8) {
            0 => {
                let ordering = self.pick(&ORDERINGS[1..]);
                self.line(format!("atomic::fence({ordering});"));
            }
            1..4 => self.own_atomic(),
            _ => {
                let word = self.rng.usize(..self.contended.len());
                let Contended { atomic, updates } = self.contended[word];
                let (name, update) = (atomic.name(), self.random_call(atomic, updates));
                // Here `unsafe` says that this word is only ever used as this type.
                self.line(format!("unsafe {{ out.contended::<{name}>({word}) }}.{update};"));
            }
        }
    }

    /// Combines a value of each thread in shared memory. The whole block must be converged.
    pub fn shared_atomic(&mut self) {
        let Contended { atomic, updates } = loop {
            let contended = Contended::any(&mut self.rng);
            if !contended.atomic.is_core {
                break contended;
            }
        };
        let (ty, update) = (atomic.ty, self.random_call(atomic, updates));
        self.line(format!("let z = &dx_shared!([DxAtomic<{ty}>; 2])[id % 2];"));
        self.line(format!("z.store(u as i16 as {ty}); dx_syncthreads!();"));
        self.line(format!("z.{update}; dx_syncthreads!();"));
        self.line("h = mix(h, z.load().bits()); dx_syncthreads!();");
    }

    /// Works on the thread's word in the output, or on the stack.
    fn own_atomic(&mut self) {
        let atomic @ Atomic { ty, is_core } = Atomic::any(&mut self.rng);
        let (name, is_float) = (atomic.name(), ty.class == Class::Float);
        let start = self.fill(if is_float { "@.tame() + 0.0" } else { "@" }, ty, 0);
        let place = match is_core && self.one_in(3) {
            true => format!("&{name}::new(0)"),
            false => format!("unsafe {{ out.own::<{name}>() }}"),
        };
        let (store, load) = match is_core {
            true => {
                let store = self.pick(&["Relaxed", "Release", "SeqCst"]);
                (format!("store(start, {store})"), format!("load({})", self.pick(&ORDERINGS[..3])))
            }
            false => ("store(start)".to_owned(), "load()".to_owned()),
        };
        let update = self.random_call(atomic, if is_float { FLOAT } else { INTEGER });
        self.line(format!("let (z, start) = ({place}, {start}); z.{store};"));
        self.line(format!("h = mix(h, z.{update}.bits()); h = mix(h, z.{load}.bits());"));
        // The word may now be a NaN, whose bits may differ.
        self.line(format!("z.{store};"));
    }

    /// A method call on `atomic`, from one of the `templates`, with random orderings.
    fn random_call(&mut self, atomic: Atomic, templates: &[&str]) -> String {
        let (mut ordering, mut on_failure) = (String::new(), String::new());
        if atomic.is_core {
            ordering = format!(", {}", self.pick(&ORDERINGS));
            on_failure = format!(", {}", self.pick(&ORDERINGS[..3]));
        }
        let template = self.pick(templates).replace("~~", &format!("~{on_failure}"));
        self.fill(&template.replace('~', &ordering), atomic.ty, 0)
    }
}
