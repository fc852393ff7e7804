//! Cooperative matrices.

use crate::harness::*;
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
