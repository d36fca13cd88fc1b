/* cause: allocator. A breadth-first search builds a new vector of neighbours for every cell; fixed, it reuses one. */
const SIDE: usize = 120;

struct Maze {
    open: Vec<bool>,
}

impl Maze {
    fn new() -> Maze {
        let inside = |k: usize| k > 0 && k < SIDE - 1;
        let pillar = |x: usize, y: usize| x % 8 == 4 && y % 8 == 4;
        let cells = (0..SIDE * SIDE).map(|cell| (cell % SIDE, cell / SIDE));
        Maze { open: cells.map(|(x, y)| inside(x) && inside(y) && !pillar(x, y)).collect() }
    }

    #[inline(never)]
    fn exits(&self, cell: usize, found: &mut Vec<usize>) {
        for row in [cell - SIDE, cell, cell + SIDE] {
            for next in [row - 1, row, row + 1] {
                if next != cell && self.open[next] {
                    found.push(next); /* HERE */
                }
            }
        }
    }

    #[inline(never)]
    fn explore(&self, start: usize, revised: bool) -> u64 {
        let mut steps = vec![0u32; self.open.len()];
        let mut queue = Vec::with_capacity(steps.len());
        let mut found = Vec::new();
        let mut head = 0;
        steps[start] = 1;
        queue.push(start);
        while let Some(&cell) = queue.get(head) {
            head += 1;
            if revised {
                found.clear();
            } else {
                found = Vec::new(); /* HERE */
            }
            self.exits(cell, &mut found); /* HERE */
            for &next in &found {
                if steps[next] == 0 {
                    steps[next] = steps[cell] + 1;
                    queue.push(next);
                }
            }
        }
        steps.iter().map(|&count| u64::from(count)).sum()
    }
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let maze = Maze::new();
    let rounds = 1200;
    let total: u64 = (0..rounds).map(|round| maze.explore(SIDE + 1 + round % (SIDE - 2), fixed)).sum();
    println!("{total}");
}
