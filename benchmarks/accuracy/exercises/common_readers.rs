/* cause: branch-mispredict. Two sorted lists of readers are intersected with a three-way branch that follows no
 * pattern; fixed, the compares advance the cursors by arithmetic. */
use std::hint::black_box;

const ROUNDS: usize = 1500;

#[inline(never)]
fn shared(a: &[u32], b: &[u32]) -> usize {
    let (mut i, mut j, mut both) = (0, 0, 0);
    while i < a.len() && j < b.len() {
        if a[i] < b[j] { /* HERE */
            i += 1;
        } else if a[i] > b[j] { /* HERE */
            j += 1;
        } else {
            (i, j, both) = (i + 1, j + 1, both + 1);
        }
    }
    both
}

#[inline(never)]
fn shared_by_arithmetic(a: &[u32], b: &[u32]) -> usize {
    let (mut i, mut j, mut both) = (0, 0, 0);
    while i < a.len() && j < b.len() {
        let (x, y) = (a[i], b[j]);
        both += (x == y) as usize;
        i += (x <= y) as usize;
        j += (y <= x) as usize;
    }
    both
}

fn subscribers(mut seed: u64) -> Vec<u32> {
    let mut subscribes = move || {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        seed >> 63 == 1
    };
    (0..120_000).filter(|_| subscribes()).collect()
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let count = if fixed { shared_by_arithmetic } else { shared };
    let (daily, weekly) = (subscribers(1), subscribers(2));
    let total: usize = (0..ROUNDS).map(|_| count(black_box(&daily), &weekly)).sum();
    println!("{}", total);
}
