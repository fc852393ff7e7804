//! The functions of XCB that the driver calls. Each library is opened when it is first needed.
#![allow(non_snake_case)]

use libloading::Library;
use std::ffi::{c_char, c_int, c_void};
use std::sync::LazyLock;

pub type Connection = *mut c_void;
/// A request's sequence number.
pub type Cookie = u32;

/// The start of an `xcb_get_geometry_reply_t`.
#[repr(C)]
pub struct Geometry {
    _response: u8,
    pub depth: u8,
    _sequence_to_position: [u16; 7],
    pub width: u16,
    pub height: u16,
}

/// The start of an `xcb_query_extension_reply_t`.
#[repr(C)]
pub struct Extension {
    _header: [u32; 2],
    pub present: u8,
}

/// The start of an `xcb_get_window_attributes_reply_t`.
#[repr(C)]
pub struct Attributes {
    _header: [u32; 2],
    pub visual: u32,
}

/// The start of an `xcb_setup_t`.
#[repr(C)]
pub struct Setup {
    _status_and_version: [u16; 3],
    /// How many words of four bytes follow.
    pub length: u16,
}

macro_rules! library {
    ($name:ident, $static:ident, $file:literal { $($function:ident($($argument:ty),*) -> $result:ty;)* }) => {
        pub struct $name {
            $(pub $function: unsafe extern "C" fn($($argument),*) -> $result,)*
            _library: Library,
        }

        pub static $static: LazyLock<Result<$name, libloading::Error>> = LazyLock::new(|| {
            // SAFETY: these are the signatures of the library's header, and it stays loaded beside them.
            unsafe {
                let library = Library::new($file)?;
                Ok($name { $($function: *library.get(stringify!($function).as_bytes())?,)* _library: library })
            }
        });
    };
}

library!(Xcb, XCB, "libxcb.so.1" {
    xcb_get_geometry(Connection, u32) -> Cookie;
    xcb_get_geometry_reply(Connection, Cookie, *mut *mut c_void) -> *mut Geometry;
    xcb_get_window_attributes(Connection, u32) -> Cookie;
    xcb_get_window_attributes_reply(Connection, Cookie, *mut *mut c_void) -> *mut Attributes;
    xcb_get_setup(Connection) -> *const Setup;
    xcb_query_extension(Connection, u16, *const c_char) -> Cookie;
    xcb_query_extension_reply(Connection, Cookie, *mut *mut c_void) -> *mut Extension;
    xcb_generate_id(Connection) -> u32;
    xcb_create_gc_checked(Connection, u32, u32, u32, *const u32) -> Cookie;
    xcb_free_gc_checked(Connection, u32) -> Cookie;
    xcb_get_maximum_request_length(Connection) -> u32;
    xcb_get_file_descriptor(Connection) -> c_int;
    xcb_put_image_checked(Connection, u8, u32, u32, u16, u16, i16, i16, u8, u8, u32, *const u8) -> Cookie;
    xcb_request_check(Connection, Cookie) -> *mut c_void;
    xcb_discard_reply(Connection, Cookie) -> ();
    xcb_flush(Connection) -> c_int;
});

library!(Shm, SHM, "libxcb-shm.so.0" {
    xcb_shm_attach_fd_checked(Connection, u32, c_int, u8) -> Cookie;
    xcb_shm_detach_checked(Connection, u32) -> Cookie;
    xcb_shm_put_image_checked(
        Connection, u32, u32, u16, u16, u16, u16, u16, u16, i16, i16, u8, u8, u8, u32, u32
    ) -> Cookie;
});

library!(Bridge, BRIDGE, "libX11-xcb.so.1" {
    XGetXCBConnection(*mut c_void) -> Connection;
});
