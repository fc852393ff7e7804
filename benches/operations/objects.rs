//! The creation of objects, each with its destruction.

use crate::bench::*;
use crate::harness::*;
use ash::Device;
use ash::prelude::VkResult;
use vk::DescriptorType as Type;

/// How many statements a shader has.
const STATEMENTS: &[u32] = &[1, 200];

pub const OPERATIONS: &[Operation] = &[
    operation("memory", &[256, 32 << 10, 64 << 20], memory),
    operation("buffer", BYTES, buffer),
    operation("buffer-view", BYTES, buffer_view),
    operation("image", SIDES, image),
    operation("image-view", SIDES, image_view),
    operation("sampler", ONE, |bench, _| time(bench, &linear(), Device::create_sampler, Device::destroy_sampler)),
    operation("fence", ONE, |bench, _| time(bench, &Default::default(), Device::create_fence, Device::destroy_fence)),
    operation("event", ONE, |bench, _| time(bench, &Default::default(), Device::create_event, Device::destroy_event)),
    operation("binary-semaphore", ONE, |bench, _| semaphore(bench, vk::SemaphoreType::BINARY)),
    operation("timeline-semaphore", ONE, |bench, _| semaphore(bench, vk::SemaphoreType::TIMELINE)),
    operation("query-pool", COUNTS, query_pool),
    operation("command-pool", ONE, |bench, _| {
        time(bench, &Default::default(), Device::create_command_pool, Device::destroy_command_pool)
    }),
    operation("command-buffers", COUNTS, command_buffers),
    operation("set-layout", &[1, 64], set_layout),
    operation("pipeline-layout", &[1, 8], pipeline_layout),
    operation("descriptor-pool", COUNTS, descriptor_pool),
    operation("update-template", &[1, 64], update_template),
    operation("render-pass", &[1, 8], |bench, count| {
        with_render_pass(count, |info| time(bench, info, Device::create_render_pass, Device::destroy_render_pass))
    }),
    operation("framebuffer", &[1, 8], framebuffer),
    operation("pipeline-cache", ONE, |bench, _| {
        time(bench, &Default::default(), Device::create_pipeline_cache, Device::destroy_pipeline_cache)
    }),
    operation("shader-module", STATEMENTS, shader_module),
    operation("compute-pipeline", STATEMENTS, compute_pipeline),
    operation("device", ONE, |bench, _| bench.time(|| drop(Gpu::new()))),
];

type Allocator<'a> = Option<&'a vk::AllocationCallbacks<'a>>;

fn time<Info, T>(
    bench: &Bench,
    info: &Info,
    create: unsafe fn(&Device, &Info, Allocator) -> VkResult<T>,
    destroy: unsafe fn(&Device, T, Allocator),
) {
    bench.time(|| vulkan!(destroy(bench, create(bench, info, None).unwrap(), None)));
}

fn memory(bench: &Bench, bytes: u32) {
    let info = vk::MemoryAllocateInfo::default().allocation_size(bytes.into());
    time(bench, &info, Device::allocate_memory, Device::free_memory);
}

fn buffer(bench: &Bench, bytes: u32) {
    let info = vk::BufferCreateInfo::default().size(bytes.into()).usage(vk::BufferUsageFlags::STORAGE_BUFFER);
    let memory = bench.memory(2 * u64::from(bytes));
    bench.time(|| {
        let buffer = vulkan!(bench.create_buffer(&info, None)).unwrap();
        assert!(vulkan!(bench.get_buffer_memory_requirements(buffer)).size >= info.size);
        vulkan!(bench.bind_buffer_memory(buffer, memory, 0)).unwrap();
        vulkan!(bench.destroy_buffer(buffer, None));
    });
}

fn buffer_view(bench: &Bench, bytes: u32) {
    let buffer = bench.buffer(&noise(bytes));
    let info = vk::BufferViewCreateInfo::default().buffer(buffer.handle).format(RGBA8).range(vk::WHOLE_SIZE);
    time(bench, &info, Device::create_buffer_view, Device::destroy_buffer_view);
}

fn with_mipmaps(side: u32) -> vk::ImageCreateInfo<'static> {
    let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
    image_2d(RGBA8, side, side).mip_levels(side.ilog2() + 1).usage(usage)
}

fn image(bench: &Bench, side: u32) {
    let info = with_mipmaps(side);
    let memory = bench.memory(16 << 20);
    bench.time(|| {
        let image = vulkan!(bench.create_image(&info, None)).unwrap();
        assert!(vulkan!(bench.get_image_memory_requirements(image)).size >= u64::from(4 * side * side));
        vulkan!(bench.bind_image_memory(image, memory, 0)).unwrap();
        vulkan!(bench.destroy_image(image, None));
    });
}

fn image_view(bench: &Bench, side: u32) {
    let info = bench.image_without_view(with_mipmaps(side)).view_info();
    time(bench, &info, Device::create_image_view, Device::destroy_image_view);
}

fn semaphore(bench: &Bench, kind: vk::SemaphoreType) {
    let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(kind);
    let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
    time(bench, &info, Device::create_semaphore, Device::destroy_semaphore);
}

fn query_pool(bench: &Bench, count: u32) {
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::OCCLUSION).query_count(count);
    time(bench, &info, Device::create_query_pool, Device::destroy_query_pool);
}

fn command_buffers(bench: &Bench, count: u32) {
    let pool = bench.own(vulkan!(bench.create_command_pool(&Default::default(), None)), Device::destroy_command_pool);
    let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(count);
    bench.time(|| vulkan!(bench.free_command_buffers(pool, &bench.allocate_command_buffers(&info).unwrap())));
}

fn set_layout(bench: &Bench, count: u32) {
    let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(Type::STORAGE_BUFFER).descriptor_count(1);
    let bindings: Vec<_> = (0..count).map(|number| binding.binding(number).stage_flags(COMPUTE)).collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    time(bench, &info, Device::create_descriptor_set_layout, Device::destroy_descriptor_set_layout);
}

fn pipeline_layout(bench: &Bench, count: u32) {
    let sets = vec![bench.layout(&[(Type::STORAGE_BUFFER, 1)]).set; count as usize];
    let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&[PUSH_CONSTANTS]);
    time(bench, &info, Device::create_pipeline_layout, Device::destroy_pipeline_layout);
}

fn descriptor_pool(bench: &Bench, count: u32) {
    let sizes = [vk::DescriptorPoolSize { ty: Type::COMBINED_IMAGE_SAMPLER, descriptor_count: 4 * count }];
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(count).pool_sizes(&sizes);
    time(bench, &info, Device::create_descriptor_pool, Device::destroy_descriptor_pool);
}

fn update_template(bench: &Bench, count: u32) {
    let layout = bench.layout(&vec![(Type::STORAGE_BUFFER, 1); count as usize]);
    let entry = vk::DescriptorUpdateTemplateEntry::default().descriptor_type(Type::STORAGE_BUFFER).descriptor_count(1);
    let entries: Vec<_> = (0..count).map(|number| entry.dst_binding(number)).collect();
    let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_update_entries(&entries);
    let info = info.descriptor_set_layout(layout.set);
    time(bench, &info, Device::create_descriptor_update_template, Device::destroy_descriptor_update_template);
}

/// Describes a pass with `count` colour attachments.
fn with_render_pass<T>(count: u32, body: impl FnOnce(&vk::RenderPassCreateInfo) -> T) -> T {
    let attachment = vk::AttachmentDescription::default().format(RGBA8).samples(vk::SampleCountFlags::TYPE_1);
    let attachments = vec![attachment.initial_layout(GENERAL).final_layout(GENERAL); count as usize];
    let colors: Vec<_> = (0..count).map(|attachment| vk::AttachmentReference { attachment, layout: GENERAL }).collect();
    let subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
    body(&vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses))
}

fn framebuffer(bench: &Bench, count: u32) {
    let pass = with_render_pass(count, |info| vulkan!(bench.create_render_pass(info, None)));
    let pass = bench.own(pass, Device::destroy_render_pass);
    let views: Vec<_> = (0..count).map(|_| bench.target().colors[0].view).collect();
    let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views);
    time(bench, &info.width(SIZE).height(SIZE).layers(1), Device::create_framebuffer, Device::destroy_framebuffer);
}

fn code(statements: u32) -> Vec<u32> {
    let body: String = (0..statements).map(|step| format!("x = x * x + (i ^ {step});")).collect();
    Kernel::new("uint", &(body + "return x;")).spirv(64)
}

fn shader_module(bench: &Bench, statements: u32) {
    let code = code(statements);
    let info = vk::ShaderModuleCreateInfo::default().code(&code);
    time(bench, &info, Device::create_shader_module, Device::destroy_shader_module);
}

fn compute_pipeline(bench: &Bench, statements: u32) {
    let code = code(statements);
    let layout = bench.layout(&[(Type::STORAGE_BUFFER, 1)]);
    bench.time(|| bench.scope(|| _ = bench.try_compute(layout, &code, ComputeOptions::default()).unwrap()));
}
