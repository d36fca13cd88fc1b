/* cause: none. Random lookups, but in a table that fits L1, and none waits for another. */
use std::hint::black_box;

const TILES: usize = 8192;
const ROUNDS: usize = 300000;

#[inline(never)]
fn score(tiles: &[u8], values: &[u32; 256]) -> u64 {
    let mut sums = [0u32; 4];
    for rack in tiles.chunks_exact(4) {
        sums[0] += values[rack[0] as usize];
        sums[1] += values[rack[1] as usize] * 2;
        sums[2] += values[rack[2] as usize];
        sums[3] ^= values[rack[3] as usize];
    }
    sums.iter().map(|&sum| sum as u64).sum()
}

fn main() {
    let mut seed = 7u64;
    let mut draw = || {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 56) as u8
    };
    let values: [u32; 256] = std::array::from_fn(|_| draw() as u32 % 10 + 1);
    let tiles: Vec<u8> = (0..TILES).map(|_| draw()).collect();
    let mut total = 0;
    for _ in 0..ROUNDS {
        total += score(black_box(&tiles), &values);
    }
    println!("{}", total);
}
