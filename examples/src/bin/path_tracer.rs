//! A path tracer: spheres of four materials under a sky, written to `path_tracer.png`.
//!
//! Usage: `path_tracer [SAMPLES]`, where each pixel gets 64 samples by default.

use std::f32::consts::TAU;
use std::hash::Hasher;

use anyhow::{Context, Result};
use dx_runtime::prelude::*;
use dx_std::prelude::*;
use fastrand::Rng;
use glam::{Vec3, vec3};

const FILE: &str = "path_tracer.png";
const MAX_BOUNCES: usize = 12;
/// A hit nearer than this is the surface that the ray has just left.
const NEAREST: f32 = 1e-3;

#[derive(Clone, Copy, DxData)]
enum Texture {
    Solid(Vec3),
    Checks { even: Vec3, odd: Vec3, frequency: f32 },
}

impl Texture {
    #[dx_device]
    fn at(self, point: Vec3) -> Vec3 {
        match self {
            Self::Solid(colour) => colour,
            Self::Checks { even, odd, frequency } => {
                let wave = (frequency * point.x).sin() * (frequency * point.z).sin();
                if wave < 0.0 { odd } else { even }
            }
        }
    }
}

#[derive(Clone, Copy, DxData)]
enum Material {
    Diffuse(Texture),
    Metal { tint: Vec3, roughness: f32 },
    Glass { index: f32 },
    Light(Vec3),
}

#[derive(Clone, Copy, DxData)]
struct Sphere {
    centre: Vec3,
    radius: f32,
    material: Material,
}

impl Sphere {
    /// How far along the ray its surface is.
    fn distance(&self, ray: Ray) -> Option<f32> {
        let to_centre = self.centre - ray.origin;
        let middle = to_centre.dot(ray.direction);
        let squared =
            self.radius * self.radius - (to_centre - middle * ray.direction).length_squared();
        if squared < 0.0 {
            return None;
        }
        [middle - squared.sqrt(), middle + squared.sqrt()].into_iter().find(|&t| t > NEAREST)
    }
}

/// The direction has a length of 1.
#[derive(Clone, Copy)]
struct Ray {
    origin: Vec3,
    direction: Vec3,
}

#[derive(Clone, Copy, DxData)]
struct Camera {
    position: Vec3,
    target: Vec3,
    /// The angle that the picture's height spans, in radians.
    field_of_view: f32,
    /// The radius of a lens that is focused on the target, or `None` for a pinhole.
    aperture: Option<f32>,
}

impl Camera {
    /// `x` and `y` are in heights of the picture, right and up from its centre.
    #[dx_device]
    fn ray(&self, x: f32, y: f32, rng: &mut Rng) -> Ray {
        let forward = self.target - self.position;
        let right = forward.cross(Vec3::Y).normalize();
        let up = right.cross(forward).normalize();
        let height = 2.0 * (self.field_of_view / 2.0).tan() * forward.length();
        let mut origin = self.position;
        if let Some(aperture) = self.aperture {
            let (sin, cos) = (TAU * rng.f32()).sin_cos();
            origin += aperture * rng.f32().sqrt() * (cos * right + sin * up);
        }
        let aim = self.target + height * (x * right + y * up);
        Ray { origin, direction: (aim - origin).normalize() }
    }
}

#[dx_device]
fn random_direction(rng: &mut Rng) -> Vec3 {
    let (z, angle) = (2.0 * rng.f32() - 1.0, TAU * rng.f32());
    let radius = (1.0 - z * z).sqrt();
    vec3(radius * angle.cos(), radius * angle.sin(), z)
}

/// Reflects or refracts, with the odds of Schlick's approximation.
#[dx_device]
fn through_glass(direction: Vec3, normal: Vec3, ratio: f32, rng: &mut Rng) -> Vec3 {
    let head_on = ((1.0 - ratio) / (1.0 + ratio)).powi(2);
    let reflectance = head_on + (1.0 - head_on) * (1.0 + direction.dot(normal)).powi(5);
    let refracted = direction.refract(normal, ratio);
    if refracted == Vec3::ZERO || rng.f32() < reflectance {
        direction.reflect(normal)
    } else {
        refracted
    }
}

/// The light that arrives along a ray, estimated from one random path.
#[dx_device]
fn radiance(mut ray: Ray, scene: &[Sphere], rng: &mut Rng) -> Vec3 {
    let mut throughput = Vec3::ONE;
    for _ in 0..MAX_BOUNCES {
        let hits = scene.iter().filter_map(|sphere| Some((sphere.distance(ray)?, sphere)));
        let Some((distance, sphere)) = hits.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            let sky = vec3(0.8, 0.7, 0.6).lerp(vec3(0.15, 0.3, 0.7), ray.direction.y.abs().sqrt());
            return throughput * sky;
        };
        let point = ray.origin + distance * ray.direction;
        let outward = (point - sphere.centre).normalize();
        let is_inside = outward.dot(ray.direction) > 0.0;
        let normal = if is_inside { -outward } else { outward };

        let (filter, direction) = match sphere.material {
            Material::Light(emitted) => return throughput * emitted,
            Material::Diffuse(texture) => (texture.at(point), normal + random_direction(rng)),
            Material::Metal { tint, roughness } => {
                (tint, ray.direction.reflect(normal) + roughness * random_direction(rng))
            }
            Material::Glass { index } => {
                let ratio = if is_inside { index } else { 1.0 / index };
                (Vec3::ONE, through_glass(ray.direction, normal, ratio, rng))
            }
        };
        throughput *= filter;
        ray = Ray { origin: point, direction: direction.normalize_or(normal) };
    }
    Vec3::ZERO
}

#[derive(Clone, Copy, DxData)]
struct Shot {
    camera: Camera,
    size: (usize, usize),
    samples: u32,
}

impl Shot {
    #[dx_device]
    fn pixel(&self, x: usize, y: usize, scene: &[Sphere]) -> Vec3 {
        let (width, height) = (self.size.0 as f32, self.size.1 as f32);
        let mut rng = Rng::with_seed((y * self.size.0 + x) as u64);
        let mut sum = Vec3::ZERO;
        for _ in 0..self.samples {
            let right = (x as f32 + rng.f32() - width / 2.0) / height;
            let up = (height / 2.0 - y as f32 - rng.f32()) / height;
            sum += radiance(self.camera.ray(right, up, &mut rng), scene, &mut rng);
        }
        sum / self.samples as f32
    }
}

#[dx_global]
fn trace(shot: Shot, scene: &[Sphere], image: Split2<Vec3>) {
    for ((x, y), pixel) in image {
        *pixel = shot.pixel(x, y, scene);
    }
}

fn render(queue: &Queue, shot: Shot, scene: &[Sphere]) -> Result<Vec<Vec3>> {
    let (width, height) = shot.size;
    let mut image = queue.zeros(width * height)?;
    let arguments = (shot, &queue.upload(scene)?, image.rows_mut(width));
    queue.launch(Launch::cover(shot.size), trace, arguments)?;
    Ok(queue.download(&image)?)
}

const CAMERA: Camera = Camera {
    position: vec3(0.0, 2.0, 9.0),
    target: vec3(0.0, 0.8, 0.0),
    field_of_view: 0.5,
    aperture: Some(0.06),
};

fn scene() -> Vec<Sphere> {
    use Material::*;
    let on_ground =
        |x, z, radius, material| Sphere { centre: vec3(x, radius, z), radius, material };
    let checks = Texture::Checks { even: Vec3::splat(0.75), odd: Vec3::splat(0.2), frequency: 3.0 };
    vec![
        Sphere { centre: vec3(0.0, -500.0, 0.0), radius: 500.0, material: Diffuse(checks) },
        on_ground(-2.3, -0.5, 1.0, Diffuse(Texture::Solid(vec3(0.75, 0.15, 0.1)))),
        on_ground(0.0, 0.0, 1.0, Glass { index: 1.5 }),
        on_ground(2.3, -0.5, 1.0, Metal { tint: vec3(0.9, 0.9, 0.9), roughness: 0.0 }),
        on_ground(1.3, 2.0, 0.4, Metal { tint: vec3(0.9, 0.65, 0.25), roughness: 0.25 }),
        on_ground(-1.3, 1.8, 0.35, Light(vec3(5.0, 4.0, 2.5))),
    ]
}

fn main() -> Result<()> {
    let samples = std::env::args().nth(1).map_or(Ok(64), |text| text.parse());
    let samples = samples.ok().filter(|&n| n > 0).context("give a positive number of samples")?;
    let (width, height) = (640, 360);

    let queue = Device::best()?.queue()?;
    let light = render(&queue, Shot { camera: CAMERA, size: (width, height), samples }, &scene())?;

    // The square root is close to the gamma of sRGB.
    let channels = || light.iter().flat_map(Vec3::to_array);
    let pixels: Vec<u8> = channels().map(|channel| (256.0 * channel.sqrt()) as u8).collect();
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(&pixels)?;
    std::fs::write(FILE, bytes).with_context(|| format!("cannot write {FILE}"))?;

    let mut checksum = fnv::FnvHasher::default();
    channels().for_each(|channel| checksum.write(&channel.to_le_bytes()));
    println!("{}: wrote {FILE}, checksum {:016x}", queue.device(), checksum.finish());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_device_gives_the_bits_of_a_plain_loop() -> Result<()> {
        let (shot, scene) = (Shot { camera: CAMERA, size: (64, 36), samples: 4 }, scene());
        let bits = |light: Vec3| light.to_array().map(f32::to_bits);
        for device in Device::all()? {
            for (i, got) in render(&device.queue()?, shot, &scene)?.into_iter().enumerate() {
                assert_eq!(bits(got), bits(shot.pixel(i % 64, i / 64, &scene)), "{device}, {i}");
            }
        }
        Ok(())
    }

    /// Under even light, a convex surface gives back its own colour, and glass is invisible.
    #[test]
    fn a_sphere_in_a_furnace_shows_its_colour() {
        let colour = vec3(0.25, 0.5, 0.75);
        let furnace =
            Sphere { centre: Vec3::ZERO, radius: 50.0, material: Material::Light(Vec3::ONE) };
        let shot = Shot { camera: CAMERA, size: (21, 21), samples: 16 };
        for (material, expected) in [
            (Material::Diffuse(Texture::Solid(colour)), colour),
            (Material::Metal { tint: colour, roughness: 0.0 }, colour),
            (Material::Glass { index: 1.5 }, Vec3::ONE),
        ] {
            let scene = [furnace, Sphere { centre: CAMERA.target, radius: 1.0, material }];
            assert_eq!(
                (shot.pixel(10, 10, &scene), shot.pixel(0, 0, &scene)),
                (expected, Vec3::ONE)
            );
        }
    }
}
