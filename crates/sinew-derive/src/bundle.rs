//! `#[derive(Bundle)]`.

use crate::hygiene;
use crate::options::given_library;
use crate::stored::is_non_exhaustive;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, parse_quote};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        let fix = "a bundle is a struct of components; for an enum, derive `Component`";
        return Err(syn::Error::new_spanned(&input.ident, fix));
    };
    let sinew = hygiene::library(given_library(input, "bundle")?.as_ref());
    let members = hygiene::members(&data.fields);
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        let bounds = &mut generics.make_where_clause().predicates;
        bounds.push(parse_quote!(Self: 'static));
        for field in &types {
            bounds.push(parse_quote!(#field: #sinew::Bundle));
        }
    }
    let (impl_generics, _, bounds) = generics.split_for_impl();
    let own_type = hygiene::own_type(input);
    let allowances = hygiene::allowances(input);
    // Every entity would have one to take, though only its own crate may make it.
    let taken = if members.is_empty() && is_non_exhaustive(input) {
        quote!(::core::option::Option::None)
    } else {
        quote!(::core::option::Option::Some(Self { #(#members: <#types as #sinew::Bundle>::take(__source)?),* }))
    };
    Ok(quote! {
        // A `Drop` would run, and could panic, while a row is half written. This makes it a conflict.
        #allowances
        const _: () = {
            trait ABundleIsTakenApartSoRemoveItsDrop {}
            impl<T: ::core::ops::Drop> ABundleIsTakenApartSoRemoveItsDrop for T {}
            impl #impl_generics ABundleIsTakenApartSoRemoveItsDrop for #own_type #bounds {}
        };
        #[automatically_derived]
        #allowances
        unsafe impl #impl_generics #sinew::Bundle for #own_type #bounds {
            #[inline(always)]
            fn visit(__visitor: &mut impl #sinew::__derive::Visitor) {
                #(<#types as #sinew::Bundle>::visit(__visitor);)*
            }
            #[inline]
            fn put(self, __sink: &mut impl #sinew::__derive::Sink) {
                #(<#types as #sinew::Bundle>::put(self.#members, __sink);)*
            }
            #[inline]
            fn take(__source: &mut impl #sinew::__derive::Source) -> ::core::option::Option<Self> {
                #taken
            }
        }
    })
}
