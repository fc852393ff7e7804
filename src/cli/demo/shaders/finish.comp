#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Adds the glow and a vignette, maps radiance to the display's range, and dithers to bytes.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 1) writeonly buffer Picture { uint pixels[]; };
layout(binding = 4) uniform sampler2D radiance;
layout(binding = 5) uniform sampler2DArray bloom;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = textureSize(radiance, 0);
    if (any(greaterThanEqual(pixel, size))) return;
    vec2 uv = (pixel + 0.5) / size;
    vec3 light = texelFetch(radiance, pixel, 0).rgb + 0.3 * textureLod(bloom, vec3(uv, 0.0), 0.0).rgb;
    light *= 0.8 - 1.1 * dot(uv - 0.5, uv - 0.5);
    // Krzysztof Narkowicz's fit of the ACES film curve.
    vec3 display = light * (2.51 * light + 0.03) / (light * (2.43 * light + 0.59) + 0.14);
    vec3 encoded = pow(clamp(display, 1e-6, 1.0), vec3(1.0 / 2.2)) + (random(pixel).x - 0.5) / 255.0;
    pixels[pixel.y * size.x + pixel.x] = packUnorm4x8(vec4(encoded, 1.0));
}
