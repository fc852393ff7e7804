//! Messages, on standard error and to debug messengers. Only faults are printed unasked.

use crate::settings::{self, SETTINGS, Topic};
use parking_lot::RwLock;
use std::fmt::Arguments;
use std::io::Write;
use std::sync::{Arc, LazyLock, Once, OnceLock};

#[derive(Clone, Copy)]
pub enum Class {
    Fault,
    Info,
    /// Of the sanitizer, with its kind.
    Finding(&'static str),
    /// From `debugPrintfEXT`.
    Print,
}

type Callback = Arc<dyn Fn(Class, &str) + Send + Sync>;

static LISTENERS: RwLock<Vec<Callback>> = RwLock::new(Vec::new());

static FAULT_RECORDER: OnceLock<fn(&str)> = OnceLock::new();

/// Has each fault from now on noted, before any listener hears of it.
pub fn record_faults_with(recorder: fn(&str)) {
    FAULT_RECORDER.get_or_init(|| recorder);
}

/// Hears every message. Dropping it waits for the calls that are under way.
pub struct Listener(Callback);

pub fn listen(callback: impl Fn(Class, &str) + Send + Sync + 'static) -> Listener {
    let callback: Callback = Arc::new(callback);
    LISTENERS.write().push(callback.clone());
    Listener(callback)
}

impl Drop for Listener {
    fn drop(&mut self) {
        let mut listeners = LISTENERS.write();
        listeners.retain(|other| !Arc::ptr_eq(other, &self.0));
        listeners.shrink_to_fit();
    }
}

/// Prints a message, and tells the listeners.
pub fn send(class: Class, message: Arguments) {
    let text = message.to_string();
    print(format_args!("{text}"));
    // This comes first, because a listener may end the process.
    if let (Class::Fault, Some(record)) = (class, FAULT_RECORDER.get()) {
        record(&text);
    }
    for listener in LISTENERS.read_recursive().iter() {
        listener(class, &text);
    }
}

pub fn print(message: Arguments) {
    // One write keeps threads' lines apart. With nowhere to write, there is nobody to tell.
    let line = format!("vkiln: {message}\n");
    _ = crate::os::files::without_signals(|| std::io::stderr().write_all(line.as_bytes()));
}

/// Reads the settings, and names the bad ones once in the process.
pub fn check_settings() {
    static CHECK: Once = Once::new();
    CHECK.call_once(|| {
        LazyLock::force(&SETTINGS);
        for complaint in settings::complaints() {
            print(format_args!("{complaint}"));
        }
    });
}

pub fn wants(topic: Topic) -> bool {
    SETTINGS.log.contains(&topic)
}

/// Reports a fault of the application's or the driver's.
macro_rules! fault {
    ($($message:tt)*) => {
        $crate::log::send($crate::log::Class::Fault, format_args!($($message)*))
    };
}

macro_rules! info {
    ($($message:tt)*) => {
        if $crate::log::wants($crate::settings::Topic::Info) {
            $crate::log::send($crate::log::Class::Info, format_args!($($message)*));
        }
    };
}

pub(crate) use {fault, info};
