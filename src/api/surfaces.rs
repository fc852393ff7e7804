//! Window system integration.

use super::devices::monitor;
use super::prelude::*;
use super::resources::image_info;
use crate::device::queue_families::can_present;
use crate::newer;
use crate::wsi::{PRESENT_MODES, Presentation, Surface, Swapchain, WaylandSurface, Window, compatible_modes};

/// A swapchain with the handles of its images.
pub struct SwapchainImages {
    pub swapchain: Arc<Swapchain>,
    handles: Vec<vk::Image>,
}

impl Handle for vk::SwapchainKHR {
    type Value = SwapchainImages;
}

impl Drop for SwapchainImages {
    fn drop(&mut self) {
        for image in &self.handles {
            // SAFETY: these handles are the swapchain's own, and end with it.
            unsafe { image.free() };
        }
    }
}

pub unsafe fn create_headless_surface(
    _: vk::Instance,
    _: *const vk::HeadlessSurfaceCreateInfoEXT,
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

pub unsafe fn create_wayland_surface(
    _: vk::Instance,
    info: &vk::WaylandSurfaceCreateInfoKHR,
    allocator: Allocator,
    out: &mut vk::SurfaceKHR,
) -> Result {
    create(allocator, out, Surface::Wayland(WaylandSurface::new(info.display, info.surface)))
}

pub unsafe fn get_wayland_presentation_support(
    _: vk::PhysicalDevice,
    family: u32,
    _: *mut vk::wl_display,
) -> vk::Bool32 {
    can_present(family).into()
}

/// Stands for no window in particular.
const NO_WINDOW: u32 = 0;

pub unsafe fn get_xcb_presentation_support(
    _: vk::PhysicalDevice,
    family: u32,
    connection: *mut c_void,
    visual: vk::xcb_visualid_t,
) -> vk::Bool32 {
    supports_visual(family, connection, visual, Window::of_xcb)
}

pub unsafe fn get_xlib_presentation_support(
    _: vk::PhysicalDevice,
    family: u32,
    display: *mut vk::Display,
    visual: vk::VisualID,
) -> vk::Bool32 {
    supports_visual(family, display.cast(), visual, Window::of_xlib)
}

/// Some programs ask without a server or a visual, and mean the window system as such.
unsafe fn supports_visual(
    family: u32,
    server: *mut c_void,
    visual: u32,
    open: unsafe fn(*mut c_void, u32) -> Result<Window>,
) -> vk::Bool32 {
    let is_general = server.is_null() || visual == 0;
    let has_colors = || open(server, NO_WINDOW).is_ok_and(|window| window.supports_visual(visual));
    (can_present(family) && (is_general || has_colors())).into()
}

pub unsafe fn get_physical_device_surface_support(
    _: vk::PhysicalDevice,
    family: u32,
    surface: vk::SurfaceKHR,
    out: &mut vk::Bool32,
) -> Result {
    *out = (surface.get().is_supported()? && can_present(family)).into();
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
    get_physical_device_surface_capabilities(physical, info.surface, &mut out.surface_capabilities)?;
    let vk::SurfaceCapabilitiesKHR { min_image_extent, max_image_extent, .. } = out.surface_capabilities;
    fill(out.p_next, |out: &mut vk::SurfacePresentScalingCapabilitiesEXT| {
        (out.supported_present_scaling, out.supported_present_gravity_x, out.supported_present_gravity_y) =
            Default::default();
        (out.min_scaled_image_extent, out.max_scaled_image_extent) = (min_image_extent, max_image_extent);
    });
    fill(out.p_next, |out: &mut vk::SurfacePresentModeCompatibilityEXT| {
        let asked = find_or_default::<vk::SurfacePresentModeEXT>(info.p_next).present_mode;
        _ = enumerate(&mut out.present_mode_count, out.p_present_modes, compatible_modes(asked));
    });
    fill(out.p_next, |out: &mut newer::SurfaceCapabilitiesPresentId2| out.present_id2_supported = vk::TRUE);
    fill(out.p_next, |out: &mut newer::SurfaceCapabilitiesPresentWait2| out.present_wait2_supported = vk::TRUE);
    fill(out.p_next, |out: &mut newer::SwapchainFlagsSurfaceCapabilities| {
        out.swapchain_supported_flags = vk::SwapchainCreateFlagsKHR::MUTABLE_FORMAT
            | vk::SwapchainCreateFlagsKHR::DEFERRED_MEMORY_ALLOCATION_EXT
            | newer::SWAPCHAIN_PRESENT_ID_2
            | newer::SWAPCHAIN_PRESENT_WAIT_2
            | newer::SWAPCHAIN_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED
    });
    Ok(())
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
    // It is retired even if there comes no new one.
    if let Some(old) = info.old_swapchain.optional() {
        old.swapchain.retire();
    }
    let image = vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(info.image_format)
        .extent(info.image_extent.into());
    let image = image_info(&image.mip_levels(1).array_layers(info.image_array_layers))?;
    let swapchain = Arc::new(Swapchain::new(info.surface.get(), image, info)?);
    let mut owner = SwapchainImages { swapchain, handles: Vec::new() };
    for (image, memory) in &owner.swapchain.images {
        let handle = vk::Image::allocate(allocator, image.clone())?;
        super::tracking::swapchain_image(handle, memory);
        owner.handles.push(handle);
    }
    create(allocator, out, owner)
}

pub unsafe fn destroy_swapchain(device: vk::Device, swapchain: vk::SwapchainKHR, _: Allocator) {
    // The window may be destroyed next, so its presentations must be over.
    if let Some(owner) = swapchain.optional() {
        owner.swapchain.wait_idle(monitor(device));
    }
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
    super::ordering::acquires(swapchain, *out, semaphore, fence);
    super::synchronization::signal_now(device, semaphore, fence);
    Ok(())
}

pub unsafe fn acquire_next_image2(device: vk::Device, info: &vk::AcquireNextImageInfoKHR, out: &mut u32) -> Result {
    acquire_next_image(device, info.swapchain, info.timeout, info.semaphore, info.fence, out)
}

pub unsafe fn release_swapchain_images(device: vk::Device, info: &vk::ReleaseSwapchainImagesInfoEXT) -> Result {
    info.swapchain.get().swapchain.release(monitor(device), slice(info.p_image_indices, info.image_index_count));
    Ok(())
}

pub unsafe fn wait_for_present(device: vk::Device, swapchain: vk::SwapchainKHR, id: u64, timeout: u64) -> Result {
    swapchain.get().swapchain.wait_for(monitor(device), id, timeout).map(|()| super::ordering::saw_everything())
}

pub unsafe fn wait_for_present2(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    info: &newer::PresentWait2Info,
) -> Result {
    wait_for_present(device, swapchain, info.present_id, info.timeout)
}

/// Has the queue wait for a presentation's semaphores, or waits here if an image is shown from this thread.
unsafe fn wait_to_present(queue: vk::Queue, info: &vk::PresentInfoKHR) -> Result {
    let semaphores = slice(info.p_wait_semaphores, info.wait_semaphore_count);
    let swapchains = slice(info.p_swapchains, info.swapchain_count);
    if !swapchains.iter().any(|owner| owner.get().swapchain.presents_on_host()) {
        return super::synchronization::queue_wait(queue, semaphores);
    }
    // A program that gives no semaphore may count on the order of the queue, as it can on other drivers.
    if semaphores.is_empty() {
        return queue.get().wait_until_quiet();
    }
    semaphores.iter().try_for_each(|semaphore| semaphore.get().wait_on_host(&queue.get().monitor))
}

pub unsafe fn queue_present(queue: vk::Queue, info: &vk::PresentInfoKHR) -> Result {
    let count = info.swapchain_count;
    let mut outcome = Ok(());
    wait_to_present(queue, info)?;
    super::ordering::presents(queue, info)?;
    let ids = match find::<newer::PresentId2>(info.p_next) {
        Some(ids) => slice(ids.p_present_ids, count),
        None => slice(find_or_default::<vk::PresentIdKHR>(info.p_next).p_present_ids, count),
    };
    let modes = slice(find_or_default::<vk::SwapchainPresentModeInfoEXT>(info.p_next).p_present_modes, count);
    let fences = slice(find_or_default::<vk::SwapchainPresentFenceInfoEXT>(info.p_next).p_fences, count);
    for (place, (owner, &index)) in
        slice(info.p_swapchains, count).iter().zip(slice(info.p_image_indices, count)).enumerate()
    {
        let presentation =
            Presentation { index, id: ids.get(place).copied().unwrap_or(0), mode: modes.get(place).copied() };
        let fence = fences.get(place).and_then(|fence| fence.optional());
        let result = owner.get().swapchain.present(queue.get(), presentation, fence);
        if let Some(out) = slice_mut(info.p_results, count).get_mut(place) {
            *out = result.err().unwrap_or(vk::Result::SUCCESS);
        }
        // The specification ranks the errors: a lost device, a lost surface, and then one that is out of date.
        outcome = match (outcome, result) {
            (Ok(()), _)
            | (Err(vk::Result::ERROR_OUT_OF_DATE_KHR), Err(_))
            | (_, Err(vk::Result::ERROR_DEVICE_LOST)) => result,
            _ => outcome,
        };
    }
    outcome
}
