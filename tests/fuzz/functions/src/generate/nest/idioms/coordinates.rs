//! Helper functions that take and return pairs of 32-bit integers, which serve as coordinates.

use super::{I32, Nest, U32};

impl Nest {
    /// A walk over a grid, or the neighbours of one cell, with each step taken by a helper.
    pub(super) fn coordinates(&mut self) {
        let (ty, is_struct) = (self.pick(&[I32, I32, U32]), self.rng.bool());
        let (pair, [x, y]) = if is_struct {
            ("Pair".into(), [".x", ".y"])
        } else {
            (format!("[{ty}; 2]"), ["[0]", "[1]"])
        };
        let make = |x: &str, y: &str| match is_struct {
            true => format!("(Pair {{ x: {x}, y: {y} }})"),
            false => format!("[{x}, {y}]"),
        };
        // In a `form`, `#` stands for a coordinate's field.
        let both = |form: &str| make(&form.replace('#', x), &form.replace('#', y));
        if is_struct {
            self.prologue += &format!(
                "    #[derive(Clone, Copy)] #[repr(C)] struct Pair {{ x: {ty}, y: {ty} }}\n"
            );
        }
        let moved = match self.rng.u8(..4) {
            0 => both("a# + b#"),
            1 => make(&format!("a{y}.wrapping_add(b{x})"), &format!("a{x}.wrapping_sub(b{y})")),
            _ => both("a#.wrapping_add(b#)"),
        };
        let confined = match self.rng.u8(..5) {
            0 => both("a#.rem_euclid(b#)"),
            1 => both("a#.clamp(0, b# - 1)"),
            2 => both("if a# < 0 { a# + b# } else if a# >= b# { a# - b# } else { a# }"),
            3 => {
                let [in_x, in_y] =
                    [x, y].map(|field| format!("(a{field} as u32) < b{field} as u32"));
                format!("if {in_x} && {in_y} {{ a }} else {{ {} }}", both("b# / 2"))
            }
            _ => both("a#.max(0).min(b# - 1)"),
        };
        for (name, body) in [("moved", moved), ("confined", confined)] {
            let inline = self.pick(&["", "", "#[inline] ", "#[inline(never)] "]);
            self.prologue +=
                &format!("    {inline}fn {name}(a: {pair}, b: {pair}) -> {pair} {{ {body} }}\n");
        }

        let [width, height] = [(); 2].map(|()| self.number(ty, &[1, 3, 7, 8, 10]));
        let (size, steps) = (self.invariant(make(&width, &height)), self.size(ty, 17));
        let (column, row) = (self.lane(ty, 4), self.lane(ty, 3));
        let start = make(&self.rarely_huge(ty, &column), &self.rarely_huge(ty, &row));
        let (at, grid) = (self.define(start), self.table(&format!("{width} * {height}")));
        self.each(ty, &format!("0..{steps}"), &steps, |nest, k| {
            let source =
                if nest.rng.bool() { k.into() } else { format!("bytes[{k} as usize] as {ty}") };
            let step = make(
                &format!("({source} % 3).wrapping_sub(1)"),
                &format!("({source} / 3 % 3).wrapping_sub(1)"),
            );
            let next = nest.define(format!("confined(moved({at}, {step}), {size})"));
            match nest.one_in(4) {
                true => nest.fold(&format!("m.oblong[{next}{y} as usize][{next}{x} as usize]")),
                false => nest.touch(&grid, &format!("({next}{y} * {width} + {next}{x}) as usize")),
            }
            if !nest.one_in(3) {
                nest.line(format!("{at} = {next};"));
            }
        });
        self.fold(&format!("{at}{x}"));
        self.fold(&format!("{at}{y}"));
    }
}
