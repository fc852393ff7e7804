//! Whether the display servers that the environment names are there.

use super::Finding;
use crate::os::variables::variable;
use std::path::Path;
use std::time::Duration;
use x11rb::xcb_ffi::{XCBConnection, load_libxcb};

/// A server that has not answered by then would hang a program too.
const DISPLAY_PATIENCE: Duration = Duration::from_secs(5);

pub fn check() -> impl Iterator<Item = Finding> {
    check_x11().into_iter().chain(check_wayland())
}

/// Connects to `DISPLAY` as a program would, with its authority.
fn connect_to_x11() -> Result<(), &'static str> {
    load_libxcb().or(Err("libxcb.so.1 does not load"))?;
    XCBConnection::connect(None).map(drop).or(Err("no X server takes a connection there"))
}

fn check_x11() -> Option<Finding> {
    let display = variable("DISPLAY")?;
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(connect_to_x11()));
    Some(match receiver.recv_timeout(DISPLAY_PATIENCE).unwrap_or(Err("the X server does not answer")) {
        Ok(()) => Finding::ok("display", format!("an X server answers at DISPLAY={display:?}")),
        Err(cause) => {
            let message = format!("DISPLAY={display:?} is dead: {cause}. Programs that open a window or use GLX fail");
            Finding::warning("dead-display", message, "start programs with xvfb-run, or unset DISPLAY")
        }
    })
}

fn check_wayland() -> Option<Finding> {
    let display = variable("WAYLAND_DISPLAY")?;
    // An absolute name replaces the directory.
    let socket = Path::new(&variable("XDG_RUNTIME_DIR").unwrap_or_default()).join(&display);
    Some(match crate::os::sockets::try_connecting(&socket) {
        Ok(()) => Finding::ok("display", format!("a compositor answers at WAYLAND_DISPLAY={display:?}")),
        Err(error) => {
            let message = format!("WAYLAND_DISPLAY={display:?} is dead: {error}. Programs that open a window fail");
            Finding::warning("dead-display", message, "start a compositor, or unset WAYLAND_DISPLAY")
        }
    })
}
