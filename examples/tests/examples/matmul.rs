//! The tiled matrix product.

use dx_runtime::{Device, Result};

use crate::DEVICES;
use crate::programs::matmul::{Sizes, matmul};

fn multiply(device: &Device, sizes: Sizes, a: &[f32], b: &[f32]) -> Result<Vec<f32>> {
    let queue = device.queue()?;
    let (a, b) = (queue.upload(a)?, queue.upload(b)?);
    let mut c = queue.upload(&vec![f32::NAN; sizes.rows * sizes.columns])?;
    queue.launch(sizes.launch(), matmul, (sizes, &a, &b, &mut c))?;
    queue.download(&c)
}

#[test]
fn every_size_equals_plain_rust() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut matrix = |len| (0..len).map(|_| random.f32() - 0.5).collect::<Vec<_>>();
    for (rows, inner, columns) in
        [(1, 1, 1), (64, 16, 64), (65, 17, 63), (3, 100, 130), (129, 33, 5), (7, 0, 9), (0, 4, 4)]
    {
        let (a, b) = (matrix(rows * inner), matrix(inner * columns));
        let element = |i: usize| {
            let (row, column) = (i / columns, i % columns);
            (0..inner).fold(0.0, |sum, k| a[row * inner + k].mul_add(b[k * columns + column], sum))
        };
        let expected: Vec<f32> = (0..rows * columns).map(element).collect();
        let sizes = Sizes { rows, inner, columns };
        for device in &*DEVICES {
            assert_eq!(multiply(device, sizes, &a, &b).unwrap(), expected, "{device}, {sizes:?}");
        }
    }
}

#[test]
fn a_short_matrix_is_an_error() {
    let sizes = Sizes { rows: 20, inner: 20, columns: 20 };
    for device in &*DEVICES {
        let error = multiply(device, sizes, &[1.0; 399], &[1.0; 400]).unwrap_err();
        assert!(error.panic().is_some(), "{device}: {error}");
        assert!(error.to_string().contains("matmul.rs:"), "{device}: {error}");
    }
}
