//! Swapchains in real windows of Windows, whose pixels are read back.

use crate::harness::*;
use crate::presenter::*;
use std::ptr::{null, null_mut};
use std::sync::{Mutex, MutexGuard};
use windows_sys::Win32::Foundation::HWND;
use windows_sys::Win32::Graphics::Gdi::{GetDC, GetPixel, ReleaseDC};
use windows_sys::Win32::UI::WindowsAndMessaging::*;

/// Its rows need padding.
const SIZE: [u32; 2] = [61, 43];

/// A window without a frame. Nobody answers its messages, so a driver that sent one would hang.
struct Window {
    handle: HWND,
    /// Windows that overlap would hide each other's pixels.
    _screen: MutexGuard<'static, ()>,
}

impl Window {
    fn new([width, height]: [u32; 2]) -> Window {
        static SCREEN: Mutex<()> = Mutex::new(());
        let _screen = SCREEN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let class = windows_sys::w!("STATIC");
        let style = WS_POPUP | WS_VISIBLE;
        let (width, height) = (width as i32, height as i32);
        // SAFETY: the class is one of the system's, and all that is null is optional.
        let handle = unsafe {
            CreateWindowExW(
                WS_EX_TOPMOST,
                class,
                null(),
                style,
                0,
                0,
                width,
                height,
                null_mut(),
                null_mut(),
                null_mut(),
                null(),
            )
        };
        assert!(!handle.is_null(), "there is no desktop: {}", std::io::Error::last_os_error());
        Window { handle, _screen }
    }

    fn surface(&self, gpu: &Gpu) -> vk::SurfaceKHR {
        let api = ash::khr::win32_surface::Instance::new(&LOADER, &gpu.instance);
        assert!(vulkan!(api.get_physical_device_win32_presentation_support(gpu.physical, 0)));
        let info = vk::Win32SurfaceCreateInfoKHR::default().hwnd(self.handle.addr() as vk::HWND);
        own_surface(gpu, vulkan!(api.create_win32_surface(&info, None)))
    }

    fn resize(&self, [width, height]: [u32; 2]) {
        // SAFETY: the window is this thread's.
        assert_ne!(unsafe { MoveWindow(self.handle, 0, 0, width as i32, height as i32, 0) }, 0);
    }

    fn expect(&self, frame: u8, [width, height]: [u32; 2]) {
        // SAFETY: the context is given back, and the points lie in the window.
        let texels = unsafe {
            let context = GetDC(self.handle);
            let texels = grid(width, height, |x, y| {
                let [red, green, blue, _] = GetPixel(context, x as i32, y as i32).to_le_bytes();
                [red, green, blue]
            });
            ReleaseDC(self.handle, context);
            texels
        };
        Pixels { width, texels }.expect(|x, y| pattern(frame, x, y));
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        // SAFETY: the window is this thread's.
        unsafe { DestroyWindow(self.handle) };
    }
}

#[test]
fn each_frame_reaches_the_window() {
    let window = Window::new(SIZE);
    let gpu = presenting_gpu();
    let surface = window.surface(&gpu);
    assert_eq!(capabilities(&gpu, surface).unwrap().current_extent, vk::Extent2D { width: SIZE[0], height: SIZE[1] });
    let presenter = Presenter::new(&gpu, surface, SIZE, None);
    for frame in 1..4 {
        presenter.show(frame).unwrap();
        window.expect(frame, SIZE);
    }
}

#[test]
fn a_new_size_outdates_the_swapchain_and_its_successor_fills_the_window() {
    let window = Window::new(SIZE);
    let gpu = presenting_gpu();
    let surface = window.surface(&gpu);
    let first = Presenter::new(&gpu, surface, SIZE, None);
    first.show(1).unwrap();
    window.resize([200, 90]);
    assert_eq!(first.show(2), Err(vk::Result::ERROR_OUT_OF_DATE_KHR));
    Presenter::new(&gpu, surface, [200, 90], Some(&first)).show(3).unwrap();
    window.expect(3, [200, 90]);
}

#[test]
fn a_window_that_is_destroyed_loses_its_surface() {
    let window = Window::new(SIZE);
    let gpu = unvalidated_presenting_gpu();
    let surface = window.surface(&gpu);
    let presenter = Presenter::new(&gpu, surface, SIZE, None);
    drop(window);
    assert_eq!(presenter.show(1), Err(vk::Result::ERROR_SURFACE_LOST_KHR));
    assert_eq!(capabilities(&gpu, surface).err(), Some(vk::Result::ERROR_SURFACE_LOST_KHR));
}

#[test]
fn a_window_takes_one_swapchain_at_a_time() {
    let window = Window::new(SIZE);
    let gpu = unvalidated_presenting_gpu();
    expect_one_swapchain_at_a_time(&gpu, [window.surface(&gpu), window.surface(&gpu)], SIZE);
    window.expect(2, SIZE);
}
