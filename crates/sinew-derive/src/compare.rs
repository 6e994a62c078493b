//! Field-by-field comparison, so that a diff is exact for types without `PartialEq`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Attribute, Data, DeriveInput, Fields};

/// A closure that tells whether two values are the same, or `None` if it cannot tell. Its last argument says
/// whether their `Debug` text may decide.
pub fn same_fn(input: &DeriveInput) -> TokenStream {
    let whole = compare(&quote!(Self), &quote!(left), &quote!(right));
    let arms: Vec<TokenStream> = match &input.data {
        Data::Struct(data) if !input.attrs.iter().any(is_packed) => vec![arm(quote!(Self), &data.fields)],
        Data::Enum(data) => (data.variants.iter())
            .map(|variant| {
                let name = &variant.ident;
                arm(quote!(Self::#name), &variant.fields)
            })
            .collect(),
        _ => return quote!(|left, right, __by_text| #whole),
    };
    quote! {
        |left, right, __by_text| {
            #[allow(unreachable_patterns)]
            let by_field = match (left, right) {
                #(#arms)*
                _ => ::core::option::Option::Some(false),
            };
            by_field.or_else(|| #whole)
        }
    }
}

fn arm(path: TokenStream, fields: &Fields) -> TokenStream {
    let members: Vec<_> = fields.members().collect();
    let names = |side: &str| (0..members.len()).map(|at| format_ident!("{side}_{at}")).collect::<Vec<_>>();
    let (lefts, rights) = (names("left"), names("right"));
    let answers = (fields.iter().zip(&lefts).zip(&rights))
        .map(|((field, left), right)| compare(&field.ty, left, right));
    quote! {
        (#path { #(#members: #lefts),* }, #path { #(#members: #rights),* }) => {
            ::sinew::__derive::all_same(&[#(#answers),*])
        }
    }
}

fn compare(ty: &impl ToTokens, left: &impl ToTokens, right: &impl ToTokens) -> TokenStream {
    let probe = quote!(::sinew::__derive::Probe::<#ty>);
    quote!(::sinew::__derive::same(#left, #right, #probe::eq_fn(), #probe::debug_fn().filter(|_| __by_text)))
}

/// The fields of a packed struct cannot be borrowed.
fn is_packed(attribute: &Attribute) -> bool {
    attribute.path().is_ident("repr") && attribute.to_token_stream().to_string().contains("packed")
}
