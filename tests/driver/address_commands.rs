//! `VK_KHR_device_address_commands`: commands that are given addresses in place of buffers.

use crate::harness::*;
use crate::newer::*;

/// The validation layer does not know the extension yet.
fn address_gpu() -> Gpu {
    const ADDRESS_COMMAND_FEATURES: i32 = 1000318006;
    let newer = &[c"VK_KHR_device_address_commands"];
    Gpu::with(Options { newer, more_features: &[ADDRESS_COMMAND_FEATURES], unvalidated: true, ..Options::default() })
}

/// Every buffer of the harness may be a storage buffer, which a command must say.
const STORAGE: AddressCommandFlags = 1 << 2;

/// Some elements of a buffer.
fn range<T: bytemuck::Pod>(buffer: &Buffer<T>, elements: std::ops::Range<usize>) -> DeviceAddressRange {
    let bytes = |count: usize| (count * size_of::<T>()) as u64;
    DeviceAddressRange { address: buffer.address + bytes(elements.start), size: bytes(elements.len()) }
}

fn strided(range: DeviceAddressRange, stride: usize) -> StridedDeviceAddressRange {
    StridedDeviceAddressRange { address: range.address, size: range.size, stride: stride as u64 }
}

#[test]
fn memory_is_filled_updated_and_copied() {
    let gpu = address_gpu();
    let fill: PFN_vkCmdFillMemoryKHR = gpu.command(c"vkCmdFillMemoryKHR");
    let update: PFN_vkCmdUpdateMemoryKHR = gpu.command(c"vkCmdUpdateMemoryKHR");
    let copy: PFN_vkCmdCopyMemoryKHR = gpu.command(c"vkCmdCopyMemoryKHR");
    let words = gpu.buffer(&[0u32; 10]);
    gpu.run(|commands| {
        vulkan!(fill(commands.handle, &range(&words, 1..3), STORAGE, 7));
        vulkan!(update(commands.handle, &range(&words, 3..5), STORAGE, 8, [8u32, 9].as_ptr().cast()));
        commands.barrier();
        // The target is longer than the source, whose size counts.
        let (src_range, dst_range) = (range(&words, 2..5), range(&words, 6..10));
        let region = DeviceMemoryCopy { src_range, src_flags: STORAGE, dst_range, dst_flags: STORAGE, ..cleared() };
        vulkan!(copy(commands.handle, &CopyDeviceMemoryInfo { region_count: 1, p_regions: &region, ..cleared() }));
    });
    assert_eq!(words.read(), [0, 7, 7, 8, 9, 0, 7, 8, 9, 0]);
}

#[test]
fn texels_go_to_an_image_and_back_with_their_own_row_lengths() {
    let gpu = address_gpu();
    let image = gpu.image(image_2d(RGBA8, 2, 2));
    let source = gpu.buffer(&[RED, GREEN, CLEAR, BLUE, WHITE, CLEAR]);
    let target = gpu.buffer(&[CLEAR; 6]);
    gpu.run(|commands| {
        for (name, address_range, address_row_length) in [
            (c"vkCmdCopyMemoryToImageKHR", range(&source, 0..6), 3),
            (c"vkCmdCopyImageToMemoryKHR", range(&target, 1..5), 0),
        ] {
            let region = DeviceMemoryImageCopy {
                address_range,
                address_flags: STORAGE,
                address_row_length,
                image_subresource: image.level(0),
                image_layout: GENERAL,
                image_extent: image.info.extent,
                ..cleared()
            };
            let info =
                CopyDeviceMemoryImageInfo { image: image.handle, region_count: 1, p_regions: &region, ..cleared() };
            let copy: PFN_vkCmdCopyMemoryToImageKHR = gpu.command(name);
            vulkan!(copy(commands.handle, &info));
            commands.barrier();
        }
    });
    assert_eq!(target.read(), [CLEAR, RED, GREEN, BLUE, WHITE, CLEAR]);
}

#[test]
fn a_draw_has_its_vertices_indices_arguments_and_count_at_addresses() {
    let gpu = address_gpu();
    let bind_vertices: PFN_vkCmdBindVertexBuffers3KHR = gpu.command(c"vkCmdBindVertexBuffers3KHR");
    let bind_indices: PFN_vkCmdBindIndexBuffer3KHR = gpu.command(c"vkCmdBindIndexBuffer3KHR");
    let draw: PFN_vkCmdDrawIndexedIndirectCount2KHR = gpu.command(c"vkCmdDrawIndexedIndirectCount2KHR");
    let length = everywhere(RED).len();
    let vertices = gpu.buffer(&[RED, GREEN, BLUE].map(everywhere).concat());
    let indices = gpu.buffer(&(0..2 * length as u16).collect::<Vec<_>>());
    // The second draw would cover the first, but the count leaves it out.
    let arguments = gpu.buffer(&[[length as u32, 1, 0, 0, 0], [length as u32, 1, length as u32, 0, 0]]);
    let count = gpu.buffer(&[2u32, 1]);
    let target = gpu.target();
    let pipeline = gpu.graphics(&target, Graphics::default());
    target.render(&gpu, |commands| {
        commands.bind(&pipeline);
        let address_range = strided(range(&vertices, length..3 * length), 0);
        let info = BindVertexBuffer3Info { address_range, address_flags: STORAGE, ..cleared() };
        vulkan!(bind_vertices(commands.handle, 0, 1, &info));
        let address_range = range(&indices, 0..2 * length);
        let index_type = vk::IndexType::UINT16;
        let info = BindIndexBuffer3Info { address_range, address_flags: STORAGE, index_type, ..cleared() };
        vulkan!(bind_indices(commands.handle, &info));
        let info = DrawIndirectCount2Info {
            address_range: strided(range(&arguments, 0..2), size_of::<vk::DrawIndexedIndirectCommand>()),
            address_flags: STORAGE,
            count_address_range: range(&count, 1..2),
            count_address_flags: STORAGE,
            max_draw_count: 2,
            ..cleared()
        };
        vulkan!(draw(commands.handle, &info));
    });
    gpu.read(&target.colors[0]).expect(|_, _| GREEN);
}

#[test]
fn a_dispatch_has_its_size_at_an_address() {
    let gpu = address_gpu();
    let dispatch: PFN_vkCmdDispatchIndirect2KHR = gpu.command(c"vkCmdDispatchIndirect2KHR");
    let sizes = gpu.buffer(&[[1u32, 1, 1], [2, 3, 4]]);
    let total = gpu.buffer(&[0u32]);
    let set = gpu.set(&[total.storage()]);
    let source = "layout(binding = 0) buffer Total { uint total; }; void main() { atomicAdd(total, 1); }";
    let pipeline = gpu.compute(set.layout, source);
    gpu.run(|commands| {
        commands.bind(&pipeline);
        commands.bind_set(&pipeline, &set);
        let info = DispatchIndirect2Info { address_range: range(&sizes, 1..2), address_flags: STORAGE, ..cleared() };
        vulkan!(dispatch(commands.handle, &info));
    });
    assert_eq!(total.read(), [24]);
}

#[test]
fn an_acceleration_structure_lies_at_the_address_that_it_is_created_at() {
    let gpu = address_gpu();
    let create: PFN_vkCreateAccelerationStructure2KHR = gpu.command(c"vkCreateAccelerationStructure2KHR");
    let storage = gpu.buffer(&[0u8; 1024]);
    let address_range = range(&storage, 256..1024);
    let ty = vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL;
    let info = AccelerationStructureCreateInfo2 { address_range, address_flags: STORAGE, ty, ..cleared() };
    let mut structure = vk::AccelerationStructureKHR::null();
    vulkan!(create(gpu.handle(), &info, std::ptr::null(), &mut structure)).result().unwrap();
    let info = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(structure);
    assert_eq!(vulkan!(gpu.structures().get_acceleration_structure_device_address(&info)), address_range.address);
    vulkan!(gpu.structures().destroy_acceleration_structure(structure, None));
}
