#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Step 0 shrinks the bright parts into layer 0, step 1 blurs across into layer 1, step 2 blurs down into layer 0.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 4) uniform sampler2D radiance;
layout(binding = 7, rgba16f) uniform image2DArray bloom;

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(bloom).xy;
    if (any(greaterThanEqual(texel, size))) return;
    vec3 sum = vec3(0.0);
    if (pass.index == 0) {
        for (int tap = 0; tap < 4; tap++) {
            vec2 at = (texel + 0.25 + 0.5 * vec2(tap & 1, tap >> 1)) / size;
            sum += 0.25 * max(textureLod(radiance, at, 0.0).rgb - 0.6, 0.0);
        }
    } else {
        ivec2 direction = pass.index == 1 ? ivec2(1, 0) : ivec2(0, 1);
        for (int tap = -24; tap <= 24; tap++) {
            // A narrow bell on a wide one.
            float weight = 0.06 * exp(-0.125 * tap * tap) + 0.028 * exp(-0.005 * tap * tap);
            sum += weight * imageLoad(bloom, ivec3(clamp(texel + tap * direction, ivec2(0), size - 1), pass.index - 1)).rgb;
        }
    }
    imageStore(bloom, ivec3(texel, pass.index & 1), vec4(sum, 1.0));
}
