//! Resources past 2 and 4 GiB, great numbers of allocations, and the host's limits.
//!
//! The large resources are hardly touched, so they take addresses and little memory. The heap must have 5 GiB.

use crate::harness::*;
use crate::probes::{regions, resident_kib};
use std::sync::{Mutex, MutexGuard};
use vk::{BufferUsageFlags as Usage, DescriptorType as Type};

const GIB: u64 = 1 << 30;

/// All devices of a process share one heap, so the tests that take much of it take turns.
fn whole_heap() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

fn unbound_buffer(gpu: &Gpu, size: u64, usage: Usage) -> vk::Buffer {
    let info = vk::BufferCreateInfo::default().size(size).usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
    gpu.own(vulkan!(gpu.create_buffer(&info, None)), ash::Device::destroy_buffer)
}

fn large_buffer(gpu: &Gpu, size: u64, usage: Usage) -> vk::Buffer {
    let buffer = unbound_buffer(gpu, size, usage);
    vulkan!(gpu.bind_buffer_memory(buffer, gpu.memory(size), 0)).unwrap();
    buffer
}

fn update<T: bytemuck::Pod>(gpu: &Gpu, buffer: vk::Buffer, offset: u64, data: &[T]) {
    gpu.run(|commands| vulkan!(gpu.cmd_update_buffer(commands.handle, buffer, offset, &bytes(data))));
}

/// One texel of the first level. `z` is the slice or the layer.
fn one_texel(image: &Image, [x, y, z]: [i32; 3]) -> vk::BufferImageCopy {
    let (layer, z) = if image.info.image_type == vk::ImageType::TYPE_3D { (0, z) } else { (z as u32, 0) };
    vk::BufferImageCopy::default()
        .image_subresource(image.level(0).base_array_layer(layer).layer_count(1))
        .image_offset(vk::Offset3D { x, y, z })
        .image_extent(vk::Extent3D { width: 1, height: 1, depth: 1 })
}

fn read_texel(gpu: &Gpu, image: &Image, at: [i32; 3]) -> [u32; 4] {
    let (texel, regions) = (gpu.buffer(&[[0; 4]]), [one_texel(image, at)]);
    gpu.run(|commands| {
        vulkan!(gpu.cmd_copy_image_to_buffer(commands.handle, image.handle, GENERAL, texel.handle, &regions))
    });
    texel.read()[0]
}

fn write_region<T: bytemuck::Pod>(gpu: &Gpu, image: &Image, region: vk::BufferImageCopy, data: &[T]) {
    gpu.run(|commands| {
        let source = gpu.buffer(data).handle;
        vulkan!(gpu.cmd_copy_buffer_to_image(commands.handle, source, image.handle, GENERAL, &[region]))
    });
}

#[test]
fn the_limits_on_size_are_the_heap_s() {
    let gpu = Gpu::new();
    let heap = vulkan!(gpu.instance.get_physical_device_memory_properties(gpu.physical)).memory_heaps[0].size;
    assert!(gpu.properties_of::<vk::PhysicalDeviceVulkan11Properties>().max_memory_allocation_size >= heap);
    assert!(gpu.properties_of::<vk::PhysicalDeviceVulkan13Properties>().max_buffer_size >= heap);
    assert_eq!(gpu.properties.limits.max_storage_buffer_range, u32::MAX);
}

#[test]
fn a_buffer_needs_a_multiple_of_its_alignment() {
    let gpu = Gpu::new();
    for size in [1, 90 * 70, 65_537] {
        let needs = vulkan!(gpu.get_buffer_memory_requirements(unbound_buffer(&gpu, size, Usage::STORAGE_BUFFER)));
        assert_eq!(needs.size, size.next_multiple_of(needs.alignment));
    }
}

#[test]
fn shaders_and_copies_agree_on_every_part_of_a_volume_past_4_gib() {
    let (_turn, gpu) = (whole_heap(), Gpu::new());
    let extent = vk::Extent3D { width: 500, height: 550, depth: 4096 };
    let volume = gpu.image(image_2d(vk::Format::R32_UINT, 1, 1).image_type(vk::ImageType::TYPE_3D).extent(extent));
    // Neighbouring lanes are gigabytes apart, and the last is outside.
    let places = [[1, 2, 3], [499, 549, 4095], [7, 300, 1960], [0, 0, 3910], [9, 9, 1000], [0, 0, 4096]];
    let inside = &places[..5];
    for (number, &place) in (1u32..).zip(inside) {
        write_region(&gpu, &volume, one_texel(&volume, place), &[number]);
    }
    let body = "
        uint old = imageLoad(volume, x).x;
        imageStore(volume, x, uvec4(10 * old));
        memoryBarrierImage();
        return ivec3(old, imageAtomicAdd(volume, x, 5), 0);";
    Kernel::new("ivec3", body)
        .declare("layout(binding = 1, r32ui) coherent uniform uimage3D volume;")
        .bind(volume.storage())
        .expect(&gpu, &places, |_, i| [1, 10, 0].map(|factor| factor * ((i as i32 + 1) % 6)));
    Kernel::new("ivec3", "return ivec3(textureLod(volume, (x + 0.5) / textureSize(volume, 0), 0).x);")
        .declare("layout(binding = 1) uniform usampler3D volume;")
        .bind(volume.sampled(gpu.sampler(nearest())))
        .expect(&gpu, inside, |_, i| [10 * i as i32 + 15; 3]);
    for (number, &place) in (1u32..).zip(inside) {
        assert_eq!(read_texel(&gpu, &volume, place)[0], 10 * number + 5);
    }
}

#[test]
fn one_layer_past_4_gib_is_drawn_to_filtered_and_blitted_to_its_next_level() {
    let (_turn, gpu) = (whole_heap(), Gpu::new());
    let image = gpu.image(image_2d(RGBA32F, 16384, 16384).mip_levels(2));
    let first_level = gpu.view(&image, image.view_info().subresource_range(image.whole().level_count(1)));
    let target = Target::of(first_level);
    let fragment = &fragment("", "result = vec4(gl_FragCoord.xy, 0, 1);");
    let pipeline = gpu.graphics(&target, Graphics { fragment, ..Default::default() });
    gpu.run(|commands| {
        let colors = [vk::RenderingAttachmentInfo::default().image_view(first_level.view).image_layout(GENERAL)];
        let corner =
            vk::Rect2D { offset: vk::Offset2D { x: 16380, y: 16380 }, extent: vk::Extent2D { width: 4, height: 4 } };
        let info = vk::RenderingInfo::default().render_area(corner).layer_count(1).color_attachments(&colors);
        commands.cover(&target);
        commands.scissor([16380, 16380, 16384, 16384]);
        vulkan!(gpu.cmd_begin_rendering(commands.handle, &info));
        commands.draw(&pipeline, &everywhere(WHITE));
        vulkan!(gpu.cmd_end_rendering(commands.handle));
        commands.barrier();
        let corners = |from, to| [vk::Offset3D { x: from, y: from, z: 0 }, vk::Offset3D { x: to, y: to, z: 1 }];
        let region = vk::ImageBlit::default().src_subresource(image.level(0)).dst_subresource(image.level(1));
        let regions = [region.src_offsets(corners(16380, 16384)).dst_offsets(corners(8190, 8192))];
        let filter = vk::Filter::LINEAR;
        vulkan!(gpu.cmd_blit_image(commands.handle, image.handle, GENERAL, image.handle, GENERAL, &regions, filter));
    });
    Kernel::new("vec3", "return textureLod(image, x.xy / 16384, x.z).xyz;")
        .declare("layout(binding = 1) uniform sampler2D image;")
        .bind(image.sampled(gpu.sampler(linear())))
        .expect(&gpu, &[[16382.25f32, 16383.0, 0.0], [16382.0, 16381.5, 1.0]], |[x, y, _], _| [x, y, 0.0]);
}

#[test]
fn compressed_layers_past_4_gib_are_sampled() {
    let (_turn, gpu) = (whole_heap(), Gpu::new());
    // Both ends of the first block are pure red, and both ends of the second 255.
    for (format, block) in [(vk::Format::BC1_RGB_UNORM_BLOCK, 0xf800_f800u64), (vk::Format::BC4_UNORM_BLOCK, 0xffff)] {
        gpu.scope(|| {
            let image = gpu.image(image_2d(format, 4096, 4096).array_layers(520));
            for layer in [300, 519] {
                let extent = vk::Extent3D { width: 4, height: 4, depth: 1 };
                write_region(&gpu, &image, one_texel(&image, [8, 4, layer]).image_extent(extent), &[block]);
            }
            Kernel::new("float", "return textureLod(image, vec3(vec2(8, 6) / 4096, x), 0).r;")
                .declare("layout(binding = 1) uniform sampler2DArray image;")
                .bind(image.sampled(gpu.sampler(linear())))
                .expect(&gpu, &[7.0f32, 300.0, 44.0, 519.0], |_, i| 0.5 * (i % 2) as f32);
        });
    }
}

#[test]
fn vertices_indices_and_descriptors_lie_anywhere_in_a_buffer_past_4_gib() {
    let (_turn, gpu) = (whole_heap(), Gpu::new());
    let buffer = large_buffer(&gpu, 4 * GIB + 4096, Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER | Usage::STORAGE_BUFFER);
    let (halves, index_offset) = ([[0, 0, SIZE / 2, SIZE], [SIZE / 2, 0, SIZE, SIZE]], 4 * GIB + 2048);
    let mut indices = vec![];
    for (offset, edges, color) in [(3 * GIB, halves[0], RED), (4 * GIB + 64, halves[1], BLUE)] {
        update(&gpu, buffer, offset, &rectangle(edges, 0.5, color));
        indices.extend(((offset / size_of::<Vertex>() as u64) as u32..).take(6));
    }
    update(&gpu, buffer, index_offset, &indices);
    let target = gpu.target();
    let pipeline = gpu.graphics(&target, Graphics::default());
    target.render(&gpu, |commands| {
        commands.draw(&pipeline, &everywhere(GREEN));
        vulkan!(gpu.cmd_bind_vertex_buffers(commands.handle, 0, &[buffer], &[0]));
        vulkan!(gpu.cmd_bind_index_buffer(commands.handle, buffer, index_offset, vk::IndexType::UINT32));
        vulkan!(gpu.cmd_draw_indexed(commands.handle, 12, 1, 0, 0, 0));
    });
    gpu.read(&target.colors[0]).expect(|x, _| if x < SIZE / 2 { RED } else { BLUE });
    Kernel::new("uint", "return words[i];")
        .declare("layout(binding = 1) buffer Words { uint words[]; };")
        .bind(Binding::buffer(Type::STORAGE_BUFFER, buffer, index_offset, vk::WHOLE_SIZE))
        .expect(&gpu, &[0u32; 12], |_, i| indices[i]);
}

fn allocate(gpu: &Gpu, size: u64, memory_type: u32) -> ash::prelude::VkResult<vk::DeviceMemory> {
    vulkan!(
        gpu.allocate_memory(
            &vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(memory_type),
            None
        )
    )
}

/// Writes a word at the start of an allocation, and gives the one that was there.
pub fn swap_first_word(gpu: &Gpu, memory: vk::DeviceMemory, word: u32) -> u32 {
    let mapped = vulkan!(gpu.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())).unwrap();
    // SAFETY: the mapping is aligned and has room, and the device is idle.
    let old = unsafe { mapped.cast::<u32>().replace(word) };
    vulkan!(gpu.unmap_memory(memory));
    old
}

#[test]
fn allocations_with_gaps_between_them_take_few_mappings_and_start_as_zeros() {
    child(|_| {
        let gpu = Gpu::unvalidated();
        let mappings = || regions().len();
        let before = mappings();
        for memory_type in [0, 1] {
            let fresh = |number: u32| {
                let memory = allocate(&gpu, 65536 * u64::from(1 + number % 3), memory_type).unwrap();
                assert_eq!(swap_first_word(&gpu, memory, number + 1), 0);
                memory
            };
            let all: Vec<_> = (0..2000).map(fresh).collect();
            all.iter().skip(1).step_by(2).for_each(|&memory| vulkan!(gpu.free_memory(memory, None)));
            assert!(mappings() < before + 100);
            (5000..6000).for_each(|number| _ = fresh(number));
            for (number, &memory) in (0..).zip(&all).step_by(2) {
                assert_eq!(swap_first_word(&gpu, memory, 0), number + 1);
            }
        }
        vec![]
    })
    .run("");
}

#[cfg(unix)]
#[test]
fn a_refusal_names_the_host_s_limit() {
    let process = child(|_| {
        let gpu = Gpu::unvalidated();
        assert_eq!(allocate(&gpu, 2 * GIB, 0), Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
        assert_eq!(allocate(&gpu, 1 << 50, 0), Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
        vec![]
    });
    let outcome = process.under(&["prlimit", "--as=2000000000"]).run("");
    outcome.expect_message(&["2147483648 bytes", "2000000000", "RLIMIT_AS"]);
    outcome.expect_message(&["heap", "memory.max"]);
}

#[test]
fn memory_that_is_barely_used_takes_little() {
    child(|_| {
        let gpu = Gpu::unvalidated();
        let before = resident_kib();
        (0..100).for_each(|_| _ = swap_first_word(&gpu, gpu.memory(4 << 20), 1));
        assert!(resident_kib() < before + 8000);
        vec![]
    })
    .run("");
}
