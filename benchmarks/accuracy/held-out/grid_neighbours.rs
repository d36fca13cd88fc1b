/* cause: allocator. Each cell's neighbours are gathered in a new Vec, which grows as it fills; fixed, one Vec is
 * cleared and used again. */
const SIDE: usize = 64;

#[inline(never)]
fn gather_neighbours(cell: usize, found: &mut Vec<usize>) {
    for offset in [1, SIDE - 1, SIDE, SIDE + 1] {
        found.push((cell + offset) % (SIDE * SIDE)); /* HERE */
        found.push(cell.wrapping_sub(offset) % (SIDE * SIDE)); /* HERE */
    }
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let heat: Vec<u64> = (0..SIDE * SIDE).map(|cell| cell as u64 % 37).collect();
    let mut neighbours = Vec::new();
    let mut total = 0;
    for _ in 0..3800 {
        for cell in 0..SIDE * SIDE {
            if fixed {
                neighbours.clear();
            } else {
                neighbours = Vec::new(); /* HERE */
            }
            gather_neighbours(cell, &mut neighbours);
            total += neighbours.iter().map(|&other| heat[other]).sum::<u64>();
        }
    }
    println!("{}", total);
}
