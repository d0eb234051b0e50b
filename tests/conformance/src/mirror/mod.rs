//! Running one plain function in a kernel and on the host, and comparing what it records.

#[cfg(not(target_arch = "nvptx64"))]
pub mod host;
mod words;

pub use words::Words;

/// Room for what one call records.
pub type Row = [u64; 512];

/// Takes a function's results, in order.
pub trait Record {
    fn word(&mut self, label: &'static str, word: u64);
}

/// The kernel's recorder.
pub struct RowWriter<'a> {
    pub row: &'a mut Row,
    pub len: usize,
}

impl Record for RowWriter<'_> {
    #[inline(always)]
    fn word(&mut self, _: &'static str, word: u64) {
        // The host notices a full row, so this needs no way to panic.
        self.row[self.len % self.row.len()] = word;
        self.len = self.len.wrapping_add(1);
    }
}

/// Records each expression, with its text for the failure message.
macro_rules! record {
    ($out:ident, $($value:expr),+ $(,)?) => {{
        $($crate::mirror::Words::record($value, stringify!($value), $out);)+
    }};
}

/// Makes a kernel and a case of each `fn(Input, &mut impl Record)`, with the inputs given.
macro_rules! mirrored {
    ($($function:ident: $input:ty = $inputs:expr;)*) => {
        mod mirrored {
            use dx_std::{Split, dx_global};
            use $crate::mirror::{Row, RowWriter};
            #[allow(unused_imports)]
            use super::*;
            $(
                #[dx_global]
                pub fn $function(inputs: &[$input], rows: Split<Row>) {
                    for (i, row) in rows {
                        super::$function(inputs[i], &mut RowWriter { row, len: 0 });
                    }
                }
            )*
        }
        $(
            #[cfg(not(target_arch = "nvptx64"))]
            inventory::submit!($crate::Case {
                alone: false,
                path: concat!(module_path!(), "::", stringify!($function)),
                check: |queue| {
                    #[allow(unused_imports)]
                    use $crate::harness::inputs;
                    let kernel = dx_std::Kernel::of(mirrored::$function);
                    $crate::mirror::host::compare(queue, kernel, $function, &$inputs)
                },
            });
        )*
    };
}
