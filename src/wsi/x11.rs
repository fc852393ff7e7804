//! X11 windows, through XCB: with MIT-SHM where the server shares memory, and else over the connection.
//!
//! Every request is a checked one. An error of another would reach the application, and Xlib ends the process for it.

use super::xcb::{BRIDGE, Connection, Cookie, SHM, Shm, XCB, Xcb};
use crate::log::{fault, info};
use crate::object::Result;
use crate::resource::{DeviceMemory, Surface};
use ash::vk;
use std::ffi::c_void;
use std::os::fd::IntoRawFd;
use std::ptr::null_mut;

const Z_PIXMAP: u8 = 2;
const REQUEST_HEADER_BYTES: u64 = 32;

#[derive(Clone, Copy)]
pub struct Window {
    xcb: &'static Xcb,
    connection: Connection,
    id: u32,
}

// SAFETY: any thread may use an XCB connection.
unsafe impl Send for Window {}
// SAFETY: as above.
unsafe impl Sync for Window {}

fn missing(error: &libloading::Error) -> vk::Result {
    fault!("cannot show X11 windows: {error}");
    vk::Result::ERROR_UNKNOWN
}

impl Window {
    /// # Safety
    /// The connection must stay open while the window is used.
    pub unsafe fn of_xcb(connection: Connection, id: u32) -> Result<Window> {
        Ok(Window { xcb: XCB.as_ref().map_err(missing)?, connection, id })
    }

    /// # Safety
    /// The display must stay open while the window is used.
    pub unsafe fn of_xlib(display: *mut c_void, id: u32) -> Result<Window> {
        let bridge = BRIDGE.as_ref().map_err(missing)?;
        // SAFETY: the connection is open for as long as its display is.
        unsafe { Window::of_xcb((bridge.XGetXCBConnection)(display), id) }
    }

    /// The size and the depth. The server has carried out all earlier requests by then.
    pub fn geometry(&self) -> Result<(vk::Extent2D, u8)> {
        // SAFETY: the connection is open. The reply and the error are null, or ours to free.
        unsafe {
            let (cookie, mut error) = ((self.xcb.xcb_get_geometry)(self.connection, self.id), null_mut());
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

    fn succeeds(&self, request: Cookie) -> bool {
        // SAFETY: the connection is open, and the error is null or ours to free.
        unsafe {
            let error = (self.xcb.xcb_request_check)(self.connection, request);
            libc::free(error);
            error.is_null()
        }
    }

    fn ignore(&self, request: Cookie) {
        // SAFETY: the connection is open.
        unsafe { (self.xcb.xcb_discard_reply)(self.connection, request) }
    }

    /// XCB closes the connection on a request of an extension that the server lacks, and only a local socket carries
    /// file descriptors.
    fn shared_memory(&self) -> Option<&'static Shm> {
        let (Window { xcb, connection, .. }, name) = (*self, c"MIT-SHM");
        // SAFETY: the connection is open, the address has the room that `length` says, and the reply and the error are
        // null, or ours to free.
        let is_usable = unsafe {
            let (mut address, mut length) = (std::mem::zeroed(), size_of::<libc::sockaddr>() as libc::socklen_t);
            libc::getsockname((xcb.xcb_get_file_descriptor)(connection), &mut address, &mut length);
            let cookie = (xcb.xcb_query_extension)(connection, name.count_bytes() as u16, name.as_ptr());
            let mut error = null_mut();
            let reply = (xcb.xcb_query_extension_reply)(connection, cookie, &mut error);
            let is_present = reply.as_ref().is_some_and(|reply| reply.present != 0);
            libc::free(reply.cast());
            libc::free(error);
            is_present && i32::from(address.sa_family) == libc::AF_UNIX
        };
        SHM.as_ref().ok().filter(|_| is_usable)
    }

    /// Gives the server a segment to read.
    fn attach(&self, shm: &Shm, memory: &DeviceMemory) -> Option<u32> {
        let file = memory.export().ok()?;
        // SAFETY: the connection is open, and XCB closes the descriptor that it is given.
        unsafe {
            let segment = (self.xcb.xcb_generate_id)(self.connection);
            let request = (shm.xcb_shm_attach_fd_checked)(self.connection, segment, file.into_raw_fd(), 1);
            self.succeeds(request).then_some(segment)
        }
    }
}

/// What a swapchain keeps in the server.
pub struct Output {
    window: Window,
    depth: u8,
    context: u32,
    /// For each image, if the server shares its memory.
    segments: Vec<Option<(&'static Shm, u32)>>,
}

impl Output {
    pub fn new<'a>(window: Window, images: impl Iterator<Item = &'a DeviceMemory>) -> Result<Output> {
        let (Window { xcb, connection, id }, depth) = (window, window.geometry()?.1);
        // SAFETY: the connection is open, and an empty mask reads no values.
        let (context, request) = unsafe {
            let context = (xcb.xcb_generate_id)(connection);
            (context, (xcb.xcb_create_gc_checked)(connection, context, id, 0, std::ptr::null()))
        };
        if !window.succeeds(request) {
            return Err(vk::Result::ERROR_SURFACE_LOST_KHR);
        }
        let shm = window.shared_memory();
        let segments: Vec<_> = images.map(|memory| Some((shm?, window.attach(shm?, memory)?))).collect();
        info!("presenting to X11 {} MIT-SHM", if segments.iter().all(Option::is_some) { "with" } else { "without" });
        Ok(Output { window, depth, context, segments })
    }

    /// The server is done with the image when this returns.
    pub fn show(&self, index: usize, image: Surface) -> Result {
        match self.segments[index] {
            Some((shm, segment)) => self.put_segment(shm, segment, image),
            None => self.put_rows(image),
        }
        let [width, height, _] = image.extent;
        let fits = self.window.geometry()?.0 == vk::Extent2D { width, height };
        if fits { Ok(()) } else { Err(vk::Result::ERROR_OUT_OF_DATE_KHR) }
    }

    fn put_segment(&self, shm: &Shm, segment: u32, image: Surface) {
        let Output { window: Window { connection, id, .. }, depth, context, .. } = *self;
        let ([width, height, _], pitch) = (image.extent.map(|size| size as u16), (image.row_pitch / 4) as u16);
        // SAFETY: the connection is open.
        self.window.ignore(unsafe {
            (shm.xcb_shm_put_image_checked)(
                connection, id, context, pitch, height, 0, 0, width, height, 0, 0, depth, Z_PIXMAP, 0, segment, 0,
            )
        });
    }

    fn put_rows(&self, image: Surface) {
        let Output { window: Window { xcb, connection, id }, depth, context, .. } = *self;
        // SAFETY: the connection is open.
        let limit = 4 * u64::from(unsafe { (xcb.xcb_get_maximum_request_length)(connection) });
        let (step, height) = ((limit.saturating_sub(REQUEST_HEADER_BYTES) / image.row_pitch).max(1), image.extent[1]);
        for y in (0..height).step_by(step as usize) {
            // The padding of rows is sent as pixels, which fall outside the window.
            let (rows, columns) = (step.min((height - y).into()), (image.row_pitch / 4) as u16);
            let band = image.span.slice(image.offset([0, y, 0], 0), rows * image.row_pitch);
            let (rows, y, length, bytes) = (rows as u16, y as i16, band.len() as u32, band.pointer());
            // SAFETY: the connection is open, and the request reads only the bytes of `band`.
            self.window.ignore(unsafe {
                (xcb.xcb_put_image_checked)(
                    connection, Z_PIXMAP, id, context, columns, rows, 0, y, 0, depth, length, bytes,
                )
            });
        }
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        let Window { xcb, connection, .. } = self.window;
        // SAFETY: the connection is open, since a swapchain ends before its surface.
        unsafe {
            for &(shm, segment) in self.segments.iter().flatten() {
                self.window.ignore((shm.xcb_shm_detach_checked)(connection, segment));
            }
            self.window.ignore((xcb.xcb_free_gc_checked)(connection, self.context));
            (xcb.xcb_flush)(connection);
        }
    }
}
