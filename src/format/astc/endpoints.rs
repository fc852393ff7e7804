//! The two colours that a partition's texels lie between.

use super::Color;

const OPAQUE: i32 = 255;

const LUMINANCE: u32 = 0;
const LUMINANCE_OFFSET: u32 = 1;
const LUMINANCE_ALPHA: u32 = 4;
const LUMINANCE_ALPHA_OFFSET: u32 = 5;
const RGB_SCALE: u32 = 6;
const RGB: u32 = 8;
const RGB_OFFSET: u32 = 9;
const RGB_SCALE_TWO_ALPHAS: u32 = 10;
const RGBA: u32 = 12;
const RGBA_OFFSET: u32 = 13;

/// Components of eight bits, which may be out of range until they are clamped.
type Rgba = [i32; 4];

/// How endpoints are made of stored values: one of the numbers above, or an HDR mode.
#[derive(Clone, Copy)]
pub struct EndpointMode(pub u32);

/// In 16 bits.
#[derive(Clone, Copy)]
pub struct Endpoints {
    first: [u32; 4],
    second: [u32; 4],
}

impl Endpoints {
    /// Each component has a weight from 0 to 64, which is the second endpoint's share.
    #[inline(always)]
    pub fn mix(&self, weights: [u32; 4]) -> Color {
        std::array::from_fn(|at| {
            ((self.first[at] * (64 - weights[at]) + self.second[at] * weights[at] + 32) / 64) as u16
        })
    }
}

impl EndpointMode {
    pub fn value_count(self) -> usize {
        2 * (self.0 as usize / 4 + 1)
    }

    /// Nothing, for an HDR mode.
    pub fn endpoints(self, values: &[u32], is_srgb: bool) -> Option<Endpoints> {
        // Where a mode has no alpha, the values that would be its alpha are opaque.
        let v: [i32; 8] = std::array::from_fn(|at| values.get(at).map_or(OPAQUE, |&value| value as i32));
        let colors = match self.0 {
            LUMINANCE | LUMINANCE_ALPHA => [gray(v[0], v[2]), gray(v[1], v[3])],
            LUMINANCE_OFFSET => {
                let base = v[0] >> 2 | v[1] & 0xc0;
                [gray(base, OPAQUE), gray(base + (v[1] & 0x3f), OPAQUE)]
            }
            LUMINANCE_ALPHA_OFFSET => {
                let luminance = base_and_sum(v[0], v[1]);
                let alpha = base_and_sum(v[2], v[3]);
                [0, 1].map(|end| gray(luminance[end], alpha[end]))
            }
            RGB_SCALE | RGB_SCALE_TWO_ALPHAS => {
                let scaled = |component: i32| (component * v[3]) >> 8;
                [[scaled(v[0]), scaled(v[1]), scaled(v[2]), v[4]], [v[0], v[1], v[2], v[5]]]
            }
            RGB | RGBA => in_order([[v[0], v[2], v[4], v[6]], [v[1], v[3], v[5], v[7]]]),
            RGB_OFFSET | RGBA_OFFSET => {
                let [red, green, blue] = [0, 2, 4].map(|at| base_and_sum(v[at], v[at + 1]));
                let alpha = if self.0 == RGBA_OFFSET { base_and_sum(v[6], v[7]) } else { [OPAQUE; 2] };
                in_order([0, 1].map(|end| [red[end], green[end], blue[end], alpha[end]]))
            }
            _ => return None,
        };
        let widen = |component: i32| {
            let byte = component.clamp(0, 255) as u32;
            byte << 8 | if is_srgb { 0x80 } else { byte }
        };
        let [first, second] = colors.map(|color| color.map(widen));
        Some(Endpoints { first, second })
    }
}

fn gray(luminance: i32, alpha: i32) -> Rgba {
    [luminance, luminance, luminance, alpha]
}

/// One component of both endpoints. The base's top bit is stored above a signed offset of six bits.
fn base_and_sum(stored_base: i32, stored_offset: i32) -> [i32; 2] {
    let base = stored_base >> 1 | stored_offset & 0x80;
    let offset = (stored_offset << 25) >> 26;
    [base, base + offset]
}

/// Storing the brighter colour first says that red and green are to be pulled half of the way to blue.
fn in_order([first, second]: [Rgba; 2]) -> [Rgba; 2] {
    let brightness = |[red, green, blue, _]: Rgba| red + green + blue;
    let toward_blue = |[red, green, blue, alpha]: Rgba| [(red + blue) >> 1, (green + blue) >> 1, blue, alpha];
    if brightness(second) >= brightness(first) { [first, second] } else { [toward_blue(second), toward_blue(first)] }
}
