/* cause: sparse-access. The product of two fare tables reads the second one down its columns; fixed, the two inner loops change places. */
struct Table {
    columns: usize,
    fares: Vec<u32>,
}

impl Table {
    fn new(rows: usize, columns: usize, seed: u32) -> Table {
        let fares = (0..(rows * columns) as u32).map(|i| (i ^ seed).wrapping_mul(0x9e37_79b1) >> 24).collect();
        Table { columns, fares }
    }

    fn at(&self, row: usize, column: usize) -> u32 {
        self.fares[row * self.columns + column] /* HERE */
    }
}

#[inline(never)]
fn revenue_by_port(passengers: &[u32], onward: &Table, revenue: &mut [u32]) {
    for port in 0..onward.columns {
        for (hub, count) in passengers.iter().enumerate() {
            revenue[port] += count * onward.at(hub, port); /* HERE */
        }
    }
}

#[inline(never)]
fn revenue_by_hub(passengers: &[u32], onward: &Table, revenue: &mut [u32]) {
    for (hub, count) in passengers.iter().enumerate() {
        for port in 0..onward.columns {
            revenue[port] += count * onward.at(hub, port);
        }
    }
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let (hubs, ports) = std::hint::black_box((9000, 650));
    let rounds = 42;
    let arrivals = Table::new(rounds, hubs, 7);
    let onward = Table::new(hubs, ports, 91);
    let mut total = 0u64;
    for passengers in arrivals.fares.chunks(hubs) {
        let mut revenue = vec![0; ports];
        if fixed {
            revenue_by_hub(passengers, &onward, &mut revenue);
        } else {
            revenue_by_port(passengers, &onward, &mut revenue);
        }
        total += revenue.iter().map(|&amount| u64::from(amount)).sum::<u64>();
    }
    println!("{total}");
}
