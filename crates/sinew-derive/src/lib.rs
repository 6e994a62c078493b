//! Derive macros for Sinew. Use them through the `sinew` crate, whose traits list the attributes.
#![forbid(unsafe_code)]

mod bundle;
mod compare;
mod group;
mod hygiene;
mod options;
mod query_data;
mod stored;
mod system_param;

use options::Kind;
use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

fn derive(
    input: TokenStream,
    expand: impl FnOnce(&DeriveInput) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let mut input = parse_macro_input!(input as DeriveInput);
    hygiene::mark_names(&mut input);
    expand(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn derive_stored(input: TokenStream, kind: Kind) -> TokenStream {
    derive(input, |input| stored::expand(input, kind))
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
    derive(input, bundle::expand)
}

/// Makes a struct of system parameters one parameter. Takes `#[system_param(...)]`.
#[proc_macro_derive(SystemParam, attributes(system_param))]
pub fn derive_system_param(input: TokenStream) -> TokenStream {
    derive(input, system_param::expand)
}

/// Makes a struct of query terms one term. Takes `#[query_data(...)]`, and `#[term(...)]` on a field.
#[proc_macro_derive(QueryData, attributes(query_data, term))]
pub fn derive_query_data(input: TokenStream) -> TokenStream {
    derive(input, query_data::expand)
}
