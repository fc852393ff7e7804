//! Presenting to windows of Xvfb, through XCB and Xlib.

use crate::harness::*;
use crate::presenter::*;
use ash::khr;
use std::ffi::{CString, c_char, c_int, c_void};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    ColormapAlloc, ConfigureWindowAux, ConnectionExt, CreateWindowAux, ImageFormat, VisualClass, WindowClass,
};
use x11rb::xcb_ffi::XCBConnection;

/// Its rows are padded in memory.
const FIRST_SIZE: [u32; 2] = [256, 40];

/// A server, and its display's name. The arguments may describe the screen anew.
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
    visual: u32,
}

impl Window {
    fn open(display: &[u8]) -> Window {
        Window::with_visual(display, 24, VisualClass::TRUE_COLOR)
    }

    fn with_visual(display: &[u8], depth: u8, class: VisualClass) -> Window {
        let display = CString::new(display).unwrap();
        let (connection, _) = XCBConnection::connect(Some(&display)).unwrap();
        let screen = &connection.setup().roots[0];
        let visuals = &screen.allowed_depths.iter().find(|allowed| allowed.depth == depth).unwrap().visuals;
        let visual = visuals.iter().find(|visual| visual.class == class).unwrap().visual_id;
        let [id, colormap] = [0; 2].map(|_| connection.generate_id().unwrap());
        connection.create_colormap(ColormapAlloc::NONE, colormap, screen.root, visual).unwrap();
        let attributes = CreateWindowAux::new().colormap(colormap).border_pixel(0);
        let [width, height] = FIRST_SIZE.map(|size| size as u16);
        let class = WindowClass::INPUT_OUTPUT;
        connection.create_window(depth, id, screen.root, 0, 0, width, height, 0, class, visual, &attributes).unwrap();
        connection.map_window(id).unwrap().check().unwrap();
        Window { display, connection, id, visual }
    }

    fn resize(&self, [width, height]: [u32; 2]) {
        let size = ConfigureWindowAux::new().width(width).height(height);
        self.connection.configure_window(self.id, &size).unwrap().check().unwrap();
    }

    /// The values of the pixels, which take this many bytes each.
    fn pixels(&self, [width, height]: [u32; 2], pixel_bytes: usize) -> Pixels<u32> {
        let request = self.connection.get_image(ImageFormat::Z_PIXMAP, self.id, 0, 0, width as u16, height as u16, !0);
        let bytes = request.unwrap().reply().unwrap().data;
        let value = |pixel: &[u8]| pixel.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
        let rows = bytes.chunks(bytes.len() / height as usize);
        Pixels { width, texels: rows.flat_map(|row| row.chunks(pixel_bytes).take(width as usize).map(value)).collect() }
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
    window.resize([width, height]);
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

/// The pixel that is nearest to a frame's pattern, in a visual with so many bits of red, green and blue.
fn packed(bits: [u32; 3], frame: u8, x: u32, y: u32) -> u32 {
    let nearest = |value: u8, bits: u32| (f64::from(value) / 255.0 * f64::from((1 << bits) - 1)).round() as u32;
    pattern(frame, x, y).into_iter().zip(bits).fold(0, |pixel, (value, bits)| pixel << bits | nearest(value, bits))
}

#[test]
fn windows_of_15_16_and_30_bits_show_the_nearest_colours() {
    // Rows of two-byte pixels are then padded.
    let size = [255, 40];
    for (depth, bits, pixel_bytes) in [(15, [5, 5, 5], 2), (16, [5, 6, 5], 2), (30, [10, 10, 10], 4)] {
        for sharing in ["+extension", "-extension"] {
            let (_server, display) = xvfb(&["-screen", "0", &format!("320x240x{depth}"), sharing, "MIT-SHM"]);
            let window = Window::with_visual(display.as_bytes(), depth, VisualClass::TRUE_COLOR);
            window.resize(size);
            let gpu = presenting_gpu();
            let presenter = Presenter::new(&gpu, window.xcb_surface(&gpu), size, None);
            for frame in 1..=3 {
                presenter.show(frame).unwrap();
                window.pixels(size, pixel_bytes).expect(|x, y| packed(bits, frame, x, y));
            }
        }
    }
}

#[test]
fn a_window_of_32_bits_is_opaque_unless_its_swapchain_inherits_alpha() {
    use vk::CompositeAlphaFlagsKHR as Alpha;
    let (_server, display) = xvfb(&[]);
    let window = Window::with_visual(display.as_bytes(), 32, VisualClass::TRUE_COLOR);
    let gpu = presenting_gpu();
    let surface = window.xcb_surface(&gpu);
    for (mode, alpha) in [(Alpha::OPAQUE, 0xff00_0000), (Alpha::INHERIT, 0)] {
        gpu.scope(|| {
            let presenter = Presenter::try_new(&gpu, surface, FIRST_SIZE, None, mode).unwrap();
            for _ in &presenter.images {
                presenter.present(presenter.paint(1).unwrap(), 0, vk::PresentModeKHR::FIFO).unwrap();
            }
            window.pixels(FIRST_SIZE, 4).expect(|x, y| alpha | packed([8; 3], 1, x, y));
            // The image itself keeps its alpha.
            let image = &presenter.images[presenter.acquire(PATIENCE).unwrap() as usize];
            gpu.run(|commands| commands.transition(image, vk::ImageLayout::PRESENT_SRC_KHR, GENERAL));
            gpu.read(image).expect(|x, y| packed([8; 3], 1, x, y));
        });
    }
}

#[test]
fn a_visual_with_a_palette_is_refused_at_both_support_queries() {
    let (_server, display) = xvfb(&["-screen", "0", "320x240x8"]);
    let windows = [(VisualClass::PSEUDO_COLOR, false), (VisualClass::TRUE_COLOR, true)]
        .map(|(class, is_supported)| (Window::with_visual(display.as_bytes(), 8, class), is_supported));
    let gpu = presenting_gpu();
    let api = khr::xcb_surface::Instance::new(&LOADER, &gpu.instance);
    for (window, is_supported) in &windows {
        let connection = window.connection.get_raw_xcb_connection();
        let query = api.fp().get_physical_device_xcb_presentation_support_khr;
        assert_eq!(vulkan!(query(gpu.physical, 0, connection, window.visual)) == vk::TRUE, *is_supported);
        let info = vk::XcbSurfaceCreateInfoKHR::default().connection(connection).window(window.id);
        let surface = vulkan!(api.create_xcb_surface(&info, None)).unwrap();
        let support = vulkan!(surfaces(&gpu).get_physical_device_surface_support(gpu.physical, 0, surface));
        assert_eq!(support, Ok(*is_supported));
        vulkan!(surfaces(&gpu).destroy_surface(surface, None));
    }
}

#[test]
fn a_window_takes_one_swapchain_at_a_time_through_any_connection() {
    let process = child(|displays| {
        let windows: Vec<_> = displays.split(|&byte| byte == b' ').map(Window::open).collect();
        assert_eq!(windows[0].id, windows[1].id, "windows of two servers are told apart by more than their number");
        let gpu = unvalidated_presenting_gpu();
        Presenter::new(&gpu, windows[1].xcb_surface(&gpu), FIRST_SIZE, None);
        expect_one_swapchain_at_a_time(&gpu, [windows[0].xcb_surface(&gpu), windows[0].xlib_surface(&gpu)], FIRST_SIZE);
        Vec::new()
    });
    let [(_first_server, first), (_second_server, second)] = [0; 2].map(|_| xvfb(&[]));
    process.run(format!("{first} {second}")).expect_message(&["already has a swapchain"]);
}
