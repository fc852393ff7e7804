//! The driver's settings as flags, made from the table that the driver reads its variables by.

use crate::table::{self, Form, Setting};
use anyhow::Result;
use clap::builder::{OsStringValueParser, PossibleValue, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use std::ffi::{OsStr, OsString};

/// The flags that were given, with their tidy values.
pub struct Settings(Vec<(&'static Setting, OsString)>);

impl Settings {
    /// The variables that the flags stand for. Paths are absolute, since programs change directory.
    pub fn variables(&self) -> Result<Vec<(&'static str, OsString)>> {
        let mut variables = Vec::new();
        for (setting, value) in &self.0 {
            let value = if setting.form.is_path() { std::path::absolute(value)?.into() } else { value.clone() };
            variables.push((setting.variable, value));
        }
        Ok(variables)
    }
}

/// Lets clap check a value, and list the words of a form in help and completions.
impl TypedValueParser for Form {
    type Value = OsString;

    fn parse_ref(&self, command: &Command, argument: Option<&Arg>, typed: &OsStr) -> Result<OsString, clap::Error> {
        let form = *self;
        let tidy = move |typed: OsString| form.tidy(&typed).map_err(|expected| format!("expected {expected}"));
        OsStringValueParser::new().try_map(tidy).parse_ref(command, argument, typed)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        let words = match *self {
            Form::Word(words) | Form::Words(words) => words,
            Form::Switch => &["on", "off"],
            _ => return None,
        };
        Some(Box::new(words.iter().map(PossibleValue::new)))
    }
}

fn flag(setting: &Setting) -> Arg {
    let flag = Arg::new(setting.variable).long(setting.flag).value_parser(setting.form);
    let flag = flag.help(format!("{} [{}]", setting.help, setting.variable)).help_heading("Driver settings");
    match setting.form {
        Form::Flag => flag.action(ArgAction::Set).num_args(0).default_missing_value("1"),
        Form::Switch => flag.value_name("SWITCH"),
        Form::Word(_) => flag.value_name("VALUE"),
        Form::Words(_) => flag.value_name("KINDS").action(ArgAction::Append),
        Form::Checks => {
            let flag = flag.value_name("KINDS").action(ArgAction::Append);
            flag.num_args(0..=1).require_equals(true).default_missing_value("1")
        }
        Form::Seed => flag.value_name("SEED"),
        Form::Threads => flag.value_name("N"),
        Form::Mebibytes => flag.value_name("MIB"),
        Form::Seconds => flag.value_name("SECONDS"),
        Form::Range => flag.value_name("RANGE"),
        Form::Version => flag.value_name("A.B.C.D"),
        Form::File => flag.value_name("FILE").value_hint(ValueHint::FilePath),
        Form::Directory => flag.value_name("DIR").value_hint(ValueHint::DirPath),
    }
}

/// `--check` may be followed by its kinds or by a program. This joins it to a word that names a kind, as clap needs.
pub fn join_kinds(mut words: Vec<OsString>) -> Vec<OsString> {
    let flag = format!("--{}", table::CHECK.flag);
    let is_kind = |word: &str| table::checks::Checks::named(word.trim()).is_some();
    let mut place = 0;
    while let [word, next, ..] = &words[place..]
        && word != "--"
    {
        let kinds = next.to_string_lossy();
        if *word == *flag && kinds.to_lowercase().split(',').any(is_kind) {
            words.splice(place..place + 2, [format!("{flag}={kinds}").into()]);
        }
        place += 1;
    }
    words
}

impl clap::Args for Settings {
    fn augment_args(command: Command) -> Command {
        command.args(table::ALL.iter().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Settings {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |setting: &'static Setting| {
            let values: Vec<OsString> = matches.get_many(setting.variable)?.cloned().collect();
            Some((setting, values.join(OsStr::new(","))))
        };
        Ok(Settings(table::ALL.iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// Reads any other flag's value as a setting's is read: trimmed, and in any letter case.
pub fn tidied<P: TypedValueParser>(parser: P) -> Tidied<P> {
    Tidied(parser)
}

#[derive(Clone)]
pub struct Tidied<P>(P);

impl<P: TypedValueParser> TypedValueParser for Tidied<P> {
    type Value = P::Value;

    fn parse_ref(&self, command: &Command, argument: Option<&Arg>, typed: &OsStr) -> Result<P::Value, clap::Error> {
        self.0.parse_ref(command, argument, typed.to_string_lossy().trim().to_lowercase().as_ref())
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        self.0.possible_values()
    }
}
