//! Copies, fills and updates of buffers, and the host's access to their memory.

use crate::bench::*;
use crate::harness::*;

pub const OPERATIONS: &[Operation] = &[
    operation("copy", BYTES, |bench, bytes| copy(bench, bytes, 1, 0)),
    operation("copy-unaligned", BYTES, |bench, bytes| copy(bench, bytes, 1, 3)),
    operation("copy-regions", COUNTS, |bench, regions| copy(bench, 64 * regions, regions, 0)),
    operation("fill-zeros", BYTES, |bench, bytes| fill(bench, bytes, 0)),
    operation("fill-pattern", BYTES, |bench, bytes| fill(bench, bytes, 0x0102_0304)),
    operation("update", &[16, 65536], update),
    operation("upload-by-staging", BYTES, upload_by_staging),
    operation("map-flush-unmap", BYTES, map_flush_unmap),
];

/// Copies to `offset` bytes into the target.
fn copy(bench: &Bench, bytes: u32, region_count: u32, offset: u64) {
    let data = crate::harness::bytes(&noise(bytes));
    let source = bench.buffer(&data);
    let target = bench.buffer(&vec![0u8; data.len() + offset as usize]);
    let size = u64::from(bytes / region_count);
    let region = |index| vk::BufferCopy { src_offset: index * size, dst_offset: offset + index * size, size };
    let regions: Vec<_> = (0..region_count.into()).map(region).collect();
    bench.time_command(|commands| vulkan!(bench.cmd_copy_buffer(commands, source.handle, target.handle, &regions)));
    assert!(target.read()[offset as usize..] == data);
}

fn fill(bench: &Bench, bytes: u32, value: u32) {
    let target = bench.buffer(&noise(bytes));
    bench.time_command(|commands| vulkan!(bench.cmd_fill_buffer(commands, target.handle, 0, vk::WHOLE_SIZE, value)));
    assert!(target.read().iter().all(|&word| word == value));
}

fn update(bench: &Bench, bytes: u32) {
    let data = crate::harness::bytes(&noise(bytes));
    let target = bench.buffer(&vec![0u8; data.len()]);
    bench.time_command(|commands| vulkan!(bench.cmd_update_buffer(commands, target.handle, 0, &data)));
    assert!(target.read() == data);
}

/// Makes a staging buffer, fills it, copies it and destroys it.
fn upload_by_staging(bench: &Bench, bytes: u32) {
    let data = noise(bytes);
    let target = bench.buffer(&vec![0u32; data.len()]);
    let region = vk::BufferCopy::default().size(bytes.into());
    bench.time(|| {
        bench.run(|commands| {
            let staging = bench.buffer_for(vk::BufferUsageFlags::TRANSFER_SRC, &data);
            vulkan!(bench.cmd_copy_buffer(commands.handle, staging.handle, target.handle, &[region]));
        });
    });
    assert!(target.read() == data);
}

fn map_flush_unmap(bench: &Bench, bytes: u32) {
    let memory = bench.memory(bytes.into());
    let range = [vk::MappedMemoryRange::default().memory(memory).size(vk::WHOLE_SIZE)];
    bench.time(|| {
        assert!(!vulkan!(bench.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())).unwrap().is_null());
        vulkan!(bench.invalidate_mapped_memory_ranges(&range)).unwrap();
        vulkan!(bench.flush_mapped_memory_ranges(&range)).unwrap();
        vulkan!(bench.unmap_memory(memory));
    });
}
