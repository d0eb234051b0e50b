//! `cargo dx devices`.

use anyhow::Result;
use serde::Serialize;

use crate::machine::{self, Description};
use crate::output;

#[derive(clap::Args)]
pub struct Options {
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
}

/// The JSON, whose fields stay as they are in later releases.
#[derive(Default, Serialize)]
struct Listing {
    devices: Vec<Description>,
    missing: Vec<Missing>,
}

#[derive(Serialize)]
struct Missing {
    backend: String,
    reason: String,
}

pub fn run(options: &Options) -> Result<()> {
    let mut listing = Listing::default();
    for (backend, found) in machine::survey() {
        match found {
            Ok(found) => listing.devices.extend(found.into_iter().map(|it| it.description)),
            Err(none) => {
                listing.missing.push(Missing { backend: backend.to_string(), reason: none.reason })
            }
        }
    }
    if options.json {
        say!("{}", serde_json::to_string_pretty(&listing)?);
        return Ok(());
    }

    let mut rows = vec![["DX_BACKEND", "DX_DEVICE", "Name", ""].map(String::from)];
    rows.extend(listing.devices.iter().map(|device| {
        [device.backend.clone(), device.index.to_string(), device.name.clone(), device.facts()]
    }));
    output::table("", &rows);
    for device in &listing.devices {
        if let Some(problem) = &device.problem {
            say!("\nCannot use {device}: {problem}");
        }
    }
    for Missing { backend, reason } in &listing.missing {
        say!("\nNo {backend} device: {reason}");
    }
    Ok(())
}
