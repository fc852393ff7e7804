//! Sends a swapchain's images to the server: with MIT-SHM where it shares memory, and else over the connection.

use super::visual::Conversion;
use super::window::{Window, lost};
use crate::log::{fault, info};
use crate::object::Result;
use crate::os::sockets;
use crate::resource::{BorrowedSpan, DeviceMemory, Surface};
use ash::vk;
use std::sync::Arc;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::cookie::VoidCookie;
use x11rb::errors::ConnectionError;
use x11rb::protocol::shm::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{ConnectionExt as _, CreateGCAux, Gcontext, ImageFormat};
use x11rb::xcb_ffi::XCBConnection;

const REQUEST_HEADER_BYTES: u64 = 32;
/// Of a swapchain's image.
const PIXEL_BYTES: u64 = 4;

/// Memory that the server can read in place, if the host's limits on files allow that.
pub fn allocate(size: u64) -> Result<DeviceMemory> {
    DeviceMemory::exportable(size).or_else(|_| DeviceMemory::new(size))
}

/// For a request whose failure shows in the next reply, or does not matter.
fn ignore_outcome(request: std::result::Result<VoidCookie<Arc<XCBConnection>>, ConnectionError>) {
    if let Ok(request) = request {
        request.ignore_error();
    }
}

fn can_share_memory(connection: &XCBConnection) -> bool {
    let extension = connection.extension_information(shm::X11_EXTENSION_NAME);
    matches!(extension, Ok(Some(_))) && sockets::is_local(connection)
}

/// Gives the server a segment to read.
fn share(connection: &XCBConnection, memory: &DeviceMemory) -> Option<shm::Seg> {
    const READ_ONLY: bool = true;
    let file = memory.export().ok()?;
    let segment = connection.generate_id().ok()?;
    connection.shm_attach_fd(segment, file, READ_ONLY).ok()?.check().ok()?;
    Some(segment)
}

/// Pixels as the window's visual has them.
struct Pixels<'a> {
    bytes: BorrowedSpan<'a>,
    width: u16,
    height: u16,
    row_bytes: u64,
    /// With those that only pad the row, and fall outside the window.
    row_pixels: u16,
}

impl Pixels<'_> {
    fn in_place(image: Surface) -> Self {
        Pixels {
            bytes: image.span.borrowed(),
            width: image.extent[0] as u16,
            height: image.extent[1] as u16,
            row_bytes: image.row_pitch,
            row_pixels: (image.row_pitch / PIXEL_BYTES) as u16,
        }
    }
}

/// Where an image is converted. The image itself must stay as it is, since the application may read it again.
struct Staging {
    conversion: Conversion,
    memory: DeviceMemory,
    row_bytes: u64,
}

impl Staging {
    fn convert(&self, image: Surface) -> Pixels<'_> {
        let [width, height, _] = image.extent;
        let mut source = vec![0; PIXEL_BYTES as usize * width as usize];
        let mut target = vec![0; self.row_bytes as usize];
        for y in 0..height {
            image.span.from(image.offset([0, y, 0], 0)).read_bytes(&mut source);
            self.conversion.convert_row(&source, &mut target);
            self.memory.bytes().from(u64::from(y) * self.row_bytes).write_bytes(&target);
        }
        let width = width as u16;
        Pixels {
            bytes: self.memory.bytes(),
            width,
            height: height as u16,
            row_bytes: self.row_bytes,
            row_pixels: width,
        }
    }
}

/// What a swapchain keeps in the server.
pub struct Output {
    window: Window,
    connection: Arc<XCBConnection>,
    depth: u8,
    context: Gcontext,
    /// Absent if the visual takes the images as they are.
    staging: Option<Staging>,
    /// For the staging memory or else for each image, if the server shares it.
    segments: Vec<Option<shm::Seg>>,
}

impl Output {
    pub fn new<'a>(
        window: &Window,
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
            let row_bytes = visual.row_bytes(extent.width) as u64;
            let memory = allocate(row_bytes * u64::from(extent.height))?;
            staging = Some(Staging { conversion, memory, row_bytes });
        }

        let connection = window.connection()?.clone();
        let context = connection.generate_id().map_err(lost)?;
        connection.create_gc(context, window.id, &CreateGCAux::new()).map_err(lost)?.check().map_err(lost)?;

        let can_share = can_share_memory(&connection);
        let segment_of = |memory: &DeviceMemory| if can_share { share(&connection, memory) } else { None };
        let segments = match &staging {
            Some(staging) => vec![segment_of(&staging.memory)],
            None => images.map(segment_of).collect(),
        };
        info!("presenting to X11 {} MIT-SHM", if segments.iter().all(Option::is_some) { "with" } else { "without" });
        Ok(Output { window: window.clone(), connection, depth: visual.depth, context, staging, segments })
    }

    /// The server is done with the image when this returns.
    pub fn show(&self, index: usize, image: Surface) -> Result {
        let (pixels, segment) = match &self.staging {
            Some(staging) => (staging.convert(image), self.segments[0]),
            None => (Pixels::in_place(image), self.segments[index]),
        };
        match segment {
            Some(segment) => self.put_segment(segment, &pixels),
            None => self.put_rows(&pixels),
        }
        let [width, height, _] = image.extent;
        let fits = self.window.extent()? == vk::Extent2D { width, height };
        if fits { Ok(()) } else { Err(vk::Result::ERROR_OUT_OF_DATE_KHR) }
    }

    fn put_segment(&self, segment: shm::Seg, pixels: &Pixels) {
        let request = shm::PutImageRequest {
            drawable: self.window.id,
            gc: self.context,
            total_width: pixels.row_pixels,
            total_height: pixels.height,
            src_width: pixels.width,
            src_height: pixels.height,
            depth: self.depth,
            format: ImageFormat::Z_PIXMAP.into(),
            shmseg: segment,
            ..Default::default()
        };
        ignore_outcome(self.connection.send_trait_request_without_reply(request));
    }

    /// Sends bands of as many rows as a request can hold.
    fn put_rows(&self, pixels: &Pixels) {
        let room = (self.connection.maximum_request_bytes() as u64).saturating_sub(REQUEST_HEADER_BYTES);
        let band_rows = (room / pixels.row_bytes).max(1);
        for top in (0..pixels.height).step_by(band_rows as usize) {
            let rows = band_rows.min((pixels.height - top).into());
            let band = pixels.bytes.slice(u64::from(top) * pixels.row_bytes, rows * pixels.row_bytes);
            // SAFETY: these are bytes of the swapchain's own memory, which nothing writes while it is being presented.
            let bytes = unsafe { std::slice::from_raw_parts(band.pointer(), band.len()) };
            let left = 0;
            let left_padding = 0;
            ignore_outcome(self.connection.put_image(
                ImageFormat::Z_PIXMAP,
                self.window.id,
                self.context,
                pixels.row_pixels,
                rows as u16,
                left,
                top as i16,
                left_padding,
                self.depth,
                bytes,
            ));
        }
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        for &segment in self.segments.iter().flatten() {
            ignore_outcome(self.connection.shm_detach(segment));
        }
        ignore_outcome(self.connection.free_gc(self.context));
        _ = self.connection.flush();
    }
}
