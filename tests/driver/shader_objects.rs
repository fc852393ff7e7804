//! Shader objects, with descriptor buffers and push descriptors.

use crate::harness::*;
use ash::{ext, khr, prelude::VkResult};
use vk::DescriptorType as Type;

const SCALE: &str = "
    layout(local_size_x = 64) in;
    layout(constant_id = 0) const uint FACTOR = 1;
    layout(binding = 0) buffer Data { uint data[]; };
    layout(binding = 1) uniform usampler2D addend;
    void main() { uint i = gl_GlobalInvocationID.x; data[i] = data[i] * FACTOR + textureLod(addend, vec2(0.5), 0).r; }";
const SHAPE: [(Type, u32); 2] = [(Type::STORAGE_BUFFER, 1), (Type::COMBINED_IMAGE_SAMPLER, 1)];

fn api(gpu: &Gpu) -> ext::shader_object::Device {
    ext::shader_object::Device::new(&gpu.instance, gpu)
}

fn create(gpu: &Gpu, infos: &[vk::ShaderCreateInfoEXT]) -> VkResult<Vec<vk::ShaderEXT>> {
    let api = api(gpu);
    let shaders = vulkan!(api.create_shaders(infos, None)).map_err(|(_, error)| error)?;
    let owned = shaders.clone();
    gpu.defer(move |_| owned.into_iter().for_each(|shader| vulkan!(api.destroy_shader(shader, None))));
    Ok(shaders)
}

/// A compute shader that asks for full subgroups, from SPIR-V and a factor, or from a binary.
fn compute(gpu: &Gpu, layout: Layout, code: &[u8], factor: Option<u32>) -> VkResult<vk::ShaderEXT> {
    let (sets, data) = ([layout.set], bytes(factor.as_slice()));
    let entries = [vk::SpecializationMapEntry::default().size(4)];
    let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
    // A binary has to be aligned to 16 bytes.
    let aligned: Vec<u128> = bytemuck::pod_collect_to_vec(code);
    let info = vk::ShaderCreateInfoEXT::default()
        .flags(vk::ShaderCreateFlagsEXT::REQUIRE_FULL_SUBGROUPS)
        .stage(COMPUTE)
        .code(&bytemuck::cast_slice(&aligned)[..code.len()])
        .name(c"main")
        .set_layouts(&sets)
        .push_constant_ranges(&[PUSH_CONSTANTS]);
    let info = match factor {
        Some(_) => info.code_type(vk::ShaderCodeTypeEXT::SPIRV).specialization_info(&constants),
        None => info.code_type(vk::ShaderCodeTypeEXT::BINARY),
    };
    Ok(create(gpu, &[info])?[0])
}

fn binary(gpu: &Gpu, shader: vk::ShaderEXT) -> Vec<u8> {
    vulkan!(api(gpu).get_shader_binary_data(shader)).unwrap()
}

fn layout(gpu: &Gpu, flags: vk::DescriptorSetLayoutCreateFlags) -> Layout {
    gpu.layout_with(&SHAPE, vk::DescriptorSetLayoutCreateInfo::default().flags(flags))
}

fn addend(gpu: &Gpu, value: u32) -> Image {
    gpu.texture(image_2d(vk::Format::R32_UINT, 1, 1), &[value])
}

#[test]
fn a_shader_and_its_binary_both_run_with_a_descriptor_buffer() {
    let gpu = Gpu::new();
    let descriptors = ext::descriptor_buffer::Device::new(&gpu.instance, &gpu);
    let sizes = gpu.properties_of::<vk::PhysicalDeviceDescriptorBufferPropertiesEXT>();
    let layout = layout(&gpu, vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT);
    let data = gpu.buffer(&(0..128u32).collect::<Vec<_>>());

    let start = sizes.descriptor_buffer_offset_alignment;
    let mut table = vec![0xa5u8; (start + vulkan!(descriptors.get_descriptor_set_layout_size(layout.set))) as usize];
    let mut describe = |binding: u32, data, size| {
        let at = start + vulkan!(descriptors.get_descriptor_set_layout_binding_offset(layout.set, binding));
        let info = vk::DescriptorGetInfoEXT::default().ty(SHAPE[binding as usize].0).data(data);
        vulkan!(descriptors.get_descriptor(&info, &mut table[at as usize..][..size]));
    };
    let range = vk::DescriptorAddressInfoEXT::default().address(data.address).range(data.size());
    describe(0, vk::DescriptorDataEXT { p_storage_buffer: &range }, sizes.storage_buffer_descriptor_size);
    let sampler = gpu.sampler(nearest());
    let image = vk::DescriptorImageInfo { sampler, image_view: addend(&gpu, 7).view, image_layout: GENERAL };
    let size = sizes.combined_image_sampler_descriptor_size;
    describe(1, vk::DescriptorDataEXT { p_combined_image_sampler: &image }, size);
    let usage =
        vk::BufferUsageFlags::RESOURCE_DESCRIPTOR_BUFFER_EXT | vk::BufferUsageFlags::SAMPLER_DESCRIPTOR_BUFFER_EXT;
    let table =
        vk::DescriptorBufferBindingInfoEXT::default().address(gpu.buffer_for(usage, &table).address).usage(usage);

    let triple = |shader| {
        gpu.run(|commands| {
            let (handle, point) = (commands.handle, vk::PipelineBindPoint::COMPUTE);
            vulkan!(api(&gpu).cmd_bind_shaders(handle, &[COMPUTE], &[shader]));
            vulkan!(descriptors.cmd_bind_descriptor_buffers(handle, &[table]));
            vulkan!(descriptors.cmd_set_descriptor_buffer_offsets(handle, point, layout.pipeline, 0, &[0], &[start]));
            vulkan!(gpu.cmd_dispatch(handle, 2, 1, 1));
        })
    };
    let saved = gpu.scope(|| {
        let shader = compute(&gpu, layout, &bytes(&spirv(COMPUTE, SCALE)), Some(3)).unwrap();
        let saved = binary(&gpu, shader);
        triple(shader);
        assert!(saved == binary(&gpu, shader), "running a shader changed its binary");
        saved
    });
    assert!(data.read().into_iter().eq((0..128).map(|x| 3 * x + 7)));
    let restored = compute(&gpu, layout, &saved, None).unwrap();
    triple(restored);
    assert!(data.read().into_iter().eq((0..128).map(|x| 9 * x + 28)));
    assert!(saved == binary(&gpu, restored), "the binary does not round-trip");
}

#[test]
fn pushed_descriptors_change_between_dispatches() {
    let gpu = Gpu::new();
    let pusher = khr::push_descriptor::Device::new(&gpu.instance, &gpu);
    let layout = layout(&gpu, vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
    let shader = compute(&gpu, layout, &bytes(&spirv(COMPUTE, SCALE)), Some(10)).unwrap();
    let (data, sampler, addends) = (gpu.buffer(&[1u32; 64]), gpu.sampler(nearest()), [2, 3].map(|n| addend(&gpu, n)));
    gpu.run(|commands| {
        let push = |number, binding: Binding| {
            let (point, write) = (vk::PipelineBindPoint::COMPUTE, binding.write(vk::DescriptorSet::null(), number));
            vulkan!(pusher.cmd_push_descriptor_set(commands.handle, point, layout.pipeline, 0, &[write]));
        };
        vulkan!(api(&gpu).cmd_bind_shaders(commands.handle, &[COMPUTE], &[shader]));
        push(0, data.storage());
        for addend in addends {
            push(1, addend.sampled(sampler));
            vulkan!(gpu.cmd_dispatch(commands.handle, 1, 1, 1));
            commands.barrier();
        }
    });
    assert_eq!(data.read(), [123; 64]);
}

#[test]
fn a_damaged_binary_is_incompatible() {
    let process = child(|_| {
        let gpu = Gpu::unvalidated();
        let layout = gpu.layout(&SHAPE);
        let good = binary(&gpu, compute(&gpu, layout, &bytes(&spirv(COMPUTE, SCALE)), Some(3)).unwrap());
        for at in (0..good.len()).step_by(7) {
            let mut altered = good.clone();
            altered[at] ^= 0x10;
            for damaged in [&altered, &good[..at.max(1)]] {
                let result = compute(&gpu, layout, damaged, None);
                assert_eq!(result, Err(vk::Result::INCOMPATIBLE_SHADER_BINARY_EXT), "damage at byte {at}");
            }
        }
        vec![]
    });
    process.run("");
}

/// Sets all the state that a pipeline would have held.
fn set_state(commands: &Commands, target: &Target) {
    let (api, handle) = (api(commands.gpu), commands.handle);
    let binding = vk::VertexInputBindingDescription2EXT::default().stride(size_of::<Vertex>() as u32).divisor(1);
    let attribute =
        |at| vk::VertexInputAttributeDescription2EXT::default().location(at).format(RGBA32F).offset(16 * at);
    vulkan!({
        api.cmd_set_vertex_input(handle, &[binding], &[attribute(0), attribute(1)]);
        api.cmd_set_primitive_topology(handle, vk::PrimitiveTopology::TRIANGLE_LIST);
        api.cmd_set_primitive_restart_enable(handle, false);
        api.cmd_set_viewport_with_count(handle, &[target.viewport()]);
        api.cmd_set_scissor_with_count(handle, &[target.area()]);
        api.cmd_set_rasterizer_discard_enable(handle, false);
        api.cmd_set_polygon_mode(handle, vk::PolygonMode::FILL);
        api.cmd_set_cull_mode(handle, vk::CullModeFlags::NONE);
        api.cmd_set_front_face(handle, vk::FrontFace::CLOCKWISE);
        api.cmd_set_rasterization_samples(handle, vk::SampleCountFlags::TYPE_1);
        api.cmd_set_sample_mask(handle, vk::SampleCountFlags::TYPE_1, &[!0]);
        api.cmd_set_alpha_to_coverage_enable(handle, false);
        api.cmd_set_sample_locations_enable(handle, false);
        api.cmd_set_alpha_to_one_enable(handle, false);
        api.cmd_set_depth_clamp_enable(handle, false);
        api.cmd_set_depth_bias_enable(handle, false);
        api.cmd_set_depth_test_enable(handle, false);
        api.cmd_set_depth_write_enable(handle, false);
        api.cmd_set_depth_bounds_test_enable(handle, false);
        api.cmd_set_stencil_test_enable(handle, false);
        api.cmd_set_logic_op_enable(handle, false);
        api.cmd_set_color_blend_enable(handle, 0, &[vk::FALSE]);
        api.cmd_set_color_write_mask(handle, 0, &[vk::ColorComponentFlags::RGBA]);
    });
}

#[test]
fn linked_and_unlinked_graphics_shaders_draw_with_dynamic_state() {
    let gpu = Gpu::new();
    let (api, target) = (api(&gpu), gpu.target());
    let (vertex, fragment) = (spirv(VERTEX, PASS_VERTEX), spirv(FRAGMENT, PASS_COLOR));
    for flags in [vk::ShaderCreateFlagsEXT::empty(), vk::ShaderCreateFlagsEXT::LINK_STAGE] {
        let info =
            vk::ShaderCreateInfoEXT::default().flags(flags).code_type(vk::ShaderCodeTypeEXT::SPIRV).name(c"main");
        let infos = [
            info.stage(VERTEX).next_stage(FRAGMENT).code(bytemuck::cast_slice(&vertex)),
            info.stage(FRAGMENT).code(bytemuck::cast_slice(&fragment)),
        ];
        let shaders = [create(&gpu, &infos).unwrap(), vec![vk::ShaderEXT::null(); 3]].concat();
        target.render(&gpu, |commands| {
            use vk::ShaderStageFlags as Stage;
            let stages =
                [VERTEX, FRAGMENT, Stage::TESSELLATION_CONTROL, Stage::TESSELLATION_EVALUATION, Stage::GEOMETRY];
            vulkan!(api.cmd_bind_shaders(commands.handle, &stages, &shaders));
            vulkan!(api.cmd_bind_shaders(commands.handle, &[TASK, MESH], &[vk::ShaderEXT::null(); 2]));
            set_state(commands, &target);
            commands.bind_vertices(&[everywhere(RED), rectangle([4, 4, 9, 20], 0.0, GREEN)].concat());
            vulkan!(gpu.cmd_draw(commands.handle, 6, 1, 0, 0));
            vulkan!(api.cmd_set_color_write_mask(commands.handle, 0, &[vk::ColorComponentFlags::G]));
            vulkan!(gpu.cmd_draw(commands.handle, 6, 1, 6, 0));
        });
        gpu.read(&target.colors[0]).expect(|x, y| if inside([4, 4, 9, 20], x, y) { [255, 255, 0, 255] } else { RED });
    }
}
