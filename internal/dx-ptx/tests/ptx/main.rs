//! dx-ptx on PTX fixtures and random kernels, which need neither rustc's GPU target nor a device.

mod block_size;
mod damage;
mod file;
mod fixture;
mod foreign;
mod launches;
mod opencl;
mod passes;
mod syntax;
