//! Window system integration.

use super::devices::monitor;
use super::prelude::*;
use super::resources::image_info;
use crate::wsi::{PRESENT_MODES, Surface, Swapchain, Window};

/// A swapchain with the handles of its images.
pub struct SwapchainImages {
    pub swapchain: Arc<Swapchain>,
    handles: Vec<vk::Image>,
}

impl Drop for SwapchainImages {
    fn drop(&mut self) {
        // SAFETY: these handles are the swapchain's own, and end with it.
        self.handles.iter().for_each(|image| unsafe { image.free() });
    }
}

pub unsafe fn create_headless_surface(
    _: vk::Instance,
    _: *const c_void,
    allocator: Allocator,
    out: &mut vk::SurfaceKHR,
) -> Result {
    create(allocator, out, Surface::Headless)
}

pub unsafe fn create_xcb_surface(
    _: vk::Instance,
    info: &vk::XcbSurfaceCreateInfoKHR,
    allocator: Allocator,
    out: &mut vk::SurfaceKHR,
) -> Result {
    create(allocator, out, Surface::X11(Window::of_xcb(info.connection, info.window)?))
}

pub unsafe fn create_xlib_surface(
    _: vk::Instance,
    info: &vk::XlibSurfaceCreateInfoKHR,
    allocator: Allocator,
    out: &mut vk::SurfaceKHR,
) -> Result {
    create(allocator, out, Surface::X11(Window::of_xlib(info.dpy.cast(), info.window as u32)?))
}

/// For XCB and Xlib. Whether a window's pixels suit is asked of its surface.
pub unsafe fn get_presentation_support(_: vk::PhysicalDevice) -> vk::Bool32 {
    vk::TRUE
}

pub unsafe fn get_physical_device_surface_support(
    _: vk::PhysicalDevice,
    _family: u32,
    surface: vk::SurfaceKHR,
    out: &mut vk::Bool32,
) -> Result {
    *out = if let Surface::X11(window) = surface.get() { window.is_supported()?.into() } else { vk::TRUE };
    Ok(())
}

pub unsafe fn get_physical_device_surface_capabilities(
    _: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    out: &mut vk::SurfaceCapabilitiesKHR,
) -> Result {
    *out = surface.get().capabilities()?;
    Ok(())
}

pub unsafe fn get_physical_device_surface_capabilities2(
    physical: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceSurfaceInfo2KHR,
    out: &mut vk::SurfaceCapabilities2KHR,
) -> Result {
    fill(out.p_next, |out: &mut vk::SurfaceProtectedCapabilitiesKHR| out.supports_protected = vk::FALSE);
    get_physical_device_surface_capabilities(physical, info.surface, &mut out.surface_capabilities)
}

pub unsafe fn get_physical_device_surface_formats(
    _: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    count: &mut u32,
    out: *mut vk::SurfaceFormatKHR,
) -> Result {
    enumerate(count, out, surface.get().formats())
}

pub unsafe fn get_physical_device_surface_formats2(
    _: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceSurfaceInfo2KHR,
    count: &mut u32,
    out: *mut vk::SurfaceFormat2KHR,
) -> Result {
    enumerate_into(count, out, info.surface.get().formats(), |out, format| out.surface_format = format)
}

pub unsafe fn get_physical_device_surface_present_modes(
    _: vk::PhysicalDevice,
    _: vk::SurfaceKHR,
    count: &mut u32,
    out: *mut vk::PresentModeKHR,
) -> Result {
    enumerate(count, out, PRESENT_MODES)
}

pub unsafe fn get_physical_device_present_rectangles(
    _: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    count: &mut u32,
    out: *mut vk::Rect2D,
) -> Result {
    enumerate(count, out, [surface.get().capabilities()?.max_image_extent.into()])
}

pub unsafe fn get_device_group_present_capabilities(
    _: vk::Device,
    out: &mut vk::DeviceGroupPresentCapabilitiesKHR,
) -> Result {
    (out.present_mask, out.modes) =
        (std::array::from_fn(|device| (device == 0).into()), vk::DeviceGroupPresentModeFlagsKHR::LOCAL);
    Ok(())
}

pub unsafe fn get_device_group_surface_present_modes(
    _: vk::Device,
    _: vk::SurfaceKHR,
    out: &mut vk::DeviceGroupPresentModeFlagsKHR,
) -> Result {
    *out = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;
    Ok(())
}

pub unsafe fn create_swapchain(
    _: vk::Device,
    info: &vk::SwapchainCreateInfoKHR,
    allocator: Allocator,
    out: &mut vk::SwapchainKHR,
) -> Result {
    let image = vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(info.image_format)
        .extent(info.image_extent.into());
    let image = image_info(&image.mip_levels(1).array_layers(info.image_array_layers))?;
    let swapchain = Arc::new(Swapchain::new(info.surface.get().clone(), image, info.min_image_count)?);
    let mut owner = SwapchainImages { swapchain, handles: Vec::new() };
    for (image, _) in &owner.swapchain.images {
        owner.handles.push(vk::Image::allocate(allocator, image.clone())?);
    }
    create(allocator, out, owner)
}

pub unsafe fn destroy_swapchain(device: vk::Device, swapchain: vk::SwapchainKHR, _: Allocator) {
    // The window may be destroyed next, so its presentations must be over.
    swapchain.optional().inspect(|owner| owner.swapchain.wait_presented(monitor(device)));
    swapchain.free();
}

pub unsafe fn get_swapchain_images(
    _: vk::Device,
    swapchain: vk::SwapchainKHR,
    count: &mut u32,
    out: *mut vk::Image,
) -> Result {
    enumerate(count, out, swapchain.get().handles.iter().copied())
}

pub unsafe fn acquire_next_image(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    timeout: u64,
    semaphore: vk::Semaphore,
    fence: vk::Fence,
    out: &mut u32,
) -> Result {
    *out = swapchain.get().swapchain.acquire(monitor(device), timeout)?;
    super::synchronization::signal_now(device, semaphore, fence);
    Ok(())
}

pub unsafe fn acquire_next_image2(device: vk::Device, info: &vk::AcquireNextImageInfoKHR, out: &mut u32) -> Result {
    acquire_next_image(device, info.swapchain, info.timeout, info.semaphore, info.fence, out)
}

pub unsafe fn queue_present(queue: vk::Queue, info: &vk::PresentInfoKHR) -> Result {
    let (count, mut outcome) = (info.swapchain_count, Ok(()));
    super::synchronization::queue_wait(queue, slice(info.p_wait_semaphores, info.wait_semaphore_count))?;
    for (place, (owner, &index)) in
        slice(info.p_swapchains, count).iter().zip(slice(info.p_image_indices, count)).enumerate()
    {
        let swapchain = &owner.get().swapchain;
        let result = queue.get().submit(vec![swapchain.present(index)]).and(swapchain.status());
        if let Some(out) = slice_mut(info.p_results, count).get_mut(place) {
            *out = result.err().unwrap_or(vk::Result::SUCCESS);
        }
        outcome = outcome.and(result);
    }
    outcome
}
