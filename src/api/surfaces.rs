//! Surfaces, and what they can show.

use super::prelude::*;
use crate::device::queue_families::can_present;
use crate::newer;
use crate::wsi::{PRESENT_MODES, Surface, compatible_modes};

pub unsafe fn create_headless_surface(
    _: vk::Instance,
    _: *const vk::HeadlessSurfaceCreateInfoEXT,
    allocator: Allocator,
    out: &mut vk::SurfaceKHR,
) -> Result {
    create(allocator, out, Surface::Headless)
}

pub unsafe fn get_physical_device_surface_support(
    _: vk::PhysicalDevice,
    family: u32,
    surface: vk::SurfaceKHR,
    out: &mut vk::Bool32,
) -> Result {
    let surface = surface.get();
    // Headless surfaces have no query of their own, so programs take it that any family presents to them.
    let suits_family = can_present(family) || matches!(surface, Surface::Headless);
    *out = (surface.is_supported()? && suits_family).into();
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
