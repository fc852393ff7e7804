//! Debug messengers. A message is not tied to an instance, so every messenger of the process hears it.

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
        let [id, text] = [&id, text].map(|text| CString::new(text.replace('\0', "\\0")).unwrap_or_default());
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
