//! X11 windows, on the application's XCB connection.
//!
//! The error of every request is either taken or dropped. One that is not would reach the application, and Xlib ends the
//! process for it.

mod output;
mod visual;
mod window;

pub use output::{Output, allocate};
pub use window::Window;
