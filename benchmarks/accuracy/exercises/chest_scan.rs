/* cause: sparse-access. A projection follows each ray through the slices of a volume, using two bytes of each cache
 * line; fixed, it takes the volume a slice at a time. */
struct Volume {
    area: usize,
    slices: usize,
    density: Vec<i16>,
}

impl Volume {
    fn phantom(width: usize, height: usize, slices: usize) -> Volume {
        let area = width * height;
        let density = (0..(area * slices) as u32).map(|i| (i.wrapping_mul(0x9e37_79b1) >> 20) as i16).collect();
        Volume { area, slices, density }
    }

    #[inline(never)]
    fn project(&self, floor: i16, film: &mut [i32]) {
        for (ray, pixel) in film.iter_mut().enumerate() {
            let mut absorbed = 0;
            for slice in 0..self.slices {
                absorbed += i32::from(self.density[slice * self.area + ray].max(floor)); /* HERE */
            }
            *pixel = absorbed;
        }
    }

    #[inline(never)]
    fn project_v2(&self, floor: i16, film: &mut [i32]) {
        film.fill(0);
        for slice in self.density.chunks_exact(self.area) {
            for (pixel, &density) in film.iter_mut().zip(slice) {
                *pixel += i32::from(density.max(floor));
            }
        }
    }
}

fn main() {
    let fixed = std::env::args().nth(1).as_deref() == Some("fixed");
    let volume = Volume::phantom(45, 37, 14_000);
    let mut film = vec![0; volume.area];
    let mut total = 0u64;
    let rounds = 12;
    for round in 0..rounds {
        if fixed {
            volume.project_v2(round * 10, &mut film);
        } else {
            volume.project(round * 10, &mut film);
        }
        total += film.iter().map(|&pixel| pixel as u64).sum::<u64>();
    }
    println!("{total}");
}
