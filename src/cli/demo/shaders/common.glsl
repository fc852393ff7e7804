// What the demo's shaders share with each other and with scene.rs and pipelines.rs.

const int FLOOR = 0, WALL = 1, FIREBRICK = 2, PORCELAIN = 3, CELADON = 4, OXBLOOD = 5, KINTSUGI = 6, TURQUOISE = 7,
          SPARK = 8;
const int LAMP = 0, FIRE = 1, POTS = 7;
const float TAU = 6.2831853;

layout(binding = 0) uniform Scene {
    mat4 camera;
    mat4 light_views[2];
    vec4 eye;
    vec4 lights[2];
    vec4 arch;             // centre and radius
    vec4 occluders[POTS];  // likewise
} scene;

// The light of a shadow pass, whether the scene is mirrored, or the step of the blur.
layout(push_constant) uniform Pass { uint index; } pass;

vec2 random(ivec2 cell) {
    uint bits = uint(cell.x) * 0x9e3779b1u + uint(cell.y) * 0x85ebca77u + 0x165667b1u;
    bits = (bits ^ (bits >> 15)) * 0x2c1b3c6du;
    bits = (bits ^ (bits >> 13)) * 0x297a2d39u;
    bits ^= bits >> 16;
    return vec2(bits & 0xffffu, bits >> 16) / 65536.0;
}
