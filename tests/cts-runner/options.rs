//! The command line.

use crate::{Result, project};
use std::path::PathBuf;

pub const USAGE: &str = "\
usage: DEQP_VK=PATH tests/cts [LIST...] [OPTION...]

A LIST is the name of a list in cts-lists/, a file of patterns, or a pattern such as 'dEQP-VK.api.smoke.*'.

  --sample N       run N random cases of the lists, or of `all` if none is named
  --seed N         the sample's seed (default 1)
  --manifest FILE  the driver (default: this project's release build)
  --against PATH   an earlier run's directory or results.csv: what passed there must pass again
  --out DIR        where results and logs go (default target/cts/last)
  --shard I/N      run the Ith of N equal parts
  --jobs N         processes at once (default: one for each core)
  --timeout N      seconds for each case (default 120)
  --print          print the selected cases, and run nothing

The exit status is 1 if there is a regression, and 2 if the run could not be made.";

pub struct Options {
    pub lists: Vec<String>,
    pub sample: Option<usize>,
    pub seed: u64,
    pub manifest: Option<PathBuf>,
    pub against: Option<PathBuf>,
    pub out: PathBuf,
    pub shard: (usize, usize),
    pub jobs: u32,
    pub timeout: u32,
    pub print: bool,
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T> {
    Ok(text.parse().map_err(|_| format!("`{text}` is not a whole number"))?)
}

fn shard(text: &str) -> Result<(usize, usize)> {
    match text.split_once('/').map(|(part, parts)| (part.parse(), parts.parse())) {
        Some((Ok(part), Ok(parts))) if (1..=parts).contains(&part) => Ok((part, parts)),
        _ => Err(format!("`{text}` is not a shard such as 1/4").into()),
    }
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self> {
        let mut options = Self {
            lists: vec![],
            sample: None,
            seed: 1,
            manifest: None,
            against: None,
            out: project("target/cts/last"),
            shard: (1, 1),
            jobs: 0,
            timeout: 120,
            print: false,
        };
        while let Some(argument) = arguments.next() {
            let mut value = || arguments.next().ok_or(format!("{argument} needs a value"));
            match argument.as_str() {
                "--sample" => options.sample = Some(number(&value()?)?),
                "--seed" => options.seed = number(&value()?)?,
                "--manifest" => options.manifest = Some(value()?.into()),
                "--against" => options.against = Some(value()?.into()),
                "--out" => options.out = value()?.into(),
                "--shard" => options.shard = shard(&value()?)?,
                "--jobs" => options.jobs = number(&value()?)?,
                "--timeout" => options.timeout = number(&value()?)?,
                "--print" => options.print = true,
                _ if argument.starts_with('-') => return Err(format!("unknown option {argument}\n{USAGE}").into()),
                _ => options.lists.push(argument),
            }
        }
        if options.lists.is_empty() {
            options.sample.ok_or(format!("name a list, or give --sample\n{USAGE}"))?;
            options.lists.push("all".into());
        }
        Ok(options)
    }
}
