//! Reads a format's layout from its name.
//!
//! A name is words between underscores: the components with their widths, then the numeric format, then perhaps how they
//! are packed. For example `R5G6B5_UNORM_PACK16`, `D24_UNORM_S8_UINT` and `G8_B8R8_2PLANE_420_UNORM`.

use super::{Channel, Format, Kind, Numeric, compressed};
use ash::vk;

/// A letter of a name, with the width that follows it. `X` is padding, and `E` a shared exponent.
#[derive(Clone, Copy)]
struct Component {
    letter: char,
    bits: u32,
}

/// The ordinary formats whose components are like those of a Y'CbCr format.
struct Relatives {
    with_one: vk::Format,
    with_two: vk::Format,
    with_four: vk::Format,
}

pub(super) fn parse(number: u32, name: &str) -> Format {
    let words: Vec<&str> = name.split('_').collect();
    let numeric_word = |(place, word): (usize, &&str)| Some((place, word.parse::<Numeric>().ok()?));
    let (place, numeric) = words.iter().enumerate().find_map(numeric_word).expect("a name has a numeric format");
    let mut format = Format { number, bytes: 0, block: [1; 2], numeric, channels: [None; 4], kind: Kind::Color };
    if name.ends_with("BLOCK") {
        compressed::describe(&mut format, &words);
    } else if name.contains("PLANE") {
        describe_planar(&mut format, &words);
    } else if words[1] == "422" {
        describe_interleaved(&mut format, words[0]);
    } else {
        let components = from_lowest_bit(components(&words[..place].concat()), name);
        describe_plain(&mut format, &components, name);
    }
    format
}

/// Splits "R10X6G10" into its letters and widths.
fn components(text: &str) -> Vec<Component> {
    let letters = text.chars().filter(char::is_ascii_alphabetic);
    let widths = text.split(char::is_alphabetic).filter_map(|digits| digits.parse().ok());
    letters.zip(widths).map(|(letter, bits)| Component { letter, bits }).collect()
}

/// A packed name starts at the highest bits: of the texel, or of each padded 16-bit word.
fn from_lowest_bit(mut components: Vec<Component>, name: &str) -> Vec<Component> {
    let has_padded_words = components.get(1).is_some_and(|second| second.letter == 'X');
    if has_padded_words {
        for word in components.chunks_mut(2) {
            word.reverse();
        }
    } else if name.contains("_PACK") {
        components.reverse();
    }
    components
}

fn describe_plain(format: &mut Format, components: &[Component], name: &str) {
    let mut shift = 0;
    for &Component { letter, bits } in components {
        let channel = Some(Channel { shift, bits });
        match letter {
            'R' | 'D' | 'S' => format.channels[0] = channel,
            'G' => format.channels[1] = channel,
            'B' => format.channels[2] = channel,
            'A' => format.channels[3] = channel,
            _ => {}
        }
        match letter {
            'D' => format.kind = Kind::DepthStencil { depth: Some(depth_format(bits)), stencil: name.contains("S8") },
            'S' => format.kind = Kind::DepthStencil { depth: None, stencil: true },
            'E' => format.kind = Kind::SharedExponent,
            _ => {}
        }
        shift += bits;
    }
    if format.plane_count() == 1 {
        format.bytes = shift / 8;
    }
}

fn depth_format(bits: u32) -> vk::Format {
    match bits {
        16 => vk::Format::D16_UNORM,
        24 => vk::Format::X8_D24_UNORM_PACK32,
        _ => vk::Format::D32_SFLOAT,
    }
}

/// There is a word for each plane, and then come `2PLANE` or `3PLANE` and the subsampling.
fn describe_planar(format: &mut Format, words: &[&str]) {
    let planes = if words.contains(&"2PLANE") { 2 } else { 3 };
    let shifts = match words[planes + 1] {
        "420" => [1, 1],
        "422" => [1, 0],
        _ => [0, 0],
    };
    let relatives = Relatives::of(words[0]);
    let chroma = if planes == 2 { relatives.with_two } else { relatives.with_one };
    format.kind = Kind::Planar { luma: relatives.with_one, chroma, planes, shifts };
    format.channels[..3].fill(Format::of(relatives.with_one).channels[0]);
}

fn describe_interleaved(format: &mut Format, components: &str) {
    let Relatives { with_two: pixel, with_four: block, .. } = Relatives::of(components);
    format.kind = Kind::Interleaved { pixel, block, luma: usize::from(components.starts_with('B')) };
    format.bytes = Format::of(block).bytes;
    format.block = [2, 1];
    format.channels[..3].fill(Format::of(pixel).channels[0]);
}

impl Relatives {
    fn of(first_word: &str) -> Relatives {
        use vk::Format as F;
        let [with_one, with_two, with_four] = match components(first_word)[0].bits {
            8 => [F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8A8_UNORM],
            10 => [F::R10X6_UNORM_PACK16, F::R10X6G10X6_UNORM_2PACK16, F::R10X6G10X6B10X6A10X6_UNORM_4PACK16],
            12 => [F::R12X4_UNORM_PACK16, F::R12X4G12X4_UNORM_2PACK16, F::R12X4G12X4B12X4A12X4_UNORM_4PACK16],
            _ => [F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16A16_UNORM],
        };
        Relatives { with_one, with_two, with_four }
    }
}
