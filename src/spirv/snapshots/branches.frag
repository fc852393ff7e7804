#version 460
layout(location = 0) in vec2 at;
layout(location = 0) out float shade;
layout(push_constant) uniform Push { bool inverts; };

void main() {
    if (at.x < 0) discard;
    if (at.x > at.y) shade = at.x - at.y; else shade = at.y * 2;
    if (inverts) shade = 1 - shade;
}
