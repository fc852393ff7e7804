//! X11 windows, through XCB: with MIT-SHM where the server shares memory, and else over the connection.
//!
//! Every request is a checked one. An error of another would reach the application, and Xlib ends the process for it.

use super::occupancy::WindowId;
use super::visual::{Conversion, Visual};
use super::xcb::{BRIDGE, Connection, Cookie, SHM, Setup, Shm, XCB, Xcb};
use crate::log::{fault, info};
use crate::object::Result;
use crate::resource::{DeviceMemory, Span, Surface};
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

    /// The server has carried out all earlier requests when this returns.
    pub fn extent(&self) -> Result<vk::Extent2D> {
        // SAFETY: the connection is open. The reply and the error are null, or ours to free.
        unsafe {
            let (cookie, mut error) = ((self.xcb.xcb_get_geometry)(self.connection, self.id), null_mut());
            let reply = (self.xcb.xcb_get_geometry_reply)(self.connection, cookie, &mut error);
            let extent =
                reply.as_ref().map(|reply| vk::Extent2D { width: reply.width.into(), height: reply.height.into() });
            libc::free(reply.cast());
            libc::free(error);
            extent.ok_or(vk::Result::ERROR_SURFACE_LOST_KHR)
        }
    }

    /// The window's visual, if a swapchain can be shown in it.
    fn visual(&self) -> Result<Option<Visual>> {
        // SAFETY: the connection is open. The reply and the error are null, or ours to free.
        let id = unsafe {
            let (cookie, mut error) = ((self.xcb.xcb_get_window_attributes)(self.connection, self.id), null_mut());
            let reply = (self.xcb.xcb_get_window_attributes_reply)(self.connection, cookie, &mut error);
            let id = reply.as_ref().map(|reply| reply.visual);
            libc::free(reply.cast());
            libc::free(error);
            id.ok_or(vk::Result::ERROR_SURFACE_LOST_KHR)?
        };
        Ok(Visual::find(self.setup(), id))
    }

    /// Empty if the connection has failed.
    fn setup(&self) -> &[u8] {
        // SAFETY: the connection is open, and keeps the whole setup unchanged, which is as long as it says.
        unsafe {
            let setup = (self.xcb.xcb_get_setup)(self.connection);
            if setup.is_null() {
                return &[];
            }
            std::slice::from_raw_parts(setup.cast(), size_of::<Setup>() + 4 * usize::from((*setup).length))
        }
    }

    pub fn is_supported(&self) -> Result<bool> {
        Ok(self.visual()?.is_some())
    }

    /// Whether a window on the same server would be supported if it had this visual.
    pub fn supports_visual(&self, id: u32) -> bool {
        Visual::find(self.setup(), id).is_some()
    }

    /// A server is known by its socket's address, and by its process, as a later server may take the same address.
    pub(super) fn identity(&self) -> WindowId {
        let mut address = [0u8; size_of::<libc::sockaddr_storage>()];
        let mut credentials = [0u8; size_of::<libc::ucred>()];
        // SAFETY: the connection is open, and each call is told how much room it has.
        unsafe {
            let socket = (self.xcb.xcb_get_file_descriptor)(self.connection);
            let mut room = address.len() as libc::socklen_t;
            libc::getpeername(socket, address.as_mut_ptr().cast(), &mut room);
            room = credentials.len() as libc::socklen_t;
            libc::getsockopt(socket, libc::SOL_SOCKET, libc::SO_PEERCRED, credentials.as_mut_ptr().cast(), &mut room);
        }
        WindowId::X11 { server: [&address[..], &credentials].concat(), window: self.id }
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

/// Memory that the server can read in place, if the host's limits on files allow that.
pub fn allocate(size: u64) -> Result<DeviceMemory> {
    DeviceMemory::exportable(size).or_else(|_| DeviceMemory::new(size))
}

/// Pixels as the window's visual has them.
#[derive(Clone, Copy)]
struct Picture {
    bytes: Span,
    width: u16,
    height: u16,
    row_bytes: u64,
    /// With those that only pad the row, and fall outside the window.
    row_pixels: u16,
}

/// Where an image is converted. The image itself must stay as it is, since the application may read it again.
struct Staging {
    conversion: Conversion,
    memory: DeviceMemory,
    row_bytes: usize,
}

impl Staging {
    fn convert(&self, image: Surface) -> Picture {
        let [width, height, _] = image.extent;
        let mut source = vec![0; 4 * width as usize];
        let mut target = vec![0; self.row_bytes];
        for y in 0..height {
            image.span.from(image.offset([0, y, 0], 0)).read_bytes(&mut source);
            self.conversion.convert_row(&source, &mut target);
            self.memory.span.from(u64::from(y) * self.row_bytes as u64).write_bytes(&target);
        }
        let [width, height] = [width as u16, height as u16];
        Picture { bytes: self.memory.span, width, height, row_bytes: self.row_bytes as u64, row_pixels: width }
    }
}

/// What a swapchain keeps in the server.
pub struct Output {
    window: Window,
    depth: u8,
    context: u32,
    /// Absent if the visual takes the images as they are.
    staging: Option<Staging>,
    /// For the staging memory or else for each image, if the server shares it.
    segments: Vec<Option<(&'static Shm, u32)>>,
}

impl Output {
    pub fn new<'a>(
        window: Window,
        images: impl Iterator<Item = &'a DeviceMemory>,
        extent: vk::Extent2D,
        is_opaque: bool,
    ) -> Result<Output> {
        let Some(visual) = window.visual()? else {
            fault!("cannot show an X11 window whose visual is neither TrueColor nor DirectColor");
            return Err(vk::Result::ERROR_INITIALIZATION_FAILED);
        };
        let mut staging = None;
        if let Some(conversion) = visual.conversion(is_opaque) {
            let row_bytes = visual.row_bytes(extent.width);
            let memory = allocate(row_bytes as u64 * u64::from(extent.height))?;
            staging = Some(Staging { conversion, memory, row_bytes });
        }
        let Window { xcb, connection, id } = window;
        // SAFETY: the connection is open, and an empty mask reads no values.
        let (context, request) = unsafe {
            let context = (xcb.xcb_generate_id)(connection);
            (context, (xcb.xcb_create_gc_checked)(connection, context, id, 0, std::ptr::null()))
        };
        if !window.succeeds(request) {
            return Err(vk::Result::ERROR_SURFACE_LOST_KHR);
        }
        let shm = window.shared_memory();
        let share = |memory: &DeviceMemory| Some((shm?, window.attach(shm?, memory)?));
        let segments = match &staging {
            Some(staging) => vec![share(&staging.memory)],
            None => images.map(share).collect(),
        };
        info!("presenting to X11 {} MIT-SHM", if segments.iter().all(Option::is_some) { "with" } else { "without" });
        Ok(Output { window, depth: visual.depth, context, staging, segments })
    }

    /// The server is done with the image when this returns.
    pub fn show(&self, index: usize, image: Surface) -> Result {
        let [width, height, _] = image.extent;
        let (picture, segment) = match &self.staging {
            Some(staging) => (staging.convert(image), self.segments[0]),
            None => {
                let picture = Picture {
                    bytes: image.span,
                    width: width as u16,
                    height: height as u16,
                    row_bytes: image.row_pitch,
                    row_pixels: (image.row_pitch / 4) as u16,
                };
                (picture, self.segments[index])
            }
        };
        match segment {
            Some((shm, segment)) => self.put_segment(shm, segment, picture),
            None => self.put_rows(picture),
        }
        let fits = self.window.extent()? == vk::Extent2D { width, height };
        if fits { Ok(()) } else { Err(vk::Result::ERROR_OUT_OF_DATE_KHR) }
    }

    fn put_segment(&self, shm: &Shm, segment: u32, Picture { width, height, row_pixels, .. }: Picture) {
        let Output { window: Window { connection, id, .. }, depth, context, .. } = *self;
        // SAFETY: the connection is open.
        self.window.ignore(unsafe {
            (shm.xcb_shm_put_image_checked)(
                connection, id, context, row_pixels, height, 0, 0, width, height, 0, 0, depth, Z_PIXMAP, 0, segment, 0,
            )
        });
    }

    fn put_rows(&self, Picture { bytes, height, row_bytes, row_pixels, .. }: Picture) {
        let Output { window: Window { xcb, connection, id }, depth, context, .. } = *self;
        // SAFETY: the connection is open.
        let limit = 4 * u64::from(unsafe { (xcb.xcb_get_maximum_request_length)(connection) });
        let step = (limit.saturating_sub(REQUEST_HEADER_BYTES) / row_bytes).max(1);
        for y in (0..height).step_by(step as usize) {
            let rows = step.min((height - y).into());
            let band = bytes.slice(u64::from(y) * row_bytes, rows * row_bytes);
            let (length, start) = (band.len() as u32, band.pointer());
            // SAFETY: the connection is open, and the request reads only the bytes of `band`.
            self.window.ignore(unsafe {
                (xcb.xcb_put_image_checked)(
                    connection,
                    Z_PIXMAP,
                    id,
                    context,
                    row_pixels,
                    rows as u16,
                    0,
                    y as i16,
                    0,
                    depth,
                    length,
                    start,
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
