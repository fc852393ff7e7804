//! Presenting to a headless surface.

use crate::harness::*;
use crate::presenter::*;
use ash::{ext, khr};

/// Draws and presents twice as many frames as the swapchain has images, and reads each back.
fn present_frames(gpu: &Gpu, swapchain: vk::SwapchainKHR, info: vk::ImageCreateInfo<'static>) {
    let api = khr::swapchain::Device::new(&gpu.instance, gpu);
    let images = vulkan!(api.get_swapchain_images(swapchain)).unwrap();
    assert!(images.len() >= 2);
    for frame in 0..2 * images.len() as u8 {
        gpu.scope(|| {
            let fence = gpu.fence();
            let (index, _) =
                vulkan!(api.acquire_next_image(swapchain, PATIENCE, vk::Semaphore::null(), fence)).unwrap();
            gpu.wait(fence).unwrap();
            let image = Image { handle: images[index as usize], view: vk::ImageView::null(), info };
            let image = gpu.view(&image, image.view_info());
            gpu.run(|commands| commands.transition(&image, vk::ImageLayout::UNDEFINED, GENERAL));
            Target::of(image).draw(gpu, Graphics::default(), &everywhere([frame, 0, 200, 255]));
            gpu.read(&image).expect(|_, _| [200, 0, frame, 255]);
            gpu.run(|commands| commands.transition(&image, GENERAL, vk::ImageLayout::PRESENT_SRC_KHR));
            let (swapchains, indices) = ([swapchain], [index]);
            let present = vk::PresentInfoKHR::default().swapchains(&swapchains).image_indices(&indices);
            assert_eq!(vulkan!(api.queue_present(gpu.queue, &present)), Ok(false));
            vulkan!(gpu.queue_wait_idle(gpu.queue)).unwrap();
        });
    }
}

#[test]
fn a_headless_swapchain_cycles_its_images_and_is_replaced_at_a_new_size() {
    let gpu = Gpu::with(Options { presenting: true, ..Default::default() });
    let surfaces = khr::surface::Instance::new(&LOADER, &gpu.instance);
    let headless = ext::headless_surface::Instance::new(&LOADER, &gpu.instance);
    let surface = vulkan!(headless.create_headless_surface(&Default::default(), None)).unwrap();
    assert_eq!(vulkan!(surfaces.get_physical_device_surface_support(gpu.physical, 0, surface)), Ok(true));
    let capabilities = vulkan!(surfaces.get_physical_device_surface_capabilities(gpu.physical, surface)).unwrap();
    gpu.defer(move |_| vulkan!(surfaces.destroy_surface(surface, None)));

    let mut swapchain = vk::SwapchainKHR::null();
    for (width, height) in [(64, 48), (33, 100)] {
        let format = vk::Format::B8G8R8A8_UNORM;
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count(capabilities.min_image_count.max(2))
            .image_format(format)
            .image_extent(vk::Extent2D { width, height })
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC)
            .pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
            .present_mode(vk::PresentModeKHR::FIFO)
            .old_swapchain(swapchain);
        let api = khr::swapchain::Device::new(&gpu.instance, &gpu);
        swapchain = vulkan!(api.create_swapchain(&info, None)).unwrap();
        gpu.defer(move |_| vulkan!(api.destroy_swapchain(swapchain, None)));
        present_frames(&gpu, swapchain, image_2d(format, width, height));
    }
}

#[test]
fn a_present_wait_ends_when_its_id_or_a_later_one_is_presented() {
    let gpu = presenting_gpu();
    let presenter = Presenter::new(&gpu, headless_surface(&gpu), [8, 8], None);
    presenter.show(2).unwrap();
    assert_eq!(presenter.wait(1, 0), Ok(()));
    assert_eq!(presenter.wait(3, 1_000_000), Err(vk::Result::TIMEOUT));
    presenter.present(presenter.paint(3).unwrap(), 0, vk::PresentModeKHR::MAILBOX).unwrap();
    assert_eq!(presenter.wait(3, 0), Err(vk::Result::TIMEOUT), "a presentation without an id is not counted");
    presenter.show(5).unwrap();
    assert_eq!(presenter.wait(3, 0), Ok(()));
}

#[test]
fn a_released_image_can_be_acquired_again() {
    let gpu = presenting_gpu();
    let presenter = Presenter::new(&gpu, headless_surface(&gpu), [8, 8], None);
    let indices: Vec<u32> = presenter.images.iter().map(|_| presenter.acquire(0).unwrap()).collect();
    assert_eq!(presenter.acquire(0), Err(vk::Result::NOT_READY));
    let info = vk::ReleaseSwapchainImagesInfoEXT::default().swapchain(presenter.handle).image_indices(&indices[1..2]);
    vulkan!(ext::swapchain_maintenance1::Device::new(&gpu.instance, &gpu).release_swapchain_images(&info)).unwrap();
    assert_eq!(presenter.acquire(0), Ok(indices[1]));
}

#[test]
fn a_present_mode_is_compatible_with_itself_first_and_has_no_scaling() {
    let gpu = presenting_gpu();
    let (surface, api) =
        (headless_surface(&gpu), khr::get_surface_capabilities2::Instance::new(&LOADER, &gpu.instance));
    for mode in vulkan!(surfaces(&gpu).get_physical_device_surface_present_modes(gpu.physical, surface)).unwrap() {
        let mut asked = vk::SurfacePresentModeEXT::default().present_mode(mode);
        let info = vk::PhysicalDeviceSurfaceInfo2KHR::default().surface(surface).push_next(&mut asked);
        let mut room = [vk::PresentModeKHR::FIFO_RELAXED];
        let mut compatible = vk::SurfacePresentModeCompatibilityEXT::default().present_modes(&mut room);
        let mut scaling = vk::SurfacePresentScalingCapabilitiesEXT::default()
            .supported_present_scaling(vk::PresentScalingFlagsEXT::STRETCH);
        let mut out = vk::SurfaceCapabilities2KHR::default().push_next(&mut compatible).push_next(&mut scaling);
        vulkan!(api.get_physical_device_surface_capabilities2(gpu.physical, &info, &mut out)).unwrap();
        let largest = out.surface_capabilities.max_image_extent;
        assert_eq!((scaling.supported_present_scaling, scaling.max_scaled_image_extent), (Default::default(), largest));
        assert_eq!(room, [mode]);
    }
}

#[test]
fn a_headless_surface_takes_one_swapchain_at_a_time() {
    let gpu = unvalidated_presenting_gpu();
    Presenter::new(&gpu, headless_surface(&gpu), [8, 8], None);
    expect_one_swapchain_at_a_time(&gpu, [headless_surface(&gpu); 2], [8, 8]);
}
