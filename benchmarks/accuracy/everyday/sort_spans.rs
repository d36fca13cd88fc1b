// cause: none. Spans are sorted once and swept once.
// After the sweep in https://github.com/GindaChen/nsys-ai/issues/242
fn main() {
    let mut state = 88172645463325252u64;
    let mut spans: Vec<(u64, u32)> = (0..7_000_000)
        .map(|_| {
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
            (state >> 32, state as u32 % 900)
        })
        .collect();
    spans.sort();
    let (mut covered, mut reach) = (0, 0);
    for &(start, length) in &spans {
        let end = start + length as u64;
        covered += end.saturating_sub(start.max(reach));
        reach = reach.max(end);
    }
    println!("{covered} of {reach}");
}
