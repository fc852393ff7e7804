//! Reads from a crate's tokens which names each module defines, imports and mentions.
//!
//! Tokens serve better than a syntax tree here, since they include the paths inside macros. Code for tests is left out.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};

/// The segments of a path, or of a module's path from the crate's root.
pub type Path = Vec<String>;

/// The keywords that the name of a new item follows.
const DEFINING: [&str; 8] = ["fn", "struct", "enum", "union", "trait", "type", "const", "static"];

pub struct Mention {
    pub path: Path,
    pub line: usize,
}

#[derive(Default)]
pub struct Module {
    pub file: String,
    pub items: BTreeSet<String>,
    /// What each name of a `use` stands for.
    pub aliases: BTreeMap<String, Path>,
    /// The paths before a `::*`.
    pub globs: Vec<Path>,
    pub mentions: Vec<Mention>,
}

pub type Modules = BTreeMap<Path, Module>;
/// Gives a file's text, if it exists.
pub type Files<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Reads the crate whose root is this file.
pub fn read(root: &str, files: Files) -> Modules {
    let folder = root.rsplit_once('/').expect("the root is in a folder").0;
    let mut reader = Reader { folder, files, modules: Modules::new() };
    reader.read_file(&[], root);
    reader.modules
}

struct Reader<'a> {
    /// That of the crate's root.
    folder: &'a str,
    files: Files<'a>,
    modules: Modules,
}

fn is_punct(token: Option<&TokenTree>, character: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == character)
}

fn starts_with_separator(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [TokenTree::Punct(first), ..] if first.as_char() == ':' && first.spacing() == Spacing::Joint)
        && is_punct(tokens.get(1), ':')
}

/// Takes `a::b::c` from the front, and a separator after it.
fn take_path(tokens: &mut &[TokenTree]) -> Path {
    let mut path = Path::new();
    while let [TokenTree::Ident(name), rest @ ..] = tokens {
        path.push(name.to_string());
        *tokens = rest;
        if !starts_with_separator(rest) {
            break;
        }
        *tokens = &rest[2..];
    }
    path
}

/// Takes tokens through the next semicolon or block.
fn skip_item(tokens: &mut &[TokenTree]) {
    while let Some(token) = tokens.split_off_first() {
        let is_block = matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
        if is_block || is_punct(Some(token), ';') {
            return;
        }
    }
}

impl Module {
    /// Adds the comma-separated trees of a `use`.
    fn add_imports(&mut self, prefix: &[String], trees: &[TokenTree]) {
        for mut tree in trees.split(|token| is_punct(Some(token), ',')) {
            let Some(line) = tree.first().map(|token| token.span().start().line) else { continue };
            let mut path = [prefix, &take_path(&mut tree)].concat();
            path.pop_if(|last| last == "self");
            match tree {
                [TokenTree::Group(list)] => {
                    self.add_imports(&path, &Vec::from_iter(list.stream()));
                    continue;
                }
                [TokenTree::Punct(_star)] => self.globs.push(path.clone()),
                [_as, name] => _ = self.aliases.insert(name.to_string(), path.clone()),
                _ => self.aliases.extend(path.last().map(|name| (name.clone(), path.clone()))),
            }
            self.mentions.push(Mention { path, line });
        }
    }
}

impl Reader<'_> {
    fn read_file(&mut self, module: &[String], file: &str) {
        let text = (self.files)(file).unwrap_or_else(|| panic!("cannot read {file}"));
        self.read_module(module, file, text.parse().unwrap_or_else(|error| panic!("{file}: {error}")));
    }

    fn read_module(&mut self, path: &[String], file: &str, tokens: TokenStream) {
        let mut module = Module { file: file.into(), ..Module::default() };
        self.scan(path, &mut module, tokens, true);
        self.modules.insert(path.into(), module);
    }

    /// `tokens` follow the keyword `mod`.
    fn read_child(&mut self, parent: &[String], parent_file: &str, tokens: &[TokenTree]) {
        let path = [parent, &[tokens[0].to_string()]].concat();
        if let Some(TokenTree::Group(body)) = tokens.get(1) {
            return self.read_module(&path, parent_file, body.stream());
        }
        let stem = format!("{}/{}", self.folder, path.join("/"));
        // A module with neither file has a `#[path]` to one outside this crate's folder.
        let candidates = [format!("{stem}.rs"), format!("{stem}/mod.rs")];
        if let Some(file) = candidates.iter().find(|file| (self.files)(file).is_some()) {
            self.read_file(&path, file);
        }
    }

    fn scan(&mut self, path: &[String], module: &mut Module, stream: TokenStream, is_top_level: bool) {
        let all = Vec::from_iter(stream);
        let mut tokens = &all[..];
        while let [first, rest @ ..] = tokens {
            let word = if let TokenTree::Ident(word) = first { word.to_string() } else { String::new() };
            match first {
                TokenTree::Group(attribute) if attribute.stream().to_string() == "cfg (test)" => skip_item(&mut tokens),
                TokenTree::Group(group) => {
                    self.scan(path, module, group.stream(), false);
                    tokens = rest;
                }
                _ if word == "mod" && is_top_level => {
                    self.read_child(path, &module.file, rest);
                    skip_item(&mut tokens);
                }
                _ if word == "use" && !is_punct(rest.first(), '<') => {
                    let end = rest.iter().position(|token| is_punct(Some(token), ';')).unwrap_or(rest.len());
                    module.add_imports(&[], &rest[..end]);
                    tokens = &rest[end..];
                }
                TokenTree::Ident(_) => {
                    if is_top_level && DEFINING.contains(&word.as_str()) {
                        module.items.extend(rest.first().map(TokenTree::to_string));
                    }
                    module.mentions.push(Mention { path: take_path(&mut tokens), line: first.span().start().line });
                }
                _ => tokens = rest,
            }
        }
    }
}
