/* cause: divider. Each timestamp is split into a shift and a crew by 64-bit divisions whose divisors come from
 * the settings; fixed, the divisors are constants and the compiler multiplies. */
use std::hint::black_box;

const SHIFT_NS: u64 = 28_800_000_000_000;
const CREWS: u64 = 5;
const SLOT_NS: u64 = 1000;
const ROUNDS: usize = 44000;

#[inline(always)]
fn workload(stamps: &[u64], shift_ns: u64, crews: u64, slot_ns: u64) -> u64 {
    let mut digest = 0u64;
    for &stamp in stamps {
        let crew = stamp / shift_ns % crews; /* HERE */
        let slot = stamp / slot_ns; /* HERE */
        digest = digest.wrapping_add(slot ^ crew);
    }
    digest
}

#[inline(never)]
fn workload_from_settings(stamps: &[u64]) -> u64 {
    workload(stamps, black_box(SHIFT_NS), black_box(CREWS), black_box(SLOT_NS))
}

#[inline(never)]
fn workload_from_constants(stamps: &[u64]) -> u64 {
    workload(stamps, SHIFT_NS, CREWS, SLOT_NS)
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let count = if fixed { workload_from_constants } else { workload_from_settings };
    let stamps: Vec<u64> = (0..3000).map(|i| 1_700_000_000_000_000_000 + i * 7_919_000_123_457).collect();
    let mut total = 0u64;
    for _ in 0..ROUNDS {
        total = total.wrapping_add(count(black_box(&stamps)));
    }
    println!("{}", total);
}
