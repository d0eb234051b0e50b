//! Parsing `--arch`, which names a generation of NVIDIA's GPUs.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use dx_ptx::Arch;

pub fn parser() -> impl TypedValueParser<Value = Arch> {
    let names = PossibleValuesParser::new(Arch::ALL.iter().map(|arch| arch.name));
    names.map(|name| Arch::named(&name).expect("it is one of the names"))
}
