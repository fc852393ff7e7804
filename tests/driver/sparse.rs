//! Sparse buffers.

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
