//! The windows of X11 and of Wayland, as one kind.

mod wayland;
mod x11;

pub use wayland::WaylandSurface;
pub use x11::Window as X11Window;

use super::occupancy::WindowId;
use crate::object::Result;
use crate::resource::{DeviceMemory, Surface};
use ash::vk;
use parking_lot::Mutex;

pub enum Window {
    X11(X11Window),
    Wayland(WaylandSurface),
}

impl Window {
    pub(super) fn identity(&self) -> Result<WindowId> {
        match self {
            Window::X11(window) => window.identity(),
            Window::Wayland(surface) => Ok(surface.identity()),
        }
    }

    /// Nothing, if the swapchain decides.
    pub(super) fn extent(&self) -> Result<Option<vk::Extent2D>> {
        match self {
            Window::X11(window) => Ok(Some(window.extent()?)),
            Window::Wayland(surface) => surface.check().map(|()| None),
        }
    }

    pub(super) fn is_supported(&self) -> Result<bool> {
        match self {
            Window::X11(window) => window.is_supported(),
            Window::Wayland(surface) => surface.check().map(|()| true),
        }
    }

    /// The ways to treat alpha besides ignoring it.
    pub(super) fn translucency(&self) -> vk::CompositeAlphaFlagsKHR {
        match self {
            Window::X11(_) => vk::CompositeAlphaFlagsKHR::INHERIT,
            Window::Wayland(_) => vk::CompositeAlphaFlagsKHR::PRE_MULTIPLIED,
        }
    }

    /// Memory for one of a swapchain's images.
    pub(super) fn allocate(&self, size: u64) -> Result<DeviceMemory> {
        match self {
            Window::X11(_) => x11::allocate(size),
            Window::Wayland(_) => DeviceMemory::new(size),
        }
    }
}

pub enum Output {
    X11(x11::Output),
    Wayland(Box<Mutex<wayland::Output>>),
}

impl Output {
    pub fn new<'a>(
        window: &Window,
        images: impl Iterator<Item = &'a DeviceMemory>,
        extent: vk::Extent2D,
        is_opaque: bool,
    ) -> Result<Output> {
        Ok(match window {
            Window::X11(window) => Output::X11(x11::Output::new(window, images, extent, is_opaque)?),
            Window::Wayland(surface) => {
                Output::Wayland(Box::new(Mutex::new(wayland::Output::new(surface, is_opaque)?)))
            }
        })
    }

    /// A Wayland commit also applies the application's own requests on the surface, so it belongs inside
    /// `vkQueuePresentKHR`.
    pub fn needs_calling_thread(&self) -> bool {
        matches!(self, Output::Wayland(_))
    }

    /// `is_paced` says that the mode waits for the display, and `has_id` that the application may wait for this image.
    pub fn show(&self, index: usize, image: Surface, is_paced: bool, has_id: bool) -> Result {
        match self {
            Output::X11(output) => output.show(index, image),
            Output::Wayland(output) => output.lock().show(image, is_paced, is_paced && has_id),
        }
    }
}
