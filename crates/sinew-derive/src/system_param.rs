//! `#[derive(SystemParam)]`.

use crate::group::{Group, parts, tuple};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{DeriveInput, Type};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let mut group = Group::new(input, "system_param", "system parameters")?;
    for field in group.fields {
        group
            .refuse_parameter(&field.ty, "use it inside a parameter, as in `Res<'a, R>` or `Query<'a, D>`")?;
        check_queries(&group, &field.ty)?;
    }
    let checks: Vec<_> =
        group.fields.iter().map(|field| group.vouch_for(&field.ty, quote!(SystemParam), quote!())).collect();
    let Group { sinew, parameters, arguments, bounds, .. } = &group;
    let fields = tuple(&group.fields.iter().map(|field| group.made_static(&field.ty)).collect::<Vec<_>>());
    let fields = quote!(<#fields as #sinew::SystemParam>);
    let (visibility, state) = (&input.vis, group.helper("State"));
    let header = group.implement(quote!(#sinew::SystemParam));
    let item = group.with_lifetime(quote!('__a));
    let assembled = group.assemble(&input.ident, quote!(#fields::get(&mut __state.0, __world, __lent)));
    Ok(group.enclose(quote! {
        #(#checks)*

        // A type of its own, since the impl of a public struct may not name its private fields' types.
        #[doc(hidden)]
        #visibility struct #state<#parameters>(#fields::State) where #bounds;

        #[automatically_derived]
        #header {
            type State = #state<#arguments>;
            type Item<'__a> = #item;
            const CAN_BE_MISSING: ::core::primitive::bool = #fields::CAN_BE_MISSING;

            fn declare(__access: &mut #sinew::__derive::Declaration) -> Self::State {
                #state(#fields::declare(__access))
            }
            #[inline]
            fn prepare(
                __state: &mut Self::State,
                __world: &mut #sinew::World,
                __reader: #sinew::__derive::ReaderId,
            ) -> ::core::result::Result<(), #sinew::Error> {
                #fields::prepare(&mut __state.0, __world, __reader)
            }
            #[inline]
            fn get<'__a>(
                __state: &'__a mut Self::State,
                __world: #sinew::__derive::WorldCell<'__a>,
                __lent: &mut #sinew::__derive::Contexts<'__a>,
            ) -> Self::Item<'__a> #assembled
            #[inline]
            fn finish(__state: &mut Self::State, __world: &mut #sinew::World, __reader: #sinew::__derive::ReaderId) {
                #fields::finish(&mut __state.0, __world, __reader)
            }
            fn queues(__state: &mut Self::State, __visit: &mut dyn ::core::ops::FnMut(&mut #sinew::CommandBuffer)) {
                #fields::queues(&mut __state.0, __visit)
            }
        }
    }))
}

/// A query's terms only name types. With the struct's lifetime in one, the compiler's own error would not say the fix.
fn check_queries(group: &Group<'_>, ty: &Type) -> syn::Result<()> {
    let text = |ty: &Type| ty.to_token_stream().to_string();
    let (name, inside) = parts(ty);
    for part in inside {
        if name == "Query" && text(part) != text(&group.made_static(part)) {
            let fix = "only the query itself borrows; write `'static` in its terms, as in `Query<'a, &'static Position>`";
            return Err(syn::Error::new_spanned(part, fix));
        }
        check_queries(group, part)?;
    }
    Ok(())
}
