#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Two shadowed lights, glazes that mirror the room, and the heat of the firebox.

layout(binding = 2) uniform sampler2DArray materials;
layout(binding = 3) uniform sampler2DArrayShadow shadows;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) flat in int material;
layout(location = 0) out vec4 color;

const vec3 LAMP_COLOR = vec3(0.92, 0.96, 1.05), FIRE_COLOR = vec3(1.0, 0.33, 0.07);

// The share of a light that arrives here, within its cone and past the shadow map.
float visibility(int light, vec3 n, float softness) {
    vec4 clip = scene.light_views[light] * vec4(position + 0.035 * n, 1.0);
    vec3 at = clip.xyz / max(clip.w, 0.01);
    float sum = 0.0;
    for (int tap = 0; tap < 8; tap++) {
        vec2 offset = softness * sqrt((tap + 0.5) / 8.0) * vec2(cos(2.4 * tap), sin(2.4 * tap));
        sum += textureGrad(shadows, vec4(0.5 * at.xy + 0.5 + offset, light, at.z - 0.0008), vec2(0.0), vec2(0.0));
    }
    float cone = 1.0 - smoothstep(light == LAMP ? 0.15 : 0.7, 1.0, length(at.xy));
    return clip.w > 0.01 ? cone * sum / 8.0 : 0.0;
}

float openness(vec3 n) {
    float open = 1.0;
    for (int pot = 0; pot < POTS; pot++) {
        vec3 to = scene.occluders[pot].xyz - position;
        float squared = dot(to, to), radius = scene.occluders[pot].w;
        open *= 1.0 - clamp(dot(n, to) * inversesqrt(squared) * radius * radius / squared, 0.0, 1.0);
    }
    return open;
}

// What a glaze mirrors in direction `ray`: a window, the sky, and the kiln's mouth.
vec3 surroundings(vec3 ray) {
    vec3 light = mix(vec3(0.10, 0.05, 0.03), vec3(0.08, 0.11, 0.17), smoothstep(-0.3, 0.5, ray.y));
    vec2 left = abs(vec2(atan(ray.x, ray.z) + 0.85, ray.y - 0.5));
    vec2 panes = smoothstep(0.008, 0.03, left) * (1.0 - smoothstep(vec2(0.26, 0.2), vec2(0.32, 0.25), left));
    light += 14.0 * LAMP_COLOR * panes.x * panes.y;
    light += vec3(1.0, 1.6, 2.6) * smoothstep(0.86, 0.97, dot(ray, normalize(vec3(0.9, 0.35, 0.2))));
    vec2 hit = position.xy + ray.xy * (scene.arch.z - position.z) / min(ray.z, -0.001) - scene.arch.xy;
    float mouth = 1.0 - smoothstep(0.7, 1.5, length(vec2(hit.x, max(hit.y, 0.0))) / scene.arch.w);
    return light + 6.0 * FIRE_COLOR * mouth * smoothstep(-2.6, -0.8, hit.y);
}

float highlight(vec3 n, vec3 to_eye, vec3 to_light, float roughness) {
    float facing = max(dot(n, normalize(to_eye + to_light)), 0.0), r2 = roughness * roughness;
    float spread = facing * facing * (r2 - 1.0) + 1.0;
    return 0.25 * r2 / (spread * spread);
}

// Tilts the normal by the slope of the height in the texture's alpha.
vec3 bumped(vec3 n, float height, float depth) {
    vec3 dx = dFdx(position), dy = dFdy(position);
    vec2 rise = vec2(texture(materials, vec3(uv + dFdx(uv), material), -0.5).a,
                     texture(materials, vec3(uv + dFdy(uv), material), -0.5).a) - height;
    vec3 across = cross(dy, n), down = cross(n, dx);
    float area = dot(dx, across);
    return normalize(max(abs(area), 1e-12) * n - depth * sign(area) * (rise.x * across + rise.y * down));
}

void main() {
    vec4 texel = texture(materials, vec3(uv, material), -0.5);
    bool glazed = material >= PORCELAIN;
    vec3 smooth_normal = normalize(normal);
    vec3 n = bumped(smooth_normal, texel.a, glazed ? 0.0 : material == FLOOR ? 0.002 : 0.022);
    vec3 eye = scene.eye.xyz * vec3(1.0, pass.index == 1 ? -1.0 : 1.0, 1.0), to_eye = normalize(eye - position);
    float metal = glazed ? texel.a : 0.0, roughness = glazed ? 0.22 : material == FLOOR ? 0.3 : 0.7;
    vec3 albedo = texel.rgb * (1.0 - 0.6 * metal), shine = mix(vec3(0.045), texel.rgb, metal);
    float grazing = pow(clamp(1.0 - dot(n, to_eye), 0.001, 1.0), 5.0), open = openness(smooth_normal);

    vec3 radiance = albedo * open * mix(vec3(0.10, 0.06, 0.04), vec3(0.08, 0.12, 0.20), 0.5 + 0.5 * n.y);
    for (int light = LAMP; light <= FIRE; light++) {
        vec3 to = scene.lights[light].xyz - position, direction = normalize(to);
        vec3 arriving = (light == LAMP ? 92.0 * LAMP_COLOR : 75.0 * FIRE_COLOR) / (dot(to, to) + 2.0);
        arriving *= max(dot(n, direction), 0.0) * visibility(light, smooth_normal, light == LAMP ? 0.003 : 0.004);
        radiance += arriving * (albedo + shine * highlight(n, to_eye, direction, roughness) * (glazed ? 0.5 : 0.2));
    }
    // Firelight that the floor throws back on the wall and the pots.
    vec3 to_hearth = vec3(scene.arch.x, 0.5, scene.arch.z + 1.1) - position;
    float bounce = max(0.25 + 0.75 * dot(n, normalize(to_hearth)), 0.0) / (0.6 + dot(to_hearth, to_hearth));
    radiance += 4.5 * FIRE_COLOR * albedo * bounce * open;
    if (glazed) {
        radiance += mix(shine, vec3(0.4), grazing) * surroundings(reflect(-to_eye, n));
        radiance *= 0.35 + 0.65 * smoothstep(0.0, 0.16, position.y);
    }

    // The firebox glows by itself, and soot takes most of the light that falls on it.
    float inside = smoothstep(-0.15, 1.5, scene.arch.z - position.z) * step(position.z, scene.arch.z - 0.01);
    vec2 from_core = (position.xy - vec2(scene.arch.x, 0.25)) * vec2(0.8, 0.55);
    float heat = inside * (0.3 + 0.8 * exp(-dot(from_core, from_core) * 1.6)) * (0.8 + 0.25 * texel.a);
    radiance *= 1.0 - 0.8 * inside;
    radiance += vec3(4.2 * heat * heat, 1.5 * heat * heat * heat, 0.4 * heat * heat * heat * heat * heat);

    if (material == SPARK) radiance = vec3(4.0, 1.0, 0.15);
    if (pass.index == 1) radiance *= exp(-0.75 * position.y);
    color = vec4(min(radiance, 8.0), mix(0.16, 0.7, grazing) * texel.a * open);
}
