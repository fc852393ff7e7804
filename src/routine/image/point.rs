//! Where an instruction samples, and how fast that moves from pixel to pixel.

use super::Texture;
use super::cube::{FACES, Face};
use crate::ir::{Bool, Float, Int, Word};
use crate::spirv::{Dimension, ImageAccess, Lod};

/// Where to sample, in any level.
#[derive(Clone, Copy)]
pub struct Point {
    pub coordinates: [Float; 3],
    /// How many of the coordinates are filtered along.
    pub axes: usize,
    /// The layer, or the first layer of the cube.
    pub layer: Int,
    pub face: Option<Face>,
    /// The lanes that filter linearly.
    pub linear: Bool,
}

/// Of the coordinates, along x and along y of the screen.
pub type Gradients = [[Float; 3]; 2];

impl Point {
    /// Along how many of its axes any lane may mix two texels.
    pub fn filtered_axes(&self) -> usize {
        if self.linear.constant() == Some(0) { 0 } else { self.axes }
    }

    /// Whether it is in a plain two-dimensional image, or a layer of one.
    pub fn is_on_plane(&self) -> bool {
        self.axes == 2 && self.face.is_none()
    }
}

impl Texture {
    pub(super) fn locate(&self, access: &ImageAccess) -> (Point, Gradients) {
        let instruction = access.instruction;
        let coordinates = std::array::from_fn(|axis| Float(access.coordinates[axis]));
        let gradients = [0, 1].map(|direction| match instruction.lod {
            Lod::Gradient => std::array::from_fn(|axis| Float(access.extra[3 * direction + axis])),
            // In a quad, lane 1 is to the right of lane 0, and lane 2 is below it.
            _ => coordinates.map(|x| x.quad_swizzle([1 + direction as u8; 4]) - x.quad_swizzle([0; 4])),
        });
        let layers = self.first_level().size[2];
        if instruction.dimension == Dimension::Cube {
            return on_cube(coordinates, gradients, layer_of(access, layers / FACES) * FACES);
        }
        let layer = layer_of(access, layers);
        (Point { coordinates, axes: instruction.axes(), layer, face: None, linear: false.into() }, gradients)
    }
}

fn layer_of(access: &ImageAccess, count: Int) -> Int {
    if !access.instruction.arrayed {
        return 0.into();
    }
    let last = count.max(1) - 1;
    Float(access.coordinates[access.instruction.axes()]).clamp(0.0, last.to_float()).round_to_int()
}

/// Projects a direction and its gradients onto the face that it points at.
fn on_cube(direction: [Float; 3], gradients: Gradients, layer: Int) -> (Point, Gradients) {
    let face = Face::of(direction);
    let [s, t, major] = face.project(direction);
    let scale = 0.5 / major;
    let gradient_on_face = |gradient: [Float; 3]| {
        let [ds, dt, d_major] = face.project(gradient);
        // The quotient rule, for x / (2 * major).
        [(s, ds), (t, dt), (t, dt)].map(|(x, dx)| (x * scale * -2.0).mul_add(d_major, dx) * scale)
    };
    let coordinates = [s, t, t].map(|x| x.mul_add(scale, 0.5));
    (Point { coordinates, axes: 2, layer, face: Some(face), linear: false.into() }, gradients.map(gradient_on_face))
}
