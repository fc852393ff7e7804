//! Shapes, gathered in one indexed triangle list in world space.

use glam::{Affine3A, Vec2, Vec3, vec2, vec3};
use std::f32::consts::TAU;
use std::ops::Range;

/// Position, normal, and texture coordinates with the material as their layer.
pub type Vertex = [[f32; 3]; 3];

#[derive(Default)]
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
}

impl Mesh {
    /// The range of indices that `add` adds.
    pub fn part(&mut self, add: impl FnOnce(&mut Self)) -> Range<u32> {
        let start = self.indices.len() as u32;
        add(self);
        start..self.indices.len() as u32
    }

    /// A grid of quads through `point(column, row)`: position, normal and texture coordinates. Seen from its
    /// front, columns run to the right and rows upward.
    pub fn grid(&mut self, columns: u32, rows: u32, material: u32, point: impl Fn(u32, u32) -> (Vec3, Vec3, Vec2)) {
        for row in 0..=rows {
            for column in 0..=columns {
                let here = self.vertices.len() as u32;
                let (position, normal, uv) = point(column, row);
                self.vertices.push([position, normal, uv.extend(material as f32)].map(Vec3::into));
                if row < rows && column < columns {
                    let above = here + columns + 1;
                    self.indices.extend([here, here + 1, above + 1, here, above + 1, above]);
                }
            }
        }
    }

    /// Turns a smooth curve through `outline` (radius and height) about the vertical through `base`.
    pub fn lathe(&mut self, base: Vec3, scale: f32, outline: &[[f32; 2]], material: u32) {
        const SIDES: u32 = 64;
        const STEPS: u32 = 6;
        let control = |index: i32| Vec2::from(outline[index.clamp(0, outline.len() as i32 - 1) as usize]);
        // A Catmull-Rom spline.
        let curve = |along: f32| {
            let t = along - along.floor();
            let [a, b, c, d] = [-1, 0, 1, 2].map(|offset| control(along.floor() as i32 + offset));
            b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
        };
        let height = outline.iter().map(|point| point[1]).fold(0.0, f32::max);
        self.grid(SIDES, STEPS * (outline.len() as u32 - 1), material, |column, row| {
            let around = column as f32 / SIDES as f32;
            let along = row as f32 / STEPS as f32;
            let Vec2 { x: cos, y: sin } = Vec2::from_angle(TAU * around);
            let turn = |point: Vec2| vec3(-point.x * sin, point.y, -point.x * cos);
            let point = curve(along);
            let tangent = (curve(along + 0.05) - curve(along - 0.05)).normalize();
            (base + scale * turn(point), turn(-tangent.perp()), vec2(2.0 * around, 0.01 + 0.98 * point.y / height))
        });
    }

    /// A box with rounded edges. `shift` picks its part of the texture.
    pub fn block(&mut self, place: Affine3A, half_size: Vec3, rounding: f32, shift: Vec2, material: u32) {
        let core = half_size - rounding;
        for (right, up) in [(Vec3::X, Vec3::Y), (Vec3::Y, Vec3::Z), (Vec3::Z, Vec3::X)] {
            for right in [right, -right] {
                let out = right.cross(up);
                self.grid(3, 3, material, |column, row| {
                    let pick = |table: [f32; 4]| out + right * table[column as usize] + up * table[row as usize];
                    let normal = pick([-1.0, 0.0, 0.0, 1.0]).normalize();
                    let point = pick([-1.0, -1.0, 1.0, 1.0]) * core + rounding * normal;
                    let uv = shift + 0.6 * vec2(point.dot(right), point.dot(up));
                    (place.transform_point3(point), place.transform_vector3(normal), uv)
                });
            }
        }
    }
}
