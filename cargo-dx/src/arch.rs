//! The generations of NVIDIA's GPUs.

use clap::ValueEnum;
use clap::builder::PossibleValue;

/// A `.target` of PTX.
#[derive(Clone, Copy)]
pub struct Arch {
    pub name: &'static str,
    /// The first version of PTX that has both it and all that dx emits, which suits the most drivers.
    pub isa: &'static str,
}

macro_rules! archs {
    ($($isa:literal: $($name:ident)*;)*) => { &[$($(Arch { name: stringify!($name), isa: $isa },)*)*] };
}

const ALL: &[Arch] = archs! {
    "7.1": sm_70 sm_72 sm_75 sm_80 sm_86;
    "7.4": sm_87;
    "7.8": sm_89 sm_90;
    "8.0": sm_90a;
    "8.6": sm_100 sm_100a;
    "8.7": sm_120 sm_120a;
    "8.8": sm_100f sm_103 sm_103a sm_103f sm_120f sm_121 sm_121a sm_121f;
    "9.0": sm_88 sm_110 sm_110a sm_110f;
};

impl Arch {
    pub const HOPPER: Self = Self { name: "sm_90", isa: "7.8" };
}

impl ValueEnum for Arch {
    fn value_variants<'a>() -> &'a [Self] {
        ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name.into())
    }
}
