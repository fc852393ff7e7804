//! Cube maps: choosing a face, and crossing to the next one at its edges.

use crate::ir::{Bool, Float, Int};

pub const FACES: u32 = 6;

/// The face that a direction points at.
#[derive(Clone, Copy)]
pub struct Face {
    along_z: Bool,
    /// Unless it is along z.
    along_y: Bool,
    negative: Bool,
}

impl Face {
    pub fn of([x, y, z]: [Float; 3]) -> Face {
        let along_z = z.abs().ge(x.abs().max(y.abs()));
        let along_y = y.abs().ge(x.abs());
        Face { along_z, along_y, negative: along_z.select(z, along_y.select(y, x)).lt(0.0) }
    }

    fn pick<T: crate::ir::Word>(self, x: T, y: T, z: T) -> T {
        self.along_z.select(z, self.along_y.select(y, x))
    }

    fn outward(self, value: Float) -> Float {
        self.negative.select(-value, value)
    }

    pub fn number(self) -> Int {
        self.pick(Int::from(0), 2.into(), 4.into()) + self.negative.to_int()
    }

    /// A vector in the face's own frame: right, down and outward.
    pub fn project(self, [x, y, z]: [Float; 3]) -> [Float; 3] {
        [
            self.pick(-self.outward(z), x, self.outward(x)),
            self.pick(-y, self.outward(z), -y),
            self.outward(self.pick(x, y, z)),
        ]
    }

    fn unproject(self, [s, t, major]: [Float; 3]) -> [Float; 3] {
        let [outward_s, outward_t, major] = [s, t, major].map(|value| self.outward(value));
        [self.pick(major, s, outward_s), self.pick(-t, major, -t), self.pick(-outward_s, outward_t, major)]
    }

    /// The column, row and face of a texel that may lie one step beyond this face. Beyond a corner there is no texel,
    /// and one of the three that meet there stands in.
    pub fn neighbour(self, [column, row]: [Int; 2], size: Int) -> [Int; 3] {
        let last = size - 1;
        let row = column.below(size).select(row, row.clamp(0, last));
        let beyond = !(column.below(size) & row.below(size));
        // In half texels from the cube's centre, the step beyond is the longest component and so picks the new face.
        let direction =
            self.unproject([column * 2 - last, row * 2 - last, beyond.select(last, size)].map(Int::to_float));
        let face = Face::of(direction);
        let [column, row, _] =
            face.project(direction).map(|half_texels| ((half_texels.to_int() + last) >> 1).umin(last));
        [column, row, face.number()]
    }
}
