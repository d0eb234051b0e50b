//! The summary that ends a run.

use dx_conformance::Stop;
use dx_runtime::{Backend, Device, Error};

use crate::run::Outcome;

#[derive(Default)]
pub struct Report {
    /// Whether dx may refuse a case for what the device lacks.
    pub allows_refusals: bool,
    rows: Vec<Row>,
    notes: Vec<String>,
}

#[derive(Default)]
struct Row {
    device: String,
    passed: usize,
    failed: usize,
    refused: usize,
    skipped: usize,
}

impl Report {
    pub fn add(&mut self, device: &Device, outcomes: Vec<(String, Outcome)>) {
        let mut row = Row { device: device.to_string(), ..Row::default() };
        for (name, outcome) in outcomes {
            match outcome {
                Outcome::Passed => row.passed += 1,
                Outcome::Stopped(Stop::Refused(_)) => row.refused += 1,
                Outcome::Stopped(Stop::Skipped(_)) => row.skipped += 1,
                Outcome::Stopped(Stop::Unsupported(_)) if self.allows_refusals => row.refused += 1,
                Outcome::Stopped(Stop::Failed(_) | Stop::Unsupported(_)) | Outcome::Hung => {
                    row.failed += 1;
                    self.notes.push(format!("{device}: {name} {outcome}"));
                }
            }
        }
        self.rows.push(row);
    }

    /// Notes a backend that is turned on and has no device.
    pub fn missing(&mut self, backend: Backend, why: Option<Error>, required: bool) {
        let why = why.map_or("no device was found".to_owned(), |error| error.to_string());
        let verdict = if required { "FAILED, as CI requires it" } else { "not tested" };
        self.notes.push(format!("{backend} {verdict}: {why}"));
        let device = format!("{backend} (no device)");
        self.rows.push(Row { device, failed: required.into(), ..Row::default() });
    }

    /// Prints the summary, and returns whether nothing failed. Its last line counts an expected
    /// refusal as a pass.
    pub fn print(&self) -> bool {
        self.notes.iter().for_each(|note| println!("\n{note}"));
        let width = self.rows.iter().map(|row| row.device.len()).max().unwrap_or(0);
        println!("\n{:width$}  passed  failed  refused  skipped", "device");
        for Row { device, passed, failed, refused, skipped } in &self.rows {
            println!("{device:width$}  {passed:6}  {failed:6}  {refused:7}  {skipped:7}");
        }
        let passed: usize = self.rows.iter().map(|row| row.passed + row.refused).sum();
        let failed: usize = self.rows.iter().map(|row| row.failed).sum();
        println!("\n{passed} passed, {failed} failed");
        failed == 0
    }
}
