//! Sparse buffers and images.

use crate::harness::*;

#[test]
fn blocks_of_a_sparse_buffer_alias_and_keep_their_contents_when_rebound() {
    use vk::BufferCreateFlags as Flags;
    let gpu = Gpu::new();
    let info = vk::BufferCreateInfo::default()
        .flags(Flags::SPARSE_BINDING | Flags::SPARSE_RESIDENCY | Flags::SPARSE_ALIASED)
        .usage(vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST)
        .size(1 << 20);
    let buffer = gpu.own(vulkan!(gpu.create_buffer(&info, None)), ash::Device::destroy_buffer);
    let needs = vulkan!(gpu.get_buffer_memory_requirements(buffer));
    let (size, memory_type) = (needs.alignment, needs.memory_type_bits.trailing_zeros());
    let info = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(memory_type);
    let memory = gpu.own(vulkan!(gpu.allocate_memory(&info, None)), ash::Device::free_memory);
    let bind = |block: u64, memory| {
        let binds = [vk::SparseMemoryBind { resource_offset: block * size, size, memory, ..Default::default() }];
        let buffers = [vk::SparseBufferMemoryBindInfo::default().buffer(buffer).binds(&binds)];
        let fence = gpu.fence();
        vulkan!(gpu.queue_bind_sparse(gpu.queue, &[vk::BindSparseInfo::default().buffer_binds(&buffers)], fence))
            .unwrap();
        gpu.wait(fence).unwrap();
    };
    let fill = |block: u64, word| {
        gpu.run(|commands| vulkan!(gpu.cmd_fill_buffer(commands.handle, buffer, block * size, size, word)))
    };
    let read = |block: u64| {
        let (word, region) = (gpu.buffer(&[0u32]), vk::BufferCopy { src_offset: block * size, dst_offset: 0, size: 4 });
        gpu.run(|commands| vulkan!(gpu.cmd_copy_buffer(commands.handle, buffer, word.handle, &[region])));
        word.read()[0]
    };

    bind(1, memory);
    bind(5, memory);
    fill(1, 7);
    assert_eq!(read(5), 7);
    bind(1, vk::DeviceMemory::null());
    fill(1, 8);
    bind(2, memory);
    assert_eq!([read(2), read(5)], [7, 7]);
}

fn sparse_image(gpu: &Gpu, info: vk::ImageCreateInfo<'static>) -> Image {
    gpu.image(info.flags(vk::ImageCreateFlags::SPARSE_BINDING | vk::ImageCreateFlags::SPARSE_RESIDENCY))
}

/// Gives new memory to a box of the first level.
fn bind_box(gpu: &Gpu, image: &Image, [x, y, z]: [i32; 3], [width, height, depth]: [u32; 3]) {
    let needs = vulkan!(gpu.get_image_memory_requirements(image.handle));
    let info = vk::MemoryAllocateInfo::default()
        .allocation_size(needs.size)
        .memory_type_index(needs.memory_type_bits.trailing_zeros());
    let binds = [vk::SparseImageMemoryBind::default()
        .subresource(vk::ImageSubresource::default().aspect_mask(image.aspects()))
        .offset(vk::Offset3D { x, y, z })
        .extent(vk::Extent3D { width, height, depth })
        .memory(gpu.own(vulkan!(gpu.allocate_memory(&info, None)), ash::Device::free_memory))];
    let (images, fence) = ([vk::SparseImageMemoryBindInfo::default().image(image.handle).binds(&binds)], gpu.fence());
    vulkan!(gpu.queue_bind_sparse(gpu.queue, &[vk::BindSparseInfo::default().image_binds(&images)], fence)).unwrap();
    gpu.wait(fence).unwrap();
}

#[test]
fn a_sparse_image_is_drawn_to_and_copied_across_its_blocks() {
    let gpu = Gpu::new();
    let samples = sparse_image(&gpu, image_2d(RGBA32F, 100, 70).samples(vk::SampleCountFlags::TYPE_4));
    let resolved = sparse_image(&gpu, image_2d(RGBA32F, 100, 70));
    [samples, resolved].iter().for_each(|image| bind_box(&gpu, image, [0; 3], [100, 70, 1]));
    let fragment = &fragment("", "result = vec4(gl_FragCoord.xy, 0, 0);");
    let state = Graphics { fragment, blend: &[additive()], ..Default::default() };
    Target::of(samples).draw(&gpu, state, &everywhere(WHITE));
    Target { load: true, resolve: Some(resolved), ..Target::of(samples) }.draw(&gpu, state, &everywhere(WHITE));
    gpu.read(&resolved).expect(|x, y| [2 * x + 1, 2 * y + 1, 0, 0].map(|value| value as f32));
}

#[test]
fn a_shader_reads_a_sparse_volume_of_standard_blocks_whole_and_through_a_sliced_view() {
    let gpu = Gpu::new();
    let extent = vk::Extent3D { width: 40, height: 40, depth: 20 };
    let volume =
        sparse_image(&gpu, image_2d(vk::Format::R32_UINT, 1, 1).image_type(vk::ImageType::TYPE_3D).extent(extent));
    let shape = vulkan!(gpu.get_image_sparse_memory_requirements(volume.handle))[0].format_properties;
    assert_eq!(shape.image_granularity, vk::Extent3D { width: 32, height: 32, depth: 16 });
    bind_box(&gpu, &volume, [0; 3], [40, 40, 20]);
    gpu.upload(&volume, 0, &(0..32_000).collect::<Vec<u32>>());
    Kernel::new("uint", "return imageLoad(volume, ivec3(i % 40, i / 40 % 40, i / 1600)).x;")
        .declare("layout(binding = 1, r32ui) uniform uimage3D volume;")
        .bind(volume.storage())
        .expect(&gpu, &[0u32; 32_000], |_, i| i as u32);

    let mut slices = vk::ImageViewSlicedCreateInfoEXT::default().slice_offset(14).slice_count(4);
    let sliced = gpu.view(&volume, volume.view_info().push_next(&mut slices));
    Kernel::new("uint", "return imageLoad(volume, ivec3(7, 0, i)).x + imageSize(volume).z;")
        .declare("layout(binding = 1, r32ui) uniform uimage3D volume;")
        .bind(sliced.storage())
        .expect(&gpu, &[0u32; 4], |_, i| 7 + 1600 * (14 + i as u32) + 4);
}

#[test]
fn a_sample_is_resident_only_if_all_the_texels_that_it_weighs_are() {
    let gpu = Gpu::new();
    let image = sparse_image(&gpu, image_2d(RGBA8, 384, 128));
    bind_box(&gpu, &image, [128, 0, 0], [128, 128, 1]);
    gpu.upload(&image, 0, &vec![WHITE; 384 * 128]);
    let body = "vec4 texel;
        bool is_resident = sparseTexelsResidentARB(sparseTextureLodARB(image, vec2(x / 384, 0.5), 0, texel));
        return is_resident ? texel.g : -1;";
    let columns = [5.0, 128.0, 128.5, 200.0, 255.5, 255.75, 300.0f32];
    Kernel::new("float", body)
        .declare("layout(binding = 1) uniform sampler2D image;")
        .bind(image.sampled(gpu.sampler(linear())))
        .expect(&gpu, &columns, |x, _| if (128.5..=255.5).contains(&x) { 1.0 } else { -1.0 });
}

#[test]
fn a_compressed_image_has_the_standard_blocks_of_its_own_blocks() {
    let gpu = Gpu::new();
    let image = sparse_image(&gpu, image_2d(vk::Format::BC1_RGB_UNORM_BLOCK, 1024, 256));
    let shape = vulkan!(gpu.get_image_sparse_memory_requirements(image.handle))[0].format_properties;
    assert_eq!(shape.image_granularity, vk::Extent3D { width: 512, height: 256, depth: 1 });
    bind_box(&gpu, &image, [512, 0, 0], [512, 256, 1]);
    let red_block = 0xf800u64;
    gpu.upload(&image, 0, &vec![red_block; 256 * 64]);
    let body = "vec4 texel;
        bool is_resident = sparseTexelsResidentARB(sparseTexelFetchARB(image, ivec2(x, 200), 0, texel));
        return texel.r + (is_resident ? 10 : 0);";
    Kernel::new("float", body)
        .declare("layout(binding = 1) uniform sampler2D image;")
        .bind(image.sampled(gpu.sampler(nearest())))
        .expect(&gpu, &[0.0, 200.0, 511.0, 512.0, 1023.0f32], |x, _| if x < 512.0 { 0.0 } else { 11.0 });
}

#[test]
fn texels_of_three_channels_lie_in_blocks_of_the_shape_for_four_with_either_tiling() {
    let gpu = Gpu::unvalidated();
    for tiling in [vk::ImageTiling::OPTIMAL, vk::ImageTiling::LINEAR] {
        let image = sparse_image(&gpu, image_2d(vk::Format::R32G32B32_UINT, 128, 70).tiling(tiling));
        let shape = vulkan!(gpu.get_image_sparse_memory_requirements(image.handle))[0].format_properties;
        assert_eq!(shape.image_granularity, vk::Extent3D { width: 64, height: 64, depth: 1 });
        bind_box(&gpu, &image, [64, 0, 0], [64, 70, 1]);
        let texel = |x: u32, y: u32| if x < 64 { [0; 3] } else { [x, y, 1000 * y + x] };
        gpu.upload(
            &image,
            0,
            &(0..128 * 70).map(|i| [i % 128, i / 128, 1000 * (i / 128) + i % 128]).collect::<Vec<_>>(),
        );
        gpu.read(&image).expect(texel);
        let body = "uvec4 texel;
            bool is_resident = sparseTexelsResidentARB(sparseTexelFetchARB(image, ivec2(i % 128, i / 128), 0, texel));
            return texel.b + uint(is_resident);";
        Kernel::new("uint", body)
            .declare("layout(binding = 1) uniform usampler2D image;")
            .bind(image.sampled(gpu.sampler(nearest())))
            .expect(&gpu, &[0u32; 128 * 70], |_, i| {
                texel(i as u32 % 128, i as u32 / 128)[2] + u32::from(i % 128 >= 64)
            });
    }
}

#[test]
fn texels_of_32_bytes_lie_in_blocks_of_64_by_32() {
    let gpu = crate::formats::gpu_with_long_texels();
    let image = sparse_image(&gpu, image_2d(vk::Format::R64G64B64A64_UINT, 128, 40));
    let shape = vulkan!(gpu.get_image_sparse_memory_requirements(image.handle))[0].format_properties;
    assert_eq!(shape.image_granularity, vk::Extent3D { width: 64, height: 32, depth: 1 });
    bind_box(&gpu, &image, [64, 0, 0], [64, 40, 1]);
    let texel = |x: u32, y: u32| [x.into(), y.into(), u64::MAX, u64::from(x * y) << 40];
    gpu.upload(&image, 0, &(0..128 * 40).map(|i| texel(i % 128, i / 128)).collect::<Vec<_>>());
    Kernel::new("u64vec4", "return imageLoad(image, ivec2(i % 128, i / 128));")
        .declare("layout(binding = 1) uniform u64image2D image;")
        .bind(image.storage())
        .expect(&gpu, &[[0u64; 4]; 128 * 40], |_, i| match i as u32 {
            i if i % 128 < 64 => [0; 4],
            i => texel(i % 128, i / 128),
        });
}

pub const BLOCK: u64 = 64 << 10;

/// Memory of the type that sparse resources ask for.
pub fn sparse_memory(gpu: &Gpu, blocks: u64) -> vk::DeviceMemory {
    let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
    let info =
        vk::MemoryAllocateInfo::default().allocation_size(blocks * BLOCK).memory_type_index(1).push_next(&mut flags);
    gpu.own(vulkan!(gpu.allocate_memory(&info, None)), ash::Device::free_memory)
}

pub fn bind(gpu: &Gpu, info: vk::BindSparseInfo) -> ash::prelude::VkResult<()> {
    let fence = gpu.fence();
    vulkan!(gpu.queue_bind_sparse(gpu.queue, &[info], fence))?;
    gpu.wait(fence)
}

/// A sparse buffer, which is used by the first word of each block.
struct Blocks<'gpu> {
    gpu: &'gpu Gpu,
    buffer: vk::Buffer,
}

impl Blocks<'_> {
    fn new(gpu: &Gpu, count: u64) -> Blocks<'_> {
        use vk::{BufferCreateFlags as Flags, BufferUsageFlags as Usage};
        let transfers = Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default()
            .flags(Flags::SPARSE_BINDING | Flags::SPARSE_RESIDENCY | Flags::SPARSE_ALIASED)
            .usage(transfers | Usage::STORAGE_BUFFER | Usage::STORAGE_TEXEL_BUFFER | Usage::SHADER_DEVICE_ADDRESS)
            .size(count * BLOCK);
        Blocks { gpu, buffer: gpu.own(vulkan!(gpu.create_buffer(&info, None)), ash::Device::destroy_buffer) }
    }

    /// Each pair is a block of the buffer and one of the memory.
    fn bind(
        &self,
        memory: vk::DeviceMemory,
        pairs: impl IntoIterator<Item = (u64, u64)>,
    ) -> ash::prelude::VkResult<()> {
        let one = vk::SparseMemoryBind::default().size(BLOCK).memory(memory);
        let binds: Vec<_> =
            pairs.into_iter().map(|(to, from)| one.resource_offset(to * BLOCK).memory_offset(from * BLOCK)).collect();
        let buffers = [vk::SparseBufferMemoryBindInfo::default().buffer(self.buffer).binds(&binds)];
        bind(self.gpu, vk::BindSparseInfo::default().buffer_binds(&buffers))
    }

    fn write(&self, block: u64, word: u32) {
        self.gpu
            .run(|commands| vulkan!(self.gpu.cmd_fill_buffer(commands.handle, self.buffer, block * BLOCK, 4, word)));
    }

    fn read(&self, block: u64) -> u32 {
        let (word, region) =
            (self.gpu.buffer(&[0]), vk::BufferCopy { src_offset: block * BLOCK, dst_offset: 0, size: 4 });
        self.gpu
            .run(|commands| vulkan!(self.gpu.cmd_copy_buffer(commands.handle, self.buffer, word.handle, &[region])));
        word.read()[0]
    }
}

#[test]
fn memory_of_the_type_that_was_not_asked_for_is_bound_with_its_contents_and_stays_mapped() {
    // Zink does this, though Vulkan forbids it.
    let gpu = Gpu::unvalidated();
    let _neighbour = gpu.memory(BLOCK);
    for size in [2 * BLOCK, 2 * BLOCK, 64 * BLOCK] {
        gpu.scope(|| {
            let (memory, blocks) = (gpu.memory(size), Blocks::new(&gpu, 4));
            let word = vulkan!(gpu.map_memory(memory, BLOCK, 4, Default::default())).unwrap().cast::<u32>();
            // SAFETY: the word is mapped, and the device is idle.
            assert_eq!(unsafe { word.replace(5) }, 0);
            blocks.bind(memory, [(0, 1), (3, 1)]).unwrap();
            assert_eq!(blocks.read(0), 5);
            blocks.write(3, 6);
            // SAFETY: as above.
            assert_eq!((blocks.read(0), unsafe { word.read() }), (6, 6));
        });
    }
}

#[test]
fn more_scattered_blocks_are_bound_than_the_kernel_has_mappings_for() {
    child(|_| {
        // Each block and each gap would take one of the usual 65,530.
        const COUNT: u64 = 34_000;
        let gpu = Gpu::unvalidated();
        let (memory, blocks) = (sparse_memory(&gpu, COUNT), Blocks::new(&gpu, 2 * COUNT));
        blocks.bind(memory, (0..COUNT).map(|number| (2 * number, number))).unwrap();
        let [moved, aliased] = [COUNT - 1, COUNT - 2];
        for (word, number) in [(1, 0), (2, moved), (3, aliased)] {
            blocks.write(2 * number, word);
        }
        blocks.bind(vk::DeviceMemory::null(), [(2 * moved, 0)]).unwrap();
        blocks.bind(memory, [(1, moved), (3, aliased)]).unwrap();
        assert_eq!([0, 1, 3].map(|block| blocks.read(block)), [1, 2, 3]);
        blocks.write(3, 4);
        assert_eq!(blocks.read(2 * aliased), 4);
        vec![]
    })
    .run("");
}

/// Three blocks, of which only the middle one has memory.
fn buffer_with_holes(gpu: &Gpu) -> Blocks<'_> {
    let blocks = Blocks::new(gpu, 3);
    blocks.bind(sparse_memory(gpu, 1), [(1, 0)]).unwrap();
    blocks.write(1, 0);
    blocks
}

#[test]
fn transfers_to_a_buffer_leave_its_holes_zero() {
    let gpu = Gpu::new();
    let blocks = buffer_with_holes(&gpu);
    gpu.run(|commands| vulkan!(gpu.cmd_fill_buffer(commands.handle, blocks.buffer, 0, 3 * BLOCK, 0x0102_0304)));
    assert_eq!([0, 1, 2].map(|block| blocks.read(block)), [0, 0x0102_0304, 0]);

    let words = gpu.buffer(&(0..3 * BLOCK as u32 / 4).collect::<Vec<_>>());
    let region = vk::BufferCopy { src_offset: 0, dst_offset: 8, size: 3 * BLOCK - 8 };
    gpu.run(|commands| vulkan!(gpu.cmd_copy_buffer(commands.handle, words.handle, blocks.buffer, &[region])));
    assert_eq!([1, 2].map(|block| blocks.read(block)), [BLOCK as u32 / 4 - 2, 0]);
}

#[test]
fn shaders_store_and_add_nothing_to_the_holes_of_a_buffer() {
    let gpu = Gpu::new();
    let blocks = buffer_with_holes(&gpu);
    let whole = Binding::buffer(vk::DescriptorType::STORAGE_BUFFER, blocks.buffer, 0, vk::WHOLE_SIZE);
    let with_words = |body| Kernel::new("uint", body).declare("layout(binding = 1) buffer B { uint words[]; };");
    let sums = with_words("atomicAdd(words[x << 14], 5); return atomicAdd(words[x << 14], 1);").bind(whole.clone());
    assert_eq!(sums.run(&gpu, &[0u32, 1, 2]), [0, 5, 0]);
    with_words("words[x << 14] = 7; return 0;").bind(whole).run(&gpu, &[0u32, 1, 2]);
    assert_eq!([0, 1, 2].map(|block| blocks.read(block)), [0, 7, 0]);

    // Each vector has two words on either side of the border between two blocks.
    let address = vulkan!(gpu.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(blocks.buffer)));
    Kernel::new("uint64_t", "Vector(x).value = uvec4(1, 2, 3, 4); return x;")
        .declare("layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Vector { uvec4 value; };")
        .run(&gpu, &[1, 2].map(|block| address + block * BLOCK - 8));
    assert_eq!([1, 2].map(|block| blocks.read(block)), [3, 0]);

    let info = vk::BufferViewCreateInfo::default().buffer(blocks.buffer).format(vk::Format::R32_UINT).range(3 * BLOCK);
    let view = gpu.own(vulkan!(gpu.create_buffer_view(&info, None)), ash::Device::destroy_buffer_view);
    Kernel::new("uint", "imageStore(texels, int(x << 14), uvec4(9)); return 0;")
        .declare("layout(binding = 1, r32ui) uniform uimageBuffer texels;")
        .bind(Binding::texel_buffer(vk::DescriptorType::STORAGE_TEXEL_BUFFER, view))
        .run(&gpu, &[0u32, 1, 2]);
    assert_eq!([0, 1, 2].map(|block| blocks.read(block)), [0, 9, 0]);
}

#[test]
fn the_sanitizer_leaves_the_holes_of_a_buffer_unwritten() {
    let process = child(|_| {
        shaders_store_and_add_nothing_to_the_holes_of_a_buffer();
        vec![]
    });
    process.env("VKILN_CHECK", "1").run("");
}

#[test]
fn shaders_store_and_add_nothing_to_the_holes_of_an_image() {
    let gpu = Gpu::new();
    let image = sparse_image(&gpu, image_2d(vk::Format::R32_UINT, 256, 128));
    bind_box(&gpu, &image, [128, 0, 0], [128, 128, 1]);
    let body = "imageStore(image, ivec2(x, 3), uvec4(5)); memoryBarrierImage();
        imageAtomicAdd(image, ivec2(x, 3), 1); return imageAtomicAdd(image, ivec2(x, 3), 1);";
    Kernel::new("uint", body)
        .declare("layout(binding = 1, r32ui) coherent uniform uimage2D image;")
        .bind(image.storage())
        .expect(&gpu, &[0u32, 127, 128, 255], |x, _| if x < 128 { 0 } else { 6 });
    let texels = gpu.read::<u32>(&image);
    assert_eq!([texels.at(127, 3), texels.at(128, 3)], [0, 7]);
}

#[test]
fn draws_copies_blits_and_resolves_leave_the_holes_of_an_image_zero() {
    let gpu = Gpu::new();
    let image = sparse_image(&gpu, image_2d(RGBA8, 256, 128));
    bind_box(&gpu, &image, [128, 0, 0], [128, 128, 1]);
    let expect_right_half = |image: &Image, color| gpu.read(image).expect(|x, _| if x < 128 { CLEAR } else { color });
    Target::of(image).draw(&gpu, Graphics::default(), &everywhere(RED));
    expect_right_half(&image, RED);
    gpu.upload(&image, 0, &vec![GREEN; 256 * 128]);
    expect_right_half(&image, GREEN);

    let source = gpu.texture(image_2d(RGBA8, 1, 1), &[BLUE]);
    let corners = |x, y| [vk::Offset3D::default(), vk::Offset3D { x, y, z: 1 }];
    let blit = [vk::ImageBlit {
        src_subresource: source.level(0),
        src_offsets: corners(1, 1),
        dst_subresource: image.level(0),
        dst_offsets: corners(256, 128),
    }];
    gpu.run(|commands| {
        vulkan!(gpu.cmd_blit_image(
            commands.handle,
            source.handle,
            GENERAL,
            image.handle,
            GENERAL,
            &blit,
            vk::Filter::NEAREST
        ))
    });
    expect_right_half(&image, BLUE);

    // The samples that are drawn to a hole are gone before they are resolved.
    let samples = sparse_image(&gpu, image_2d(RGBA8, 256, 128).samples(vk::SampleCountFlags::TYPE_4));
    bind_box(&gpu, &samples, [128, 0, 0], [128, 128, 1]);
    let resolved = gpu.image(image_2d(RGBA8, 256, 128));
    Target { resolve: Some(resolved), ..Target::of(samples) }.draw(&gpu, Graphics::default(), &everywhere(WHITE));
    expect_right_half(&resolved, WHITE);
}
