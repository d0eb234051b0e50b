//! SHA-256.

use std::array;

use dx_bench::sha256::{Digest, Message, hash, sha256};
use sha2::{Digest as _, Sha256};

use super::prelude::*;

pub fn run(suite: &mut Suite) {
    let len = suite.scale.pick([1 << 22, 1 << 18, 300]);
    let texts = data::random(len, 1, |rng| Message(array::from_fn(|_| rng.u32(..))));
    let shape = Shape::line(len);
    let is_hash = |i: usize, found: &Digest| {
        let expected = Sha256::digest(texts[i].0.map(u32::to_be_bytes).as_flattened());
        *found.0.map(u32::to_be_bytes).as_flattened() == *expected
    };

    suite.row("sha256", Groups::KERNEL, |on| {
        let messages = on.queue.upload(&texts)?;
        let rayon = |digests: &mut Buffer<Digest>| {
            let messages = on.host(&messages)?;
            in_parts!(on.host_mut(digests)?, 1, |start, digests| {
                for (digest, &message) in digests.iter_mut().zip(&messages[start..]) {
                    *digest = hash(message);
                }
            })
        };
        on.race_into(
            len,
            |digests| on.queue.launch(shape.launch(), sha256, (&messages, digests)),
            |digests| {
                let arguments = [on.memory(&messages)?, on.memory(digests)?, Argument::size(len)];
                // SAFETY: there are that many messages and digests.
                unsafe { on.peer("sha256", shape, &arguments, || rayon(digests)) }
            },
            |digests| check::each(digests, is_hash),
        )
    });
}
