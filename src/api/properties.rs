//! Queries for the properties of the physical device.

use super::prelude::*;
use crate::device::limits;
use crate::device::properties::{self, HOST_COPY_LAYOUTS, OutputChain};
use crate::newer::CooperativeMatrixFlexibleDimensionsProperties;
use crate::newer::PhysicalDeviceVulkan14Properties;

/// The `pNext` of a query that is being answered.
#[derive(Clone, Copy)]
struct Chain(*mut c_void);

impl OutputChain for Chain {
    fn fill<T: vk::TaggedStructure>(self, write: impl FnOnce(&mut T)) {
        // SAFETY: a `Chain` is made only from an entry point's argument, and is gone when that returns.
        unsafe { fill(self.0, write) }
    }
}

pub unsafe fn get_physical_device_properties(_: vk::PhysicalDevice, out: &mut vk::PhysicalDeviceProperties) {
    *out = limits::properties();
}

pub unsafe fn get_physical_device_properties2(_: vk::PhysicalDevice, out: &mut vk::PhysicalDeviceProperties2) {
    out.properties = limits::properties();
    properties::describe(Chain(out.p_next));
    fill(out.p_next, |out: &mut PhysicalDeviceVulkan14Properties| {
        list_host_copy_layouts(&mut out.copy_src_layout_count, out.p_copy_src_layouts);
        list_host_copy_layouts(&mut out.copy_dst_layout_count, out.p_copy_dst_layouts);
    });
    fill(out.p_next, |out: &mut vk::PhysicalDeviceHostImageCopyPropertiesEXT| {
        list_host_copy_layouts(&mut out.copy_src_layout_count, out.p_copy_src_layouts);
        list_host_copy_layouts(&mut out.copy_dst_layout_count, out.p_copy_dst_layouts);
    });
}

unsafe fn list_host_copy_layouts(count: &mut u32, out: *mut vk::ImageLayout) {
    _ = enumerate(count, out, HOST_COPY_LAYOUTS.iter().copied());
}

pub unsafe fn get_physical_device_multisample_properties(
    _: vk::PhysicalDevice,
    samples: vk::SampleCountFlags,
    out: &mut vk::MultisamplePropertiesEXT,
) {
    out.max_sample_location_grid_size = properties::sample_location_grid(samples);
}

/// Every matrix may have any multiples of its sides.
pub unsafe fn get_physical_device_cooperative_matrix_flexible_dimensions_properties(
    _: vk::PhysicalDevice,
    count: &mut u32,
    out: *mut CooperativeMatrixFlexibleDimensionsProperties,
) -> Result {
    enumerate_into(count, out, properties::cooperative_matrices(), |out, matrix| {
        *out = CooperativeMatrixFlexibleDimensionsProperties {
            m_granularity: matrix.m_size,
            n_granularity: matrix.n_size,
            k_granularity: matrix.k_size,
            a_type: matrix.a_type,
            b_type: matrix.b_type,
            c_type: matrix.c_type,
            result_type: matrix.result_type,
            saturating_accumulation: matrix.saturating_accumulation,
            scope: matrix.scope,
            workgroup_invocations: 0,
            ..*out
        }
    })
}

pub unsafe fn get_physical_device_fragment_shading_rates(
    _: vk::PhysicalDevice,
    count: &mut u32,
    out: *mut vk::PhysicalDeviceFragmentShadingRateKHR,
) -> Result {
    enumerate_into(count, out, properties::shading_rates(), |out, (size, samples)| {
        out.fragment_size = size;
        out.sample_counts = samples;
    })
}

pub unsafe fn get_physical_device_cooperative_matrix_properties(
    _: vk::PhysicalDevice,
    count: &mut u32,
    out: *mut vk::CooperativeMatrixPropertiesKHR,
) -> Result {
    enumerate_into(count, out, properties::cooperative_matrices(), |out, matrix| {
        *out = vk::CooperativeMatrixPropertiesKHR { p_next: out.p_next, ..matrix }
    })
}
