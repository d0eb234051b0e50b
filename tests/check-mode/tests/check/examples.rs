//! Check mode finds nothing in the examples, unless their input is wrong.

use dx_examples::hologram::{Camera, Job, Method, Optics, Point, Renderer, Size};
use dx_examples::solver::picture::draw;
use dx_examples::solver::{Body, Coloured, Pile, Row, Solver, WORLD};
use dx_runtime::Result;
use dx_runtime::check::FindingKind;
use dx_runtime::prelude::*;

use crate::programs::mandelbrot::{Region, mandelbrot};
use crate::programs::matmul::{Sizes, matmul};
use crate::programs::saxpy::{reverse_tiles, saxpy};
use crate::programs::sha256::hash_all;
use crate::queue;

#[test]
fn saxpy_and_reversed_tiles() -> Result<()> {
    let queue = queue();
    let x = queue.upload(&(0..1024).map(|i| i as f32).collect::<Vec<_>>())?;
    let mut y = queue.zeros(1024)?;
    queue.launch(Launch::cover(1024), reverse_tiles::<f32>, (&x, &mut y))?;
    queue.launch(Launch::cover(1024), saxpy, (1.0, &x, &mut y))?;
    let want = (0..1024).map(|i| (i + (i ^ 255)) as f32);
    assert!(queue.download(&y)?.into_iter().eq(want));
    Ok(())
}

#[test]
fn mandelbrot_and_sha256() -> anyhow::Result<()> {
    let queue = queue();
    let inside = Region { centre: [0.0; 2], width: 0.1, max_steps: 10 };
    let mut picture = queue.upload(&[[1u8; 3]; 40 * 9])?;
    queue.launch(Launch::cover((40, 9)), mandelbrot, (inside, picture.rows_mut(40)))?;
    assert!(queue.download(&picture)? == [[0; 3]; 40 * 9]);
    assert!(hash_all(&queue, &["abc"; 300])?.iter().all(|hash| hash.starts_with(&[0xba, 0x78])));
    Ok(())
}

#[test]
fn hologram_and_reconstruction() -> Result<()> {
    let optics = Optics { size: Size { width: 130, height: 22 }, pitch: 4e-6, wavelength: 5e-7 };
    let point = Point { x: 0.0, y: 0.0, z: 1e-3, amplitude: 1.0 };
    let (queue, job) = (queue(), Job::new(&optics, Method::Fresnel, &[point]).unwrap());
    let mut renderer = Renderer::new(queue.device(), &job)?;
    renderer.render(0..22)?;
    let camera = Camera::new(&optics, &job, None).unwrap();
    let (light, _) = camera.reconstruct(queue.device(), &renderer.field()?)?;
    let brightest = (0..light.len()).max_by_key(|&i| light[i][0].hypot(light[i][1]) as u64);
    assert_eq!(brightest, Some(66 + 11 * 130));
    Ok(())
}

#[test]
fn tiled_product() -> Result<()> {
    let (queue, sizes) = (queue(), Sizes { rows: 70, inner: 40, columns: 130 });
    let (a, b) = (queue.upload(&[2.0; 70 * 40])?, queue.upload(&[3.0; 40 * 130])?);
    let mut c = queue.zeros(70 * 130)?;
    queue.launch(sizes.launch(), matmul, (sizes, &a, &b, &mut c))?;
    assert!(queue.download(&c)? == [240.0; 70 * 130]);
    Ok(())
}

#[test]
fn solver() -> Result<()> {
    let (queue, mut pile) = (queue(), Pile::<f32>::new(72));
    let rows: Result<Vec<_>> = (0..80).map(|_| Ok(pile.step(&queue, 2)?.rows.len())).collect();
    let rows = rows?;
    assert!(rows[79] > rows[0], "landing adds contacts, but there are {rows:?} rows");
    let (balls, mut image) = (queue.upload(&pile.to_draw())?, queue.zeros(40 * 30)?);
    queue.launch(Launch::cover((40, 30)), draw, (&balls, image.rows_mut(40)))?;
    queue.wait()
}

/// Two colours are merged into one, in which rows 1 and 5 both update body 1.
#[test]
fn a_wrong_colouring_is_a_race() -> Result<()> {
    let below = |k: u32| k.checked_sub(1).unwrap_or(WORLD);
    let column = (0..10).map(|k| Row::contact([k, below(k)], [0.0, 0.0, 1.0], [[0.0; 3]; 2]));
    let mut system = Coloured::new(&Vec::from_iter(column));
    system.colours = Vec::from_iter(std::iter::once(0..10));
    let mut solver = Solver::new(&queue(), &[Body::ball(1.0, 1.0); 10], &system, 0.01f64)?;
    solver.sweep(1)?;
    let error = solver.finish().unwrap_err();
    let finding = error.finding().expect("it is a finding");
    let second = finding.second.as_ref().unwrap();
    assert_eq!((finding.kind, finding.first.thread.x, second.thread.x), (FindingKind::Race, 1, 5));
    assert!(
        [&finding.first, second].iter().all(|it| it.location.file.ends_with("solver/kernels.rs"))
    );
    for words in ["relax<f64>", "`colour.accelerations[1]`"] {
        assert!(error.to_string().contains(words), "{error}");
    }
    Ok(())
}
