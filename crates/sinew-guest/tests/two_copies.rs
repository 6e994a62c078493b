//! A dynamic library that is handed another copy's world gives the right answer, or refuses and changes nothing.
#![allow(unsafe_code, reason = "the tests load a dynamic library")]

use ecs::Format;
use libloading::{library_filename, Library};
use sinew_guest::{sinew_guest_access, sinew_guest_play, Game, ACCESSES};

type Run = fn(usize, &mut Game) -> Result<String, String>;
type Play = fn(&[u8]) -> Vec<u8>;

/// Cargo builds the dynamic library beside this test.
fn load_guest() -> (Run, Play) {
    let path = std::env::current_exe().unwrap().with_file_name(library_filename("sinew_guest"));
    // SAFETY: one run of the compiler made the library and the functions that these types describe, and it stays loaded.
    unsafe {
        let library = Box::leak(Box::new(Library::new(path).unwrap()));
        (*library.get(b"sinew_guest_access").unwrap(), *library.get(b"sinew_guest_play").unwrap())
    }
}

fn saved(game: &Game) -> String {
    let mut bytes = Vec::new();
    game.world.write_to(&mut bytes, Format::Json).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// With `warm`, the world has cached whatever edges, queries and plans the access needs.
fn check(guest: Run, number: usize, warm: bool) -> bool {
    let source = ACCESSES[number].0;
    let [mut game, mut model] = [(); 2].map(|()| {
        let mut game = Game::default();
        if warm {
            sinew_guest_access(number, &mut game).unwrap();
            game.world.restore(&game.start).unwrap();
        }
        game
    });
    let mut answer = guest(number, &mut game);
    let is_refused = answer.is_err();
    if let Err(message) = &answer {
        assert!(message.contains("another copy of Sinew"), "{source}: {message}");
        assert_eq!(saved(&game), saved(&model), "{source} was refused halfway");
        answer = sinew_guest_access(number, &mut game);
    }
    assert_eq!(answer, sinew_guest_access(number, &mut model), "{source}");
    assert_eq!(saved(&game), saved(&model), "{source}");
    is_refused
}

/// One test, since it matters which types the library has used so far.
#[test]
fn a_world_stays_in_its_copy_and_a_save_crosses() {
    let (guest, play) = load_guest();
    let check_all = || {
        assert!(check(guest, 0, false), "the library has a copy of its own");
        (0..ACCESSES.len()).for_each(|number| _ = [false, true].map(|warm| check(guest, number, warm)));
    };
    check_all();
    let save = saved(&Game::default());
    assert_eq!(play(save.as_bytes()), sinew_guest_play(save.as_bytes()));
    assert_ne!(play(save.as_bytes()), save.as_bytes());
    check_all();
}
