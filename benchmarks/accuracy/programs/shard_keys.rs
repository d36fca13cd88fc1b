/* cause: divider. Each key is reduced modulo a shard count known only at run time; fixed, the count is a power of two
 * and a mask does it. */
#[inline(never)]
fn count_by_remainder(keys: &[u64], loads: &mut [u32]) {
    let shards = loads.len() as u64;
    for key in keys {
        loads[(key % shards) as usize] += 1; /* HERE */
    }
}

#[inline(never)]
fn count_by_mask(keys: &[u64], loads: &mut [u32]) {
    let mask = loads.len() as u64 - 1;
    for key in keys {
        loads[(key & mask) as usize] += 1;
    }
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let shards = unsafe { std::ptr::read_volatile(&1024) }; // as if read from a configuration file
    let keys: Vec<u64> = (1..=2000u64).map(|id| id.wrapping_mul(0x9e37_79b9_7f4a_7c15)).collect();
    let mut loads = vec![0; shards];
    for _ in 0..210_000 {
        if fixed {
            count_by_mask(&keys, &mut loads);
        } else {
            count_by_remainder(&keys, &mut loads);
        }
    }
    println!("{}", loads[21]);
}
