//! Which windows have a swapchain. A window takes one at a time, whichever surface, instance or device it comes through.

use crate::log::fault;
use crate::object::Result;
use ash::vk;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The same for all surfaces of one window.
#[derive(PartialEq)]
pub enum WindowId {
    /// The address of the surface, which stands for a window of its own.
    Headless(usize),
    /// Any connection to a server may name its windows.
    #[cfg(unix)]
    X11 { server: Box<crate::os::sockets::Peer>, window: u32 },
    /// The address of the `wl_surface`.
    #[cfg(unix)]
    Wayland(usize),
    #[cfg(windows)]
    Win32(crate::os::window::WindowHandle),
}

struct Entry {
    window: WindowId,
    /// The address of the surface that the swapchain was made for.
    surface: usize,
    serial: u64,
}

static OCCUPIED: Mutex<Vec<Entry>> = Mutex::new(Vec::new());

fn remove(is_chosen: impl Fn(&Entry) -> bool) {
    let mut entries = OCCUPIED.lock();
    entries.retain(|entry| !is_chosen(entry));
    entries.shrink_to_fit();
}

/// Frees the window of a surface that is destroyed, in case the application has leaked its swapchain.
pub fn forget_surface(surface: usize) {
    remove(|entry| entry.surface == surface);
}

/// A swapchain's hold on its window, until it is retired or destroyed.
pub struct Occupancy {
    serial: u64,
}

impl Occupancy {
    pub fn take(window: WindowId, surface: usize) -> Result<Occupancy> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let mut entries = OCCUPIED.lock();
        if entries.iter().any(|entry| entry.window == window) {
            drop(entries);
            fault!("the window already has a swapchain: destroy it first, or pass it as oldSwapchain");
            return Err(vk::Result::ERROR_NATIVE_WINDOW_IN_USE_KHR);
        }
        let serial = SERIALS.fetch_add(1, Relaxed);
        entries.push(Entry { window, surface, serial });
        Ok(Occupancy { serial })
    }

    pub fn end(&self) {
        remove(|entry| entry.serial == self.serial);
    }
}

impl Drop for Occupancy {
    fn drop(&mut self) {
        self.end();
    }
}
