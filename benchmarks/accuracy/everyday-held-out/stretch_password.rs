// cause: unoptimised-build. Passwords are stretched by a debug build; fixed runs the optimised one.
// After https://github.com/libpasta/libpasta/issues/9
use std::os::unix::process::CommandExt;
use std::process::Command;

type Block = [u32; 16];
const COST: usize = 1 << 14;

fn stir(block: &mut Block) {
    for _ in 0..8 { // HERE
        for i in 0..16 { // HERE
            let sum = block[(i + 4) % 16].wrapping_add(block[(i + 9) % 16]); // HERE
            block[i] ^= sum.rotate_left(7 + i as u32); // HERE
        }
    }
}

fn stretch(password: &str, salt: u32) -> u32 {
    let mut block = [salt; 16];
    for (word, byte) in block.iter_mut().zip(password.bytes().cycle()) {
        *word = word.wrapping_mul(2654435761) ^ u32::from(byte);
    }
    let mut table = Vec::with_capacity(COST);
    for _ in 0..COST {
        table.push(block);
        stir(&mut block); // HERE
    }
    for _ in 0..COST {
        let earlier = table[block[15] as usize % COST];
        block.iter_mut().zip(earlier).for_each(|(word, other)| *word ^= other);
        stir(&mut block); // HERE
    }
    block.iter().fold(0, |digest, word| digest ^ word)
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    if args.get(1).map(String::as_str) == Some("fixed") {
        panic!("{}", Command::new(format!("{}.O2", args[0])).exec());
    }
    for account in 1..=24 {
        println!("user{} {:08x}", account, stretch(&format!("sample phrase {}", account), account * 7919));
    }
}
