//! Compiles and runs one routine. It does so in a process of its own, which a host that cannot may kill.

use super::Finding;
use crate::connection::Connection;
use crate::gpu::{Buffer, Gpu};
use crate::layout::{Descriptor, Layout};
use crate::record::ledger;
use crate::{library, table};
use anyhow::{Context, Result, ensure};
use ash::vk;
use std::process::Command;

/// The hidden flag of `vkiln doctor` that calls `run`.
pub const FLAG: &str = "probe";
const INVOCATIONS: u16 = 64;

pub fn check() -> Finding {
    let attempt = || -> Result<()> {
        let mut command = Command::new(std::env::current_exe()?);
        // Only these bear on the code. A cached routine would prove nothing, and a report would replace the user's.
        for setting in table::ALL {
            let bears = [table::TIER.variable, table::CPU.variable].contains(&setting.variable);
            if !bears || setting.checked().is_err() {
                command.env_remove(setting.variable);
            }
        }
        command.env(table::CACHE.variable, "off").env(table::TIMEOUT.variable, "60").env_remove(ledger::VARIABLE);
        let output = command.args(["doctor", &format!("--{FLAG}")]).output()?;
        let messages = String::from_utf8_lossy(&output.stderr);
        let messages: Vec<&str> = messages.lines().map(|line| line.trim_start_matches("vkiln: ")).collect();
        ensure!(output.status.success(), "{} ({})", messages.join("; "), output.status);
        Ok(())
    };
    match attempt() {
        Ok(()) => Finding::ok("routine", "a shader was compiled and run, with the right result".into()),
        Err(error) => {
            let cure = "the driver needs SSE4.1 or NEON, threads, and leave to make memory executable: see SELinux's \
                        execmem, systemd's MemoryDenyWriteExecute and any seccomp filter";
            Finding::problem("cannot-run-routines", format!("this host cannot run shaders: {error:#}"), cure)
        }
    }
}

pub fn run() -> Result<()> {
    let connection = Connection::direct(&library::locate()?)?;
    let gpu = Gpu::new(&connection)?;
    let input: Vec<f32> = (0..INVOCATIONS).map(|place| f32::from(place) + 0.5).collect();
    let buffer = Buffer::new(&gpu, vk::BufferUsageFlags::STORAGE_BUFFER, bytemuck::cast_slice(&input))?;
    dispatch(&gpu, &buffer).context("the shader did not run")?;
    let expected: Vec<f32> = (0..INVOCATIONS).map(|place| f32::from(3 * place + 1)).collect();
    // SAFETY: `dispatch` has waited for the device.
    ensure!(unsafe { buffer.read() } == bytemuck::cast_slice::<f32, u8>(&expected), "the shader gave a wrong result");
    Ok(())
}

fn dispatch(gpu: &Gpu, buffer: &Buffer) -> Result<()> {
    let layout = Layout::new(gpu, &[Descriptor::whole_buffer(vk::DescriptorType::STORAGE_BUFFER, buffer.handle)])?;
    let pipeline = layout.compute(include_bytes!("probe.comp.spv"))?;
    let point = vk::PipelineBindPoint::COMPUTE;
    let from = vk::PipelineStageFlags::COMPUTE_SHADER;
    let to = vk::PipelineStageFlags::HOST;
    let barrier = vk::MemoryBarrier::default()
        .src_access_mask(vk::AccessFlags::SHADER_WRITE)
        .dst_access_mask(vk::AccessFlags::HOST_READ);
    let device = &gpu.device;
    // SAFETY: the buffer is recording, and the pipeline has the layout of the set.
    gpu.submit(|commands| unsafe {
        device.cmd_bind_pipeline(commands, point, pipeline);
        device.cmd_bind_descriptor_sets(commands, point, layout.handle, 0, &[layout.set], &[]);
        device.cmd_dispatch(commands, 1, 1, 1);
        device.cmd_pipeline_barrier(commands, from, to, Default::default(), &[barrier], &[], &[]);
    })
}
