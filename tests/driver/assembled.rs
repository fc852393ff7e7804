//! Shaders that GLSL cannot express, put together word by word.

use crate::harness::*;
use Op::*;
use rspirv::spirv::{BuiltIn, Capability, Decoration, Op, StorageClass};

/// Ids that every module has. `NUMBERS + n` is the constant n, up to 16, and a test's own ids start at 50.
const MAIN: u32 = 1;
const BOOL: u32 = 2;
const UINT: u32 = 3;
const FLOAT: u32 = 4;
/// An array of 16 words, and a block of one such array.
const WORDS: u32 = 5;
const BLOCK: u32 = 6;
/// An untyped pointer type, and the variable of the storage buffer.
const POINTER: u32 = 7;
const BUFFER: u32 = 8;
/// The components of `LocalInvocationId`, in a workgroup of 4 by 1.
const X: u32 = 9;
const Y: u32 = 10;
/// The type of a function without parameters, and of what it returns.
const SIGNATURE: u32 = 12;
const VOID: u32 = 11;
/// An untyped pointer type for shared memory, and its null.
const SHARED_POINTER: u32 = 18;
const NULL: u32 = 19;
const NUMBERS: u32 = 30;

type Instruction<'a> = (Op, &'a [u32]);

/// Runs a module with these shared variables and this body on the words 0 to 15.
fn run(shared: &[(u32, bool)], body: &[Instruction]) -> Vec<u32> {
    let [vector, input, id, loaded, label] = [13, 14, 15, 16, 17];
    let (buffer, workgroup) = (StorageClass::StorageBuffer as u32, StorageClass::Workgroup as u32);
    let mut code = vec![rspirv::spirv::MAGIC_NUMBER, 0x1_0600, 0, 100, 0];
    let mut add =
        |op: Op, operands: &[u32]| code.extend([&[(operands.len() as u32 + 1) << 16 | op as u32], operands].concat());
    for capability in [Capability::Shader, Capability::UntypedPointersKHR, Capability::WorkgroupMemoryExplicitLayoutKHR]
    {
        add(Op::Capability, &[capability as u32]);
    }
    add(MemoryModel, &[0, 1]);
    add(EntryPoint, &[5, MAIN, u32::from_le_bytes(*b"main"), 0, id, BUFFER]);
    add(ExecutionMode, &[MAIN, 17, 4, 1, 1]);
    add(Decorate, &[id, Decoration::BuiltIn as u32, BuiltIn::LocalInvocationId as u32]);
    add(Decorate, &[WORDS, Decoration::ArrayStride as u32, 4]);
    add(Decorate, &[BLOCK, Decoration::Block as u32]);
    shared.iter().filter(|it| it.1).for_each(|it| add(Decorate, &[it.0, Decoration::Aliased as u32]));
    add(TypeVoid, &[VOID]);
    add(TypeFunction, &[SIGNATURE, VOID]);
    add(TypeBool, &[BOOL]);
    add(TypeInt, &[UINT, 32, 0]);
    add(TypeFloat, &[FLOAT, 32]);
    add(TypeVector, &[vector, UINT, 3]);
    (0..=16).for_each(|number| add(Constant, &[UINT, NUMBERS + number, number]));
    add(TypeArray, &[WORDS, UINT, NUMBERS + 16]);
    add(TypeStruct, &[BLOCK, WORDS]);
    add(TypePointer, &[input, StorageClass::Input as u32, vector]);
    add(TypeUntypedPointerKHR, &[POINTER, buffer]);
    add(TypeUntypedPointerKHR, &[SHARED_POINTER, workgroup]);
    add(ConstantNull, &[SHARED_POINTER, NULL]);
    add(Variable, &[input, id, StorageClass::Input as u32]);
    add(UntypedVariableKHR, &[POINTER, BUFFER, buffer, BLOCK]);
    shared.iter().for_each(|it| add(UntypedVariableKHR, &[SHARED_POINTER, it.0, workgroup, BLOCK]));
    add(Function, &[VOID, MAIN, 0, SIGNATURE]);
    add(Label, &[label]);
    add(Load, &[vector, loaded, id]);
    add(CompositeExtract, &[UINT, X, loaded, 0]);
    add(CompositeExtract, &[UINT, Y, loaded, 1]);
    body.iter().for_each(|&(op, operands)| add(op, operands));
    add(Return, &[]);
    add(FunctionEnd, &[]);

    let gpu = Gpu::with_newer(&[c"VK_KHR_shader_untyped_pointers"]);
    let words = gpu.buffer(&(0..16).collect::<Vec<u32>>());
    let set = gpu.set(&[words.storage()]);
    let pipeline = gpu.try_compute(set.layout, &code, ComputeOptions::default()).unwrap();
    gpu.run(|commands| commands.dispatch(&pipeline, &set, [1, 1, 1]));
    words.read()
}

#[test]
fn an_untyped_pointer_is_read_and_written_as_any_type() {
    let words = run(
        &[],
        &[
            (UntypedAccessChainKHR, &[POINTER, 50, WORDS, BUFFER, X]),
            (Load, &[UINT, 51, 50]),
            (ConvertUToF, &[FLOAT, 52, 51]),
            (Store, &[50, 52]),
            (UntypedAccessChainKHR, &[POINTER, 53, BLOCK, BUFFER, NUMBERS, NUMBERS + 4]),
            (AtomicIAdd, &[UINT, 54, 53, NUMBERS + 1, NUMBERS, NUMBERS + 10]),
        ],
    );
    assert_eq!(words[..6], [0, 1f32.to_bits(), 2f32.to_bits(), 3f32.to_bits(), 44, 5]);
}

#[test]
fn a_result_outlives_a_call_of_a_function_with_its_id_as_a_literal() {
    const ALIGNED: u32 = 2;
    let [result, callee] = [64, 70];
    let words = run(
        &[],
        &[
            (Branch, &[50]),
            (Label, &[50]),
            (IAdd, &[UINT, result, X, NUMBERS + 7]),
            (FunctionCall, &[VOID, 51, callee]),
            (Branch, &[52]),
            (Label, &[52]),
            (UntypedAccessChainKHR, &[POINTER, 53, WORDS, BUFFER, X]),
            (Store, &[53, result]),
            (Return, &[]),
            (FunctionEnd, &[]),
            (Function, &[VOID, callee, 0, SIGNATURE]),
            (Label, &[71]),
            (Load, &[UINT, 72, BUFFER, ALIGNED, 64]),
        ],
    );
    assert_eq!(words[..4], [7, 8, 9, 10]);
}

#[test]
fn a_null_pointer_differs_from_one_to_the_start_of_shared_memory() {
    let words = run(
        &[(50, false)],
        &[
            (ULessThan, &[BOOL, 51, X, NUMBERS + 2]),
            (Select, &[SHARED_POINTER, 52, 51, 50, NULL]),
            (PtrEqual, &[BOOL, 53, 52, NULL]),
            (PtrEqual, &[BOOL, 54, 52, 50]),
            (Select, &[UINT, 55, 54, NUMBERS + 7, NUMBERS + 8]),
            (Select, &[UINT, 56, 53, NUMBERS + 9, 55]),
            (UntypedAccessChainKHR, &[POINTER, 57, WORDS, BUFFER, X]),
            (Store, &[57, 56]),
        ],
    );
    assert_eq!(words[..4], [7, 7, 9, 9]);
}

#[test]
fn a_sized_copy_moves_as_many_bytes_as_each_invocation_asks() {
    let words = run(
        &[],
        &[
            (IMul, &[UINT, 50, X, NUMBERS + 4]),
            (IMul, &[UINT, 51, X, NUMBERS + 3]),
            (UntypedAccessChainKHR, &[POINTER, 52, WORDS, BUFFER, 50]),
            (UntypedAccessChainKHR, &[POINTER, 53, WORDS, BUFFER, NUMBERS + 1]),
            (CopyMemorySized, &[52, 53, 51]),
        ],
    );
    assert_eq!(words, [0, 1, 2, 3, 1, 5, 6, 7, 1, 2, 10, 11, 1, 2, 3, 15]);
}

#[test]
fn shared_blocks_lie_over_each_other_only_if_they_say_so() {
    for (aliased, expected) in [(false, 7), (true, 9)] {
        let body: [Instruction; 4] =
            [(Store, &[50, NUMBERS + 7]), (Store, &[51, NUMBERS + 9]), (Load, &[UINT, 52, 50]), (Store, &[BUFFER, 52])];
        assert_eq!(run(&[(50, aliased), (51, aliased)], &body)[0], expected);
    }
}

#[test]
fn a_result_that_is_used_where_its_block_never_ran_is_zero() {
    let words = run(
        &[],
        &[
            (INotEqual, &[BOOL, 50, Y, NUMBERS]),
            (SelectionMerge, &[52, 0]),
            (BranchConditional, &[50, 51, 52]),
            (Label, &[51]),
            (IAdd, &[UINT, 53, X, NUMBERS + 8]),
            (Branch, &[52]),
            (Label, &[52]),
            (UntypedAccessChainKHR, &[POINTER, 54, WORDS, BUFFER, X]),
            (Store, &[54, 53]),
        ],
    );
    assert_eq!(words[..5], [0, 0, 0, 0, 4]);
}
