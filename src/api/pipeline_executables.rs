//! The executables of a pipeline, one for each shader, with their statistics and listings.

use super::prelude::*;
use crate::device::limits::c_array;
use crate::object::executable::Executable;

pub unsafe fn get_pipeline_executable_properties(
    _: vk::Device,
    info: &vk::PipelineInfoKHR,
    count: &mut u32,
    out: *mut vk::PipelineExecutablePropertiesKHR,
) -> Result {
    enumerate_into(count, out, info.pipeline.get().programs(), |out, program| {
        out.stages = program.shader.stage.flag();
        out.name = c_array(&program.short_name());
        out.description =
            c_array("The shader as it is compiled when no descriptor and no fixed-function state is known");
        out.subgroup_size = program.shader.subgroup_size;
    })
}

unsafe fn executable<'a>(info: &vk::PipelineExecutableInfoKHR) -> Result<&'a Executable> {
    info.pipeline.get().executables().get(info.executable_index as usize).ok_or_else(|| {
        fault!("the pipeline has no executable {}", info.executable_index);
        vk::Result::ERROR_UNKNOWN
    })
}

pub unsafe fn get_pipeline_executable_statistics(
    _: vk::Device,
    info: &vk::PipelineExecutableInfoKHR,
    count: &mut u32,
    out: *mut vk::PipelineExecutableStatisticKHR,
) -> Result {
    enumerate_into(count, out, &executable(info)?.statistics, |out, statistic| {
        out.name = c_array(statistic.name);
        out.description = c_array(statistic.description);
        out.format = vk::PipelineExecutableStatisticFormatKHR::UINT64;
        out.value.u64 = statistic.value;
    })
}

/// Writes as much of a text as fits, and a null character. Returns whether that is all of it.
unsafe fn write_text(text: &str, size: &mut usize, out: *mut c_void) -> bool {
    let whole_size = text.len() + 1;
    *size = if out.is_null() { whole_size } else { whole_size.min(*size) };
    if let Some(length) = size.checked_sub(1) {
        let room = host_span(out, *size);
        room.write_bytes(&text.as_bytes()[..length]);
        room.write(length, 0u8);
    }
    *size == whole_size
}

pub unsafe fn get_pipeline_executable_internal_representations(
    _: vk::Device,
    info: &vk::PipelineExecutableInfoKHR,
    count: &mut u32,
    out: *mut vk::PipelineExecutableInternalRepresentationKHR,
) -> Result {
    let is_whole = std::cell::Cell::new(true);
    enumerate_into(count, out, &executable(info)?.listings, |out, listing| {
        out.name = c_array(listing.name);
        out.description = c_array(listing.description);
        out.is_text = vk::TRUE;
        is_whole.set(is_whole.get() & write_text(&listing.text, &mut out.data_size, out.p_data));
    })?;
    if is_whole.get() { Ok(()) } else { Err(vk::Result::INCOMPLETE) }
}
