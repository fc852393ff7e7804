#version 450
// `vkiln doctor` runs this, to see that the host lets the driver compile and run code.

layout(local_size_x = 64) in;
layout(binding = 0) buffer Numbers { float numbers[]; };

void main() {
    uint place = gl_GlobalInvocationID.x;
    numbers[place] = floor(numbers[place]) * 3.0 + 1.0;
}
