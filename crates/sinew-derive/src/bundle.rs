//! `#[derive(Bundle)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, parse_quote};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        let fix = "a bundle is a struct of components; for an enum, derive `Component`";
        return Err(syn::Error::new_spanned(&input.ident, fix));
    };
    let members: Vec<_> = data.fields.members().collect();
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        let bounds = &mut generics.make_where_clause().predicates;
        bounds.push(parse_quote!(Self: 'static));
        for field in &types {
            bounds.push(parse_quote!(#field: ::sinew::Bundle));
        }
    }
    let (impl_generics, type_generics, bounds) = generics.split_for_impl();
    let ident = &input.ident;
    Ok(quote! {
        // A `Drop` would run, and could panic, while a row is half written. This makes it a conflict.
        const _: () = {
            trait ABundleIsTakenApartSoRemoveItsDrop {}
            impl<T: ::core::ops::Drop> ABundleIsTakenApartSoRemoveItsDrop for T {}
            impl #impl_generics ABundleIsTakenApartSoRemoveItsDrop for #ident #type_generics #bounds {}
        };
        #[automatically_derived]
        #[allow(unused_variables)]
        unsafe impl #impl_generics ::sinew::Bundle for #ident #type_generics #bounds {
            #[inline(always)]
            fn visit(visitor: &mut impl ::sinew::__derive::Visitor) {
                #(<#types as ::sinew::Bundle>::visit(visitor);)*
            }
            #[inline]
            fn put(self, sink: &mut impl ::sinew::__derive::Sink) {
                #(<#types as ::sinew::Bundle>::put(self.#members, sink);)*
            }
            #[inline]
            fn take(source: &mut impl ::sinew::__derive::Source) -> ::core::option::Option<Self> {
                ::core::option::Option::Some(Self { #(#members: <#types as ::sinew::Bundle>::take(source)?),* })
            }
        }
    })
}
