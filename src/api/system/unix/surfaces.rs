//! Surfaces of X11 and Wayland.

use crate::api::prelude::*;
use crate::device::queue_families::can_present;
use crate::wsi::{Surface, WaylandSurface, Window, X11Window};

pub unsafe fn create_xcb_surface(
    _: vk::Instance,
    info: &vk::XcbSurfaceCreateInfoKHR,
    allocator: Allocator,
    out: &mut vk::SurfaceKHR,
) -> Result {
    create(allocator, out, Surface::Window(Window::X11(X11Window::of_xcb(info.connection, info.window)?)))
}

pub unsafe fn create_xlib_surface(
    _: vk::Instance,
    info: &vk::XlibSurfaceCreateInfoKHR,
    allocator: Allocator,
    out: &mut vk::SurfaceKHR,
) -> Result {
    create(allocator, out, Surface::Window(Window::X11(X11Window::of_xlib(info.dpy.cast(), info.window as u32)?)))
}

pub unsafe fn create_wayland_surface(
    _: vk::Instance,
    info: &vk::WaylandSurfaceCreateInfoKHR,
    allocator: Allocator,
    out: &mut vk::SurfaceKHR,
) -> Result {
    create(allocator, out, Surface::Window(Window::Wayland(WaylandSurface::new(info.display, info.surface))))
}

pub unsafe fn get_wayland_presentation_support(
    _: vk::PhysicalDevice,
    family: u32,
    _: *mut vk::wl_display,
) -> vk::Bool32 {
    can_present(family).into()
}

/// Stands for no window in particular.
const NO_WINDOW: u32 = 0;

pub unsafe fn get_xcb_presentation_support(
    _: vk::PhysicalDevice,
    family: u32,
    connection: *mut c_void,
    visual: vk::xcb_visualid_t,
) -> vk::Bool32 {
    supports_visual(family, connection, visual, X11Window::of_xcb)
}

pub unsafe fn get_xlib_presentation_support(
    _: vk::PhysicalDevice,
    family: u32,
    display: *mut vk::Display,
    visual: vk::VisualID,
) -> vk::Bool32 {
    supports_visual(family, display.cast(), visual, X11Window::of_xlib)
}

/// Some programs ask without a server or a visual, and mean the window system as such.
unsafe fn supports_visual(
    family: u32,
    server: *mut c_void,
    visual: u32,
    open: unsafe fn(*mut c_void, u32) -> Result<X11Window>,
) -> vk::Bool32 {
    let is_general = server.is_null() || visual == 0;
    let has_colors = || open(server, NO_WINDOW).is_ok_and(|window| window.supports_visual(visual));
    (can_present(family) && (is_general || has_colors())).into()
}
