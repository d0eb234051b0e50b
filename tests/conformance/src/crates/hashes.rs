//! sha2, crc, siphasher and rand_xoshiro, against published vectors and the host.

use core::hash::Hasher;

use crc::Crc;
use dx_std::prelude::*;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rand_xoshiro::{Xoroshiro64Star, Xoshiro256PlusPlus};
use sha2::{Digest, Sha256, Sha512};
use siphasher::sip::SipHasher24;

use crate::mirror::Record;

/// Element `i` is the hash of the first `i` bytes.
#[dx_global]
fn sha256_of_prefixes(message: &[u8], out: Split<[u8; 32]>) {
    for (i, out) in out {
        *out = Sha256::digest(&message[..i]).into();
    }
}

#[dx_global]
fn sha512_of_prefixes(message: &[u8], out: Split<[u8; 64]>) {
    for (i, out) in out {
        let (head, tail) = message[..i].split_at(i / 3);
        *out = Sha512::new().chain_update(head).chain_update(tail).finalize().into();
    }
}

static CRC_16: Crc<u16> = Crc::<u16>::new(&crc::CRC_16_IBM_SDLC);
static CRC_32: Crc<u32> = Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
static CRC_64: Crc<u64> = Crc::<u64>::new(&crc::CRC_64_XZ);

fn checksums(key: &[u8; 16], message: &[u8]) -> [u64; 4] {
    let mut sip = SipHasher24::new_with_key(key);
    sip.write(message);
    [
        CRC_16.checksum(message).into(),
        CRC_32.checksum(message).into(),
        CRC_64.checksum(message),
        sip.finish(),
    ]
}

#[dx_global]
fn checksums_of_prefixes(key: [u8; 16], message: &[u8], out: Split<[u64; 4]>) {
    for (i, out) in out {
        *out = checksums(&key, &message[..i]);
    }
}

#[dx_global]
fn xoshiro_outputs(seed: [u8; 32], out: Split<u64>) {
    for (i, out) in out {
        let mut rng = Xoshiro256PlusPlus::from_seed(seed);
        (0..=i).for_each(|_| *out = rng.next_u64());
    }
}

fn xoshiro_streams([seed, jumps]: [u32; 2], out: &mut impl Record) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed.into());
    (0..jumps % 3).for_each(|_| rng.jump());
    let mut bytes = [0; 21];
    rng.fill_bytes(&mut bytes[..jumps as usize % 22]);
    record!(out, bytes, rng.next_u32(), Xoroshiro64Star::seed_from_u64(rng.next_u64()).next_u64());
}

mirrored! {
    xoshiro_streams: [u32; 2] = inputs::words();
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![sha256, sha512, crc_and_siphash, xoshiro_reference_outputs];

    /// It starts with FIPS 180's example, and is several blocks long.
    fn message() -> Vec<u8> {
        b"abc"
            .iter()
            .copied()
            .chain(inputs::random(297).into_iter().map(|word| word as u8))
            .collect()
    }

    fn hex(bytes: &[u8]) -> String {
        bytes.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    fn sha256(queue: &Queue) -> Check {
        let (message, mut out) = (message(), queue.zeros(300)?);
        queue.launch(
            Launch::cover(300),
            sha256_of_prefixes,
            (&queue.upload(&message)?, &mut out),
        )?;
        let got = queue.download(&out)?;
        assert_eq!(
            hex(&got[3]),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
        );
        same(&got, (0..300).map(|i| Sha256::digest(&message[..i]).into()));
        Ok(())
    }

    fn sha512(queue: &Queue) -> Check {
        let (message, mut out) = (message(), queue.zeros(300)?);
        queue.launch(
            Launch::cover(300),
            sha512_of_prefixes,
            (&queue.upload(&message)?, &mut out),
        )?;
        let got = queue.download(&out)?;
        let published = "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a\
                         2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f";
        assert_eq!(hex(&got[3]), published);
        same(&got, (0..300).map(|i| Sha512::digest(&message[..i]).into()));
        Ok(())
    }

    fn crc_and_siphash(queue: &Queue) -> Check {
        let key: [u8; 16] = core::array::from_fn(|i| i as u8);
        let run = |message: &[u8]| -> Check<Vec<[u64; 4]>> {
            let mut out = queue.zeros(message.len() + 1)?;
            queue.launch(
                Launch::cover(out.len()),
                checksums_of_prefixes,
                (key, &queue.upload(message)?, &mut out),
            )?;
            Ok(queue.download(&out)?)
        };
        // The check values of the CRC catalogue, and the example in the SipHash paper.
        assert_eq!(run(b"123456789")?[9][..3], [0x906e, 0xcbf4_3926, 0x995d_c9bb_df19_39fa]);
        assert_eq!(run(&key)?[15][3], 0xa129_ca61_49be_45e5);
        let message = message();
        same(&run(&message)?, (0..=300).map(|i| checksums(&key, &message[..i])));
        Ok(())
    }

    fn xoshiro_reference_outputs(queue: &Queue) -> Check {
        let seed: [u8; 32] = [1u64, 2, 3, 4].map(u64::to_le_bytes).as_flattened().try_into()?;
        let mut out = queue.zeros(5)?;
        queue.launch(Launch::cover(5), xoshiro_outputs, (seed, &mut out))?;
        same(
            &queue.download(&out)?,
            [41943041, 58720359, 3588806011781223, 3591011842654386, 9228616714210784205],
        );
        Ok(())
    }
}
