//! The acceleration structure of the demo's mesh, for `--rays`.

use super::mesh::{Mesh, Vertex};
use super::resources::Resources;
use crate::gpu::{Buffer, Gpu};
use anyhow::Result;
use ash::{khr, vk};
use vk::{AccelerationStructureTypeKHR as Level, BufferUsageFlags as Holds};

/// No device asks more of a scratch address.
const SCRATCH_ALIGNMENT: u64 = 256;

fn input(gpu: &Gpu, buffer: &Buffer) -> vk::DeviceOrHostAddressConstKHR {
    vk::DeviceOrHostAddressConstKHR { device_address: buffer.address(gpu) }
}

/// A top-level structure with one instance of the whole mesh.
pub fn build(gpu: &Gpu, mesh: &Mesh, resources: &Resources) -> Result<vk::AccelerationStructureKHR> {
    let commands = khr::acceleration_structure::Device::new(gpu.instance, &gpu.device);
    let geometry = vk::AccelerationStructureGeometryKHR::default().flags(vk::GeometryFlagsKHR::OPAQUE);
    let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
        .vertex_format(vk::Format::R32G32B32_SFLOAT)
        .vertex_data(input(gpu, &resources.vertices))
        .vertex_stride(size_of::<Vertex>() as u64)
        .max_vertex(mesh.vertices.len() as u32 - 1)
        .index_type(vk::IndexType::UINT32)
        .index_data(input(gpu, &resources.indices));
    let data = vk::AccelerationStructureGeometryDataKHR { triangles };
    let triangles = geometry.geometry_type(vk::GeometryTypeKHR::TRIANGLES).geometry(data);
    let bottom = build_level(gpu, &commands, Level::BOTTOM_LEVEL, triangles, mesh.indices.len() as u32 / 3)?;

    let info = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(bottom);
    // SAFETY: the structure is this device's.
    let address = unsafe { commands.get_acceleration_structure_device_address(&info) };
    let transform = glam::Mat4::IDENTITY.to_cols_array();
    let seen_by_every_ray = [0xff00_0000u32, 0];
    // A `VkAccelerationStructureInstanceKHR`.
    let instance =
        [bytemuck::cast_slice(&transform[..12]), bytemuck::bytes_of(&seen_by_every_ray), &address.to_ne_bytes()]
            .concat();
    let usage = Holds::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR | Holds::SHADER_DEVICE_ADDRESS;
    let instance = Buffer::new(gpu, usage, &instance)?;
    let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(input(gpu, &instance));
    let data = vk::AccelerationStructureGeometryDataKHR { instances };
    build_level(
        gpu,
        &commands,
        Level::TOP_LEVEL,
        geometry.geometry_type(vk::GeometryTypeKHR::INSTANCES).geometry(data),
        1,
    )
}

fn build_level(
    gpu: &Gpu,
    commands: &khr::acceleration_structure::Device,
    level: Level,
    geometry: vk::AccelerationStructureGeometryKHR,
    count: u32,
) -> Result<vk::AccelerationStructureKHR> {
    let geometries = [geometry];
    let build = vk::AccelerationStructureBuildGeometryInfoKHR::default()
        .ty(level)
        .flags(vk::BuildAccelerationStructureFlagsKHR::PREFER_FAST_TRACE)
        .geometries(&geometries);
    let mut sizes = vk::AccelerationStructureBuildSizesInfoKHR::default();
    let on_device = vk::AccelerationStructureBuildTypeKHR::DEVICE;
    // SAFETY: there is a count for the one geometry.
    unsafe { commands.get_acceleration_structure_build_sizes(on_device, &build, &[count], &mut sizes) };
    let room =
        |usage: Holds, size: u64| Buffer::new(gpu, usage | Holds::SHADER_DEVICE_ADDRESS, &vec![0; size as usize]);
    let storage = room(Holds::ACCELERATION_STRUCTURE_STORAGE_KHR, sizes.acceleration_structure_size)?;
    let scratch = room(Holds::STORAGE_BUFFER, sizes.build_scratch_size + SCRATCH_ALIGNMENT)?;
    let scratch =
        vk::DeviceOrHostAddressKHR { device_address: scratch.address(gpu).next_multiple_of(SCRATCH_ALIGNMENT) };

    let info = vk::AccelerationStructureCreateInfoKHR::default().ty(level).buffer(storage.handle);
    // SAFETY: the buffer has this use and size.
    let structure =
        unsafe { commands.create_acceleration_structure(&info.size(sizes.acceleration_structure_size), None)? };
    let owner = commands.clone();
    // SAFETY: destructors run once, on an idle device.
    gpu.defer(move |_| unsafe { owner.destroy_acceleration_structure(structure, None) });

    let builds = [build.dst_acceleration_structure(structure).scratch_data(scratch)];
    let range = [vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count)];
    let built = vk::MemoryBarrier::default()
        .src_access_mask(vk::AccessFlags::ACCELERATION_STRUCTURE_WRITE_KHR)
        .dst_access_mask(vk::AccessFlags::ACCELERATION_STRUCTURE_READ_KHR);
    let all = vk::PipelineStageFlags::ALL_COMMANDS;
    // SAFETY: the buffer is recording, and the structure and the scratch memory have the sizes that the device asked for.
    gpu.submit(|buffer| unsafe {
        commands.cmd_build_acceleration_structures(buffer, &builds, &[&range]);
        gpu.device.cmd_pipeline_barrier(buffer, all, all, Default::default(), &[built], &[], &[]);
    })?;
    Ok(structure)
}
