//! Copies, blits and clears.

use crate::harness::*;

fn offset(x: i32, y: i32, z: i32) -> vk::Offset3D {
    vk::Offset3D { x, y, z }
}

fn extent(width: u32, height: u32) -> vk::Extent3D {
    vk::Extent3D { width, height, depth: 1 }
}

fn noise(gpu: &Gpu, width: u32, height: u32) -> (Image, Pixels<Rgba>) {
    let texels = Random(18).colors((width * height) as usize);
    (gpu.texture(image_2d(RGBA8, width, height).mip_levels(2), &texels), Pixels { width, texels })
}

#[test]
fn buffers_are_filled_updated_and_copied_in_order() {
    let gpu = Gpu::new();
    let (source, copy) = (gpu.buffer(&[0u8; 14]), gpu.buffer(&[0u8; 12]));
    gpu.run(|commands| {
        vulkan!(gpu.cmd_fill_buffer(commands.handle, source.handle, 4, vk::WHOLE_SIZE, 0x0403_0201));
        vulkan!(gpu.cmd_update_buffer(commands.handle, source.handle, 0, &[9, 8, 7, 6]));
        commands.barrier();
        let region = vk::BufferCopy { src_offset: 3, dst_offset: 1, size: 10 };
        vulkan!(gpu.cmd_copy_buffer(commands.handle, source.handle, copy.handle, &[region]));
    });
    assert_eq!(copy.read(), [0, 6, 1, 2, 3, 4, 1, 2, 3, 4, 0, 0]);
}

#[test]
fn a_padded_buffer_is_copied_into_part_of_an_image() {
    let gpu = Gpu::new();
    let image = gpu.texture(image_2d(vk::Format::R16_UINT, 70, 41), &[0u16; 70 * 41]);
    let source = gpu.buffer(&(0..4000).collect::<Vec<u16>>());
    let region = image.region(image.level(0)).buffer_offset(20).buffer_row_length(100);
    let region = region.image_offset(offset(3, 5, 0)).image_extent(extent(66, 30));
    gpu.run(|commands| {
        vulkan!(gpu.cmd_copy_buffer_to_image(commands.handle, source.handle, image.handle, GENERAL, &[region]))
    });
    gpu.read(&image).expect(|x, y| if inside([3, 5, 69, 35], x, y) { (10 + (y - 5) * 100 + x - 3) as u16 } else { 0 });
}

#[test]
fn an_image_copy_moves_bits_between_formats_and_layers() {
    let gpu = Gpu::new();
    let (source, texels) = noise(&gpu, 40, 20);
    let layers = gpu.texture(image_2d(vk::Format::R32_UINT, 16, 16).array_layers(2), &[CLEAR; 512]);
    let region = vk::ImageCopy::default()
        .src_subresource(source.level(0))
        .src_offset(offset(21, 7, 0))
        .dst_subresource(layers.level(0).base_array_layer(1).layer_count(1))
        .dst_offset(offset(1, 2, 0))
        .extent(extent(13, 9));
    gpu.run(|commands| {
        vulkan!(gpu.cmd_copy_image(commands.handle, source.handle, GENERAL, layers.handle, GENERAL, &[region]))
    });
    gpu.read(&layers)
        .expect(|x, row| if inside([1, 18, 14, 27], x, row) { texels.at(x + 20, row - 11) } else { CLEAR });
}

#[test]
fn a_nearest_blit_mirrors_magnifies_and_converts() {
    let gpu = Gpu::new();
    let (source, texels) = noise(&gpu, 8, 8);
    let target = gpu.image(image_2d(vk::Format::B8G8R8A8_UNORM, 24, 16));
    let regions = [vk::ImageBlit::default()
        .src_subresource(source.level(0))
        .src_offsets([offset(0, 0, 0), offset(8, 8, 1)])
        .dst_subresource(target.level(0))
        .dst_offsets([offset(24, 0, 0), offset(0, 16, 1)])];
    let filter = vk::Filter::NEAREST;
    gpu.run(|commands| {
        vulkan!(gpu.cmd_blit_image(commands.handle, source.handle, GENERAL, target.handle, GENERAL, &regions, filter))
    });
    gpu.read(&target).expect(|x, y| [2, 1, 0, 3].map(|component| texels.at(7 - x / 3, y / 2)[component]));
}

#[test]
fn a_linear_blit_makes_the_next_mip_level() {
    let gpu = Gpu::new();
    let (image, texels) = noise(&gpu, 32, 16);
    let regions = [vk::ImageBlit::default()
        .src_subresource(image.level(0))
        .src_offsets([offset(0, 0, 0), offset(32, 16, 1)])
        .dst_subresource(image.level(1))
        .dst_offsets([offset(0, 0, 0), offset(16, 8, 1)])];
    let filter = vk::Filter::LINEAR;
    gpu.run(|commands| {
        vulkan!(gpu.cmd_blit_image(commands.handle, image.handle, GENERAL, image.handle, GENERAL, &regions, filter))
    });
    gpu.read_layers(&image, image.level(1)).expect_near(|x, y| {
        [0, 1, 2, 3].map(|c| grid(2, 2, |i, j| floats(texels.at(2 * x + i, 2 * y + j))[c] / 4.0).iter().sum())
    });
}

#[test]
fn a_clear_touches_only_its_levels() {
    let gpu = Gpu::new();
    let (image, texels) = noise(&gpu, 19, 11);
    let (color, range) =
        (vk::ClearColorValue { float32: [2.0, -1.0, 0.2, 1.0] }, image.whole().base_mip_level(1).level_count(1));
    gpu.run(|commands| vulkan!(gpu.cmd_clear_color_image(commands.handle, image.handle, GENERAL, &color, &[range])));
    gpu.read_layers(&image, image.level(1)).expect(|_, _| [255u8, 0, 51, 255]);
    assert_eq!(gpu.read(&image), texels);
}

#[test]
fn clearing_stencil_leaves_depth() {
    use vk::ImageAspectFlags as Aspect;
    let gpu = Gpu::new();
    let image = gpu.image(image_2d(vk::Format::D24_UNORM_S8_UINT, 9, 9));
    for (aspects, depth, stencil) in [(Aspect::DEPTH | Aspect::STENCIL, 1.0, 3), (Aspect::STENCIL, 0.0, 200)] {
        let (value, range) = (vk::ClearDepthStencilValue { depth, stencil }, image.whole().aspect_mask(aspects));
        gpu.run(|commands| {
            vulkan!(gpu.cmd_clear_depth_stencil_image(commands.handle, image.handle, GENERAL, &value, &[range]))
        });
    }
    gpu.read_layers(&image, image.level(0).aspect_mask(Aspect::STENCIL)).expect(|_, _| 200u8);
    let depth = gpu.read_layers::<u32>(&image, image.level(0).aspect_mask(Aspect::DEPTH));
    depth.compare(|_, _| 0xff_ffff, |actual, expected| actual & 0xff_ffff == *expected);
}

#[test]
fn the_host_copies_into_an_image_without_a_queue() {
    let gpu = Gpu::new();
    let image = gpu.image(image_2d(RGBA8, 37, 21).usage(vk::ImageUsageFlags::HOST_TRANSFER_EXT));
    let texels = Random(19).colors(37 * 21);
    let regions = [vk::MemoryToImageCopyEXT::default()
        .host_pointer(texels.as_ptr().cast())
        .image_subresource(image.level(0))
        .image_extent(image.info.extent)];
    let info =
        vk::CopyMemoryToImageInfoEXT::default().dst_image(image.handle).dst_image_layout(GENERAL).regions(&regions);
    vulkan!(ash::ext::host_image_copy::Device::new(&gpu.instance, &gpu).copy_memory_to_image(&info)).unwrap();
    assert_eq!(gpu.read::<Rgba>(&image).texels, texels);
}

#[test]
fn indirect_copies_read_their_regions_when_they_run() {
    use vk::Handle;
    let gpu = Gpu::with_newer(&[c"VK_KHR_copy_memory_indirect"]);
    type Copy = extern "system" fn(vk::CommandBuffer, *const u64);
    let [to_memory, to_image]: [Copy; 2] =
        [c"vkCmdCopyMemoryIndirectKHR", c"vkCmdCopyMemoryToImageIndirectKHR"].map(|name| gpu.command(name));
    let (source, target, list) = (gpu.buffer(&[1u32, 2, 3, 4]), gpu.buffer(&[0u32; 4]), gpu.buffer(&[0u64; 16]));
    let volume = image_2d(vk::Format::R32_UINT, 2, 1).image_type(vk::ImageType::TYPE_3D);
    let image = gpu.texture(volume.extent(vk::Extent3D { depth: 3, ..extent(2, 1) }), &[9u32; 6]);
    let pair = |low: u64, high: u64| low | high << 32;
    let layers = image.level(0).base_array_layer(1).layer_count(2);
    let commands = gpu.record(|commands| {
        to_memory(commands.handle, [1000549002, 0, 0, 2, list.address, 64, 32].as_ptr());
        let (handle, layers) = (image.handle.as_raw(), std::ptr::from_ref(&layers).expose_provenance() as u64);
        to_image(commands.handle, [1000549003, 0, pair(0, 1), list.address + 64, 56, 56, handle, 1, layers].as_ptr());
    });
    let bytes = [source.address, target.address + 8, 8, 0, source.address + 12, target.address, 4, 0];
    // One texel at x = 1 of slices 1 and 2, from rows of two.
    let texels = [source.address, pair(2, 0), pair(1, 0), pair(1, 2), pair(1, 0), pair(1, 1), pair(1, 2)];
    list.write(&[&bytes[..], &texels].concat());
    gpu.wait(gpu.submit(commands)).unwrap();
    assert_eq!(target.read(), [4, 0, 1, 2]);
    assert_eq!(gpu.read::<u32>(&image).texels, [9, 9, 9, 1, 9, 3]);
}

#[test]
fn copies_and_clears_of_padded_rows_change_only_their_own_texels() {
    // Rows of 1 KiB are stored with a gap after each.
    let (gpu, info) = (Gpu::new(), image_2d(vk::Format::R32_UINT, 256, 16).array_layers(2));
    let source = gpu.texture(info, &(1..=256 * 32).collect::<Vec<u32>>());
    let target = gpu.texture(info, &[0u32; 256 * 32]);
    let first_layer = target.level(0).layer_count(1);
    let rows = |x, y, width| {
        let corner = vk::Offset3D { x, y, z: 0 };
        let region = vk::ImageCopy::default().src_subresource(first_layer).dst_subresource(first_layer);
        region.src_offset(corner).dst_offset(corner).extent(vk::Extent3D { width, height: 3, depth: 1 })
    };
    gpu.run(|commands| {
        let (regions, seven) = ([rows(0, 13, 256), rows(16, 2, 240)], vk::ClearColorValue { uint32: [7; 4] });
        let second_layer = target.whole().base_array_layer(1).layer_count(1);
        vulkan!(gpu.cmd_clear_color_image(commands.handle, target.handle, GENERAL, &seven, &[second_layer]));
        vulkan!(gpu.cmd_copy_image(commands.handle, source.handle, GENERAL, target.handle, GENERAL, &regions));
    });
    gpu.read(&target).expect(|x, y| match (x, y) {
        (_, 16..) => 7,
        (_, 13..16) | (16.., 2..5) => 256 * y + x + 1,
        _ => 0,
    });
}
