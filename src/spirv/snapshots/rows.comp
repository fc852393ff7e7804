#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { float data[]; };
layout(push_constant) uniform Push { uint first; float scale; };

void main() {
    uint i = first + gl_LocalInvocationIndex;
    data[i] = data[i] * scale + float(i / 3);
}
