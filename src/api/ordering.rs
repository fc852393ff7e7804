//! Tells the sanitizer of submissions, and of what the host waits for. Unless it looks for missing barriers, none of this
//! does anything.

use super::prelude::*;
use crate::queue::Step;
use crate::resource::Surface;
use crate::sanitizer::order::{self, Order, Point};
use crate::sanitizer::{self, presentation};
use crate::settings::{Kind, SETTINGS};
use vk::{Handle as _, PipelineStageFlags2 as Stages};

#[inline]
fn is_on() -> bool {
    SETTINGS.checks.has(Kind::MissingBarrier)
}

/// Does something to the order at once.
#[inline]
fn now(change: impl FnOnce(&mut Order)) {
    if is_on() {
        change(&mut order::order());
    }
}

/// The same when the queue gets there.
#[inline]
unsafe fn step(queue: vk::Queue, change: impl FnOnce(&mut Order, order::Handle) + Send + 'static) -> Option<Step> {
    is_on().then(|| {
        let queue = queue.get().identity();
        Step::Call(Box::new(move || change(&mut order::order(), queue)))
    })
}

unsafe fn point(semaphore: vk::Semaphore, value: u64) -> Point {
    Point { object: semaphore.as_raw(), value: semaphore.get().is_timeline().then_some(value) }
}

/// Puts a submission's steps after all that the host has seen done.
pub fn begin_submission(steps: &mut Vec<Step>) {
    if is_on() {
        let known = order::order().host_knowledge();
        steps.insert(0, Step::Call(Box::new(move || sanitizer::settle(&known))));
    }
}

/// Follows the step that waits.
pub unsafe fn wait(queue: vk::Queue, semaphore: vk::Semaphore, value: u64, stages: Stages) -> Option<Step> {
    let point = point(semaphore, value);
    step(queue, move |order, queue| order.wait(queue, point, stages))
}

/// Precedes the step that signals, as does the next.
pub unsafe fn signal(queue: vk::Queue, semaphore: vk::Semaphore, value: u64, stages: Stages) -> Option<Step> {
    let point = point(semaphore, value);
    step(queue, move |order, queue| order.signal(queue, point, stages))
}

pub unsafe fn signal_fence(queue: vk::Queue, fence: vk::Fence) -> Option<Step> {
    fence.optional()?;
    step(queue, move |order, queue| order.signal(queue, Point::of(fence.as_raw()), Stages::ALL_COMMANDS))
}

/// The host has looked at some fences, and knows of those that are signalled.
pub unsafe fn saw_fences(fences: &[vk::Fence]) {
    for fence in fences.iter().filter(|fence| is_on() && fence.get().is_signalled()) {
        order::order().host_saw(Point::of(fence.as_raw()));
    }
}

/// The same for a timeline that may have reached a value.
pub unsafe fn saw_value(semaphore: vk::Semaphore, value: u64) {
    if is_on() && semaphore.get().with_timeline(|payload| payload.value() >= value) {
        order::order().host_saw(point(semaphore, value));
    }
}

pub fn saw_event(event: vk::Event) {
    now(|order| order.host_saw(Point::of(event.as_raw())));
}

pub unsafe fn saw_idle(queue: vk::Queue) {
    now(|order| order.host_saw_idle(queue.get().identity()));
}

/// For a wait that says nothing exact of the work that is done.
pub fn saw_everything() {
    now(Order::host_saw_everything);
}

pub unsafe fn host_signals(semaphore: vk::Semaphore, value: u64) {
    now(|order| order.host_signals(point(semaphore, value)));
}

pub fn host_sets(event: vk::Event) {
    now(|order| order.host_signals(Point::of(event.as_raw())));
}

/// A fence or a semaphore is imported or exported, so that others may signal it or wait for it.
pub fn shares(object: impl vk::Handle) {
    now(|order| {
        order.share(object.as_raw());
        order.host_saw_everything();
    });
}

unsafe fn swapchain_image(swapchain: vk::SwapchainKHR, index: u32) -> Surface {
    swapchain.get().swapchain.images[index as usize].0.surface(0, 0)
}

pub unsafe fn acquires(swapchain: vk::SwapchainKHR, index: u32, semaphore: vk::Semaphore, fence: vk::Fence) {
    now(|order| {
        let presenter = order::presenter_of(swapchain_image(swapchain, index).span.address());
        for object in [semaphore.as_raw(), fence.as_raw()].into_iter().filter(|&object| object != 0) {
            order.signal(presenter, Point::of(object), Stages::ALL_COMMANDS);
        }
    });
}

/// Comes after the waits for a presentation's semaphores, whether the queue or the host makes them.
pub unsafe fn presents(queue: vk::Queue, info: &vk::PresentInfoKHR) -> Result {
    if !is_on() {
        return Ok(());
    }
    let swapchains = slice(info.p_swapchains, info.swapchain_count);
    let indices = slice(info.p_image_indices, info.swapchain_count);
    let images: Vec<_> = swapchains.iter().zip(indices).map(|(&owner, &index)| swapchain_image(owner, index)).collect();
    let semaphores = slice(info.p_wait_semaphores, info.wait_semaphore_count);
    let semaphores: Vec<_> = semaphores.iter().map(|semaphore| semaphore.as_raw()).collect();
    let fences = find_or_default::<vk::SwapchainPresentFenceInfoEXT>(info.p_next).p_fences;
    let fences: Vec<_> = slice(fences, info.swapchain_count).iter().map(|fence| fence.as_raw()).collect();
    let known = order::order().host_knowledge();
    let present = move || {
        sanitizer::settle(&known);
        for (place, &image) in images.iter().enumerate() {
            presentation::present(image, &semaphores, fences.get(place).copied().filter(|&fence| fence != 0));
        }
    };
    if swapchains.iter().any(|owner| owner.get().swapchain.presents_on_host()) {
        present();
        return Ok(());
    }
    queue.get().submit(vec![Step::Call(Box::new(present))])
}
