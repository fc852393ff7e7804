#version 460
layout(location = 0) in vec2 at;
layout(location = 0) out float shade;
layout(binding = 0) uniform Light { float strength; };

void main() {
    shade = at.y;
    if (at.x > 0) {
        float lit = strength * at.x;
        if (lit > 1) shade += lit;
    }
}
