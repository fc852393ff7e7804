//! The optimised IR of a few shaders, kept beside them, so that a change of the compiler shows in review.
//!
//! They are emitted into the probe's surroundings, so no change of a routine shows here. `VKILN_TEST_UPDATE=1` rewrites
//! the `.ir` files.

use super::probe::Unknown;
use super::{At, Invocation, Io, Key, Module, ShaderStage, SpirvShader, Stage, emit};
use crate::ir::{self, Int, Param, Ptr, Value};
use glslang::{CompilerOptions, ShaderInput, ShaderSource, SpirvVersion, VulkanVersion};
use std::path::PathBuf;

const LANES: usize = 16;
const ROW_BYTES: u32 = 4 * LANES as u32;

/// An input is the row of its location, and a built-in is the lane's number.
struct Rows;

impl Stage for Rows {
    fn input(&mut self, io: Io, _: Int, _: At) -> Value {
        match io.key {
            Key::Location(word) => Ptr::param(Param::Context).constants().row(word * ROW_BYTES),
            _ => Int::lane().0,
        }
    }
}

fn compile(source: String, stage: glslang::ShaderStage) -> Vec<u32> {
    let target = glslang::Target::Vulkan { version: VulkanVersion::Vulkan1_3, spirv_version: SpirvVersion::SPIRV1_6 };
    let options = CompilerOptions { target, ..Default::default() };
    let source = ShaderSource::from(source);
    let input = ShaderInput::new(&source, stage, &options, None::<&[(&str, Option<&str>)]>, None).unwrap();
    glslang::Compiler::acquire().unwrap().create_shader(input).unwrap().compile().unwrap()
}

fn optimised_ir(words: &[u32], stage: ShaderStage) -> String {
    let shader = SpirvShader::new(Module::parse(words).unwrap().into(), stage, "main", &[], LANES as u32).unwrap();
    let (mut function, ()) = ir::build(LANES, || {
        let outcome = emit(&shader, &Unknown, &mut Rows, Invocation { mask: true.into(), helpers: false.into() });
        let outputs = outcome.outputs.iter().map(|&(_, word)| word);
        for (row, word) in (0u32..).zip(outputs.chain(shader.discards.then_some(outcome.discarded.0))) {
            Ptr::param(Param::Locals).mutable().store_row(row * ROW_BYTES, word);
        }
    });
    function.optimize(|_, _| {});
    function.to_string()
}

fn compare(name: &str) {
    let source: PathBuf = [env!("CARGO_MANIFEST_DIR"), "src/spirv/snapshots", name].iter().collect();
    let (glsl_stage, stage) = if name.ends_with(".comp") {
        (glslang::ShaderStage::Compute, ShaderStage::Compute)
    } else {
        (glslang::ShaderStage::Fragment, ShaderStage::Fragment)
    };
    let actual = optimised_ir(&compile(std::fs::read_to_string(&source).unwrap(), glsl_stage), stage);
    let snapshot = source.with_extension("ir");
    if std::env::var_os("VKILN_TEST_UPDATE").is_some() {
        std::fs::write(&snapshot, &actual).unwrap();
    }
    let expected = std::fs::read_to_string(&snapshot).unwrap();
    assert!(actual.lines().eq(expected.lines()), "run with VKILN_TEST_UPDATE=1, and review the change:\n{actual}");
}

#[test]
fn a_stepping_index_gives_rows_and_products_fuse() {
    compare("rows.comp");
}

#[test]
fn uniform_branches_jump_and_divergent_ones_select() {
    compare("branches.frag");
}

#[test]
fn counted_loops_unroll_and_invariants_leave_the_others() {
    compare("loops.frag");
}

#[test]
fn a_costly_arm_merges_before_its_end_and_nested_selects_become_one() {
    compare("arms.frag");
}
