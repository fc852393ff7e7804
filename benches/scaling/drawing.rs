//! Loads that draw. Most draw *dots*: triangles that each add one to a pixel that follows from their number.

use crate::Load;
use crate::cost::{Cost, measure, measure_commands};
use crate::harness::*;
use std::ptr::null;

pub const LOADS: &[Load] = &[
    Load { name: "triangles", usual: 200_000, run: triangles },
    Load { name: "instances", usual: 100_000, run: instances },
    Load { name: "draws", usual: 20_000, run: draws },
    Load { name: "indirect-draws", usual: 200_000, run: indirect_draws },
    Load { name: "pixels", usual: 512, run: pixels },
    Load { name: "clears", usual: 20_000, run: clears },
    Load { name: "passes", usual: 1000, run: passes },
    Load { name: "occlusion-queries", usual: 5000, run: occlusion_queries },
    Load { name: "statistics-queries", usual: 5000, run: statistics_queries },
    Load { name: "timestamps", usual: 5000, run: timestamps },
    Load { name: "graphics-pipelines", usual: 200, run: pipelines },
    Load { name: "patches", usual: 40, run: patches },
    Load { name: "geometry-invocations", usual: 100_000, run: geometry_invocations },
    Load { name: "feedback-vertices", usual: 100_000, run: |size| feedback(size, 1) },
    Load { name: "feedback-draws", usual: 2000, run: |size| feedback(1, size) },
];

const SIDE: u32 = 512;
/// Any odd step visits all the pixels. This one changes the tile at most dots.
const STEP: u32 = 7919;

const DOT_VERTEX: &str = "
    layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out uint number;
    void main() {
        number = gl_VertexIndex / 3 + gl_InstanceIndex;
        gl_Position = dot_corner(number, gl_VertexIndex % 3);
    }";
const ONE: &str = "layout(location = 0) out vec4 result; void main() { result = vec4(1); }";

fn with_dots(source: &str) -> String {
    format!(
        "vec4 dot_corner(uint number, uint corner) {{
            uint pixel = number * {STEP};
            vec2 at = uvec2(pixel, pixel / {SIDE}) % {SIDE} + 1.5 * vec2(corner & 1, corner >> 1);
            return vec4(at * 2 / {SIDE} - 1, 0, 1);
        }}
        {source}"
    )
}

fn pixel_of(dot: u32) -> u32 {
    dot.wrapping_mul(STEP) % (SIDE * SIDE)
}

struct Canvas {
    gpu: Gpu,
    target: Target,
}

impl Canvas {
    fn new() -> Canvas {
        let gpu = Gpu::unvalidated();
        let target = Target::of(gpu.image(image_2d(vk::Format::R32_SFLOAT, SIDE, SIDE)));
        Canvas { gpu, target }
    }

    /// Draws dots, with the further stages that `stages` has.
    fn pipeline(&self, stages: Graphics) -> Pipeline {
        let vertex = &with_dots(DOT_VERTEX);
        let state =
            Graphics { vertex, fragment: ONE, vertex_input: Default::default(), blend: &[additive()], ..stages };
        self.gpu.graphics(&self.target, state)
    }

    /// The cost of a pass that starts with the usual pipeline bound.
    fn measure(&self, size: u32, body: impl Fn(vk::CommandBuffer, u32)) -> Cost {
        self.measure_with(self.pipeline(Graphics::default()), size, body)
    }

    fn measure_with(&self, pipeline: Pipeline, size: u32, body: impl Fn(vk::CommandBuffer, u32)) -> Cost {
        measure_commands(&self.gpu, size, |commands, size| {
            commands.bind(&pipeline);
            commands.render(&self.target, |commands| body(commands.handle, size));
        })
    }

    fn draw_dot(&self, commands: vk::CommandBuffer, number: u32) {
        vulkan!(self.gpu.cmd_draw(commands, 3, 1, 3 * number, 0));
    }

    fn expect_dots(&self, dots: impl Iterator<Item = u32>) {
        let mut counts = vec![0f32; (SIDE * SIDE) as usize];
        for dot in dots {
            counts[pixel_of(dot) as usize] += 1.0;
        }
        self.gpu.read(&self.target.colors[0]).expect(|x, y| counts[(y * SIDE + x) as usize]);
    }
}

fn triangles(size: u32) -> Cost {
    let canvas = Canvas::new();
    let cost = canvas.measure(size, |commands, size| vulkan!(canvas.gpu.cmd_draw(commands, 3 * size, 1, 0, 0)));
    canvas.expect_dots(0..size);
    cost
}

fn instances(size: u32) -> Cost {
    let canvas = Canvas::new();
    let cost = canvas.measure(size, |commands, size| vulkan!(canvas.gpu.cmd_draw(commands, 3, size, 0, 0)));
    canvas.expect_dots(0..size);
    cost
}

/// Each has push constants of its own.
fn draws(size: u32) -> Cost {
    let canvas = Canvas::new();
    let pipeline = canvas.pipeline(Graphics::default());
    let cost = canvas.measure_with(pipeline, size, |handle, size| {
        for number in 0..size {
            Commands { gpu: &canvas.gpu, handle }.push(&pipeline, &[number]);
            canvas.draw_dot(handle, number);
        }
    });
    canvas.expect_dots(0..size);
    cost
}

/// Nine in ten have no instance, and their count is in a buffer.
fn indirect_draws(size: u32) -> Cost {
    let canvas = Canvas::new();
    let gpu = &canvas.gpu;
    let arguments: Vec<[u32; 4]> = (0..size).map(|number| [3, u32::from(number % 10 == 0), 3 * number, 0]).collect();
    let arguments = gpu.buffer(&arguments).handle;
    let count = gpu.buffer(&[size]).handle;
    let cost = canvas.measure(size, |commands, most| {
        vulkan!(gpu.cmd_draw_indirect_count(commands, arguments, 0, count, 0, most, 16))
    });
    canvas.expect_dots((0..size).step_by(10));
    cost
}

/// Eight blended layers over `size` rows of 1,024 pixels.
fn pixels(size: u32) -> Cost {
    let gpu = Gpu::unvalidated();
    let target = |rows| Target::of(gpu.image(image_2d(RGBA8, 1024, rows)));
    let small = target(64);
    let pipeline = gpu.graphics(&small, Graphics { blend: &[additive()], ..Default::default() });
    let draw =
        |target: &Target| target.render(&gpu, |commands| commands.draw(&pipeline, &everywhere([1, 2, 3, 4]).repeat(8)));
    draw(&small);
    let large = target(size);
    let cost = measure(|| draw(&large));
    gpu.read(&large.colors[0]).expect(|_, _| [8u8, 16, 24, 32]);
    cost
}

/// Each sets a dot's pixel to the dot's number.
fn clears(size: u32) -> Cost {
    let canvas = Canvas::new();
    let cost = canvas.measure(size, |commands, size| {
        for number in 0..size {
            let value = vk::ClearValue { color: vk::ClearColorValue { float32: [number as f32; 4] } };
            let clear = vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::COLOR).clear_value(value);
            let offset = vk::Offset2D { x: (pixel_of(number) % SIDE) as i32, y: (pixel_of(number) / SIDE) as i32 };
            let rect = vk::Rect2D { offset, extent: vk::Extent2D { width: 1, height: 1 } };
            vulkan!(canvas.gpu.cmd_clear_attachments(
                commands,
                &[clear],
                &[vk::ClearRect::default().rect(rect).layer_count(1)]
            ));
        }
    });
    let mut last = vec![0f32; (SIDE * SIDE) as usize];
    for number in 0..size {
        last[pixel_of(number) as usize] = number as f32;
    }
    canvas.gpu.read(&canvas.target.colors[0]).expect(|x, y| last[(y * SIDE + x) as usize]);
    cost
}

/// Each but the first loads the target, and each draws one dot.
fn passes(size: u32) -> Cost {
    let canvas = Canvas::new();
    let pipeline = canvas.pipeline(Graphics::default());
    let cost = measure_commands(&canvas.gpu, size, |commands, size| {
        commands.bind(&pipeline);
        for number in 0..size {
            let target = Target { load: number != 0, ..canvas.target.clone() };
            commands.render(&target, |commands| canvas.draw_dot(commands.handle, number));
        }
    });
    canvas.expect_dots(0..size);
    cost
}

/// Runs `record` for each query of a new pool, in one pass, and gives the results too.
fn queries(
    size: u32,
    info: vk::QueryPoolCreateInfo,
    record: impl Fn(&Canvas, vk::CommandBuffer, vk::QueryPool, u32),
) -> (Cost, Vec<u64>) {
    let canvas = Canvas::new();
    let gpu = &canvas.gpu;
    let pool = gpu.own(vulkan!(gpu.create_query_pool(&info.query_count(size), None)), ash::Device::destroy_query_pool);
    let cost = canvas.measure(size, |commands, size| {
        vulkan!(gpu.reset_query_pool(pool, 0, size));
        for query in 0..size {
            record(&canvas, commands, pool, query);
        }
    });
    canvas.expect_dots(0..size);
    let mut results = vec![0u64; size as usize];
    vulkan!(gpu.get_query_pool_results(pool, 0, &mut results, vk::QueryResultFlags::TYPE_64)).unwrap();
    (cost, results)
}

/// For queries in which a dot counts as one.
fn counting_queries(size: u32, info: vk::QueryPoolCreateInfo, flags: vk::QueryControlFlags) -> Cost {
    let (cost, counts) = queries(size, info, |canvas, commands, pool, query| {
        vulkan!(canvas.gpu.cmd_begin_query(commands, pool, query, flags));
        canvas.draw_dot(commands, query);
        vulkan!(canvas.gpu.cmd_end_query(commands, pool, query));
    });
    assert!(counts.iter().all(|&count| count == 1));
    cost
}

fn occlusion_queries(size: u32) -> Cost {
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::OCCLUSION);
    counting_queries(size, info, vk::QueryControlFlags::PRECISE)
}

fn statistics_queries(size: u32) -> Cost {
    let info = vk::QueryPoolCreateInfo::default()
        .query_type(vk::QueryType::PIPELINE_STATISTICS)
        .pipeline_statistics(vk::QueryPipelineStatisticFlags::INPUT_ASSEMBLY_PRIMITIVES);
    counting_queries(size, info, vk::QueryControlFlags::empty())
}

fn timestamps(size: u32) -> Cost {
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP);
    let (cost, times) = queries(size, info, |canvas, commands, pool, query| {
        canvas.draw_dot(commands, query);
        vulkan!(canvas.gpu.cmd_write_timestamp(commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, query));
    });
    assert!(times[0] != 0 && times.is_sorted());
    cost
}

/// Twenty frames, each of which draws a dot with every pipeline.
fn pipelines(size: u32) -> Cost {
    let canvas = Canvas::new();
    let pipelines: Vec<_> = (0..size).map(|_| canvas.pipeline(Graphics::default())).collect();
    let cost = measure_commands(&canvas.gpu, size, |commands, size| {
        for _ in 0..20 {
            commands.render(&canvas.target, |commands| {
                for (number, pipeline) in (0..size).zip(&pipelines) {
                    commands.bind(pipeline);
                    canvas.draw_dot(commands.handle, number);
                }
            });
        }
    });
    canvas.expect_dots(0..size);
    cost
}

/// Each covers a square of 64 pixels with the 8,192 triangles of the highest level.
fn patches(size: u32) -> Cost {
    let control = "
        layout(vertices = 1) out;
        void main() { gl_TessLevelOuter = float[](64, 64, 64, 64); gl_TessLevelInner = float[](64, 64); }";
    let evaluation = "
        layout(quads) in;
        void main() { gl_Position = vec4((ivec2(gl_PrimitiveID, gl_PrimitiveID / 8) % 8 + gl_TessCoord.xy) / 4 - 1, 0, 1); }";
    let canvas = Canvas::new();
    let pipeline = canvas.pipeline(Graphics { tessellation: Some((1, control, evaluation)), ..Default::default() });
    let cost =
        canvas.measure_with(pipeline, size, |commands, size| vulkan!(canvas.gpu.cmd_draw(commands, size, 1, 0, 0)));
    let layers = |square: u32| (size + 63 - square) / 64;
    canvas.gpu.read(&canvas.target.colors[0]).expect(|x, y| layers(y / 64 * 8 + x / 64) as f32);
    cost
}

/// Four invocations for each triangle. Each has room for 128 vertices, and emits a dot.
fn geometry_invocations(size: u32) -> Cost {
    let geometry = &with_dots(
        "layout(triangles, invocations = 4) in;
        layout(triangle_strip, max_vertices = 128) out;
        void main() {
            for (int corner = 0; corner < 3; corner++) {
                gl_Position = dot_corner(4 * gl_PrimitiveIDIn + gl_InvocationID, corner);
                EmitVertex();
            }
        }",
    );
    let canvas = Canvas::new();
    let pipeline = canvas.pipeline(Graphics { geometry, ..Default::default() });
    let cost = canvas.measure_with(pipeline, size, |commands, size| {
        vulkan!(canvas.gpu.cmd_draw(commands, 3 * size.div_ceil(4), 1, 0, 0))
    });
    canvas.expect_dots(0..size);
    cost
}

/// Captures and draws `dots` in each of `draws`, with transform feedback begun anew for every draw.
fn feedback(dots: u32, draws: u32) -> Cost {
    let canvas = Canvas::new();
    let gpu = &canvas.gpu;
    let api = ash::ext::transform_feedback::Device::new(&gpu.instance, gpu);
    let calls = api.fp();
    let total = dots * draws;
    let buffer = gpu.buffer_for(vk::BufferUsageFlags::TRANSFORM_FEEDBACK_BUFFER_EXT, &vec![[0u32; 3]; total as usize]);
    let cost = canvas.measure(total, |commands, total| {
        for first in (0..total).step_by(dots as usize) {
            let offset = 12 * u64::from(first);
            vulkan!((calls.cmd_bind_transform_feedback_buffers_ext)(commands, 0, 1, &buffer.handle, &offset, null()));
            vulkan!((calls.cmd_begin_transform_feedback_ext)(commands, 0, 0, null(), null()));
            vulkan!(gpu.cmd_draw(commands, 3 * dots.min(total), 1, 3 * first, 0));
            vulkan!((calls.cmd_end_transform_feedback_ext)(commands, 0, 0, null(), null()));
        }
    });
    canvas.expect_dots(0..total);
    assert!(buffer.read().into_iter().eq((0..total).map(|number| [number; 3])));
    cost
}
