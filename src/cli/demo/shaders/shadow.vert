#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(location = 0) in vec3 position;

void main() {
    gl_Position = scene.light_views[pass.index] * vec4(position, 1.0);
}
