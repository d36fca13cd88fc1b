/* cause: none. A checksum of multiplies and rotations in eight independent lanes, which keep the multiplier busy. */
const LANES: usize = 8;

struct Digest([u64; LANES]);

impl Digest {
    fn new(seed: u64) -> Digest {
        Digest(std::array::from_fn(|lane| seed + lane as u64))
    }

    #[inline(never)]
    fn update(&mut self, bytes: &[u8]) {
        let mut lanes = self.0;
        for stripe in bytes.chunks_exact(8 * LANES) {
            for (lane, word) in lanes.iter_mut().zip(stripe.chunks_exact(8)) {
                let word = u64::from_le_bytes(word.try_into().unwrap());
                *lane = (*lane ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(27).wrapping_add(word);
            }
        }
        self.0 = lanes;
    }

    fn finish(&self) -> u64 {
        self.0.iter().fold(0, |sum, lane| sum.rotate_left(9) ^ lane)
    }
}

fn main() {
    let members: Vec<Vec<u8>> =
        (1..=4usize).map(|member| (0..2560 * member).map(|i| (i * i / member) as u8).collect()).collect();
    let mut result = 0;
    let rounds = 600_000;
    for round in 0..rounds {
        let mut digest = Digest::new(round);
        for member in &members {
            digest.update(member);
        }
        result ^= digest.finish();
    }
    println!("{result}");
}
