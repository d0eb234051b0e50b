//! Local arrays of zeros that are partly written, and are then read at run-time indices.

use super::{Nest, Type};

impl Nest {
    /// In an outer loop, each round must start from zeros again.
    pub(super) fn partly_written_array(&mut self) {
        if self.one_in(3) {
            let rounds = self.size(Type::USIZE, 4);
            return self.each(Type::USIZE, &format!("0..{rounds}"), &rounds, |nest, round| {
                nest.write_and_read(round);
            });
        }
        self.write_and_read("0");
    }

    /// The written elements start at index `first`.
    fn write_and_read(&mut self, first: &str) {
        let (len, element) = (self.pick(&[16, 17, 24, 32, 33, 64]), self.counter_type());
        let array = self.define(format!("[0{element}; {len}]"));
        let (stride, beyond) = (self.pick(&[1, 1, 2, 3]), self.rarely("2", "0"));
        let written = self.size(Type::USIZE, len / stride - 2);
        let end = if self.rng.bool() { format!("({written} + {beyond} * 2)") } else { written };
        self.each(Type::USIZE, &format!("0..{end}"), &end, |nest, k| {
            let (index, value) =
                (format!("{first} + {k} * {stride}"), format!("words[{k}] as {element}"));
            let store = match nest.rng.u8(..6) {
                0 => format!("{array}[bytes[{k}] as usize % {len}] += 1;"),
                1 => format!("{array}[{} - ({index})] = {value};", len - 1),
                2 => format!("if {} {{ {array}[{index}] = {value}; }}", nest.condition()),
                3 => format!("{array}[{index} + 1] = {array}[{index}] ^ {value};"),
                _ => format!("{array}[{index}] = {value};"),
            };
            nest.line(store);
        });
        let (ty, reads) = (self.counter_type(), self.count(len.min(33)));
        self.each(ty, &format!("0..{reads} as {ty}"), &reads, |nest, k| {
            let index = match nest.rng.u8(..4) {
                0 => format!("{k} as usize"),
                1 => format!("bytes[{k} as usize] as usize % {}", len + nest.pick(&[0, 0, 1])),
                _ => nest.index(&format!("{len}isize")),
            };
            nest.fold(&format!("{array}[{index}]"));
        });
    }
}
