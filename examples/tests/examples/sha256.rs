//! SHA-256 in a kernel.

use std::path::Path;

use sha2::{Digest, Sha256};

use crate::programs::sha256::{Hash, hash_all};
use crate::{DEVICES, run_on};

/// The examples of FIPS 180-2, and the empty message.
const VECTORS: [(&str, &str); 3] = [
    ("abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"),
    (
        "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq",
        "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1",
    ),
    ("", "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"),
];

#[test]
fn every_device_gives_the_published_hashes_and_the_hosts() {
    let mut random = fastrand::Rng::with_seed(3);
    let message = |len| (0..len).map(|_| random.u8(..)).collect();
    let messages: Vec<Vec<u8>> = (0..300).chain([10_000]).map(message).collect();
    let expected: Vec<Hash> = messages.iter().map(|it| Sha256::digest(it).into()).collect();
    let lines = VECTORS.map(|(text, hash)| format!("{hash}  {text}\n"));
    // One test does both, so that the program finds the kernel in the driver's cache.
    for device in &*DEVICES {
        let queue = device.queue().unwrap();
        assert!(hash_all(&queue, &messages).unwrap() == expected, "{device}");
        assert!(hash_all(&queue, &messages[..0]).unwrap().is_empty(), "{device}");
        let run = |texts| run_on(device, env!("CARGO_BIN_EXE_sha256"), texts, Path::new("."));
        let texts = VECTORS.map(|(text, _)| text);
        assert_eq!(run(&texts), lines.concat(), "{device}");
    }
}
