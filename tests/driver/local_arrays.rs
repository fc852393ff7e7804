//! Large variables of an invocation's own, and constant tables.

use crate::harness::*;

fn counting() -> Vec<u32> {
    (0..128).collect()
}

#[test]
fn a_large_array_reads_as_zero_where_this_call_has_not_written_it() {
    let function = "
        uvec3 mark(uint written, uint read) {
            uvec3 marks[3000];
            marks[written] = uvec3(written, 2, 3);
            return marks[read];
        }";
    let body = "
        uvec3 sum = uvec3(0);
        for (uint k = 0; k < x % 5 + 2; k++) sum += mark(x * 23 + k, x * 23) + mark(k, 2999 - x);
        return sum.x + sum.y + sum.z;";
    Kernel::new("uint", body).declare(function).expect(&Gpu::new(), &counting(), |x, _| x * 23 + 5);
}

#[test]
fn clearing_an_array_in_some_invocations_leaves_the_others_theirs() {
    let gpu = Gpu::new();
    for length in [200, 2000] {
        let body = format!(
            "const uint ZEROS[{length}] = {{}};
            uint marks[{length}];
            marks[x] = 7;
            if (x % 3 == 0) marks = ZEROS;
            marks[x + 1] = 1;
            return marks[x] + marks[x + 1];"
        );
        Kernel::new("uint", &body).expect(&gpu, &counting(), |x, _| if x % 3 == 0 { 1 } else { 8 });
    }
}

#[test]
fn a_constant_table_may_be_larger_than_any_variable() {
    // 600 rows of 1,000 words: more than the 2 MiB that an invocation's variables may have.
    let row = |seed: u32| (0..1000).map(|column| format!("{}u", seed * column)).collect::<Vec<_>>().join(",");
    let rows = (0..600).map(|number| ["A", "B", "C"][number % 3]).collect::<Vec<_>>().join(",");
    let table = format!(
        "const uint A[] = {{ {} }}, B[] = {{ {} }}, C[] = {{ {} }}; const uint TABLE[600][1000] = {{ {rows} }};",
        row(1),
        row(2),
        row(3)
    );
    let kernel = Kernel::new("uint", "return TABLE[599 - x][x * 7];").declare(&table);
    kernel.expect(&Gpu::new(), &counting(), |x, _| ((599 - x) % 3 + 1) * x * 7);
}

#[test]
fn a_table_that_a_function_changes_is_each_invocation_s_own() {
    let entries = (0..128).map(|number| format!("{number}u")).collect::<Vec<_>>().join(",");
    let declarations = format!(
        "uint changed[] = {{ {entries} }}, fixed_[] = {{ {entries} }};
        void bump(inout uint entry) {{ entry += 1000; }}"
    );
    let kernel = Kernel::new("uint", "bump(changed[x]); return changed[x] + changed[5] + fixed_[x];");
    kernel.declare(&declarations).expect(&Gpu::new(), &counting(), |x, _| 2 * x + if x == 5 { 2005 } else { 1005 });
}

#[test]
fn an_array_that_specialization_empties_is_refused_by_name() {
    let process = child(|_| {
        let gpu = Gpu::unvalidated();
        let kernel = Kernel::new("uint", "uint sums[WIDTH / 16]; sums[x] = i; return sums[i];");
        let code = kernel.declare("layout(constant_id = 0) const uint WIDTH = 32;").spirv(64);
        let layout = gpu.layout(&[(vk::DescriptorType::STORAGE_BUFFER, 1)]);
        let create =
            |width| gpu.try_compute(layout, &code, ComputeOptions { constants: &[width], ..Default::default() });
        assert!(create(16).is_ok());
        assert_eq!(create(8).err(), Some(vk::Result::ERROR_UNKNOWN));
        vec![]
    });
    process.run("").expect_message(&["sums", "length 0", "specialization"]);
}
