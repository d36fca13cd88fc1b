// cause: bad-hash. Keys that differ in their high bits crowd into one run of slots; fixed, the bits are mixed.
// After https://github.com/tokiwa-software/fuzion/pull/5886
const SLOTS: usize = 1 << 16;

struct Table {
    slots: Vec<(u64, u64)>,
    mix: bool,
}

impl Table {
    fn entry(&mut self, key: u64) -> &mut u64 {
        let hash = if self.mix { key.wrapping_mul(0x9e3779b97f4a7c15) >> 48 } else { key };
        let mut at = hash as usize % SLOTS;
        while self.slots[at].0 != key && self.slots[at].0 != 0 { // HERE
            at = (at + 1) % SLOTS; // HERE
        }
        self.slots[at].0 = key;
        &mut self.slots[at].1
    }
}

fn main() {
    let mix = std::env::args().nth(1).as_deref() == Some("fixed");
    let mut table = Table { slots: vec![(0, 0); SLOTS], mix };
    for packet in 0..450_000u64 {
        let line = format!("{} {} {}", 1 + packet * 7919 % 1999, 8080 + packet % 3, 40 + packet * 13 % 1460);
        let mut fields = line.split(' ').map(|field| field.parse::<u64>().unwrap());
        let (client, port, bytes) = (fields.next().unwrap(), fields.next().unwrap(), fields.next().unwrap());
        *table.entry(client << 16 | port) += bytes; // HERE
    }
    let used = table.slots.iter().filter(|slot| slot.0 != 0);
    println!("{} sessions, busiest {}", used.clone().count(), used.map(|slot| slot.1).max().unwrap());
}
