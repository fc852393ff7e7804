//! Replays the commands of ray tracing.

use super::Executor;
use crate::log::fault;
use crate::object::command::RayCommand;
use crate::ray::{build, copy, launch};
use crate::spirv::BindPoint;

impl Executor<'_> {
    pub(super) fn run_ray_command(&mut self, command: &RayCommand) {
        let engine = &self.monitor.engine;
        self.renderer.flush();
        match *command {
            RayCommand::Build(ref builds) => build::run(builds, &engine.pool),
            RayCommand::Transfer(transfer) => transfer.run(),
            RayCommand::WriteProperty { structure, kind, ref pool, query } => {
                pool.finish(query, &[copy::property(structure, kind)]);
                self.monitor.announce();
            }
            RayCommand::Launch(source, addresses) => {
                let Some(pipeline) = &self.ray_pipeline else {
                    return fault!("ignoring a launch of rays without a ray tracing pipeline");
                };
                launch::run(engine, pipeline, self.renderer.bindings(BindPoint::RayTracing), source, addresses);
            }
        }
    }
}
