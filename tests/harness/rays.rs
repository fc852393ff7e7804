//! Acceleration structures and ray tracing pipelines.

use super::{Binding, Buffer, Commands, Gpu, Layout, Pipeline, Set, spirv, vulkan};
use ash::{khr, vk};

pub const RAY_GENERATION: vk::ShaderStageFlags = vk::ShaderStageFlags::RAYGEN_KHR;
pub const MISS: vk::ShaderStageFlags = vk::ShaderStageFlags::MISS_KHR;
pub const CLOSEST_HIT: vk::ShaderStageFlags = vk::ShaderStageFlags::CLOSEST_HIT_KHR;
pub const ANY_HIT: vk::ShaderStageFlags = vk::ShaderStageFlags::ANY_HIT_KHR;
pub const INTERSECTION: vk::ShaderStageFlags = vk::ShaderStageFlags::INTERSECTION_KHR;
pub const CALLABLE: vk::ShaderStageFlags = vk::ShaderStageFlags::CALLABLE_KHR;

pub type Point = [f32; 3];
pub type BuildFlags = vk::BuildAccelerationStructureFlagsKHR;

/// Every structure allows these.
const USUAL_FLAGS: BuildFlags = BuildFlags::from_raw(
    BuildFlags::ALLOW_UPDATE.as_raw() | BuildFlags::ALLOW_COMPACTION.as_raw() | BuildFlags::ALLOW_DATA_ACCESS.as_raw(),
);
const HANDLE_BYTES: usize = 32;
/// A record is a handle and eight words of data.
const RECORD_BYTES: usize = 64;

/// One geometry of a build, with its range.
#[derive(Clone, Copy)]
pub struct Shapes {
    pub geometry: vk::AccelerationStructureGeometryKHR<'static>,
    pub range: vk::AccelerationStructureBuildRangeInfoKHR,
}

pub fn device_address(device_address: u64) -> vk::DeviceOrHostAddressConstKHR {
    vk::DeviceOrHostAddressConstKHR { device_address }
}

impl Shapes {
    fn new(kind: vk::GeometryTypeKHR, data: vk::AccelerationStructureGeometryDataKHR<'static>, count: usize) -> Self {
        let geometry = vk::AccelerationStructureGeometryKHR::default().geometry_type(kind).geometry(data);
        let range = vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count as u32);
        Shapes { geometry: geometry.flags(vk::GeometryFlagsKHR::OPAQUE), range }
    }

    pub fn of_triangles(triangles: vk::AccelerationStructureGeometryTrianglesDataKHR<'static>, count: usize) -> Self {
        Self::new(vk::GeometryTypeKHR::TRIANGLES, vk::AccelerationStructureGeometryDataKHR { triangles }, count)
    }

    /// Of `count` instances at an address of the device or the host.
    pub fn of_instances(address: u64, count: usize) -> Self {
        let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(device_address(address));
        Self::new(vk::GeometryTypeKHR::INSTANCES, vk::AccelerationStructureGeometryDataKHR { instances }, count)
    }

    pub fn not_opaque(self) -> Self {
        Shapes { geometry: self.geometry.flags(vk::GeometryFlagsKHR::NO_DUPLICATE_ANY_HIT_INVOCATION), ..self }
    }
}

/// Vertices of three floats without indices, to be changed with the builder methods.
pub fn triangle_data(address: u64, vertices: usize) -> vk::AccelerationStructureGeometryTrianglesDataKHR<'static> {
    vk::AccelerationStructureGeometryTrianglesDataKHR::default()
        .vertex_format(vk::Format::R32G32B32_SFLOAT)
        .vertex_data(device_address(address))
        .vertex_stride(size_of::<Point>() as u64)
        .max_vertex(vertices.saturating_sub(1) as u32)
        .index_type(vk::IndexType::NONE_KHR)
}

/// A `VkAccelerationStructureInstanceKHR`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Placed {
    pub transform: [[f32; 4]; 3],
    custom_index_and_mask: u32,
    record_offset_and_flags: u32,
    pub reference: u64,
}

impl Placed {
    pub fn moved(mut self, offset: Point) -> Self {
        for (row, offset) in self.transform.iter_mut().zip(offset) {
            row[3] += offset;
        }
        self
    }

    pub fn marked(self, custom_index: u32, mask: u8) -> Self {
        Placed { custom_index_and_mask: custom_index | u32::from(mask) << 24, ..self }
    }

    pub fn treated(self, record_offset: u32, flags: vk::GeometryInstanceFlagsKHR) -> Self {
        Placed { record_offset_and_flags: record_offset | flags.as_raw() << 24, ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Structure<'gpu> {
    pub handle: vk::AccelerationStructureKHR,
    pub address: u64,
    pub storage: Buffer<'gpu, u8>,
}

impl Structure<'_> {
    /// An instance of it as it is, which every ray sees.
    pub fn placed(&self) -> Placed {
        let transform = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
        Placed { transform, custom_index_and_mask: 0xff << 24, record_offset_and_flags: 0, reference: self.address }
    }

    pub fn binding(&self) -> Binding {
        Binding::structure(self.handle)
    }
}

/// The arguments of a build, without its structures and its scratch memory.
pub struct BuildPlan {
    geometries: Vec<vk::AccelerationStructureGeometryKHR<'static>>,
    pub ranges: Vec<vk::AccelerationStructureBuildRangeInfoKHR>,
    pub level: vk::AccelerationStructureTypeKHR,
    flags: BuildFlags,
}

impl BuildPlan {
    pub fn new(shapes: &[Shapes], flags: BuildFlags) -> Self {
        let is_top = shapes.iter().any(|shapes| shapes.geometry.geometry_type == vk::GeometryTypeKHR::INSTANCES);
        BuildPlan {
            geometries: shapes.iter().map(|shapes| shapes.geometry).collect(),
            ranges: shapes.iter().map(|shapes| shapes.range).collect(),
            level: match is_top {
                true => vk::AccelerationStructureTypeKHR::TOP_LEVEL,
                false => vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL,
            },
            flags: flags | USUAL_FLAGS,
        }
    }

    pub fn counts(&self) -> Vec<u32> {
        self.ranges.iter().map(|range| range.primitive_count).collect()
    }

    pub fn sizes(&self, gpu: &Gpu) -> vk::AccelerationStructureBuildSizesInfoKHR<'static> {
        let mut sizes = Default::default();
        let kind = vk::AccelerationStructureBuildTypeKHR::HOST_OR_DEVICE;
        let info = self.info(Default::default(), 0);
        vulkan!(gpu.structures().get_acceleration_structure_build_sizes(kind, &info, &self.counts(), &mut sizes));
        sizes
    }

    pub fn info(
        &self,
        target: vk::AccelerationStructureKHR,
        scratch: u64,
    ) -> vk::AccelerationStructureBuildGeometryInfoKHR<'_> {
        vk::AccelerationStructureBuildGeometryInfoKHR::default()
            .ty(self.level)
            .flags(self.flags)
            .geometries(&self.geometries)
            .dst_acceleration_structure(target)
            .scratch_data(vk::DeviceOrHostAddressKHR { device_address: scratch })
    }
}

/// A shader group, as the stage and source of each of its shaders, and the data of its record.
#[derive(Clone, Default)]
pub struct Group {
    pub shaders: Vec<(vk::ShaderStageFlags, Vec<u32>)>,
    pub data: [u32; 8],
    /// More structures for the create info of each stage.
    pub stage_chain: *const std::ffi::c_void,
}

impl Group {
    pub fn new(shaders: &[(vk::ShaderStageFlags, &str)]) -> Self {
        let compile = |&(stage, source): &(_, &str)| (stage, spirv(stage, source));
        Group { shaders: shaders.iter().map(compile).collect(), ..Group::default() }
    }

    pub fn with_data(mut self, data: &[u32]) -> Self {
        self.data[..data.len()].copy_from_slice(data);
        self
    }

    /// Its region of the shader binding table: ray generation, miss, hit or callable.
    fn region(&self) -> usize {
        match self.shaders.first().map(|shader| shader.0) {
            Some(RAY_GENERATION) => 0,
            Some(MISS) => 1,
            Some(CALLABLE) => 3,
            _ => 2,
        }
    }
}

/// A pipeline with a table that has a record for each group, in their order.
#[derive(Clone, Copy)]
pub struct Tracer {
    pub pipeline: Pipeline,
    pub regions: [vk::StridedDeviceAddressRegionKHR; 4],
}

impl Gpu {
    pub fn structures(&self) -> khr::acceleration_structure::Device {
        khr::acceleration_structure::Device::new(&self.instance, self)
    }

    pub fn ray_tracing(&self) -> khr::ray_tracing_pipeline::Device {
        khr::ray_tracing_pipeline::Device::new(&self.instance, self)
    }

    /// The address of a copy of the data, which may be empty.
    fn input<T: bytemuck::Pod>(&self, data: &[T]) -> u64 {
        if data.is_empty() { self.buffer(&[0u8; 64]).address } else { self.buffer(data).address }
    }

    pub fn triangles(&self, triangles: &[[Point; 3]]) -> Shapes {
        Shapes::of_triangles(triangle_data(self.input(triangles), 3 * triangles.len()), triangles.len())
    }

    pub fn boxes(&self, boxes: &[[Point; 2]]) -> Shapes {
        let aabbs = vk::AccelerationStructureGeometryAabbsDataKHR::default()
            .data(device_address(self.input(boxes)))
            .stride(size_of::<[Point; 2]>() as u64);
        Shapes::new(vk::GeometryTypeKHR::AABBS, vk::AccelerationStructureGeometryDataKHR { aabbs }, boxes.len())
    }

    pub fn instances(&self, instances: &[Placed]) -> Shapes {
        Shapes::of_instances(self.input(instances), instances.len())
    }

    pub fn unbuilt(&self, level: vk::AccelerationStructureTypeKHR, size: u64) -> Structure<'_> {
        let storage = self.buffer(&vec![0u8; size as usize]);
        let info = vk::AccelerationStructureCreateInfoKHR::default().buffer(storage.handle).size(size).ty(level);
        let structures = self.structures();
        let handle = vulkan!(structures.create_acceleration_structure(&info, None)).unwrap();
        let info = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(handle);
        let address = vulkan!(structures.get_acceleration_structure_device_address(&info));
        self.defer(move |_| vulkan!(structures.destroy_acceleration_structure(handle, None)));
        Structure { handle, address, storage }
    }

    pub fn scratch_for(&self, plan: &BuildPlan) -> u64 {
        let sizes = plan.sizes(self);
        self.buffer(&vec![0u8; sizes.build_scratch_size.max(sizes.update_scratch_size) as usize]).address
    }

    pub fn build(&self, shapes: &[Shapes]) -> Structure<'_> {
        self.build_plan(&BuildPlan::new(shapes, BuildFlags::PREFER_FAST_TRACE))
    }

    pub fn build_plan(&self, plan: &BuildPlan) -> Structure<'_> {
        let structure = self.unbuilt(plan.level, plan.sizes(self).acceleration_structure_size);
        self.run(|commands| commands.build(plan.info(structure.handle, self.scratch_for(plan)), plan));
        structure
    }

    /// A top-level structure with one plain instance of these shapes.
    pub fn world(&self, shapes: &[Shapes]) -> Structure<'_> {
        self.build(&[self.instances(&[self.build(shapes).placed()])])
    }

    /// `info` has what else the pipeline is made with.
    pub fn ray_pipeline(
        &self,
        layout: Layout,
        groups: &[Group],
        info: vk::RayTracingPipelineCreateInfoKHR,
    ) -> Pipeline {
        let mut stages = Vec::new();
        let mut describe = |group: &Group| {
            let mut number = |wanted: vk::ShaderStageFlags| {
                let Some((stage, code)) = group.shaders.iter().find(|shader| wanted.contains(shader.0)) else {
                    return vk::SHADER_UNUSED_KHR;
                };
                let stage = self.try_stage(*stage, code).unwrap();
                stages.push(vk::PipelineShaderStageCreateInfo { p_next: group.stage_chain, ..stage });
                stages.len() as u32 - 1
            };
            let info = vk::RayTracingShaderGroupCreateInfoKHR::default()
                .general_shader(number(RAY_GENERATION | MISS | CALLABLE))
                .closest_hit_shader(number(CLOSEST_HIT))
                .any_hit_shader(number(ANY_HIT))
                .intersection_shader(number(INTERSECTION));
            info.ty(match (info.general_shader, info.intersection_shader) {
                (vk::SHADER_UNUSED_KHR, vk::SHADER_UNUSED_KHR) => vk::RayTracingShaderGroupTypeKHR::TRIANGLES_HIT_GROUP,
                (vk::SHADER_UNUSED_KHR, _) => vk::RayTracingShaderGroupTypeKHR::PROCEDURAL_HIT_GROUP,
                _ => vk::RayTracingShaderGroupTypeKHR::GENERAL,
            })
        };
        let groups: Vec<_> = groups.iter().map(&mut describe).collect();
        let info = info.stages(&stages).groups(&groups).layout(layout.pipeline);
        let (operation, cache) = Default::default();
        let created = vulkan!(self.ray_tracing().create_ray_tracing_pipelines(operation, cache, &[info], None));
        let handle = self.own(Ok(created.unwrap()[0]), ash::Device::destroy_pipeline);
        Pipeline { handle, bind_point: vk::PipelineBindPoint::RAY_TRACING_KHR, layout }
    }

    pub fn group_handles(&self, pipeline: &Pipeline, count: usize) -> Vec<u8> {
        let tracing = self.ray_tracing();
        vulkan!(tracing.get_ray_tracing_shader_group_handles(pipeline.handle, 0, count as u32, count * HANDLE_BYTES))
            .unwrap()
    }

    pub fn table(&self, pipeline: Pipeline, groups: &[Group]) -> Tracer {
        let handles = self.group_handles(&pipeline, groups.len());
        let regions = std::array::from_fn(|region| {
            let members = groups.iter().zip(handles.chunks(HANDLE_BYTES)).filter(|(group, _)| group.region() == region);
            let records: Vec<u8> =
                members.flat_map(|(group, handle)| [handle, bytemuck::cast_slice(&group.data)].concat()).collect();
            if records.is_empty() {
                return Default::default();
            }
            let (device_address, size) = (self.buffer(&records).address, records.len() as u64);
            vk::StridedDeviceAddressRegionKHR { device_address, stride: RECORD_BYTES as u64, size }
        });
        Tracer { pipeline, regions }
    }

    pub fn tracer(&self, layout: Layout, groups: &[Group], depth: u32) -> Tracer {
        let info = vk::RayTracingPipelineCreateInfoKHR::default().max_pipeline_ray_recursion_depth(depth);
        self.table(self.ray_pipeline(layout, groups, info), groups)
    }
}

impl Commands<'_> {
    pub fn build(&self, info: vk::AccelerationStructureBuildGeometryInfoKHR, plan: &BuildPlan) {
        vulkan!(self.gpu.structures().cmd_build_acceleration_structures(self.handle, &[info], &[&plan.ranges]));
        self.barrier();
    }

    pub fn trace(&self, tracer: &Tracer, set: &Set, [width, height, depth]: [u32; 3]) {
        self.bind(&tracer.pipeline);
        self.bind_set(&tracer.pipeline, set);
        let [generation, miss, hit, callable] = &tracer.regions;
        vulkan!(self.gpu.ray_tracing().cmd_trace_rays(
            self.handle,
            generation,
            miss,
            hit,
            callable,
            width,
            height,
            depth
        ));
        self.barrier();
    }
}
