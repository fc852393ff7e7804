//! Surfaces and swapchains. Presenting is a step on the queue that hands an image to the window system.

mod surface;
mod swapchain;
mod wayland;
mod x11;
mod xcb;

pub use surface::{PRESENT_MODES, Surface};
pub use swapchain::{Presentation, Swapchain};
pub use wayland::WaylandSurface;
pub use x11::Window;
