//! `VK_EXT_descriptor_heap`: each kind of mapping, heaps that shaders index by themselves, and what both cost.

use crate::harness::*;
use crate::newer::{mapping_source::*, *};
use std::ptr::null;
use vk::DescriptorType as Type;

const HEAP_USAGE: vk::BufferUsageFlags = vk::BufferUsageFlags::from_raw(1 << 28);
const HEAP_BYTES: usize = 4096;
const BUFFER_STRIDE: u32 = 16;
const IMAGE_STRIDE: u32 = 32;
const SAMPLER_STRIDE: u32 = 32;
const COLORS: [Rgba; 4] = [RED, GREEN, BLUE, WHITE];
/// In the resource heap, the results are first, and the textures of `COLORS` follow each other from here.
const TEXTURES: u32 = 256;
const RESULTS: &str = "layout(binding = 0) buffer Results { uint results[]; };";

fn heap_gpu(unvalidated: bool) -> Gpu {
    const HEAP_FEATURES: i32 = 1000135009;
    const UNTYPED_POINTER_FEATURES: i32 = 1000387000;
    Gpu::with(Options {
        newer: &[c"VK_EXT_descriptor_heap", c"VK_KHR_shader_untyped_pointers"],
        more_features: &[HEAP_FEATURES, UNTYPED_POINTER_FEATURES],
        unvalidated,
        ..Options::default()
    })
}

/// Both heaps. The sampler heap starts with a nearest and a linear sampler.
struct Heaps<'gpu> {
    gpu: &'gpu Gpu,
    resources: Buffer<'gpu, u8>,
    samplers: Buffer<'gpu, u8>,
    results: Buffer<'gpu, u32>,
}

impl<'gpu> Heaps<'gpu> {
    fn new(gpu: &'gpu Gpu) -> Self {
        let heap = || gpu.buffer_for(HEAP_USAGE, &[0u8; HEAP_BYTES]);
        let heaps = Heaps { gpu, resources: heap(), samplers: heap(), results: gpu.buffer(&[0u32; 64]) };
        heaps.put_buffer(0, Type::STORAGE_BUFFER, &heaps.results);
        for (number, color) in (0..).zip(COLORS) {
            // The second texel is black, which only a linear filter shows.
            let texture = gpu.texture(image_2d(RGBA8, 2, 1), &[color, CLEAR]);
            heaps.put_image(TEXTURES + number * IMAGE_STRIDE, Type::SAMPLED_IMAGE, texture.view_info());
        }
        heaps.put_sampler(0, nearest());
        heaps.put_sampler(SAMPLER_STRIDE, linear());
        heaps
    }

    fn put(heap: &Buffer<u8>, offset: u32, size: u32, write: impl FnOnce(&HostAddressRange)) {
        let mut bytes = heap.read();
        write(&HostAddressRange { address: bytes[offset as usize..].as_mut_ptr().cast(), size: size as usize });
        heap.write(&bytes);
    }

    fn put_resource(&self, offset: u32, size: u32, ty: Type, data: ResourceDescriptorData) {
        let write: PFN_vkWriteResourceDescriptorsEXT = self.gpu.command(c"vkWriteResourceDescriptorsEXT");
        let info = ResourceDescriptorInfo { ty, data, ..cleared() };
        Self::put(&self.resources, offset, size, |out| {
            vulkan!(write(self.gpu.handle(), 1, &info, out)).result().unwrap()
        });
    }

    fn put_buffer<T: bytemuck::Pod>(&self, offset: u32, kind: Type, buffer: &Buffer<T>) {
        let range = DeviceAddressRange { address: buffer.address, size: buffer.size() };
        self.put_resource(offset, BUFFER_STRIDE, kind, ResourceDescriptorData { p_address_range: &range });
    }

    fn put_image(&self, offset: u32, kind: Type, view: vk::ImageViewCreateInfo<'static>) {
        let image = ImageDescriptorInfo { p_view: &view, layout: GENERAL, ..cleared() };
        self.put_resource(offset, IMAGE_STRIDE, kind, ResourceDescriptorData { p_image: &image });
    }

    fn put_sampler(&self, offset: u32, info: vk::SamplerCreateInfo) {
        let write: PFN_vkWriteSamplerDescriptorsEXT = self.gpu.command(c"vkWriteSamplerDescriptorsEXT");
        Self::put(&self.samplers, offset, SAMPLER_STRIDE, |out| {
            vulkan!(write(self.gpu.handle(), 1, &info, out)).result().unwrap()
        });
    }

    fn bind_info(heap: &Buffer<u8>) -> BindHeapInfo {
        BindHeapInfo { heap_range: DeviceAddressRange { address: heap.address, size: heap.size() }, ..cleared() }
    }

    fn bind(&self, commands: &Commands) {
        for (name, heap) in
            [(c"vkCmdBindResourceHeapEXT", &self.resources), (c"vkCmdBindSamplerHeapEXT", &self.samplers)]
        {
            let bind: PFN_vkCmdBindResourceHeapEXT = self.gpu.command(name);
            vulkan!(bind(commands.handle, &Self::bind_info(heap)));
        }
    }

    /// Binding 0 is the results, and `mappings` have the others.
    fn compute(&self, mappings: Vec<DescriptorSetAndBindingMapping>, source: &str) -> Pipeline {
        with_chains(mappings, |chain, stage_chain| {
            let options = ComputeOptions { chain, stage_chain, ..Default::default() };
            self.gpu.try_compute(no_layout(), &spirv(COMPUTE, &format!("{RESULTS} {source}")), options).unwrap()
        })
    }

    /// One workgroup for each push, all in one command buffer.
    fn run(&self, pipeline: &Pipeline, pushes: &[&[u32]]) -> Vec<u32> {
        self.gpu.run(|commands| {
            self.bind(commands);
            commands.bind(pipeline);
            for words in pushes {
                push_data(commands, words);
                vulkan!(self.gpu.cmd_dispatch(commands.handle, 1, 1, 1));
            }
        });
        self.results.read()
    }
}

fn no_layout() -> Layout {
    Layout { set: vk::DescriptorSetLayout::null(), pipeline: vk::PipelineLayout::null() }
}

fn with_chains<T>(
    mut mappings: Vec<DescriptorSetAndBindingMapping>,
    create: impl FnOnce(*const std::ffi::c_void, *const std::ffi::c_void) -> T,
) -> T {
    mappings.push(mapping(0, 1, HEAP_WITH_CONSTANT_OFFSET, at_offset(0, 0, null())));
    let flags = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(PIPELINE_CREATE_DESCRIPTOR_HEAP);
    let mapping_count = mappings.len() as u32;
    let stage = ShaderDescriptorSetAndBindingMappingInfo { mapping_count, p_mappings: mappings.as_ptr(), ..cleared() };
    create(link(&flags), link(&stage))
}

fn mapping(first: u32, count: u32, source: u32, source_data: MappingSourceData) -> DescriptorSetAndBindingMapping {
    let resource_mask = i32::MAX as u32;
    DescriptorSetAndBindingMapping {
        first_binding: first,
        binding_count: count,
        resource_mask,
        source,
        source_data,
        ..cleared()
    }
}

fn at_offset(
    heap_offset: u32,
    heap_array_stride: u32,
    sampler: *const vk::SamplerCreateInfo<'static>,
) -> MappingSourceData {
    let constant_offset = MappingSourceConstantOffset {
        heap_offset,
        heap_array_stride,
        p_embedded_sampler: sampler,
        sampler_heap_offset: 0,
        sampler_heap_array_stride: 0,
    };
    MappingSourceData { constant_offset }
}

/// A combined image and sampler whose two indices share the first word of the push data.
fn by_combined_push_index() -> DescriptorSetAndBindingMapping {
    let push_index = MappingSourcePushIndex {
        heap_offset: TEXTURES,
        push_offset: 0,
        heap_index_stride: IMAGE_STRIDE,
        heap_array_stride: 0,
        p_embedded_sampler: null(),
        use_combined_image_sampler_index: vk::TRUE,
        sampler_heap_offset: 0,
        sampler_push_offset: 0,
        sampler_heap_index_stride: SAMPLER_STRIDE,
        sampler_heap_array_stride: 0,
    };
    mapping(1, 1, HEAP_WITH_PUSH_INDEX, MappingSourceData { push_index })
}

fn push_data(commands: &Commands, words: &[u32]) {
    let push: PFN_vkCmdPushDataEXT = commands.gpu.command(c"vkCmdPushDataEXT");
    let data = HostAddressRange { address: words.as_ptr().cast_mut().cast(), size: size_of_val(words) };
    vulkan!(push(commands.handle, &PushDataInfo { data, ..cleared() }));
}

fn words(address: u64) -> [u32; 2] {
    bytemuck::cast(address)
}

/// What the nearest filter gives a quarter of a texel from the first one's centre.
fn whole(color: Rgba) -> u32 {
    u32::from_le_bytes(color)
}

/// What the linear filter gives there.
fn blended(color: Rgba) -> u32 {
    whole(color.map(|channel| (f32::from(channel) * 0.75).round() as u8))
}

const SAMPLE: &str = "uint sampled(sampler2D image) { return packUnorm4x8(textureLod(image, vec2(0.375, 0.5), 0)); }";

#[test]
fn bindings_and_elements_follow_each_other_from_a_constant_offset() {
    let gpu = heap_gpu(false);
    let heaps = Heaps::new(&gpu);
    let embedded = linear();
    let mappings = vec![
        mapping(1, 2, HEAP_WITH_CONSTANT_OFFSET, at_offset(TEXTURES, IMAGE_STRIDE, null())),
        mapping(7, 1, HEAP_WITH_CONSTANT_OFFSET, at_offset(TEXTURES, 0, &embedded)),
    ];
    let source = format!(
        "layout(local_size_x = 3) in;
        layout(binding = 1) uniform sampler2D first;
        layout(binding = 2) uniform sampler2D others[3];
        layout(binding = 7) uniform sampler2D smooth_first;
        {SAMPLE}
        void main() {{
            uint i = gl_LocalInvocationIndex;
            results[1 + i] = packUnorm4x8(textureLod(others[nonuniformEXT(i)], vec2(0.375, 0.5), 0));
            results[0] = sampled(first);
            results[4] = sampled(smooth_first);
        }}"
    );
    let results = heaps.run(&heaps.compute(mappings, &source), &[&[0]]);
    assert_eq!(results[..5], [whole(RED), whole(GREEN), whole(BLUE), whole(WHITE), blended(RED)]);
}

#[test]
fn a_pushed_index_is_followed_from_draw_to_draw() {
    let gpu = heap_gpu(false);
    let heaps = Heaps::new(&gpu);
    let target = gpu.target();
    let fragment =
        &fragment("layout(binding = 1) uniform sampler2D image;", "result = textureLod(image, vec2(0.375, 0.5), 0);");
    let pipeline = with_chains(vec![by_combined_push_index()], |chain, stage_chain| {
        gpu.graphics(
            &target,
            Graphics { fragment, layout: Some(no_layout()), chain, stage_chain, ..Default::default() },
        )
    });
    target.render(&gpu, |commands| {
        heaps.bind(commands);
        for column in 0..8 {
            push_data(commands, &[column / 2 + ((column % 2) << 20)]);
            commands.draw(&pipeline, &rectangle([column, 0, column + 1, SIZE], 0.5, WHITE));
        }
    });
    gpu.read::<u32>(&target.colors[0]).expect(|x, _| match x {
        8.. => 0,
        _ if x % 2 == 0 => whole(COLORS[x as usize / 2]),
        _ => blended(COLORS[x as usize / 2]),
    });
}

#[test]
fn each_element_has_its_own_index_behind_an_address_that_idle_lanes_do_not_follow() {
    let gpu = heap_gpu(false);
    let heaps = Heaps::new(&gpu);
    let indices = gpu.buffer(&[9u32, 3, 0, 2, 1]);
    let indirect_index_array = MappingSourceIndirectIndexArray {
        heap_offset: TEXTURES,
        push_offset: 0,
        address_offset: 4,
        heap_index_stride: IMAGE_STRIDE,
        p_embedded_sampler: null(),
        use_combined_image_sampler_index: vk::FALSE,
        sampler_heap_offset: 0,
        sampler_push_offset: 0,
        sampler_address_offset: 0,
        sampler_heap_index_stride: 0,
    };
    let mappings = vec![mapping(1, 1, HEAP_WITH_INDIRECT_INDEX_ARRAY, MappingSourceData { indirect_index_array })];
    let source = "layout(local_size_x = 16) in;
        layout(binding = 1) uniform texture2D images[];
        void main() {
            uint i = gl_LocalInvocationIndex, element = i < 4 ? i : i << 24;
            if (i < 4) results[i] = packUnorm4x8(texelFetch(images[nonuniformEXT(element)], ivec2(0), 0));
        }";
    let results = heaps.run(&heaps.compute(mappings, source), &[&words(indices.address)]);
    assert_eq!(results[..5], [whole(WHITE), whole(RED), whole(BLUE), whole(GREEN), 0]);
}

#[test]
fn buffers_need_no_descriptor() {
    let gpu = heap_gpu(false);
    let heaps = Heaps::new(&gpu);
    let numbers = gpu.buffer(&[10u32, 20, 30, 40]);
    let table = gpu.buffer(&[0, numbers.address]);
    let mut bytes = heaps.resources.read();
    bytes[1024 + 64] = 77;
    heaps.resources.write(&bytes);
    let heap_data = MappingSourceHeapData { heap_offset: 1024, push_offset: 16 };
    let indirect_address = MappingSourceIndirectAddress { push_offset: 8, address_offset: 8 };
    let mappings = vec![
        mapping(1, 1, PUSH_ADDRESS, MappingSourceData { offset: 0 }),
        mapping(2, 1, INDIRECT_ADDRESS, MappingSourceData { indirect_address }),
        mapping(3, 1, RESOURCE_HEAP_DATA, MappingSourceData { heap_data }),
        mapping(4, 1, PUSH_DATA, MappingSourceData { offset: 32 }),
    ];
    // The idle lanes' elements lie far outside the buffer, and no size says so.
    let source = "layout(local_size_x = 16) in;
        layout(binding = 1) buffer Pushed { uint pushed[]; };
        layout(binding = 2) uniform Indirect { uvec4 indirect; };
        layout(binding = 3) uniform InHeap { uint in_heap; };
        layout(binding = 4) uniform InPush { uint in_push; };
        void main() {
            uint i = gl_LocalInvocationIndex, element = i < 4 ? i : i << 24;
            if (i < 4) results[i] = pushed[element] + indirect.y + in_heap + in_push;
        }";
    let push = [&words(numbers.address)[..], &words(table.address), &[64, 0, 0, 0, 1000]].concat();
    assert_eq!(heaps.run(&heaps.compute(mappings, source), &[&push])[..4], [1107, 1117, 1127, 1137]);
}

#[test]
fn resources_of_one_binding_are_mapped_by_their_types() {
    let gpu = heap_gpu(false);
    let heaps = Heaps::new(&gpu);
    heaps.put_buffer(16, Type::UNIFORM_BUFFER, &gpu.buffer(&[1u32; 4]));
    heaps.put_buffer(32, Type::STORAGE_BUFFER, &gpu.buffer(&[2u32; 4]));
    heaps.put_buffer(48, Type::STORAGE_BUFFER, &gpu.buffer(&[3u32; 4]));
    let of_type = |resource_mask, offset| DescriptorSetAndBindingMapping {
        resource_mask,
        ..mapping(1, 1, HEAP_WITH_CONSTANT_OFFSET, at_offset(offset, 0, null()))
    };
    let mappings = vec![
        of_type(resource_type::READ_WRITE_STORAGE_BUFFER, 48),
        of_type(resource_type::READ_ONLY_STORAGE_BUFFER, 32),
        of_type(resource_type::UNIFORM_BUFFER, 16),
    ];
    let source = "layout(binding = 1) uniform A { uint a; };
        layout(binding = 1) readonly buffer B { uint b; };
        layout(binding = 1) buffer C { uint c; };
        void main() { results[0] = 100 * a + 10 * b + c; }";
    assert_eq!(heaps.run(&heaps.compute(mappings, source), &[&[0]])[0], 123);
}

const WHOLE_HEAPS: &str = "layout(descriptor_heap) uniform texture2D textures[];
    layout(descriptor_heap) uniform sampler samplers[];
    layout(descriptor_heap) buffer Numbers { uint numbers[]; } buffers[];
    layout(descriptor_heap, r32ui) uniform uimage2D counters[];
    layout(push_constant) uniform Push { uint slot; uint chosen; };
    #define SAMPLED(image, filter) \
        packUnorm4x8(textureLod(sampler2D(textures[image], samplers[filter]), vec2(0.375, 0.5), 0))
";

#[test]
fn a_shader_indexes_the_heaps_by_itself() {
    let gpu = heap_gpu(false);
    let heaps = Heaps::new(&gpu);
    let counter = gpu.texture(image_2d(vk::Format::R32_UINT, 1, 1), &[100u32]);
    heaps.put_image(2 * IMAGE_STRIDE, Type::STORAGE_IMAGE, counter.view_info());
    heaps.put_buffer(BUFFER_STRIDE, Type::STORAGE_BUFFER, &gpu.buffer(&[5u32, 6, 7]));
    let source = format!(
        "layout(local_size_x = 8) in; {WHOLE_HEAPS}
        void main() {{
            uint i = gl_LocalInvocationIndex;
            buffers[0].numbers[i] = SAMPLED(nonuniformEXT(8 + i / 2), nonuniformEXT(i % 2));
            results[8] = buffers[1].numbers[2] + 10 * buffers[1].numbers.length();
            imageAtomicAdd(counters[2], ivec2(0), 1u);
        }}"
    );
    let results = heaps.run(&heaps.compute(vec![], &source), &[&[0, 0]]);
    assert_eq!(results[..8], *COLORS.map(|color| [whole(color), blended(color)]).as_flattened());
    assert_eq!((results[8], gpu.read::<u32>(&counter).at(0, 0)), (37, 108));
}

#[test]
fn sampling_is_inlined_where_the_index_is_constant_or_pushed() {
    let process = child(|index| {
        let gpu = heap_gpu(false);
        let heaps = Heaps::new(&gpu);
        let index = std::str::from_utf8(index).unwrap();
        let source = format!("{WHOLE_HEAPS} void main() {{ results[slot] = SAMPLED({index}, 0); }}");
        bytes(&heaps.run(&heaps.compute(vec![], &source), &[&[0, 0], &[1, 1], &[2, 2], &[3, 3]])[..4])
    });
    // The shared routine that samples is one more.
    for (index, colors, routines) in [("9", [GREEN; 4], 1), ("8 + chosen", COLORS, 1), ("8 + chosen % 4", COLORS, 2)] {
        let outcome = process.run(index);
        assert_eq!((outcome.output.as_slice(), outcome.compiled()), (colors.as_flattened(), routines), "{index}");
    }
}

#[test]
fn the_same_view_gives_the_same_descriptor() {
    let gpu = heap_gpu(false);
    let heaps = Heaps::new(&gpu);
    let image = gpu.image(image_2d(RGBA8, 4, 4).mip_levels(2));
    let mut second_level = image.view_info();
    second_level.subresource_range = second_level.subresource_range.base_mip_level(1).level_count(1);
    for (offset, view) in [(1024, image.view_info()), (1056, second_level), (1088, image.view_info())] {
        heaps.put_image(offset, Type::SAMPLED_IMAGE, view);
    }
    let bytes = heaps.resources.read();
    assert_eq!(bytes[1024..1056], bytes[1088..1120]);
    assert_ne!(bytes[1024..1056], bytes[1056..1088]);
}

#[test]
fn a_secondary_inherits_the_heaps_and_leaves_them_bound() {
    let gpu = heap_gpu(false);
    let heaps = Heaps::new(&gpu);
    let source = format!("{WHOLE_HEAPS} void main() {{ results[slot] = SAMPLED(8 + chosen, 1); }}");
    let pipeline = heaps.compute(vec![], &source);
    let dispatch = |commands: &Commands, number| {
        commands.bind(&pipeline);
        push_data(commands, &[number, number]);
        vulkan!(gpu.cmd_dispatch(commands.handle, 1, 1, 1));
    };
    let inherited = CommandBufferInheritanceDescriptorHeapInfo {
        p_sampler_heap_bind_info: &Heaps::bind_info(&heaps.samplers),
        p_resource_heap_bind_info: &Heaps::bind_info(&heaps.resources),
        ..cleared()
    };
    let inheritance = vk::CommandBufferInheritanceInfo { p_next: link(&inherited), ..Default::default() };
    let begin = vk::CommandBufferBeginInfo::default().inheritance_info(&inheritance);
    let secondary = gpu.record_at(vk::CommandBufferLevel::SECONDARY, begin, |commands| dispatch(commands, 0));
    gpu.run(|commands| {
        heaps.bind(commands);
        vulkan!(gpu.cmd_execute_commands(commands.handle, &[secondary]));
        dispatch(commands, 1);
    });
    assert_eq!(heaps.results.read()[..2], [blended(RED), blended(GREEN)]);
}

#[test]
fn a_bad_index_gives_zeros_and_the_sanitizer_names_it() {
    let process = child(|index| {
        let gpu = heap_gpu(true);
        let heaps = Heaps::new(&gpu);
        let source = format!(
            "layout(binding = 1) uniform sampler2D image; {SAMPLE} void main() {{ results[0] = 1 + sampled(image); }}"
        );
        let index = std::str::from_utf8(index).unwrap().parse().unwrap();
        bytes(&heaps.run(&heaps.compute(vec![by_combined_push_index()], &source), &[&[index]])[..1])
    });
    let checked = process.env("VKILN_CHECK", "1");
    let good = checked.run("2");
    assert_eq!((good.output, good.stderr.as_str()), (bytes(&[1 + whole(BLUE)]), ""));
    for (index, words) in [("5", "was never written"), ("1000", "at byte 32256 of a heap of 4096 bytes")] {
        assert_eq!(process.run(index).output, bytes(&[1u32]));
        checked.run(index).expect_message(&["set 0, binding 1", words]);
    }
}

#[test]
fn a_resource_without_a_mapping_is_null_and_named() {
    let process = child(|_| {
        let gpu = heap_gpu(true);
        let heaps = Heaps::new(&gpu);
        let source = "layout(set = 3, binding = 9) uniform Lost { uint lost; }; void main() { results[0] = 1 + lost; }";
        bytes(&heaps.run(&heaps.compute(vec![], source), &[&[0]])[..1])
    });
    let outcome = process.run("");
    assert_eq!(outcome.output, bytes(&[1u32]));
    outcome.expect_message(&["no mapping has set 3, binding 9"]);
}

#[test]
fn a_ray_shader_finds_a_structure_in_the_heap_and_a_block_in_its_record() {
    const STRUCTURE: u32 = 64;
    let gpu = heap_gpu(false);
    let heaps = Heaps::new(&gpu);
    let world = gpu.world(&[gpu.triangles(&[[[-1.0, -1.0, 2.0], [1.0, -1.0, 2.0], [0.0, 1.0, 2.0]]])]);
    let range = DeviceAddressRange { address: world.address, size: 0 };
    let data = ResourceDescriptorData { p_address_range: &range };
    heaps.put_resource(STRUCTURE, BUFFER_STRIDE, Type::ACCELERATION_STRUCTURE_KHR, data);
    let source = format!(
        "{RESULTS} layout(binding = 1) uniform accelerationStructureEXT world;
        layout(binding = 2) uniform Record {{ uint number; }};
        void main() {{
            rayQueryEXT query;
            rayQueryInitializeEXT(query, world, gl_RayFlagsOpaqueEXT, 255, vec3(0), 0, vec3(0, 0, 1), 9);
            rayQueryProceedEXT(query);
            results[gl_LaunchIDEXT.x] = number + uint(round(rayQueryGetIntersectionTEXT(query, true)));
        }}"
    );
    let mappings = vec![
        mapping(1, 1, HEAP_WITH_CONSTANT_OFFSET, at_offset(STRUCTURE, 0, null())),
        mapping(2, 1, SHADER_RECORD_DATA, MappingSourceData { offset: 16 }),
    ];
    let tracer = with_chains(mappings, |p_next, stage_chain| {
        let groups = [Group { stage_chain, ..Group::new(&[(RAY_GENERATION, &source)]).with_data(&[0, 0, 0, 0, 40]) }];
        let info = vk::RayTracingPipelineCreateInfoKHR { p_next, ..Default::default() };
        gpu.table(gpu.ray_pipeline(no_layout(), &groups, info), &groups)
    });
    gpu.run(|commands| {
        heaps.bind(commands);
        commands.bind(&tracer.pipeline);
        let [generation, miss, hit, callable] = &tracer.regions;
        vulkan!(gpu.ray_tracing().cmd_trace_rays(commands.handle, generation, miss, hit, callable, 1, 1, 1));
    });
    assert_eq!(heaps.results.read()[0], 42);
}
