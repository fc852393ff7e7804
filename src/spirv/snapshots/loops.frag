#version 460
layout(location = 0) in vec2 at;
layout(location = 0) out float sum;
layout(push_constant) uniform Push { int turns; };

void main() {
    sum = 0;
    for (int i = 1; i <= 3; i++) sum += at.x * i;
    for (int i = 0; i < turns; i++) {
        sum += sqrt(at.y);
        if (sum > 9) break;
    }
}
