//! What `#[derive(SystemParam)]` and `#[derive(QueryData)]` share.
//!
//! Each names a group of things that the library already takes as a tuple. So the derived impl passes every call to
//! the tuple of the struct's fields, and only moves the results into the struct. The traits want their types with
//! `'static`, and hand out values with a lifetime of their own, so the struct's lifetimes are swapped for those.

use crate::hygiene;
use crate::options::given_library;
use proc_macro2::{Group as Delimited, Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Data, DeriveInput, Fields, GenericArgument, GenericParam, PathArguments, Type, parse_quote};

/// The library implements its traits for tuples up to this length.
const LONGEST_TUPLE: usize = 16;

/// A struct under one of the two derives.
pub struct Group<'a> {
    pub input: &'a DeriveInput,
    pub fields: &'a Fields,
    pub sinew: TokenStream,
    /// The struct's generic parameters but for its lifetimes, with their bounds. Each ends in a comma.
    pub parameters: TokenStream,
    /// The same as arguments.
    pub arguments: TokenStream,
    /// Its where clause without the keyword, and that each type parameter is `'static`. Each ends in a comma.
    pub bounds: TokenStream,
}

impl<'a> Group<'a> {
    /// `attribute` is the derive's own, and `what` says what the fields must be.
    pub fn new(input: &'a DeriveInput, attribute: &str, what: &str) -> syn::Result<Self> {
        let Data::Struct(data) = &input.data else {
            let fix = format!("only a struct can name a group; make it a struct whose fields are {what}");
            return Err(syn::Error::new_spanned(&input.ident, fix));
        };
        let (mut parameters, mut arguments, mut bounds) = (quote!(), quote!(), quote!());
        for parameter in &input.generics.params {
            match parameter {
                GenericParam::Lifetime(_) => {}
                GenericParam::Type(syn::TypeParam { ident, bounds: own, .. }) => {
                    parameters.extend(quote!(#ident: #own,));
                    arguments.extend(quote!(#ident,));
                    bounds.extend(quote!(#ident: 'static,));
                }
                GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
                    parameters.extend(quote!(const #ident: #ty,));
                    arguments.extend(quote!({ #ident },));
                }
            }
        }
        let predicates = input.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        bounds.extend(quote!(#(#predicates,)*));
        Ok(Group {
            input,
            fields: &data.fields,
            sinew: hygiene::library(given_library(input, attribute)?.as_ref()),
            parameters: made_static(input, parameters),
            arguments,
            bounds: made_static(input, bounds),
        })
    }

    /// The start of an impl for the struct, up to the end of its where clause, to which more may be added.
    pub fn implement(&self, name: TokenStream) -> TokenStream {
        let Group { parameters, bounds, .. } = self;
        let lifetimes = self.input.generics.lifetimes();
        let own_type = hygiene::own_type(self.input);
        quote!(impl<#(#lifetimes,)* #parameters> #name for #own_type where #bounds)
    }

    /// The struct's type, with this for each of its lifetimes.
    pub fn with_lifetime(&self, lifetime: TokenStream) -> TokenStream {
        let (name, arguments) = (&self.input.ident, &self.arguments);
        let lifetimes = self.input.generics.lifetimes().map(|_| &lifetime);
        quote!(#name<#(#lifetimes,)* #arguments>)
    }

    pub fn made_static(&self, ty: &Type) -> Type {
        let tokens = made_static(self.input, ty.to_token_stream());
        parse_quote!(#tokens)
    }

    /// A name for a type that is generated beside the struct.
    pub fn helper(&self, suffix: &str) -> Ident {
        format_ident!("__{}{suffix}", self.input.ident)
    }

    /// Turns `values`, a [`tuple`] with one for each field, into the struct called `name`.
    pub fn assemble(&self, name: &Ident, values: TokenStream) -> TokenStream {
        let members = hygiene::members(self.fields);
        let variables: Vec<_> = (0..members.len()).map(|at| format_ident!("__field_{at}")).collect();
        let pattern = tuple(&variables);
        quote!({
            let #pattern = #values;
            #name { #(#members: #variables),* }
        })
    }

    /// Fails for a field that is nothing but a type parameter, since what it hands out is another type.
    pub fn refuse_parameter(&self, ty: &Type, fix: &str) -> syn::Result<()> {
        let is_it = |parameter: &syn::TypeParam| matches!(bare(ty), Type::Path(ty) if ty.path.is_ident(&parameter.ident));
        if self.input.generics.type_params().any(is_it) {
            return Err(syn::Error::new_spanned(
                ty,
                format!("a field cannot be a type parameter alone; {fix}"),
            ));
        }
        Ok(())
    }

    /// Gives a check that a field's type has the trait, and lets the rest of the generated code assume it and the
    /// `implied` ones. A wrong field is then reported at the field, and not for each use of it in that code.
    ///
    /// It is for the likely mistakes, a bare name or a reference. A bound on a generic type may hide what the real
    /// impl hands out.
    pub fn vouch_for(&mut self, ty: &Type, name: TokenStream, implied: TokenStream) -> TokenStream {
        let is_likely = match bare(ty) {
            Type::Path(ty) => ty.path.segments.iter().all(|segment| segment.arguments.is_none()),
            other => matches!(other, Type::Reference(_)),
        };
        if !is_likely || !self.arguments.is_empty() {
            return quote!();
        }
        let (sinew, ty) = (&self.sinew, self.made_static(ty));
        // With `for`, a bound that does not hold is no error.
        self.bounds.extend(quote!(for<'__any> #ty: #sinew::#name #implied,));
        quote!(const _: () = {
            const fn __check<__Field: #sinew::#name>() {}
            __check::<#ty>()
        };)
    }

    /// Wraps the generated items, so that their names stay out of the user's module.
    pub fn enclose(&self, items: TokenStream) -> TokenStream {
        let allowances = hygiene::allowances(self.input);
        quote!(#allowances const _: () = { #items };)
    }
}

/// The tokens with `'static` for each of the struct's lifetimes.
fn made_static(input: &DeriveInput, tokens: TokenStream) -> TokenStream {
    let is_own = |name: &Ident| input.generics.lifetimes().any(|own| own.lifetime.ident == *name);
    let mut follows_tick = false;
    let swap = |token: TokenTree| {
        let is_tick = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '\'');
        match (std::mem::replace(&mut follows_tick, is_tick), token) {
            (true, TokenTree::Ident(name)) if is_own(&name) => Ident::new("static", name.span()).into(),
            (_, TokenTree::Group(old)) => {
                let mut new = Delimited::new(old.delimiter(), made_static(input, old.stream()));
                new.set_span(old.span());
                new.into()
            }
            (_, token) => token,
        }
    };
    tokens.into_iter().map(swap).collect()
}

/// A tuple type or pattern of these, nested if they are too many for one.
pub fn tuple(parts: &[impl ToTokens]) -> TokenStream {
    if parts.len() <= LONGEST_TUPLE {
        return quote!((#(#parts,)*));
    }
    tuple(&parts.chunks(LONGEST_TUPLE).map(tuple).collect::<Vec<_>>())
}

/// The type without the brackets that a user or a macro has put around it.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(group) => bare(&group.elem),
        _ => ty,
    }
}

/// The last name in a type's path, and the types inside it: its arguments, or a tuple's elements. Others have no name.
pub fn parts(ty: &Type) -> (String, Vec<&Type>) {
    match bare(ty) {
        Type::Tuple(tuple) => (String::new(), tuple.elems.iter().collect()),
        Type::Path(syn::TypePath { path, .. }) if let Some(last) = path.segments.last() => {
            let PathArguments::AngleBracketed(list) = &last.arguments else {
                return (last.ident.to_string(), Vec::new());
            };
            let types = list.args.iter().filter_map(|argument| match argument {
                GenericArgument::Type(ty) => Some(ty),
                _ => None,
            });
            (last.ident.to_string(), types.collect())
        }
        _ => (String::new(), Vec::new()),
    }
}
