//! The floor for checking a library: it decompresses every fatbin entry on all threads, and does nothing else.

use object::{Object, ObjectSection};
use rayon::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn number<const N: usize>(bytes: &[u8], at: usize) -> usize {
    bytes[at..at + N]
        .iter()
        .rev()
        .fold(0, |value, &byte| value << 8 | usize::from(byte))
}

// The linter maps its input too, and the comparison must be fair.
#[allow(unsafe_code)]
fn main() {
    let Some(path) = std::env::args()
        .nth(1)
        .filter(|path| !path.starts_with('-'))
    else {
        return;
    };
    // SAFETY: the benchmark's own input, which nothing writes.
    let bytes = unsafe { memmap2::Mmap::map(&std::fs::File::open(path).unwrap()) }.unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let (mut rest, mut entries) = (
        file.section_by_name(".nv_fatbin").unwrap().data().unwrap(),
        Vec::new(),
    );
    while rest.len() > 16 {
        let mut container;
        (container, rest) = rest[16..].split_at(number::<8>(rest, 8));
        while !container.is_empty() {
            let payload = &container[number::<4>(container, 4)..];
            entries.push((
                number::<8>(container, 56),
                &payload[..number::<4>(container, 16)],
            ));
            container = &payload[number::<8>(container, 8)..];
        }
    }
    entries.retain(|(size, _)| *size > 0);
    entries.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
    let inflate = |buffer: &mut Vec<u8>, (size, block): &(usize, &[u8])| {
        if buffer.len() < *size {
            *buffer = vec![0; *size];
        }
        lz4::block::decompress_to_buffer(block, Some(*size as i32), buffer).unwrap()
    };
    println!(
        "{}",
        entries
            .iter()
            .par_bridge()
            .map_init(Vec::new, inflate)
            .sum::<usize>()
    );
}
