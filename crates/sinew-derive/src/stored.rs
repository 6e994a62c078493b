//! The derives of the four kinds of stored type, which differ only in a few trait items.

use crate::options::{Kind, Options};
use crate::{compare, hygiene};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, GenericParam, Generics, parse_quote};

pub fn expand(input: &DeriveInput, kind: Kind) -> syn::Result<TokenStream> {
    if let Some(lifetime) = input.generics.lifetimes().next() {
        let fix = "a world owns its data, so this type cannot borrow: store an owned value or an `Entity`";
        return Err(syn::Error::new_spanned(lifetime, fix));
    }
    let options = Options::parse(&input.attrs, kind)?;
    let sinew = hygiene::library(options.library.as_ref());
    let generics = bounded(&input.generics, &options, &sinew);
    let (impl_generics, _, bounds) = generics.split_for_impl();
    let own_type = hygiene::own_type(input);
    let trait_name = format_ident!("{}", kind.trait_name());

    let name = options.name.as_ref().map_or_else(|| input.ident.unraw().to_string(), syn::LitStr::value);
    let (calls, same) = (&options.calls, compare::same_fn(input, &sinew));
    let unit = match &input.data {
        Data::Struct(data) if data.fields.is_empty() => {
            let sealed = is_non_exhaustive(input).then(|| quote!(.sealed()));
            quote!(.fieldless(|| Self {}) #sealed)
        }
        _ => quote!(),
    };
    let arguments = input.generics.params.iter().map(|parameter| argument(parameter, &sinew));
    let must_be_local = options.required.iter().filter(|_| options.has("local"));
    let describe = quote! {
        || {
            // No name is imported, since it would hide a field's type of the same name.
            use #sinew::__derive::{Lacks as _, LacksEq as _, LacksRole as _};
            #sinew::__derive::Descriptor::<Self>::new(#sinew::__derive::Kind::#trait_name, #name, #same)
                .impls(
                    #sinew::__derive::ImplProbe::<Self>::IS_COPY,
                    #sinew::__derive::ImplProbe::<Self>::clone_fn(),
                    #sinew::__derive::ImplProbe::<Self>::debug_fn(),
                    #sinew::__derive::ImplProbe::<Self>::serialize_fn(),
                    #sinew::__derive::ImplProbe::<Self>::deserialize_fn(),
                )
                .hashing(#sinew::__derive::ImplProbe::<Self>::hash_fn())
                .tracing(#sinew::__derive::ImplProbe::<Self>::trace_fn())
                .comparing(#sinew::__derive::ImplProbe::<Self>::compare_fn())
                .packing(
                    #sinew::__derive::ImplProbe::<Self>::pack_fn(),
                    #sinew::__derive::ImplProbe::<Self>::unpack_fn(),
                )
                #unit #(.argument(#arguments))* #(#calls)* #(.check_local::<#must_be_local>())*
        }
    };
    let (cell, identity) = if input.generics.params.is_empty() {
        let identity = quote! {
            #[inline]
            fn info() -> &'static #sinew::__derive::TypeInfo {
                let __describe: fn() -> #sinew::__derive::Descriptor<Self> = #describe;
                unsafe { #sinew::__derive::TypeCell::info(&__SINEW_TYPE, __describe) }
            }
            #[inline]
            fn type_index() -> #sinew::__derive::TypeIndex {
                #sinew::__derive::TypeCell::type_index(&__SINEW_TYPE)
            }
        };
        let cell = quote! {
            static __SINEW_TYPE: #sinew::__derive::TypeCell = #sinew::__derive::TypeCell::new();
        };
        (cell, identity)
    } else {
        let identity = quote! {
            #[inline]
            fn info() -> &'static #sinew::__derive::TypeInfo {
                let __describe: fn() -> #sinew::__derive::Descriptor<Self> = #describe;
                unsafe { #sinew::__derive::generic_info(#sinew::__derive::Kind::#trait_name, __describe) }
            }
            #[inline]
            fn type_index() -> #sinew::__derive::TypeIndex {
                <Self as #sinew::#trait_name>::info().type_index()
            }
        };
        (quote!(), identity)
    };

    let marker = |name: &str| {
        let name = format_ident!("{name}");
        quote!(unsafe impl #impl_generics #sinew::#name for #own_type #bounds {})
    };
    let sparse = options.has("sparse") || options.has("transient") || options.has("local");
    let is_local = kind == Kind::Component && options.has("local");
    let local = is_local
        .then(|| quote!(impl #impl_generics #sinew::__derive::LocalComponent for #own_type #bounds {}));
    let (constants, extra) = match kind {
        Kind::Component => (
            quote!(const SPARSE: ::core::primitive::bool = #sparse;),
            (!options.has("immutable")).then(|| marker("Mutable")),
        ),
        Kind::Relation => {
            let symmetric = options.has("symmetric");
            (
                quote!(const __SINEW_SYMMETRIC: ::core::primitive::bool = #symmetric;),
                (options.has("exclusive") && options.has("acyclic")).then(|| marker("Hierarchy")),
            )
        }
        Kind::Resource | Kind::Event => (quote!(), None),
    };
    let allowances = hygiene::allowances(input);
    Ok(quote! {
        #allowances
        const _: () = {
            #cell
            #[automatically_derived]
            unsafe impl #impl_generics #sinew::#trait_name for #own_type #bounds {
                #constants
                #identity
            }
            #extra
            #local
        };
    })
}

pub fn is_non_exhaustive(input: &DeriveInput) -> bool {
    input.attrs.iter().any(|attribute| attribute.path().is_ident("non_exhaustive"))
}

/// The description of a generic argument, if its bounds make it a stored type. The compiler decides that, so
/// where clauses, supertraits and renamed imports all count.
fn argument(parameter: &GenericParam, sinew: &TokenStream) -> TokenStream {
    let GenericParam::Type(syn::TypeParam { ident, .. }) = parameter else {
        return quote!(::core::option::Option::None);
    };
    let probe = quote!(#sinew::__derive::ImplProbe::<#ident>);
    quote!(#probe::as_component().or_else(#probe::as_relation).or_else(#probe::as_resource).or_else(#probe::as_event))
}

/// The probes see only declared bounds, so `clone` and `serde` become bounds.
fn bounded(generics: &Generics, options: &Options, sinew: &TokenStream) -> Generics {
    let is_generic = !generics.params.is_empty();
    let mut generics = generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    if is_generic {
        bounds.push(parse_quote!(Self: ::core::marker::Send + ::core::marker::Sync + 'static));
    }
    if options.has("clone") {
        bounds.push(parse_quote!(Self: ::core::clone::Clone));
    }
    // Serde is what finds the handles in a value.
    if options.has("serde") || options.has("remap") {
        bounds.push(parse_quote!(Self: #sinew::__derive::Serde));
    }
    generics
}
