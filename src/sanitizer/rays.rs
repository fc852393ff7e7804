//! Checks each ray that a shader starts, and the structures that it would go through.

use super::{Raised, long};
use crate::abi::ray::Ray;
use crate::bvh::{Content, Tree};
use crate::resource::{acceleration, addresses};
use crate::settings::{Kind, SETTINGS};
use rspirv::spirv::RayFlags;
use rustc_hash::FxHashMap;

/// What is wrong with a ray's own operands.
fn flaw(ray: &Ray) -> Option<String> {
    let Ray { origin, direction, t_min, t_max, .. } = *ray;
    let has_several = |flags: RayFlags| (ray.flags & flags.bits()).count_ones() > 1;
    let opacity =
        RayFlags::OPAQUE_KHR | RayFlags::NO_OPAQUE_KHR | RayFlags::CULL_OPAQUE_KHR | RayFlags::CULL_NO_OPAQUE_KHR;
    let faces = RayFlags::CULL_BACK_FACING_TRIANGLES_KHR | RayFlags::CULL_FRONT_FACING_TRIANGLES_KHR;
    let skips = RayFlags::SKIP_TRIANGLES_KHR | RayFlags::SKIP_AAB_BS_KHR;
    if !origin.iter().chain(&direction).all(|coordinate| coordinate.is_finite()) {
        Some(format!("that is not finite, from {origin:?} along {direction:?}"))
    } else if !(0.0 <= t_min && t_min <= t_max) {
        Some(format!("whose range, from {t_min} to {t_max}, is negative, backwards or NaN"))
    } else if has_several(opacity) || has_several(faces | RayFlags::SKIP_TRIANGLES_KHR) || has_several(skips) {
        Some(format!("with the flags {:#x}, which exclude each other", ray.flags))
    } else {
        None
    }
}

/// The structure at an address, or what is wrong with it.
fn built_at(address: u64) -> Result<Tree<'static>, &'static str> {
    if !acceleration::exists_at(address) {
        return Err("has been destroyed, or never was one");
    }
    // SAFETY: the structure is alive and its memory is allocated, and a shader that is running may count on both.
    unsafe {
        if addresses::rest_of_allocation(address).address() == 0 {
            return Err("has had its memory freed");
        }
        Tree::at(address).ok_or("has never been built")
    }
}

fn check_top_level(address: u64) -> Result<(), String> {
    let named = |problem| format!("through the acceleration structure at {address:#x}, which {problem}");
    let tree = built_at(address).map_err(named)?;
    if tree.content != Content::Instances {
        return Err(named("is a bottom-level one"));
    }
    for instance in tree.instances().filter(|instance| instance.structure != 0) {
        let problem = match built_at(instance.structure) {
            Ok(bottom) if bottom.content == Content::Instances => "is a top-level one",
            Ok(_) => continue,
            Err(problem) => problem,
        };
        let (id, bottom) = (instance.facts.id, instance.structure);
        return Err(format!("through instance {id}, whose acceleration structure at {bottom:#x} {problem}"));
    }
    Ok(())
}

/// What a worker has found of the structures that it has met, for as long as none has changed.
#[derive(Default)]
pub struct Structures {
    changes: u64,
    verdicts: FxHashMap<u64, Result<(), String>>,
}

impl Structures {
    /// Answers with the address to use, which is null in place of a structure that cannot be.
    pub fn check_rays(&mut self, raised: &mut Raised) {
        let changes = acceleration::changes();
        if std::mem::replace(&mut self.changes, changes) != changes {
            self.verdicts.clear();
        }
        for lane in 0..raised.rows.lanes {
            let words: [u32; Ray::WORDS] = raised.operands(lane);
            let mut address = if raised.is_running(lane) { long(words[0], words[1]) } else { 0 };
            let is_real = raised.is_real(lane);
            if let Some(flaw) = flaw(&bytemuck::cast(words)).filter(|_| is_real && SETTINGS.checks.has(Kind::BadRay)) {
                raised.report(Kind::BadRay, lane, || format!("traces a ray {flaw}"));
            }
            if address != 0
                && let Err(problem) = self.verdicts.entry(address).or_insert_with(|| check_top_level(address))
            {
                if is_real && SETTINGS.checks.has(Kind::BadStructure) {
                    raised.report(Kind::BadStructure, lane, || format!("traces a ray {problem}"));
                }
                address = 0;
            }
            raised.rows.set64(0, lane, address);
        }
    }
}
