//! A swapchain's images, and their way from the application to the window and back.

use super::Surface;
use super::native::Output;
use super::occupancy::Occupancy;
use crate::device::faults;
use crate::object::Result;
use crate::queue::{FOREVER, Fence, Monitor, Queue, Step};
use crate::record;
use crate::resource::{DeviceMemory, Image, ImageInfo};
use ash::vk;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub struct Swapchain {
    /// A headless one has none.
    output: Option<Output>,
    occupancy: Occupancy,
    pub images: Vec<(Arc<Image>, DeviceMemory)>,
    free: Mutex<VecDeque<u32>>,
    /// It stays locked while an image is shown, since several queues may present.
    mode: Mutex<vk::PresentModeKHR>,
    /// The highest present id that has reached the window.
    presented: AtomicU64,
    /// What a presentation found wrong. It stays so.
    status: Mutex<Result>,
}

/// What `vkQueuePresentKHR` says about one swapchain.
pub struct Presentation {
    pub index: u32,
    /// Zero for none.
    pub id: u64,
    /// The mode from this presentation on.
    pub mode: Option<vk::PresentModeKHR>,
}

impl Swapchain {
    pub fn new(surface: &Surface, image: ImageInfo, info: &vk::SwapchainCreateInfoKHR) -> Result<Swapchain> {
        let occupancy = surface.occupy()?;
        let is_opaque = info.composite_alpha == vk::CompositeAlphaFlagsKHR::OPAQUE;
        let window = surface.window();
        let allocate = |size| window.map_or_else(|| DeviceMemory::new(size), |window| window.allocate(size));
        let mut images = Vec::new();
        for _ in 0..info.min_image_count {
            let memory = allocate(image.size())?;
            let image = Image::new(image)?;
            // SAFETY: the swapchain keeps both, and the application keeps it while commands use its images.
            image.bind(None, unsafe { memory.bytes().detach() });
            images.push((Arc::new(image), memory));
        }
        let memories = images.iter().map(|(_, memory)| memory);
        let output = window.map(|window| Output::new(window, memories, info.image_extent, is_opaque)).transpose()?;
        record::expect_frames();
        Ok(Swapchain {
            output,
            occupancy,
            images,
            free: Mutex::new((0..info.min_image_count).collect()),
            mode: Mutex::new(info.present_mode),
            presented: AtomicU64::new(0),
            status: Mutex::new(Ok(())),
        })
    }

    /// Leaves the window to another swapchain. Images that have been acquired can still be presented.
    pub fn retire(&self) {
        self.occupancy.end();
    }

    fn status(&self) -> Result {
        *self.status.lock()
    }

    pub fn acquire(&self, monitor: &Monitor, timeout: u64) -> Result<u32> {
        let waited = monitor.wait(timeout, || self.status().is_err() || !self.free.lock().is_empty());
        self.status()?;
        match waited {
            Err(vk::Result::TIMEOUT) if timeout == 0 => Err(vk::Result::NOT_READY),
            result => result.and_then(|()| self.free.lock().pop_front().ok_or(vk::Result::NOT_READY)),
        }
    }

    /// Takes acquired images back without showing them.
    pub fn release(&self, monitor: &Monitor, indices: &[u32]) {
        self.free.lock().extend(indices);
        monitor.announce();
    }

    /// Waits until the presentation with this id, or a later one, has reached the window.
    pub fn wait_for(&self, monitor: &Monitor, id: u64, timeout: u64) -> Result {
        let is_shown = || self.presented.load(Ordering::Acquire) >= id;
        monitor.wait(timeout, || is_shown() || self.status().is_err())?;
        if is_shown() { Ok(()) } else { self.status() }
    }

    /// Each pending presentation holds a reference.
    pub fn wait_idle(self: &Arc<Self>, monitor: &Monitor) {
        _ = monitor.wait(FOREVER, || Arc::strong_count(self) == 1);
        // Reading the count orders nothing. With this, all that the queue did before it let go is seen.
        std::sync::atomic::fence(Ordering::Acquire);
    }

    /// Whether `present` shows the image itself, so that its caller has to wait for the semaphores first.
    pub fn presents_on_host(&self) -> bool {
        self.output.as_ref().is_some_and(Output::needs_calling_thread)
    }

    /// The fence is signalled even if the window is out of date or lost.
    pub fn present(self: &Arc<Self>, queue: &Queue, presentation: Presentation, fence: Option<&Fence>) -> Result {
        if faults::outdates_swapchain() {
            *self.status.lock() = Err(vk::Result::ERROR_OUT_OF_DATE_KHR);
        }
        if self.presents_on_host() {
            self.show(presentation);
            fence.inspect(|fence| fence.payload().raise(1));
            queue.monitor.announce();
        } else {
            let swapchain = self.clone();
            let show = Step::Call(Box::new(move || swapchain.show(presentation)));
            queue.submit([show].into_iter().chain(fence.map(Fence::signal)).collect())?;
        }
        self.status()
    }

    fn show(&self, Presentation { index, id, mode }: Presentation) {
        let image = self.images[index as usize].0.surface(0, 0);
        let _span = record::frame(image);
        let mut current_mode = self.mode.lock();
        *current_mode = mode.unwrap_or(*current_mode);
        let is_paced = matches!(*current_mode, vk::PresentModeKHR::FIFO | vk::PresentModeKHR::FIFO_RELAXED);
        let shown = self.output.as_ref().map_or(Ok(()), |output| output.show(index as usize, image, is_paced, id != 0));
        match shown {
            Ok(()) => _ = self.presented.fetch_max(id, Ordering::Release),
            Err(_) => *self.status.lock() = shown,
        }
        self.free.lock().push_back(index);
    }
}
