//! Cooperative matrices.

use crate::harness::*;
use crate::small_floats;
use bytemuck::Pod;
use half::f16;

/// `2 * (a * b + 3)`, where `a` lies by rows and `b` by columns, both 20 elements apart. Each subgroup has its own.
fn product<T: Pod, U: Pod>(gpu: &Gpu, [factor, sum]: [&str; 2], subgroup_size: u32, [a, b]: [&[T]; 2]) -> Vec<U> {
    let shader = format!(
        "layout(local_size_x = {subgroup_size} * 2) in;
        layout(binding = 0) buffer A {{ {factor} a[]; }};
        layout(binding = 1) buffer B {{ {factor} b[]; }};
        layout(binding = 2) buffer C {{ {sum} c[]; }};
        void main() {{
            coopmat<{factor}, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> left;
            coopmat<{factor}, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> right;
            coopMatLoad(left, a, 320 * gl_SubgroupID, 20, gl_CooperativeMatrixLayoutRowMajor);
            coopMatLoad(right, b, 320 * gl_SubgroupID, 20, gl_CooperativeMatrixLayoutColumnMajor);
            #define Sum coopmat<{sum}, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>
            Sum total = Sum(1);
            for (int k = 0; k < total.length(); k++) total[k] += {sum}(2);
            total = coopMatMulAdd(left, right, total) * {sum}(2);
            coopMatStore(total, c, 256 * gl_SubgroupID, 16, gl_CooperativeMatrixLayoutRowMajor);
        }}"
    );
    let result = gpu.buffer(&[U::zeroed(); 512]);
    let set = gpu.set(&[gpu.buffer(a).storage(), gpu.buffer(b).storage(), result.storage()]);
    let options = ComputeOptions { subgroup_size: Some(subgroup_size), ..Default::default() };
    let pipeline = gpu.try_compute(set.layout, &spirv(COMPUTE, &shader), options).unwrap();
    gpu.run(|commands| commands.dispatch(&pipeline, &set, [1; 3]));
    result.read()
}

#[test]
fn products_of_halves_and_of_signed_bytes_are_right_at_every_subgroup_size() {
    let gpu = Gpu::new();
    let [a, b] = [1, 2].map(|seed| Random(seed).words(640).into_iter().map(|word| word as i8).collect::<Vec<_>>());
    let dot = |row: usize, column: usize| {
        (0..16).map(|k| i32::from(a[20 * row + k]) * i32::from(b[20 * column + k])).sum::<i32>()
    };
    let expected: Vec<i32> = (0..512).map(|i| 2 * (dot(i / 16, i / 256 * 16 + i % 16) + 3)).collect();
    let halves = [&a, &b].map(|bytes| bytes.iter().map(|&byte| f16::from(byte).to_bits()).collect::<Vec<_>>());
    for size in [4, 8, 16, 32, 64] {
        assert_eq!(product::<_, i32>(&gpu, ["int8_t", "int"], size, [&a, &b]), expected, "subgroups of {size}");
        let floats: Vec<f32> = product(&gpu, ["float16_t", "float"], size, [&halves[0], &halves[1]]);
        assert!(floats.iter().zip(&expected).all(|(&actual, &whole)| actual == whole as f32), "subgroups of {size}");
    }
}

/// Runs `body` in whole subgroups, each with the same 4,096 inputs. Returns what the last has stored with `STORE`.
fn run_matrices(gpu: &Gpu, subgroup_size: u32, functions: &str, body: &str, inputs: &[f32]) -> Vec<f32> {
    const ROOM: usize = 4096;
    let shader = format!(
        "layout(local_size_x = {subgroup_size} * 2) in;
        layout(binding = 0) buffer In {{ float inputs[]; }};
        layout(binding = 1) buffer Out {{ float outputs[]; }};
        #define Matrix(type, rows, columns, use) coopmat<type, gl_ScopeSubgroup, rows, columns, gl_MatrixUse##use>
        #define OWN ({ROOM} * gl_SubgroupID)
        #define LOAD(matrix, columns) coopMatLoad(matrix, inputs, 0, columns, gl_CooperativeMatrixLayoutRowMajor)
        #define STORE(matrix, columns) coopMatStore(matrix, outputs, OWN, columns, gl_CooperativeMatrixLayoutRowMajor)
        {functions}
        void main() {{ {body} }}"
    );
    let outputs = gpu.buffer(&[0f32; 2 * ROOM]);
    let set = gpu.set(&[gpu.buffer(inputs).storage(), outputs.storage()]);
    let options = ComputeOptions { subgroup_size: Some(subgroup_size), ..Default::default() };
    let pipeline = gpu.try_compute(set.layout, &spirv(COMPUTE, &shader), options).unwrap();
    gpu.run(|commands| commands.dispatch(&pipeline, &set, [1; 3]));
    outputs.read()[ROOM..].to_vec()
}

/// Whole numbers that every format holds exactly.
fn small_numbers() -> Vec<f32> {
    Random(9).words(4096).into_iter().map(|word| (word % 9) as f32 - 4.0).collect()
}

#[track_caller]
fn expect_matrix(actual: &[f32], [rows, columns]: [usize; 2], element: impl Fn(usize, usize) -> f32) {
    let expected: Vec<f32> = (0..rows * columns).map(|at| element(at / columns, at % columns)).collect();
    assert_eq!(actual[..rows * columns], expected);
}

#[test]
fn products_of_small_floats_are_right_for_any_multiples_of_the_sides() {
    let gpu = small_floats::gpu();
    let x = small_numbers();
    for (factor, [m, n, k], subgroup_size) in [
        ("bfloat16_t", [16, 48, 16], 32),
        ("floate4m3_t", [48, 48, 32], 32),
        ("floate5m2_t", [32, 64, 48], 64),
        ("float16_t", [32, 16, 48], 8),
    ] {
        let body = format!(
            "Matrix(float, {m}, {k}, A) a;
            Matrix(float, {k}, {n}, B) b;
            Matrix(float, {m}, {n}, Accumulator) c;
            LOAD(a, {k}); LOAD(b, {n}); LOAD(c, {n});
            STORE(coopMatMulAdd(Matrix({factor}, {m}, {k}, A)(a), Matrix({factor}, {k}, {n}, B)(b), c), {n});"
        );
        expect_matrix(&run_matrices(&gpu, subgroup_size, "", &body, &x), [m, n], |row, column| {
            (0..k).map(|inner| x[row * k + inner] * x[inner * n + column]).sum::<f32>() + x[row * n + column]
        });
    }
}

#[test]
fn a_matrix_is_loaded_with_any_stride_and_is_zero_past_the_end_of_its_buffer() {
    let gpu = Gpu::new();
    // The last element lies far inside, at the very end, and past it. Bounds are tested for 16 bytes at a time.
    for (start, stride) in [(2, 24), (4096 - 15 * 24 - 16, 24), (4096 - 15 * 24 - 12, 24), (2, 1 << 22)] {
        let mut inputs = small_numbers();
        inputs[..2].copy_from_slice(&[start as f32, stride as f32]);
        let element = |line: usize, place: usize| inputs.get(start + line * stride + place).copied().unwrap_or(0.0);
        for (size, layout) in [(16, "Row"), (32, "Row"), (64, "Row"), (16, "Column"), (32, "Column"), (64, "Column")] {
            let body = format!(
                "Matrix(float, 16, 16, Accumulator) matrix;
                coopMatLoad(matrix, inputs, uint(inputs[0]), uint(inputs[1]), gl_CooperativeMatrixLayout{layout}Major);
                STORE(matrix, 16);"
            );
            let expected = |row, column| if layout == "Row" { element(row, column) } else { element(column, row) };
            expect_matrix(&run_matrices(&gpu, size, "", &body, &inputs), [16, 16], expected);
        }
    }
}

#[test]
fn matrices_reduce_by_rows_columns_and_blocks() {
    let gpu = small_floats::gpu();
    let x = small_numbers();
    let add = "float add(const in float a, const in float b) { return a + b; }";
    for (mode, result, block) in [
        ("Row", [32, 16], [1, 32]),
        ("Column", [16, 32], [32, 1]),
        ("RowAndColumn", [16, 48], [32, 32]),
        ("2x2", [16, 16], [2, 2]),
    ] {
        let [rows, columns] = result;
        let body = format!(
            "Matrix(float, 32, 32, Accumulator) source;
            Matrix(float, {rows}, {columns}, Accumulator) result;
            LOAD(source, 32);
            coopMatReduceNV(result, source, gl_CooperativeMatrixReduce{mode}NV, add);
            STORE(result, {columns});"
        );
        for subgroup_size in [8, 64] {
            expect_matrix(&run_matrices(&gpu, subgroup_size, add, &body, &x), result, |row, column| {
                let first = row * block[0] % 32 * 32 + column * block[1] % 32;
                (0..block[0] * block[1]).map(|at| x[first + at / block[1] * 32 + at % block[1]]).sum()
            });
        }
    }
}

#[test]
fn a_long_sum_of_halves_loses_no_small_element() {
    let add = "float16_t add(const in float16_t a, const in float16_t b) { return a + b; }";
    let body = "
        Matrix(float, 16, 32, Accumulator) source;
        Matrix(float16_t, 16, 16, Accumulator) sums;
        LOAD(source, 32);
        coopMatReduceNV(sums, Matrix(float16_t, 16, 32, Accumulator)(source), gl_CooperativeMatrixReduceRowNV, add);
        STORE(Matrix(float, 16, 16, Accumulator)(sums), 16);";
    // Halves from 2048 on are 2 apart, so the ones count only if they meet each other first.
    let inputs: Vec<f32> = (0..4096).map(|at| if at % 32 < 2 { 1024.0 } else { 1.0 }).collect();
    expect_matrix(&run_matrices(&small_floats::gpu(), 32, add, body, &inputs), [16, 16], |_, _| 2078.0);
}

#[test]
fn a_function_maps_elements_and_a_transposed_accumulator_is_a_factor() {
    let x = small_numbers();
    let function = "
        float masked(const in uint row, const in uint column, const in float own, const in float other, const in float k) {
            if (column > row) return 0;
            return own * k + other;
        }";
    let body = "
        Matrix(float, 16, 32, Accumulator) source, mapped;
        Matrix(float16_t, 32, 16, B) transposed;
        LOAD(source, 32);
        coopMatPerElementNV(mapped, source, masked, -source, 3.0);
        coopMatTransposeNV(transposed, mapped);
        STORE(coopMatMulAdd(Matrix(float16_t, 16, 32, A)(source), transposed, Matrix(float, 16, 16, Accumulator)(0)), 16);";
    expect_matrix(&run_matrices(&small_floats::gpu(), 32, function, body, &x), [16, 16], |row, column| {
        (0..=column).map(|inner| x[row * 32 + inner] * 2.0 * x[column * 32 + inner]).sum()
    });
}

#[test]
fn tensor_loads_clamp_at_the_edges_and_stores_drop_what_lies_outside() {
    let gpu = small_floats::gpu();
    let x = small_numbers();
    type Clamp = fn(i32, i32) -> Option<i32>;
    let modes: [(&str, Clamp); 4] = [
        ("Constant", |at, length| (0..length).contains(&at).then_some(at)),
        ("ClampToEdge", |at, length| Some(at.clamp(0, length - 1))),
        ("Repeat", |at, length| Some(at.rem_euclid(length))),
        ("MirrorRepeat", |at, length| Some(length - 1 - (at.rem_euclid(2 * length - 2) - length + 1).abs())),
    ];
    for (mode, clamp) in modes {
        let body = format!(
            "tensorLayoutNV<2, gl_CooperativeMatrixClampMode{mode}NV> from, to;
            from = to = createTensorLayoutNV(2, gl_CooperativeMatrixClampMode{mode}NV);
            from = setTensorLayoutClampValueNV(setTensorLayoutDimensionNV(from, 5, 7), floatBitsToUint(9));
            Matrix(float, 16, 16, A) matrix;
            coopMatLoadTensorNV(matrix, inputs, 0, sliceTensorLayoutNV(from, -6, 16, -3, 16));
            coopMatStoreTensorNV(matrix, outputs, OWN, sliceTensorLayoutNV(setTensorLayoutDimensionNV(to, 15, 12), 0, 16, 0, 16));"
        );
        expect_matrix(&run_matrices(&gpu, 32, "", &body, &x), [16, 12], |row, column| {
            match (clamp(row as i32 - 6, 5), clamp(column as i32 - 3, 7)) {
                _ if row == 15 => 0.0,
                (Some(row), Some(column)) => x[(7 * row + column) as usize],
                _ => 9.0,
            }
        });
    }
}

#[test]
fn a_tensor_view_transposes_and_clips_and_a_function_decodes_blocks() {
    let x = small_numbers();
    let decode = "
        layout(buffer_reference, buffer_reference_align = 4) buffer Block { float scale; float bias; };
        float decode(const in Block block, const in uint blockAt[2], const in uint at[2]) {
            return block.scale * at[1] + block.bias + 100 * blockAt[1];
        }";
    let body = "
        tensorLayoutNV<2> tensor = setTensorLayoutBlockSizeNV(createTensorLayoutNV(2), 1, 4);
        tensor = setTensorLayoutDimensionNV(tensor, 16, 16);
        tensorViewNV<2, false, 1, 0> view = setTensorViewClipNV(createTensorViewNV(2, false, 1, 0), 0, 10, 0, 16);
        Matrix(float, 16, 16, A) matrix = Matrix(float, 16, 16, A)(7);
        coopMatLoadTensorNV(matrix, inputs, 0, tensor, view, decode);
        STORE(matrix, 16);";
    for subgroup_size in [4, 32] {
        expect_matrix(&run_matrices(&small_floats::gpu(), subgroup_size, decode, body, &x), [16, 16], |row, column| {
            let block = &x[2 * (4 * column + row / 4)..];
            if row < 10 { block[0] * (row % 4) as f32 + block[1] + 100.0 * (row / 4) as f32 } else { 7.0 }
        });
    }
}
