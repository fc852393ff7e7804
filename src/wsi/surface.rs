//! What each kind of surface can show.

use super::native::Window;
use super::occupancy::{self, Occupancy, WindowId};
use crate::device::limits::MAX_EXTENT;
use crate::newer::FIFO_LATEST_READY;
use crate::object::Result;
use ash::vk::{self, PresentModeKHR as Mode};

/// Only a Wayland compositor paces any of them. Elsewhere the driver knows nothing of vertical blanks.
pub const PRESENT_MODES: [Mode; 5] =
    [Mode::FIFO, Mode::MAILBOX, Mode::IMMEDIATE, Mode::FIFO_RELAXED, FIFO_LATEST_READY];
const FORMATS: [vk::Format; 4] =
    [vk::Format::B8G8R8A8_UNORM, vk::Format::B8G8R8A8_SRGB, vk::Format::R8G8B8A8_UNORM, vk::Format::R8G8B8A8_SRGB];

/// The modes that a swapchain can change to, with its own first so that a short array has it. The one that needs a
/// feature is offered only to a program that has asked about it.
pub fn compatible_modes(own: Mode) -> Vec<Mode> {
    let mut modes = PRESENT_MODES.to_vec();
    modes.retain(|&mode| mode == own || mode != FIFO_LATEST_READY);
    modes.sort_by_key(|&mode| mode != own);
    modes
}

pub enum Surface {
    Headless,
    Window(Window),
}

impl Drop for Surface {
    fn drop(&mut self) {
        occupancy::forget_surface(self.address());
    }
}

impl Surface {
    /// A surface stays in its place for as long as it has a handle.
    fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// Takes the window for a new swapchain.
    pub(super) fn occupy(&self) -> Result<Occupancy> {
        let window = match self {
            Surface::Headless => WindowId::Headless(self.address()),
            Surface::Window(window) => window.identity()?,
        };
        Occupancy::take(window, self.address())
    }

    pub(super) fn window(&self) -> Option<&Window> {
        match self {
            Surface::Headless => None,
            Surface::Window(window) => Some(window),
        }
    }

    pub fn is_supported(&self) -> Result<bool> {
        self.window().map_or(Ok(true), Window::is_supported)
    }

    pub fn formats(&self) -> impl Iterator<Item = vk::SurfaceFormatKHR> {
        let formats = if matches!(self, Surface::Headless) { &FORMATS[..] } else { &FORMATS[..2] };
        formats.iter().map(|&format| vk::SurfaceFormatKHR { format, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR })
    }

    pub fn capabilities(&self) -> Result<vk::SurfaceCapabilitiesKHR> {
        use vk::{CompositeAlphaFlagsKHR as Alpha, ImageUsageFlags as Usage};
        // Without one, the swapchain decides.
        let extent = self.window().map_or(Ok(None), Window::extent)?;
        let square = |size| vk::Extent2D { width: size, height: size };
        let attachments = Usage::COLOR_ATTACHMENT | Usage::INPUT_ATTACHMENT | Usage::ATTACHMENT_FEEDBACK_LOOP_EXT;
        let translucent = self.window().map_or(Alpha::INHERIT, Window::translucency);
        Ok(vk::SurfaceCapabilitiesKHR {
            min_image_count: 2,
            max_image_count: 0,
            current_extent: extent.unwrap_or(square(u32::MAX)),
            min_image_extent: extent.unwrap_or(square(1)),
            max_image_extent: extent.unwrap_or(square(MAX_EXTENT)),
            max_image_array_layers: 1,
            supported_transforms: vk::SurfaceTransformFlagsKHR::IDENTITY,
            current_transform: vk::SurfaceTransformFlagsKHR::IDENTITY,
            supported_composite_alpha: Alpha::OPAQUE | translucent,
            supported_usage_flags: attachments
                | Usage::TRANSFER_SRC
                | Usage::TRANSFER_DST
                | Usage::SAMPLED
                | Usage::STORAGE,
        })
    }
}
