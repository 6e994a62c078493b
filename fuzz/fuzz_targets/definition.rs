//! The input's lines are a declaration of fields, a value for them, a JSON Pointer, and a value for that field.
#![no_main]

use sinew::prelude::*;
use sinew::reflect::{DynamicQuery, Fields, View};

fn assert_printable(error: Error) {
    assert!(!error.to_string().contains(char::is_control), "{error:?}");
}

/// Whatever is accepted prints, rewinds and is saved without loss. Whatever is refused changes nothing.
fn check(declaration: &str, value: &str, pointer: &str, field: &str) -> Result<(), Error> {
    let fields = Fields::parse(declaration)?;
    assert_eq!(Fields::parse(&fields.to_string()).unwrap(), fields);
    let mut world = World::new();
    // A long run reaches the cap on definitions. It goes on with those that it has.
    let stored = world.define_component("Thing", &fields)?;
    assert!(stored.json_schema().unwrap().contains("\"title\": \"Thing\""));

    let entity = world.spawn(());
    world.insert_json(entity, "Thing", value)?;
    let (checksum, snapshot) = (world.checksum().unwrap(), world.snapshot().unwrap());
    let printed = View::from(&world).get(entity, "Thing").unwrap().to_string();
    world.insert_json(entity, "Thing", &printed).unwrap();
    assert_eq!(world.checksum().unwrap(), checksum);
    for format in [Format::Json, Format::Binary] {
        let (mut bytes, mut later) = (Vec::new(), World::new());
        world.write_to(&mut bytes, format).unwrap();
        later.read_from(&bytes[..]).unwrap();
        assert_eq!(later.checksum().unwrap(), checksum);
    }

    if let Err(error) = world.patch_json(entity, "Thing", pointer, field) {
        assert_printable(error);
        assert_eq!(world.checksum().unwrap(), checksum);
    }
    let mut query = DynamicQuery::new();
    if let Ok(byte) = query.write::<u8>(stored, pointer) {
        query.on(&mut world).unwrap().for_each(byte, |byte| *byte = 77);
        let written = world.checksum().unwrap();
        // This is refused where the pointer names a struct around the byte.
        _ = world.patch_json(entity, "Thing", pointer, "77");
        assert_eq!(world.checksum().unwrap(), written);
    }
    world.restore(&snapshot).unwrap();
    assert_eq!(world.checksum().unwrap(), checksum);
    Ok(())
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut lines = text.split('\n');
    let [declaration, value, pointer, field] = [(); 4].map(|()| lines.next().unwrap_or_default());
    check(declaration, value, pointer, field).unwrap_or_else(assert_printable);
});
