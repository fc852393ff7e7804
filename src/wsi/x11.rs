//! X11 windows, through XCB. Its library is opened when the first surface is made.

use crate::log::fault;
use crate::object::Result;
use crate::resource::Surface;
use ash::vk;
use libloading::Library;
use std::ffi::c_void;
use std::sync::LazyLock;

type Connection = *mut c_void;

/// The start of an `xcb_get_geometry_reply_t`.
#[repr(C)]
struct Geometry {
    _response: u8,
    depth: u8,
    _sequence_to_position: [u16; 7],
    width: u16,
    height: u16,
}

macro_rules! library {
    ($name:ident, $static:ident, $file:literal { $($function:ident($($argument:ty),*) -> $result:ty;)* }) => {
        struct $name {
            $($function: unsafe extern "C" fn($($argument),*) -> $result,)*
            _library: Library,
        }

        static $static: LazyLock<Option<$name>> = LazyLock::new(|| {
            // SAFETY: these are the signatures of the library's header, and it stays loaded beside them.
            let open = || unsafe {
                let library = Library::new($file)?;
                Ok($name { $($function: *library.get(stringify!($function).as_bytes())?,)* _library: library })
            };
            open().inspect_err(|error: &libloading::Error| fault!("cannot show X11 windows: {error}")).ok()
        });
    };
}

library!(Xcb, XCB, "libxcb.so.1" {
    xcb_get_geometry(Connection, u32) -> u32;
    xcb_get_geometry_reply(Connection, u32, *mut *mut c_void) -> *mut Geometry;
    xcb_generate_id(Connection) -> u32;
    xcb_create_gc(Connection, u32, u32, u32, *const c_void) -> u32;
    xcb_free_gc(Connection, u32) -> u32;
    xcb_get_maximum_request_length(Connection) -> u32;
    xcb_put_image(Connection, u8, u32, u32, u16, u16, i16, i16, u8, u8, u32, *const u8) -> u32;
    xcb_flush(Connection) -> i32;
});

#[allow(non_snake_case)]
mod xlib {
    use super::*;

    library!(Bridge, BRIDGE, "libX11-xcb.so.1" {
        XGetXCBConnection(*mut c_void) -> Connection;
    });

    /// # Safety
    /// The display must be open.
    pub unsafe fn connection(display: *mut c_void) -> Option<Connection> {
        // SAFETY: the caller promises an open display.
        BRIDGE.as_ref().map(|bridge| unsafe { (bridge.XGetXCBConnection)(display) })
    }
}

#[derive(Clone)]
pub struct Window {
    xcb: &'static Xcb,
    connection: Connection,
    id: u32,
}

// SAFETY: any thread may use an XCB connection.
unsafe impl Send for Window {}
// SAFETY: as above.
unsafe impl Sync for Window {}

impl Window {
    /// # Safety
    /// The connection must stay open while the window is used.
    pub unsafe fn of_xcb(connection: Connection, id: u32) -> Result<Window> {
        Ok(Window { xcb: XCB.as_ref().ok_or(vk::Result::ERROR_UNKNOWN)?, connection, id })
    }

    /// # Safety
    /// The display must stay open while the window is used.
    pub unsafe fn of_xlib(display: *mut c_void, id: u32) -> Result<Window> {
        // SAFETY: the connection is open for as long as its display is.
        unsafe { Window::of_xcb(xlib::connection(display).ok_or(vk::Result::ERROR_UNKNOWN)?, id) }
    }

    /// The size and the depth.
    pub fn geometry(&self) -> Result<(vk::Extent2D, u8)> {
        // SAFETY: the connection is open. The reply and the error are null, or ours to free.
        unsafe {
            let (cookie, mut error) = ((self.xcb.xcb_get_geometry)(self.connection, self.id), std::ptr::null_mut());
            let reply = (self.xcb.xcb_get_geometry_reply)(self.connection, cookie, &mut error);
            let geometry = reply
                .as_ref()
                .map(|reply| (vk::Extent2D { width: reply.width.into(), height: reply.height.into() }, reply.depth));
            libc::free(reply.cast());
            libc::free(error);
            geometry.ok_or(vk::Result::ERROR_SURFACE_LOST_KHR)
        }
    }

    /// Whether its pixels take 32 bits, as those of a swapchain do.
    pub fn is_supported(&self) -> Result<bool> {
        Ok(matches!(self.geometry()?.1, 24 | 32))
    }

    pub fn show(&self, image: Surface) -> Result {
        const Z_PIXMAP: u8 = 2;
        const REQUEST_HEADER_BYTES: u64 = 32;
        let ((extent, depth), Window { xcb, connection, id }) = (self.geometry()?, self.clone());
        let [width, height, _] = image.extent;
        // SAFETY: the connection is open, and each request reads only the bytes of `band`.
        unsafe {
            let room =
                (4 * u64::from((xcb.xcb_get_maximum_request_length)(connection))).saturating_sub(REQUEST_HEADER_BYTES);
            let (step, context) = ((room / image.row_pitch).max(1) as u32, (xcb.xcb_generate_id)(connection));
            (xcb.xcb_create_gc)(connection, context, id, 0, std::ptr::null());
            for y in (0..height).step_by(step as usize) {
                // The padding of rows is sent as pixels, which fall outside the window.
                let (rows, columns) = (step.min(height - y), (image.row_pitch / 4) as u16);
                let band = image.span.slice(image.offset([0, y, 0], 0), u64::from(rows) * image.row_pitch);
                (xcb.xcb_put_image)(
                    connection,
                    Z_PIXMAP,
                    id,
                    context,
                    columns,
                    rows as u16,
                    0,
                    y as i16,
                    0,
                    depth,
                    band.len() as u32,
                    band.pointer(),
                );
            }
            (xcb.xcb_free_gc)(connection, context);
            (xcb.xcb_flush)(connection);
        }
        if extent == (vk::Extent2D { width, height }) { Ok(()) } else { Err(vk::Result::ERROR_OUT_OF_DATE_KHR) }
    }
}
