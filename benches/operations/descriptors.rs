//! Updates of descriptors, and the allocation of sets. A shader checks each update by reading `MARK` through it.

use crate::bench::*;
use crate::harness::*;
use vk::DescriptorType as Type;

/// Of arrays of descriptors.
const LENGTHS: &[u32] = &[1, 256];
const MARK: u32 = 0x1234_5678;

pub const OPERATIONS: &[Operation] = &[
    operation("write-storage-buffers", LENGTHS, |bench, count| write(bench, Type::STORAGE_BUFFER, count)),
    operation("write-uniform-buffers", LENGTHS, |bench, count| write(bench, Type::UNIFORM_BUFFER, count)),
    operation("write-texel-buffers", LENGTHS, |bench, count| write(bench, Type::UNIFORM_TEXEL_BUFFER, count)),
    operation("write-sampled-images", LENGTHS, |bench, count| write(bench, Type::SAMPLED_IMAGE, count)),
    operation("write-storage-images", LENGTHS, |bench, count| write(bench, Type::STORAGE_IMAGE, count)),
    operation("write-combined", LENGTHS, |bench, count| write(bench, Type::COMBINED_IMAGE_SAMPLER, count)),
    operation("write-samplers", LENGTHS, write_samplers),
    operation("write-inline-block", &[16, 4096], write_inline_block),
    operation("write-one-by-one", &[8, 256], write_one_by_one),
    operation("copy-buffers", LENGTHS, |bench, count| copy(bench, Type::STORAGE_BUFFER, count)),
    operation("copy-combined", LENGTHS, |bench, count| copy(bench, Type::COMBINED_IMAGE_SAMPLER, count)),
    operation("template", LENGTHS, template),
    operation("push", &[1, 31], push),
    operation("get-for-buffer", ONE, get_for_buffer),
    operation("allocate-and-free", COUNTS, |bench, count| allocate(bench, count, 4, true)),
    operation("allocate-and-reset", COUNTS, |bench, count| allocate(bench, count, 4, false)),
    operation("allocate-long", &[256, 16384], |bench, length| allocate(bench, 1, length, false)),
];

/// One descriptor of something that holds the mark.
fn marked(gpu: &Gpu, kind: Type) -> Binding {
    let format = vk::Format::R32_UINT;
    let image = || gpu.texture(image_2d(format, 1, 1), &[MARK]);
    match kind {
        Type::STORAGE_BUFFER => gpu.buffer(&[MARK; 4]).storage(),
        Type::UNIFORM_BUFFER => gpu.buffer(&[MARK; 4]).uniform(),
        Type::UNIFORM_TEXEL_BUFFER => gpu.buffer(&[MARK; 4]).texels(gpu, kind, format),
        Type::COMBINED_IMAGE_SAMPLER => image().sampled(gpu.sampler(nearest())),
        _ => image().bound_as(kind),
    }
}

fn repeated(element: Binding, count: u32) -> Binding {
    std::iter::repeat_n(element, count as usize).collect()
}

/// A shader that copies a word from the last element of binding 1 to binding 0.
fn reader(kind: Type, count: u32) -> String {
    let last = count - 1;
    let (declaration, access) = match kind {
        Type::STORAGE_BUFFER => ("buffer Block { uint word; }", format!("array[{last}].word")),
        Type::UNIFORM_BUFFER => ("uniform Block { uint word; }", format!("array[{last}].word")),
        Type::UNIFORM_TEXEL_BUFFER => ("uniform utextureBuffer", format!("texelFetch(array[{last}], 0).x")),
        Type::SAMPLED_IMAGE => ("uniform utexture2D", format!("texelFetch(array[{last}], ivec2(0), 0).x")),
        Type::STORAGE_IMAGE => ("layout(r32ui) uniform uimage2D", format!("imageLoad(array[{last}], ivec2(0)).x")),
        _ => ("uniform usampler2D", format!("textureLod(array[{last}], vec2(0), 0).x")),
    };
    shader(&format!("layout(binding = 1) {declaration} array[{count}];"), &access)
}

fn shader(declarations: &str, value: &str) -> String {
    format!(
        "layout(local_size_x = 1) in;
        layout(binding = 0) buffer Result {{ uint result; }};
        {declarations}
        void main() {{ result = {value}; }}"
    )
}

/// A set whose binding 0 is for the result, and whose binding 1 is an unwritten array.
fn array_set(gpu: &Gpu, kind: Type, count: u32) -> Set {
    let shape = [(Type::STORAGE_BUFFER, 1), (kind, count)];
    gpu.allocate_set(gpu.layout(&shape), &shape, Default::default(), None)
}

fn expect_mark(gpu: &Gpu, set: &Set, source: &str) {
    let result = gpu.buffer(&[0u32]);
    gpu.rewrite(set, &[result.storage()]);
    let pipeline = gpu.compute(set.layout, source);
    gpu.run(|commands| commands.dispatch(&pipeline, set, [1; 3]));
    assert_eq!(result.read(), [MARK]);
}

fn time_writes(bench: &Bench, writes: &[vk::WriteDescriptorSet]) {
    bench.time(|| vulkan!(bench.update_descriptor_sets(writes, &[])));
}

fn write(bench: &Bench, kind: Type, count: u32) {
    let set = array_set(bench, kind, count);
    time_writes(bench, &[repeated(marked(bench, kind), count).write(set.handle, 1)]);
    expect_mark(bench, &set, &reader(kind, count));
}

fn write_one_by_one(bench: &Bench, count: u32) {
    let set = array_set(bench, Type::STORAGE_BUFFER, count);
    let element = marked(bench, Type::STORAGE_BUFFER);
    let writes: Vec<_> = (0..count).map(|index| element.write(set.handle, 1).dst_array_element(index)).collect();
    time_writes(bench, &writes);
    expect_mark(bench, &set, &reader(Type::STORAGE_BUFFER, count));
}

/// The samplers clamp, and so find the mark at the image's right edge.
fn write_samplers(bench: &Bench, count: u32) {
    let shape = [(Type::STORAGE_BUFFER, 1), (Type::SAMPLER, count), (Type::SAMPLED_IMAGE, 1)];
    let set = bench.allocate_set(bench.layout(&shape), &shape, Default::default(), None);
    let image = bench.texture(image_2d(vk::Format::R32_UINT, 2, 1), &[0, MARK]).bound_as(Type::SAMPLED_IMAGE);
    vulkan!(bench.update_descriptor_sets(&[image.write(set.handle, 2)], &[]));
    let sampler = bench.sampler(nearest().address_mode_u(vk::SamplerAddressMode::CLAMP_TO_EDGE));
    let samplers = repeated(Binding::image(Type::SAMPLER, vk::ImageView::null(), sampler), count);
    time_writes(bench, &[samplers.write(set.handle, 1)]);
    let declarations =
        format!("layout(binding = 1) uniform sampler array[{count}]; layout(binding = 2) uniform utexture2D image;");
    let value = format!("textureLod(usampler2D(image, array[{count} - 1]), vec2(1.25, 0), 0).x");
    expect_mark(bench, &set, &shader(&declarations, &value));
}

/// A pool for `count` sets of this shape.
fn pool(gpu: &Gpu, shape: &[(Type, u32)], count: u32, flags: vk::DescriptorPoolCreateFlags) -> vk::DescriptorPool {
    let size = |&(ty, length): &(Type, u32)| vk::DescriptorPoolSize { ty, descriptor_count: length * count };
    let sizes: Vec<_> = shape.iter().map(size).collect();
    let mut blocks = vk::DescriptorPoolInlineUniformBlockCreateInfo::default().max_inline_uniform_block_bindings(count);
    let info = vk::DescriptorPoolCreateInfo::default().flags(flags).max_sets(count).pool_sizes(&sizes);
    let pool = vulkan!(gpu.create_descriptor_pool(&info.push_next(&mut blocks), None));
    gpu.own(pool, ash::Device::destroy_descriptor_pool)
}

fn write_inline_block(bench: &Bench, length: u32) {
    let shape = [(Type::STORAGE_BUFFER, 1), (Type::INLINE_UNIFORM_BLOCK, length)];
    let layout = bench.layout(&shape);
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool(bench, &shape, 1, Default::default()));
    let set =
        Set { handle: vulkan!(bench.allocate_descriptor_sets(&info.set_layouts(&[layout.set]))).unwrap()[0], layout };
    let data = bytes(&vec![MARK; length as usize / 4]);
    let mut block = vk::WriteDescriptorSetInlineUniformBlock::default().data(&data);
    let write = vk::WriteDescriptorSet::default().dst_set(set.handle).dst_binding(1).descriptor_count(length);
    time_writes(bench, &[write.descriptor_type(Type::INLINE_UNIFORM_BLOCK).push_next(&mut block)]);
    let declaration = format!("layout(binding = 1) uniform Block {{ uvec4 rows[{length} / 16]; }};");
    expect_mark(bench, &set, &shader(&declaration, "rows[rows.length() - 1].w"));
}

fn copy(bench: &Bench, kind: Type, count: u32) {
    let source = bench.set(&[repeated(marked(bench, kind), count)]);
    let target = array_set(bench, kind, count);
    let copy = vk::CopyDescriptorSet::default().src_set(source.handle).dst_set(target.handle).dst_binding(1);
    let copies = [copy.descriptor_count(count)];
    bench.time(|| vulkan!(bench.update_descriptor_sets(&[], &copies)));
    expect_mark(bench, &target, &reader(kind, count));
}

fn template(bench: &Bench, count: u32) {
    let kind = Type::STORAGE_BUFFER;
    let set = array_set(bench, kind, count);
    let entry = vk::DescriptorUpdateTemplateEntry::default().dst_binding(1).descriptor_type(kind);
    let entries = [entry.descriptor_count(count).stride(size_of::<vk::DescriptorBufferInfo>())];
    let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_update_entries(&entries);
    let template = vulkan!(bench.create_descriptor_update_template(&info.descriptor_set_layout(set.layout.set), None));
    let template = bench.own(template, ash::Device::destroy_descriptor_update_template);
    let element = vk::DescriptorBufferInfo { buffer: bench.buffer(&[MARK]).handle, offset: 0, range: vk::WHOLE_SIZE };
    let data = vec![element; count as usize];
    bench.time(|| vulkan!(bench.update_descriptor_set_with_template(set.handle, template, data.as_ptr().cast())));
    expect_mark(bench, &set, &reader(kind, count));
}

fn push(bench: &Bench, count: u32) {
    let kind = Type::STORAGE_BUFFER;
    let info = vk::DescriptorSetLayoutCreateInfo::default();
    let info = info.flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
    let layout = bench.layout_with(&[(kind, 1), (kind, count)], info);
    let pipeline = bench.compute(layout, &reader(kind, count));
    let result = bench.buffer(&[0u32]);
    let bindings = [result.storage(), repeated(marked(bench, kind), count)];
    let writes = [bindings[0].write(Default::default(), 0), bindings[1].write(Default::default(), 1)];
    let api = ash::khr::push_descriptor::Device::new(&bench.instance, bench);
    bench.time_commands(|commands| {
        commands.bind(&pipeline);
        for _ in 0..100 {
            vulkan!(api.cmd_push_descriptor_set(commands.handle, pipeline.bind_point, layout.pipeline, 0, &writes));
        }
        vulkan!(bench.cmd_dispatch(commands.handle, 1, 1, 1));
    });
    assert_eq!(result.read(), [MARK]);
}

fn get_for_buffer(bench: &Bench, _: u32) {
    let properties: vk::PhysicalDeviceDescriptorBufferPropertiesEXT = bench.properties_of();
    let range = vk::DescriptorAddressInfoEXT::default().address(bench.buffer(&[MARK]).address).range(4);
    let data = vk::DescriptorDataEXT { p_storage_buffer: &range };
    let info = vk::DescriptorGetInfoEXT::default().ty(Type::STORAGE_BUFFER).data(data);
    let mut descriptor = vec![0; properties.storage_buffer_descriptor_size];
    let api = ash::ext::descriptor_buffer::Device::new(&bench.instance, bench);
    bench.time(|| vulkan!(api.get_descriptor(&info, &mut descriptor)));
    assert!(descriptor.iter().any(|&byte| byte != 0));
}

/// Takes `count` sets of `length` textures from a pool, and gives them back one by one or all at once.
fn allocate(bench: &Bench, count: u32, length: u32, frees: bool) {
    let shape = [(Type::UNIFORM_BUFFER, 1), (Type::SAMPLED_IMAGE, length)];
    let flags = if frees { vk::DescriptorPoolCreateFlags::FREE_DESCRIPTOR_SET } else { Default::default() };
    let pool = pool(bench, &shape, count, flags);
    let layouts = vec![bench.layout(&shape).set; count as usize];
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
    bench.time(|| {
        let sets = vulkan!(bench.allocate_descriptor_sets(&info)).unwrap();
        match frees {
            true => vulkan!(bench.free_descriptor_sets(pool, &sets)).unwrap(),
            false => vulkan!(bench.reset_descriptor_pool(pool, Default::default())).unwrap(),
        }
    });
}
