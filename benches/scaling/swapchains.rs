//! Loads that present to a headless surface.

use crate::Load;
use crate::cost::{Cost, measure};
use crate::harness::*;
use ash::{ext, khr};

pub const LOADS: &[Load] = &[
    Load { name: "swapchain-frames", usual: 200, run: |size| present(1, size, 64) },
    Load { name: "swapchain-pixels", usual: 400, run: |size| present(1, 20, size) },
    Load { name: "swapchains", usual: 50, run: |size| present(size, 2, 64) },
];

const FORMAT: vk::Format = vk::Format::B8G8R8A8_UNORM;
const WIDTH: u32 = 1024;

/// Makes `swapchains` that replace each other, and presents `frames` of so many `rows` with each.
fn present(swapchains: u32, frames: u32, rows: u32) -> Cost {
    let gpu = Gpu::with(Options { unvalidated: true, presenting: true, ..Default::default() });
    let surfaces = khr::surface::Instance::new(&LOADER, &gpu.instance);
    let headless = ext::headless_surface::Instance::new(&LOADER, &gpu.instance);
    let api = khr::swapchain::Device::new(&gpu.instance, &gpu);
    let surface = vulkan!(headless.create_headless_surface(&Default::default(), None)).unwrap();
    let capabilities = vulkan!(surfaces.get_physical_device_surface_capabilities(gpu.physical, surface)).unwrap();
    let info = vk::SwapchainCreateInfoKHR::default()
        .surface(surface)
        .min_image_count(capabilities.min_image_count)
        .image_format(FORMAT)
        .image_extent(vk::Extent2D { width: WIDTH, height: rows })
        .image_array_layers(1)
        .image_usage(vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST)
        .pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
        .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
        .present_mode(vk::PresentModeKHR::FIFO);
    gpu.run(|_| {});
    let cost = measure(|| {
        let mut swapchain = vk::SwapchainKHR::null();
        for _ in 0..swapchains {
            let old = swapchain;
            swapchain = vulkan!(api.create_swapchain(&info.old_swapchain(old), None)).unwrap();
            vulkan!(api.destroy_swapchain(old, None));
            for frame in 0..frames {
                gpu.scope(|| present_frame(&gpu, &api, swapchain, rows, frame as u8));
            }
            vulkan!(gpu.queue_wait_idle(gpu.queue)).unwrap();
        }
        vulkan!(api.destroy_swapchain(swapchain, None));
    });
    vulkan!(surfaces.destroy_surface(surface, None));
    cost
}

/// Fills an image with a grey, and checks its last pixel.
fn present_frame(gpu: &Gpu, api: &khr::swapchain::Device, swapchain: vk::SwapchainKHR, rows: u32, grey: u8) {
    let fence = gpu.fence();
    let (index, _) = vulkan!(api.acquire_next_image(swapchain, PATIENCE, vk::Semaphore::null(), fence)).unwrap();
    gpu.wait(fence).unwrap();
    let handle = vulkan!(api.get_swapchain_images(swapchain)).unwrap()[index as usize];
    let image = Image { handle, view: vk::ImageView::null(), info: image_2d(FORMAT, WIDTH, rows) };
    let pixel = gpu.buffer(&[[!grey; 4]]);
    gpu.run(|commands| {
        let color = vk::ClearColorValue { float32: floats([grey; 4]) };
        let last = vk::BufferImageCopy::default()
            .image_subresource(image.level(0))
            .image_offset(vk::Offset3D { x: WIDTH as i32 - 1, y: rows as i32 - 1, z: 0 })
            .image_extent(vk::Extent3D { width: 1, height: 1, depth: 1 });
        commands.transition(&image, vk::ImageLayout::UNDEFINED, GENERAL);
        vulkan!(gpu.cmd_clear_color_image(commands.handle, handle, GENERAL, &color, &[image.whole()]));
        commands.barrier();
        vulkan!(gpu.cmd_copy_image_to_buffer(commands.handle, handle, GENERAL, pixel.handle, &[last]));
        commands.transition(&image, GENERAL, vk::ImageLayout::PRESENT_SRC_KHR);
    });
    assert_eq!(pixel.read(), [[grey; 4]]);
    let swapchains = [swapchain];
    let indices = [index];
    let info = vk::PresentInfoKHR::default().swapchains(&swapchains).image_indices(&indices);
    assert_eq!(vulkan!(api.queue_present(gpu.queue, &info)), Ok(false));
}
