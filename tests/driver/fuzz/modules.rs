//! Damaged SPIR-V, through pipeline creation and, if it is accepted, through machine code and a run.

use super::*;
use ash::prelude::VkResult;

const RESOURCES: &str = "
    struct Item { mat3x2 turn; vec3 position; uint16_t tags[2]; double mass; };
    layout(binding = 0, row_major) buffer Data { uint counter; int64_t total; Item item; vec4 data[]; };
    layout(binding = 1) uniform sampler2D textures[2];
    layout(binding = 2, r32ui) uniform uimage2D canvas;
    layout(push_constant) uniform Push { vec4 pushed[4]; };";

const KERNELS: [&str; 10] = [
    "coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum, reduced;
    coopmat<bfloat16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> turned;
    tensorLayoutNV<2, gl_CooperativeMatrixClampModeRepeatNV> tensor;
    tensor = setTensorLayoutDimensionNV(createTensorLayoutNV(2, gl_CooperativeMatrixClampModeRepeatNV), counter, 9);
    coopMatLoadTensorNV(sum, tile, 0, sliceTensorLayoutNV(tensor, 1, 16, 2, 16), createTensorViewNV(2, false, 1, 0));
    coopMatReduceNV(reduced, sum, gl_CooperativeMatrixReduceRowNV, larger);
    coopMatPerElementNV(sum, reduced, shifted);
    coopMatTransposeNV(turned, sum);
    coopMatStoreTensorNV(turned, data, 0, tensor);",
    "fe4m3vec2 small = fe4m3vec2(x.xy);
    floate5m2_t saturated;
    saturatedConvertEXT(saturated, x.z);
    data[i] = vec4(vec2(small), float(saturated), float(dot(bf16vec4(x), bf16vec4(ivec4(i)))));",
    "vec4 sum = vec4(0);
    for (uint k = 0; k < i % 4; k++) { if (x.y > 0.5) sum += sin(x) * mat4(x.z); else break; }
    tile[i] = sum.x;
    barrier();
    switch (i) { case 1: sum = sum.wzyx; case 2: break; case 7: return; default: sum += tile[63 - i]; }
    data[i] = sum;",
    "float own[40];
    for (int k = 0; k < SIZE; k++) { if (k == i) continue; own[k] = search(x, k); }
    Item copy = item;
    copy.turn[i % 3][i & 1] = own[i % 40] + pushed[i & 3].x;
    copy.mass *= i > 3 && x.x < 2 ? 2.0 : float[](1, 2, 3, 4, 5, 6, 7, 8)[i & 7];
    item = copy;",
    "vec4 texel = textureLod(textures[nonuniformEXT(i & 1)], x.xy, x.z) + textureGather(textures[0], x.zw, 1);
    texel += texelFetchOffset(textures[1], ivec2(i), 0, ivec2(1)) + textureGrad(textures[0], x.xy, x.zw, x.yx);
    imageStore(canvas, ivec2(i, 0), uvec4(texel) + imageLoad(canvas, imageSize(canvas) - 1));
    data[i].x = imageAtomicAdd(canvas, ivec2(1), 1) + textureSize(textures[0], 0).x + data.length();",
    "uvec4 vote = subgroupBallot(x.x > i);
    x = subgroupInclusiveAdd(x) + subgroupShuffleXor(x, 3) + subgroupClusteredMax(x, 4) + subgroupQuadBroadcast(x, 1);
    if (subgroupElect()) atomicAdd(total, int64_t(subgroupBallotBitCount(vote)) << 33);
    data[i] = x + atomicCompSwap(counter, i, subgroupBroadcastFirst(i)) + atomicAdd(tile[0], 1.0);",
    "f16vec2 halves = f16vec2(x.xy) * unpackFloat2x16(i);
    int64_t wide = total / (int64_t(i) - 3) + findMSB(i) + bitfieldExtract(int(i), 1, 3);
    int exponent;
    uint carry;
    mat3 turn = inverse(outerProduct(x.xyz, cross(x.zyx, item.position)));
    x.xyz = refract(normalize(turn * x.xyz), vec3(halves, frexp(x.w, exponent)), float(sqrt(item.mass)));
    data[i] = smoothstep(x, pow(x, x), vec4(wide % 7, uaddCarry(i, packUnorm4x8(x), carry), exponent, int8_t(carry)));",
    "do { x[i & 3] += 1; if (x.y > 3) break; } while (x.x < 4 && x.z < 4 && x.w < 4);
    if (i == 0) debugPrintfEXT(\"%v4f %5.2e %lx\", x, x.x, total);
    tile[i] = x.y;",
    "coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> left;
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> right;
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum;
    coopMatLoad(left, data, gl_SubgroupID, 4, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(right, tile, 0, 2, gl_CooperativeMatrixLayoutColumnMajor);
    sum[i % sum.length()] = x.x;
    coopMatStore(coopMatMulAdd(left, right, sum * x.y), data, 8, counter, gl_CooperativeMatrixLayoutRowMajor);",
    "uvec4 texel;
    int code = sparseTextureLodARB(textures[1], x.xy, 0, x) | sparseImageLoadARB(canvas, ivec2(i), texel);
    code |= sparseTextureGatherOffsetsARB(textures[0], x.zw, ivec2[](ivec2(1), ivec2(2), ivec2(3), ivec2(4)), x);
    data[atomicAdd(counter, i)] = sparseTexelsResidentARB(code) ? x : vec4(texel);",
];

const VERTEX_SHADER: &str = "
    layout(location = 0) out vec4 colors[2];
    layout(location = 2) flat out ivec2 numbers;
    layout(location = 3) out Block { vec2 at; noperspective float height; };
    out float gl_ClipDistance[1];
    void main() {
        at = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
        colors[gl_VertexIndex & 1] = vec4(height = at.y);
        numbers = ivec2(gl_InstanceIndex, 1);
        gl_ClipDistance[0] = 0.9 - at.x;
        gl_Position = vec4(at - 0.5, 0.5, 1);
    }";

const FRAGMENT_SHADER: &str = "
    layout(location = 0) in vec4 colors[2];
    layout(location = 2) flat in ivec2 numbers;
    layout(location = 3) in Block { vec2 at; noperspective float height; };
    layout(location = 0) out vec4 color;
    void main() {
        color = texture(textures[0], at) + fwidth(colors[numbers.y]) + interpolateAtOffset(colors[0], at);
        if (height > 0.7) discard;
        if (gl_FrontFacing) color += textureProj(textures[1], gl_FragCoord.xyw, 1);
        gl_FragDepth = height;
        gl_SampleMask[0] = numbers.y;
    }";

const PAYLOAD: &str = "struct Payload { uint count; vec4 places[8]; }; taskPayloadSharedEXT Payload payload;";

const TASK_SHADER: &str = "
    layout(local_size_x = 24) in;
    shared uint seen;
    void main() {
        uint i = gl_LocalInvocationIndex;
        if (i == 0) seen = payload.count = 0;
        barrier();
        if (i % 3 == 0) payload.places[atomicAdd(payload.count, 1)] = vec4(atomicAdd(seen, 1), i, 0, 9) / 9;
        barrier();
        EmitMeshTasksEXT(2, gl_DrawID + 1, 1);
    }";

const MESH_SHADER: &str = "
    layout(local_size_x = 20) in;
    layout(triangles, max_vertices = 20, max_primitives = 9) out;
    layout(location = 0) out vec4 colors[][2];
    layout(location = 2) perprimitiveEXT flat out ivec2 numbers[];
    layout(location = 3) out Block { vec2 at; noperspective float height; } blocks[];
    void main() {
        uint i = gl_LocalInvocationIndex;
        SetMeshOutputsEXT(20, payload.count);
        gl_MeshVerticesEXT[i].gl_Position = payload.places[i % 8];
        gl_MeshVerticesEXT[i].gl_ClipDistance[0] = i - 3.0;
        blocks[i].height = i;
        colors[i][i & 1] = vec4(i);
        blocks[i].at = vec2(gl_WorkGroupID);
        if (i >= payload.count) return;
        gl_PrimitiveTriangleIndicesEXT[i] = uvec3(i, 19 - i, 9);
        numbers[i] = ivec2(i, 0);
        gl_MeshPrimitivesEXT[i].gl_Layer = int(i / 8);
        gl_MeshPrimitivesEXT[i].gl_ViewportIndex = int(i / 8);
        gl_MeshPrimitivesEXT[i].gl_CullPrimitiveEXT = i == 2;
    }";

/// The vertex, fragment, task and mesh shaders, and then the compute shaders.
fn corpus() -> Vec<Vec<u32>> {
    let kernel = |body| {
        format!(
            "{RESOURCES}
            layout(local_size_x = 64) in;
            layout(constant_id = 0) const int HALF = 20;
            const int SIZE = HALF * 2;
            shared float tile[64];
            float search(inout vec4 x, int k) {{ for (int j = 0; j < 3; j++) if (x[j] > k) return x[j]++; return 0; }}
            float larger(const in float a, const in float b) {{ return max(a, b); }}
            float shifted(const in uint row, const in uint column, const in float a) {{ return a + row - column; }}
            void main() {{ uint i = gl_LocalInvocationIndex; vec4 x = data[i]; {body} }}"
        )
    };
    let mut corpus = vec![spirv(VERTEX, VERTEX_SHADER), spirv(FRAGMENT, &format!("{RESOURCES}{FRAGMENT_SHADER}"))];
    for (stage, source) in [(TASK, TASK_SHADER), (MESH, MESH_SHADER)] {
        corpus.push(spirv(stage, &with_mesh_extension(&format!("{PAYLOAD}{source}"))));
    }
    corpus.extend(KERNELS.map(|body| spirv(COMPUTE, &kernel(body))));
    corpus.push(spirv_with_lines(COMPUTE, &kernel("data[i + 70] = vec4(tile[i]);"), Lines::NonSemantic));
    corpus
}

/// Runs `code` in the place of one of the corpus.
fn try_to_run(gpu: &Gpu, corpus: &[Vec<u32>], place: usize, code: &[u32]) -> VkResult<()> {
    let texture = gpu.texture(image_2d(RGBA8, 2, 2), &[WHITE; 4]).sampled(gpu.sampler(linear()));
    let canvas = gpu.image(image_2d(vk::Format::R32_UINT, 64, 2)).storage();
    let set = gpu.set(&[gpu.buffer(&[1f32; 512]).storage(), vec![texture; 2].into_iter().collect(), canvas]);
    let pipeline = match place {
        0 => gpu.try_graphics(set.layout, code, &corpus[1]),
        1 => gpu.try_graphics(set.layout, &corpus[0], code),
        2 => gpu.try_stages(set.layout, &[(TASK, code), (MESH, &corpus[3]), (FRAGMENT, &corpus[1])]),
        3 => gpu.try_stages(set.layout, &[(TASK, &corpus[2]), (MESH, code), (FRAGMENT, &corpus[1])]),
        _ => gpu.try_compute(set.layout, code, ComputeOptions::default()),
    }?;
    let target = gpu.target();
    gpu.wait(gpu.submit(gpu.record(|commands| {
        if place > 3 {
            return commands.dispatch(&pipeline, &set, [1, 1, 1]);
        }
        commands.bind(&pipeline);
        commands.bind_set(&pipeline, &set);
        commands.render(&target, |commands| match place {
            0 | 1 => vulkan!(gpu.cmd_draw(commands.handle, 3, 1, 0, 0)),
            _ => commands.draw_mesh_tasks([2, 1, 1]),
        });
    })))
}

#[test]
fn damaged_modules_are_refused_or_compiled_and_run() {
    let process = child(|batch| {
        let (mut gpu, corpus) = (Gpu::unvalidated(), corpus());
        let outcomes = cases(batch).map(|mut random| {
            let place = random.below(corpus.len());
            let code = damage::module(&mut random, &corpus[place]);
            let result = gpu.scope(|| try_to_run(&gpu, &corpus, place, &code));
            match result {
                Ok(()) | Err(vk::Result::ERROR_UNKNOWN) => {}
                // Damage can make a loop endless.
                Err(vk::Result::ERROR_DEVICE_LOST) => gpu = Gpu::unvalidated(),
                Err(error) => panic!("{error:?}"),
            }
            u8::from(result == Err(vk::Result::ERROR_UNKNOWN))
        });
        outcomes.collect()
    });
    let (process, mut failures) = (capped(process).env("VKILN_TIMEOUT", "1"), Vec::new());
    for batch in batches(200) {
        // The setting follows from the cases' numbers, so that a case can be repeated alone.
        let settings = [
            ("VKILN_TIER", "auto"),
            ("VKILN_CHECK", "all,non-finite"),
            ("VKILN_COVERAGE", if cfg!(windows) { "NUL" } else { "/dev/null" }),
            ("VKILN_TIER", "cranelift"),
        ];
        let (name, value) = settings[(parse(&batch).start / BATCH) as usize % settings.len()];
        let outcome = process.env(name, value).run(&batch);
        let refused = outcome.output.iter().filter(|&&was_refused| was_refused == 1).count();
        println!("cases {batch} with {name}={value}: {refused} refused, panics: {:?}", panics(&outcome));
        assert_eq!(outcome.stderr.matches("vkiln: cannot use a shader").count(), refused);
        assert!(outcome.output.len() < 100 || refused < outcome.output.len() * 9 / 10, "too few reach the compiler");
        failures.extend(panics(&outcome));
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
