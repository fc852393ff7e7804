//! Surfaces and swapchains. Presenting is a step on the queue that copies an image to the window.

mod x11;

pub use x11::Window;

use crate::object::Result;
use crate::object::limits::MAX_EXTENT;
use crate::queue::{FOREVER, Monitor, Step};
use crate::resource::{DeviceMemory, Image, ImageInfo};
use ash::vk;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;

/// None of them waits for a vertical blank, of which the driver knows nothing.
pub const PRESENT_MODES: [vk::PresentModeKHR; 3] =
    [vk::PresentModeKHR::FIFO, vk::PresentModeKHR::MAILBOX, vk::PresentModeKHR::IMMEDIATE];
const FORMATS: [vk::Format; 4] =
    [vk::Format::B8G8R8A8_UNORM, vk::Format::B8G8R8A8_SRGB, vk::Format::R8G8B8A8_UNORM, vk::Format::R8G8B8A8_SRGB];

#[derive(Clone)]
pub enum Surface {
    Headless,
    X11(Window),
}

impl Surface {
    /// Nothing, if the swapchain decides.
    pub fn extent(&self) -> Result<Option<vk::Extent2D>> {
        match self {
            Surface::Headless => Ok(None),
            Surface::X11(window) => Ok(Some(window.geometry()?.0)),
        }
    }

    pub fn formats(&self) -> impl Iterator<Item = vk::SurfaceFormatKHR> {
        let formats = if matches!(self, Surface::Headless) { &FORMATS[..] } else { &FORMATS[..2] };
        formats.iter().map(|&format| vk::SurfaceFormatKHR { format, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR })
    }

    pub fn capabilities(&self) -> Result<vk::SurfaceCapabilitiesKHR> {
        use vk::ImageUsageFlags as Usage;
        let (extent, square) = (self.extent()?, |size| vk::Extent2D { width: size, height: size });
        let attachments = Usage::COLOR_ATTACHMENT | Usage::INPUT_ATTACHMENT;
        Ok(vk::SurfaceCapabilitiesKHR {
            min_image_count: 2,
            max_image_count: 0,
            current_extent: extent.unwrap_or(square(u32::MAX)),
            min_image_extent: extent.unwrap_or(square(1)),
            max_image_extent: extent.unwrap_or(square(MAX_EXTENT)),
            max_image_array_layers: 1,
            supported_transforms: vk::SurfaceTransformFlagsKHR::IDENTITY,
            current_transform: vk::SurfaceTransformFlagsKHR::IDENTITY,
            supported_composite_alpha: vk::CompositeAlphaFlagsKHR::OPAQUE | vk::CompositeAlphaFlagsKHR::INHERIT,
            supported_usage_flags: attachments
                | Usage::TRANSFER_SRC
                | Usage::TRANSFER_DST
                | Usage::SAMPLED
                | Usage::STORAGE,
        })
    }
}

pub struct Swapchain {
    surface: Surface,
    pub images: Vec<(Arc<Image>, DeviceMemory)>,
    free: Mutex<VecDeque<u32>>,
    /// What the last presentation found wrong.
    status: Mutex<Result>,
}

impl Swapchain {
    pub fn new(surface: Surface, info: ImageInfo, count: u32) -> Result<Swapchain> {
        let images = (0..count).map(|_| {
            let (image, memory) = (Image::new(info)?, DeviceMemory::new(info.size())?);
            image.bind(None, memory.span);
            Ok((Arc::new(image), memory))
        });
        Ok(Swapchain {
            surface,
            images: images.collect::<Result<_>>()?,
            free: Mutex::new((0..count).collect()),
            status: Mutex::new(Ok(())),
        })
    }

    pub fn status(&self) -> Result {
        *self.status.lock()
    }

    pub fn acquire(&self, monitor: &Monitor, timeout: u64) -> Result<u32> {
        self.status()?;
        match monitor.wait(timeout, || !self.free.lock().is_empty()) {
            Err(vk::Result::TIMEOUT) if timeout == 0 => Err(vk::Result::NOT_READY),
            result => result.and_then(|()| self.free.lock().pop_front().ok_or(vk::Result::NOT_READY)),
        }
    }

    /// Each pending presentation holds a reference.
    pub fn wait_presented(self: &Arc<Self>, monitor: &Monitor) {
        _ = monitor.wait(FOREVER, || Arc::strong_count(self) == 1);
    }

    pub fn present(self: &Arc<Self>, index: u32) -> Step {
        let swapchain = self.clone();
        Step::Call(Box::new(move || {
            if let Surface::X11(window) = &swapchain.surface {
                let status = window.show(swapchain.images[index as usize].0.surface(0, 0));
                *swapchain.status.lock() = status;
            }
            swapchain.free.lock().push_back(index);
        }))
    }
}
