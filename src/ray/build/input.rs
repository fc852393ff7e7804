//! Reads the triangles, boxes and instances of a build. Whatever lies outside its memory is inactive.

use crate::abi::ray::{Columns, InstanceFacts};
use crate::bvh::{Bounds, Content, Instance};
use crate::format::{Format, FormatRef};
use crate::ray::memory::{Addresses, built_header};
use crate::resource::Span;
use ash::vk;
use bytemuck::{Pod, Zeroable};

/// A point that makes its primitive inactive.
const NOWHERE: [f32; 3] = [f32::NAN; 3];

/// A `VkTransformMatrixKHR`.
type Rows = [[f32; 4]; 3];

#[derive(Clone, Copy)]
pub struct Triangles {
    pub vertices: u64,
    pub stride: u64,
    pub max_vertex: u32,
    /// Nothing, if it is not one for vertices.
    pub format: Option<FormatRef>,
    pub indices: u64,
    /// Zero without indices.
    pub index_bytes: u32,
    /// Zero without a transform.
    pub transform: u64,
}

#[derive(Clone, Copy)]
pub enum Shapes {
    Triangles(Triangles),
    Boxes { address: u64, stride: u64 },
    Instances { address: u64, are_pointers: bool },
}

#[derive(Clone, Copy)]
pub struct Geometry {
    pub shapes: Shapes,
    pub is_opaque: bool,
}

/// A `VkAccelerationStructureBuildRangeInfoKHR`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BuildRange {
    pub count: u32,
    pub offset: u32,
    pub first_vertex: u32,
    pub transform_offset: u32,
}

/// A `VkAccelerationStructureInstanceKHR`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct GivenInstance {
    transform: Rows,
    custom_index_and_mask: u32,
    record_offset_and_flags: u32,
    reference: u64,
}

impl Shapes {
    pub fn content(&self) -> Content {
        match self {
            Shapes::Triangles(_) => Content::Triangles,
            Shapes::Boxes { .. } => Content::Boxes,
            Shapes::Instances { .. } => Content::Instances,
        }
    }
}

#[inline(always)]
fn element<T: Pod>(array: Span, index: u64, stride: u64) -> Option<T> {
    let offset = index.checked_mul(stride)? as usize;
    array.checked(offset, size_of::<T>()).map(|_| array.read(offset))
}

pub struct TriangleReader {
    vertices: Span,
    stride: u64,
    /// Unless a vertex starts with three 32-bit floats.
    format: Option<FormatRef>,
    indices: Span,
    index_bytes: u32,
    transform: Option<Rows>,
}

impl TriangleReader {
    fn new(triangles: Triangles, range: BuildRange, addresses: Addresses) -> Result<TriangleReader, String> {
        let Triangles { stride, index_bytes, .. } = triangles;
        let format = triangles.format.ok_or("its vertex format cannot be used for acceleration structures")?;
        let corners = 3 * u64::from(range.count);
        let (vertex_offset, last_vertex) = match index_bytes {
            0 => (range.offset.into(), corners.saturating_sub(1)),
            _ => (0, triangles.max_vertex.saturating_sub(range.first_vertex).into()),
        };
        let first_vertex = u64::from(range.first_vertex).wrapping_mul(stride).wrapping_add(vertex_offset);
        let vertex_bytes = last_vertex.saturating_mul(stride).saturating_add(format.bytes.into());
        // Only the sum need lie in an allocation.
        let from = |address: u64, offset: u64, bytes: u64| addresses.span(address.wrapping_add(offset), bytes);
        let is_plain =
            [vk::Format::R32G32B32_SFLOAT, vk::Format::R32G32B32A32_SFLOAT].map(Format::of).contains(&format);
        Ok(TriangleReader {
            vertices: from(triangles.vertices, first_vertex, vertex_bytes),
            stride,
            format: (!is_plain).then_some(format),
            indices: from(triangles.indices, range.offset.into(), corners * u64::from(index_bytes)),
            index_bytes,
            transform: (triangles.transform != 0)
                .then(|| from(triangles.transform, range.transform_offset.into(), size_of::<Rows>() as u64).read(0)),
        })
    }

    #[inline(always)]
    fn corners(&self, triangle: u64) -> Option<[u64; 3]> {
        match self.index_bytes {
            0 => Some([3 * triangle, 3 * triangle + 1, 3 * triangle + 2]),
            2 => element::<[u16; 3]>(self.indices, triangle, 3 * 2).map(|indices| indices.map(u64::from)),
            _ => element::<[u32; 3]>(self.indices, triangle, 3 * 4).map(|indices| indices.map(u64::from)),
        }
    }

    fn unpack(&self, format: FormatRef, vertex: u64) -> Option<[f32; 3]> {
        let bytes = self.vertices.slice(vertex.checked_mul(self.stride)?, format.bytes.into());
        let mut texel = [0; size_of::<u128>()];
        bytes.read_bytes(&mut texel);
        let [x, y, z, _] = format.unpack(u128::from_le_bytes(texel));
        (bytes.len() == format.bytes as usize).then_some([x as f32, y as f32, z as f32])
    }

    #[inline(always)]
    fn position(&self, vertex: u64) -> [f32; 3] {
        let given = match self.format {
            None => element(self.vertices, vertex, self.stride),
            Some(format) => self.unpack(format, vertex),
        };
        let [x, y, z] = given.unwrap_or(NOWHERE);
        match &self.transform {
            Some(rows) => rows.map(|row| row[0] * x + row[1] * y + row[2] * z + row[3]),
            None => [x, y, z],
        }
    }

    #[inline(always)]
    pub fn vertices(&self, triangle: u32) -> [[f32; 3]; 3] {
        match self.corners(triangle.into()) {
            Some([a, b, c]) => [self.position(a), self.position(b), self.position(c)],
            None => [NOWHERE; 3],
        }
    }
}

pub struct BoxReader {
    boxes: Span,
    stride: u64,
}

impl BoxReader {
    pub fn bounds(&self, index: u32) -> Bounds {
        let [lower, upper] = element::<[[f32; 3]; 2]>(self.boxes, index.into(), self.stride).unwrap_or([NOWHERE; 2]);
        if !(0..3).all(|axis| lower[axis] <= upper[axis]) {
            return Bounds::EMPTY;
        }
        // A box may be endless.
        Bounds::around([lower, upper].map(|corner| corner.map(|coordinate| coordinate.clamp(f32::MIN, f32::MAX))))
    }
}

pub struct InstanceReader {
    instances: Span,
    are_pointers: bool,
    addresses: Addresses,
}

/// Nothing, if the transform has no inverse.
fn inverse(columns: Columns) -> Option<Columns> {
    let transform = glam::DAffine3::from_cols_array_2d(&columns.map(|column| column.map(f64::from)));
    let inverse = transform.inverse().to_cols_array_2d().map(|column| column.map(|value| value as f32 + 0.0));
    inverse.as_flattened().iter().all(|value| value.is_finite()).then_some(inverse)
}

impl InstanceReader {
    fn given(&self, index: u32) -> Option<GivenInstance> {
        const BYTES: u64 = size_of::<GivenInstance>() as u64;
        if self.are_pointers {
            let address = element(self.instances, index.into(), size_of::<u64>() as u64)?;
            return element(self.addresses.span(address, BYTES), 0, BYTES);
        }
        element(self.instances, index.into(), BYTES)
    }

    /// The instance, and its bounds in the world.
    pub fn instance(&self, index: u32) -> (Instance, Bounds) {
        const LOW_24: u32 = (1 << 24) - 1;
        let given = self.given(index).unwrap_or(GivenInstance::zeroed());
        let object_to_world = std::array::from_fn(|column| given.transform.map(|row| row[column]));
        let world_to_object = inverse(object_to_world);
        let structure = world_to_object.map_or(Span::default(), |_| self.addresses.referred_to(given.reference));
        let instance = Instance {
            facts: InstanceFacts {
                object_to_world,
                world_to_object: world_to_object.unwrap_or_default(),
                id: index,
                custom_index: given.custom_index_and_mask & LOW_24,
                record_offset: given.record_offset_and_flags & LOW_24,
            },
            mask: (given.custom_index_and_mask >> 24) as u16,
            flags: (given.record_offset_and_flags >> 24) as u16,
            structure: structure.address(),
            reference: given.reference,
        };
        (instance, bounds_in_world(structure, &object_to_world))
    }
}

/// The boxes of the root's children, turned, fit a turned object more tightly than its one box would.
fn bounds_in_world(structure: Span, object_to_world: &Columns) -> Bounds {
    let Some(header) = built_header(structure) else { return Bounds::EMPTY };
    let root: crate::bvh::Node = structure.read(header.node_bytes().start);
    let children = (0..root.children.len()).map(|child| root.child_bounds(child).transformed(object_to_world));
    children.fold(Bounds::EMPTY, Bounds::union).padded()
}

pub enum ShapeReader {
    Triangles(TriangleReader),
    Boxes(BoxReader),
    Instances(InstanceReader),
}

/// One geometry, with its addresses resolved.
pub struct Reader {
    pub shapes: ShapeReader,
    pub count: u32,
    pub is_opaque: bool,
}

impl Reader {
    pub fn new(geometry: &Geometry, range: BuildRange, addresses: Addresses) -> Result<Reader, String> {
        let array = |address: u64, stride: u64, element_bytes: usize| {
            let last = u64::from(range.count.saturating_sub(1)).saturating_mul(stride);
            addresses.span(address.wrapping_add(range.offset.into()), last.saturating_add(element_bytes as u64))
        };
        let shapes = match geometry.shapes {
            Shapes::Triangles(triangles) => ShapeReader::Triangles(TriangleReader::new(triangles, range, addresses)?),
            Shapes::Boxes { address, stride } => ShapeReader::Boxes(BoxReader {
                boxes: array(address, stride, size_of::<vk::AabbPositionsKHR>()),
                stride,
            }),
            Shapes::Instances { address, are_pointers } => {
                let bytes = if are_pointers { size_of::<u64>() } else { size_of::<GivenInstance>() };
                let instances = array(address, bytes as u64, bytes);
                ShapeReader::Instances(InstanceReader { instances, are_pointers, addresses })
            }
        };
        Ok(Reader { shapes, count: range.count, is_opaque: geometry.is_opaque })
    }

    /// Empty if the primitive is inactive.
    #[inline(always)]
    pub fn bounds(&self, index: u32) -> Bounds {
        match &self.shapes {
            ShapeReader::Triangles(triangles) => Bounds::around(triangles.vertices(index)),
            ShapeReader::Boxes(boxes) => boxes.bounds(index),
            ShapeReader::Instances(instances) => instances.instance(index).1,
        }
    }
}
