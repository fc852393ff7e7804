//! Messages on standard error. Only faults are printed unasked.

use crate::settings::{SETTINGS, Topic};
use std::fmt::Arguments;
use std::io::Write;

pub fn print(message: Arguments) {
    // One write keeps threads' lines apart. With nowhere to write, there is nobody to tell.
    _ = std::io::stderr().write_all(format!("vkiln: {message}\n").as_bytes());
}

pub fn wants(topic: Topic) -> bool {
    SETTINGS.log.contains(&topic)
}

/// Reports a fault of the application's or the driver's.
macro_rules! fault {
    ($($message:tt)*) => {
        $crate::log::print(format_args!($($message)*))
    };
}

macro_rules! info {
    ($($message:tt)*) => {
        if $crate::log::wants($crate::settings::Topic::Info) {
            $crate::log::print(format_args!($($message)*));
        }
    };
}

pub(crate) use {fault, info};
