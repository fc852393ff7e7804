//! NaNs and infinities that leave a shader, each at the instruction that it came from.

use super::Raised;
use crate::settings::Kind;
use crate::spirv::FloatSource;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Once one has been written, every shader that reads it passes it on, and none of them is the cause.
static HAS_ESCAPED: AtomicBool = AtomicBool::new(false);

pub fn written(raised: &Raised) {
    for lane in raised.real_lanes() {
        let [variable, maker, is_nan] = raised.operands(lane);
        let what = if is_nan != 0 { "a NaN" } else { "an infinity" };
        let source = raised.shader.float_source_at(maker);
        // Programs keep integers in buffers of floats.
        if source == FloatSource::Bits {
            continue;
        }
        let is_first = !HAS_ESCAPED.swap(true, Relaxed);
        if source == FloatSource::Memory && !is_first {
            continue;
        }
        raised.report_at(maker, Kind::NonFinite, raised.invocation(lane), || {
            let cause = match source {
                FloatSource::Operation(name) => format!("makes a number that is not finite with {name}"),
                FloatSource::Memory => "reads a number that is not finite".into(),
                _ => "uses a constant that is not finite".into(),
            };
            let name = raised.describe_variable(variable);
            if raised.shader.is_output(variable) {
                format!("{cause}, and leaves {what} in its output {name}")
            } else {
                format!("{cause}, and writes {what} to {name} at {}", raised.describe_position(raised.position()))
            }
        });
    }
}
