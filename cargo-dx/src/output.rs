//! Printing to standard output.

use std::io::{self, ErrorKind, Write};
use std::{fmt, process};

/// As `println!`, but it does not panic when a reader such as `head` closes the pipe.
macro_rules! say {
    ($($text:tt)*) => { $crate::output::line(format_args!($($text)*)) };
}

pub fn line(text: fmt::Arguments<'_>) {
    start_line(format_args!("{text}\n"));
}

/// Prints text at once, even if it ends no line.
pub fn start_line(text: fmt::Arguments<'_>) {
    let mut stdout = io::stdout();
    match stdout.write_fmt(text).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            eprintln!("error: cannot print: {error}");
            process::exit(1)
        }
        _ => {}
    }
}

/// Prints rows with their columns aligned.
pub fn table<const N: usize>(indent: &str, rows: &[[String; N]]) {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<_> = (0..N).filter_map(width).collect();
    for row in rows {
        let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
        say!("{indent}{}", cells.collect::<String>().trim_end());
    }
}
