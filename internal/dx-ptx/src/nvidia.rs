//! The generations of NVIDIA's GPUs, and what dx uses of each.

/// An NVIDIA GPU, as far as it decides a kernel's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nvidia {
    /// Its compute capability, such as 89 for 8.9.
    pub capability: u32,
    /// What to do about its tensor cores.
    pub tensor_cores: TensorCores,
}

/// What the user allows where a GPU's tensor cores do not have dx's arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TensorCores {
    /// Nothing, so a kernel that multiplies tiles of 16-bit floats is refused there.
    Exact,
    /// Their own arithmetic.
    Inexact,
    /// Emulation. No GPU then gets any instruction that Volta lacks.
    Emulated,
}

impl Nvidia {
    /// The oldest GPU that dx supports. What is compiled for it runs on all.
    pub const VOLTA: Self = Self::exact(70);
    /// An H100 or H200.
    pub const HOPPER: Self = Self::exact(90);

    /// A GPU of this compute capability, with default settings.
    pub const fn exact(capability: u32) -> Self {
        Self { capability, tensor_cores: TensorCores::Exact }
    }

    /// Whether kernels get `mma`, `ldmatrix` and `cp.async`.
    pub fn has_native_tiles(self) -> bool {
        self.capability >= 80 && self.tensor_cores != TensorCores::Emulated
    }

    /// Whether ptxas is known to refine its estimates of a reciprocal and a square root in the
    /// steps that dx has for that. Other estimates might need other steps to round correctly.
    pub fn has_known_estimates(self) -> bool {
        (75..=121).contains(&self.capability)
    }

    /// Whether its 16-bit products have dx's bits, as Hopper's and Blackwell's do. Nothing is
    /// assumed of a later generation.
    pub fn has_exact_half_products(self) -> bool {
        (90..130).contains(&self.capability)
    }
}

/// A `.target` of PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arch {
    /// Such as `sm_90a`.
    pub name: &'static str,
    /// The first version of PTX that has both it and all that dx emits, which suits the most
    /// drivers.
    pub isa: &'static str,
}

macro_rules! archs {
    ($($isa:literal: $($name:ident)*;)*) => {
        &[$($(Arch { name: stringify!($name), isa: $isa },)*)*]
    };
}

/// Each version of CUDA from which a driver takes a newer PTX, with that version of PTX.
const DRIVERS: [((u32, u32), &str); 11] = [
    ((11, 8), "7.8"),
    ((12, 0), "8.0"),
    ((12, 1), "8.1"),
    ((12, 2), "8.2"),
    ((12, 3), "8.3"),
    ((12, 4), "8.4"),
    ((12, 5), "8.5"),
    ((12, 7), "8.6"),
    ((12, 8), "8.7"),
    ((12, 9), "8.8"),
    ((13, 0), "9.0"),
];

impl Arch {
    /// Every target that dx knows.
    pub const ALL: &[Self] = archs! {
        "7.1": sm_70 sm_72 sm_75 sm_80 sm_86;
        "7.4": sm_87;
        "7.8": sm_89 sm_90;
        "8.0": sm_90a;
        "8.6": sm_100 sm_100a;
        "8.7": sm_120 sm_120a;
        "8.8": sm_100f sm_103 sm_103a sm_103f sm_120f sm_121 sm_121a sm_121f;
        "9.0": sm_88 sm_110 sm_110a sm_110f;
    };

    /// The target with this name, if dx knows it.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|arch| arch.name == name)
    }

    /// The target with the most instructions that a GPU runs, in the newest PTX that a driver for
    /// this version of CUDA takes.
    pub fn for_gpu(capability: u32, cuda: (u32, u32)) -> Self {
        let isa = DRIVERS.iter().rfind(|(first, _)| *first <= cuda).map_or("7.1", |&(_, isa)| isa);
        // Every version has one digit on each side of its dot, so versions compare as strings.
        let runs = |arch: &&Self| {
            let suits_gpu = if arch.name.ends_with(['a', 'f']) {
                arch.name == format!("sm_{capability}a")
            } else {
                arch.capability() <= capability
            };
            suits_gpu && arch.isa <= isa
        };
        let best = Self::ALL.iter().filter(runs).max_by_key(|it| (it.capability(), it.name));
        Self { isa, ..*best.unwrap_or(&Self::ALL[0]) }
    }

    /// The compute capability of the oldest GPU that runs it.
    ///
    /// # Panics
    ///
    /// If `name` is not a number between letters, as those of [`Arch::ALL`] are.
    pub fn capability(self) -> u32 {
        let digits = self.name.trim_matches(|c: char| !c.is_ascii_digit());
        digits.parse().expect("each name has a number")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_gets_the_best_target_that_its_driver_knows() {
        for (capability, cuda, name, isa) in [
            (70, (11, 8), "sm_70", "7.8"),
            (89, (12, 6), "sm_89", "8.5"),
            (90, (11, 8), "sm_90", "7.8"),
            (90, (13, 0), "sm_90a", "9.0"),
            (103, (12, 8), "sm_100", "8.7"),
            (120, (13, 2), "sm_120a", "9.0"),
            (150, (15, 0), "sm_121", "9.0"),
        ] {
            assert_eq!(Arch::for_gpu(capability, cuda), Arch { name, isa });
        }
    }
}
