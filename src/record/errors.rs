//! The process's errors, which open the report.

use super::journal::ERRORS;
use super::output;
use super::shared::ledger::Entry;
use crate::settings::SETTINGS;
use ash::vk;

/// A program often aborts at its first error, so the report is written at once for this many.
const URGENT_ERRORS: usize = 8;

pub fn note_error(message: &str) {
    if SETTINGS.report.is_none() {
        return;
    }
    output::tell_command(Entry::Error(message.into()));
    let mut errors = ERRORS.lock();
    let is_urgent = errors.add(message) && errors.count() <= URGENT_ERRORS;
    drop(errors);
    if is_urgent {
        output::write_at_exit();
        output::write_now();
    }
}

/// Notes a call's result, unless it is one that programs provoke on purpose, such as an unsupported format.
pub fn note_failed_call(result: vk::Result) {
    const UNEXPECTED: [vk::Result; 9] = [
        vk::Result::ERROR_OUT_OF_HOST_MEMORY,
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
        vk::Result::ERROR_INITIALIZATION_FAILED,
        vk::Result::ERROR_DEVICE_LOST,
        vk::Result::ERROR_MEMORY_MAP_FAILED,
        vk::Result::ERROR_EXTENSION_NOT_PRESENT,
        vk::Result::ERROR_FEATURE_NOT_PRESENT,
        vk::Result::ERROR_SURFACE_LOST_KHR,
        vk::Result::ERROR_NATIVE_WINDOW_IN_USE_KHR,
    ];
    if SETTINGS.report.is_some() && UNEXPECTED.contains(&result) {
        note_error(&format!("a call returned VK_{result:?}"));
    }
}
