//! Each rule and option, on a stacked shoe, in the game's world and in the simulator alike. Cards are listed as
//! dealt: player, up-card, player, hole card.

use super::Action::{Decline, Double, Hit, Insure, Split, Stand, Surrender};
use super::*;
use crate::game::tests::Twins;
use crate::simulate::Table;

const PLAIN: Rules = Rules::DEFAULT;

/// Plays actions that must all be legal.
fn play_for(rules: Rules, cards: &str, bankroll: i64, bet: i64, actions: &[Action]) -> Table {
    let shoe = Shoe::stacked(rules.decks, 7, &parse_cards(cards).unwrap()).unwrap();
    let mut twins = Twins::new(rules, shoe, Chips::whole(bankroll));
    twins.deal(Chips::whole(bet));
    for &action in actions {
        assert!(twins.act(action), "{action:?} is not legal at {}", summary(&twins.table));
    }
    twins.assert_alike();
    twins.table
}

fn dealt(rules: Rules, cards: &str, bankroll: i64, bet: i64) -> Table {
    play_for(rules, cards, bankroll, bet, &[])
}

/// Bets 10 of 1,000.
fn play(rules: Rules, cards: &str, actions: &[Action]) -> Table {
    play_for(rules, cards, 1_000, 10, actions)
}

/// "player's hands v dealer's hand = bankroll", with a `?` while the round goes on.
fn summary(table: &Table) -> String {
    let ranks =
        |hand: &Hand| hand.cards().iter().map(|card| card.rank().name()).collect::<Vec<_>>().join(" ");
    let hands: Vec<_> = table.spots.iter().map(|spot| ranks(&spot.hand)).collect();
    let open = if table.legal == Actions::NONE { "" } else { "?" };
    format!("{} v {} = {}{open}", hands.join(" | "), ranks(&table.dealer), table.bankroll.plain())
}

fn result(rules: Rules, cards: &str, actions: &[Action]) -> String {
    summary(&play(rules, cards, actions))
}

fn legal(table: &Table) -> Vec<Action> {
    table.legal.into()
}

#[test]
fn higher_total_wins_and_a_tie_pushes() {
    assert_eq!(result(PLAIN, "KS 9H QS 8H", &[]), "K Q v 9 8 = 990?");
    assert_eq!(result(PLAIN, "KS 9H QS 8H", &[Stand]), "K Q v 9 8 = 1010");
    assert_eq!(result(PLAIN, "KS 9H 7S 8H", &[Stand]), "K 7 v 9 8 = 1000");
    assert_eq!(result(PLAIN, "KS 9H 6S 8H", &[Stand]), "K 6 v 9 8 = 990");
    assert_eq!(result(PLAIN, "KS 9H 2S 7H 6D", &[Stand]), "K 2 v 9 7 6 = 1010");
}

#[test]
fn aces_count_one_or_eleven_and_21_stands_by_itself() {
    assert_eq!(result(PLAIN, "AS 9H 5S 9D KD 5D", &[Hit, Hit]), "A 5 K 5 v 9 9 = 1010");
    assert_eq!(result(PLAIN, "AS 9H AD 9D 9S", &[Hit]), "A A 9 v 9 9 = 1010");
}

#[test]
fn the_longest_hand_fits() {
    let aces = ["AS", "AH", "AD", "AC"].repeat(5);
    let cards = format!("AS 9H AH 9D {} 2S {}", aces[..8].join(" "), aces[8..17].join(" "));
    let table = play(Rules { decks: 8, ..PLAIN }, &cards, &[Hit; 18]);
    assert_eq!((table.spots[0].hand.cards().len(), table.bankroll), (20, Chips::whole(1_010)));
}

#[test]
fn the_dealer_draws_nothing_when_no_hand_is_live() {
    assert_eq!(result(PLAIN, "KS 2H 6S 3H QD", &[Hit]), "K 6 Q v 2 3 = 990");
    assert_eq!(result(PLAIN, "AS 2H KS 3H", &[]), "A K v 2 3 = 1015");
    assert_eq!(result(PLAIN, "8S 2H 8D 3H KS KD QS QD", &[Split, Hit, Hit]), "8 K K | 8 Q Q v 2 3 = 980");
}

#[test]
fn a_bust_hand_loses_even_when_the_dealer_busts() {
    assert_eq!(result(PLAIN, "8S 6H 8D KH KS KD QS QD", &[Split, Hit, Stand]), "8 K K | 8 Q v 6 K Q = 1000");
}

#[test]
fn soft_17() {
    let h17 = Rules { hit_soft_17: true, ..PLAIN };
    assert_eq!(result(PLAIN, "KS 6H 8S AH 4D", &[Stand]), "K 8 v 6 A = 1010");
    assert_eq!(result(h17, "KS 6H 8S AH 4D", &[Stand]), "K 8 v 6 A 4 = 990");
    assert_eq!(result(h17, "KS 6H 8S KH AD", &[Stand]), "K 8 v 6 K A = 1010");
    assert_eq!(result(h17, "KS 7H 8S AH", &[Stand]), "K 8 v 7 A = 1000");
}

#[test]
fn the_dealer_peeks_under_a_ten_or_an_ace() {
    assert_eq!(result(PLAIN, "5S KH 6S AH", &[]), "5 6 v K A = 990");
    assert_eq!(result(PLAIN, "AS KH QS AH", &[]), "A Q v K A = 1000");
    assert_eq!(result(PLAIN, "5S AH 6S KH", &[Decline]), "5 6 v A K = 990");
}

#[test]
fn insurance_costs_half_and_pays_two_to_one() {
    assert_eq!(legal(&play(PLAIN, "5S AH 6S KH", &[])), [Decline, Insure]);
    assert_eq!(result(PLAIN, "5S AH 6S KH", &[Insure]), "5 6 v A K = 1000");
    assert_eq!(result(PLAIN, "KS AH QS 8H", &[Insure]), "K Q v A 8 = 985?");
    assert_eq!(result(PLAIN, "KS AH QS 8H", &[Insure, Stand]), "K Q v A 8 = 1005");
}

#[test]
fn a_natural_is_offered_insurance_too() {
    assert_eq!(result(PLAIN, "AS AH KS KH", &[Insure]), "A K v A K = 1010");
    assert_eq!(result(PLAIN, "AS AH KS 5H", &[Insure]), "A K v A 5 = 1010");
    assert_eq!(result(PLAIN, "AS AH KS 5H", &[Decline]), "A K v A 5 = 1015");
}

#[test]
fn odd_bets_lose_no_fraction() {
    assert_eq!(dealt(PLAIN, "AS 2H KS 3H", 100, 5).bankroll.plain(), "107.5");
    assert_eq!(dealt(Rules { six_to_five: true, ..PLAIN }, "AS 2H KS 3H", 100, 7).bankroll.plain(), "108.4");
    let table = play_for(Rules { surrender: true, ..PLAIN }, "KS AH 6S 3H", 100, 5, &[Insure, Surrender]);
    assert_eq!(table.bankroll.plain(), "95");
}

#[test]
fn six_to_five() {
    assert_eq!(result(Rules { six_to_five: true, ..PLAIN }, "AS 2H KS 3H", &[]), "A K v 2 3 = 1012");
}

#[test]
fn a_double_takes_one_card_on_any_first_two() {
    assert_eq!(result(PLAIN, "2S 6H 3S KH 2D KD", &[Double]), "2 3 2 v 6 K K = 1020");
    assert_eq!(result(PLAIN, "KS 6H QS KH 2D", &[Double]), "K Q 2 v 6 K = 980");
    assert_eq!(legal(&play(PLAIN, "2S 6H 3S KH 2D", &[Hit])), [Hit, Stand]);
}

#[test]
fn a_split_plays_out_the_first_hand_before_the_second_gets_its_card() {
    let cards = "8S 9H 8D 9D 2S 9S KD";
    assert_eq!(result(PLAIN, cards, &[Split]), "8 2 | 8 v 9 9 = 980?");
    assert_eq!(result(PLAIN, cards, &[Split, Hit, Stand, Stand]), "8 2 9 | 8 K v 9 9 = 1010");
}

#[test]
fn equal_values_split_up_to_four_hands() {
    let table = play(PLAIN, "KS 9H QS 9D JS 10S KD", &[Split, Split, Split]);
    assert_eq!(summary(&table), "K K | 10 | J | Q v 9 9 = 960?");
    assert_eq!(legal(&table), [Hit, Stand]);
    assert_eq!(legal(&play(PLAIN, "KS 9H 9S 9D", &[])), [Double, Hit, Stand]);
}

#[test]
fn split_aces_get_one_card_and_21_after_a_split_is_no_natural() {
    assert_eq!(result(PLAIN, "AS 9H AD 9D KS AH", &[Split]), "A K | A A v 9 9 = 1000");
    assert_eq!(result(PLAIN, "KS 6H KD 5D AS AH KH", &[Split]), "K A | K A v 6 5 K = 1000");
}

#[test]
fn resplit_aces() {
    let rules = Rules { resplit_aces: true, double_after_split: true, ..PLAIN };
    assert_eq!(legal(&play(rules, "AS 9H AD 9D AH", &[Split])), [Split, Stand]);
    assert_eq!(result(rules, "AS 9H AD 9D AH 5S", &[Split, Stand]), "A A | A 5 v 9 9 = 980");
    let four = result(rules, "AS 9H AD 9D AH AC AS 9S 8S KS", &[Split, Split, Split]);
    assert_eq!(four, "A A | A 9 | A 8 | A K v 9 9 = 1020");
}

#[test]
fn double_after_split() {
    let (das, cards) = (Rules { double_after_split: true, ..PLAIN }, "8S 9H 8D 9D 3S KS KD");
    assert_eq!(legal(&play(PLAIN, cards, &[Split])), [Hit, Stand]);
    assert_eq!(result(das, cards, &[Split, Double, Stand]), "8 3 K | 8 K v 9 9 = 1020");
    assert_eq!(result(das, "AS 9H AD 9D 5S 6S", &[Split]), "A 5 | A 6 v 9 9 = 980");
}

#[test]
fn surrender_comes_after_the_peek_on_the_first_two_cards() {
    let rules = Rules { surrender: true, ..PLAIN };
    assert_eq!(result(rules, "KS KH 6S 2H", &[Surrender]), "K 6 v K 2 = 995");
    assert_eq!(result(rules, "KS KH 6S AH", &[]), "K 6 v K A = 990");
    assert_eq!(legal(&play(rules, "KS AH 6S 2H", &[])), [Decline, Insure]);
    assert_eq!(legal(&play(rules, "KS KH 2S 2H 2D", &[Hit])), [Hit, Stand]);
    assert_eq!(legal(&play(rules, "8S KH 8D 2H 7D", &[Split])), [Hit, Stand]);
    assert!(!play(PLAIN, "KS KH 6S 2H", &[]).legal.contains(Surrender));
}

#[test]
fn nothing_is_offered_that_the_player_cannot_pay_for() {
    assert_eq!(legal(&dealt(PLAIN, "8S 9H 8D 9D", 19, 10)), [Hit, Stand]);
    assert_eq!(legal(&dealt(PLAIN, "8S 9H 8D 9D", 20, 10)), [Split, Double, Hit, Stand]);
    assert_eq!(legal(&dealt(PLAIN, "8S AH 8D 9D", 14, 10)), [Decline]);
    assert_eq!(legal(&dealt(PLAIN, "8S AH 8D 9D", 15, 10)), [Decline, Insure]);
}

#[test]
fn the_shoe_is_reshuffled_between_rounds_once_three_quarters_are_dealt() {
    for (decks, cut) in [(1, 39), (6, 234)] {
        for (drawn, reshuffles) in [(cut - 1, false), (cut, true)] {
            let mut shoe = Shoe::new(decks, 1);
            (0..drawn).for_each(|_| _ = shoe.draw());
            assert_eq!(shoe.start_round(), reshuffles);
            assert_eq!(shoe.discards().len(), if reshuffles { 0 } else { drawn });
        }
    }
}

#[test]
fn a_shoe_that_runs_out_is_refilled_from_the_discards_alone() {
    let mut shoe = Shoe::new(1, 1);
    let discards: Vec<_> = (0..38).map(|_| shoe.draw()).collect();
    shoe.start_round();
    let held: Vec<_> = (0..20).map(|_| shoe.draw()).collect();
    assert!(held[14..].iter().chain(shoe.undealt()).all(|card| discards.contains(card)));
    assert_ne!(held[14..], discards[..6]);
    assert_eq!((shoe.in_play(), shoe.undealt().len()), (&held[..], 32));
    assert!(shoe.start_round());
}

#[test]
fn a_shuffle_puts_every_card_anywhere_equally_often() {
    let mut counts = [0.0; 52];
    for seed in 0..10_400 {
        let last_in_deck = Card::deck().last();
        counts[Shoe::new(1, seed).undealt().iter().position(|&card| Some(card) == last_in_deck).unwrap()] +=
            1.0;
    }
    let chi_squared: f64 = counts.iter().map(|count| (count - 200.0_f64).powi(2) / 200.0).sum();
    assert!(chi_squared < 88.0, "{chi_squared} is beyond the 0.1% point for 51 degrees of freedom");
}

#[test]
fn cards_are_read_as_people_type_them() {
    assert_eq!(format!("{:?}", parse_cards(" as,Th, 10d\tkC 7♠,").unwrap()), "[AS, 10H, 10D, KC, 7S]");
    assert!(Card::deck().all(|card| card.to_string().parse() == Ok(card)));
    for word in ["1S", "11H", "A", "S", "AX", "ASKH", "é", "010S"] {
        assert!(parse_cards(word).unwrap_err().to_string().contains(word));
    }
}

#[test]
fn stacking_moves_cards_and_cannot_add_any() {
    let top = parse_cards("AS KD AS").unwrap();
    let mut cards = Shoe::stacked(2, 0, &top).unwrap().undealt().to_vec();
    assert_eq!(cards[..3], top);
    cards.sort();
    assert!(cards.into_iter().eq(Card::deck().flat_map(|card| [card; 2])));
    assert_eq!(
        Shoe::stacked(1, 0, &top).unwrap_err().to_string(),
        "2 copies of AS, but the shoe holds only 1"
    );
}

#[test]
fn amounts_print_exactly() {
    assert_eq!(Chips::whole(2_469_135).half().to_string(), "1,234,567.5");
    assert_eq!(
        format!("{:+} {:+} {}", Chips::whole(100), Chips::whole(-1).half(), Chips::ZERO),
        "+100 -0.5 0"
    );
}
