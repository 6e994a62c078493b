//! The derives of the four kinds of stored type, which differ only in a few trait items.

use crate::compare;
use crate::options::{Kind, Options};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Generics, parse_quote};

pub fn expand(input: &DeriveInput, kind: Kind) -> syn::Result<TokenStream> {
    if let Some(lifetime) = input.generics.lifetimes().next() {
        let fix = "a world owns its data, so this type cannot borrow: store an owned value or an `Entity`";
        return Err(syn::Error::new_spanned(lifetime, fix));
    }
    let options = Options::parse(&input.attrs, kind)?;
    let generics = bounded(&input.generics, &options);
    let (impl_generics, type_generics, bounds) = generics.split_for_impl();
    let (ident, trait_name) = (&input.ident, format_ident!("{}", kind.trait_name()));

    let name = options.name.as_ref().map_or_else(|| ident.unraw().to_string(), syn::LitStr::value);
    let (calls, same) = (&options.calls, compare::same_fn(input));
    let unit = match &input.data {
        Data::Struct(data) if data.fields.is_empty() => quote!(.fieldless(|| Self {})),
        _ => quote!(),
    };
    let describe = quote! {
        || {
            // No name is imported, since it would hide a field's type of the same name.
            #[allow(unused_imports)]
            use ::sinew::__derive::{Lacks as _, LacksEq as _};
            ::sinew::__derive::Descriptor::<Self>::new(::sinew::__derive::Kind::#trait_name, #name, #same)
                .abilities(
                    ::sinew::__derive::Probe::<Self>::IS_COPY,
                    ::sinew::__derive::Probe::<Self>::clone_fn(),
                    ::sinew::__derive::Probe::<Self>::debug_fn(),
                    ::sinew::__derive::Probe::<Self>::serialize_fn(),
                    ::sinew::__derive::Probe::<Self>::deserialize_fn(),
                )
                #unit #(#calls)*
        }
    };
    let (cell, identity) = if input.generics.params.is_empty() {
        let identity = quote! {
            #[inline]
            fn info() -> &'static ::sinew::__derive::TypeInfo {
                let describe: fn() -> ::sinew::__derive::Descriptor<Self> = #describe;
                unsafe { __SINEW_TYPE.info(describe) }
            }
            #[inline]
            fn type_index() -> ::sinew::__derive::TypeIndex {
                __SINEW_TYPE.type_index()
            }
        };
        let cell = quote! {
            static __SINEW_TYPE: ::sinew::__derive::TypeCell = ::sinew::__derive::TypeCell::new();
        };
        (cell, identity)
    } else {
        let identity = quote! {
            fn info() -> &'static ::sinew::__derive::TypeInfo {
                let describe: fn() -> ::sinew::__derive::Descriptor<Self> = #describe;
                unsafe { ::sinew::__derive::generic_info(::sinew::__derive::Kind::#trait_name, describe) }
            }
            fn type_index() -> ::sinew::__derive::TypeIndex {
                <Self as ::sinew::#trait_name>::info().type_index()
            }
        };
        (quote!(), identity)
    };

    let marker = |name: &str| {
        let name = format_ident!("{name}");
        quote!(unsafe impl #impl_generics ::sinew::#name for #ident #type_generics #bounds {})
    };
    let sparse = options.has("sparse") || options.has("transient");
    let (constants, extra) = match kind {
        Kind::Component => {
            (quote!(const SPARSE: bool = #sparse;), (!options.has("immutable")).then(|| marker("Mutable")))
        }
        Kind::Relation => {
            (quote!(), (options.has("exclusive") && options.has("acyclic")).then(|| marker("Hierarchy")))
        }
        Kind::Resource | Kind::Event => (quote!(), None),
    };
    Ok(quote! {
        const _: () = {
            #cell
            #[automatically_derived]
            unsafe impl #impl_generics ::sinew::#trait_name for #ident #type_generics #bounds {
                #constants
                #identity
            }
            #extra
        };
    })
}

/// The probes see only declared bounds, so `clone` and `serde` become bounds.
fn bounded(generics: &Generics, options: &Options) -> Generics {
    let is_generic = !generics.params.is_empty();
    let mut generics = generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    if is_generic {
        bounds.push(parse_quote!(Self: ::core::marker::Send + ::core::marker::Sync + 'static));
    }
    if options.has("clone") {
        bounds.push(parse_quote!(Self: ::core::clone::Clone));
    }
    if options.has("serde") {
        bounds.push(parse_quote!(Self: ::sinew::__derive::Serde));
    }
    generics
}
