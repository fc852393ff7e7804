//! A device with one queue, which destroys everything that was made on it.

use crate::connection::Connection;
use anyhow::{Context, Result};
use ash::prelude::VkResult;
use ash::{Device, ext, khr, vk};
use std::cell::RefCell;
use std::ffi::CStr;

type Destructor = Box<dyn FnOnce(&Device)>;
type Destroy<T> = unsafe fn(&Device, T, Option<&vk::AllocationCallbacks>);

/// `VK_KHR_ray_query`, and all that it needs beyond Vulkan 1.1.
const RAY_EXTENSIONS: [&CStr; 7] = [
    khr::ray_query::NAME,
    khr::acceleration_structure::NAME,
    khr::buffer_device_address::NAME,
    khr::deferred_host_operations::NAME,
    khr::shader_float_controls::NAME,
    khr::spirv_1_4::NAME,
    ext::descriptor_indexing::NAME,
];

pub struct Gpu<'a> {
    pub device: Device,
    pub instance: &'a ash::Instance,
    physical: vk::PhysicalDevice,
    family: u32,
    pub has_ray_queries: bool,
    destructors: RefCell<Vec<Destructor>>,
}

impl<'a> Gpu<'a> {
    pub fn new(connection: &'a Connection) -> Result<Self> {
        Self::create(connection, vk::DeviceCreateInfo::default())
    }

    pub fn with_ray_queries(connection: &'a Connection) -> Result<Self> {
        let extensions = RAY_EXTENSIONS.map(CStr::as_ptr);
        let mut queries = vk::PhysicalDeviceRayQueryFeaturesKHR::default().ray_query(true);
        let mut structures = vk::PhysicalDeviceAccelerationStructureFeaturesKHR::default().acceleration_structure(true);
        let mut addresses = vk::PhysicalDeviceBufferDeviceAddressFeatures::default().buffer_device_address(true);
        let info = vk::DeviceCreateInfo::default().enabled_extension_names(&extensions);
        let info = info.push_next(&mut queries).push_next(&mut structures).push_next(&mut addresses);
        let mut gpu = Self::create(connection, info).context("--rays needs a driver with VK_KHR_ray_query")?;
        gpu.has_ray_queries = true;
        Ok(gpu)
    }

    /// `info` has the extensions and features.
    fn create(connection: &'a Connection, info: vk::DeviceCreateInfo) -> Result<Self> {
        let instance = &connection.instance;
        let physical = connection.first_device()?;
        // SAFETY: the physical device comes from this instance.
        let families = unsafe { instance.get_physical_device_queue_family_properties(physical) };
        let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let family = families.iter().position(|family| family.queue_flags.contains(needed));
        let family = family.context("the device has no queue for graphics and compute")? as u32;
        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let info = info.queue_create_infos(&queues);
        // SAFETY: the info asks for one queue of a family that exists.
        let device = unsafe { instance.create_device(physical, &info, None) }.context("cannot create a device")?;
        Ok(Self { device, instance, physical, family, has_ray_queries: false, destructors: RefCell::default() })
    }

    /// Takes over a new object, which then lives as long as the device.
    ///
    /// # Safety
    /// The object is this device's, `destroy` is its destructor, and nothing else destroys it.
    pub unsafe fn own<T: Copy + 'static>(&self, created: VkResult<T>, destroy: Destroy<T>) -> Result<T> {
        let object = created.with_context(|| format!("cannot create {}", std::any::type_name::<T>()))?;
        // SAFETY: destructors run once, newest first, on an idle device.
        self.defer(move |device| unsafe { destroy(device, object, None) });
        Ok(object)
    }

    /// Runs `destructor` before those of older objects, when the device is idle for good.
    pub fn defer(&self, destructor: impl FnOnce(&Device) + 'static) {
        self.destructors.borrow_mut().push(Box::new(destructor));
    }

    pub fn allocate(&self, needs: vk::MemoryRequirements, flags: vk::MemoryPropertyFlags) -> Result<vk::DeviceMemory> {
        // SAFETY: the physical device comes from this instance.
        let memory = unsafe { self.instance.get_physical_device_memory_properties(self.physical) };
        let suits = |&index: &u32| {
            needs.memory_type_bits >> index & 1 == 1
                && memory.memory_types[index as usize].property_flags.contains(flags)
        };
        let index = (0..memory.memory_type_count).find(suits).context("the device has no suitable memory type")?;
        let mut info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        let mut addressable = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        if self.has_ray_queries {
            info = info.push_next(&mut addressable);
        }
        // SAFETY: the type exists, and the memory is new.
        unsafe { self.own(self.device.allocate_memory(&info, None), Device::free_memory) }
    }

    /// Vulkan promises one of two precise depth formats.
    pub fn depth_format(&self) -> vk::Format {
        // SAFETY: the physical device comes from this instance.
        let float =
            unsafe { self.instance.get_physical_device_format_properties(self.physical, vk::Format::D32_SFLOAT) };
        let usable = float.optimal_tiling_features.contains(vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT);
        if usable { vk::Format::D32_SFLOAT } else { vk::Format::X8_D24_UNORM_PACK32 }
    }

    /// Runs the commands that `record` records, and waits for them.
    pub fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        let device = &self.device;
        // SAFETY: the buffer goes from initial through recording to pending, and is waited for.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.family);
            let pool = self.own(device.create_command_pool(&info, None), Device::destroy_command_pool)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let buffers = device.allocate_command_buffers(&info)?;
            device.begin_command_buffer(buffers[0], &vk::CommandBufferBeginInfo::default())?;
            record(buffers[0]);
            device.end_command_buffer(buffers[0])?;
            let queue = device.get_device_queue(self.family, 0);
            device.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&buffers)], vk::Fence::null())?;
            Ok(device.queue_wait_idle(queue)?)
        }
    }
}

impl Drop for Gpu<'_> {
    fn drop(&mut self) {
        for destroy in self.destructors.take().into_iter().rev() {
            destroy(&self.device);
        }
        // SAFETY: `submit` leaves no work in flight, and every child object is gone.
        unsafe { self.device.destroy_device(None) };
    }
}

/// A buffer that the host can read.
pub struct Buffer {
    pub handle: vk::Buffer,
    mapping: *mut u8,
    length: usize,
}

impl Buffer {
    pub fn new(gpu: &Gpu, usage: vk::BufferUsageFlags, contents: &[u8]) -> Result<Self> {
        let device = &gpu.device;
        let length = contents.len();
        let info = vk::BufferCreateInfo::default().size(length as u64).usage(usage);
        let visible = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the new buffer gets memory that meets its requirements, so the mapping holds `length` bytes.
        unsafe {
            let handle = gpu.own(device.create_buffer(&info, None), Device::destroy_buffer)?;
            let memory = gpu.allocate(device.get_buffer_memory_requirements(handle), visible)?;
            device.bind_buffer_memory(handle, memory, 0)?;
            let mapping: *mut u8 = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast();
            mapping.copy_from_nonoverlapping(contents.as_ptr(), length);
            Ok(Self { handle, mapping, length })
        }
    }

    /// For a buffer with that use, on a device with ray queries.
    pub fn address(&self, gpu: &Gpu) -> vk::DeviceAddress {
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.handle);
        // SAFETY: the buffer has memory.
        unsafe { khr::buffer_device_address::Device::new(gpu.instance, &gpu.device).get_buffer_device_address(&info) }
    }

    /// # Safety
    /// The buffer's device is alive and idle.
    pub unsafe fn read(&self) -> Vec<u8> {
        // SAFETY: the memory stays mapped while the device lives, and `new` initialized it.
        unsafe { std::slice::from_raw_parts(self.mapping, self.length) }.to_vec()
    }
}
