//! What the demo shows: the room, the pots, the lights and the camera.

use super::mesh::Mesh;
use glam::{Affine3A, Mat4, Quat, Vec2, Vec3, Vec3Swizzles, vec2, vec3};
use std::f32::consts::PI;
use std::ops::Range;

/// The same numbers as in `shaders/common.glsl`.
#[derive(Clone, Copy)]
enum Material {
    Floor,
    Wall,
    Firebrick,
    Porcelain,
    Celadon,
    Oxblood,
    Kintsugi,
    Turquoise,
    Spark,
}

pub const TEXTURED_MATERIALS: u32 = Material::Spark as u32;
pub const LIGHTS: u32 = 2;

/// The centre of the arch's half circle, on the face of the wall.
const ARCH: Vec3 = vec3(0.75, 1.05, -2.2);
const ARCH_RADIUS: f32 = 1.15;

// Outlines run up the outside, over the lip and down the inside.
#[rustfmt::skip]
const PLUM_VASE: &[[f32; 2]] = &[
    [0.165, 0.0], [0.16, 0.06], [0.185, 0.25], [0.26, 0.5], [0.305, 0.69], [0.265, 0.83], [0.14, 0.9], [0.08, 0.925],
    [0.075, 0.965], [0.1, 0.99], [0.085, 1.0], [0.06, 0.97], [0.06, 0.85],
];
#[rustfmt::skip]
const BOTTLE: &[[f32; 2]] = &[
    [0.125, 0.0], [0.13, 0.03], [0.22, 0.11], [0.26, 0.24], [0.215, 0.39], [0.11, 0.54], [0.056, 0.7], [0.052, 0.85],
    [0.08, 0.95], [0.118, 0.992], [0.105, 1.0], [0.05, 0.92], [0.03, 0.75],
];
#[rustfmt::skip]
const MOON_JAR: &[[f32; 2]] = &[
    [0.22, 0.0], [0.23, 0.04], [0.39, 0.17], [0.5, 0.36], [0.515, 0.56], [0.43, 0.77], [0.29, 0.89], [0.235, 0.93],
    [0.255, 0.985], [0.235, 1.0], [0.205, 0.93], [0.3, 0.8], [0.4, 0.5],
];
#[rustfmt::skip]
const BOWL: &[[f32; 2]] = &[
    [0.36, 0.0], [0.36, 0.07], [0.41, 0.12], [0.66, 0.27], [0.87, 0.53], [0.97, 0.8], [1.0, 0.9], [0.965, 0.92],
    [0.92, 0.8], [0.81, 0.54], [0.58, 0.32], [0.28, 0.21], [0.0, 0.19],
];

/// Place on the floor, scale, outline and glaze.
type Pot = (Vec2, f32, &'static [[f32; 2]], Material);
const POTS: [Pot; 7] = [
    (vec2(-0.95, 0.1), 1.95, PLUM_VASE, Material::Porcelain),
    (vec2(1.0, 0.0), 1.6, BOTTLE, Material::Oxblood),
    (vec2(-0.08, 1.15), 0.8, MOON_JAR, Material::Kintsugi),
    (vec2(2.15, 0.45), 1.05, MOON_JAR, Material::Turquoise),
    (vec2(-2.15, -0.35), 1.35, BOTTLE, Material::Celadon),
    (vec2(0.98, 1.65), 0.36, BOWL, Material::Celadon),
    (vec2(-1.45, 1.3), 0.33, BOWL, Material::Turquoise),
];

pub struct Scene {
    pub mesh: Mesh,
    pub solids: Range<u32>,
    pub sparks: Range<u32>,
    pub floor: Range<u32>,
    /// The block `Scene` of `shaders/common.glsl`.
    pub uniforms: Vec<f32>,
}

impl Scene {
    pub fn new(aspect: f32) -> Self {
        let mut mesh = Mesh::default();
        let solids = mesh.part(|mesh| {
            for (place, scale, outline, glaze) in POTS {
                mesh.lathe(vec3(place.x, 0.0, place.y), scale, outline, glaze as u32);
            }
            add_arch(mesh);
            add_wall(mesh);
        });
        let sparks = mesh.part(add_sparks);
        let floor = mesh.part(|mesh| {
            mesh.grid(1, 1, Material::Floor as u32, |column, row| {
                let position = vec3(24.0 * column as f32 - 12.0, 0.0, 8.0 - 13.0 * row as f32);
                (position, Vec3::Y, 0.55 * Vec2::from_angle(PI / 4.0).rotate(position.xz()))
            });
        });
        Self { mesh, solids, sparks, floor, uniforms: uniforms(aspect) }
    }
}

fn uniforms(aspect: f32) -> Vec<f32> {
    let view = |eye, target, degrees: f32, aspect, near| {
        let projection = Mat4::perspective_rh(degrees.to_radians(), aspect, near, 20.0);
        Mat4::from_scale(vec3(1.0, -1.0, 1.0)) * projection * Mat4::look_at_rh(eye, target, Vec3::Y)
    };
    let eye = vec3(-0.7, 1.55, 7.0);
    let lamp = vec3(-4.2, 5.2, 5.0);
    let fire = ARCH + vec3(0.0, 0.35, -0.45);
    let views = [
        view(eye, vec3(0.05, 0.88, 0.0), 28.0, aspect, 1.0),
        view(lamp, vec3(0.0, 0.6, -0.3), 58.0, 1.0, 3.0),
        view(fire, fire + vec3(0.0, -0.45, 1.0), 125.0, 1.0, 0.3),
    ];
    let points = [eye.extend(1.0), lamp.extend(1.0), fire.extend(1.0), ARCH.extend(ARCH_RADIUS)];
    // Each pot shuts out ambient light as a sphere of its greatest radius would.
    let occluders = POTS.map(|(place, scale, outline, _)| {
        let radius = scale * outline.iter().map(|point| point[0]).fold(0.0, f32::max);
        [place.x, radius, place.y, radius]
    });
    let points = points.map(|point| point.to_array());
    views.iter().flat_map(Mat4::to_cols_array).chain(points.into_iter().chain(occluders).flatten()).collect()
}

/// A number from 0 to 1 that looks unrelated to its neighbours'.
fn scatter(index: u32, channel: u64) -> f32 {
    (xxhash_rust::xxh3::xxh3_64_with_seed(&index.to_le_bytes(), channel) >> 40) as f32 / (1 << 24) as f32
}

/// Rings of bricks, one behind the other, and the back of the firebox.
fn add_arch(mesh: &mut Mesh) {
    const VAULT_BRICKS: u32 = 19;
    const PIER_BRICKS: u32 = 5;
    const LENGTH: f32 = 0.4;
    let mut count = 0;
    let mut brick = |centre: Vec3, angle: f32, thickness: f32| {
        count += 1;
        let [u, v, proud] = [0, 1, 2].map(|channel| scatter(count, channel));
        let place = Affine3A::from_rotation_translation(Quat::from_rotation_z(angle), centre + 0.03 * proud * Vec3::Z);
        mesh.block(place, 0.5 * vec3(LENGTH, thickness, 0.4), 0.022, vec2(u, v), Material::Firebrick as u32);
    };
    let radius = ARCH_RADIUS + 0.5 * LENGTH;
    let course = ARCH.y / PIER_BRICKS as f32;
    for ring in 0..4 {
        let centre = ARCH - (0.08 + 0.41 * ring as f32) * Vec3::Z;
        for index in 0..VAULT_BRICKS {
            let angle = PI * (index as f32 + 0.5) / VAULT_BRICKS as f32;
            brick(centre + radius * Vec2::from_angle(angle).extend(0.0), angle, 0.222);
        }
        for index in 0..PIER_BRICKS {
            for side in [-radius, radius] {
                brick(centre + vec3(side, -(index as f32 + 0.5) * course, 0.0), 0.0, course - 0.004);
            }
        }
    }
    mesh.grid(1, 1, Material::Wall as u32, |column, row| {
        let position =
            vec3(ARCH.x + radius * (2.0 * column as f32 - 1.0), (ARCH.y + radius) * row as f32, ARCH.z - 1.45);
        (position, Vec3::Z, 0.5 * position.xy())
    });
}

/// A strip from the edge of the opening out to beyond the picture.
fn add_wall(mesh: &mut Mesh) {
    const STEPS: u32 = 24;
    mesh.grid(STEPS + 2, 1, Material::Wall as u32, |column, row| {
        let angle = PI * (1.0 - (column.clamp(1, STEPS + 1) - 1) as f32 / STEPS as f32);
        let radius = if row == 0 { ARCH_RADIUS + 0.1 } else { 12.0 };
        let mut position = ARCH + radius * Vec2::from_angle(angle).extend(0.0);
        if column == 0 || column == STEPS + 2 {
            position.y = 0.0;
        }
        (position, Vec3::Z, 0.5 * position.xy())
    });
}

fn add_sparks(mesh: &mut Mesh) {
    for index in 0..70 {
        let [across, up, out, size, lean] = [3, 4, 5, 6, 7].map(|channel| scatter(index, channel));
        let centre = ARCH + vec3((across - 0.45) * (2.0 + 2.2 * up), 2.6 * up - 0.7, 0.2 + 1.6 * out);
        let place = Affine3A::from_rotation_translation(Quat::from_rotation_z(0.9 - across - lean), centre);
        let radius = 0.002 + 0.004 * size * size;
        mesh.block(place, radius * vec3(1.0, 1.5 + 3.0 * lean, 1.0), radius, Vec2::ZERO, Material::Spark as u32);
    }
}
