//! dx-ptx on hand-written PTX, which needs neither rustc's GPU target nor a device.

mod block_size;
mod damage;
mod file;
mod fixture;
mod foreign;
mod launches;
mod opencl;
mod passes;
mod syntax;
