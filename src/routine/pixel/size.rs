//! The size of a fragment, which is what Vulkan calls its shading rate.

/// The samples of all pixels of a fragment have a bit each in `SampleMask`, and there are at most this many.
pub const MAX_FRAGMENT_SAMPLES: u32 = 16;

/// A power of two along each axis, in pixels.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Debug)]
pub struct FragmentSize {
    logarithms: [u8; 2],
}

impl FragmentSize {
    pub const ONE_PIXEL: FragmentSize = FragmentSize::of(1, 1);
    pub const LARGEST: FragmentSize = FragmentSize::of(4, 4);
    /// All the others that routines are made for, in the order that Vulkan lists them.
    pub const COARSE: [FragmentSize; 6] = [
        FragmentSize::LARGEST,
        FragmentSize::of(4, 2),
        FragmentSize::of(2, 4),
        FragmentSize::of(2, 2),
        FragmentSize::of(2, 1),
        FragmentSize::of(1, 2),
    ];

    /// Each side is rounded down to a power of two from 1 to 4.
    pub const fn of(width: u32, height: u32) -> FragmentSize {
        const fn logarithm(side: u32) -> u8 {
            (side >= 2) as u8 + (side >= 4) as u8
        }
        FragmentSize { logarithms: [logarithm(width), logarithm(height)] }
    }

    /// As attachments and the built-ins have it: two bits for the width's logarithm, above two for the height's.
    pub fn decode(bits: u32) -> FragmentSize {
        FragmentSize::of(1 << (bits >> 2 & 3), 1 << (bits & 3))
    }

    pub fn encode(self) -> u32 {
        u32::from(self.logarithms[0] << 2 | self.logarithms[1])
    }

    pub fn extent(self) -> [u32; 2] {
        self.logarithms.map(|logarithm| 1 << logarithm)
    }

    pub fn pixels(self) -> u32 {
        1 << (self.logarithms[0] + self.logarithms[1])
    }

    /// Whether a fragment of this size has room for so many samples in each pixel.
    pub fn takes(self, samples: u32) -> bool {
        self.pixels() * samples <= MAX_FRAGMENT_SAMPLES
    }

    /// A quad of fragments lies over as many quads of pixels as one fragment has pixels: its *parts*, which go by rows.
    /// This is where one starts, in pixels from the first.
    pub fn start_of_part(self, part: u32) -> [u32; 2] {
        let [width, _] = self.extent();
        [part % width * 2, part / width * 2]
    }
}
