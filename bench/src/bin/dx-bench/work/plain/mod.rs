//! The group `plain`: the kernels of dx-bench-plain beside their twins in CUDA C++.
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
mod rows;
mod trial;

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::anyhow;

use super::prelude::*;
use crate::peers::cuda::Cuda;
use crate::peers::{Handle, twins};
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
    let modules = Modules::default();
    let is_quick = suite.scale == Scale::Quick;
    for &(name, race) in rows::ALL.iter().copied().flatten() {
        let expected = Expected::new();
        suite.row(name, if is_quick { ON_CUDA } else { ON_GPUS }, |on| {
            let twin = match &on.peers {
                Peers::Cuda(cuda) => Some(modules.twin(cuda, on.queue.device(), name)?),
                _ => None,
            };
            Ok(race(&Trial::new(on, twin, &expected))?.against(Peer::CudaCpp))
        });
        if is_quick {
            suite.row(name, ON_OPENCL, |on| against_cpu_backend(on, race));
        }
    }
}

fn against_cpu_backend(on: &Target, race: Race) -> Result<Times> {
    let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    let cpu = Target { peers: Peers::Rayon, queue, scale: on.scale };
    let expected = Expected::new();
    let peer_ms = Some(race(&Trial::new(&cpu, None, &expected))?.dx_ms);
    let dx_ms = race(&Trial::new(on, None, &expected))?.dx_ms;
    Ok(Times { dx_ms, peer: Peer::CpuBackend, peer_ms })
}

/// The module of twins for each CUDA device, by the device's number. A failure is kept too, so that
/// nvcc runs only once.
#[derive(Default)]
struct Modules(RefCell<HashMap<usize, Result<Handle>>>);

impl Modules {
    fn twin(&self, cuda: &Cuda, device: &Device, name: &str) -> Result<Handle> {
        let mut modules = self.0.borrow_mut();
        let module = modules.entry(device.index()).or_insert_with(|| twins::build(cuda, device));
        let module = *module.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        // SAFETY: the module was loaded on this device, and is never unloaded.
        unsafe { cuda.module_kernel(module, name) }
    }
}
