//! The windows of Windows. Images are copied into them with GDI, which needs no GPU.

use super::occupancy::WindowId;
use crate::object::Result;
use crate::os::window::{Picture, WindowHandle};
use crate::resource::{DeviceMemory, Surface};
use ash::vk;

/// Of a swapchain's image.
const PIXEL_BYTES: u64 = 4;

#[derive(Clone, Copy)]
pub struct Window(pub WindowHandle);

impl Window {
    pub(super) fn identity(&self) -> Result<WindowId> {
        self.extent().map(|_| WindowId::Win32(self.0))
    }

    pub(super) fn extent(&self) -> Result<Option<vk::Extent2D>> {
        let [width, height] = self.0.size().ok_or(vk::Result::ERROR_SURFACE_LOST_KHR)?;
        Ok(Some(vk::Extent2D { width, height }))
    }

    pub(super) fn is_supported(&self) -> Result<bool> {
        self.extent().map(|_| true)
    }

    pub(super) fn translucency(&self) -> vk::CompositeAlphaFlagsKHR {
        vk::CompositeAlphaFlagsKHR::empty()
    }

    pub(super) fn allocate(&self, size: u64) -> Result<DeviceMemory> {
        DeviceMemory::new(size)
    }
}

pub struct Output(Window);

impl Output {
    pub fn new<'a>(
        window: &Window,
        _images: impl Iterator<Item = &'a DeviceMemory>,
        _extent: vk::Extent2D,
        _is_opaque: bool,
    ) -> Result<Output> {
        Ok(Output(*window))
    }

    pub fn needs_calling_thread(&self) -> bool {
        false
    }

    pub fn show(&self, _index: usize, image: Surface, _is_paced: bool, _has_id: bool) -> Result {
        let Output(window) = self;
        let [width, height, _] = image.extent;
        let rows = image.span.slice(0, image.row_pitch * u64::from(height));
        // SAFETY: these are bytes of the swapchain's own memory, which nothing writes while it is being presented.
        let bytes = unsafe { std::slice::from_raw_parts(rows.pointer(), rows.len()) };
        let row_pixels = (image.row_pitch / PIXEL_BYTES) as u32;
        window.0.draw(Picture { pixels: bytes.as_chunks().0, width, row_pixels });
        let fits = window.extent()? == Some(vk::Extent2D { width, height });
        if fits { Ok(()) } else { Err(vk::Result::ERROR_OUT_OF_DATE_KHR) }
    }
}
