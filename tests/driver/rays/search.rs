//! Traversal against a search of every triangle, on seeded scenes.

use super::*;
use glam::{DAffine3, DQuat, DVec3, Vec3};

fn point(random: &mut Random, reach: f32) -> Point {
    [(); 3].map(|()| random.between(-reach, reach))
}

fn exact(point: Point) -> DVec3 {
    Vec3::from(point).as_dvec3()
}

/// Small, large and thin ones.
fn soup(random: &mut Random, count: usize) -> Vec<[Point; 3]> {
    let mut triangle = |_| {
        let centre = Vec3::from(point(random, 4.0));
        let sizes = [(); 3].map(|()| [0.02, 0.3, 0.3, 0.3, 2.0][random.below(5)]);
        sizes.map(|size| (centre + Vec3::from(point(random, size))).to_array())
    };
    (0..count).map(&mut triangle).collect()
}

fn random_placing(random: &mut Random, structure: &Structure) -> Placed {
    let scale = exact([(); 3].map(|()| random.between(0.5, 2.0))) * DVec3::new([1.0, -1.0][random.below(2)], 1.0, 1.0);
    let turn = DQuat::from_scaled_axis(exact(point(random, 3.0)));
    let columns = DAffine3::from_scale_rotation_translation(scale, turn, exact(point(random, 5.0))).to_cols_array_2d();
    let mut placed = structure.placed();
    placed.transform = std::array::from_fn(|row| columns.map(|column| column[row] as f32));
    placed
}

/// Where the ray's line meets the triangle's plane, and the least of the barycentric coordinates there.
fn meeting(probe: &Probe, [a, b, c]: [DVec3; 3]) -> (f64, f64) {
    let (direction, from_a) = (exact(probe.direction), exact(probe.origin) - a);
    let area = direction.cross(c - a).dot(b - a);
    let u = direction.cross(c - a).dot(from_a) / area;
    let v = from_a.cross(b - a).dot(direction) / area;
    (from_a.cross(b - a).dot(c - a) / area, u.min(v).min(1.0 - u - v))
}

fn in_world(placed: &Placed, triangle: &[Point; 3]) -> [DVec3; 3] {
    let row = |row: [f32; 4], point: Point| exact([row[0], row[1], row[2]]).dot(exact(point)) + f64::from(row[3]);
    triangle.map(|point| DVec3::from(placed.transform.map(|own| row(own, point))))
}

#[test]
fn the_closest_hit_is_that_of_a_search_of_every_triangle() {
    /// A ray this near to an edge may go either way.
    const DOUBT: f64 = 1e-3;
    let gpu = Gpu::new();
    let random = &mut Random(16);
    let mut hits = 0;
    for (count, flags) in [
        (1, BuildFlags::PREFER_FAST_TRACE),
        (9, BuildFlags::PREFER_FAST_BUILD),
        (700, BuildFlags::PREFER_FAST_TRACE),
        (700, BuildFlags::PREFER_FAST_BUILD),
    ] {
        let triangles = soup(random, count);
        let bottom = gpu.build_plan(&BuildPlan::new(&[gpu.triangles(&triangles)], flags));
        let instances: Vec<_> = (0..(2000 / count).min(40)).map(|_| random_placing(random, &bottom)).collect();
        let placed: Vec<Vec<_>> =
            instances.iter().map(|it| triangles.iter().map(|own| in_world(it, own)).collect()).collect();
        let probes: Vec<_> = (0..256).map(|_| probe(point(random, 6.0), point(random, 1.0))).collect();
        for found in cast(&gpu, &top(&gpu, &instances), &probes) {
            let meetings = placed.iter().flatten().map(|&triangle| meeting(&found, triangle));
            let nearest =
                meetings.filter(|&(t, inside)| t > DOUBT && inside > DOUBT).fold(1e6, |least, (t, _)| t.min(least));
            assert!(f64::from(found.t) <= nearest * (1.0 + DOUBT), "{found:?} passes a triangle at {nearest}");
            if found.primitive != MISSED {
                let (t, inside) = meeting(&found, placed[found.instance as usize][found.primitive as usize]);
                assert!(
                    inside > -DOUBT && (t - f64::from(found.t)).abs() < DOUBT * t.max(1.0),
                    "{found:?}: {t}, {inside}"
                );
                hits += 1;
            }
        }
    }
    assert!(hits > 200, "only {hits} rays hit");
}

/// An octahedron around `centre`, each face cut in four `levels` times, with every vertex at its own distance.
fn lumpy_ball(levels: u32, centre: Vec3) -> Vec<[Point; 3]> {
    let corners = |signs: u32| [0, 1, 2].map(|axis| Vec3::AXES[axis] * [1.0, -1.0][signs as usize >> axis & 1]);
    let mut faces: Vec<[Vec3; 3]> = (0..8).map(corners).collect();
    for _ in 0..levels {
        let cut = |&[a, b, c]: &[Vec3; 3]| {
            let [ab, bc, ca] = [a + b, b + c, c + a].map(|sum| sum / 2.0);
            [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]
        };
        faces = faces.iter().flat_map(cut).collect();
    }
    let lump =
        |vertex: Vec3| centre + vertex.normalize() * (3.0 + 0.05 * (37.0 * vertex.dot(Vec3::new(1.0, 2.0, 3.0))).sin());
    faces.iter().map(|face| face.map(|vertex| lump(vertex).to_array())).collect()
}

#[test]
fn a_ray_from_inside_a_closed_mesh_crosses_it_exactly_once() {
    let gpu = Gpu::new();
    for centre in [Vec3::ZERO, Vec3::new(1000.0, -3000.0, 17.0)] {
        let triangles = lumpy_ball(3, centre);
        let world = gpu.world(&[gpu.triangles(&triangles).not_opaque()]);
        let aims = triangles.iter().flat_map(|triangle| {
            let [a, b, c] = triangle.map(Vec3::from);
            [a, b, c, a.lerp(b, 0.5), b.lerp(c, 0.25), c.lerp(a, 0.7)]
        });
        let origins = [centre, centre + Vec3::new(0.1, -0.2, 0.05)];
        let probes: Vec<_> = aims.flat_map(|aim| origins.map(|from| probe(from.into(), (aim - from).into()))).collect();
        for found in cast(&gpu, &world, &probes) {
            assert_eq!(found.candidates, 1, "{found:?}");
        }
    }
}

#[test]
fn structures_and_the_order_of_candidates_are_the_same_on_every_cpu_tier_and_worker_count() {
    let child = child(|_| {
        let gpu = Gpu::unvalidated();
        let random = &mut Random(3);
        // So many are shared out among the workers.
        let bottom = gpu.build(&[gpu.triangles(&soup(random, 20_000)).not_opaque()]);
        let world = top(&gpu, &[(); 3].map(|()| random_placing(random, &bottom)));
        let probes: Vec<_> = (0..64).map(|_| probe(point(random, 6.0), point(random, 1.0))).collect();
        let note = "uint n = rayQueryGetIntersectionPrimitiveIndexEXT(q, false); p.candidates = p.candidates * 31 + n;
            if (n % 8 == 0) rayQueryConfirmIntersectionEXT(q);";
        let found = cast_with(&gpu, &world, "0", note, &probes);
        assert!(found.iter().filter(|probe| probe.primitive != MISSED).count() > 32);
        [bytes(&found), bottom.storage.read()].concat()
    });
    let usual = child.env("VKILN_THREADS", "3").run([]).output;
    assert!(usual == child.env("VKILN_THREADS", "1").env("VKILN_CPU", "sse4.1").run([]).output);
    assert!(usual == child.env("VKILN_TIER", "cranelift").run([]).output);
}
