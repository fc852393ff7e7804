#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(location = 0) in vec3 in_position;
layout(location = 1) in vec3 in_normal;
layout(location = 2) in vec3 in_texture;
layout(location = 0) out vec3 position;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec2 uv;
layout(location = 3) flat out int material;

void main() {
    position = in_position;
    normal = in_normal;
    uv = in_texture.xy;
    material = int(in_texture.z);
    gl_Position = scene.camera * vec4(in_position * vec3(1.0, pass.index == 1 ? -1.0 : 1.0, 1.0), 1.0);
}
