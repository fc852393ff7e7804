//! Presenting to a headless surface.

use crate::harness::*;
use crate::presenter::*;
use ash::{ext, khr};

const FORMAT: vk::Format = vk::Format::B8G8R8A8_UNORM;
const FIFO_LATEST_READY: vk::PresentModeKHR = vk::PresentModeKHR::from_raw(1000361000);

/// A structure that is newer than `ash`.
#[repr(C)]
struct Newer<T> {
    header: vk::BaseOutStructure<'static>,
    members: T,
}

fn newer<T>(s_type: i32, members: T) -> Newer<T> {
    Newer {
        header: vk::BaseOutStructure { s_type: vk::StructureType::from_raw(s_type), ..Default::default() },
        members,
    }
}

/// The one member of a newer structure of a surface's capabilities.
fn newer_capability(gpu: &Gpu, surface: vk::SurfaceKHR, s_type: i32) -> u32 {
    let mut capability = newer(s_type, 0u32);
    let mut out = vk::SurfaceCapabilities2KHR { p_next: (&raw mut capability).cast(), ..Default::default() };
    let api = khr::get_surface_capabilities2::Instance::new(&LOADER, &gpu.instance);
    let info = vk::PhysicalDeviceSurfaceInfo2KHR::default().surface(surface);
    vulkan!(api.get_physical_device_surface_capabilities2(gpu.physical, &info, &mut out)).unwrap();
    capability.members
}

fn swapchain_info(surface: vk::SurfaceKHR, [width, height]: [u32; 2]) -> vk::SwapchainCreateInfoKHR<'static> {
    vk::SwapchainCreateInfoKHR::default()
        .surface(surface)
        .min_image_count(3)
        .image_format(FORMAT)
        .image_extent(vk::Extent2D { width, height })
        .image_array_layers(1)
        .image_usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC)
        .pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
        .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
        .present_mode(vk::PresentModeKHR::FIFO)
}

fn create_swapchain(gpu: &Gpu, info: &vk::SwapchainCreateInfoKHR) -> vk::SwapchainKHR {
    let api = khr::swapchain::Device::new(&gpu.instance, gpu);
    let swapchain = vulkan!(api.create_swapchain(info, None)).unwrap();
    gpu.defer(move |_| vulkan!(api.destroy_swapchain(swapchain, None)));
    swapchain
}

/// Their features are not enabled, so it is not validated.
fn gpu_with_newer(newer: &'static [&'static std::ffi::CStr]) -> Gpu {
    Gpu::with(Options { presenting: true, unvalidated: true, newer, ..Default::default() })
}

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
    gpu.defer(move |_| vulkan!(surfaces.destroy_surface(surface, None)));

    let mut swapchain = vk::SwapchainKHR::null();
    for (width, height) in [(64, 48), (33, 100)] {
        swapchain = create_swapchain(&gpu, &swapchain_info(surface, [width, height]).old_swapchain(swapchain));
        present_frames(&gpu, swapchain, image_2d(FORMAT, width, height));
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

#[test]
fn every_present_mode_presents() {
    use vk::PresentModeKHR as Mode;
    let gpu = gpu_with_newer(&[c"VK_KHR_present_mode_fifo_latest_ready"]);
    let surface = headless_surface(&gpu);
    let modes = vulkan!(surfaces(&gpu).get_physical_device_surface_present_modes(gpu.physical, surface)).unwrap();
    assert_eq!(modes, [Mode::FIFO, Mode::MAILBOX, Mode::IMMEDIATE, Mode::FIFO_RELAXED, FIFO_LATEST_READY]);
    for mode in modes {
        gpu.scope(|| {
            let swapchain = create_swapchain(&gpu, &swapchain_info(surface, [8, 8]).present_mode(mode));
            present_frames(&gpu, swapchain, image_2d(FORMAT, 8, 8));
        });
    }
}

#[test]
fn the_second_form_of_present_wait_ends_at_the_second_form_of_id() {
    const ID_CAPABILITY: i32 = 1000479000;
    const PRESENT_ID: i32 = 1000479001;
    const WAIT_CAPABILITY: i32 = 1000480000;
    const WAIT_INFO: i32 = 1000480002;
    #[repr(C)]
    struct Ids(u32, *const u64);
    type Wait = unsafe extern "system" fn(vk::Device, vk::SwapchainKHR, &Newer<[u64; 2]>) -> vk::Result;

    let gpu = gpu_with_newer(&[c"VK_KHR_present_id2", c"VK_KHR_present_wait2"]);
    let surface = headless_surface(&gpu);
    assert_eq!([ID_CAPABILITY, WAIT_CAPABILITY].map(|kind| newer_capability(&gpu, surface, kind)), [vk::TRUE; 2]);
    let presenter = Presenter::new(&gpu, surface, [8, 8], None);
    let swapchain = [presenter.handle];
    let index = [presenter.paint(1).unwrap()];
    let ids = newer(PRESENT_ID, Ids(1, &7));
    let mut info = vk::PresentInfoKHR::default().swapchains(&swapchain).image_indices(&index);
    info.p_next = (&raw const ids).cast();
    vulkan!(khr::swapchain::Device::new(&gpu.instance, &gpu).queue_present(gpu.queue, &info)).unwrap();

    let wait: Wait = gpu.command(c"vkWaitForPresent2KHR");
    let wait = |id, timeout| vulkan!(wait(gpu.handle(), presenter.handle, &newer(WAIT_INFO, [id, timeout])));
    assert_eq!([wait(7, PATIENCE), wait(8, 1_000_000)], [vk::Result::SUCCESS, vk::Result::TIMEOUT]);
}

#[test]
fn a_swapchains_image_is_drawn_to_with_several_samples() {
    const SUPPORTED_FLAGS: i32 = 1000616001;
    const MULTISAMPLED: vk::SwapchainCreateFlagsKHR = vk::SwapchainCreateFlagsKHR::from_raw(1 << 8);
    let gpu = gpu_with_newer(&[c"VK_EXT_multisampled_render_to_swapchain"]);
    let surface = headless_surface(&gpu);
    assert_ne!(newer_capability(&gpu, surface, SUPPORTED_FLAGS) & MULTISAMPLED.as_raw(), 0);
    let swapchain = create_swapchain(&gpu, &swapchain_info(surface, [SIZE; 2]).flags(MULTISAMPLED));
    let api = khr::swapchain::Device::new(&gpu.instance, &gpu);
    let (index, _) = vulkan!(api.acquire_next_image(swapchain, PATIENCE, vk::Semaphore::null(), gpu.fence())).unwrap();
    let handle = vulkan!(api.get_swapchain_images(swapchain)).unwrap()[index as usize];
    let image = Image { handle, view: vk::ImageView::null(), info: image_2d(FORMAT, SIZE, SIZE) };
    let image = gpu.view(&image, image.view_info());
    let target = Target { samples: Some(vk::SampleCountFlags::TYPE_4), ..Target::of(image) };
    // The edge leaves one of the four samples of column 8 on its left.
    let wedge = [(8.25, -100.0), (8.25, 200.0), (-300.0, 0.0)].map(|(x, y)| vertex(x, y, 0.0, GREEN));
    target.draw(&gpu, Graphics::default(), &wedge);
    gpu.read(&image).expect(|x, _| match x {
        ..8 => GREEN,
        8 => [0, 64, 0, 64],
        _ => CLEAR,
    });
}
