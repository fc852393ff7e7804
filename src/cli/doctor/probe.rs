//! Compiles and runs one routine. It does so in a process of its own, which a host that cannot may kill.

use super::Finding;
use crate::connection::Connection;
use crate::gpu::{Buffer, Gpu};
use crate::record::ledger;
use crate::{library, table};
use anyhow::{Context, Result, ensure};
use ash::{Device, vk};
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
            let cure = "the driver needs a CPU with SSE4.1, threads, and leave to make memory executable: see SELinux's \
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
    const KIND: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;
    const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
    let device = &gpu.device;
    let code = ash::util::read_spv(&mut std::io::Cursor::new(include_bytes!("probe.comp.spv")))?;
    let bindings =
        [vk::DescriptorSetLayoutBinding::default().descriptor_type(KIND).descriptor_count(1).stage_flags(STAGE)];
    let sizes = [vk::DescriptorPoolSize { ty: KIND, descriptor_count: 1 }];
    let range = [vk::DescriptorBufferInfo { buffer: buffer.handle, offset: 0, range: vk::WHOLE_SIZE }];
    // SAFETY: the layout, the pool and the write all have the shader's one binding, and every object is the device's.
    unsafe {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let layouts =
            [gpu.own(device.create_descriptor_set_layout(&info, None), Device::destroy_descriptor_set_layout)?];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool = gpu.own(device.create_descriptor_pool(&info, None), Device::destroy_descriptor_pool)?;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let sets = device.allocate_descriptor_sets(&info)?;
        let write = vk::WriteDescriptorSet::default().dst_set(sets[0]).descriptor_type(KIND).buffer_info(&range);
        device.update_descriptor_sets(&[write], &[]);

        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts);
        let layout = gpu.own(device.create_pipeline_layout(&info, None), Device::destroy_pipeline_layout)?;
        let info = vk::ShaderModuleCreateInfo::default().code(&code);
        let module = gpu.own(device.create_shader_module(&info, None), Device::destroy_shader_module)?;
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(STAGE).module(module).name(c"main");
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        let created = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
        let pipeline = gpu.own(created.map(|all| all[0]).map_err(|(_, error)| error), Device::destroy_pipeline)?;

        gpu.submit(|commands| {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            device.cmd_bind_descriptor_sets(commands, vk::PipelineBindPoint::COMPUTE, layout, 0, &sets, &[]);
            device.cmd_dispatch(commands, 1, 1, 1);
            let barrier = vk::MemoryBarrier::default()
                .src_access_mask(vk::AccessFlags::SHADER_WRITE)
                .dst_access_mask(vk::AccessFlags::HOST_READ);
            let (from, to) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::PipelineStageFlags::HOST);
            device.cmd_pipeline_barrier(commands, from, to, Default::default(), &[barrier], &[], &[]);
        })
    }
}
