// cause: copying. The whole event is cloned for each rule that reads one field; fixed, it is borrowed.
// After https://github.com/vectordotdev/vector/pull/6787
use std::collections::BTreeMap;

type Event = BTreeMap<String, String>;

struct Rule {
    field: String,
    suffix: String,
}

impl Rule {
    fn matches(&self, event: &Event) -> bool {
        event.get(&self.field).map_or(false, |value| value.ends_with(&self.suffix))
    }

    fn evaluate(&self, event: &Event) -> bool {
        let scope = event.clone(); // HERE
        self.matches(&scope)
    } // HERE
}

fn parse(line: &str) -> Event {
    line.split(' ').filter_map(|pair| pair.split_once('=')).map(|(k, v)| (k.to_owned(), v.to_owned())).collect()
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let rules: Vec<Rule> =
        (0..24).map(|n| Rule { field: format!("label{}", n % 18), suffix: (n % 10).to_string() }).collect();
    let mut routed = vec![0; rules.len()];
    for n in 0..25_000u64 {
        let line: String = (0..18).map(|k| format!("label{}=pod-{} ", k, n * (k + 3) % 1013)).collect();
        let event = parse(&line);
        for (rule, count) in rules.iter().zip(&mut routed) {
            if if fixed { rule.matches(&event) } else { rule.evaluate(&event) } {
                *count += 1;
            }
        }
    }
    println!("{routed:?}");
}
