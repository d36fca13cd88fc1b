/* cause: memory-latency tlb-miss. Each drop is followed through a large graph, and every step waits for the one before; fixed, eight drops move in turn. */
const REACHES: usize = 1 << 22;
const STEPS: usize = 250;

struct Reach {
    outlets: [u32; 2],
    length: u32,
    silt: u32,
}

#[derive(Clone, Copy)]
struct Raindrop {
    at: usize,
    travelled: u64,
    load: u32,
}

impl Raindrop {
    fn advance(&mut self, network: &[Reach]) {
        let reach = &network[self.at]; /* HERE */
        self.travelled += u64::from(reach.length); /* HERE */
        self.load = self.load / 2 + reach.silt;
        self.at = reach.outlets[(self.load & 1) as usize] as usize; /* HERE */
    }
}

#[inline(never)]
fn trace(network: &[Reach], drops: &mut [Raindrop], together: usize) {
    for group in drops.chunks_mut(together) {
        for _ in 0..STEPS {
            for drop in group.iter_mut() {
                drop.advance(network); /* HERE */
            }
        }
    }
}

fn mix(x: u64) -> u64 {
    let x = (x ^ x >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ x >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x ^ x >> 32
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let network: Vec<Reach> = (1..=REACHES as u64)
        .map(mix)
        .map(|bits| Reach {
            outlets: [bits as u32 % REACHES as u32, (bits >> 24) as u32 % REACHES as u32],
            length: (bits >> 56) as u32,
            silt: (bits >> 48) as u32 & 255,
        })
        .collect();
    let mut total = 0;
    let rounds = 100;
    for round in 0..rounds {
        let mut drops: Vec<Raindrop> =
            (0..256).map(|i| Raindrop { at: mix(round * 256 + i) as usize % REACHES, travelled: 0, load: 0 }).collect();
        trace(&network, &mut drops, if fixed { 8 } else { 1 });
        total += drops.iter().map(|drop| drop.travelled).sum::<u64>();
    }
    println!("{total}");
}
