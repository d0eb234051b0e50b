//! A closure's panic is reported at its line, and no block is left waiting.

use super::prelude::*;

#[derive(Clone, Copy)]
pub enum Consumer {
    ForEach,
    Sum,
    Collect,
    Scan,
}

/// Runs `consumer` over a chain that panics at an index past the table.
pub fn consume(
    on: On<'_>,
    consumer: Consumer,
    picks: &Buffer<usize>,
    table: &Buffer<u32>,
) -> Result<()> {
    let chain = on.iter(picks).map(dx_fn!(|pick: usize| table[pick]));
    match consumer {
        Consumer::ForEach => chain.for_each(dx_fn!(|_| ())),
        Consumer::Sum => chain.sum().map(drop),
        Consumer::Collect => chain.filter(dx_fn!(|&x| x > 0)).collect().map(drop),
        Consumer::Scan => chain.scan(0, dx_fn!(|a, b| a | b)).map(drop),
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
        // These end the thread that would publish the first tile's total, in a scan and in a
        // selection.
        (picks[31 * 4], picks[31]) = (2, 2);
        let bad = queue.upload(&picks)?;
        on_each_plan(queue, |on| {
            for consumer in [Consumer::ForEach, Consumer::Sum, Consumer::Collect, Consumer::Scan] {
                let outcome = consume(on, consumer, &bad, &table).and_then(|()| queue.wait());
                let error = rejected(outcome, ErrorKind::Panic, "index out of bounds");
                source!("faults.rs").assert_at(error.panic().unwrap(), "table[pick]");
                assert!(!error.to_string().contains("{{closure}}"), "{error}");
                consume(on, consumer, &good, &table)?;
                queue.wait()?;
            }
            Ok(())
        })
    }
}
