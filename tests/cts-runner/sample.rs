//! A random sample in which each second-level group's share goes by the square root of its size.

use crate::random::Random;
use std::collections::BTreeMap;

/// `dEQP-VK.api.smoke` for `dEQP-VK.api.smoke.triangle`, and `dEQP-VK.info` for `dEQP-VK.info.build`.
fn group(case: &str) -> &str {
    &case[..case.match_indices('.').take(3).last().map_or(0, |(at, _)| at)]
}

/// Each group's quota. The smallest groups go first, and what they cannot fill passes to the others.
fn quotas(mut wanted: usize, sizes: BTreeMap<String, usize>) -> BTreeMap<String, (usize, usize)> {
    let mut groups: Vec<_> = sizes.into_iter().collect();
    groups.sort_by_key(|&(_, size)| size);
    let mut weight_left: f64 = groups.iter().map(|&(_, size)| (size as f64).sqrt()).sum();
    let share = |(name, size): (String, usize)| {
        let weight = (size as f64).sqrt();
        let quota = ((wanted as f64 * weight / weight_left).round() as usize).min(size).min(wanted);
        (wanted, weight_left) = (wanted - quota, weight_left - weight);
        (name, (quota, size))
    };
    groups.into_iter().map(share).collect()
}

/// `size` of the cases that `cases` visits, in their order.
pub fn draw(size: usize, seed: u64, mut cases: impl FnMut(&mut dyn FnMut(&str))) -> Vec<String> {
    let mut sizes = BTreeMap::new();
    cases(&mut |case| *sizes.entry(group(case).to_string()).or_default() += 1);
    let (mut quotas, mut random, mut chosen) = (quotas(size, sizes), Random(seed), vec![]);
    cases(&mut |case| {
        let (wanted, left) = quotas.get_mut(group(case)).expect("both visits see the same cases");
        if random.below(*left) < *wanted {
            chosen.push(case.into());
            *wanted -= 1;
        }
        *left -= 1;
    });
    chosen
}

#[test]
fn shares_go_by_square_roots_and_the_seed_picks_the_cases() {
    let groups = [("a", 4), ("b", 100), ("c", 10_000)];
    let cases: Vec<_> =
        groups.iter().flat_map(|&(name, size)| (0..size).map(move |i| format!("vk.top.{name}.{i}"))).collect();
    let sample = |size, seed| draw(size, seed, |visit| cases.iter().for_each(|case| visit(case)));
    let shares =
        |size| groups.map(|(name, _)| sample(size, 1).iter().filter(|case| group(case).ends_with(name)).count());
    assert_eq!(shares(112), [2, 10, 100]);
    assert_eq!(shares(554), [4, 50, 500]);
    assert_eq!(shares(99_999), [4, 100, 10_000]);
    assert_eq!(sample(50, 1), sample(50, 1));
    assert_ne!(sample(50, 1), sample(50, 2));
}
