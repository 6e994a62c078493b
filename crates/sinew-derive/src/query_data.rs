//! `#[derive(QueryData)]`.
//!
//! A loop hands out the user's struct itself. Chunks hold slices, and a shared borrow of a query that writes holds
//! `&T` in place of `&mut T`, so each of those two gets a struct of its own with the same field names.

use crate::group::{Group, bare, parts, tuple};
use crate::hygiene;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Field, Fields, Ident, Type};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let mut group = Group::new(input, "query_data", "query terms")?;
    if group.fields.is_empty() {
        let fix = "a query's struct needs a field, such as `entity: Entity`; to fetch nothing, use `()`";
        return Err(syn::Error::new_spanned(&input.ident, fix));
    }
    let terms = group.fields.iter().map(|field| term_of(&group, field)).collect::<syn::Result<Vec<_>>>()?;
    let sinew = group.sinew.clone();
    let unknown = terms.iter().filter(|term| plainly_writes(term).is_none());
    let checks: Vec<_> = unknown
        .map(|term| group.vouch_for(term, quote!(QueryData), quote!(+ #sinew::__derive::HasMode)))
        .collect();
    let (data, chunks) = (query_data(&group, &terms), chunk_data(&group, &terms));
    Ok(group.enclose(quote!(#(#checks)* #data #chunks)))
}

/// The term that fills a field: the one in its `#[term(...)]`, or else its own type.
fn term_of(group: &Group<'_>, field: &Field) -> syn::Result<Type> {
    let mut given = field.attrs.iter().filter(|attribute| attribute.path().is_ident("term"));
    let term = match (given.next(), given.next()) {
        (_, Some(second)) => {
            return Err(syn::Error::new_spanned(second, "`term` is given twice; remove one"));
        }
        (Some(attribute), None) => attribute.parse_args()?,
        (None, None) => {
            group.refuse_parameter(&field.ty, "borrow it as a component, as in `&'a T`")?;
            check_gives_itself(&field.ty)?;
            field.ty.clone()
        }
    };
    Ok(group.made_static(&term))
}

/// Fails for the library's types that a newcomer would expect to work as a field.
fn check_gives_itself(ty: &Type) -> syn::Result<()> {
    let (name, inside) = parts(ty);
    let example = match &*name {
        _ if inside.is_empty() => return Ok(()),
        "" | "Option" => return inside.into_iter().try_for_each(check_gives_itself),
        "With" | "Without" | "Added" | "Changed" | "Related" | "Allow" | "Not" => {
            let fix = format!(
                "`{name}` is a filter, and no field; give it to the query, as in `Query<Body, {name}<T>>`"
            );
            return Err(syn::Error::new_spanned(ty, fix));
        }
        "Has" => "#[term(Has<T>)] field: bool".to_owned(),
        "Up" | "Nearest" => format!("#[term({name}<T>)] field: &'a T"),
        "Or" => "#[term(Or<(&'a A, &'a B)>)] field: (Option<&'a A>, Option<&'a B>)".to_owned(),
        _ => return Ok(()),
    };
    let fix = format!("a field has the type that `{name}` gives; name the term above it, as in `{example}`");
    Err(syn::Error::new_spanned(ty, fix))
}

/// Whether a term writes, as far as its spelling shows. The compiler could tell for every term, but the impl of a
/// public struct may not name its private fields' types to ask.
fn plainly_writes(term: &Type) -> Option<bool> {
    if let Type::Reference(reference) = bare(term) {
        return Some(reference.mutability.is_some());
    }
    let (name, inside) = parts(term);
    match &*name {
        "Mut" => Some(true),
        "Entity" | "Has" | "Up" | "Nearest" => Some(false),
        "" | "Option" | "Or" => {
            let answers: Vec<_> = inside.into_iter().map(plainly_writes).collect();
            if answers.contains(&Some(true)) {
                Some(true)
            } else {
                (!answers.contains(&None)).then_some(false)
            }
        }
        _ => None,
    }
}

/// The type that says whether any of the terms writes.
fn mode(group: &Group<'_>, terms: &[Type]) -> TokenStream {
    let sinew = &group.sinew;
    if terms.iter().any(|term| plainly_writes(term) == Some(true)) {
        return quote!(#sinew::__derive::Writes);
    }
    let unknown = tuple(&terms.iter().filter(|term| plainly_writes(term).is_none()).collect::<Vec<_>>());
    quote!(<#unknown as #sinew::__derive::HasMode>::Mode)
}

/// Declares a struct with the same fields as the user's, but of these types.
fn lookalike(
    group: &Group<'_>,
    head: TokenStream,
    bounds: TokenStream,
    types: Vec<TokenStream>,
) -> TokenStream {
    let fields = group
        .fields
        .iter()
        .zip(types)
        .map(|(Field { vis, ident, colon_token, .. }, ty)| quote!(#vis #ident #colon_token #ty));
    let visibility = &group.input.vis;
    match group.fields {
        Fields::Named(_) => quote!(#[doc(hidden)] #visibility struct #head where #bounds { #(#fields),* }),
        _ => quote!(#[doc(hidden)] #visibility struct #head(#(#fields),*) where #bounds;),
    }
}

/// Makes one of the three structs. A user reads a field through only some of them, or has it only to make entities
/// match, so this reads each, lest the compiler warn that nobody does.
fn assemble(group: &Group<'_>, name: &Ident, values: TokenStream) -> TokenStream {
    let assembled = group.assemble(name, values);
    let members = hygiene::members(group.fields);
    quote!({
        let __group = #assembled;
        #(let _ = &__group.#members;)*
        __group
    })
}

fn query_data(group: &Group<'_>, terms: &[Type]) -> TokenStream {
    let Group { input, sinew, parameters, arguments, bounds, .. } = group;
    let (visibility, fetch, shared) = (&input.vis, group.helper("Fetch"), group.helper("Shared"));
    let tuple = tuple(terms);
    let all = quote!(<#tuple as #sinew::QueryData>);
    let shared_types =
        terms.iter().map(|term| quote!(<#term as #sinew::QueryData>::Shared<'__w, '__q>)).collect();
    let shared_struct =
        lookalike(group, quote!(#shared<'__w, '__q, #parameters>), bounds.clone(), shared_types);
    let [data_impl, read_only_impl, mode_impl] =
        [quote!(QueryData), quote!(ReadOnly), quote!(__derive::HasMode)]
            .map(|name| group.implement(quote!(#sinew::#name)));
    let [item, read_item] = [quote!('__a), quote!('__w)].map(|lifetime| group.with_lifetime(lifetime));
    let mode = mode(group, terms);
    let readers = terms.iter().filter(|term| plainly_writes(term) == Some(false));
    let assembled = assemble(group, &input.ident, quote!(unsafe { #all::item(__fetch.0, __row) }));
    let assembled_shared = assemble(group, &shared, quote!(unsafe { #all::shared(__fetch.0, __row) }));
    quote! {
        #[doc(hidden)]
        #visibility struct #fetch<'__a, #parameters>(#all::Fetch<'__a>) where #bounds;
        impl<#parameters> ::core::marker::Copy for #fetch<'_, #arguments> where #bounds {}
        impl<#parameters> ::core::clone::Clone for #fetch<'_, #arguments> where #bounds {
            fn clone(&self) -> Self {
                *self
            }
        }
        #shared_struct

        #[automatically_derived]
        #mode_impl {
            type Mode = #mode;
        }
        // With `for`, a bound that does not hold takes the impl away, and is no error.
        #[automatically_derived]
        unsafe #read_only_impl for<'__any> #tuple: #sinew::ReadOnly {}

        #[automatically_derived]
        unsafe #data_impl {
            type Item<'__a> = #item;
            type Shared<'__w, '__q> =
                <#mode as #sinew::__derive::Mode>::Pick<#read_item, #shared<'__w, '__q, #arguments>>;
            type Fetch<'__a> = #fetch<'__a, #arguments>;
            const COLUMNS: ::core::primitive::usize = #all::COLUMNS;
            const LOOKUPS: ::core::primitive::usize = #all::LOOKUPS;

            fn describe<__Listener: #sinew::__derive::Describe>(__terms: &mut __Listener) -> __Listener::Expr {
                // `shared` relies on this, and a spelling proves nothing.
                #(#sinew::__derive::only_reads::<#readers>();)*
                #all::describe(__terms)
            }
            #[inline]
            unsafe fn open(__at: #sinew::__derive::At<'_>) -> Self::Fetch<'_> {
                #fetch(unsafe { #all::open(__at) })
            }
            #[inline]
            unsafe fn with_found<'__a>(
                __fetch: Self::Fetch<'__a>,
                __found: *const #sinew::__derive::Answer,
            ) -> Self::Fetch<'__a> {
                #fetch(unsafe { #all::with_found(__fetch.0, __found) })
            }
            #[inline]
            unsafe fn look_up<'__a>(
                __fetch: Self::Fetch<'__a>,
                __entity: #sinew::__derive::EntityIndex,
            ) -> Self::Fetch<'__a> {
                #fetch(unsafe { #all::look_up(__fetch.0, __entity) })
            }
            #[inline]
            unsafe fn matches(__fetch: Self::Fetch<'_>, __row: ::core::primitive::usize) -> ::core::primitive::bool {
                unsafe { #all::matches(__fetch.0, __row) }
            }
            #[inline]
            unsafe fn mark(__fetch: Self::Fetch<'_>, __at: #sinew::__derive::At<'_>, __row: ::core::primitive::usize) {
                unsafe { #all::mark(__fetch.0, __at, __row) }
            }
            #[inline]
            unsafe fn item<'__a>(__fetch: Self::Fetch<'__a>, __row: ::core::primitive::usize) -> Self::Item<'__a>
                #assembled
            #[inline]
            unsafe fn shared<'__w, '__q>(
                __fetch: Self::Fetch<'__w>,
                __row: ::core::primitive::usize,
            ) -> Self::Shared<'__w, '__q> {
                <#mode as #sinew::__derive::Mode>::pick(
                    || unsafe { <Self as #sinew::QueryData>::item(__fetch, __row) },
                    || #assembled_shared,
                )
            }
        }
    }
}

fn chunk_data(group: &Group<'_>, terms: &[Type]) -> TokenStream {
    let Group { sinew, parameters, arguments, bounds, .. } = group;
    let chunk = group.helper("Chunk");
    let tuple = tuple(terms);
    let all = quote!(<#tuple as #sinew::ChunkData>);
    let have_chunks = quote!(#(for<'__any> #terms: #sinew::ChunkData,)*);
    let types = terms.iter().map(|term| quote!(<#term as #sinew::ChunkData>::Chunk<'__a>)).collect();
    let chunk_struct =
        lookalike(group, quote!(#chunk<'__a, #parameters>), quote!(#bounds #have_chunks), types);
    let chunk_impl = group.implement(quote!(#sinew::ChunkData));
    let assembled = assemble(group, &chunk, quote!(unsafe { #all::chunk(__fetch.0, __rows) }));
    quote! {
        #chunk_struct

        #[automatically_derived]
        unsafe #chunk_impl #have_chunks {
            type Chunk<'__a> = #chunk<'__a, #arguments>;
            const CONTIGUOUS: ::core::primitive::bool = #all::CONTIGUOUS;

            #[inline]
            unsafe fn chunk<'__a>(
                __fetch: Self::Fetch<'__a>,
                __rows: ::core::ops::Range<::core::primitive::usize>,
            ) -> Self::Chunk<'__a> #assembled
        }
    }
}
