//! Pieces of a page that needs no other file and runs no script.

use base64::prelude::{BASE64_STANDARD, Engine};

/// A second defence, behind `text`.
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/// Everything that comes from the user or the application goes through here.
pub fn text(raw: &str) -> String {
    [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")]
        .iter()
        .fold(raw.to_owned(), |text, (character, entity)| text.replace(*character, entity))
}

pub fn note(markup: &str) -> String {
    format!("<p class=note>{markup}</p>\n")
}

/// Each row is the markup of its cells.
pub fn table(headings: &[&str], rows: impl Iterator<Item = String>) -> String {
    let headings: String = headings.iter().map(|heading| format!("<th>{heading}")).collect();
    let rows: String = rows.map(|cells| format!("<tr>{cells}\n")).collect();
    format!("<div class=scroll><table>\n<thead><tr>{headings}\n<tbody>\n{rows}</table></div>\n")
}

/// A row of numbers, each under its name.
pub fn figures(named: &[(&str, String)]) -> String {
    let items: String = named.iter().map(|(name, value)| format!("<div><dt>{name}<dd>{value}</div>\n")).collect();
    format!("<dl>\n{items}</dl>\n")
}

pub fn image(description: &str, png: &[u8]) -> String {
    format!("<img alt=\"{}\" src=\"data:image/png;base64,{}\">", text(description), BASE64_STANDARD.encode(png))
}

pub fn page(title: &str, own_style: &str, body: &str) -> String {
    let title = text(title);
    let style = include_str!("page.css");
    format!(
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
         <meta http-equiv=Content-Security-Policy content=\"{POLICY}\">\n\
         <meta name=viewport content=\"width=device-width\">\n\
         <title>{title}</title>\n<style>\n{style}{own_style}</style>\n<h1>{title}</h1>\n{body}</html>\n"
    )
}
