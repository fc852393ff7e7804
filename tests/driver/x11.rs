//! Presenting to windows of Xvfb, through XCB and Xlib.

use crate::harness::*;
use crate::presenter::*;
use ash::khr;
use std::ffi::{CString, c_char, c_int, c_void};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConfigureWindowAux, ConnectionExt, ImageFormat, WindowClass};
use x11rb::xcb_ffi::XCBConnection;

/// Its rows are padded in memory.
const FIRST_SIZE: [u32; 2] = [256, 40];

/// A server, and its display's name.
fn xvfb(arguments: &[&str]) -> (Server, String) {
    let mut command = Command::new("Xvfb");
    command.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "320x240x24"]).args(arguments);
    let (mut server, mut number) = (Server::start(command.stdout(Stdio::piped()).stderr(Stdio::null())), String::new());
    BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
    (server, format!(":{}", number.trim().parse::<u32>().expect("Xvfb prints its display's number")))
}

struct Window {
    display: CString,
    connection: XCBConnection,
    id: u32,
}

impl Window {
    fn open(display: &[u8]) -> Window {
        let display = CString::new(display).unwrap();
        let (connection, _) = XCBConnection::connect(Some(&display)).unwrap();
        let (id, root) = (connection.generate_id().unwrap(), connection.setup().roots[0].root);
        let ([width, height], class) = (FIRST_SIZE.map(|size| size as u16), WindowClass::INPUT_OUTPUT);
        connection.create_window(0, id, root, 0, 0, width, height, 0, class, 0, &Default::default()).unwrap();
        connection.map_window(id).unwrap().check().unwrap();
        Window { display, connection, id }
    }

    fn xcb_surface(&self, gpu: &Gpu) -> vk::SurfaceKHR {
        let connection = self.connection.get_raw_xcb_connection();
        let info = vk::XcbSurfaceCreateInfoKHR::default().connection(connection).window(self.id);
        own_surface(
            gpu,
            vulkan!(khr::xcb_surface::Instance::new(&LOADER, &gpu.instance).create_xcb_surface(&info, None)),
        )
    }

    /// At the end of the scope Xlib reads its errors, and ends the process if there is one.
    fn xlib_surface(&self, gpu: &Gpu) -> vk::SurfaceKHR {
        // SAFETY: these are the functions' signatures, the name is a C string, and the library stays loaded.
        let (display, close) = unsafe {
            let xlib = Box::leak(Box::new(libloading::Library::new("libX11.so.6").unwrap()));
            let open = xlib.get::<unsafe extern "C" fn(*const c_char) -> *mut c_void>(b"XOpenDisplay").unwrap();
            let close = xlib.get::<unsafe extern "C" fn(*mut c_void) -> c_int>(b"XCloseDisplay").unwrap();
            (open(self.display.as_ptr()), *close)
        };
        assert!(!display.is_null());
        // SAFETY: the display is open, and its surface is destroyed first.
        gpu.defer(move |_| _ = unsafe { close(display) });
        let info = vk::XlibSurfaceCreateInfoKHR::default().dpy(display.cast()).window(self.id.into());
        own_surface(
            gpu,
            vulkan!(khr::xlib_surface::Instance::new(&LOADER, &gpu.instance).create_xlib_surface(&info, None)),
        )
    }

    #[track_caller]
    fn expect_frame(&self, frame: u8, [width, height]: [u32; 2]) {
        let request = self.connection.get_image(ImageFormat::Z_PIXMAP, self.id, 0, 0, width as u16, height as u16, !0);
        let bytes = request.unwrap().reply().unwrap().data;
        let texels = bytes.chunks(4).map(|pixel| [pixel[2], pixel[1], pixel[0]]).collect();
        Pixels { width, texels }.expect(|x, y| pattern(frame, x, y));
    }
}

/// Shows frames, resizes the window, shows another, and destroys the window under its swapchain.
fn life_of_a_window(display: &[u8], surface: fn(&Window, &Gpu) -> vk::SurfaceKHR) -> Vec<u8> {
    let window = Window::open(display);
    let gpu = presenting_gpu();
    let surface = surface(&window, &gpu);
    let first = Presenter::new(&gpu, surface, FIRST_SIZE, None);
    for frame in 1..=5 {
        first.show(frame).unwrap();
        window.expect_frame(frame, FIRST_SIZE);
    }

    let (width, height) = (77, 130);
    let resize = ConfigureWindowAux::new().width(width).height(height);
    window.connection.configure_window(window.id, &resize).unwrap().check().unwrap();
    assert_eq!(first.show(6), Err(vk::Result::ERROR_OUT_OF_DATE_KHR));
    assert_eq!(first.acquire(PATIENCE), Err(vk::Result::ERROR_OUT_OF_DATE_KHR));
    assert_eq!(capabilities(&gpu, surface).unwrap().current_extent, vk::Extent2D { width, height });
    let second = Presenter::new(&gpu, surface, [width, height], Some(&first));
    second.show(7).unwrap();
    window.expect_frame(7, [width, height]);

    window.connection.destroy_window(window.id).unwrap().check().unwrap();
    assert_eq!(second.show(8), Err(vk::Result::ERROR_SURFACE_LOST_KHR));
    assert_eq!(second.acquire(PATIENCE), Err(vk::Result::ERROR_SURFACE_LOST_KHR));
    assert_eq!(capabilities(&gpu, surface).err(), Some(vk::Result::ERROR_SURFACE_LOST_KHR));
    drop(gpu);
    window.connection.get_input_focus().unwrap().reply().unwrap();
    assert!(window.connection.poll_for_event().unwrap().is_none(), "the driver's errors reach the application");
    Vec::new()
}

fn with_and_without_shared_memory(process: Child) {
    for (arguments, message) in [(&[][..], "with MIT-SHM"), (&["-extension", "MIT-SHM"], "without MIT-SHM")] {
        let (_server, display) = xvfb(arguments);
        process.env("VKILN_LOG", "info").run(display).expect_message(&[message]);
    }
}

#[test]
fn an_xcb_window_shows_frames_is_resized_and_is_lost() {
    with_and_without_shared_memory(child(|display| life_of_a_window(display, Window::xcb_surface)));
}

#[test]
fn an_xlib_window_shows_frames_is_resized_and_is_lost() {
    with_and_without_shared_memory(child(|display| life_of_a_window(display, Window::xlib_surface)));
}

#[test]
fn the_end_of_the_server_loses_the_surface_and_not_the_device() {
    let (server, display) = xvfb(&[]);
    let window = Window::open(display.as_bytes());
    let gpu = presenting_gpu();
    let presenter = Presenter::new(&gpu, window.xcb_surface(&gpu), FIRST_SIZE, None);
    presenter.show(1).unwrap();
    drop(server);
    assert_eq!(presenter.show(2), Err(vk::Result::ERROR_SURFACE_LOST_KHR));
    gpu.picture(Graphics::default(), &everywhere(RED)).expect(|_, _| RED);
}
