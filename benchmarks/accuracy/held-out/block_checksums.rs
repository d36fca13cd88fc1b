/* cause: dependency-chain. A table-driven CRC needs each byte's result to look up the next; fixed, four blocks are
 * checked side by side. */
const BLOCK: usize = 4000;

struct Crc([u32; 256]);

impl Crc {
    fn new() -> Crc {
        let mut table = [0; 256];
        for (byte, entry) in table.iter_mut().enumerate() {
            *entry = (0..8).fold(byte as u32, |crc, _| (crc >> 1) ^ (0xedb8_8320 * (crc & 1)));
        }
        Crc(table)
    }

    fn step(&self, crc: u32, byte: u8) -> u32 {
        self.0[usize::from(crc as u8 ^ byte)] ^ (crc >> 8) /* HERE */
    }

    #[inline(never)]
    fn one_by_one(&self, blocks: &[[u8; BLOCK]; 4], crcs: &mut [u32; 4]) {
        for (block, crc) in blocks.iter().zip(crcs) {
            *crc = block.iter().fold(*crc, |crc, &byte| self.step(crc, byte)); /* HERE */
        }
    }

    #[inline(never)]
    fn side_by_side(&self, blocks: &[[u8; BLOCK]; 4], crcs: &mut [u32; 4]) {
        for i in 0..BLOCK {
            for lane in 0..4 {
                crcs[lane] = self.step(crcs[lane], blocks[lane][i]);
            }
        }
    }
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let crc = Crc::new();
    let mut blocks = [[0; BLOCK]; 4];
    for (i, byte) in blocks.iter_mut().flatten().enumerate() {
        *byte = (i * i >> 5) as u8;
    }
    let mut crcs = [!0; 4];
    for _ in 0..30_000 {
        if fixed {
            crc.side_by_side(&blocks, &mut crcs);
        } else {
            crc.one_by_one(&blocks, &mut crcs);
        }
    }
    println!("{:?}", crcs);
}
