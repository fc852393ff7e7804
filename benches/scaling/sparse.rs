//! Loads that bind the blocks of a sparse resource in scattered order, write them all, and unbind them.

use crate::Load;
use crate::cost::{Cost, measure};
use crate::harness::*;

pub const LOADS: &[Load] = &[
    Load { name: "sparse-buffer-blocks", usual: 500, run: buffer_blocks },
    Load { name: "sparse-image-blocks", usual: 256, run: image_blocks },
];

const BLOCK_BYTES: u64 = 64 << 10;
/// Of a block of an image with texels of four bytes.
const BLOCK_SIDE: u32 = 128;

/// Where in the memory a block is. Neighbours in the resource are never neighbours there, so no bindings merge.
fn memory_offset(block: u32, count: u32) -> u64 {
    u64::from(count - 1 - block) * BLOCK_BYTES
}

fn allocate(gpu: &Gpu, needs: vk::MemoryRequirements) -> vk::DeviceMemory {
    assert!(BLOCK_BYTES.is_multiple_of(needs.alignment));
    let info = vk::MemoryAllocateInfo::default()
        .allocation_size(needs.size)
        .memory_type_index(needs.memory_type_bits.trailing_zeros());
    gpu.own(vulkan!(gpu.allocate_memory(&info, None)), ash::Device::free_memory)
}

fn bind(gpu: &Gpu, info: vk::BindSparseInfo) {
    let fence = gpu.fence();
    vulkan!(gpu.queue_bind_sparse(gpu.queue, &[info], fence)).unwrap();
    gpu.wait(fence).unwrap();
}

/// Each block gets its number, and gives it back.
fn buffer_blocks(size: u32) -> Cost {
    let gpu = Gpu::unvalidated();
    let info = vk::BufferCreateInfo::default()
        .flags(vk::BufferCreateFlags::SPARSE_BINDING | vk::BufferCreateFlags::SPARSE_RESIDENCY)
        .usage(vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST)
        .size(u64::from(size) * BLOCK_BYTES);
    let numbers = Vec::from_iter(1..=size);
    let source = gpu.buffer(&numbers);
    let results = gpu.buffer(&vec![0u32; size as usize]);
    gpu.run(|_| {});
    let cost = measure(|| {
        let buffer = gpu.own(vulkan!(gpu.create_buffer(&info, None)), ash::Device::destroy_buffer);
        let bind_all = |memory| {
            let block = |block: u32| vk::SparseMemoryBind {
                resource_offset: u64::from(block) * BLOCK_BYTES,
                size: BLOCK_BYTES,
                memory,
                memory_offset: memory_offset(block, size),
                ..Default::default()
            };
            let binds = Vec::from_iter((0..size).map(block));
            let buffers = [vk::SparseBufferMemoryBindInfo::default().buffer(buffer).binds(&binds)];
            bind(&gpu, vk::BindSparseInfo::default().buffer_binds(&buffers));
        };
        let regions = |from: u64, to: u64| {
            Vec::from_iter((0..size.into()).map(|at: u64| vk::BufferCopy {
                src_offset: at * from,
                dst_offset: at * to,
                size: 4,
            }))
        };
        bind_all(allocate(&gpu, vulkan!(gpu.get_buffer_memory_requirements(buffer))));
        gpu.run(|commands| {
            vulkan!(gpu.cmd_copy_buffer(commands.handle, source.handle, buffer, &regions(4, BLOCK_BYTES)));
            commands.barrier();
            vulkan!(gpu.cmd_copy_buffer(commands.handle, buffer, results.handle, &regions(BLOCK_BYTES, 4)));
        });
        bind_all(vk::DeviceMemory::null());
    });
    assert_eq!(results.read(), numbers);
    cost
}

/// A shader writes each block's number to a texel of it, and another reads those that are resident.
fn image_blocks(size: u32) -> Cost {
    const COLUMNS: u32 = 64;
    let gpu = Gpu::unvalidated();
    let info = image_2d(vk::Format::R32_UINT, COLUMNS * BLOCK_SIDE, size / COLUMNS * BLOCK_SIDE);
    let image = gpu.image(info.flags(vk::ImageCreateFlags::SPARSE_BINDING | vk::ImageCreateFlags::SPARSE_RESIDENCY));
    let results = gpu.buffer(&vec![0u32; size as usize]);
    let set = gpu.set(&[image.storage(), results.storage()]);
    let pipeline = |body: &str| {
        let source = format!(
            "layout(binding = 0, r32ui) uniform uimage2D image;
            layout(binding = 1) buffer Words {{ uint words[]; }};
            void main() {{
                uint number = gl_WorkGroupID.y * {COLUMNS} + gl_WorkGroupID.x;
                ivec2 at = ivec2(gl_WorkGroupID.xy * {BLOCK_SIDE});
                {body}
            }}"
        );
        gpu.compute(set.layout, &source)
    };
    let write = pipeline("imageStore(image, at, uvec4(number + 1));");
    let read = pipeline(
        "uvec4 texel; if (sparseTexelsResidentARB(sparseImageLoadARB(image, at, texel))) words[number] = texel.x;",
    );
    let write_and_read = || {
        gpu.run(|commands| {
            commands.dispatch(&write, &set, [COLUMNS, size / COLUMNS, 1]);
            commands.dispatch(&read, &set, [COLUMNS, size / COLUMNS, 1]);
        })
    };
    let bind_all = |memory| {
        let block = |block: u32| {
            let [x, y] = [block % COLUMNS, block / COLUMNS].map(|at| (at * BLOCK_SIDE) as i32);
            vk::SparseImageMemoryBind::default()
                .subresource(vk::ImageSubresource::default().aspect_mask(image.aspects()))
                .offset(vk::Offset3D { x, y, z: 0 })
                .extent(vk::Extent3D { width: BLOCK_SIDE, height: BLOCK_SIDE, depth: 1 })
                .memory(memory)
                .memory_offset(memory_offset(block, size))
        };
        let binds = Vec::from_iter((0..size).map(block));
        let images = [vk::SparseImageMemoryBindInfo::default().image(image.handle).binds(&binds)];
        bind(&gpu, vk::BindSparseInfo::default().image_binds(&images));
    };
    write_and_read();
    assert!(results.read().iter().all(|&word| word == 0), "no block is resident yet");
    let cost = measure(|| {
        bind_all(allocate(&gpu, vulkan!(gpu.get_image_memory_requirements(image.handle))));
        write_and_read();
        bind_all(vk::DeviceMemory::null());
    });
    assert_eq!(results.read(), Vec::from_iter(1..=size));
    cost
}
