//! The accesses of the commands of ray tracing.
//!
//! What lies where in an acceleration structure or in scratch memory is the driver's choice. So the first word stands for
//! the whole of each.

use super::{Verdict, Watched, Watcher, access};
use crate::object::command::RayCommand;
use crate::ray::build::{Build, BuildRange, Geometry, Ranges, Shapes, Triangles};
use crate::ray::copy::Transfer;
use crate::ray::launch::{Launch, Source};
use crate::render::Renderer;
use crate::resource::Span;
use crate::sanitizer::memory::{WORD, rest_from};
use crate::sanitizer::order::Operation;
use ash::vk::{self, AccessFlags2 as Accesses, PipelineStageFlags2 as Stages};
use std::mem::offset_of;

const BUILD: Stages = Stages::ACCELERATION_STRUCTURE_BUILD_KHR;
/// A copy counts as a part of either stage.
const COPY: Stages = Stages::from_raw(BUILD.as_raw() | Stages::ACCELERATION_STRUCTURE_COPY_KHR.as_raw());
const STRUCTURE_READ: Accesses = Accesses::ACCELERATION_STRUCTURE_READ_KHR;
const STRUCTURE_WRITE: Accesses = Accesses::ACCELERATION_STRUCTURE_WRITE_KHR;
const INSTANCE_BYTES: u64 = size_of::<vk::AccelerationStructureInstanceKHR>() as u64;

impl Watcher {
    pub(super) fn ray_command(&mut self, command: &RayCommand, renderer: &mut Renderer) -> Verdict {
        match *command {
            RayCommand::Build(ref builds) => {
                let command = self.command("vkCmdBuildAccelerationStructuresKHR");
                for build in builds {
                    self.build(&command, build);
                }
            }
            RayCommand::Transfer(transfer) => self.copy_structure(transfer),
            RayCommand::WriteProperty { structure, .. } => {
                let command = self.command("vkCmdWriteAccelerationStructuresPropertiesKHR");
                self.touch_start(&command, Operation::read(COPY, STRUCTURE_READ), "the query", structure);
            }
            RayCommand::Launch(source, _) => return self.trace_rays(source, renderer),
        }
        Verdict::Run
    }

    fn touch_start(&mut self, command: &Watched, operation: Operation, part: &'static str, bytes: Span) {
        self.accesses.touch(access(command, operation, part), bytes.slice(0, WORD));
    }

    fn build(&mut self, command: &Watched, build: &Build) {
        for (number, geometry) in build.geometries.iter().enumerate() {
            let range = match build.ranges {
                Ranges::Given(ref ranges) => ranges[number],
                Ranges::Indirect { address, stride } => {
                    let arguments = rest_from(address).from(number as u64 * u64::from(stride));
                    self.fetch_arguments(command, BUILD, arguments, 1);
                    arguments.read(0)
                }
            };
            self.fetch_geometry(command, geometry, range);
        }
        if let Some(source) = build.source {
            self.touch_start(command, Operation::read(BUILD, STRUCTURE_READ), "the update", source);
        }
        let write = Operation::write(BUILD, STRUCTURE_WRITE);
        self.touch_start(command, write, "a build", build.destination);
        self.touch_start(command, write, "a build", rest_from(build.scratch));
    }

    fn fetch_input(&mut self, command: &Watched, input: Span, bytes: u32, offsets: impl Iterator<Item = u64> + Clone) {
        let access = access(command, Operation::read(BUILD, Accesses::SHADER_READ), "the geometry fetch");
        self.accesses.fetch(access, input, bytes, offsets);
    }

    fn fetch_geometry(&mut self, command: &Watched, geometry: &Geometry, range: BuildRange) {
        let input = |address| rest_from(address).from(range.offset.into());
        match geometry.shapes {
            Shapes::Triangles(triangles) => self.fetch_triangles(command, triangles, range),
            Shapes::Boxes { address, stride } => {
                let bytes = size_of::<vk::AabbPositionsKHR>() as u32;
                self.fetch_input(command, input(address), bytes, offsets(input(address), range.count.into(), stride));
            }
            Shapes::Instances { address, are_pointers } => {
                let array = input(address);
                let stride = if are_pointers { size_of::<u64>() as u64 } else { INSTANCE_BYTES };
                self.fetch_input(command, array, stride as u32, offsets(array, range.count.into(), stride));
                for offset in offsets(array, range.count.into(), stride) {
                    let instance =
                        if are_pointers { rest_from(array.read(offset as usize)) } else { array.from(offset) };
                    let reference = offset_of!(vk::AccelerationStructureInstanceKHR, acceleration_structure_reference);
                    let structure = rest_from(instance.read(reference));
                    self.touch_start(command, Operation::read(BUILD, STRUCTURE_READ), "an instance", structure);
                }
            }
        }
    }

    fn fetch_triangles(&mut self, command: &Watched, triangles: Triangles, range: BuildRange) {
        let Triangles { format: Some(format), stride, index_bytes, .. } = triangles else { return };
        let corners = 3 * u64::from(range.count);
        let vertices = rest_from(triangles.vertices).from(u64::from(range.first_vertex).saturating_mul(stride));
        if index_bytes == 0 {
            let vertices = vertices.from(range.offset.into());
            self.fetch_input(command, vertices, format.bytes, offsets(vertices, corners, stride));
        } else {
            let indices = rest_from(triangles.indices).from(range.offset.into());
            let places = offsets(indices, corners, index_bytes.into());
            self.fetch_input(command, indices, index_bytes, places.clone());
            let index_at = |place: u64| super::fetches::index_at(indices, index_bytes, place);
            self.fetch_input(
                command,
                vertices,
                format.bytes,
                places.map(|place| stride.saturating_mul(index_at(place).into())),
            );
        }
        let transform = rest_from(triangles.transform).from(range.transform_offset.into());
        let bytes = size_of::<vk::TransformMatrixKHR>() as u32;
        self.fetch_input(command, transform, bytes, offsets(transform, range.count.min(1).into(), 0));
    }

    fn copy_structure(&mut self, transfer: Transfer) {
        let (name, source, read, destination, write) = match transfer {
            Transfer::Copy { source, destination } => {
                ("vkCmdCopyAccelerationStructureKHR", source, STRUCTURE_READ, destination, STRUCTURE_WRITE)
            }
            Transfer::Serialize { source, data, .. } => (
                "vkCmdCopyAccelerationStructureToMemoryKHR",
                source,
                STRUCTURE_READ,
                rest_from(data),
                Accesses::TRANSFER_WRITE,
            ),
            Transfer::Deserialize { data, destination, .. } => (
                "vkCmdCopyMemoryToAccelerationStructureKHR",
                rest_from(data),
                Accesses::TRANSFER_READ,
                destination,
                STRUCTURE_WRITE,
            ),
        };
        let command = self.command(name);
        self.touch_start(&command, Operation::read(COPY, read), "the copy", source);
        self.touch_start(&command, Operation::write(COPY, write), "the copy", destination);
    }

    /// Of the shader binding table, only the record of the ray generation shader is sure to be read.
    fn trace_rays(&mut self, source: Source, renderer: &mut Renderer) -> Verdict {
        let (name, table, size) = match source {
            Source::Given(launch) => ("vkCmdTraceRaysKHR", launch.generation_address, Span::default()),
            Source::IndirectSize(launch, size) => {
                ("vkCmdTraceRaysIndirectKHR", launch.generation_address, rest_from(size))
            }
            Source::Indirect(address) => {
                let launch = rest_from(address);
                ("vkCmdTraceRaysIndirect2KHR", launch.read(0), launch.from(offset_of!(Launch, size) as u64))
            }
        };
        let command = self.launch(name, renderer);
        let operation = Operation::read(Stages::RAY_TRACING_SHADER_KHR, Accesses::SHADER_BINDING_TABLE_READ_KHR);
        self.touch_start(&command, operation, "the table fetch", rest_from(table));
        self.fetch_counts(&command, size, 3, 3)
    }
}

/// Of the elements of an array, as far as they start inside it.
fn offsets(array: Span, count: u64, stride: u64) -> impl Iterator<Item = u64> + Clone {
    let count = if stride == 0 { count.min(1) } else { count.min((array.len() as u64).div_ceil(stride)) };
    (0..count).map(move |element| element * stride)
}
