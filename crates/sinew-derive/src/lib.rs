//! Derive macros for Sinew. Use them through the `sinew` crate, whose traits list the attributes.
#![forbid(unsafe_code)]

mod bundle;
mod compare;
mod hygiene;
mod options;
mod stored;

use options::Kind;
use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

fn derive_stored(input: TokenStream, kind: Kind) -> TokenStream {
    let mut input = parse_macro_input!(input as DeriveInput);
    hygiene::mark_names(&mut input);
    stored::expand(&input, kind).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a type a component. Takes `#[component(...)]`.
#[proc_macro_derive(Component, attributes(component))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    derive_stored(input, Kind::Component)
}

/// Makes a type a relation. Takes `#[relation(...)]`.
#[proc_macro_derive(Relation, attributes(relation))]
pub fn derive_relation(input: TokenStream) -> TokenStream {
    derive_stored(input, Kind::Relation)
}

/// Makes a type a resource. Takes `#[resource(...)]`.
#[proc_macro_derive(Resource, attributes(resource))]
pub fn derive_resource(input: TokenStream) -> TokenStream {
    derive_stored(input, Kind::Resource)
}

/// Makes a type an event. Takes `#[event(...)]`.
#[proc_macro_derive(Event, attributes(event))]
pub fn derive_event(input: TokenStream) -> TokenStream {
    derive_stored(input, Kind::Event)
}

/// Makes a struct of components, or of other bundles, a bundle. Takes `#[bundle(...)]`.
#[proc_macro_derive(Bundle, attributes(bundle))]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    let mut input = parse_macro_input!(input as DeriveInput);
    hygiene::mark_names(&mut input);
    bundle::expand(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}
