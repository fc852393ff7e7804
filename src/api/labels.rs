//! Debug labels in command buffers, which name passes in a recording.

use super::prelude::*;
use crate::record;

pub unsafe fn cmd_begin_debug_utils_label(buffer: vk::CommandBuffer, label: &vk::DebugUtilsLabelEXT) {
    buffer.get_mut().extend(record::is_on().then(|| Command::BeginLabel(text(label.p_label_name).into())));
}

pub unsafe fn cmd_end_debug_utils_label(buffer: vk::CommandBuffer) {
    buffer.get_mut().extend(record::is_on().then_some(Command::EndLabel));
}

pub unsafe fn cmd_debug_marker_begin(buffer: vk::CommandBuffer, marker: &vk::DebugMarkerMarkerInfoEXT) {
    let label = vk::DebugUtilsLabelEXT { p_label_name: marker.p_marker_name, ..Default::default() };
    cmd_begin_debug_utils_label(buffer, &label);
}
