//! `cargo dx doctor`.

mod devices;
mod drivers;
mod toolchain;

use std::fmt::Display;

use anyhow::{Result, ensure};

use crate::machine;

#[derive(clap::Args)]
pub struct Options {
    /// Also runs a few dozen kernels that drivers get wrong, in up to a minute for each device
    #[arg(long)]
    thorough: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let mut report = Report::default();
    toolchain::check(&mut report);
    let survey = machine::survey();
    drivers::check(&mut report, &survey);
    for found in survey.iter().flat_map(|(_, found)| found).flatten() {
        devices::check(&mut report, found, options.thorough);
    }

    let plural = if report.failed == 1 { "" } else { "s" };
    ensure!(report.failed == 0, "{} check{plural} failed", report.failed);
    match report.absent {
        0 => say!("\nEvery backend is ready."),
        _ => say!("\nNothing is broken. What is absent matters only to its own backend."),
    }
    Ok(())
}

// A finding is one row of a status, a subject and the text. These are the columns' widths.
const STATUS_WIDTH: usize = 8;
const SUBJECT_WIDTH: usize = 15;
/// Where the text starts.
const INDENT: usize = STATUS_WIDTH + SUBJECT_WIDTH;

/// Prints each finding at once, so that a driver that hangs or crashes shows where.
#[derive(Default)]
struct Report {
    absent: usize,
    failed: usize,
}

impl Report {
    fn ok(&mut self, subject: &str, finding: impl Display) {
        say!("{:STATUS_WIDTH$}{subject:SUBJECT_WIDTH$}{finding}", "ok");
    }

    /// Reports something that is broken, which makes the command fail.
    fn failed(&mut self, subject: &str, finding: impl Display, fixes: &[&str]) {
        self.failed += 1;
        self.print("FAILED", subject, &finding.to_string(), fixes);
    }

    /// Reports something that is missing, and that the other backends do not need.
    fn absent(&mut self, subject: &str, finding: impl Display, fixes: &[&str]) {
        self.absent += 1;
        self.print("absent", subject, &finding.to_string(), fixes);
    }

    /// Reports something that is missing, as failed if `is_fault` and otherwise as absent.
    fn lacks(&mut self, is_fault: bool, subject: &str, finding: impl Display, fixes: &[&str]) {
        if is_fault {
            self.failed(subject, finding, fixes);
        } else {
            self.absent(subject, finding, fixes);
        }
    }

    /// Prints a finding without counting it. dx's errors give their fix after a semicolon, and such
    /// a fix is printed ahead of `fixes`.
    fn print(&self, status: &str, subject: &str, finding: &str, fixes: &[&str]) {
        let (cause, fix) = finding.split_once("; ").unwrap_or((finding, ""));
        let more = format!("\n{:INDENT$}", "");
        say!("{status:STATUS_WIDTH$}{subject:SUBJECT_WIDTH$}{}", cause.replace('\n', &more));
        for fix in [fix].iter().chain(fixes).filter(|fix| !fix.is_empty()) {
            say!("{:INDENT$}fix: {}", "", fix.replace('\n', &format!("{more}     ")));
        }
    }
}
