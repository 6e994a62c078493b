//! Lets generated code compile wherever the user's own type does.
//!
//! A derive's output lands in a crate that may know Sinew by another name, and may forbid any lint. So the output
//! finds the library through [`library`], and never allows a lint of its own accord: a `forbid` would refuse that.
//! The compiler spares generated tokens most lints anyway, and the user's own `allow`s cover the user's tokens.

use proc_macro_crate::{Error, FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Field, GenericParam, Ident, Path};

/// The path of the library: the one given with `crate = ...`, or else its name in the user's manifest.
pub fn library(given: Option<&Path>) -> TokenStream {
    if let Some(path) = given {
        return quote!(#path);
    }
    match crate_name("sinew") {
        Ok(FoundCrate::Name(name)) => {
            let name = format_ident!("{name}");
            quote!(::#name)
        }
        // It is re-exported, so it is whatever has that name here, as after `use engine::sinew`.
        Err(Error::CrateNotFound { .. }) => quote!(sinew),
        Ok(FoundCrate::Itself) | Err(_) => quote!(::sinew),
    }
}

/// Marks the names of the type, its variants and its fields as generated, so that mentioning a deprecated one does
/// not count as a use.
pub fn mark_names(input: &mut DeriveInput) {
    // Raw, since a generated name follows this crate's edition, which has more keywords than the user's may.
    let mark = |name: &mut Ident| {
        *name = Ident::new_raw(&name.unraw().to_string(), Span::call_site().located_at(name.span()));
    };
    mark(&mut input.ident);
    match &mut input.data {
        Data::Struct(data) => data.fields.iter_mut().filter_map(|field| field.ident.as_mut()).for_each(mark),
        Data::Enum(data) => {
            for variant in &mut data.variants {
                mark(&mut variant.ident);
                variant.fields.iter_mut().filter_map(|field| field.ident.as_mut()).for_each(mark);
            }
        }
        Data::Union(_) => {}
    }
}

/// The type with its own parameters as arguments. A constant is in braces, or a type of its name would be meant.
pub fn own_type(input: &DeriveInput) -> TokenStream {
    let name = &input.ident;
    let arguments = input.generics.params.iter().map(|parameter| match parameter {
        GenericParam::Lifetime(syn::LifetimeParam { lifetime, .. }) => quote!(#lifetime),
        GenericParam::Type(syn::TypeParam { ident, .. }) => quote!(#ident),
        GenericParam::Const(syn::ConstParam { ident, .. }) => quote!({ #ident }),
    });
    quote!(#name<#(#arguments),*>)
}

/// How to name each field in a pattern or after a dot. A number is generated too, for the sake of [`mark_names`].
pub fn members(fields: &syn::Fields) -> Vec<syn::Member> {
    let member = |(at, field): (usize, &Field)| field.ident.clone().map_or_else(|| at.into(), Into::into);
    fields.iter().enumerate().map(member).collect()
}

/// An `allow` of each lint that the user has relaxed on the type or on a struct's field, since the output repeats
/// their bounds, types and expressions.
pub fn allowances(input: &DeriveInput) -> TokenStream {
    let fields = match &input.data {
        Data::Struct(data) => Some(&data.fields),
        _ => None,
    };
    let attributes = input.attrs.iter().chain(fields.into_iter().flatten().flat_map(|field| &field.attrs));
    let relaxes = |attribute: &&Attribute| {
        ["allow", "expect", "warn"].iter().any(|level| attribute.path().is_ident(level))
    };
    let lints =
        attributes.filter(relaxes).filter_map(|attribute| Some(&attribute.meta.require_list().ok()?.tokens));
    quote!(#(#[allow(#lints)])*)
}
