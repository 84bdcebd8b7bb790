// SPDX-License-Identifier: GPL-2.0-or-later
//! One thread sleeps while it has a Mutex, and two more wait for it.
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

struct Shop {
    stock: Mutex<u64>,
    ledger: Mutex<u64>,
}

#[inline(never)]
fn audit(shop: &Shop) {
    let _guard = shop.ledger.lock().unwrap();
    thread::sleep(Duration::from_millis(20));
}

#[inline(never)]
fn sell(shop: &Shop) {
    *shop.stock.lock().unwrap() += 1;
    *shop.ledger.lock().unwrap() += 1;
}

fn main() {
    let shop = Arc::new(Shop {
        stock: Mutex::new(0),
        ledger: Mutex::new(0),
    });
    let end = Instant::now() + Duration::from_millis(600);
    let threads = [audit, sell, sell].map(|step| {
        let shop = shop.clone();
        thread::spawn(move || {
            while Instant::now() < end {
                step(&shop);
                thread::sleep(Duration::from_millis(1));
            }
        })
    });
    for thread in threads {
        thread.join().unwrap();
    }
}
