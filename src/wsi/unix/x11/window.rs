//! A window of the application's, and what its server says about it.

use super::visual::Visual;
use crate::log::fault;
use crate::object::Result;
use crate::os::sockets::Peer;
use crate::wsi::occupancy::WindowId;
use ash::vk;
use libloading::Library;
use std::ffi::c_void;
use std::sync::{Arc, LazyLock};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::ConnectionExt;
use x11rb::xcb_ffi::{XCBConnection, load_libxcb};

/// Xlib's way to the XCB connection beneath it.
static XLIB_BRIDGE: LazyLock<std::result::Result<Library, libloading::Error>> = LazyLock::new(|| {
    // SAFETY: the library's initializers have no preconditions.
    unsafe { Library::new("libX11-xcb.so.1") }
});

#[derive(Clone)]
pub struct Window {
    /// Absent if the application's connection had failed from the start.
    connection: Option<Arc<XCBConnection>>,
    pub(super) id: u32,
}

fn missing(error: impl std::fmt::Display) -> vk::Result {
    fault!("cannot show X11 windows: {error}");
    vk::Result::ERROR_UNKNOWN
}

pub(super) fn lost<E>(_: E) -> vk::Result {
    vk::Result::ERROR_SURFACE_LOST_KHR
}

impl Window {
    /// # Safety
    /// The connection must stay open while the window or a clone of it is used.
    pub unsafe fn of_xcb(connection: *mut c_void, id: u32) -> Result<Window> {
        load_libxcb().map_err(missing)?;
        // SAFETY: the connection outlives the wrapper, which does not close it.
        let connection = unsafe { XCBConnection::from_raw_xcb_connection(connection, false) };
        Ok(Window { connection: connection.ok().map(Arc::new), id })
    }

    /// # Safety
    /// The display must stay open while the window or a clone of it is used.
    pub unsafe fn of_xlib(display: *mut c_void, id: u32) -> Result<Window> {
        type GetXcbConnection = unsafe extern "C" fn(*mut c_void) -> *mut c_void;
        let bridge = XLIB_BRIDGE.as_ref().map_err(missing)?;
        // SAFETY: this is the function's type in its header, and the connection is open for as long as its display is.
        unsafe {
            let get_connection = bridge.get::<GetXcbConnection>(b"XGetXCBConnection").map_err(missing)?;
            Window::of_xcb(get_connection(display), id)
        }
    }

    pub(super) fn connection(&self) -> Result<&Arc<XCBConnection>> {
        self.connection.as_ref().ok_or(vk::Result::ERROR_SURFACE_LOST_KHR)
    }

    /// The server has carried out all earlier requests when this returns.
    pub fn extent(&self) -> Result<vk::Extent2D> {
        let geometry = self.connection()?.get_geometry(self.id).map_err(lost)?.reply().map_err(lost)?;
        Ok(vk::Extent2D { width: geometry.width.into(), height: geometry.height.into() })
    }

    /// The window's visual, if a swapchain can be shown in it.
    pub(super) fn visual(&self) -> Result<Option<Visual>> {
        let connection = self.connection()?;
        let attributes = connection.get_window_attributes(self.id).map_err(lost)?.reply().map_err(lost)?;
        Ok(Visual::find(connection.setup(), attributes.visual))
    }

    pub fn is_supported(&self) -> Result<bool> {
        Ok(self.visual()?.is_some())
    }

    /// Whether a window on the same server would be supported if it had this visual.
    pub fn supports_visual(&self, id: u32) -> bool {
        self.connection().is_ok_and(|connection| Visual::find(connection.setup(), id).is_some())
    }

    pub fn identity(&self) -> Result<WindowId> {
        let connection = self.connection()?;
        if connection.has_error().is_some() {
            return Err(vk::Result::ERROR_SURFACE_LOST_KHR);
        }
        Ok(WindowId::X11 { server: Box::new(Peer::of(connection)), window: self.id })
    }
}
