//! What an operation is, and how the process of a driver times it.

use crate::driver::{END, ROUND};
use crate::harness::*;
use std::time::{Duration, Instant};

/// A sample repeats the operation for at least this long, so that reading the clock is a small part of it.
const SAMPLE_TIME: Duration = Duration::from_micros(20);
const ROUND_TIME: Duration = Duration::from_millis(8);
/// How many small commands go into a submission, whose own time would otherwise hide theirs.
const SMALL_COMMANDS: u32 = 100;

/// Sizes in bytes.
pub const BYTES: &[u32] = &[256, 4 << 20];
/// The width and height of images.
pub const SIDES: &[u32] = &[16, 1024];
/// How many there are of something.
pub const COUNTS: &[u32] = &[1, 1000];
/// For an operation that has no size.
pub const ONE: &[u32] = &[1];

pub struct Operation {
    pub name: &'static str,
    /// The smallest first.
    pub sizes: &'static [u32],
    /// Sets up, calls one of the bench's `time` methods once, and panics if the result is wrong.
    run: fn(&Bench, u32),
}

pub const fn operation(name: &'static str, sizes: &'static [u32], run: fn(&Bench, u32)) -> Operation {
    Operation { name, sizes, run }
}

pub struct Row {
    pub name: String,
    pub operation: &'static Operation,
    pub size: u32,
}

pub struct Bench<'gpu> {
    gpu: &'gpu Gpu,
    is_small: bool,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
}

impl std::ops::Deref for Bench<'_> {
    type Target = Gpu;

    fn deref(&self) -> &Gpu {
        self.gpu
    }
}

fn next_request() -> Option<String> {
    std::io::stdin().lines().next()?.ok()
}

/// Answers a `Driver`'s requests until there are no more.
pub fn serve(rows: &[Row]) {
    let gpu = Gpu::new();
    while let Some(name) = next_request() {
        let row = rows.iter().find(|row| row.name == name).expect("a known row");
        let is_small = row.size == row.operation.sizes[0];
        gpu.scope(|| (row.operation.run)(&Bench::new(&gpu, is_small), row.size));
        println!("checked");
    }
}

impl<'gpu> Bench<'gpu> {
    fn new(gpu: &'gpu Gpu, is_small: bool) -> Bench<'gpu> {
        let pool = vulkan!(gpu.create_command_pool(&Default::default(), None));
        let pool = gpu.own(pool, ash::Device::destroy_command_pool);
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = vulkan!(gpu.allocate_command_buffers(&info)).unwrap()[0];
        Bench { gpu, is_small, pool, commands, fence: gpu.fence() }
    }

    /// Times `operation`. A round gives the median of its samples.
    pub fn time(&self, mut operation: impl FnMut()) {
        let mut sample = |repeats: u32| {
            let start = Instant::now();
            for _ in 0..repeats {
                operation();
            }
            start.elapsed()
        };
        // The first run may compile something, and touches memory for the first time.
        sample(1);
        let mut repeats = 1;
        while sample(repeats).min(sample(repeats)) < SAMPLE_TIME {
            repeats *= 2;
        }
        println!("ready");
        while let Some(request) = next_request().filter(|request| request != END) {
            assert_eq!(request, ROUND);
            let start = Instant::now();
            let mut samples = vec![sample(repeats)];
            while start.elapsed() < ROUND_TIME {
                samples.push(sample(repeats));
            }
            samples.sort();
            println!("{}", samples[(samples.len() - 1) / 2].as_secs_f64() / f64::from(repeats));
        }
    }

    fn rerecord(&self, body: impl FnOnce(&Commands)) {
        vulkan!(self.reset_command_pool(self.pool, Default::default())).unwrap();
        vulkan!(self.begin_command_buffer(self.commands, &Default::default())).unwrap();
        let commands = Commands { gpu: self.gpu, handle: self.commands };
        body(&commands);
        commands.barrier();
        vulkan!(self.end_command_buffer(self.commands)).unwrap();
    }

    pub fn submit_and_wait(&self, infos: &[vk::SubmitInfo]) {
        vulkan!(self.queue_submit(self.queue, infos, self.fence)).unwrap();
        vulkan!(self.wait_for_fences(&[self.fence], true, u64::MAX)).unwrap();
        vulkan!(self.reset_fences(&[self.fence])).unwrap();
    }

    fn run_recorded(&self) {
        self.submit_and_wait(&[vk::SubmitInfo::default().command_buffers(&[self.commands])]);
    }

    /// Times only the recording of `body`. It is run once afterwards.
    pub fn time_recording(&self, body: impl Fn(&Commands)) {
        self.time(|| self.rerecord(&body));
        self.run_recorded();
    }

    /// Times `body` from its recording until it has run.
    pub fn time_commands(&self, body: impl Fn(&Commands)) {
        self.time(|| {
            self.rerecord(&body);
            self.run_recorded();
        });
    }

    /// The same for one command, which at the small size is repeated, with barriers between.
    pub fn time_command(&self, command: impl Fn(vk::CommandBuffer)) {
        self.time_commands(|commands| {
            for _ in 0..self.repeats() {
                command(commands.handle);
                commands.barrier();
            }
        });
    }

    /// How often a command goes into one submission.
    pub fn repeats(&self) -> u32 {
        if self.is_small { SMALL_COMMANDS } else { 1 }
    }
}

/// Random words that take this many bytes.
pub fn noise(bytes: u32) -> Vec<u32> {
    Random(1).words(bytes as usize / 4)
}

/// Copies the first push constant to the start of binding 0.
pub const STORE_CONSTANT: &str = "
    layout(local_size_x = 1) in;
    layout(binding = 0) buffer Result { uint result; };
    layout(push_constant) uniform Constants { uint value; };
    void main() { result = value; }";
