//! Generics, closures and deep inlining. It spends a third of a second in `churn`.
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

#[inline(never)]
fn churn<T: Ord + Copy>(make: fn(u32) -> T) -> usize {
    let mut counts = BTreeMap::new();
    for i in 0..20_000 {
        *counts.entry(make(i * 7919 % 1009)).or_insert(0u32) += 1;
    }
    counts.len()
}

fn main() {
    let start = Instant::now();
    let mut total = 0;
    while start.elapsed() < Duration::from_millis(300) {
        total += churn::<[u8; 2]>(|n| [n as u8, (n >> 8) as u8]);
    }
    println!("{}", total);
}
