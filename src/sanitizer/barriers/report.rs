//! Names the two accesses of a hazard, and the barrier that would order them.

use super::access::Access;
use super::history::Hazard;
use crate::sanitizer::findings::{self, Report};
use crate::sanitizer::memory;
use crate::sanitizer::order::{COPY_INDIRECT, Effect, Gap, NO_STAGE, Operation, is_presenter};
use crate::settings::Kind;
use ash::vk::PipelineStageFlags2 as Stages;

fn stage_names(operation: Operation) -> String {
    match operation.stages {
        NO_STAGE => "ALL_COMMANDS".into(),
        COPY_INDIRECT => "COPY_INDIRECT_KHR".into(),
        Stages::ALL_TRANSFER => "ALL_TRANSFER".into(),
        stages => format!("{stages:?}"),
    }
}

fn masks(side: &str, operation: Operation, needs_access: bool) -> String {
    let stages = format!("{side}StageMask {}", stage_names(operation));
    if needs_access { format!("{stages}, {side}AccessMask {:?}", operation.accesses) } else { stages }
}

fn remedy(earlier: &Access, later: &Access) -> String {
    let (first, second) = (earlier.operation, later.operation);
    let source = masks("src", first, first.effect.writes());
    let target = masks("dst", second, first.effect.writes());
    let queues = [earlier, later].map(|access| access.command.moment.queue);
    match (first.effect, second.effect) {
        _ if is_presenter(queues[1]) => "Have the present wait for a semaphore that is signalled after it".into(),
        (_, Effect::Transition) if is_presenter(queues[0]) => {
            "Wait for the acquire's semaphore at a stage that is in the transition's srcStageMask".into()
        }
        _ if is_presenter(queues[0]) => format!("Wait for the acquire's semaphore at {}", stage_names(second)),
        _ if queues[0] != queues[1] => format!(
            "They are on different queues: signal a semaphore after {}, and wait for it at {}",
            stage_names(first),
            stage_names(second)
        ),
        (Effect::Transition, _) => format!("Give the transition's barrier or subpass dependency {target}"),
        (_, Effect::Transition) => format!("Give the transition's barrier or subpass dependency {source}"),
        _ => format!("Put a barrier between them with {source}, {target}"),
    }
}

fn hazard_name(earlier: &Access, later: &Access) -> &'static str {
    match [earlier, later].map(|access| access.operation.effect.writes()) {
        [true, true] => "write after write",
        [true, false] => "read after write",
        _ => "write after read",
    }
}

pub fn report(access: &Access, hazard: &Hazard) {
    let [earlier, later] = hazard.other.in_order(access);
    let place = memory::whereabouts(hazard.address);
    let site = format!("{} after {} on {}", later.site(), earlier.site(), place.resource);
    findings::report_at_site(Kind::MissingBarrier, site, |site| {
        let gap = match hazard.gap {
            Gap::Execution => "nothing makes the later wait for the earlier",
            Gap::Availability => "no source access mask makes the write available",
            Gap::Visibility => "no destination access mask makes the write visible",
        };
        let message = format!(
            "{}: {later} {} {place}, which {earlier} {} before, and {gap}. {}",
            hazard_name(earlier, later),
            later.operation.effect.verb(),
            earlier.operation.effect.verb(),
            remedy(earlier, later)
        );
        let instruction = later.instruction().or(earlier.instruction()).cloned();
        Report { message, site, instruction, is_robust: false }
    });
}
