//! Debug messengers and callbacks. A message is not tied to an instance, so every messenger of the process hears it.

use super::prelude::*;
use crate::log::{self, Class, Listener};
use std::ffi::CString;
use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Types};

#[derive(Clone, Copy)]
struct Callback {
    severities: Severity,
    types: Types,
    function: vk::PFN_vkDebugUtilsMessengerCallbackEXT,
    user_data: usize,
}

pub struct Messenger {
    _listener: Listener,
}

impl Handle for vk::DebugUtilsMessengerEXT {
    type Value = Messenger;
}

impl Handle for vk::DebugReportCallbackEXT {
    type Value = Messenger;
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

impl Callback {
    unsafe fn call(self, class: Class, text: &str) {
        let (severity, types, id) = match class {
            Class::Fault => (Severity::ERROR, Types::GENERAL, "vkiln".to_owned()),
            Class::Info => (Severity::INFO, Types::GENERAL, "vkiln".to_owned()),
            Class::Finding(kind) => (Severity::ERROR, Types::VALIDATION, format!("vkiln-{kind}")),
            // Applications look for these words, which the validation layer's id has.
            Class::Print => (Severity::INFO, Types::GENERAL | Types::VALIDATION, "vkiln-DEBUG-PRINTF".to_owned()),
        };
        let types = types & self.types;
        let Some(function) = self.function.filter(|_| self.severities.contains(severity) && !types.is_empty()) else {
            return;
        };
        let id = c_string(&id);
        let text = c_string(text);
        let data = vk::DebugUtilsMessengerCallbackDataEXT::default().message_id_name(&id).message(&text);
        function(severity, types, &data, std::ptr::with_exposed_provenance_mut(self.user_data));
    }
}

pub unsafe fn create_debug_utils_messenger(
    _: vk::Instance,
    info: &vk::DebugUtilsMessengerCreateInfoEXT,
    allocator: Allocator,
    out: &mut vk::DebugUtilsMessengerEXT,
) -> Result {
    let callback = Callback {
        severities: info.message_severity,
        types: info.message_type,
        function: info.pfn_user_callback,
        user_data: info.p_user_data.expose_provenance(),
    };
    create(allocator, out, Messenger { _listener: log::listen(move |class, text| callback.call(class, text)) })
}

pub unsafe fn create_debug_report_callback(
    _: vk::Instance,
    info: &vk::DebugReportCallbackCreateInfoEXT,
    allocator: Allocator,
    out: &mut vk::DebugReportCallbackEXT,
) -> Result {
    const NO_OBJECT: u64 = 0;
    let wanted = info.flags;
    let function = info.pfn_callback;
    let user_data = info.p_user_data.expose_provenance();
    let listener = log::listen(move |class, text| {
        let flag = match class {
            Class::Fault | Class::Finding(_) => vk::DebugReportFlagsEXT::ERROR,
            Class::Info | Class::Print => vk::DebugReportFlagsEXT::INFORMATION,
        };
        if let Some(function) = function
            && wanted.contains(flag)
        {
            let object_type = vk::DebugReportObjectTypeEXT::UNKNOWN;
            let user_data = std::ptr::with_exposed_provenance_mut(user_data);
            function(flag, object_type, NO_OBJECT, 0, 0, c"vkiln".as_ptr(), c_string(text).as_ptr(), user_data);
        }
    });
    create(allocator, out, Messenger { _listener: listener })
}
