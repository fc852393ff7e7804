//! Orders a run of straight code so that its values stay in the registers.
//!
//! An unrolled matrix product adds one term to each of its sums, and then the next term to each. If the sums do not fit in
//! the registers, each addition loads and stores one. So where a run computes more results than that, all that a few of
//! them need is done first, and then the same for the next few: a *group* at a time.
//!
//! Where each value has many parts, only a few values fit at all, and the parts alone keep the CPU busy. There, anything is
//! computed *on demand*.

use super::timing::{Model, is_plain_load};
use crate::ir::{Class, Function, Op, Value};
use std::ops::Range;

/// Shorter runs have too little to gain.
const LEAST_LENGTH: u32 = 64;
/// In percent of the present order's loads and stores, what an order in groups must stay below.
const MOST_TRAFFIC: usize = 70;
/// With this many parts, a value is computed on demand.
const MANY_PARTS: u32 = 4;

struct Run<'a> {
    function: &'a Function,
    model: Model,
    range: Range<Value>,
}

/// A better order for a run, if there is one.
pub fn regroup(function: &Function, model: Model, range: Range<Value>) -> Option<Vec<Value>> {
    if range.end.0 - range.start.0 < LEAST_LENGTH {
        return None;
    }
    let run = Run { function, model, range };
    run.in_groups().or_else(|| run.on_demand())
}

impl Run<'_> {
    fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        (self.range.start.0..self.range.end.0).map(Value)
    }

    fn place_of(&self, value: Value) -> Option<usize> {
        self.range.contains(&value).then(|| value.index() - self.range.start.index())
    }

    /// The multiply-adds that nothing in the run uses.
    fn results(&self) -> Vec<Value> {
        let mut is_used = vec![false; self.values().count()];
        for arg in self.values().flat_map(|value| &self.function[value].args) {
            if let Some(place) = self.place_of(*arg) {
                is_used[place] = true;
            }
        }
        let is_sum = |value: Value| self.function[value].op == Op::Fma && self.function[value].class == Class::Varying;
        self.values()
            .zip(is_used)
            .filter(|&(value, is_used)| !is_used && is_sum(value))
            .map(|(value, _)| value)
            .collect()
    }

    /// A group's sums take about half the registers, and their operands the rest.
    fn group_size(&self) -> usize {
        (self.model.registers / 2 / self.model.parts).max(1) as usize
    }

    /// Sums share operands with their neighbours in a row of the product, and in a column. Both kinds of group are tried.
    fn in_groups(&self) -> Option<Vec<Value>> {
        let size = self.group_size();
        let results = self.results();
        if results.len() < 2 * size {
            return None;
        }
        let count = results.len().div_ceil(size);
        let orders =
            [self.order_by(&results, |number| number / size), self.order_by(&results, |number| number % count)];
        let (traffic, best) = orders.into_iter().map(|order| (self.traffic(&order), order)).min()?;
        (100 * traffic < MOST_TRAFFIC * self.present_traffic()).then_some(best)
    }

    /// Each instruction goes with the first group that needs it, or else comes after them all.
    fn order_by(&self, results: &[Value], group_of: impl Fn(usize) -> usize) -> Vec<Value> {
        let first = self.range.start.index();
        let mut groups = vec![usize::MAX; self.values().count()];
        for (number, result) in results.iter().enumerate() {
            groups[result.index() - first] = group_of(number);
        }
        for value in self.values().rev() {
            for place in self.function[value].args.iter().filter_map(|&arg| self.place_of(arg)) {
                groups[place] = groups[place].min(groups[value.index() - first]);
            }
        }
        // The further results of a load follow it directly.
        let group = |value: Value| match self.function[value].op {
            Op::Result(_) => groups[self.function[value].args[0].index() - first],
            _ => groups[value.index() - first],
        };
        let mut sorted: Vec<Value> = self.values().collect();
        sorted.sort_by_key(|&value| group(value));

        // Loading a word again costs less than keeping it in the frame for the next group.
        let mut loaded_for = groups.clone();
        let mut order = Vec::with_capacity(sorted.len());
        for value in sorted {
            for &arg in self.function[value].args.iter().filter(|&&arg| is_plain_load(self.function, arg)) {
                if let Some(place) = self.place_of(arg)
                    && std::mem::replace(&mut loaded_for[place], group(value)) != group(value)
                {
                    order.push(arg);
                }
            }
            order.push(value);
        }
        order
    }

    fn on_demand(&self) -> Option<Vec<Value>> {
        if self.model.parts < MANY_PARTS {
            return None;
        }
        Some(self.depth_first()).filter(|order| self.traffic(order) < self.present_traffic())
    }

    /// Each instruction comes just before the first that needs it. Of several operands the deepest is made first, which
    /// keeps the fewest waiting (Sethi and Ullman, 1970).
    fn depth_first(&self) -> Vec<Value> {
        let count = self.values().count();
        let mut depths = vec![0u32; count];
        let mut is_used = vec![false; count];
        for (place, value) in self.values().enumerate() {
            for operand in self.function[value].args.iter().filter_map(|&arg| self.place_of(arg)) {
                depths[place] = depths[place].max(depths[operand] + 1);
                is_used[operand] = true;
            }
        }
        let mut is_placed = vec![false; count];
        let mut order = Vec::with_capacity(count);
        let mut pending: Vec<usize> = (0..count).rev().filter(|&place| !is_used[place]).collect();
        while let Some(&place) = pending.last() {
            let value = Value(self.range.start.0 + place as u32);
            let operands = self.function[value].args.iter().filter_map(|&arg| self.place_of(arg));
            if let Some(deepest) =
                operands.filter(|&operand| !is_placed[operand]).max_by_key(|&operand| depths[operand])
            {
                pending.push(deepest);
                continue;
            }
            pending.pop();
            if !is_placed[place] {
                for (_, result) in self.function.results(value) {
                    is_placed[result.index() - self.range.start.index()] = true;
                    order.push(result);
                }
            }
        }
        order
    }

    fn present_traffic(&self) -> usize {
        self.traffic(&self.values().collect::<Vec<_>>())
    }

    /// About how many registers an order stores and loads, if a value stays in its own only while it is used often.
    fn traffic(&self, order: &[Value]) -> usize {
        let patience = 3 * self.group_size();
        // By place: when it was last touched, and whether it has been stored.
        let mut states = vec![(0, false); self.values().count()];
        let mut traffic = 0;
        for (time, &value) in order.iter().enumerate() {
            for &arg in &self.function[value].args {
                let Some(place) = self.place_of(arg) else { continue };
                let (touched, is_stored) = &mut states[place];
                if time - std::mem::replace(touched, time) > patience {
                    let moves = if std::mem::replace(is_stored, true) { 1 } else { 3 };
                    traffic += moves * self.model.parts_of(&self.function[arg]) as usize;
                }
            }
            states[value.index() - self.range.start.index()] = (time, false);
            if is_plain_load(self.function, value) {
                traffic += self.model.parts_of(&self.function[value]) as usize;
            }
        }
        traffic
    }
}
