//! Descriptor arrays that are indexed at run time.

use crate::harness::*;
use vk::{DescriptorBindingFlags as Flag, DescriptorType as Type};

/// A set of `results` and a heap: an update-after-bind, partially bound array of `count` descriptors of `kind`.
fn heap(gpu: &Gpu, results: &Binding, kind: Type, count: u32) -> Set {
    let shape = [(Type::STORAGE_BUFFER, 1), (kind, count)];
    let flags = [Flag::empty(), Flag::UPDATE_AFTER_BIND | Flag::PARTIALLY_BOUND | Flag::VARIABLE_DESCRIPTOR_COUNT];
    let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
    let mut info = vk::DescriptorSetLayoutCreateInfo::default()
        .flags(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL)
        .push_next(&mut flags);
    let mutable_types = [Type::SAMPLED_IMAGE, Type::STORAGE_BUFFER, Type::UNIFORM_TEXEL_BUFFER];
    let lists = [Default::default(), vk::MutableDescriptorTypeListEXT::default().descriptor_types(&mutable_types)];
    let mut mutable = vk::MutableDescriptorTypeCreateInfoEXT::default().mutable_descriptor_type_lists(&lists);
    if kind == Type::MUTABLE_EXT {
        info = info.push_next(&mut mutable);
    }
    let layout = gpu.layout_with(&shape, info);
    let set = gpu.allocate_set(layout, &shape, vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND, Some(count));
    gpu.rewrite(&set, std::slice::from_ref(results));
    set
}

fn store(gpu: &Gpu, heap: &Set, element: u32, descriptor: &Binding) {
    vulkan!(gpu.update_descriptor_sets(&[descriptor.write(heap.handle, 1).dst_array_element(element)], &[]));
}

#[test]
fn push_constant_offsets_index_aliased_runtime_arrays() {
    let gpu = Gpu::new();
    let results = gpu.buffer(&[[0f32; 4]; 64]);
    let set = heap(&gpu, &results.storage(), Type::MUTABLE_EXT, 4096);
    let shader = "
        layout(local_size_x = 32) in;
        layout(binding = 0) buffer Results { vec4 results[]; };
        layout(binding = 1) uniform texture2D flat_textures[];
        layout(binding = 1) uniform utexture2DArray layered_textures[];
        layout(binding = 1) uniform textureBuffer typed_buffers[];
        layout(binding = 1) readonly buffer Raw { float values[]; } raw_buffers[];
        layout(push_constant) uniform Root { uint first_result; uint tables[3]; };
        void main() {
            uint i = gl_LocalInvocationIndex;
            results[first_result + i] = vec4(
                texelFetch(flat_textures[nonuniformEXT(2 + tables[0] + i % 4)], ivec2(0), 0).r,
                texelFetch(layered_textures[10 + tables[0]], ivec3(0, 0, 1), 0).r,
                texelFetch(typed_buffers[1 + tables[1]], int(i)).r,
                raw_buffers[nonuniformEXT(tables[2] + i % 3)].values[1]);
        }";
    let pipeline = gpu.compute(set.layout, shader);
    let tables = [[100, 2000, 4093], [700, 0, 50]];
    let commands = gpu.record(|commands| {
        for (first_result, [textures, typed, raw]) in [0, 32].into_iter().zip(tables) {
            commands.push(&pipeline, &[first_result, textures, typed, raw]);
            commands.dispatch(&pipeline, &set, [1, 1, 1]);
        }
    });
    // Each descriptor leads to its own place in the heap, and is written only after the set was bound.
    for [textures, typed, raw] in tables {
        for at in textures + 2..textures + 6 {
            let image = gpu.texture(image_2d(vk::Format::R32_SFLOAT, 1, 1), &[at as f32]);
            store(&gpu, &set, at, &image.bound_as(Type::SAMPLED_IMAGE));
        }
        let layers = gpu.texture(image_2d(vk::Format::R32_UINT, 1, 1).array_layers(2), &[0, textures + 10]);
        store(&gpu, &set, textures + 10, &layers.bound_as(Type::SAMPLED_IMAGE));
        let texels = gpu.buffer(&[(typed + 1) as f32; 32]);
        store(&gpu, &set, typed + 1, &texels.texels(&gpu, Type::UNIFORM_TEXEL_BUFFER, vk::Format::R32_SFLOAT));
        (raw..raw + 3).for_each(|at| store(&gpu, &set, at, &gpu.buffer(&[0.0, at as f32]).storage()));
    }
    gpu.wait(gpu.submit(commands)).unwrap();
    let expected = grid(32, 2, |i, dispatch| {
        let [textures, typed, raw] = tables[dispatch as usize];
        [2 + textures + i % 4, 10 + textures, 1 + typed, raw + i % 3].map(|place| place as f32)
    });
    assert_eq!(results.read(), expected);
}

/// Spreads textures of mixed formats and samplers over an array, and has each invocation sample another.
fn mixed_textures_are_sampled(gpu: &Gpu, count: u32) {
    let halves = [1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0].map(|value| half::f16::from_f32(value).to_bits());
    let images = [
        gpu.texture(image_2d(RGBA8, 2, 1), &[RED, BLUE]),
        gpu.texture(image_2d(vk::Format::B8G8R8A8_UNORM, 2, 1), &[BLUE, RED]),
        gpu.texture(image_2d(vk::Format::R16G16B16A16_SFLOAT, 2, 1), &halves),
    ];
    let samplers = [(gpu.sampler(nearest()), floats(RED)), (gpu.sampler(linear()), [0.75, 0.0, 0.25, 1.0])];
    let results = gpu.buffer(&[[0f32; 4]; 64]);
    let set = heap(gpu, &results.storage(), Type::COMBINED_IMAGE_SAMPLER, count);
    for i in 0..64 {
        store(gpu, &set, count - 1 - i * (count / 64), &images[i as usize % 3].sampled(samplers[i as usize % 2].0));
    }
    let shader = "
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Results { vec4 results[]; };
        layout(binding = 1) uniform sampler2D images[];
        layout(push_constant) uniform Push { uint count; };
        void main() {
            uint i = gl_LocalInvocationIndex;
            results[i] = textureLod(images[nonuniformEXT(count - 1 - i * (count / 64))], vec2(0.375), 0);
        }";
    let pipeline = gpu.compute(set.layout, shader);
    gpu.run(|commands| {
        commands.push(&pipeline, &[count]);
        commands.dispatch(&pipeline, &set, [1, 1, 1]);
    });
    assert_near(&results.read(), &(0..64).map(|i| samplers[i % 2].1).collect::<Vec<_>>(), 0.01);
}

#[test]
fn a_non_uniform_index_reaches_mixed_formats_and_samplers() {
    mixed_textures_are_sampled(&Gpu::new(), 1024);
}

#[test]
fn one_array_holds_a_million_descriptors() {
    let gpu = Gpu::new();
    let limits = gpu.properties_of::<vk::PhysicalDeviceDescriptorIndexingProperties>();
    assert!(limits.max_per_stage_descriptor_update_after_bind_sampled_images >= 1 << 20);
    mixed_textures_are_sampled(&gpu, 1 << 20);
}

#[test]
fn an_indexed_texture_gives_the_same_bits_as_a_plain_one() {
    let (gpu, mut random) = (Gpu::new(), Random(11));
    let texture = gpu.texture(image_2d(RGBA8, 9, 5), &random.colors(45)).sampled(gpu.sampler(linear()));
    let at = grid(16, 16, |_, _| [random.between(-2.0, 2.0), random.between(-2.0, 2.0), 0.0, 0.0]);
    let [plain, indexed] = ["0", "nonuniformEXT(i % 2)"].map(|index| {
        Kernel::new("vec4", &format!("return textureLod(images[{index}], x.xy, 0);"))
            .declare("layout(binding = 1) uniform sampler2D images[2];")
            .bind([texture.clone(), texture.clone()].into_iter().collect())
            .run(&gpu, &at)
    });
    assert_ne!(plain[0], plain[1]);
    assert_eq!(plain, indexed);
}

fn mutable_layout(gpu: &Gpu, types: &[vk::DescriptorType], flags: vk::DescriptorSetLayoutCreateFlags) -> Layout {
    let lists = [vk::MutableDescriptorTypeListEXT::default().descriptor_types(types); 2];
    let mut lists = vk::MutableDescriptorTypeCreateInfoEXT::default().mutable_descriptor_type_lists(&lists);
    let info = vk::DescriptorSetLayoutCreateInfo::default().flags(flags).push_next(&mut lists);
    gpu.layout_with(&[(vk::DescriptorType::MUTABLE_EXT, 3); 2], info)
}

#[test]
fn mutable_descriptors_are_as_far_apart_as_their_largest_type_is_long() {
    use vk::DescriptorType as Type;
    let gpu = Gpu::new();
    let (sizes, buffers) = (
        gpu.properties_of::<vk::PhysicalDeviceDescriptorBufferPropertiesEXT>(),
        ash::ext::descriptor_buffer::Device::new(&gpu.instance, &gpu),
    );
    for (other, size) in [
        (Type::UNIFORM_BUFFER, sizes.storage_buffer_descriptor_size),
        (Type::STORAGE_IMAGE, sizes.storage_image_descriptor_size),
    ] {
        let layout = mutable_layout(
            &gpu,
            &[Type::STORAGE_BUFFER, other],
            vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT,
        );
        assert_eq!(vulkan!(buffers.get_descriptor_set_layout_binding_offset(layout.set, 1)), 3 * size as u64);
    }
}

#[test]
fn a_mutable_descriptor_holds_an_image_with_its_sampler() {
    use vk::DescriptorType as Type;
    let gpu = Gpu::new();
    let layout = mutable_layout(&gpu, &[Type::STORAGE_BUFFER, Type::COMBINED_IMAGE_SAMPLER], Default::default());
    let set = gpu.allocate_set(layout, &[(Type::MUTABLE_EXT, 6)], Default::default(), None);
    let (result, image) = (gpu.buffer(&[[0f32; 4]]), gpu.texture(image_2d(RGBA8, 2, 1), &[RED, BLUE]));
    gpu.rewrite(
        &set,
        &[result.storage(), [nearest(), linear()].map(|info| image.sampled(gpu.sampler(info))).into_iter().collect()],
    );
    let shader = "
        layout(binding = 0) buffer Result { vec4 result; };
        layout(binding = 1) uniform sampler2D images[3];
        void main() { result = textureLod(images[1], vec2(0.5), 0); }";
    let pipeline = gpu.compute(layout, shader);
    gpu.run(|commands| commands.dispatch(&pipeline, &set, [1; 3]));
    assert_near(&result.read(), &[[0.5, 0.0, 0.5, 1.0]], 0.005);
}
