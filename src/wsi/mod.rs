//! Surfaces and swapchains. Presenting hands an image to the window system: as a step on the queue, or on Wayland
//! from the calling thread.

mod occupancy;
mod surface;
mod swapchain;
mod wayland;
mod x11;

pub use surface::{PRESENT_MODES, Surface, compatible_modes};
pub use swapchain::{Presentation, Swapchain};
pub use wayland::WaylandSurface;
pub use x11::Window;
