//! The library's `tracing` feature, which this crate's tests switch on.

use std::sync::{Arc, Mutex};

use sinew::Executor;
use sinew::prelude::*;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::support::*;

struct Spans(Arc<Mutex<Vec<String>>>);

impl Subscriber for Spans {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        self.0.lock().unwrap().push(format!("{} {}", span.metadata().name(), span.values()));
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn each_system_has_a_span_on_whichever_thread_it_runs() {
    let spans = Arc::new(Mutex::new(Vec::new()));
    tracing::subscriber::set_global_default(Spans(spans.clone())).unwrap();
    for executor in [Executor::Serial, Executor::Overlapping] {
        let (mut world, mut schedule) = (World::from_iter([Gold(0)]), Schedule::named("traced"));
        schedule.add(each(|gold: &mut Gold| gold.0 += 1)).named("traced_earn");
        schedule.add(|mut commands: Commands| _ = commands.spawn(Prone)).named("traced_hire");
        schedule.set_executor(executor);
        schedule.run(&mut world).unwrap();
        // The other tests' systems have spans too.
        let mut own: Vec<_> =
            spans.lock().unwrap().drain(..).filter(|span| span.contains("traced")).collect();
        own.sort();
        let expected = [
            ("commands", "traced_hire"),
            ("schedule", "traced"),
            ("system", "traced_earn"),
            ("system", "traced_hire"),
        ];
        assert_eq!(own, expected.map(|(kind, name)| format!("{kind} {{name: {name:?}}}")));
    }
}
