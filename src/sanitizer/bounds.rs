//! Accesses outside arrays, buffers and images, and through device addresses.

use super::{Kind, Raised, descriptors, long, verb};
use crate::ir::memory::WINDOW;
use crate::sanitizer::live::{LIVE, Live};
use crate::spirv::event::{Access, BAD_DESCRIPTOR, USAGE_BITS, Usage};

/// An address is said to be past the end of a buffer up to this far.
const NEAR: u64 = 1 << 16;

pub fn bad_index(raised: &Raised) {
    for lane in raised.real_lanes() {
        let [variable, index, count] = raised.operands(lane);
        // Within a buffer, robustness makes any index safe.
        raised.report_out_of_range(lane, raised.shader.resource_of(variable).is_some(), || {
            let array = if count == 0 { "a runtime array".into() } else { format!("{count} elements") };
            format!("uses index {} into {array} of {}", index as i32, raised.describe_variable(variable))
        });
    }
}

pub fn bad_offset(raised: &Raised) {
    for lane in raised.real_lanes() {
        let [variable, access, low, high, size, offset, bytes] = raised.operands(lane);
        if high & BAD_DESCRIPTOR != 0 {
            let resource = (high & !BAD_DESCRIPTOR) >> USAGE_BITS;
            let usage = high & ((1 << USAGE_BITS) - 1);
            descriptors::report(raised, lane, resource as usize, Usage::decode(usage), low);
        } else if long(low, high) != 0 {
            // That leaves out null descriptors, which may be used at any offset.
            raised.report_out_of_range(lane, true, || {
                let (live, variable) = (LIVE.read_recursive(), raised.describe_variable(variable));
                let buffer = live.buffer_at(long(low, high), size.into());
                let of = buffer.map_or(String::new(), |(serial, _)| format!(" of {}", live.describe(serial)));
                let verb = verb(Access::decode(access));
                format!("{verb} {bytes} bytes at offset {} of {variable}, which has {size} bytes{of}", offset as i32)
            });
        }
    }
}

pub fn bad_texel(raised: &Raised) {
    for lane in raised.real_lanes() {
        raised.report_out_of_range(lane, true, || {
            let [resource, access, x, y, z, layer, width, height, depth, layers, axes, is_multisampled, index] =
                raised.operands(lane);
            let list =
                |words: [u32; 3], between| words.map(|word| (word as i32).to_string())[..axes as usize].join(between);
            let (at, size) = (list([x, y, z], ", "), list([width, height, depth], "×"));
            let (verb, noun) = (verb(Access::decode(access)), if is_multisampled != 0 { "sample" } else { "level" });
            let image = descriptors::describe_image(raised, resource as usize, index);
            match layer {
                _ if layer >= layers => format!("{verb} {noun} {} of {layers} in {image}", layer as i32),
                0 => format!("{verb} texel ({at}) of {size} in {image}"),
                _ => format!("{verb} texel ({at}) of {size} in {noun} {layer} of {image}"),
            }
        });
    }
}

/// Finds each lane's buffer. A lane without one gets an empty buffer, so that the process survives.
pub fn device_address(raised: &mut Raised) {
    let live = LIVE.read_recursive();
    let mut last = 0..0;
    for lane in 0..raised.rows.lanes {
        let [access, low, high, bytes] = raised.operands(lane);
        let address = long(low, high);
        if raised.is_running(lane) && !(last.start <= address && address.saturating_add(bytes.into()) <= last.end) {
            last = live.buffer_at(address, bytes.into()).map_or(0..0, |buffer| buffer.1);
            if last.is_empty() && raised.is_real(lane) {
                raised.report(Kind::BadAddress, lane, || {
                    let (verb, hint) = (verb(Access::decode(access)), whereabouts(&live, address));
                    format!("{verb} {bytes} bytes at device address {address:#x}, outside every live buffer{hint}")
                });
            }
        }
        // A routine's offsets have 31 bits, so it is given a large buffer from the start of a window on.
        let step = u64::from(WINDOW);
        let window = if last.contains(&address) { (address - last.start) / step * step } else { 0 };
        let start = last.start + window;
        let answer = [start as u32, (start >> 32) as u32, (last.end - start).min(2 * step) as u32];
        let offset = address.wrapping_sub(start) as u32;
        for (row, word) in answer.into_iter().chain([offset]).enumerate() {
            raised.rows.set(row, lane, word);
        }
    }
}

fn whereabouts(live: &Live, address: u64) -> String {
    let below = live.buffers_below(address).next().filter(|(_, bytes)| address < bytes.end + NEAR);
    match (live.former_buffer_at(address), below) {
        (Some(serial), _) => format!(" (it was in {}, which has been destroyed)", live.describe(serial)),
        (None, Some((serial, bytes))) => {
            let (offset, size) = (address - bytes.start, bytes.end - bytes.start);
            format!(" (at offset {offset} from {}, which has {size} bytes)", live.describe(serial))
        }
        (None, None) => String::new(),
    }
}
