//! Sparse binding, and the shapes of sparse blocks. Every mip level is padded to whole blocks, so no image has a mip tail.

use super::command_buffers::{batch, submit};
use super::prelude::*;
use super::resources::image_info;
use crate::device::image_support::image_properties;
use crate::format::Format;
use crate::object::region::Corner;
use crate::os::limits;
use crate::queue::Step;
use crate::resource::{Image, ImageInfo, Span, SparseRange, Tiling};

fn block_properties(tiling: Tiling, format: &Format, samples: u32) -> Option<vk::SparseImageFormatProperties> {
    let [width, height, depth] = tiling.shifts(format.bytes, samples)?.map(|shift| 1 << shift);
    let in_texels = vk::Extent3D { width: width * format.block[0], height: height * format.block[1], depth };
    let shape = vk::SparseImageFormatProperties::default().image_granularity(in_texels);
    Some(shape.aspect_mask(vk::ImageAspectFlags::COLOR))
}

fn format_properties(info: &vk::PhysicalDeviceSparseImageFormatInfo2) -> Option<vk::SparseImageFormatProperties> {
    let vk::PhysicalDeviceSparseImageFormatInfo2 { format, ty, samples, usage, tiling, .. } = *info;
    let flags = vk::ImageCreateFlags::SPARSE_BINDING | vk::ImageCreateFlags::SPARSE_RESIDENCY;
    let image = vk::PhysicalDeviceImageFormatInfo2 { format, ty, tiling, usage, flags, ..Default::default() };
    let samples = image_properties(&image)?.sample_counts & samples;
    block_properties(Tiling::sparse(ty), Format::get(format)?, std::num::NonZero::new(samples.as_raw())?.get())
}

pub unsafe fn get_physical_device_sparse_image_format_properties(
    _: vk::PhysicalDevice,
    format: vk::Format,
    ty: vk::ImageType,
    samples: vk::SampleCountFlags,
    usage: vk::ImageUsageFlags,
    tiling: vk::ImageTiling,
    count: &mut u32,
    out: *mut vk::SparseImageFormatProperties,
) {
    let info = vk::PhysicalDeviceSparseImageFormatInfo2 { format, ty, samples, usage, tiling, ..Default::default() };
    _ = enumerate(count, out, format_properties(&info));
}

pub unsafe fn get_physical_device_sparse_image_format_properties2(
    _: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceSparseImageFormatInfo2,
    count: &mut u32,
    out: *mut vk::SparseImageFormatProperties2,
) {
    _ = enumerate_into(count, out, format_properties(info), |out, found| out.properties = found);
}

fn requirements(image: &ImageInfo) -> Option<vk::SparseImageMemoryRequirements> {
    let blocks = block_properties(image.tiling(), image.format, image.samples)?;
    Some(vk::SparseImageMemoryRequirements::default().format_properties(blocks).image_mip_tail_first_lod(image.levels))
}

pub unsafe fn get_image_sparse_memory_requirements(
    _: vk::Device,
    image: vk::Image,
    count: &mut u32,
    out: *mut vk::SparseImageMemoryRequirements,
) {
    _ = enumerate(count, out, requirements(&image.get().info));
}

pub unsafe fn get_image_sparse_memory_requirements2(
    _: vk::Device,
    info: &vk::ImageSparseMemoryRequirementsInfo2,
    count: &mut u32,
    out: *mut vk::SparseImageMemoryRequirements2,
) {
    _ = enumerate_into(count, out, requirements(&info.image.get().info), |out, found| out.memory_requirements = found);
}

pub unsafe fn get_device_image_sparse_memory_requirements(
    _: vk::Device,
    info: &vk::DeviceImageMemoryRequirements,
    count: &mut u32,
    out: *mut vk::SparseImageMemoryRequirements2,
) {
    let found = image_info(&*info.p_create_info).ok().and_then(|image| requirements(&image));
    _ = enumerate_into(count, out, found, |out, found| out.memory_requirements = found);
}

/// `memory` is null to unbind.
unsafe fn bind_step(
    range: &Option<Arc<SparseRange>>,
    (offset, size): (u64, u64),
    (memory, memory_offset): (vk::DeviceMemory, u64),
) -> Step {
    let range = range.clone().expect("memory is bound to blocks of a resource that is not sparse");
    let backer = memory
        .optional()
        .map(|memory| memory.backer().cloned().expect("memory of less than a block is bound to a sparse resource"));
    Step::Call(Box::new(move || {
        if let Err(error) = range.bind(offset, size, backer.as_ref().map(|backer| (backer, memory_offset))) {
            panic!("cannot bind sparse memory: {}", limits::cause(&error));
        }
    }))
}

unsafe fn opaque_steps(range: &Option<Arc<SparseRange>>, binds: &[vk::SparseMemoryBind]) -> impl Iterator<Item = Step> {
    binds.iter().map(move |bind| bind_step(range, (bind.resource_offset, bind.size), (bind.memory, bind.memory_offset)))
}

unsafe fn image_steps(image: &Image, bind: &vk::SparseImageMemoryBind) -> impl Iterator<Item = Step> {
    let vk::ImageSubresource { aspect_mask, mip_level, array_layer: base_array_layer } = bind.subresource;
    let layers = vk::ImageSubresourceLayers { aspect_mask, mip_level, base_array_layer, layer_count: 1 };
    let rows = Corner { image, layers, offset: bind.offset }.surface(0, bind.extent).tile_rows();
    (0..).zip(rows).map(move |(number, row): (u64, Span)| {
        let offset = row.address().wrapping_sub(image.surface(0, 0).span.address());
        let size = row.len() as u64;
        bind_step(&image.sparse, (offset, size), (bind.memory, bind.memory_offset + number * size))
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
        let buffers =
            buffers.flat_map(|one| opaque_steps(&one.buffer.get().sparse, slice(one.p_binds, one.bind_count)));
        let opaque = slice(info.p_image_opaque_binds, info.image_opaque_bind_count).iter();
        let opaque = opaque.flat_map(|one| opaque_steps(&one.image.get().sparse, slice(one.p_binds, one.bind_count)));
        let images = slice(info.p_image_binds, info.image_bind_count).iter().flat_map(|one| {
            slice(one.p_binds, one.bind_count).iter().flat_map(|bind| image_steps(one.image.get(), bind))
        });
        batch(
            queue,
            info.p_next,
            slice(info.p_wait_semaphores, info.wait_semaphore_count),
            &[],
            buffers.chain(opaque).chain(images),
            slice(info.p_signal_semaphores, info.signal_semaphore_count),
        )
    });
    submit(queue, steps.collect(), fence)
}
