//! Compiles the kernels for the GPU when a GPU backend is on.

fn main() {
    dx_build::build()
}
