#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Paints every texture. Alpha is height for masonry, and gilding for glazes.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 6, rgba16f) uniform writeonly image2DArray materials;

const vec3 GOLD = vec3(1.0, 0.66, 0.22);

// Value noise that tiles, with `cells` cells to a tile.
float noise(vec2 uv, ivec2 cells) {
    ivec2 low = ivec2(floor(uv * cells)) + cells;
    vec2 t = smoothstep(0.0, 1.0, fract(uv * cells));
    ivec2 a = low % cells, b = (low + 1) % cells;
    return mix(mix(random(a).x, random(ivec2(b.x, a.y)).x, t.x), mix(random(ivec2(a.x, b.y)).x, random(b).x, t.x), t.y);
}

float clouds(vec2 uv, ivec2 cells) {
    float sum = 0.0;
    for (int octave = 0; octave < 4; octave++) sum += noise(uv, cells << octave) / float(2 << octave);
    return sum / 0.9375;
}

// Roughly the distance to the nearest edge of a tiling Voronoi pattern.
float cracks(vec2 uv, int cells) {
    vec2 point = (uv + 1.0) * cells;
    float nearest = 9.0, second = 9.0;
    for (int index = 0; index < 9; index++) {
        ivec2 cell = ivec2(point) + ivec2(index % 3, index / 3) - 1;
        float away = distance(point, cell + random(cell % cells + 7));
        second = min(second, max(nearest, away));
        nearest = min(nearest, away);
    }
    return second - nearest;
}

float within(float away, float width) {
    return 1.0 - smoothstep(0.7 * width, 1.3 * width, abs(away));
}

vec4 tiles(vec2 uv, float cloud) {
    vec2 edge = 0.5 - abs(fract(4.0 * uv) - 0.5);
    ivec2 tile = ivec2(4.0 * uv);
    float face = smoothstep(0.004, 0.022, min(edge.x, edge.y));
    vec3 slate = (tile.x + tile.y) % 2 == 0 ? vec3(0.022, 0.028, 0.036) : vec3(0.06, 0.06, 0.064);
    return vec4(mix(vec3(0.012), slate * (0.4 + 0.3 * random(tile).x + cloud), face), face * (0.8 + 0.3 * cloud));
}

vec4 bricks(vec2 uv, float cloud, float grit) {
    vec2 grid = vec2(5.0 * uv.x + 0.5 * floor(14.0 * uv.y), 14.0 * uv.y);
    vec2 edge = (0.5 - abs(fract(grid) - 0.5)) * vec2(2.8, 1.0), batch = random(ivec2(grid) % ivec2(5, 14));
    float face = smoothstep(0.02, 0.13, min(edge.x, edge.y) + 0.1 * (grit - 0.5));
    vec3 clay = mix(vec3(0.045, 0.04, 0.045), vec3(0.15, 0.065, 0.042), batch.x) * (0.3 + 0.8 * cloud + 0.5 * grit);
    return vec4(mix(vec3(0.035, 0.032, 0.03), clay, face), face * (0.55 + 0.25 * batch.y) + 0.3 * grit);
}

// Cobalt on white: flowers in a lattice, between borders of petals and waves.
vec4 porcelain(vec2 uv, float cloud) {
    vec2 lattice = vec2(4.0 * uv.x, (uv.y - 0.26) / 0.16);
    vec2 a = fract(lattice) - 0.5, b = fract(lattice + 0.5) - 0.5;
    float radius = length(a), angle = atan(a.y, a.x + 1e-6), petal = abs(cos(4.0 * angle));
    float flower = within(radius, 0.05) + within(radius - 0.13 - 0.035 * petal, 0.045)
                 + within(radius - 0.25 - 0.06 * petal, 0.05) * smoothstep(0.1, 0.35, petal) + within(radius - 0.43, 0.016);
    float leaves = within(length(b), 0.04 + 0.17 * pow(abs(cos(2.0 * atan(b.y, b.x + 1e-6))) + 1e-4, 2.0));
    float arcade = uv.y - 0.15 - 0.07 * abs(sin(4.0 * TAU * uv.x));
    float collar = uv.y - 0.835 + 0.05 * abs(sin(3.0 * TAU * uv.x));
    float ink = step(0.26, uv.y) * step(uv.y, 0.74) * (flower + leaves);
    ink += within(arcade, 0.005) + (1.0 - smoothstep(-0.022, -0.018, arcade)) * (1.0 - within(arcade + 0.06, 0.005));
    ink += within(uv.y - 0.25, 0.005) + within(uv.y - 0.75, 0.005) + within(collar, 0.004) + smoothstep(0.012, 0.016, collar);
    vec3 cobalt = mix(vec3(0.004, 0.015, 0.14), vec3(0.02, 0.08, 0.42), cloud);
    float gilt = smoothstep(0.962, 0.968, uv.y);
    return vec4(mix(mix(vec3(0.78, 0.8, 0.8), cobalt, min(ink, 1.0)), GOLD, gilt), gilt);
}

vec4 paint(int material, vec2 uv) {
    float cloud = clouds(uv, ivec2(8)), grit = clouds(uv, material <= FIREBRICK ? ivec2(40) : ivec2(36, 3));
    switch (material) {
    case FLOOR:
        return tiles(uv, cloud);
    case WALL:
        return bricks(uv, cloud, grit);
    case FIREBRICK: {
        vec3 clay = mix(vec3(0.11, 0.05, 0.03), vec3(0.36, 0.22, 0.12), noise(uv, ivec2(3)));
        return vec4(clay * (0.3 + 0.6 * cloud + 0.5 * grit), 0.5 * (grit + cloud));
    }
    case PORCELAIN:
        return porcelain(uv, cloud);
    case CELADON: {
        vec3 jade = mix(vec3(0.13, 0.3, 0.2), vec3(0.36, 0.54, 0.4), 0.5 * (cloud + uv.y));
        jade *= 1.0 - 0.55 * within(cracks(uv + 0.02 * cloud, 12), 0.035);
        return vec4(mix(jade, vec3(0.16, 0.07, 0.025), smoothstep(0.965, 0.99, uv.y)), 0.0);
    }
    case OXBLOOD: {
        vec3 red = mix(vec3(0.05, 0.001, 0.006), vec3(0.42, 0.008, 0.01), smoothstep(0.0, 0.7, uv.y + 0.7 * grit - 0.25));
        return vec4(mix(red, vec3(0.7, 0.62, 0.5), smoothstep(0.92, 1.03, uv.y + 0.1 * grit - 0.05)), 0.0);
    }
    case KINTSUGI: {
        float seam = max(within(cracks(uv + 0.07 * cloud, 3), 0.012 + 0.025 * cloud), smoothstep(0.962, 0.97, uv.y));
        return vec4(mix(vec3(0.006, 0.008, 0.018) * (0.5 + 2.0 * cloud), GOLD, seam), seam);
    }
    default: {
        float run = uv.y - 0.12 - 0.3 * noise(vec2(uv.x, 0.0), ivec2(17, 1)) * noise(vec2(uv.x, 0.0), ivec2(7, 1));
        vec3 glaze = mix(vec3(0.002, 0.05, 0.12), vec3(0.02, 0.42, 0.42), smoothstep(0.0, 0.55, run + 0.6 * grit - 0.3));
        glaze = mix(glaze, vec3(0.6, 0.68, 0.55), smoothstep(0.78, 1.05, uv.y + 0.5 * grit - 0.25));
        return vec4(mix(vec3(0.3, 0.15, 0.07) * (0.5 + cloud), glaze, smoothstep(0.0, 0.008, run)), 0.0);
    }
    }
}

void main() {
    ivec3 texel = ivec3(gl_GlobalInvocationID);
    imageStore(materials, texel, paint(texel.z, (texel.xy + 0.5) / imageSize(materials).xy));
}
