//! `vkiln env`: the environment, quoted for whatever will read it.

use crate::record::outcome::quote;
use crate::settings::tidied;
use crate::variables::Change;
use crate::{elevated, environment};
use anyhow::{Context, Result};
use clap::builder::EnumValueParser;
use std::io::Write;

#[derive(clap::Args)]
pub struct Options {
    /// Syntax to print
    #[arg(long, value_enum, default_value_t = Syntax::Sh, value_parser = tidied(EnumValueParser::<Syntax>::new()))]
    shell: Syntax,
    /// Print a JSON object, in which null unsets a variable
    #[arg(long, conflicts_with = "shell")]
    json: bool,
    #[command(flatten)]
    environment: environment::Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Syntax {
    /// POSIX shells
    #[value(alias = "bash", alias = "zsh")]
    Sh,
    Fish,
    #[value(alias = "pwsh")]
    Powershell,
    /// The file $GITHUB_ENV of GitHub Actions
    Github,
}

pub fn print_environment(options: &Options, out: &mut impl Write) -> Result<()> {
    elevated::check_variables_suffice()?;
    let changes = options.environment.changes()?;
    let variables = changes.iter().map(as_text).collect::<Result<Vec<_>>>()?;
    if options.json {
        writeln!(out, "{:#}", variables.into_iter().collect::<serde_json::Value>())?;
    } else {
        for (name, value) in variables {
            writeln!(out, "{}", assignment(options.shell, name, value))?;
        }
    }
    Ok(())
}

fn as_text(Change { name, value, .. }: &Change) -> Result<(&str, Option<&str>)> {
    let text = value.as_ref().map(|value| value.to_str().with_context(|| format!("{name}={value:?} is not UTF-8")));
    Ok((name, text.transpose()?))
}

/// A quotation mark is escaped by doubling it, and the typographic ones count too.
fn quote_for_powershell(value: &str) -> String {
    let marks = ["'", "\u{2018}", "\u{2019}", "\u{201a}", "\u{201b}"];
    format!("'{}'", marks.iter().fold(value.to_owned(), |text, mark| text.replace(mark, &mark.repeat(2))))
}

fn assignment(syntax: Syntax, name: &str, value: Option<&str>) -> String {
    match (syntax, value) {
        (Syntax::Sh, Some(value)) => format!("export {name}={}", quote(value)),
        (Syntax::Sh, None) => format!("unset {name}"),
        (Syntax::Fish, Some(value)) => format!("set -gx {name} '{}'", value.replace('\\', r"\\").replace('\'', r"\'")),
        (Syntax::Fish, None) => format!("set -e {name}"),
        (Syntax::Powershell, Some(value)) => format!("$env:{name} = {}", quote_for_powershell(value)),
        (Syntax::Powershell, None) => format!("$env:{name} = $null"),
        (Syntax::Github, Some(value)) if value.contains(['\n', '\r']) => {
            let mut delimiter = String::from("VKILN_END");
            while value.contains(&delimiter) {
                delimiter.push('_');
            }
            format!("{name}<<{delimiter}\n{value}\n{delimiter}")
        }
        // That file cannot unset a variable, but an empty value does no harm to the loader.
        (Syntax::Github, value) => format!("{name}={}", value.unwrap_or_default()),
    }
}
