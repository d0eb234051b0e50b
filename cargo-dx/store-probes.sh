#!/bin/sh
# Compiles src/probes to src/machine/thorough/probes.ptx. cargo-dx must install without rust-src, so
# it has no GPU build, and the kernels are compiled in a temporary package.
set -eu
cd "$(dirname "$0")/.."

package=$(mktemp -d)
trap 'rm -rf "$package"' EXIT
cp -R cargo-dx/src/probes "$package/src"
mv "$package/src/mod.rs" "$package/src/lib.rs"
cp Cargo.lock cargo-dx/template/build.rs "$package"
cat >"$package/Cargo.toml" <<EOF
[package]
name = "probes"
edition = "2024"

[dependencies]
dx-std = { path = "$PWD/dx-std" }

[build-dependencies]
dx-build = { path = "$PWD/dx-build" }
EOF

target=${CARGO_TARGET_DIR:-$PWD/target}
# CARGO_DX may name a cargo-dx that is already built.
${CARGO_DX:-cargo run --package cargo-dx --no-default-features --} \
    build-ptx --manifest-path "$package/Cargo.toml" --target-dir "$target"
cp "$target/ptx/probes.ptx" cargo-dx/src/machine/thorough/probes.ptx
