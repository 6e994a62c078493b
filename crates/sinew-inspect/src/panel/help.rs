//! What `?` shows. It fits an 80×24 window.

use crate::widgets::Popup;

const MOVING: &str = "\
1 2 3 … Tab          go to a page
↑ ↓ PgUp PgDn        move; so do Home, End and h j k l
← → Space            fold and unfold
Enter, Esc           go into a row (or click it twice), and back out
v                    view a long value in full
, .  and  < >        a frame back or on; the first or last frame
m                    on the timeline, compare the other frames with this one";

const CHANGING: &str = "
e, u                 edit a value; undo an edit
r                    rewind the game to the frame shown
Space, s, t          on Systems: turn one off or on; run the next; time them";

const QUERYING: &str = "

/, w                 type a query; show why the others do not match
  Health, !Player, ?Sprite     has, lacks, may have
  Goblin || Orc                has either
  Health.hp < 10               also <=  >  >=  ==  !=
  (ChildOf, game.floor)        is linked to that, or with * to anything
  (IsA, game.monsters.Orc)     descends from that prefab
  game.player  or  3v1         is that entity";

pub fn help(is_game: bool) -> Popup {
    Popup::new("Keys", [MOVING, if is_game { CHANGING } else { "" }, QUERYING].concat())
}
