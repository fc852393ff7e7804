//! Wayland surfaces, through `wl_shm`. The driver's objects have an event queue of their own on the application's
//! connection.
//!
//! A compositor may keep a buffer for as long as it shows it. So images are copied, and never wait for one.

use crate::log::{fault, info};
use crate::object::Result;
use crate::os::handles;
use crate::resource::{DeviceMemory, Surface};
use crate::wsi::occupancy::WindowId;
use ash::vk;
use std::ffi::c_void;
use std::io::ErrorKind::WouldBlock;
use std::time::{Duration, Instant};
use wayland_backend::client::{Backend, ObjectId, WaylandError};
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_callback::WlCallback;
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_client::protocol::wl_shm_pool::WlShmPool;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle, delegate_noop};

/// A hidden window gets no frame callbacks, and its program must go on all the same.
const FRAME_PATIENCE: Duration = Duration::from_millis(100);
/// With this many buffers in the compositor's hands, a presentation waits for one.
const MAX_BUFFERS: usize = 4;

/// The application's `wl_display` and `wl_surface`.
pub struct WaylandSurface {
    display: *mut c_void,
    surface: *mut c_void,
}

fn lost(error: impl std::fmt::Display) -> vk::Result {
    info!("the Wayland surface is lost: {error}");
    vk::Result::ERROR_SURFACE_LOST_KHR
}

impl WaylandSurface {
    /// # Safety
    /// Both objects must live for as long as this value and its swapchains do.
    pub unsafe fn new(display: *mut c_void, surface: *mut c_void) -> WaylandSurface {
        WaylandSurface { display, surface }
    }

    pub(super) fn identity(&self) -> WindowId {
        WindowId::Wayland(self.surface.addr())
    }

    fn connect(&self) -> Connection {
        // SAFETY: the display outlives the surface's queries and swapchains.
        Connection::from_backend(unsafe { Backend::from_foreign_display(self.display.cast()) })
    }

    /// Fails if the compositor is gone.
    pub fn check(&self) -> Result {
        self.connect().roundtrip().map(drop).map_err(lost)
    }
}

struct Buffer {
    object: WlBuffer,
    memory: DeviceMemory,
    is_busy: bool,
}

impl Buffer {
    /// Copies an image of the buffer's size, with the bits of `mask` set in each pixel.
    fn fill(&mut self, image: Surface, mask: u32) {
        let span = self.memory.bytes();
        span.copy_from(image.span);
        // SAFETY: the mapping is aligned to a page and this buffer's own, and the compositor has released it.
        let pixels = unsafe { std::slice::from_raw_parts_mut(span.pointer().cast::<u32>(), span.len() / 4) };
        for pixel in pixels {
            *pixel |= mask;
        }
    }
}

/// What events change.
#[derive(Default)]
struct State {
    shm: Option<WlShm>,
    buffers: Vec<Buffer>,
    /// The callback that says when the last commit has been shown.
    frame: Option<WlCallback>,
}

/// What a swapchain keeps in the compositor.
pub struct Output {
    state: State,
    surface: WlSurface,
    format: Format,
    queue: EventQueue<State>,
}

impl Output {
    pub fn new(target: &WaylandSurface, is_opaque: bool) -> Result<Output> {
        let connection = target.connect();
        // SAFETY: it is a `wl_surface`, which outlives its swapchains.
        let id = unsafe { ObjectId::from_ptr(WlSurface::interface(), target.surface.cast()) };
        let surface = id.and_then(|id| WlSurface::from_id(&connection, id)).map_err(lost)?;
        let mut queue = connection.new_event_queue();
        let mut state = State::default();
        connection.display().get_registry(&queue.handle(), ());
        queue.roundtrip(&mut state).map_err(lost)?;
        if state.shm.is_none() {
            fault!("cannot show a Wayland window: the compositor has no wl_shm");
            return Err(vk::Result::ERROR_INITIALIZATION_FAILED);
        }
        Ok(Output { state, surface, format: if is_opaque { Format::Xrgb8888 } else { Format::Argb8888 }, queue })
    }

    /// A paced image waits until the one before has been shown. An awaited one returns when it has been shown itself.
    pub fn show(&mut self, image: Surface, is_paced: bool, is_awaited: bool) -> Result {
        let is_shown = |state: &State| state.frame.is_none();
        let place = self.free_buffer(image)?;
        // The X of XRGB should mean nothing, but Weston's screenshots take it for alpha.
        let opacity = if self.format == Format::Xrgb8888 { 0xff00_0000 } else { 0 };
        self.state.buffers[place].fill(image, opacity);
        if is_paced {
            self.dispatch(FRAME_PATIENCE, is_shown)?;
            self.state.frame = Some(self.surface.frame(&self.queue.handle(), ()));
        }
        self.state.buffers[place].is_busy = true;
        self.surface.attach(Some(&self.state.buffers[place].object), 0, 0);
        self.surface.damage(0, 0, i32::MAX, i32::MAX);
        self.surface.commit();
        self.queue.roundtrip(&mut self.state).map_err(lost)?;
        if is_awaited { self.dispatch(FRAME_PATIENCE, is_shown) } else { Ok(()) }
    }

    fn free_buffer(&mut self, image: Surface) -> Result<usize> {
        let free = |state: &State| state.buffers.iter().position(|buffer| !buffer.is_busy);
        if self.state.buffers.len() == MAX_BUFFERS {
            self.dispatch(Duration::MAX, |state| free(state).is_some())?;
        }
        if let Some(place) = free(&self.state) {
            return Ok(place);
        }
        let memory = DeviceMemory::exportable(image.bytes())?;
        let handle = self.queue.handle();
        let shm = self.state.shm.as_ref().expect("`new` found it");
        let place = self.state.buffers.len();
        let pool = shm.create_pool(handles::lend(&memory.export()?), image.bytes() as i32, &handle, ());
        let [width, height, _] = image.extent.map(|size| size as i32);
        let object = pool.create_buffer(0, width, height, image.row_pitch as i32, self.format, &handle, place);
        pool.destroy();
        self.state.buffers.push(Buffer { object, memory, is_busy: false });
        Ok(place)
    }

    /// Handles events until `is_done`, or for as long as `limit`.
    fn dispatch(&mut self, limit: Duration, is_done: impl Fn(&State) -> bool) -> Result {
        let start = Instant::now();
        loop {
            self.queue.dispatch_pending(&mut self.state).map_err(lost)?;
            if is_done(&self.state) {
                return Ok(());
            }
            let Some(left) = limit.checked_sub(start.elapsed()) else { return Ok(()) };
            // There is no reader if another thread has read events for this queue meanwhile.
            let Some(reader) = self.queue.prepare_read() else { continue };
            if handles::wait_until_readable(reader.connection_fd(), left.min(FRAME_PATIENCE)) {
                match reader.read() {
                    Err(WaylandError::Io(error)) if error.kind() == WouldBlock => {}
                    result => _ = result.map_err(lost)?,
                }
            }
        }
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        for buffer in &self.state.buffers {
            buffer.object.destroy();
        }
        // A compositor that is gone needs no telling.
        _ = self.queue.flush();
    }
}

impl Dispatch<WlRegistry, ()> for State {
    fn event(
        state: &mut State,
        registry: &WlRegistry,
        event: wl_registry::Event,
        _: &(),
        _: &Connection,
        queue: &QueueHandle<State>,
    ) {
        if let wl_registry::Event::Global { name, interface, .. } = event
            && interface == WlShm::interface().name
        {
            state.shm = Some(registry.bind(name, 1, queue, ()));
        }
    }
}

/// A buffer's one event is its release.
impl Dispatch<WlBuffer, usize> for State {
    fn event(
        state: &mut State,
        _: &WlBuffer,
        _: <WlBuffer as Proxy>::Event,
        place: &usize,
        _: &Connection,
        _: &QueueHandle<State>,
    ) {
        state.buffers[*place].is_busy = false;
    }
}

impl Dispatch<WlCallback, ()> for State {
    fn event(
        state: &mut State,
        callback: &WlCallback,
        _: <WlCallback as Proxy>::Event,
        _: &(),
        _: &Connection,
        _: &QueueHandle<State>,
    ) {
        state.frame.take_if(|frame| frame == callback);
    }
}

delegate_noop!(State: ignore WlShm);
delegate_noop!(State: WlShmPool);
