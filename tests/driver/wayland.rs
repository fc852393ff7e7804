//! Presenting to a window of Weston.

use crate::harness::*;
use crate::presenter::*;
use crate::synchronization::semaphore;
use ash::khr;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::{wl_compositor::WlCompositor, wl_registry::WlRegistry, wl_surface::WlSurface};
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle, delegate_noop};
use wayland_protocols::xdg::shell::client::xdg_surface::{self, XdgSurface};
use wayland_protocols::xdg::shell::client::{xdg_toplevel::XdgToplevel, xdg_wm_base::XdgWmBase};

const SCREEN: [u32; 2] = [320, 240];
const STARTUP: Duration = Duration::from_secs(60);
const CONFIGURATION: &str = "[shell]\nstartup-animation=none\npanel-position=none\n[input-method]\npath=\n";

struct Client;

impl Dispatch<WlRegistry, GlobalListContents> for Client {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: <WlRegistry as Proxy>::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

impl Dispatch<XdgSurface, ()> for Client {
    fn event(
        _: &mut Self,
        surface: &XdgSurface,
        event: xdg_surface::Event,
        _: &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let xdg_surface::Event::Configure { serial } = event {
            surface.ack_configure(serial);
        }
    }
}

delegate_noop!(Client: WlCompositor);
delegate_noop!(Client: ignore WlSurface);
delegate_noop!(Client: ignore XdgWmBase);
delegate_noop!(Client: ignore XdgToplevel);

/// A compositor with one surface, which as a full-screen window is in the middle of the screen.
struct Desktop {
    server: Option<Server>,
    directory: tempfile::TempDir,
    connection: Connection,
    queue: EventQueue<Client>,
    surface: WlSurface,
}

impl Desktop {
    /// A surface that is not a window is never shown.
    fn start(is_window: bool) -> Desktop {
        // A socket's path must be short, which one under `target` may not be.
        let directory = tempfile::tempdir().unwrap();
        std::fs::write(directory.path().join("weston.ini"), CONFIGURATION).unwrap();
        let mut weston = Command::new("weston");
        weston.args(["--backend=headless-backend.so", "--use-pixman", "--debug", "--socket=display"]);
        weston.args(["--config=weston.ini", &format!("--width={}", SCREEN[0]), &format!("--height={}", SCREEN[1])]);
        weston.env("XDG_CONFIG_HOME", directory.path());
        let server = Some(Server::start(weston.env("XDG_RUNTIME_DIR", directory.path()).stderr(Stdio::null())));
        let start = Instant::now();
        let socket = loop {
            match UnixStream::connect(directory.path().join("display")) {
                Ok(socket) => break socket,
                Err(error) => assert!(start.elapsed() < STARTUP, "Weston does not listen: {error}"),
            }
            std::thread::sleep(Duration::from_millis(20));
        };
        let connection = Connection::from_socket(socket).unwrap();
        let (globals, mut queue) = registry_queue_init::<Client>(&connection).unwrap();
        let handle = queue.handle();
        let surface = globals.bind::<WlCompositor, _, _>(&handle, 1..=1, ()).unwrap().create_surface(&handle, ());
        if is_window {
            let shell: XdgWmBase = globals.bind(&handle, 1..=1, ()).unwrap();
            shell.get_xdg_surface(&surface, &handle, ()).get_toplevel(&handle, ()).set_fullscreen(None);
            surface.commit();
        }
        // The shell configures the window once it is idle, which may be after it has answered the first.
        (0..2).for_each(|_| _ = queue.roundtrip(&mut Client).unwrap());
        Desktop { server, directory, connection, queue, surface }
    }

    fn vulkan_surface(&self, gpu: &Gpu) -> vk::SurfaceKHR {
        let (display, surface) = (self.connection.backend().display_ptr(), self.surface.id().as_ptr());
        let info = vk::WaylandSurfaceCreateInfoKHR::default().display(display.cast()).surface(surface.cast());
        let api = khr::wayland_surface::Instance::new(&LOADER, &gpu.instance);
        own_surface(gpu, vulkan!(api.create_wayland_surface(&info, None)))
    }

    fn screenshot(&self) -> Pixels<[u8; 3]> {
        let pictures = temporary_directory();
        let mut command = Command::new("weston-screenshooter");
        command.env("XDG_RUNTIME_DIR", self.directory.path()).env("WAYLAND_DISPLAY", "display");
        assert!(command.env("XDG_PICTURES_DIR", pictures.path()).current_dir(&pictures).status().unwrap().success());
        read_png(&pictures.path().read_dir().unwrap().next().unwrap().unwrap().path())
    }

    #[track_caller]
    fn expect_frame(&self, frame: u8, [width, height]: [u32; 2]) {
        let (left, top) = ((SCREEN[0] - width) / 2, (SCREEN[1] - height) / 2);
        let (start, mut screen) = (Instant::now(), self.screenshot());
        // The screen is black until the shell has started.
        while screen.at(left, top) != pattern(frame, 0, 0) && start.elapsed() < STARTUP {
            screen = self.screenshot();
        }
        let texels = grid(width, height, |x, y| screen.at(left + x, top + y));
        Pixels { width, texels }.expect(|x, y| pattern(frame, x, y));
    }
}

#[test]
fn a_wayland_window_shows_frames_is_resized_and_is_lost() {
    let mut desktop = Desktop::start(true);
    let gpu = presenting_gpu();
    let surface = desktop.vulkan_surface(&gpu);
    assert_eq!(capabilities(&gpu, surface).unwrap().current_extent.width, u32::MAX, "the swapchain sets the size");
    // Its rows are padded in memory.
    let first = Presenter::new(&gpu, surface, [256, 40], None);
    (1..=9).for_each(|frame| first.show(frame).unwrap());
    desktop.expect_frame(9, [256, 40]);
    for frame in 10..=30 {
        first.present(first.paint(frame).unwrap(), 0, vk::PresentModeKHR::MAILBOX).unwrap();
    }
    desktop.expect_frame(30, [256, 40]);

    let second = Presenter::new(&gpu, surface, [78, 130], Some(&first));
    second.show(31).unwrap();
    desktop.expect_frame(31, [78, 130]);
    desktop.queue.roundtrip(&mut Client).expect("the driver has kept to the protocol");

    desktop.server = None;
    assert_eq!(second.show(32), Err(vk::Result::ERROR_SURFACE_LOST_KHR));
    assert_eq!(second.acquire(PATIENCE), Err(vk::Result::ERROR_SURFACE_LOST_KHR));
    assert_eq!(capabilities(&gpu, surface).err(), Some(vk::Result::ERROR_SURFACE_LOST_KHR));
}

#[test]
fn a_surface_that_is_never_shown_does_not_stop_its_program() {
    let desktop = Desktop::start(false);
    let gpu = presenting_gpu();
    let presenter = Presenter::new(&gpu, desktop.vulkan_surface(&gpu), [16, 16], None);
    (1..=6).for_each(|frame| assert_eq!(presenter.show(frame), Ok(())));
}

#[test]
fn a_wayland_window_takes_one_swapchain_at_a_time() {
    let desktop = Desktop::start(false);
    let gpu = unvalidated_presenting_gpu();
    expect_one_swapchain_at_a_time(&gpu, [0; 2].map(|_| desktop.vulkan_surface(&gpu)), [16, 16]);
}

#[test]
fn a_presentation_waits_for_its_own_semaphore_and_not_for_later_work() {
    let size = [64, 32];
    let desktop = Desktop::start(true);
    let gpu = presenting_gpu();
    let presenter = Presenter::new(&gpu, desktop.vulkan_surface(&gpu), size, None);
    let [rendered, gate] = [vk::SemaphoreType::BINARY, vk::SemaphoreType::TIMELINE].map(|kind| semaphore(&gpu, kind));
    let device = &gpu.device;
    let open_gate = |value| {
        vulkan!(device.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(gate).value(value))).unwrap()
    };
    for (frame, semaphores) in [(1, &[rendered][..]), (2, &[])] {
        // The image starts as another frame, which shows if the presentation overtakes the slow work and the copy.
        let index = presenter.paint(0).unwrap();
        let image = &presenter.images[index as usize];
        let texels = gpu.buffer(&grid(size[0], size[1], |x, y| {
            let [red, green, blue] = pattern(frame, x, y);
            [blue, green, red, 0]
        }));
        let ballast = gpu.buffer(&vec![0u32; 1 << 20]);
        let work = [gpu.record(|commands| {
            for value in 0..100 {
                vulkan!(gpu.cmd_fill_buffer(commands.handle, ballast.handle, 0, vk::WHOLE_SIZE, value));
                commands.barrier();
            }
            commands.transition(image, vk::ImageLayout::PRESENT_SRC_KHR, GENERAL);
            let region = image.region(image.level(0));
            vulkan!(gpu.cmd_copy_buffer_to_image(commands.handle, texels.handle, image.handle, GENERAL, &[region]));
            commands.transition(image, GENERAL, vk::ImageLayout::PRESENT_SRC_KHR);
        })];
        let (gates, values) = ([gate], [frame.into()]);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&values);
        let later = vk::SubmitInfo::default().wait_semaphores(&gates);
        let later = later.wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS]).push_next(&mut values);
        let first = vk::SubmitInfo::default().command_buffers(&work).signal_semaphores(semaphores);
        vulkan!(gpu.queue_submit(gpu.queue, &[first, later], vk::Fence::null())).unwrap();

        let (has_returned, returned) = std::sync::mpsc::channel();
        std::thread::scope(|scope| {
            let gatekeeper = scope.spawn(move || {
                let outcome = returned.recv_timeout(Duration::from_secs(20));
                open_gate(frame.into());
                outcome
            });
            presenter.present_after(index, semaphores).unwrap();
            _ = has_returned.send(());
            assert_eq!(gatekeeper.join().unwrap(), Ok(()), "the presentation waited for later work");
        });
        desktop.expect_frame(frame, size);
    }
}
