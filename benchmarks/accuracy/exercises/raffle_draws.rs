/* cause: true-sharing. Two threads take one ticket number at a time from the same atomic counter; fixed, they
 * take 1000 at a time. */
use std::sync::atomic::{AtomicU64, Ordering};

const ROUNDS: u64 = 280000;
const TICKETS: u64 = ROUNDS * 1000;

fn prize(ticket: u64) -> u64 {
    let mixed = (ticket ^ ticket >> 17).wrapping_mul(0x9e3779b97f4a7c15);
    (mixed ^ mixed >> 29).wrapping_mul(0xbf58476d1ce4e5b9) >> 58
}

#[inline(never)]
fn draw<const BATCH: u64>(next: &AtomicU64) -> u64 {
    let mut paid = 0;
    loop {
        let first = next.fetch_add(BATCH, Ordering::Relaxed); /* HERE */
        if first >= TICKETS {
            return paid;
        }
        paid += (first..first + BATCH).map(prize).sum::<u64>();
    }
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let work = if fixed { draw::<1000> } else { draw::<1> };
    let next = AtomicU64::new(0);
    let total: u64 = std::thread::scope(|scope| {
        let clerks = [scope.spawn(|| work(&next)), scope.spawn(|| work(&next))];
        clerks.into_iter().map(|clerk| clerk.join().unwrap()).sum()
    });
    println!("{}", total);
}
