//! Field-by-field comparison, so that a diff is exact for types without `PartialEq`.

use crate::hygiene;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Attribute, Data, DeriveInput, Fields};

/// A closure that tells whether two values are the same, or `None` if it cannot tell. Its last argument says
/// whether their `Debug` text may decide.
pub fn same_fn(input: &DeriveInput, sinew: &TokenStream) -> TokenStream {
    let whole = compare(sinew, &quote!(__left), &quote!(__right));
    let arms: Vec<TokenStream> = match &input.data {
        Data::Struct(data) if !input.attrs.iter().any(is_packed) => {
            vec![arm(sinew, quote!(Self), &data.fields)]
        }
        Data::Enum(data) => (data.variants.iter())
            .map(|variant| {
                let name = &variant.ident;
                arm(sinew, quote!(Self::#name), &variant.fields)
            })
            .collect(),
        _ => return quote!(|__left, __right, __by_text| #whole),
    };
    let otherwise = (arms.len() != 1).then(|| quote!(_ => ::core::option::Option::Some(false),));
    quote! {
        |__left, __right, __by_text| {
            let __by_field = match (__left, __right) {
                #(#arms)*
                #otherwise
            };
            __by_field.or_else(|| #whole)
        }
    }
}

fn arm(sinew: &TokenStream, path: TokenStream, fields: &Fields) -> TokenStream {
    let members = hygiene::members(fields);
    let names = |side: &str| (0..members.len()).map(|at| format_ident!("__{side}_{at}")).collect::<Vec<_>>();
    let (lefts, rights) = (names("left"), names("right"));
    let answers = lefts.iter().zip(&rights).map(|(left, right)| compare(sinew, left, right));
    quote! {
        (#path { #(#members: #lefts),* }, #path { #(#members: #rights),* }) => {
            #sinew::__derive::all_same(&[#(#answers),*])
        }
    }
}

/// The type is inferred, since writing a field's type again would trip its lints again.
fn compare(sinew: &TokenStream, left: &impl ToTokens, right: &impl ToTokens) -> TokenStream {
    let probe = quote!(#sinew::__derive::ImplProbe::of(#left));
    quote!(#sinew::__derive::same(#left, #right, #probe.eq_of(), #probe.debug_of().filter(|_| __by_text)))
}

/// The fields of a packed struct cannot be borrowed.
fn is_packed(attribute: &Attribute) -> bool {
    attribute.path().is_ident("repr") && attribute.to_token_stream().to_string().contains("packed")
}
