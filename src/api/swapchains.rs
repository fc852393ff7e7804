//! Swapchains, and presenting their images.

use super::devices::monitor;
use super::prelude::*;
use super::resources::image_info;
use crate::newer;
use crate::wsi::{Presentation, Swapchain};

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
