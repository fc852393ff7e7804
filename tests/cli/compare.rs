//! `vkiln compare`.

use crate::user::*;
use png::{BitDepth, ColorType};

const SIDE: usize = 16;
pub const MARKUP: &str = "<img src=x onerror=\"document.title='run'\"> & <b>.png";

type Pixels = Vec<[u8; 3]>;

/// Sixty-four colours, of which the first `changed` pixels have `by` added to their green.
pub fn picture(changed: usize, by: u8) -> Pixels {
    let pixel = |at: usize| [(at % 8 * 30) as u8, if at < changed { 20 + by } else { 20 }, (at / 32 * 30) as u8];
    (0..SIDE * SIDE).map(pixel).collect()
}

fn encode(size: [usize; 2], color: ColorType, depth: BitDepth, palette: &[[u8; 3]], data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size[0] as u32, size[1] as u32);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if !palette.is_empty() {
        encoder.set_palette(palette.as_flattened());
    }
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    file
}

pub fn plain(pixels: &Pixels) -> Vec<u8> {
    encode([SIDE, pixels.len() / SIDE], ColorType::Rgb, BitDepth::Eight, &[], pixels.as_flattened())
}

fn deep(pixels: &Pixels) -> Vec<u8> {
    let data: Vec<u8> = pixels.as_flattened().iter().flat_map(|&level| [level; 2]).collect();
    encode([SIDE; 2], ColorType::Rgb, BitDepth::Sixteen, &[], &data)
}

fn with_alpha(pixels: &Pixels, alpha: u8) -> Vec<u8> {
    let data: Vec<u8> = pixels.iter().flat_map(|&[red, green, blue]| [red, green, blue, alpha]).collect();
    encode([SIDE; 2], ColorType::Rgba, BitDepth::Eight, &[], &data)
}

fn indexed(pixels: &Pixels) -> Vec<u8> {
    let mut palette = pixels.clone();
    palette.sort();
    palette.dedup();
    let data: Vec<u8> = pixels.iter().map(|pixel| palette.binary_search(pixel).unwrap() as u8).collect();
    encode([SIDE; 2], ColorType::Indexed, BitDepth::Eight, &palette, &data)
}

/// A file whose rows, each after its filter's byte, are taken on trust.
fn from_rows(side: u32, is_interlaced: bool, rows: &[u8]) -> Vec<u8> {
    let mut info = png::Info::with_size(side, side);
    info.color_type = ColorType::Rgb;
    info.interlaced = is_interlaced;
    let mut file = Vec::new();
    let mut writer = png::Encoder::with_info(&mut file, info).unwrap().write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &fdeflate::compress_to_vec(rows)).unwrap();
    drop(writer);
    file
}

fn interlaced(pixels: &Pixels) -> Vec<u8> {
    // The first column and row of each of Adam7's passes, and its steps.
    let passes = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)];
    let mut rows = Vec::new();
    for (left, top, across, down) in passes {
        for y in (top..SIDE).step_by(down) {
            rows.push(0);
            rows.extend((left..SIDE).step_by(across).flat_map(|x| pixels[y * SIDE + x]));
        }
    }
    from_rows(SIDE as u32, true, &rows)
}

fn compare(user: &User, arguments: &[&str], status: i32) -> Vec<Value> {
    let output = user.vkiln(&["compare", "--json"]).args(arguments).ends_with_status(status);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["passed"], status == 0);
    report["pictures"].as_array().unwrap().clone()
}

#[test]
fn the_way_that_a_picture_is_saved_changes_nothing() {
    let user = User::new();
    let forms: [fn(&Pixels) -> Vec<u8>; 5] = [plain, deep, indexed, interlaced, |pixels| with_alpha(pixels, 255)];
    for (first, old) in forms.iter().enumerate() {
        for (second, new) in forms.iter().enumerate() {
            let name = format!("{first}-{second}.png");
            write(&user.path("old").join(&name), old(&picture(0, 0)));
            write(&user.path("same").join(&name), new(&picture(0, 0)));
            write(&user.path("new").join(&name), new(&picture(10, 7)));
        }
    }
    assert!(compare(&user, &["old", "same"], 0).iter().all(|pair| pair["status"] == "identical"));
    let pairs = compare(&user, &["old", "new"], 1);
    assert_eq!(pairs.len(), 25);
    let rms = (10.0 * 7.0 * 7.0 / 256.0f64).sqrt();
    assert!((pairs[0]["rms_difference"].as_f64().unwrap() - rms).abs() < 1e-3, "{}", pairs[0]);
    for pair in &pairs {
        let figures = json!([pair["different_pixels"], pair["largest_difference"], pair["rms_difference"]]);
        assert_eq!(figures, json!([10, 7.0, pairs[0]["rms_difference"]]), "{pair}");
    }
}

#[test]
fn the_tolerance_and_the_allowance_decide_the_status() {
    let user = User::new();
    write(&user.path("old.png"), plain(&picture(0, 0)));
    write(&user.path("new.png"), plain(&picture(64, 3)));
    let cases = [
        ("--tolerance=2", 1),
        ("--tolerance=3\r", 0),
        ("--allow-pixels=63", 1),
        ("--allow-pixels=64", 0),
        ("--allow-pixels=24.9%", 1),
        ("--allow-pixels=25 %", 0),
    ];
    for (flag, status) in cases {
        let pairs = compare(&user, &["old.png", "new.png", flag], status);
        assert_eq!(pairs[0]["status"], if status == 0 { "within-tolerance" } else { "different" });
    }
    user.vkiln(&["compare", "old.png", "new.png", "--tolerance=256"]).fails(2, "0 to 255");
}

#[test]
fn alpha_hidden_colours_and_the_sixteenth_bit_count() {
    let user = User::new();
    let deep_grey = |low: u8| encode([1, 1], ColorType::Grayscale, BitDepth::Sixteen, &[], &[9, low]);
    let pairs = [
        [with_alpha(&picture(0, 0), 255), with_alpha(&picture(0, 0), 254)],
        [with_alpha(&picture(0, 0), 0), with_alpha(&picture(1, 1), 0)],
        [deep_grey(9), deep_grey(10)],
    ];
    for [old, new] in pairs {
        write(&user.path("old.png"), old);
        write(&user.path("new.png"), new);
        assert_eq!(compare(&user, &["old.png", "new.png"], 1)[0]["status"], "different");
    }
}

/// The folders `old` and `new`, with a pair of every kind.
pub fn write_folders(user: &User) {
    let reference = plain(&picture(0, 0));
    let pairs = [
        ("a-slight.png", plain(&picture(3, 9))),
        ("below/b-heavy.PNG", plain(&picture(100, 200))),
        (MARKUP, plain(&picture(1, 1))),
        ("same.png", reference.clone()),
        ("short.png", plain(&picture(0, 0)[..SIDE * 4].to_vec())),
        ("cut.png", reference[..reference.len() / 2].to_vec()),
    ];
    for (name, new) in pairs {
        write(&user.path("old").join(name), &reference);
        write(&user.path("new").join(name), new);
    }
    write(&user.path("old/gone.png"), &reference);
    write(&user.path("new/added.png"), &reference);
    write(&user.path("new/notes.txt"), "no picture");
    write(&user.path("new/._same.png"), "no picture");
}

#[test]
fn folders_are_paired_by_name_and_the_worst_come_first() {
    let user = User::new();
    write_folders(&user);
    let expected = [
        ("cut.png", "unreadable", "cannot read new/cut.png"),
        ("added.png", "missing", "new/added.png has no partner old/added.png"),
        ("gone.png", "missing", "old/gone.png has no partner new/gone.png"),
        ("short.png", "different-size", "old/short.png is 16×16, but new/short.png is 16×4"),
        ("below/b-heavy.PNG", "different", "100 of 256 pixels differ"),
        ("a-slight.png", "different", "by up to 9"),
        (MARKUP, "within-tolerance", "0 over the tolerance"),
        ("same.png", "identical", "0 of 256"),
    ];
    let pairs = compare(&user, &["old", "new", "--tolerance", "1"], 1);
    assert_eq!(pairs.len(), expected.len());
    for (pair, (name, status, message)) in pairs.iter().zip(expected) {
        assert_eq!([&pair["name"], &pair["status"]], [name, status]);
        expect_parts(pair["message"].as_str().unwrap(), &[message]);
    }
    let printed = user.vkiln(&["compare", "old", "new"]).ends_with_status(1).stdout;
    expect_parts(&String::from_utf8(printed).unwrap(), &expected.map(|(.., message)| message)[..6]);
    assert_eq!(compare(&user, &["old", "new/same.png"], 0)[0]["old"], "old/same.png");
}

#[test]
fn nothing_to_compare_is_a_failure_and_no_picture_is_overwritten() {
    let user = User::new();
    write(&user.path("empty/notes.txt"), "");
    write(&user.path("huge.png"), from_rows(100_000, false, &[0]));
    user.vkiln(&["compare", "empty", "empty"]).fails(1, "no picture in empty");
    user.vkiln(&["compare", "empty", "absent"]).fails(1, "cannot read absent");
    user.vkiln(&["compare", "huge.png", "huge.png", "--out", "huge.png"]).fails(1, "HTML page");
    expect_parts(compare(&user, &["huge.png", "huge.png"], 1)[0]["message"].as_str().unwrap(), &["huge.png", "limit"]);
}
