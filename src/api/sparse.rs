//! Sparse binding.

use super::command_buffers::{batch, submit};
use super::prelude::*;
use crate::queue::Step;
use crate::resource::SparseRange;

unsafe fn bind_steps(range: &Option<Arc<SparseRange>>, binds: &[vk::SparseMemoryBind]) -> impl Iterator<Item = Step> {
    binds.iter().map(move |bind| {
        let range = range.clone().expect("memory is bound to blocks of a resource that is not sparse");
        let (offset, size) = (bind.resource_offset, bind.size);
        let memory = bind.memory.optional().map(|memory| memory.span.from(bind.memory_offset));
        Step::Call(Box::new(move || {
            range.bind(offset, size, memory).unwrap_or_else(|error| panic!("cannot bind sparse memory: {error}"))
        }))
    })
}

pub unsafe fn queue_bind_sparse(
    queue: vk::Queue,
    count: u32,
    infos: *const vk::BindSparseInfo,
    fence: vk::Fence,
) -> Result {
    let steps = slice(infos, count).iter().flat_map(|info| {
        let buffers = slice(info.p_buffer_binds, info.buffer_bind_count).iter();
        let buffers = buffers.flat_map(|one| bind_steps(&one.buffer.get().sparse, slice(one.p_binds, one.bind_count)));
        let images = slice(info.p_image_opaque_binds, info.image_opaque_bind_count).iter();
        let images = images.flat_map(|one| bind_steps(&one.image.get().sparse, slice(one.p_binds, one.bind_count)));
        batch(
            info.p_next,
            slice(info.p_wait_semaphores, info.wait_semaphore_count),
            buffers.chain(images),
            slice(info.p_signal_semaphores, info.signal_semaphore_count),
        )
    });
    submit(queue, steps.collect(), fence)
}
