//! A closure's panic is reported at its line, and no block is left waiting.

use super::prelude::*;

/// Runs each consumer over a chain that panics at an index past the table.
pub fn consume(on: On<'_>, which: usize, picks: &Buffer<usize>, table: &Buffer<u32>) -> Result<()> {
    let chain = on.iter(picks).map(dx_fn!(|pick: usize| table[pick]));
    match which {
        0 => chain.for_each(dx_fn!(|_| ())),
        1 => chain.sum().map(drop),
        2 => chain.filter(dx_fn!(|&x| x > 0)).collect().map(drop),
        _ => chain.scan(0, dx_fn!(|a, b| a | b)).map(drop),
    }
}

#[dx_host]
mod check {
    use super::super::setup::*;
    use super::*;

    cases![every_consumer_reports_a_panic];

    fn every_consumer_reports_a_panic(queue: &Queue) -> Check {
        let (mut picks, table) = (vec![1; 40_000], queue.upload(&[0, 1])?);
        let good = queue.upload(&picks)?;
        // These end the thread that would post the first tile's total, in a scan and in a selection.
        (picks[31 * 4], picks[31]) = (2, 2);
        let bad = queue.upload(&picks)?;
        each_shape(queue, |on| {
            for which in 0..4 {
                let outcome = consume(on, which, &bad, &table).and_then(|()| queue.wait());
                let error = rejected(outcome, ErrorKind::Panic, "index out of bounds");
                source!("faults.rs").assert_at(error.panic().unwrap(), "table[pick]");
                assert!(!error.to_string().contains("{{closure}}"), "{error}");
                consume(on, which, &good, &table)?;
                queue.wait()?;
            }
            Ok(())
        })
    }
}
