/* cause: true-sharing. Two threads add every person to one shared histogram; fixed, each counts into its own and adds that once a district. */
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const GROUPS: usize = 8;

#[derive(Default)]
#[repr(align(128))]
struct Pyramid([AtomicU64; GROUPS]);

struct Person {
    born: u16,
    household: u8,
}

impl Pyramid {
    #[inline(never)]
    fn count(&self, district: &[Person], year: u16) {
        for person in district {
            let group = usize::from((year - person.born) / 12).min(GROUPS - 1);
            self.0[group].fetch_add(u64::from(person.household), Relaxed); /* HERE */
        }
    }

    fn absorb(&self, other: &Pyramid) {
        for (total, part) in self.0.iter().zip(&other.0) {
            total.fetch_add(part.load(Relaxed), Relaxed);
        }
    }
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let people: Vec<Person> = (0..20_000u32)
        .map(|i| i.wrapping_mul(0x9e37_79b1) >> 12)
        .map(|bits| Person { born: 1930 + (bits % 90) as u16, household: 1 + (bits >> 18) as u8 })
        .collect();
    let pyramid = Pyramid::default();
    std::thread::scope(|scope| {
        for district in people.chunks(people.len() / 2) {
            let pyramid = &pyramid;
            scope.spawn(move || {
                let rounds = 4500;
                for round in 0..rounds {
                    let year = 2020 + round % 10;
                    if fixed {
                        let own = Pyramid::default();
                        own.count(district, year);
                        pyramid.absorb(&own);
                    } else {
                        pyramid.count(district, year);
                    }
                }
            });
        }
    });
    println!("{:?}", pyramid.0);
}
