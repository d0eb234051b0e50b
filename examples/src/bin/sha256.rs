//! Hashes each argument on the best device present, or "abc" if there is none, and checks the
//! hashes. The kernel calls the sha2 crate as it is published.

use std::env;

use anyhow::{Result, ensure};
use dx_runtime::prelude::*;
use dx_std::prelude::*;
use sha2::{Digest, Sha256};

/// A hash.
pub type Hash = [u8; 32];

/// Hashes a message in each thread. Message `i` is `bytes[bounds[i]..bounds[i + 1]]`.
#[dx_global]
pub fn sha256(bytes: &[u8], bounds: &[usize], hashes: Split<Hash>) {
    for (i, hash) in hashes {
        *hash = Sha256::digest(&bytes[bounds[i]..bounds[i + 1]]).into();
    }
}

/// The hash of each message. A buffer holds no pointers, so they travel end to end in one.
pub fn hash_all(queue: &Queue, messages: &[impl AsRef<[u8]>]) -> Result<Vec<Hash>> {
    let (mut bytes, mut bounds) = (Vec::new(), vec![0]);
    for message in messages {
        bytes.extend_from_slice(message.as_ref());
        bounds.push(bytes.len());
    }
    let (bytes, bounds) = (queue.upload(&bytes)?, queue.upload(&bounds)?);
    let mut hashes = queue.zeros::<Hash>(messages.len())?;
    queue.launch(Launch::cover(messages.len()), sha256, (&bytes, &bounds, &mut hashes))?;
    Ok(queue.download(&hashes)?)
}

fn main() -> Result<()> {
    let mut messages: Vec<_> = env::args_os().skip(1).map(|it| it.into_encoded_bytes()).collect();
    if messages.is_empty() {
        messages.push(b"abc".into());
    }

    let queue = Device::best()?.queue()?;
    for (message, hash) in messages.iter().zip(hash_all(&queue, &messages)?) {
        let text = String::from_utf8_lossy(message);
        ensure!(hash[..] == Sha256::digest(message)[..], "the host hashes {text:?} otherwise");
        println!("{}  {text}", hash.map(|byte| format!("{byte:02x}")).concat());
    }
    eprintln!("{}: equal to sha2 on the host", queue.device());
    Ok(())
}
