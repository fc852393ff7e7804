//! What the tests of surfaces share: a swapchain that presents known pictures, and a display server to show them.

use crate::harness::*;
use ash::prelude::VkResult;
use ash::{ext, khr};
use std::path::Path;

pub fn presenting_gpu() -> Gpu {
    Gpu::with(Options { presenting: true, ..Default::default() })
}

pub fn surfaces(gpu: &Gpu) -> khr::surface::Instance {
    khr::surface::Instance::new(&LOADER, &gpu.instance)
}

/// Destroys the surface at the end of the scope.
pub fn own_surface(gpu: &Gpu, created: VkResult<vk::SurfaceKHR>) -> vk::SurfaceKHR {
    let (surface, api) = (created.unwrap(), surfaces(gpu));
    gpu.defer(move |_| vulkan!(api.destroy_surface(surface, None)));
    assert_eq!(vulkan!(surfaces(gpu).get_physical_device_surface_support(gpu.physical, 0, surface)), Ok(true));
    surface
}

pub fn headless_surface(gpu: &Gpu) -> vk::SurfaceKHR {
    let api = ext::headless_surface::Instance::new(&LOADER, &gpu.instance);
    own_surface(gpu, vulkan!(api.create_headless_surface(&Default::default(), None)))
}

pub fn capabilities(gpu: &Gpu, surface: vk::SurfaceKHR) -> VkResult<vk::SurfaceCapabilitiesKHR> {
    vulkan!(surfaces(gpu).get_physical_device_surface_capabilities(gpu.physical, surface))
}

/// The red, green and blue of a frame's pixel. A wrong row, column, channel or frame shows.
pub fn pattern(frame: u8, x: u32, y: u32) -> [u8; 3] {
    [x as u8, y as u8, 100 + frame]
}

pub fn read_png(path: &Path) -> Pixels<[u8; 3]> {
    decode_png(&std::fs::read(path).unwrap_or_else(|error| panic!("{path:?}: {error}")))
}

pub fn decode_png(file: &[u8]) -> Pixels<[u8; 3]> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut bytes).unwrap();
    let texels = bytes.chunks(info.color_type.samples()).map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect();
    Pixels { width: info.width, texels }
}

/// A swapchain that lasts until the end of the scope.
pub struct Presenter<'gpu> {
    gpu: &'gpu Gpu,
    api: khr::swapchain::Device,
    pub handle: vk::SwapchainKHR,
    pub images: Vec<Image>,
}

impl<'gpu> Presenter<'gpu> {
    pub fn new(gpu: &'gpu Gpu, surface: vk::SurfaceKHR, size: [u32; 2], old: Option<&Self>) -> Self {
        Self::try_new(gpu, surface, size, old, vk::CompositeAlphaFlagsKHR::OPAQUE).unwrap()
    }

    pub fn try_new(
        gpu: &'gpu Gpu,
        surface: vk::SurfaceKHR,
        [width, height]: [u32; 2],
        old: Option<&Self>,
        alpha: vk::CompositeAlphaFlagsKHR,
    ) -> VkResult<Self> {
        let format = vk::Format::B8G8R8A8_UNORM;
        let mut modes = vk::SwapchainPresentModesCreateInfoEXT::default()
            .present_modes(&[vk::PresentModeKHR::FIFO, vk::PresentModeKHR::MAILBOX]);
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count(capabilities(gpu, surface).unwrap().min_image_count)
            .image_format(format)
            .image_extent(vk::Extent2D { width, height })
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST | vk::ImageUsageFlags::TRANSFER_SRC)
            .pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
            .composite_alpha(alpha)
            .present_mode(vk::PresentModeKHR::FIFO)
            .old_swapchain(old.map_or(vk::SwapchainKHR::null(), |old| old.handle))
            .push_next(&mut modes);
        let api = khr::swapchain::Device::new(&gpu.instance, gpu);
        let (handle, owner) = (vulkan!(api.create_swapchain(&info, None))?, api.clone());
        gpu.defer(move |_| vulkan!(owner.destroy_swapchain(handle, None)));
        let image = |handle| Image { handle, view: vk::ImageView::null(), info: image_2d(format, width, height) };
        let images = vulkan!(api.get_swapchain_images(handle)).unwrap().into_iter().map(image).collect();
        Ok(Self { gpu, api, handle, images })
    }

    pub fn acquire(&self, timeout: u64) -> VkResult<u32> {
        let fence = self.gpu.fence();
        let (index, _) = vulkan!(self.api.acquire_next_image(self.handle, timeout, vk::Semaphore::null(), fence))?;
        self.gpu.wait(fence).map(|()| index)
    }

    /// Acquires an image and fills it with a frame's pattern. Its alpha is zero, which an opaque window ignores.
    pub fn paint(&self, frame: u8) -> VkResult<u32> {
        let index = self.acquire(PATIENCE)?;
        let image = &self.images[index as usize];
        let texels = grid(image.info.extent.width, image.info.extent.height, |x, y| {
            let [red, green, blue] = pattern(frame, x, y);
            [blue, green, red, 0]
        });
        self.gpu.run(|commands| commands.transition(image, vk::ImageLayout::UNDEFINED, GENERAL));
        self.gpu.upload(image, 0, &texels);
        self.gpu.run(|commands| commands.transition(image, GENERAL, vk::ImageLayout::PRESENT_SRC_KHR));
        Ok(index)
    }

    /// Presents with an id, and waits for the present fence, which is signalled whatever the outcome.
    pub fn present(&self, index: u32, id: u64, mode: vk::PresentModeKHR) -> VkResult<()> {
        let (swapchains, indices, ids, modes, fences) = ([self.handle], [index], [id], [mode], [self.gpu.fence()]);
        let mut id = vk::PresentIdKHR::default().present_ids(&ids);
        let mut mode = vk::SwapchainPresentModeInfoEXT::default().present_modes(&modes);
        let mut fence = vk::SwapchainPresentFenceInfoEXT::default().fences(&fences);
        let info = vk::PresentInfoKHR::default().swapchains(&swapchains).image_indices(&indices);
        let info = info.push_next(&mut id).push_next(&mut mode).push_next(&mut fence);
        let result = vulkan!(self.api.queue_present(self.gpu.queue, &info));
        self.gpu.wait(fences[0]).expect("the present fence is signalled");
        result.map(drop)
    }

    /// Presents once `semaphores` are signalled, and waits for nothing itself.
    #[cfg(unix)]
    pub fn present_after(&self, index: u32, semaphores: &[vk::Semaphore]) -> VkResult<()> {
        let (swapchains, indices) = ([self.handle], [index]);
        let info = vk::PresentInfoKHR::default().swapchains(&swapchains).image_indices(&indices);
        vulkan!(self.api.queue_present(self.gpu.queue, &info.wait_semaphores(semaphores))).map(drop)
    }

    pub fn wait(&self, id: u64, timeout: u64) -> VkResult<()> {
        let api = khr::present_wait::Device::new(&self.gpu.instance, self.gpu);
        vulkan!(api.wait_for_present(self.handle, id, timeout))
    }

    /// Presents a frame's pattern, with the frame as its id, and waits until it is in the window.
    pub fn show(&self, frame: u8) -> VkResult<()> {
        self.present(self.paint(frame)?, frame.into(), vk::PresentModeKHR::FIFO)?;
        self.wait(frame.into(), PATIENCE)
    }
}

/// A second swapchain is refused until the first has been retired or destroyed. The surfaces are of one window, and the
/// device is unvalidated.
pub fn expect_one_swapchain_at_a_time(gpu: &Gpu, surfaces: [vk::SurfaceKHR; 2], size: [u32; 2]) {
    let refusal = |surface| Presenter::try_new(gpu, surface, size, None, vk::CompositeAlphaFlagsKHR::OPAQUE).err();
    let in_use = Some(vk::Result::ERROR_NATIVE_WINDOW_IN_USE_KHR);
    gpu.scope(|| {
        let first = Presenter::new(gpu, surfaces[0], size, None);
        assert_eq!(surfaces.map(refusal), [in_use; 2]);
        first.show(1).unwrap();
        gpu.scope(|| {
            Presenter::new(gpu, surfaces[0], size, Some(&first));
            assert_eq!(surfaces.map(refusal), [in_use; 2]);
        });
        assert_eq!(refusal(surfaces[1]), None, "the first is retired, and the second destroyed");
    });
    Presenter::new(gpu, surfaces[1], size, None).show(2).unwrap();
}

pub fn unvalidated_presenting_gpu() -> Gpu {
    Gpu::with(Options { presenting: true, unvalidated: true, ..Default::default() })
}

/// Lowers `RLIMIT_FSIZE` for a while. It holds for the whole process, which should therefore be a child.
#[cfg(unix)]
pub fn with_file_size_limit<T>(bytes: u64, body: impl FnOnce() -> T) -> T {
    let mut usual = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call writes only `usual`.
    assert_eq!(unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut usual) }, 0);
    // SAFETY: the call only reads the limit.
    let set = |limit| assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &limit) }, 0);
    set(libc::rlimit { rlim_cur: bytes, ..usual });
    let result = body();
    set(usual);
    result
}

/// A display server's process, which ends when this is dropped.
#[cfg(unix)]
pub struct Server(pub std::process::Child);

#[cfg(unix)]
impl Server {
    pub fn start(command: &mut std::process::Command) -> Server {
        Server(command.spawn().unwrap_or_else(|error| panic!("{command:?} fails ({error}): `tests/run` installs it")))
    }
}

#[cfg(unix)]
impl Drop for Server {
    fn drop(&mut self) {
        // SAFETY: the process is a child that has not been waited for, so the id is still its own.
        unsafe { libc::kill(self.0.id() as i32, libc::SIGTERM) };
        _ = self.0.wait();
    }
}
