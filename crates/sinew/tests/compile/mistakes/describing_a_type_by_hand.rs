use sinew::__derive::{Descriptor, Kind, TypeCell, generic_info};

fn false_description() -> Descriptor<String> {
    Descriptor::new(Kind::Component, "Text", |_, _, _| None).impls(true, None, None, None, None)
}

fn main() {
    // says: call to unsafe function `sinew::__derive::generic_info` is unsafe
    generic_info(Kind::Component, false_description);
    // says: call to unsafe function `sinew::__derive::TypeCell::info` is unsafe
    TypeCell::new().info(false_description);
}
