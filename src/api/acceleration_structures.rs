//! Acceleration structures: the objects, and their builds, copies and queries on the device and on the host.

use super::deferred_operations::done_at_once;
use super::prelude::*;
use crate::bvh::Content;
use crate::format::Format;
use crate::object::command::RayCommand;
use crate::ray::Addresses;
use crate::ray::build::{self, Build, BuildRange, Geometry, Ranges, Shapes, Triangles};
use crate::ray::copy::{self, Transfer};
use crate::resource::Span;
use crate::resource::acceleration::AccelerationStructure;
use vk::Handle as _;

type BuildInfo<'a> = vk::AccelerationStructureBuildGeometryInfoKHR<'a>;
type RangeInfo = vk::AccelerationStructureBuildRangeInfoKHR;

/// None for a null handle.
pub unsafe fn structure_span(handle: vk::AccelerationStructureKHR) -> Span {
    let span = |structure: &AccelerationStructure| structure.span(handle.as_raw(), || structure.buffer.get().span());
    handle.optional().map(span).unwrap_or_default()
}

pub unsafe fn create_acceleration_structure(
    _: vk::Device,
    info: &vk::AccelerationStructureCreateInfoKHR,
    allocator: Allocator,
    out: &mut vk::AccelerationStructureKHR,
) -> Result {
    create(allocator, out, AccelerationStructure::new(info.buffer, info.offset, info.size))?;
    // From now on, serialized data may refer to it.
    structure_span(*out);
    Ok(())
}

pub unsafe fn get_device_address(_: vk::Device, info: &vk::AccelerationStructureDeviceAddressInfoKHR) -> u64 {
    structure_span(info.acceleration_structure).address()
}

unsafe fn geometries<'a>(info: &BuildInfo<'a>) -> Vec<&'a vk::AccelerationStructureGeometryKHR<'a>> {
    if info.p_geometries.is_null() {
        slice(info.pp_geometries, info.geometry_count).iter().map(|&geometry| &*geometry).collect()
    } else {
        slice(info.p_geometries, info.geometry_count).iter().collect()
    }
}

unsafe fn content(info: &BuildInfo) -> Content {
    match geometries(info).first().map(|geometry| geometry.geometry_type) {
        _ if info.ty == vk::AccelerationStructureTypeKHR::TOP_LEVEL => Content::Instances,
        Some(vk::GeometryTypeKHR::INSTANCES) => Content::Instances,
        Some(vk::GeometryTypeKHR::AABBS) => Content::Boxes,
        _ => Content::Triangles,
    }
}

pub unsafe fn get_build_sizes(
    _: vk::Device,
    _: vk::AccelerationStructureBuildTypeKHR,
    info: &BuildInfo,
    counts: *const u32,
    out: &mut vk::AccelerationStructureBuildSizesInfoKHR,
) {
    let count = slice(counts, info.geometry_count).iter().map(|&count| u64::from(count)).sum();
    out.acceleration_structure_size = build::structure_bytes(content(info), count);
    out.build_scratch_size = build::scratch_bytes(count);
    out.update_scratch_size = build::LEAST_SCRATCH_BYTES;
}

/// An address of the host is read as the 64 bits that it shares with one of the device.
unsafe fn triangles(data: &vk::AccelerationStructureGeometryTrianglesDataKHR) -> Triangles {
    Triangles {
        vertices: data.vertex_data.device_address,
        stride: data.vertex_stride,
        max_vertex: data.max_vertex,
        format: Format::get(data.vertex_format).filter(|format| format.holds_ray_vertices()),
        indices: data.index_data.device_address,
        index_bytes: match data.index_type {
            vk::IndexType::UINT16 => 2,
            vk::IndexType::UINT32 => 4,
            _ => 0,
        },
        transform: data.transform_data.device_address,
    }
}

unsafe fn geometry(info: &vk::AccelerationStructureGeometryKHR) -> Geometry {
    let data = &info.geometry;
    let shapes = match info.geometry_type {
        vk::GeometryTypeKHR::AABBS => {
            Shapes::Boxes { address: data.aabbs.data.device_address, stride: data.aabbs.stride }
        }
        vk::GeometryTypeKHR::INSTANCES => Shapes::Instances {
            address: data.instances.data.device_address,
            are_pointers: data.instances.array_of_pointers != vk::FALSE,
        },
        _ => Shapes::Triangles(triangles(&data.triangles)),
    };
    Geometry { shapes, is_opaque: info.flags.contains(vk::GeometryFlagsKHR::OPAQUE) }
}

unsafe fn described_build(info: &BuildInfo, ranges: Ranges, addresses: Addresses) -> Build {
    let is_update = info.mode == vk::BuildAccelerationStructureModeKHR::UPDATE;
    Build {
        content: content(info),
        geometries: geometries(info).into_iter().map(|info| geometry(info)).collect(),
        ranges,
        prefers_fast_build: info.flags.contains(vk::BuildAccelerationStructureFlagsKHR::PREFER_FAST_BUILD),
        source: is_update.then(|| structure_span(info.src_acceleration_structure)),
        destination: structure_span(info.dst_acceleration_structure),
        scratch: info.scratch_data.device_address,
        addresses,
    }
}

unsafe fn direct_builds(
    count: u32,
    infos: *const BuildInfo,
    ranges: *const *const RangeInfo,
    addresses: Addresses,
) -> Box<[Build]> {
    let build = |(info, ranges): (&BuildInfo, &*const RangeInfo)| {
        let ranges = slice(ranges.cast::<BuildRange>(), info.geometry_count).to_vec();
        described_build(info, Ranges::Given(ranges), addresses)
    };
    slice(infos, count).iter().zip(slice(ranges, count)).map(build).collect()
}

unsafe fn record(buffer: vk::CommandBuffer, command: RayCommand) {
    buffer.get_mut().push(Command::Ray(Box::new(command)));
}

pub unsafe fn cmd_build(
    buffer: vk::CommandBuffer,
    count: u32,
    infos: *const BuildInfo,
    ranges: *const *const RangeInfo,
) {
    record(buffer, RayCommand::Build(direct_builds(count, infos, ranges, Addresses::of_device())));
}

pub unsafe fn cmd_build_indirect(
    buffer: vk::CommandBuffer,
    count: u32,
    infos: *const BuildInfo,
    addresses: *const u64,
    strides: *const u32,
    _max_counts: *const *const u32,
) {
    let sources = slice(addresses, count).iter().zip(slice(strides, count));
    let build = |(info, (&address, &stride))| {
        described_build(info, Ranges::Indirect { address, stride }, Addresses::of_device())
    };
    record(buffer, RayCommand::Build(slice(infos, count).iter().zip(sources).map(build).collect()));
}

pub unsafe fn build_on_host(
    device: vk::Device,
    operation: vk::DeferredOperationKHR,
    count: u32,
    infos: *const BuildInfo,
    ranges: *const *const RangeInfo,
) -> Result {
    let builds = direct_builds(count, infos, ranges, Addresses::of_host());
    crate::os::cpu::in_default_float_mode(|| build::run(&builds, &device.get().engine.pool));
    done_at_once(operation, Ok(()))
}

unsafe fn plain_copy(info: &vk::CopyAccelerationStructureInfoKHR) -> Transfer {
    Transfer::Copy { source: structure_span(info.src), destination: structure_span(info.dst) }
}

unsafe fn serialization(info: &vk::CopyAccelerationStructureToMemoryInfoKHR, addresses: Addresses) -> Transfer {
    Transfer::Serialize { source: structure_span(info.src), data: info.dst.device_address, addresses }
}

unsafe fn deserialization(info: &vk::CopyMemoryToAccelerationStructureInfoKHR, addresses: Addresses) -> Transfer {
    Transfer::Deserialize { data: info.src.device_address, destination: structure_span(info.dst), addresses }
}

pub unsafe fn cmd_copy(buffer: vk::CommandBuffer, info: &vk::CopyAccelerationStructureInfoKHR) {
    record(buffer, RayCommand::Transfer(plain_copy(info)));
}

pub unsafe fn cmd_serialize(buffer: vk::CommandBuffer, info: &vk::CopyAccelerationStructureToMemoryInfoKHR) {
    record(buffer, RayCommand::Transfer(serialization(info, Addresses::of_device())));
}

pub unsafe fn cmd_deserialize(buffer: vk::CommandBuffer, info: &vk::CopyMemoryToAccelerationStructureInfoKHR) {
    record(buffer, RayCommand::Transfer(deserialization(info, Addresses::of_device())));
}

unsafe fn transfer_on_host(operation: vk::DeferredOperationKHR, transfer: Transfer) -> Result {
    transfer.run();
    done_at_once(operation, Ok(()))
}

pub unsafe fn copy_on_host(
    _: vk::Device,
    operation: vk::DeferredOperationKHR,
    info: &vk::CopyAccelerationStructureInfoKHR,
) -> Result {
    transfer_on_host(operation, plain_copy(info))
}

pub unsafe fn serialize_on_host(
    _: vk::Device,
    operation: vk::DeferredOperationKHR,
    info: &vk::CopyAccelerationStructureToMemoryInfoKHR,
) -> Result {
    transfer_on_host(operation, serialization(info, Addresses::of_host()))
}

pub unsafe fn deserialize_on_host(
    _: vk::Device,
    operation: vk::DeferredOperationKHR,
    info: &vk::CopyMemoryToAccelerationStructureInfoKHR,
) -> Result {
    transfer_on_host(operation, deserialization(info, Addresses::of_host()))
}

pub unsafe fn get_compatibility(
    _: vk::Device,
    info: &vk::AccelerationStructureVersionInfoKHR,
    out: &mut vk::AccelerationStructureCompatibilityKHR,
) {
    *out = if info.p_version_data.cast::<copy::Version>().read() == copy::VERSION {
        vk::AccelerationStructureCompatibilityKHR::COMPATIBLE
    } else {
        vk::AccelerationStructureCompatibilityKHR::INCOMPATIBLE
    };
}

pub unsafe fn cmd_write_properties(
    buffer: vk::CommandBuffer,
    count: u32,
    structures: *const vk::AccelerationStructureKHR,
    kind: vk::QueryType,
    pool: vk::QueryPool,
    first: u32,
) {
    for (query, &handle) in (first..).zip(slice(structures, count)) {
        record(
            buffer,
            RayCommand::WriteProperty { structure: structure_span(handle), kind, pool: pool.get().clone(), query },
        );
    }
}

pub unsafe fn write_properties_on_host(
    _: vk::Device,
    count: u32,
    structures: *const vk::AccelerationStructureKHR,
    kind: vk::QueryType,
    size: usize,
    data: *mut c_void,
    stride: usize,
) -> Result {
    for (number, &handle) in slice(structures, count).iter().enumerate() {
        host_span(data, size).write(number * stride, copy::property(structure_span(handle), kind));
    }
    Ok(())
}
