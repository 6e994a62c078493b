// A mod: creatures catch fire on the lava, and burn for a while after they have left it.

component("Burning", #{ damage: "i32", turns: "u8", cause: "string" });

system("ignite", #{ reads: ["Position"], lacks: ["Burning"] });
system("burn", #{ writes: ["Burning", "Health"] });

// Each system is the function of its name. It runs for each matching entity, whose components are in `this`.
fn ignite() {
    if this.Position.x % 16 == 7 {
        this.Burning = #{ damage: 3 + this.Position.y % 4, turns: 5, cause: "lava" };
    }
}

fn burn() {
    this.Health.hp -= this.Burning.damage;
    this.Burning.turns -= 1;
    if this.Burning.turns == 0 {
        this.remove("Burning");
    }
}
