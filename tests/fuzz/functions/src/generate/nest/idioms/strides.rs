//! Loops in which a thread takes every `c`th element from its own start.

use super::{I32, Nest, Type, U32};

impl Nest {
    /// An argument for `step_by`, which is rarely 0 or huge unless it is a constant.
    pub(super) fn stride(&mut self) -> String {
        if self.rng.bool() {
            return self.pick(&["1", "2", "3", "4", "32", "32"]).into();
        }
        let usual = self.one_of(Type::USIZE, &["1", "2", "3", "4", "7", "16", "32", "64"]);
        let usual = self.rarely("0", &usual);
        self.rarely_huge(Type::USIZE, &usual)
    }

    /// `slice.iter().skip(t).step_by(c)`, alone, zipped or enumerated.
    pub(super) fn skip_and_step(&mut self) {
        let (len, lanes) = (self.size(Type::USIZE, 65), self.pick(&[4, 32]));
        let (lane, step) = (self.lane(Type::USIZE, lanes), self.stride());
        let skipped = if self.rng.bool() { self.rarely_huge(Type::USIZE, &lane) } else { lane };
        let slice = self.invariant(format!("&words[1..][..{len}]"));
        let other_len = self.length(&len, "100");
        let (other, table) = (format!("bytes[..{other_len}].iter()"), self.table(&len));
        let thin = format!("skip({skipped}).step_by({step})");
        let (pattern, items, index) = match self.rng.u8(..8) {
            0 => ("&word", format!("iter().{thin}"), format!("word as usize % {len}")),
            1 | 2 => ("(i, &word)", format!("iter().enumerate().{thin}"), "i".into()),
            3 => {
                let index = format!("{skipped} + i * {step}");
                ("(i, &word)", format!("iter().{thin}.enumerate()"), index)
            }
            4 => {
                let index = format!("byte as usize % {len}");
                ("(&word, &byte)", format!("iter().zip({other}).{thin}"), index)
            }
            5 => {
                let index = format!("byte as usize % {len}");
                ("(&word, &byte)", format!("iter().{thin}.zip({other}.{thin})"), index)
            }
            6 => ("(&word, i)", format!("iter().{thin}.zip({skipped}..)"), "i".into()),
            _ => {
                let target = format!("r.words[..{len}].iter_mut().{thin}");
                let head = format!("for (slot, &word) in {target}.zip({slice}.iter().{thin})");
                return self.block(&head, |nest| nest.line("*slot ^= word;"));
            }
        };
        self.block(&format!("for {pattern} in {slice}.{items}"), |nest| {
            nest.progress();
            nest.fold("word");
            if !nest.one_in(4) {
                nest.touch(&table, &index);
            }
        });
    }

    /// `(base + a..base + b).step_by(c)`, or `(lo as usize + t..hi as usize).step_by(c)`.
    pub(super) fn shifted_range(&mut self) {
        let is_widened = self.one_in(3);
        let ty = if is_widened { U32 } else { self.pick(&[Type::USIZE, Type::USIZE, U32, I32]) };
        let (lanes, step) = (self.pick(&[4, 32]), self.stride());
        let (a, b, usual) = (self.lane(ty, lanes), self.size(ty, 65), self.size(ty, 17));
        let (base, is_relative) = (self.rarely_huge(ty, &usual), self.one_in(3));
        let (counter_type, range) = if is_widened {
            let hi = self.invariant(format!("{base}.wrapping_add({b})"));
            (Type::USIZE, format!("{base} as usize + {a} as usize..{hi} as usize"))
        } else if self.rng.bool() {
            (ty, format!("{base} + {a}..{base} + {b}"))
        } else {
            let a = self.rarely_huge(ty, &a);
            (ty, format!("{base}.wrapping_add({a})..{base}.wrapping_add({b})"))
        };
        let end = if is_relative { b } else { format!("({usual} + {b})") };
        let table = self.table(&end);
        // A sum that wraps may make the range huge. The table's end then ends the loop.
        self.each(counter_type, &format!("({range}).step_by({step})"), &end, |nest, i| {
            let index = match is_relative {
                true => format!("{i}.wrapping_sub({base} as {counter_type}) as usize"),
                false => format!("{i} as usize"),
            };
            nest.touch(&table, &index);
        });
    }
}
