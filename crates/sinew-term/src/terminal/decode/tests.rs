//! The decoder reads no clock, so pauses of any length are tested here without waiting for them.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

/// Sequences, and what each means. None starts as another key would end.
const SEQUENCES: [(&[u8], &str); 35] = [
    (b"\x1b[A", "<up>"),
    (b"\x1bOC", "<right>"),
    (b"\x1b[4~", "<end>"),
    (b"\x1b[Z", "<backtab>"),
    (b"\x1bOP", "<f1>"),
    (b"\x1b[[B", "<f2>"),
    (b"\x1b[24~", "<f12>"),
    (b"\x1b[1;5D", "<ctrl-left>"),
    (b"\x1bO5D", "<ctrl-left>"),
    (b"\x1b[3;4~", "<alt-shift-delete>"),
    (b"\x1b[100u", "d"),
    (b"\x1b[97;2u", "A"),
    (b"\x1b[99;5u", "<ctrl-c>"),
    (b"\x1b[100;9u", "<super-d>"),
    (b"\x1b[27u", "<esc>"),
    (b"\x1b[<0;3;4M", "<click-2-3>"),
    (b"\x1b[<0;300;4m", "<release-299-3>"),
    (b"\x1b[<81;1;1M", "<ctrl-wheeldown-0-0>"),
    (b"\x1b[M dh", "<click-67-71>"),
    (b"\x1b[200~hs\r\nd\r\x1b[D\x1b[201~", r"<paste>hs\nd\n\u{1b}[D</paste>"),
    (b"\x1b[M \0D", ""),
    (b"\x1b[<0;NaN;NaNM", ""),
    (b"\x1b[100;1:3u", ""),
    (b"\x1b[57441;2u", ""),
    (b"\x1b[I", ""),
    (b"\x1b[>0;276;0c", ""),
    (b"\x1b[=1d", ""),
    (b"\x1b[?2004;1$y", ""),
    (b"\x1b[2$", ""),
    (b"\x1b[12;40R", ""),
    (b"\x1b[99999999999999999999~", ""),
    (b"\x1b]11;rgb:1d1d/2a2a/3d3d\x1b\\", ""),
    (b"\x1b]52;c;aGVsbG8=\x07", ""),
    (b"\x1bP>|tmux 3.5\x1b\\", ""),
    (b"\x1b_Gi=31;OK\x1b\\", ""),
];

/// What comes of `pieces` with a pause of `milliseconds` after each.
fn decode_from(from_terminal: bool, pieces: &[&[u8]], milliseconds: u64) -> String {
    let mut decoder = Decoder::new(from_terminal);
    let mut inputs = Vec::new();
    for piece in pieces {
        inputs.extend(decoder.feed(piece));
        let mut left = Duration::from_millis(milliseconds);
        while let Some(rest) = decoder.patience().and_then(|patience| left.checked_sub(patience)) {
            inputs.extend(decoder.silence());
            left = rest;
        }
    }
    inputs.extend(decoder.finish());
    inputs.iter().map(Input::to_string).collect()
}

fn decode(pieces: &[&[u8]], milliseconds: u64) -> String {
    decode_from(true, pieces, milliseconds)
}

#[test]
fn a_sequence_is_whole_wherever_it_is_held_up() {
    for (bytes, meaning) in SEQUENCES {
        for cut in 2..=bytes.len() {
            let (head, tail) = bytes.split_at(cut);
            for pause in [0, 50, 900] {
                assert_eq!(decode(&[head, tail, b"x"], pause), format!("{meaning}x"), "{head:?} {tail:?}");
            }
        }
    }
}

#[test]
fn the_tail_of_a_sequence_whose_start_was_taken_for_esc_is_no_key() {
    for (bytes, meaning) in SEQUENCES {
        let expected = format!("<esc>{}x", if meaning.starts_with("<paste>") { meaning } else { "" });
        assert_eq!(decode(&[&bytes[..1], &bytes[1..], b"x"], 900), expected, "{bytes:?}");
        let one_by_one: Vec<&[u8]> = bytes.chunks(1).chain([&b"x"[..]]).collect();
        assert_eq!(decode(&one_by_one, 150), expected, "{bytes:?}");
    }
}

#[test]
fn keys_that_start_as_sequences_do_are_still_keys() {
    for opener in "[O]P_^X".chars() {
        let byte = [opener as u8];
        assert_eq!(decode(&[&[0x1b, byte[0]], b"d"], 2000), format!("<alt-{opener}>d"));
        assert_eq!(decode(&[b"\x1b", &byte, b"d"], 300), format!("<esc>{opener}d"));
    }
    assert_eq!(decode(&[b"\x1b]", b"d", b"\x1bP", b"h"], 50), "<alt-]>d<alt-P>h");
    assert_eq!(decode(&[b"\x1b]11;rgb", b"d"], 2000), "d");
    assert_eq!(decode(&[b"\x1b\x1b", b"\x1b\x1bd"], 50), "<esc><esc><esc><alt-d>");
}

#[test]
fn alt_is_kept_with_any_key() {
    let bytes = "\x1b\x7f\x1b\r\x1b\x1b[D\x1b\x04\x1bé\x1bD\x1b\x1b[<0;1;1M".as_bytes();
    let keys = "<alt-backspace><alt-enter><alt-left><ctrl-alt-d><alt-é><alt-D><esc><click-0-0>";
    assert_eq!(decode(&[bytes], 0), keys);
}

#[test]
fn characters_survive_pauses_and_their_broken_neighbours() {
    let bytes = ["\u{feff}aZ é世\r\r\n\n\t\x7f\x08\x15\x1c".as_bytes(), b"\xff\xe4\xb8b\xe9\x1b[A"].concat();
    let keys = r"aZ é世<enter><enter><enter><tab><backspace><backspace><ctrl-u><ctrl-\>b<up>";
    assert_eq!(decode(&[&bytes], 0), keys);
    assert_eq!(decode(&"é世".as_bytes().chunks(1).collect::<Vec<_>>(), 60_000), "é世");
}

#[test]
fn a_pipe_has_no_alt_key() {
    let keys = decode_from(false, &[b"\x1bq\x1b\x1b[C\x1bPd\x1b]11;?\x07\x1bO"], 0);
    assert_eq!(keys, "<esc>q<esc><right><esc>Pd<esc>O");
}

#[test]
fn a_paste_outlasts_any_pause_and_its_controls_are_text() {
    assert_eq!(decode(&[b"\x1b[200~h\x03", b"d\x1b", b"[201~"], 60_000), r"<paste>h\u{3}d</paste>");
}

#[test]
fn what_is_too_long_is_dropped_to_its_end() {
    assert_eq!(decode(&[b"\x1b[", &b"1;".repeat(1000), b"Dx"], 0), "x");
    let paste = |length| decode(&[b"\x1b[200~", &vec![b'd'; length], b"\x1b[201~x"], 0);
    assert_eq!(paste(1 << 20).len(), (1 << 20) + "<paste></paste>x".len());
    assert_eq!(paste((1 << 20) + 1), "x");
}

fn noise() -> impl Strategy<Value = Vec<u8>> {
    vec(prop_oneof![3 => select(&b"\x1b\x1b\x1b[[O]P_\\;:<>?$ 0012~uMmDRqy"[..]), 1 => any::<u8>()], 0..24)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn ctrl_c_gets_through_after_anything(in_paste: bool, noise in noise()) {
        let start: &[u8] = if in_paste { b"\x1b[200~" } else { b"" };
        prop_assert!(decode(&[start, &noise, b"\x03"], 50).ends_with("<ctrl-c>"));
    }

    #[test]
    fn no_control_sequence_types_a_character_of_its_own(
        parameters in "[0-?]{0,8}[ -#%-/]?",
        last in "[@-LN-Z^-tv-~]",
    ) {
        let keys = decode(&[format!("\x1b[{parameters}{last}").as_bytes()], 0);
        prop_assert!(keys.is_empty() || keys.starts_with('<') && !keys.starts_with("<lt>"), "{}", keys);
    }
}
