#version 460
#extension GL_EXT_ray_query : require
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Follows paths of light from the eye through the room. The push constant is their number for each pixel.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 2) uniform sampler2DArray materials;
layout(binding = 8, rgba16f) writeonly uniform image2D radiance;
layout(binding = 9) uniform accelerationStructureEXT room;
layout(binding = 10) readonly buffer Vertices { float vertices[]; };
layout(binding = 11) readonly buffer Indices { uint indices[]; };

const int BOUNCES = 4;
// Rays leave from this far above a surface, so that they do not hit it again.
const float CLEARANCE = 0.004;
const vec3 POWERS[2] = vec3[](vec3(70.0, 73.0, 80.0), vec3(62.0, 20.0, 4.3));
const float RADII[2] = float[](0.6, 0.45);
// Brighter samples are rare, and would stand out as specks.
const float BRIGHTEST = 10.0;

struct Surface {
    vec3 position, normal;
    vec4 texel;
    int material;
};

ivec2 pixel;
int path, draws;

// A point of the unit square. A pixel's paths spread evenly over it (Roberts's R2 sequence), from a start of their own.
vec2 draw() {
    return fract(random(pixel + 4096 * draws++) + path * vec2(0.7548777, 0.5698403));
}

vec3 on_sphere(vec2 at) {
    float z = 2.0 * at.x - 1.0;
    return vec3(sqrt(max(1.0 - z * z, 0.0)) * vec2(cos(TAU * at.y), sin(TAU * at.y)), z);
}

// 0 is the position, 1 the normal, and 2 the texture coordinates with the material.
vec3 interpolate(uvec3 corners, vec3 weights, uint part) {
    uvec3 at = 9 * corners + 3 * part;
    vec3 sum;
    for (int axis = 0; axis < 3; axis++)
        sum[axis] = dot(weights, vec3(vertices[at.x + axis], vertices[at.y + axis], vertices[at.z + axis]));
    return sum;
}

bool find_surface(vec3 origin, vec3 direction, out Surface surface) {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, room, gl_RayFlagsOpaqueEXT, 0xff, origin, 0.0, direction, 100.0);
    rayQueryProceedEXT(query);
    if (rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionNoneEXT) return false;
    int first = 3 * rayQueryGetIntersectionPrimitiveIndexEXT(query, true);
    uvec3 corners = uvec3(indices[first], indices[first + 1], indices[first + 2]);
    vec2 barycentrics = rayQueryGetIntersectionBarycentricsEXT(query, true);
    vec3 weights = vec3(1.0 - barycentrics.x - barycentrics.y, barycentrics);
    vec3 normal = normalize(interpolate(corners, weights, 1)), coordinates = interpolate(corners, weights, 2);
    surface.normal = rayQueryGetIntersectionFrontFaceEXT(query, true) ? normal : -normal;
    surface.position = interpolate(corners, weights, 0) + CLEARANCE * surface.normal;
    surface.texel = textureLod(materials, coordinates, 0.0);
    surface.material = int(round(coordinates.z));
    return true;
}

// What arrives straight from a point on each light.
vec3 direct_light(Surface surface) {
    vec3 sum = vec3(0.0);
    for (int light = LAMP; light <= FIRE; light++) {
        vec3 to = scene.lights[light].xyz + RADII[light] * on_sphere(draw()) - surface.position;
        float facing = dot(surface.normal, normalize(to));
        if (facing <= 0.0) continue;
        rayQueryEXT query;
        uint flags = gl_RayFlagsOpaqueEXT | gl_RayFlagsTerminateOnFirstHitEXT;
        rayQueryInitializeEXT(query, room, flags, 0xff, surface.position, 0.0, to, 1.0);
        rayQueryProceedEXT(query);
        if (rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT) continue;
        // The lamp is a spot, aimed at the pots.
        float cone = light == FIRE ? 1.0 : smoothstep(0.86, 0.97, dot(normalize(to), normalize(scene.lights[LAMP].xyz)));
        sum += POWERS[light] * cone * facing / (dot(to, to) + 2.0);
    }
    return sum;
}

// How far into the firebox a point lies, from 0 to 1.
float depth_in_firebox(vec3 position) {
    return smoothstep(0.0, 1.4, scene.arch.z - position.z);
}

vec3 glow(Surface surface) {
    if (surface.material == SPARK) return vec3(4.0, 1.0, 0.15);
    float from_core = length((surface.position.xy - vec2(scene.arch.x, 0.25)) * vec2(1.0, 0.7));
    float heat = depth_in_firebox(surface.position) * (0.3 + 0.8 * exp(-from_core * from_core));
    return vec3(4.2, 1.5, 0.4) * pow(vec3(heat * (0.8 + 0.25 * surface.texel.a) + 1e-6), vec3(2.0, 3.0, 5.0));
}

// The night, with a window of four panes where the lamp is. Matt surfaces have had that one's light already.
vec3 outside(vec3 direction, bool is_mirrored) {
    vec2 from_centre = abs(vec2(atan(direction.x, direction.z) + 0.7, direction.y - 0.6));
    bool is_pane = all(greaterThan(from_centre, vec2(0.018))) && all(lessThan(from_centre, vec2(0.28, 0.2)));
    return is_pane && is_mirrored ? vec3(14.0) : vec3(0.06, 0.085, 0.14);
}

// The share of light that a surface mirrors, by Schlick's approximation.
vec3 reflectance(Surface surface, vec3 direction) {
    if (surface.material == WALL || surface.material == FIREBRICK) return vec3(0.0);
    bool is_floor = surface.material == FLOOR;
    vec3 head_on = is_floor ? vec3(0.1) : mix(vec3(0.045), surface.texel.rgb, 0.6 * surface.texel.a);
    float grazing = pow(clamp(1.0 + dot(surface.normal, direction), 0.001, 1.0), 5.0);
    return mix(head_on, vec3(0.8), grazing) * (is_floor ? surface.texel.a : 1.0);
}

vec3 follow_path(vec3 origin, vec3 direction) {
    vec3 light = vec3(0.0), weight = vec3(1.0);
    bool is_mirrored = true;
    for (int bounce = 0; bounce < BOUNCES; bounce++) {
        draws = 1 + 4 * bounce;
        Surface surface;
        if (!find_surface(origin, direction, surface)) return light + weight * outside(direction, is_mirrored);
        vec3 mirrored = reflectance(surface, direction);
        vec3 scattered = surface.texel.rgb * (1.0 - mirrored) * (1.0 - 0.85 * depth_in_firebox(surface.position));
        light += weight * (scattered * direct_light(surface) + (is_mirrored ? glow(surface) : vec3(0.0)));

        // A path goes on one way or the other, and counts for more by the odds against that way.
        float odds = mirrored.g > 0.0 ? 0.6 : 0.0;
        bool mirrors = draw().x < odds;
        vec3 astray = on_sphere(draw());
        float roughness = surface.material == FLOOR ? 0.02 : 0.004;
        direction = normalize(mirrors ? reflect(direction, surface.normal) + roughness * astray : surface.normal + 0.999 * astray);
        weight *= mirrors ? mirrored / odds : scattered / (1.0 - odds);
        is_mirrored = is_mirrored && mirrors;
        origin = surface.position;
        if (max(weight.r, max(weight.g, weight.b)) < 0.02) break;
    }
    return light;
}

void main() {
    pixel = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = imageSize(radiance);
    if (any(greaterThanEqual(pixel, size))) return;
    mat4 to_world = inverse(scene.camera);
    vec3 sum = vec3(0.0);
    for (path = 0; path < pass.index; path++) {
        draws = 0;
        vec4 target = to_world * vec4(2.0 * (pixel + draw()) / size - 1.0, 0.5, 1.0);
        sum += min(follow_path(scene.eye.xyz, normalize(target.xyz / target.w - scene.eye.xyz)), BRIGHTEST);
    }
    imageStore(radiance, pixel, vec4(sum / pass.index, 1.0));
}
