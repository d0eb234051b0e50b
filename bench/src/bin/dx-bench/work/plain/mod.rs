//! The group `plain`: the kernels of dx-bench-plain beside their twins in CUDA C++. The group
//! `fast` has the same on CUDA, with `fast_math` and `--use_fast_math`.
//!
//! | Device | Checked and timed against |
//! |---|---|
//! | CUDA | The twin |
//! | An OpenCL GPU | The twin's results and time from the CUDA row of the same GPU |
//! | Any OpenCL device, with `--quick` | dx's CPU backend, so that the tests need no GPU |

mod inputs;
mod operand;
mod output;
mod prelude;
mod trial;

#[path = "."]
mod exact {
    use dx_bench_plain::exact::kernels;

    pub mod rows;
}

#[path = "."]
#[allow(clippy::duplicate_mod, reason = "the same rows serve both builds of the kernels")]
mod fast {
    use dx_bench_plain::fast::kernels;

    pub mod rows;
}

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::{anyhow, bail};

use super::prelude::*;
use crate::peers::Handle;
use crate::peers::cuda::Cuda;
use crate::peers::twins::{self, Math};
use crate::suite::Scale;
use crate::target::Peers;
use trial::{Expected, Trial};

/// Makes a row's data on one device, and races its kernel.
type Race = fn(&Trial) -> Result<Times>;

const PLAIN: Option<Group> = Some(Group::Plain);
const ON_CUDA: Groups = Groups { cuda: PLAIN, ..Groups::NONE };
const ON_GPUS: Groups = Groups { opencl_gpu: PLAIN, borrows_peer: true, ..ON_CUDA };
const ON_OPENCL: Groups = Groups { opencl_gpu: PLAIN, opencl_cpu: PLAIN, ..Groups::NONE };

pub fn run(suite: &mut Suite) {
    run_exact(suite);
    run_fast(suite);
}

fn run_exact(suite: &mut Suite) {
    let modules = Modules::new(Math::Exact);
    let is_quick = suite.scale == Scale::Quick;
    for &(name, race) in exact::rows::ALL.iter().copied().flatten() {
        let expected = Expected::new();
        suite.row(name, if is_quick { ON_CUDA } else { ON_GPUS }, |on| {
            let twin = match &on.peers {
                Peers::Cuda(cuda) => Some(modules.twin(cuda, on.queue.device(), name)?),
                _ => None,
            };
            Ok(race(&Trial::new(on, twin, Math::Exact, &expected))?.against(Peer::CudaCpp))
        });
        if is_quick {
            suite.row(name, ON_OPENCL, |on| against_cpu_backend(on, race));
        }
    }
}

fn run_fast(suite: &mut Suite) {
    let modules = Modules::new(Math::Fast);
    let groups = Groups { cuda: Some(Group::Fast), ..Groups::NONE };
    for &(name, race) in fast::rows::ALL.iter().copied().flatten() {
        suite.row(&format!("{name}, fast"), groups, |on| {
            let Peers::Cuda(cuda) = &on.peers else { bail!("the row runs on CUDA alone") };
            let twin = modules.twin(cuda, on.queue.device(), name)?;
            Ok(race(&Trial::new(on, Some(twin), Math::Fast, &Expected::new()))?
                .against(Peer::CudaCpp))
        });
    }
}

fn against_cpu_backend(on: &Target, race: Race) -> Result<Times> {
    let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    let cpu = Target { peers: Peers::Rayon, queue, scale: on.scale };
    let expected = Expected::new();
    let peer_ms = Some(race(&Trial::new(&cpu, None, Math::Exact, &expected))?.dx_ms);
    let times = race(&Trial::new(on, None, Math::Exact, &expected))?;
    Ok(Times { peer: Peer::CpuBackend, peer_ms, ..times })
}

/// The module of twins for each CUDA device, by the device's number. A failure is kept too, so that
/// nvcc runs only once.
struct Modules {
    math: Math,
    built: RefCell<HashMap<usize, Result<Handle>>>,
}

impl Modules {
    fn new(math: Math) -> Self {
        Self { math, built: RefCell::default() }
    }

    fn twin(&self, cuda: &Cuda, device: &Device, name: &str) -> Result<Handle> {
        let mut modules = self.built.borrow_mut();
        let module =
            modules.entry(device.index()).or_insert_with(|| twins::build(cuda, device, self.math));
        let module = *module.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        // An array form shares the twin of its flat form.
        let name = name.strip_suffix("_nd").unwrap_or(name);
        // SAFETY: the module was loaded on this device, and is never unloaded.
        unsafe { cuda.module_kernel(module, name) }
    }
}
