//! A swapchain's images, and their way from the application to the window and back.

use super::{Surface, wayland, x11};
use crate::object::Result;
use crate::queue::{FOREVER, Monitor, Queue, Step};
use crate::record;
use crate::resource::{DeviceMemory, Image, ImageInfo};
use ash::vk;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

enum Output {
    Nowhere,
    X11(x11::Output),
    Wayland(Box<Mutex<wayland::Output>>),
}

pub struct Swapchain {
    output: Output,
    pub images: Vec<(Arc<Image>, DeviceMemory)>,
    free: Mutex<VecDeque<u32>>,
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
    /// The step that signals the present fence.
    pub fence: Option<Step>,
}

impl Swapchain {
    pub fn new(surface: &Surface, image: ImageInfo, info: &vk::SwapchainCreateInfoKHR) -> Result<Swapchain> {
        // An X server reads the images where they are, if it can.
        let allocate = if matches!(surface, Surface::X11(_)) { DeviceMemory::exportable } else { DeviceMemory::new };
        let images = (0..info.min_image_count).map(|_| {
            let (image, memory) = (Image::new(image)?, allocate(image.size())?);
            image.bind(None, memory.span);
            Ok((Arc::new(image), memory))
        });
        let images: Vec<_> = images.collect::<Result<_>>()?;
        let output = match surface {
            Surface::Headless => Output::Nowhere,
            Surface::X11(window) => Output::X11(x11::Output::new(*window, images.iter().map(|image| &image.1))?),
            Surface::Wayland(surface) => {
                let is_opaque = info.composite_alpha == vk::CompositeAlphaFlagsKHR::OPAQUE;
                Output::Wayland(Box::new(Mutex::new(wayland::Output::new(surface, is_opaque)?)))
            }
        };
        record::expect_frames();
        Ok(Swapchain {
            output,
            images,
            free: Mutex::new((0..info.min_image_count).collect()),
            mode: Mutex::new(info.present_mode),
            presented: AtomicU64::new(0),
            status: Mutex::new(Ok(())),
        })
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
    }

    /// The fence is signalled even if the window is out of date or lost.
    pub fn present(self: &Arc<Self>, queue: &Queue, mut presentation: Presentation) -> Result {
        let (swapchain, fence) = (self.clone(), presentation.fence.take());
        let show = Step::Call(Box::new(move || swapchain.show(presentation)));
        queue.submit([show].into_iter().chain(fence).collect())?;
        if matches!(self.output, Output::Wayland(_)) {
            // A commit also applies the application's own requests on the surface, so it belongs inside this call.
            queue.wait_idle()?;
        }
        self.status()
    }

    fn show(&self, Presentation { index, id, mode, .. }: Presentation) {
        let image = self.images[index as usize].0.surface(0, 0);
        let _span = record::frame(image);
        if let Some(mode) = mode {
            *self.mode.lock() = mode;
        }
        let is_paced = *self.mode.lock() == vk::PresentModeKHR::FIFO;
        let shown = match &self.output {
            Output::Nowhere => Ok(()),
            Output::X11(output) => output.show(index as usize, image),
            Output::Wayland(output) => output.lock().show(image, is_paced, is_paced && id != 0),
        };
        match shown {
            Ok(()) => _ = self.presented.fetch_max(id, Ordering::Release),
            Err(_) => *self.status.lock() = shown,
        }
        self.free.lock().push_back(index);
    }
}
