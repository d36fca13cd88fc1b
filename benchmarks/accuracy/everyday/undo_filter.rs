// cause: none. A recording is cloned once for undo, and the clone is then rewritten throughout.
// A look-alike of the copies in https://github.com/GOMC-WSU/GOMC/issues/313
fn main() {
    let original: Vec<i32> = (0..24_000_000u32).map(|n| (n.wrapping_mul(n).wrapping_mul(40503) >> 17) as i32).collect();
    let mut edited = original.clone();
    for block in edited.chunks_mut(4096) {
        for pass in 0..40 {
            let ceiling = 30_000 - pass * 100;
            for sample in block.iter_mut() {
                *sample = (*sample + (*sample >> 6) - pass).clamp(-ceiling, ceiling);
            }
        }
    }
    let change: i64 = original.iter().zip(&edited).map(|(old, new)| (old - new).abs() as i64).sum();
    println!("mean change {}", change / original.len() as i64);
}
