//! Watches the commands go by for a recording: what ran for how long, and what it drew on.
//!
//! A command's time ends when the next one starts. Draws are deferred, so those that share shaders are finished before
//! other shaders are bound.

use crate::name::Name;
use crate::object::command::{Command, RayCommand};
use crate::ray::pipeline::RayPipeline;
use crate::record::{self, DrawnImage, Kind, Role, TimeSpan};
use crate::render::Pass;
use crate::routine::Program;
use crate::spirv::{BindPoint, PerBindPoint, PerStage, ShaderStage};
use std::sync::Arc;

/// How many of the innermost labels name a pass.
const LABEL_DEPTH: usize = 3;

/// A ray tracing pipeline may have thousands of shaders.
const NAMED_RAY_SHADERS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Activity {
    Rendering,
    Dispatches,
    Transfers,
    StructureBuilds,
    StructureCopies,
    RayLaunches,
}

#[derive(Default)]
pub struct Observer {
    labels: Vec<Box<str>>,
    programs: PerStage<Option<Arc<Program>>>,
    pipeline_names: PerBindPoint<Name>,
    ray_pipeline: Option<Arc<RayPipeline>>,
    /// What the last command was part of, if the next can be too.
    activity: Option<Activity>,
    shaders: Option<TimeSpan>,
    pass: Option<TimeSpan>,
    submission: Option<(u64, Option<TimeSpan>)>,
    targets: Vec<DrawnImage>,
}

impl Observer {
    pub fn before(&mut self, command: &Command, finish_draws: impl FnOnce()) {
        use Command::*;
        self.begin_submission();
        let is_rendering = self.activity == Some(Activity::Rendering);
        if self.activity.is_none() || !is_rendering && matches!(command, BeginLabel(_) | EndLabel | WaitEvent(_)) {
            self.end_pass();
        }
        match command {
            BeginLabel(label) => self.labels.push(label.clone()),
            EndLabel => _ = self.labels.pop(),
            BindPipeline(pipeline) => {
                self.pipeline_names[pipeline.bind_point] = pipeline.name.clone();
                self.bind(pipeline.stages(), finish_draws);
                if pipeline.rays.is_some() {
                    self.ray_pipeline = pipeline.rays.clone();
                    self.shaders = None;
                }
            }
            BindProgram(stage, program) => {
                self.pipeline_names[stage.bind_point()] = Name::default();
                self.bind([(*stage, program.as_ref())], finish_draws);
            }
            BeginPass(pass) => self.begin_rendering(pass),
            EndPass => self.activity = None,
            Draw(_) | DrawIndirect { .. } | DrawByteCount { .. } | DrawMeshTasks(_) | DrawMeshTasksIndirect { .. } => {
                self.count_with_shaders(BindPoint::Graphics)
            }
            Dispatch { .. } | DispatchIndirect(_) => {
                self.continue_with(Activity::Dispatches, "Dispatches");
                self.count_with_shaders(BindPoint::Compute);
            }
            Transfer(_) | CopyIndirect(..) if !is_rendering => self.count(Activity::Transfers, "Transfers"),
            Ray(command) => match **command {
                RayCommand::Build(_) => self.count(Activity::StructureBuilds, "Acceleration structure builds"),
                RayCommand::Transfer(_) => self.count(Activity::StructureCopies, "Acceleration structure copies"),
                RayCommand::WriteProperty { .. } => {}
                RayCommand::Launch(..) => {
                    self.continue_with(Activity::RayLaunches, "Ray launches");
                    self.count_with_shaders(BindPoint::RayTracing);
                }
            },
            _ => {}
        }
    }

    fn begin_submission(&mut self) -> u64 {
        let begin = || {
            let number = record::next_submission();
            (number, record::span(Kind::Submission, || format!("Submission {number}")))
        };
        self.submission.get_or_insert_with(begin).0
    }

    /// Call this before the application learns that the submission is over, while its targets still exist.
    pub fn end_submission(&mut self) {
        let number = self.begin_submission();
        self.end_pass();
        self.submission = None;
        self.programs = Default::default();
        self.ray_pipeline = None;
        record::submission(number, &std::mem::take(&mut self.targets));
    }

    fn end_pass(&mut self) {
        self.shaders = None;
        self.pass = None;
        self.activity = None;
    }

    fn pass_name(&self, fallback: impl FnOnce() -> String) -> String {
        let labels = &self.labels[self.labels.len().saturating_sub(LABEL_DEPTH)..];
        if labels.is_empty() { fallback() } else { labels.join(" / ") }
    }

    fn continue_with(&mut self, activity: Activity, fallback: &str) {
        if self.activity != Some(activity) {
            self.end_pass();
            self.activity = Some(activity);
            self.pass = record::span(Kind::Pass, || self.pass_name(|| fallback.into()));
        }
    }

    /// Counts a command that runs no shader.
    fn count(&mut self, activity: Activity, fallback: &str) {
        self.continue_with(activity, fallback);
        if let Some(pass) = &mut self.pass {
            pass.commands += 1;
        }
    }

    fn begin_rendering(&mut self, pass: &Pass) {
        self.end_pass();
        let size = format!("Render pass {}×{}", pass.area.extent.width, pass.area.extent.height);
        let colors = pass.colors.iter().enumerate().map(|(number, color)| (Role::Color(number), color));
        let mut formats = String::new();
        for (role, attachment) in colors.chain([(Role::Depth, &pass.depth), (Role::Stencil, &pass.stencil)]) {
            let Some(attachment) = attachment else { continue };
            formats += &format!(", {}", attachment.surface.format.name());
            let image = match attachment.resolve {
                Some((resolved, _)) => resolved,
                None if attachment.store && !attachment.is_implicit => attachment.surface,
                None => continue,
            };
            self.add_target(DrawnImage { image, role, pass: self.pass_name(|| size.clone()) });
        }
        self.activity = Some(Activity::Rendering);
        self.pass = record::span(Kind::Pass, || self.pass_name(|| size + &formats));
    }

    fn add_target(&mut self, target: DrawnImage) {
        match self.targets.iter_mut().find(|known| known.image.span.address() == target.image.span.address()) {
            Some(known) => *known = target,
            None => self.targets.push(target),
        }
    }

    fn bind<'a>(
        &mut self,
        stages: impl IntoIterator<Item = (ShaderStage, Option<&'a Arc<Program>>)>,
        finish_draws: impl FnOnce(),
    ) {
        let mut has_changed = false;
        for (stage, program) in stages {
            let slot = &mut self.programs[stage];
            has_changed |= slot.as_ref().map(Arc::as_ptr) != program.map(Arc::as_ptr);
            *slot = program.cloned();
        }
        if has_changed && self.shaders.is_some() {
            finish_draws();
            self.shaders = None;
        }
    }

    fn count_with_shaders(&mut self, point: BindPoint) {
        if self.shaders.is_none() {
            self.shaders = record::span(Kind::Shaders, || {
                let programs = point.stages().iter().filter_map(|&stage| self.programs[stage].as_ref());
                let rays = self.ray_pipeline.as_ref().filter(|_| point == BindPoint::RayTracing);
                let programs =
                    programs.chain(rays.into_iter().flat_map(|rays| rays.programs.iter().take(NAMED_RAY_SHADERS)));
                let shaders = programs.map(|program| program.short_name()).collect::<Vec<_>>().join(", ");
                match self.pipeline_names[point].get() {
                    Some(pipeline) => format!("{pipeline}: {shaders}"),
                    None => shaders,
                }
            });
        }
        for span in self.shaders.iter_mut().chain(&mut self.pass) {
            span.commands += 1;
        }
    }
}
