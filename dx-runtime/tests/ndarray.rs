//! Copies to and from ndarray's arrays, with strides on both sides.

#![cfg(all(feature = "cpu", feature = "ndarray"))]

use dx_runtime::prelude::*;
use dx_runtime::{ErrorKind, Result};
use ndarray::{Array3, ShapeBuilder, s};

fn numbered(shape: (usize, usize, usize)) -> Array3<usize> {
    Array3::from_shape_fn(shape, |(z, y, x)| 100 * z + 10 * y + x)
}

#[test]
fn any_layout_uploads_by_its_indices() -> Result<()> {
    let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    let host = numbered((3, 4, 5));
    let mut fortran = Array3::zeros((3, 4, 5).f());
    fortran.assign(&host);
    let (plane, empty) = (host.slice(s![..1, .., ..]), host.slice(s![.., ..0, ..]));
    let stepped = host.slice(s![..;-1, 1.., ..;2]);
    for view in [host.view(), fortran.view(), stepped, plane.broadcast((2, 4, 5)).unwrap(), empty] {
        let array = queue.upload_ndarray(view)?;
        assert_eq!(queue.download(&array)?, Vec::from_iter(view.iter().copied()));
        assert_eq!(queue.download_ndarray(&array)?, view);
    }
    Ok(())
}

#[test]
fn views_with_gaps_leave_their_gaps_alone() -> Result<()> {
    let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    let (source, mut want) = (numbered((2, 3, 4)), Array3::zeros((2, 4, 3)));
    let (part, mut array) = (source.slice(s![.., ..;-1, ..;2]), queue.zeros_nd([2, 4, 3])?);
    queue.write_ndarray(array.slice_mut((.., 1.., 1..))?, part)?;
    want.slice_mut(s![.., 1.., 1..]).assign(&part);
    assert_eq!(queue.download_ndarray(&array)?, want);

    let (mut got, mut want) = (numbered((2, 6, 2)), numbered((2, 6, 2)));
    queue.read_ndarray(array.slice((.., 1.., 1..))?, got.slice_mut(s![.., ..;-2, ..]))?;
    want.slice_mut(s![.., ..;-2, ..]).assign(&part);
    assert_eq!(got, want);
    Ok(())
}

#[test]
fn another_shape_of_the_same_length_is_refused() -> Result<()> {
    let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    let (mut host, mut array) = (numbered((2, 3, 4)), queue.zeros_nd([4, 3, 2])?);
    for result in [queue.write_ndarray(&mut array, &host), queue.read_ndarray(&array, &mut host)] {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
    assert_eq!(host, numbered((2, 3, 4)));
    Ok(())
}
