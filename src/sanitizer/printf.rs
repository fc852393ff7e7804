//! The formatting of `debugPrintfEXT`: C's conversions, and `%v2f` to `%v4f` and the like for vectors.

use super::Raised;
use crate::log::{self, Class};
use crate::spirv::Printed;
use crate::spirv::event::OPERAND_ROW;

/// Bounds the memory that a width or precision can ask for.
const MAX_WIDTH: usize = 1000;

#[derive(Default)]
pub struct Printer {
    /// The arguments so far, as rows.
    rows: Vec<u32>,
}

impl Printer {
    pub fn collect(&mut self, raised: &Raised) {
        let ([count], lanes) = (raised.operands(0), raised.rows.lanes);
        self.rows.extend(&raised.rows.words[(OPERAND_ROW + 1) * lanes..][..count as usize * lanes]);
    }

    pub fn print(&mut self, raised: &Raised) {
        let rows = std::mem::take(&mut self.rows);
        let Some((format, types)) = raised.shader.format_at(raised.position()) else { return };
        for lane in raised.real_lanes() {
            let mut words = rows.iter().skip(lane).step_by(raised.rows.lanes).map(|&word| u64::from(word));
            let arguments = types.iter().map(|&ty| {
                let own: Vec<u64> = words.by_ref().take(ty.words).collect();
                let join = |words: &[u64]| words.iter().rev().fold(0, |all, word| all << 32 | word);
                own.chunks(ty.bits.div_ceil(32) as usize).map(|words| Number { ty, bits: join(words) }).collect()
            });
            let text = render(&format, arguments);
            log::send(Class::Print, format_args!("{}", text.strip_suffix('\n').unwrap_or(&text)));
        }
    }
}

#[derive(Clone, Copy)]
struct Number {
    ty: Printed,
    bits: u64,
}

impl Number {
    fn signed(self) -> i64 {
        (self.bits << (64 - self.ty.bits)) as i64 >> (64 - self.ty.bits)
    }

    fn real(self) -> f64 {
        match (self.ty.float, self.ty.bits) {
            (true, 64) => f64::from_bits(self.bits),
            // The routine has widened the smaller ones.
            (true, _) => f32::from_bits(self.bits as u32).into(),
            (false, _) => self.signed() as f64,
        }
    }
}

struct Conversion<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

/// Splits off the start of `text` that consists of `allowed` characters.
fn take<'a>(text: &mut &'a str, allowed: &str) -> &'a str {
    let taken;
    (taken, *text) = text.split_at(text.find(|letter| !allowed.contains(letter)).unwrap_or(text.len()));
    taken
}

impl<'a> Conversion<'a> {
    /// Reads what follows a `%`. The argument's type says how wide it is and how many components it has.
    fn parse(mut text: &'a str) -> Option<(Conversion<'a>, &'a str)> {
        let number = |text: &mut &str| take(text, "0123456789").parse().unwrap_or(0).min(MAX_WIDTH);
        let (flags, width) = (take(&mut text, "-+ #0"), number(&mut text));
        let precision = (!take(&mut text, ".").is_empty()).then(|| number(&mut text));
        take(&mut text, "v234lh");
        // The extension spells an unsigned 64-bit number `%ul`.
        let (letter, rest) = match text.strip_prefix("ul") {
            Some(rest) => ('u', rest),
            None => (text.chars().next().filter(|&letter| "diuoxXpaAeEfFgG".contains(letter))?, &text[1..]),
        };
        Some((Conversion { flags, width, precision, letter }, rest))
    }

    fn apply(&self, number: Number) -> String {
        let (bits, least, has) = (number.bits, self.precision.unwrap_or(0), |flag| self.flags.contains(flag));
        let sign =
            |is_negative| if is_negative { "-" } else { ["+", " "].into_iter().find(|&flag| has(flag)).unwrap_or("") };
        let alternate = |prefix| if has("#") && bits != 0 { prefix } else { "" };
        let (prefix, digits) = match self.letter.to_ascii_lowercase() {
            'd' | 'i' => (sign(number.signed() < 0), format!("{:0least$}", number.signed().unsigned_abs())),
            'u' => ("", format!("{bits:0least$}")),
            'o' => (alternate("0"), format!("{bits:0least$o}")),
            'x' => (alternate("0x"), format!("{bits:0least$x}")),
            'p' => ("0x", format!("{bits:x}")),
            letter => (sign(number.real().is_sign_negative()), real(number.real().abs(), letter, self.precision)),
        };
        let (width, room) = (self.width, self.width.saturating_sub(prefix.len()));
        let text = match (has("-"), has("0")) {
            (true, _) => format!("{prefix}{digits:<room$}"),
            (_, true) => format!("{prefix}{digits:0>room$}"),
            _ => format!("{:>width$}", format!("{prefix}{digits}")),
        };
        if self.letter.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
    }
}

fn real(value: f64, letter: char, precision: Option<usize>) -> String {
    let scientific = |digits: usize| {
        let text = format!("{value:.digits$e}");
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        (mantissa.to_owned(), exponent.parse::<i32>().unwrap_or(0))
    };
    let trim =
        |text: String| if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text };
    let digits = precision.unwrap_or(6);
    match letter {
        _ if !value.is_finite() => value.to_string().to_ascii_lowercase(),
        'f' => format!("{value:.digits$}"),
        'e' => {
            let (mantissa, exponent) = scientific(digits);
            format!("{mantissa}e{exponent:+03}")
        }
        'g' => match scientific(digits.max(1) - 1) {
            (_, exponent) if (-4..digits.max(1) as i32).contains(&exponent) => {
                trim(format!("{value:.*}", (digits.max(1) as i32 - 1 - exponent) as usize))
            }
            (mantissa, exponent) => format!("{}e{exponent:+03}", trim(mantissa)),
        },
        _ => {
            let (biased, fraction) = ((value.to_bits() >> 52) as i32, value.to_bits() & ((1 << 52) - 1));
            let exponent = if value == 0.0 { 0 } else { biased.max(1) - 1023 };
            format!("0x{}p{exponent:+}", trim(format!("{}.{fraction:013x}", biased.min(1))))
        }
    }
}

/// A conversion that is malformed or has no argument stays as it was written.
fn render(mut format: &str, mut arguments: impl Iterator<Item = Vec<Number>>) -> String {
    let mut text = String::new();
    while let Some((before, after)) = format.split_once('%') {
        text += before;
        match Conversion::parse(after).and_then(|parsed| Some((parsed, arguments.next()?))) {
            Some(((conversion, rest), components)) => {
                text += &components.into_iter().map(|number| conversion.apply(number)).collect::<Vec<_>>().join(", ");
                format = rest;
            }
            None => {
                text.push('%');
                format = after.strip_prefix('%').unwrap_or(after);
            }
        }
    }
    text + format
}
