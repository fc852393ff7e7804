//! A handle is the address of a header and a value, allocated through the application's callbacks if it gave any.
//! Whatever the queue or other objects share lives behind an `Arc` in that value.

use crate::abi::descriptor::SamplerDescriptor;
use crate::device::Device;
use crate::object::command::{CommandBuffer, CommandPool, Flag};
use crate::object::descriptor_set::{DescriptorPool, DescriptorSet, UpdateTemplate};
use crate::object::layout::{PipelineLayout, SetLayout};
use crate::object::render_pass::{Framebuffer, RenderPass};
use crate::object::{Result, cache, pipeline, query, sampler, shader};
use crate::resource;
use crate::{queue, wsi};
use ash::vk;
use parking_lot::Mutex;
use std::alloc::Layout;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering::AcqRel};

pub type Allocator<'a> = Option<&'a vk::AllocationCallbacks<'static>>;

/// The loader checks for this at the start of a dispatchable object, and puts its table there.
const LOADER_MAGIC: usize = 0x01cd_c0de;

#[repr(C)]
pub struct Header {
    loader: usize,
    allocator: Option<vk::AllocationCallbacks<'static>>,
    /// Values, by the identity of their slot.
    pub private_data: Mutex<Vec<(u64, u64)>>,
}

#[repr(C)]
struct Object<T> {
    header: Header,
    value: T,
}

pub unsafe fn header<'a>(handle: u64) -> &'a Header {
    &*std::ptr::with_exposed_provenance(handle as usize)
}

fn object<H: Handle>(handle: H) -> *mut Object<H::Value> {
    std::ptr::with_exposed_provenance_mut(handle.as_raw() as usize)
}

/// The memory of the device that was destroyed last, without its value.
///
/// Loaders such as 1.4.341 list a device until `vkDestroyDevice` returns. Meanwhile any other thread that looks up its own
/// device follows the table of this one. So the memory stays until the next device or instance is destroyed, which the
/// loader never does at the same time.
static LAST_DEVICE: AtomicPtr<Object<Device>> = AtomicPtr::new(std::ptr::null_mut());

unsafe fn replace_last_device(object: *mut Object<Device>) {
    let former = LAST_DEVICE.swap(object, AcqRel);
    if !former.is_null() {
        std::alloc::dealloc(former.cast(), Layout::new::<Object<Device>>());
    }
}

pub unsafe fn free_last_device() {
    replace_last_device(std::ptr::null_mut());
}

pub trait Handle: vk::Handle + Copy + 'static {
    type Value;

    unsafe fn allocate(allocator: Allocator, value: Self::Value) -> Result<Self> {
        let layout = Layout::new::<Object<Self::Value>>();
        let scope = match Self::TYPE {
            vk::ObjectType::INSTANCE | vk::ObjectType::PHYSICAL_DEVICE => vk::SystemAllocationScope::INSTANCE,
            vk::ObjectType::DEVICE | vk::ObjectType::QUEUE => vk::SystemAllocationScope::DEVICE,
            _ => vk::SystemAllocationScope::OBJECT,
        };
        let object: *mut Object<Self::Value> =
            match allocator.and_then(|callbacks| Some((callbacks.pfn_allocation?, callbacks.p_user_data))) {
                Some((allocate, user_data)) => allocate(user_data, layout.size(), layout.align(), scope).cast(),
                None => std::alloc::alloc(layout).cast(),
            };
        if object.is_null() {
            return Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY);
        }
        object.write(Object {
            header: Header { loader: LOADER_MAGIC, allocator: allocator.copied(), private_data: Mutex::default() },
            value,
        });
        Ok(Self::from_raw(object.expose_provenance() as u64))
    }

    /// Does nothing to a null handle.
    unsafe fn free(self) {
        drop(self.take());
    }

    /// Frees the handle, and gives its value.
    unsafe fn take(self) -> Option<Self::Value> {
        if self.is_null() {
            return None;
        }
        super::tracking::destroyed(self.as_raw());
        let object = object(self);
        let Object { header, value } = object.read();
        match header.allocator.and_then(|callbacks| Some((callbacks.pfn_free?, callbacks.p_user_data))) {
            Some((free, user_data)) => free(user_data, object.cast()),
            None if Self::TYPE == vk::ObjectType::DEVICE => replace_last_device(object.cast()),
            None => std::alloc::dealloc(object.cast(), Layout::new::<Object<Self::Value>>()),
        }
        Some(value)
    }

    unsafe fn allocator<'a>(self) -> Allocator<'a> {
        header(self.as_raw()).allocator.as_ref()
    }

    unsafe fn optional<'a>(self) -> Option<&'a Self::Value> {
        (!self.is_null()).then(|| &(*object(self)).value)
    }

    /// Panics if the handle is null, which fails the call with a message.
    unsafe fn get<'a>(self) -> &'a Self::Value {
        self.optional().unwrap_or_else(|| panic!("a {:?} handle is null", Self::TYPE))
    }

    /// For an object that is externally synchronized.
    unsafe fn get_mut<'a>(self) -> &'a mut Self::Value {
        assert!(!self.is_null(), "a {:?} handle is null", Self::TYPE);
        &mut (*object(self)).value
    }
}

pub unsafe fn create<H: Handle>(allocator: Allocator, out: &mut H, value: H::Value) -> Result {
    *out = H::allocate(allocator, value)?;
    Ok(())
}

/// The `vkDestroy*` of every object that owns no other handle.
pub unsafe fn destroy<H: Handle>(_: vk::Device, handle: H, _: Allocator) {
    handle.free();
}

/// The same for an object that belongs to an instance.
pub unsafe fn destroy_in_instance<H: Handle>(_: vk::Instance, handle: H, _: Allocator) {
    handle.free();
}

macro_rules! handles {
    ($($handle:ident: $value:ty,)*) => {
        $(impl Handle for vk::$handle { type Value = $value; })*
    };
}

impl Handle for crate::newer::PipelineBinaryHandle {
    type Value = Arc<crate::object::binary::PipelineBinary>;
}

handles! {
    PhysicalDevice: vk::Instance,
    Device: Device,
    Queue: Arc<queue::Queue>,
    CommandPool: CommandPool,
    CommandBuffer: CommandBuffer,
    Fence: queue::Fence,
    Event: Flag,
    Semaphore: queue::Semaphore,
    QueryPool: Arc<query::QueryPool>,
    DeviceMemory: crate::device::heaps::Allocation,
    Buffer: resource::Buffer,
    BufferView: resource::BufferView,
    Image: Arc<resource::Image>,
    ImageView: Arc<resource::ImageView>,
    Sampler: SamplerDescriptor,
    SamplerYcbcrConversion: sampler::YcbcrConversion,
    DescriptorSetLayout: Arc<SetLayout>,
    PipelineLayout: PipelineLayout,
    DescriptorPool: DescriptorPool,
    DescriptorSet: DescriptorSet,
    DescriptorUpdateTemplate: UpdateTemplate,
    ShaderModule: shader::ShaderModule,
    ShaderEXT: shader::ShaderObject,
    Pipeline: Arc<pipeline::Pipeline>,
    PipelineCache: cache::PipelineCache,
    RenderPass: Arc<RenderPass>,
    Framebuffer: Framebuffer,
    AccelerationStructureKHR: resource::acceleration::AccelerationStructure,
    DeferredOperationKHR: (),
    PrivateDataSlot: u64,
    SurfaceKHR: wsi::Surface,
}
