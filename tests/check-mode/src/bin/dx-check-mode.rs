//! Runs one kernel with a deliberate bug on the best device, so that check mode's verdict can be
//! compared with another tool's.

use clap::Parser;
use dx_check_mode::cases;
use dx_runtime::{Backend, Device, Error, ErrorKind, Result};

/// Runs a kernel with a deliberate bug, and prints the verdict. Only DX_BACKEND=cpu checks it, and
/// a GPU may hang on a divergent barrier or warp collective.
#[derive(Parser)]
struct Options {
    /// The kernel
    #[arg(required_unless_present = "list")]
    name: Option<String>,
    /// Runs its corrected version
    #[arg(long)]
    fixed: bool,
    /// Prints each kernel's name, and `shared` if its bug is in shared memory
    #[arg(long, exclusive = true)]
    list: bool,
}

fn main() -> Result<()> {
    let (Options { name, fixed, .. }, cases) = (Options::parse(), cases::all());
    let Some(name) = name else {
        for case in cases {
            let concern = if case.is_in_shared_memory() { "shared" } else { "other" };
            println!("{} {concern}", case.name);
        }
        return Ok(());
    };
    let Some(case) = cases.iter().find(|case| case.name == name) else {
        let why = format!("there is no kernel `{name}`; see --list");
        return Err(Error::new(ErrorKind::InvalidArgument, why));
    };
    let device = Device::best()?;
    match case.run(&device.queue()?, fixed) {
        Ok(_) if device.backend() == Backend::Cpu => println!("Clean"),
        Ok(_) => println!("Unchecked"),
        Err(error) => println!("{:?}\n{error}", error.finding().ok_or_else(|| error.clone())?.kind),
    }
    Ok(())
}
