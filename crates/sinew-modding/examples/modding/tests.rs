use super::*;

#[test]
fn the_mod_changes_the_game_and_every_run_agrees() {
    let lines = demonstrate(FIRE, 10).unwrap();
    assert_eq!(demonstrate(&format!("\u{feff}{}", FIRE.replace('\n', "\r\n\r\n")), 10).unwrap(), lines);
    assert!(
        lines[3].ends_with(r#"Burning {"cause": "string", "damage": "i32", "turns": "u8"}"#),
        "{lines:?}"
    );

    // The first creature reaches the lava in frame 7, and then takes 3 damage 5 times.
    for (source, hp) in [(FIRE, 15), ("", 30)] {
        let mut game = Game::with_mod(source).unwrap();
        game.play(20).unwrap();
        assert_eq!(game.world.get::<game::Health>("0v1".parse().unwrap()).unwrap().hp, hp);
    }
}

#[test]
fn another_process_comes_to_the_same_checksum() {
    const IS_CHILD: &str = "SINEW_MODDING_TEST_CHILD";
    let line = format!("checksum {:016x}", Game::with_mod(FIRE).unwrap().play(20).unwrap());
    if std::env::var_os(IS_CHILD).is_some() {
        return println!("{line}");
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.args(["another_process_comes_to_the_same_checksum", "--nocapture"]).env(IS_CHILD, "1");
    let output = String::from_utf8(child.output().unwrap().stdout).unwrap();
    assert!(output.contains(&line), "{line} is not in {output}");
}

#[test]
fn a_mistake_gives_its_line() {
    for (good, bad, words) in [
        ("turns -= 1;", "turns -= ;", &["line 17"][..]),
        (r#""u8""#, r#""byte""#, &["line 3", "field turns"]),
        (r#""Health"]"#, r#""Helth"]"#, &["line 6", "did you mean Health"]),
        ("fn burn", "fn scorch", &["line 6", "no `fn burn()`"]),
        (r#"system("burn""#, r#"system("ignite""#, &["line 6", "twice"]),
        ("Burning.damage;", "Burning.harm;", &["line 16", "harm"]),
        ("turns: 5", "turns: 500", &["line 5", "Burning", ".turns"]),
        ("this.Burning = ", "this.Position.x = 0; this.Burning = ", &["line 5", "Position", "`writes`"]),
        ("this.remove(", r#"component("Late", #{}); this.remove("#, &["line 19", "cannot declare"]),
        ("this.remove(", "sleep(60); this.remove(", &["line 19", "cannot sleep"]),
        ("this.remove(", r#"import "secrets" as s; this.remove("#, &["line 19", "import"]),
        ("this.remove(", r#"throw "\x1b[2J"; this.remove("#, &["line 19", r"\u{1b}[2J"]),
    ] {
        let message = format!("{:#}", demonstrate(&FIRE.replace(good, bad), 10).unwrap_err());
        assert!(words.iter().all(|word| message.contains(word)), "{bad}: {message}");
    }
}

#[test]
fn an_endless_loop_is_stopped() {
    let spin = "let n = 0; loop { n += 1; }";
    for (source, line) in [
        (format!("\n{spin}"), "line 2"),
        ("\n\nloop {}".to_owned(), "line 3"),
        (FIRE.replace("this.remove(", &format!("{spin} this.remove(")), "line 19:"),
        (
            FIRE.replace("this.remove(", &format!("loop {{ try {{ {spin} }} catch {{}} }} this.remove(")),
            "line 19:",
        ),
        (
            FIRE.replace("this.remove(", "spin(); this.remove(") + "fn spin() {\n    while true {}\n}",
            "line 23:",
        ),
    ] {
        let message = format!("{:#}", demonstrate(&source, 10).unwrap_err());
        assert!(message.contains(line) && message.contains("endless loop"), "{message}");
    }
}

#[test]
fn a_script_that_would_fill_the_stack_or_the_memory_is_stopped() {
    for (greedy, words) in [
        ("this.Burning.turns = 1; this.burn();", "line 19: Stack overflow"),
        (r#"let text = "x"; loop { text += text; }"#, "too large"),
        ("let list = [0]; loop { list = [list, list]; }", "too large"),
    ] {
        let source = FIRE.replace("this.remove(", &format!("{greedy} this.remove("));
        let message = format!("{:#}", demonstrate(&source, 10).unwrap_err());
        assert!(message.contains(words), "{greedy}: {message}");
    }
}
