//! Reads `#[component(...)]` and its siblings.

use proc_macro2::TokenStream;
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, Expr, Ident, LitInt, LitStr, Path, Token, Type, parenthesized};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Component,
    Relation,
    Resource,
    Event,
}

impl Kind {
    pub fn trait_name(self) -> &'static str {
        match self {
            Kind::Component => "Component",
            Kind::Relation => "Relation",
            Kind::Resource => "Resource",
            Kind::Event => "Event",
        }
    }

    fn keys(self) -> Vec<&'static str> {
        let own: &[&str] = match self {
            Kind::Component => &[
                "sparse",
                "immutable",
                "transient",
                "local",
                "no_inherit",
                "no_copy",
                "remap",
                "requires",
                "one_of",
            ],
            Kind::Relation => &["exclusive", "acyclic", "symmetric", "inherit", "on_target_despawn"],
            Kind::Resource => &["transient", "local"],
            Kind::Event => &["transient"],
        };
        [own, &["name", "version", "clone", "serde", "crate"]].concat()
    }
}

#[derive(Default)]
pub struct Options {
    pub name: Option<LitStr>,
    pub library: Option<Path>,
    /// Calls to chain onto the type's `Descriptor`.
    pub calls: Vec<TokenStream>,
    /// The types in `requires`.
    pub required: Vec<Type>,
    seen: Vec<String>,
}

impl Options {
    pub fn parse(attributes: &[Attribute], kind: Kind) -> syn::Result<Self> {
        let mut options = Options::default();
        let own_name = kind.trait_name().to_lowercase();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident(&own_name)) {
            attribute.parse_nested_meta(|meta| options.parse_one(&meta, kind))?;
        }
        Ok(options)
    }

    pub fn has(&self, key: &str) -> bool {
        self.seen.iter().any(|seen| seen == key)
    }

    fn parse_one(&mut self, meta: &ParseNestedMeta, kind: Kind) -> syn::Result<()> {
        let key = meta.path.get_ident().map(Ident::to_string).unwrap_or_default();
        if !kind.keys().contains(&key.as_str()) {
            return Err(meta.error(format!("unknown option; use one of: {}", kind.keys().join(", "))));
        }
        if self.has(&key) && key != "requires" {
            return Err(meta.error(format!("`{key}` is given twice; remove one")));
        }
        if key == "local" && self.has("transient") || key == "transient" && self.has("local") {
            return Err(
                meta.error("a restore drops what is `transient` and keeps what is `local`; choose one")
            );
        }
        match key.as_str() {
            "name" => self.name = Some(non_empty(meta)?),
            "crate" => self.library = Some(library_path(meta)?),
            "one_of" => {
                let set = non_empty(meta)?;
                self.calls.push(quote!(.one_of(#set)));
            }
            "version" => {
                let literal: LitInt = meta.value()?.parse()?;
                let version: u32 = literal.base10_parse()?;
                if version == 0 {
                    return Err(syn::Error::new(literal.span(), "versions start at 1"));
                }
                self.calls.push(quote!(.version(#version)));
            }
            "on_target_despawn" => self.calls.push(despawn_policy(meta)?),
            "requires" => self.parse_requires(meta)?,
            "clone" | "serde" => {}
            _ => {
                let flag = &meta.path;
                self.calls.push(quote!(.#flag()));
            }
        }
        self.seen.push(key);
        if self.has("symmetric") && self.has("acyclic") {
            return Err(meta.error("a symmetric link is a cycle; remove `symmetric` or `acyclic`"));
        }
        Ok(())
    }

    fn parse_requires(&mut self, meta: &ParseNestedMeta) -> syn::Result<()> {
        let list;
        parenthesized!(list in meta.input);
        while !list.is_empty() {
            let required: Type = list.parse()?;
            let value = match list.parse::<Option<Token![=]>>()? {
                Some(_) => list.parse::<Expr>().map(|value| quote!(#value))?,
                None => quote!(<#required as ::core::default::Default>::default()),
            };
            self.calls.push(quote!(.requires::<#required>(|| #value)));
            self.required.push(required);
            if !list.is_empty() {
                list.parse::<Token![,]>()?;
            }
        }
        Ok(())
    }
}

/// Reads an attribute that takes only `crate`, such as `#[bundle(crate = ...)]`.
pub fn given_library(input: &syn::DeriveInput, name: &str) -> syn::Result<Option<Path>> {
    let mut library = None;
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident(name)) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("crate") {
                let what = if name == "bundle" { "a bundle".to_owned() } else { format!("`{name}`") };
                return Err(meta.error(format!("unknown option; {what} takes only `crate`")));
            }
            library = Some(library_path(&meta)?);
            Ok(())
        })?;
    }
    Ok(library)
}

/// The value of `crate`: a path, bare or in quotes.
fn library_path(meta: &ParseNestedMeta) -> syn::Result<Path> {
    let value = meta.value()?;
    if value.peek(LitStr) { value.parse::<LitStr>()?.parse() } else { value.parse() }
}

fn non_empty(meta: &ParseNestedMeta) -> syn::Result<LitStr> {
    let text: LitStr = meta.value()?.parse()?;
    if text.value().trim().is_empty() {
        return Err(syn::Error::new(text.span(), "a name cannot be empty"));
    }
    Ok(text)
}

fn despawn_policy(meta: &ParseNestedMeta) -> syn::Result<TokenStream> {
    let policy: LitStr = meta.value()?.parse()?;
    match policy.value().as_str() {
        "unlink" => Ok(quote!()),
        "despawn" => Ok(quote!(.despawn_with_target())),
        "refuse" => Ok(quote!(.protect_target())),
        _ => Err(syn::Error::new(policy.span(), r#"use "unlink", "despawn" or "refuse""#)),
    }
}
