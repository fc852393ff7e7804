//! X11, Wayland and file descriptors.

mod descriptors;
mod surfaces;

pub use descriptors::{MemorySource, exportable_payload};

use crate::api::thunk::{EntryPoint, entry_points};

pub static ENTRY_POINTS: &[EntryPoint] = entry_points! { passing_arguments:
    descriptors::get_fence_fd => PFN_vkGetFenceFdKHR "KHR_external_fence_fd";
    descriptors::get_semaphore_fd => PFN_vkGetSemaphoreFdKHR "KHR_external_semaphore_fd";
    descriptors::import_fence_fd => PFN_vkImportFenceFdKHR "KHR_external_fence_fd";
    descriptors::import_semaphore_fd => PFN_vkImportSemaphoreFdKHR "KHR_external_semaphore_fd";
    descriptors::get_memory_fd => PFN_vkGetMemoryFdKHR "KHR_external_memory_fd";
    descriptors::get_memory_fd_properties => PFN_vkGetMemoryFdPropertiesKHR "KHR_external_memory_fd";
    surfaces::create_wayland_surface => PFN_vkCreateWaylandSurfaceKHR "KHR_wayland_surface";
    surfaces::create_xcb_surface => PFN_vkCreateXcbSurfaceKHR "KHR_xcb_surface";
    surfaces::create_xlib_surface => PFN_vkCreateXlibSurfaceKHR "KHR_xlib_surface";
    surfaces::get_wayland_presentation_support =>
        PFN_vkGetPhysicalDeviceWaylandPresentationSupportKHR "KHR_wayland_surface";
    surfaces::get_xcb_presentation_support => PFN_vkGetPhysicalDeviceXcbPresentationSupportKHR "KHR_xcb_surface";
    surfaces::get_xlib_presentation_support => PFN_vkGetPhysicalDeviceXlibPresentationSupportKHR "KHR_xlib_surface";
};
