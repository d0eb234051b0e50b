//! What the lowering knows of a device.

/// The kind of device to lower for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// A CPU whose driver compiles with Clang, as PoCL's and Intel's do.
    Cpu,
    /// Any GPU.
    Gpu,
    /// NVIDIA's driver, which takes inline PTX.
    Nvidia,
    /// NVIDIA's driver, used as any GPU's but for its fences and the bugs of its compiler.
    NvidiaAsGpu,
}

impl Target {
    /// Whether NVIDIA's compiler builds it.
    pub fn is_nvidia(self) -> bool {
        matches!(self, Self::Nvidia | Self::NvidiaAsGpu)
    }

    /// Whether it is a GPU of which nothing is assumed but what OpenCL defines.
    pub fn is_portable_gpu(self) -> bool {
        matches!(self, Self::Gpu | Self::NvidiaAsGpu)
    }
}

/// How devices of one [`Target`] differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// How `f32` division and square root get their exact bits.
    pub division: Division,
    /// The sub-group functions that may stand in for warps.
    pub sub_groups: Option<SubGroups>,
    /// Whether the result may have [`Needs::whole_warps`](super::Needs::whole_warps).
    pub may_assume_whole_warps: bool,
    /// The driver, if it has bugs that the lowering must allow for.
    pub compiler: Compiler,
}

/// A driver's compiler, apart from NVIDIA's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compiler {
    /// One with no known bug that needs other code.
    #[default]
    Other,
    /// Intel's for CPUs, which takes `-x >> 31` for `x > 0`, although the least integer's negation
    /// is negative.
    IntelCpu,
    /// Mesa's for CPUs. It ignores conditions that are nested over 80 deep, and once a thread's
    /// loops have run 65,535 iterations in all, it ends each after one.
    Llvmpipe,
}

/// A way to compute `f32` division and square root with correct rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Division {
    /// The device's own, built with `-cl-fp32-correctly-rounded-divide-sqrt`.
    #[default]
    Native,
    /// In `f64`, which has enough bits that rounding twice does no harm.
    ThroughF64,
    /// The device's estimate, corrected with integer arithmetic.
    Software,
}

/// A device's sub-groups. They serve if the built kernel's hold whole warps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SubGroups {
    /// Whose shuffle and ballot it has.
    pub functions: SubGroupFunctions,
    /// Whether a kernel can ask for 32 work-items, with `cl_intel_required_subgroup_size`.
    pub can_require_32: bool,
}

/// A family of sub-group functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubGroupFunctions {
    /// `cl_khr_subgroup_shuffle` and `cl_khr_subgroup_ballot`.
    Khronos,
    /// `cl_intel_subgroups`.
    Intel,
    /// `cl_khr_subgroups`, and the builtins of AMD's compiler.
    Amd,
}
