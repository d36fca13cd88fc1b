/* cause: memory-bandwidth. Answers from 0 to 9 are kept as 64-bit numbers, so each question streams 96 MB;
 * fixed, they are kept as bytes. */
/* flags: -O -g -C target-feature=+avx2 */
use std::hint::black_box;

const PEOPLE: usize = 12 << 20;
const ROUNDS: usize = 120;

#[inline(never)]
fn weighted_score<T: Copy + Into<u64>>(answers: &[T], mask: u64) -> u64 {
    let mut score = 0;
    for &answer in answers { /* HERE */
        score += answer.into() & mask; /* HERE */
    }
    score
}

fn tabulate<T: Copy + From<u8> + Into<u64>>() -> u64 {
    let answers: Vec<T> = (0..PEOPLE as u32)
        .map(|person| T::from((person.wrapping_mul(2654435761) >> 24) as u8 % 10))
        .collect();
    let mut total = 0;
    for question in 0..ROUNDS {
        total += weighted_score(black_box(&answers), question as u64 % 15 + 1);
    }
    total
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let total = if fixed { tabulate::<u8>() } else { tabulate::<u64>() };
    println!("{}", total);
}
