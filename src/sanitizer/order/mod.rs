//! What is ordered after what on the device, by the application's own barriers, events, semaphores and fences.
//!
//! Work is *settled* once the host has waited for it and has then submitted more: nothing can race with it any longer.
//! Wherever the truth is unknown, as behind an imported semaphore, more is taken to be ordered and never less.

mod scope;
mod timeline;

pub use scope::{COPY_INDIRECT, Dependency, Effect, NO_STAGE, Operation, Scope};
pub use timeline::{Clock, Gap, Handle, Moment, Timed, Timeline};

use ash::vk::{AccessFlags2 as Accesses, PipelineStageFlags2 as Stages};
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};
use timeline::Entry;

/// Past this many, the oldest signals of a timeline semaphore are merged.
const MAX_SIGNALS: usize = 64;

/// The presentation engine counts as a queue for each image. Real queues have even numbers.
pub fn presenter_of(image_address: u64) -> Handle {
    image_address | 1
}

pub fn is_presenter(queue: Handle) -> bool {
    queue & 1 != 0
}

/// What a wait or a signal is of. Only a timeline semaphore has a value.
#[derive(Clone, Copy)]
pub struct Point {
    pub object: Handle,
    pub value: Option<u64>,
}

impl Point {
    pub fn of(object: Handle) -> Point {
        Point { object, value: None }
    }

    fn awaited(self) -> u64 {
        self.value.unwrap_or(u64::MAX)
    }
}

/// What a waiter learns from one signal.
#[derive(Default)]
struct Signal {
    /// The value that the object had before.
    above: u64,
    /// Done as far as the device goes.
    device: Clock,
    /// Known to be done by the host that gave the signal.
    host: Clock,
}

/// An event, semaphore or fence.
#[derive(Default)]
struct Object {
    signals: VecDeque<Signal>,
    value: u64,
    /// Whether it can be signalled in ways that are not seen here.
    is_foreign: bool,
}

#[derive(Default)]
pub struct Order {
    pub timeline: Timeline,
    objects: FxHashMap<Handle, Object>,
    /// For each queue: the work of the others that it has waited for.
    awaited: FxHashMap<Handle, Clock>,
    /// What the host has seen done.
    host: Clock,
}

/// There is one for the process, since devices can share memory.
pub fn order() -> MutexGuard<'static, Order> {
    static ORDER: LazyLock<Mutex<Order>> = LazyLock::new(Mutex::default);
    ORDER.lock()
}

/// What happens on a queue.
impl Order {
    pub fn now(&self, queue: Handle) -> Moment {
        Moment { queue, epoch: self.timeline.epoch() }
    }

    /// Gives the moment of its layout transitions.
    pub fn barrier(&mut self, queue: Handle, dependencies: Arc<[Dependency]>, events: Vec<Handle>) -> Moment {
        for &event in &events {
            self.learn(queue, Point::of(event));
        }
        let moment = self.now(queue);
        self.timeline.push(queue, Entry::Barrier { dependencies, events });
        moment
    }

    pub fn signal(&mut self, queue: Handle, point: Point, stages: Stages) {
        let stages = Scope::first(stages, Accesses::NONE).stages;
        let above = self.value_before(point);
        self.timeline.push(queue, Entry::Signal { object: point.object, stages, above });
        let device = self.progress(queue);
        self.add_signal(point, Signal { above, device, host: Clock::default() });
    }

    pub fn wait(&mut self, queue: Handle, point: Point, stages: Stages) {
        self.learn(queue, point);
        let stages = Scope::second(stages, Accesses::NONE).stages;
        self.timeline.push(queue, Entry::Wait { semaphore: point.object, stages, value: point.awaited() });
    }

    /// All that is done when the queue's work so far is.
    fn progress(&self, queue: Handle) -> Clock {
        let mut clock = self.awaited.get(&queue).cloned().unwrap_or_default();
        clock.raise(queue, self.timeline.epoch());
        clock
    }

    fn value_before(&self, point: Point) -> u64 {
        self.objects.get(&point.object).map_or(0, |object| object.value)
    }

    fn add_signal(&mut self, point: Point, signal: Signal) {
        let object = self.objects.entry(point.object).or_default();
        match point.value {
            Some(value) => object.value = value,
            None => object.signals.clear(),
        }
        object.signals.push_back(signal);
        if object.signals.len() > MAX_SIGNALS
            && let Some(second) = object.signals.remove(1)
        {
            object.signals[0].device.join(&second.device);
            object.signals[0].host.join(&second.host);
        }
    }

    /// All the signals that a wait comes after, as one.
    fn signals_for(&mut self, point: Point) -> Signal {
        let mut all = Signal::default();
        let Some(object) = self.objects.get(&point.object) else { return all };
        for signal in object.signals.iter().filter(|signal| signal.above < point.awaited()) {
            all.device.join(&signal.device);
            all.host.join(&signal.host);
        }
        if object.is_foreign {
            self.host_saw_everything();
        }
        all
    }

    fn learn(&mut self, queue: Handle, point: Point) {
        let signal = self.signals_for(point);
        self.awaited.entry(queue).or_default().join(&signal.device);
        self.timeline.settle(&signal.host);
    }
}

/// What the host does.
impl Order {
    /// To be settled when the submission that the host is making starts to run.
    pub fn host_knowledge(&self) -> Clock {
        self.host.clone()
    }

    pub fn host_signals(&mut self, point: Point) {
        let signal = Signal { above: self.value_before(point), device: Clock::default(), host: self.host.clone() };
        self.add_signal(point, signal);
    }

    pub fn host_saw(&mut self, point: Point) {
        let signal = self.signals_for(point);
        self.host.join(&signal.device);
    }

    pub fn host_saw_idle(&mut self, queue: Handle) {
        self.timeline.push(queue, Entry::Fence);
        let progress = self.progress(queue);
        self.host.join(&progress);
    }

    /// For all the work that has run so far.
    pub fn host_saw_everything(&mut self) {
        self.timeline.settle_everything();
        self.awaited.clear();
        self.host = Clock::default();
    }

    pub fn share(&mut self, object: Handle) {
        self.objects.entry(object).or_default().is_foreign = true;
    }

    pub fn destroy(&mut self, object: Handle) {
        self.objects.remove(&object);
    }
}
