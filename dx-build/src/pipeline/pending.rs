//! Stands in for `dx_ptx::compile` until that exists.
#![allow(dead_code, missing_docs)]
pub use ::dx_ptx::{Facts, Refusal};
pub struct Compiled(Vec<KernelInfo>);
pub struct KernelInfo {
    pub path: String,
}
impl KernelInfo {
    pub fn name(&self) -> &str {
        &self.path
    }
}
impl Compiled {
    pub fn kernels(&self) -> impl Iterator<Item = &KernelInfo> {
        self.0.iter()
    }
    pub fn kernel_ptx(&self, _: &KernelInfo) -> String {
        String::new()
    }
    pub fn to_ptx(&self) -> String {
        String::new()
    }
}
pub fn compile(_: &str, _: &Facts) -> std::io::Result<Compiled> {
    Ok(Compiled(Vec::new()))
}
pub fn demangle(symbol: &str) -> String {
    symbol.into()
}
