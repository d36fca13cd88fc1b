/* cause: none. The remainder and the quotient are by constants, which become multiplications, and the readings are
 * independent and in the cache. */
use std::hint::black_box;

const TICKS_PER_TURN: u32 = 360;

#[derive(Clone, Copy)]
struct Reading(u32);

impl Reading {
    fn turns(self) -> u32 {
        self.0 / TICKS_PER_TURN
    }

    fn angle(self) -> u32 {
        self.0 % TICKS_PER_TURN
    }
}

fn wear(readings: &[Reading]) -> u32 {
    readings.iter().fold(0, |sum, reading| sum.wrapping_add(reading.turns() ^ reading.angle()))
}

fn main() {
    let readings: Vec<Reading> = (0..4096u32).map(|i| Reading(i.wrapping_mul(2_654_435_761))).collect();
    let mut total = 0u64;
    for _ in 0..450_000 {
        total += u64::from(wear(black_box(&readings)));
    }
    println!("{total}");
}
