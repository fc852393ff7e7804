//! Debug labels in command buffers, which name passes in a recording and commands in findings.

use super::prelude::*;
use crate::record;
use crate::settings::SETTINGS;

fn are_wanted() -> bool {
    record::is_on() || SETTINGS.check
}

pub unsafe fn cmd_begin_debug_utils_label(buffer: vk::CommandBuffer, label: &vk::DebugUtilsLabelEXT) {
    buffer.get_mut().extend(are_wanted().then(|| Command::BeginLabel(text(label.p_label_name).into())));
}

pub unsafe fn cmd_end_debug_utils_label(buffer: vk::CommandBuffer) {
    buffer.get_mut().extend(are_wanted().then_some(Command::EndLabel));
}

pub unsafe fn cmd_debug_marker_begin(buffer: vk::CommandBuffer, marker: &vk::DebugMarkerMarkerInfoEXT) {
    let label = vk::DebugUtilsLabelEXT { p_label_name: marker.p_marker_name, ..Default::default() };
    cmd_begin_debug_utils_label(buffer, &label);
}
