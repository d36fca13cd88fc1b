// cause: unoptimised-build. A debug build, as plain `cargo build` makes; fixed runs the optimised one.
// After https://github.com/google/hat-backup/issues/3
use std::collections::HashSet;
use std::os::unix::process::CommandExt;

fn chunk_length(data: &[u8], gear: &[u64]) -> usize {
    let mut rolling = 0u64;
    for (at, &byte) in data.iter().enumerate() { // HERE
        rolling = (rolling << 1).wrapping_add(gear[byte as usize]); // HERE
        if at > 512 && rolling >> 52 == 0 { // HERE
            return at + 1;
        }
    }
    data.len()
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    if args.get(1).map(String::as_str) == Some("fixed") {
        panic!("{}", std::process::Command::new(format!("{}.O2", args[0])).exec());
    }
    let mut state = 7u64;
    let mut random = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        state
    };
    let gear: Vec<u64> = (0..256).map(|_| random()).collect();
    let mut file: Vec<u8> = (0..1 << 20).map(|_| (random() >> 56) as u8).collect();
    let mut stored = HashSet::new();
    for _day in 0..110 {
        file[(random() >> 44) as usize] ^= 1;
        let mut rest = &file[..];
        while !rest.is_empty() {
            let (chunk, after) = rest.split_at(chunk_length(rest, &gear)); // HERE
            stored.insert((chunk.len(), chunk[0], chunk[chunk.len() / 2]));
            rest = after;
        }
    }
    println!("{} chunks", stored.len());
}
