//! Surfaces and swapchains. Presenting hands an image to the window system: as a step on the queue, or on Wayland
//! from the calling thread.
//!
//! `native` is the system's own part: a `Window`, and the `Output` that a swapchain has in it.

mod occupancy;
mod surface;
mod swapchain;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod win32;

#[cfg(unix)]
use unix as native;
#[cfg(windows)]
use win32 as native;

pub use native::Window;
pub use surface::{PRESENT_MODES, Surface, compatible_modes};
pub use swapchain::{Presentation, Swapchain};
#[cfg(unix)]
pub use unix::{WaylandSurface, X11Window};
