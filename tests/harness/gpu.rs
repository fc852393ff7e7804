//! An instance, a device and the objects made on it.

use super::generated::{GENERATED_COMMANDS, GeneratedCommandsFeatures};
use super::{LOADER, Layout, Shape, validation_wanted, vulkan};
use ash::{ext, khr, vk};
use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::sync::{Arc, Mutex};

/// How a [`Gpu`] differs from the usual one.
#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Leaves the validation layer out, for bad input and for tests that measure the process.
    pub unvalidated: bool,
    /// Enables `robustBufferAccess` and `VK_EXT_robustness2`, which are otherwise left off.
    pub robust: bool,
    /// Enables surfaces and swapchains, with their maintenance, ids and waits.
    pub presenting: bool,
    pub debug_utils: bool,
    /// Enables the extensions that change rasterization. With them, shader objects would need more dynamic state.
    pub rasterizing: bool,
    pub debug_report: bool,
    /// Device extensions that are newer than `ash`. Unless their features are enabled too, leave validation out.
    pub newer: &'static [&'static CStr],
    /// The types of more feature structures, of which all that is supported is enabled.
    pub more_features: &'static [i32],
}

const WINDOW_SYSTEMS: &[&CStr] = if cfg!(windows) {
    &[khr::win32_surface::NAME]
} else {
    &[khr::xcb_surface::NAME, khr::xlib_surface::NAME, khr::wayland_surface::NAME]
};

type Destructor = Box<dyn FnOnce(&ash::Device)>;

/// Dropping it destroys everything made through it, and fails the test if the validation layer reported an error.
pub struct Gpu {
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    pub device: ash::Device,
    pub queue: vk::Queue,
    /// A peer that a benchmark runs on may not.
    pub traces_rays: bool,
    pub(super) visible_memory_type: u32,
    pub(super) command_pool: vk::CommandPool,
    pub(super) layouts: RefCell<HashMap<Shape, Layout>>,
    destructors: RefCell<Vec<Destructor>>,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
    errors: Arc<Mutex<Vec<String>>>,
}

impl Gpu {
    pub fn new() -> Self {
        Self::with(Options::default())
    }

    pub fn rasterizing() -> Self {
        Self::with(Options { rasterizing: true, ..Options::default() })
    }

    pub fn unvalidated() -> Self {
        Self::with(Options { unvalidated: true, ..Options::default() })
    }

    pub fn with_newer(newer: &'static [&'static CStr]) -> Self {
        Self::with(Options { unvalidated: true, newer, ..Options::default() })
    }

    /// A command that `ash` lacks. `F` is the type of its function pointer.
    pub fn command<F: Copy>(&self, name: &CStr) -> F {
        let address = vulkan!(self.instance.get_device_proc_addr(self.handle(), name.as_ptr())).expect("it is offered");
        // SAFETY: the caller names the command's own type, which is as large as any function pointer.
        unsafe { std::mem::transmute_copy(&address) }
    }

    pub fn with(options: Options) -> Self {
        let validated = validation_wanted() && !options.unvalidated;
        let (mut layers, mut extensions) = (vec![], vec![]);
        if validated {
            layers.push(c"VK_LAYER_KHRONOS_validation");
        }
        if validated || options.debug_utils {
            extensions.push(ext::debug_utils::NAME);
        }
        extensions.extend(options.debug_report.then_some(ext::debug_report::NAME));
        if options.presenting {
            extensions.extend([khr::surface::NAME, ext::headless_surface::NAME]);
            extensions.extend(WINDOW_SYSTEMS);
            extensions.extend([khr::get_surface_capabilities2::NAME, ext::surface_maintenance1::NAME]);
        }
        let instance = create_instance(&layers, &extensions);
        let errors = Arc::default();
        let messenger = validated.then(|| {
            let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
                .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
                .pfn_user_callback(Some(record_error))
                .user_data(Arc::as_ptr(&errors) as *mut c_void);
            let debug = ext::debug_utils::Instance::new(&LOADER, &instance);
            vulkan!(debug.create_debug_utils_messenger(&info, None)).unwrap()
        });
        let physical = vulkan!(instance.enumerate_physical_devices()).expect("the driver has a device")[0];
        let device = create_device(&instance, physical, options);
        Self {
            properties: vulkan!(instance.get_physical_device_properties(physical)),
            queue: vulkan!(device.get_device_queue(0, 0)),
            traces_rays: device_extensions(&instance, physical).contains(&"VK_KHR_acceleration_structure".into()),
            visible_memory_type: visible_memory_type(&instance, physical),
            command_pool: vulkan!(device.create_command_pool(&Default::default(), None)).unwrap(),
            layouts: RefCell::default(),
            destructors: RefCell::default(),
            instance,
            physical,
            device,
            messenger,
            errors,
        }
    }

    /// Takes a new object, and destroys it with `destroy` at the end of the scope.
    pub fn own<T: Copy + 'static>(
        &self,
        created: ash::prelude::VkResult<T>,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>),
    ) -> T {
        let object = created.unwrap_or_else(|error| panic!("creating a {}: {error:?}", std::any::type_name::<T>()));
        self.defer(move |device| vulkan!(destroy(device, object, None)));
        object
    }

    /// Runs `destructor` at the end of the scope, before those of older objects.
    pub fn defer(&self, destructor: impl FnOnce(&ash::Device) + 'static) {
        self.destructors.borrow_mut().push(Box::new(destructor));
    }

    /// Destroys what `body` creates as soon as it returns. None of that may be in use by then.
    pub fn scope<R>(&self, body: impl FnOnce() -> R) -> R {
        let older = self.destructors.borrow().len();
        let result = body();
        self.destroy_after(older);
        result
    }

    /// One structure of the device's `VkPhysicalDeviceProperties2` chain.
    pub fn properties_of<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self) -> T {
        let mut wanted = T::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut wanted);
        vulkan!(self.instance.get_physical_device_properties2(self.physical, &mut properties));
        wanted
    }

    fn destroy_after(&self, older: usize) {
        let destructors = self.destructors.borrow_mut().split_off(older);
        destructors.into_iter().rev().for_each(|destroy| destroy(&self.device));
    }
}

impl std::ops::Deref for Gpu {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.device
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // After a failure the queue may be waiting for something that will never come.
        if std::thread::panicking() {
            std::mem::forget(self.errors.clone());
            return;
        }
        // A lost device is destroyed like any other.
        let _ = vulkan!(self.device_wait_idle());
        self.destroy_after(0);
        for layout in self.layouts.take().into_values() {
            vulkan!(self.destroy_pipeline_layout(layout.pipeline, None));
            vulkan!(self.destroy_descriptor_set_layout(layout.set, None));
        }
        vulkan!(self.destroy_command_pool(self.command_pool, None));
        vulkan!(self.destroy_device(None));
        if let Some(messenger) = self.messenger {
            let debug = ext::debug_utils::Instance::new(&LOADER, &self.instance);
            vulkan!(debug.destroy_debug_utils_messenger(messenger, None));
        }
        vulkan!(self.instance.destroy_instance(None));
        let errors = self.errors.lock().unwrap();
        assert!(errors.is_empty(), "the validation layer reported {} errors", errors.len());
    }
}

unsafe extern "system" fn record_error(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    errors: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes a valid message, and the user data is the `Gpu`'s list, which outlives the messenger.
    let (message, errors) = unsafe { (CStr::from_ptr((*data).p_message), &*errors.cast::<Mutex<Vec<String>>>()) };
    // SAFETY: as above.
    let id = unsafe { (*data).message_id_name_as_c_str() };
    // The sanitizer's findings come this way too, and are for its tests to judge.
    if id.is_some_and(|id| id.to_bytes().starts_with(b"vkiln-")) {
        return vk::FALSE;
    }
    let message = message.to_string_lossy().into_owned();
    eprintln!("{message}");
    errors.lock().unwrap().push(message);
    vk::FALSE
}

pub fn create_instance(layers: &[&CStr], extensions: &[&CStr]) -> ash::Instance {
    let pointers = |names: &[&CStr]| names.iter().map(|name| name.as_ptr()).collect::<Vec<_>>();
    let (layers, extensions) = (pointers(layers), pointers(extensions));
    let application = vk::ApplicationInfo::default().api_version(vk::make_api_version(0, 1, 4, 0));
    let info = vk::InstanceCreateInfo::default()
        .application_info(&application)
        .enabled_layer_names(&layers)
        .enabled_extension_names(&extensions);
    vulkan!(LOADER.create_instance(&info, None)).expect("the loader finds the driver, and the layer if one is wanted")
}

fn visible_memory_type(instance: &ash::Instance, physical: vk::PhysicalDevice) -> u32 {
    let memory = vulkan!(instance.get_physical_device_memory_properties(physical));
    let is_visible = |kind: &vk::MemoryType| kind.property_flags.contains(vk::MemoryPropertyFlags::HOST_VISIBLE);
    memory.memory_types.iter().position(is_visible).expect("Vulkan requires one") as u32
}

pub fn device_extensions(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Vec<String> {
    let extensions = vulkan!(instance.enumerate_device_extension_properties(physical)).unwrap();
    extensions.iter().map(|extension| extension.extension_name_as_c_str().unwrap().to_str().unwrap().into()).collect()
}

/// Room for a feature structure of any type.
#[repr(C)]
struct AnyFeatures {
    header: vk::BaseOutStructure<'static>,
    members: [vk::Bool32; 64],
}

impl AnyFeatures {
    fn new(s_type: i32) -> Self {
        let header = vk::BaseOutStructure { s_type: vk::StructureType::from_raw(s_type), ..Default::default() };
        Self { header, members: [vk::FALSE; 64] }
    }
}

/// Enables whatever is offered of the features that tests use, so a missing one fails only the tests that need it.
fn create_device(instance: &ash::Instance, physical: vk::PhysicalDevice, options: Options) -> ash::Device {
    let offered = device_extensions(instance, physical);
    let offers = |name: &CStr| offered.iter().any(|offer| offer.as_bytes() == name.to_bytes());
    let mut extensions = vec![khr::push_descriptor::NAME, khr::pipeline_library::NAME, ext::external_memory_host::NAME];
    extensions.extend([khr::external_fence_fd::NAME, khr::external_semaphore_fd::NAME, ext::sample_locations::NAME]);
    extensions.extend([khr::external_fence_win32::NAME, khr::external_semaphore_win32::NAME]);
    extensions.extend([khr::external_memory_fd::NAME, khr::external_memory_win32::NAME]);
    extensions.push(khr::deferred_host_operations::NAME);
    extensions.extend(options.rasterizing.then_some(ext::conservative_rasterization::NAME));
    extensions.extend(options.presenting.then_some(khr::swapchain::NAME));
    extensions.extend(options.newer);
    extensions.retain(|name| offers(name));

    let mut core11 = vk::PhysicalDeviceVulkan11Features::default();
    let mut core12 = vk::PhysicalDeviceVulkan12Features::default();
    let mut core13 = vk::PhysicalDeviceVulkan13Features::default();
    let mut robustness2 = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
    let mut features =
        vk::PhysicalDeviceFeatures2::default().push_next(&mut core11).push_next(&mut core12).push_next(&mut core13);
    macro_rules! chain {
        (if $is_wanted:expr; $($name:expr => $features:ident,)*) => {$(
            let mut structure = vk::$features::default();
            if $is_wanted && offers($name) {
                extensions.push($name);
                features = features.push_next(&mut structure);
            }
        )*};
    }
    chain! {
        if true;
        khr::line_rasterization::NAME => PhysicalDeviceLineRasterizationFeaturesKHR,
        khr::acceleration_structure::NAME => PhysicalDeviceAccelerationStructureFeaturesKHR,
        khr::ray_query::NAME => PhysicalDeviceRayQueryFeaturesKHR,
        khr::ray_tracing_pipeline::NAME => PhysicalDeviceRayTracingPipelineFeaturesKHR,
        khr::ray_tracing_maintenance1::NAME => PhysicalDeviceRayTracingMaintenance1FeaturesKHR,
        khr::ray_tracing_position_fetch::NAME => PhysicalDeviceRayTracingPositionFetchFeaturesKHR,
        ext::pipeline_library_group_handles::NAME => PhysicalDevicePipelineLibraryGroupHandlesFeaturesEXT,
        khr::cooperative_matrix::NAME => PhysicalDeviceCooperativeMatrixFeaturesKHR,
        c"VK_KHR_compute_shader_derivatives" => PhysicalDeviceComputeShaderDerivativesFeaturesNV,
        ext::blend_operation_advanced::NAME => PhysicalDeviceBlendOperationAdvancedFeaturesEXT,
        ext::rasterization_order_attachment_access::NAME => PhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT,
        ext::transform_feedback::NAME => PhysicalDeviceTransformFeedbackFeaturesEXT,
        ext::depth_clamp_zero_one::NAME => PhysicalDeviceDepthClampZeroOneFeaturesEXT,
        ext::device_fault::NAME => PhysicalDeviceFaultFeaturesEXT,
        ext::descriptor_buffer::NAME => PhysicalDeviceDescriptorBufferFeaturesEXT,
        ext::graphics_pipeline_library::NAME => PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT,
        ext::image_sliced_view_of_3d::NAME => PhysicalDeviceImageSlicedViewOf3DFeaturesEXT,
        ext::host_image_copy::NAME => PhysicalDeviceHostImageCopyFeaturesEXT,
        ext::multisampled_render_to_single_sampled::NAME => PhysicalDeviceMultisampledRenderToSingleSampledFeaturesEXT,
        khr::maintenance5::NAME => PhysicalDeviceMaintenance5FeaturesKHR,
        ext::mutable_descriptor_type::NAME => PhysicalDeviceMutableDescriptorTypeFeaturesEXT,
        ext::shader_atomic_float::NAME => PhysicalDeviceShaderAtomicFloatFeaturesEXT,
        ext::shader_object::NAME => PhysicalDeviceShaderObjectFeaturesEXT,
        ext::conditional_rendering::NAME => PhysicalDeviceConditionalRenderingFeaturesEXT,
    }
    chain! {
        if options.rasterizing;
        khr::fragment_shader_barycentric::NAME => PhysicalDeviceFragmentShaderBarycentricFeaturesKHR,
        khr::fragment_shading_rate::NAME => PhysicalDeviceFragmentShadingRateFeaturesKHR,
        ext::extended_dynamic_state3::NAME => PhysicalDeviceExtendedDynamicState3FeaturesEXT,
        ext::provoking_vertex::NAME => PhysicalDeviceProvokingVertexFeaturesEXT,
    }
    let mut generated_commands = GeneratedCommandsFeatures::default();
    if offers(GENERATED_COMMANDS) {
        extensions.push(GENERATED_COMMANDS);
        features = features.push_next(&mut generated_commands);
    }
    let mut maintenance = vk::PhysicalDeviceSwapchainMaintenance1FeaturesEXT::default();
    let mut present_id = vk::PhysicalDevicePresentIdFeaturesKHR::default();
    let mut present_wait = vk::PhysicalDevicePresentWaitFeaturesKHR::default();
    if options.presenting {
        extensions.extend([ext::swapchain_maintenance1::NAME, khr::present_id::NAME, khr::present_wait::NAME]);
        features = features.push_next(&mut maintenance).push_next(&mut present_id).push_next(&mut present_wait);
    }
    if options.robust {
        extensions.push(ext::robustness2::NAME);
        features = features.push_next(&mut robustness2);
    }
    let mut more: Vec<_> = options.more_features.iter().map(|&s_type| AnyFeatures::new(s_type)).collect();
    for structure in &mut more {
        structure.header.p_next = std::mem::replace(&mut features.p_next, (&raw mut *structure).cast()).cast();
    }
    vulkan!(instance.get_physical_device_features2(physical, &mut features));
    features.features.robust_buffer_access = options.robust.into();
    let mut meshes = vk::PhysicalDeviceMeshShaderFeaturesEXT::default();
    if offers(ext::mesh_shader::NAME) {
        extensions.push(ext::mesh_shader::NAME);
        let mut asked = vk::PhysicalDeviceFeatures2::default().push_next(&mut meshes);
        vulkan!(instance.get_physical_device_features2(physical, &mut asked));
        meshes.primitive_fragment_shading_rate_mesh_shader &= u32::from(options.rasterizing);
        features = features.push_next(&mut meshes);
    }

    let families = vulkan!(instance.get_physical_device_queue_family_properties(physical));
    let priorities: Vec<_> = families.iter().map(|family| vec![1.0; family.queue_count as usize]).collect();
    let request = |(family, priorities)| {
        vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(priorities)
    };
    let queues: Vec<_> = (0..).zip(priorities.iter().map(Vec::as_slice)).map(request).collect();
    let extensions: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .push_next(&mut features);
    vulkan!(instance.create_device(physical, &info, None)).expect("a device is created")
}
