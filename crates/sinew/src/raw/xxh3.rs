//! The xxh3 hash of a page, with the loop over long inputs written for x86-64's widest vectors.
//!
//! Hashing is the largest part of a rollback frame. twox-hash adds two numbers to one vector for each stripe, so each
//! stripe waits for the last, and it has no AVX-512. Here a block's products and its plain words are summed apart, and
//! meet once. The values are twox-hash's, which hashes all short inputs, and all inputs on other machines.

use super::PAGE;
use crate::codec::hash_bytes;
use std::mem::MaybeUninit;

/// The same as [`hash_bytes`], and quicker on kilobytes.
#[inline]
pub(crate) fn hash_page(bytes: &[u8]) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if bytes.len() > x86::LONGEST_SHORT_INPUT {
        // VBMI2 leaves out the first CPUs with AVX-512, which slow their clock for it.
        if is_x86_feature_detected!("avx512vbmi2") {
            // SAFETY: the CPU has the instructions.
            return unsafe { x86::with_avx512(bytes) };
        } else if is_x86_feature_detected!("avx2") {
            // SAFETY: the CPU has the instructions.
            return unsafe { x86::with_avx2(bytes) };
        }
    }
    hash_bytes(bytes)
}

/// The hash of a number for each item of a page, little end first.
#[inline]
pub(crate) fn hash_numbers<T>(items: &[T], number: impl Fn(&T) -> u32) -> u64 {
    #[repr(align(64))]
    struct Room([MaybeUninit<[u8; 4]>; PAGE]);

    #[inline(always)]
    fn gather<T>(items: &[T], number: impl Fn(&T) -> u32, room: &mut [MaybeUninit<[u8; 4]>]) {
        room.iter_mut().zip(items).for_each(|(to, item)| _ = to.write(number(item).to_le_bytes()));
    }

    let mut room = Room([MaybeUninit::uninit(); PAGE]);
    let room = &mut room.0[..items.len()];
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn gather_avx2<T>(items: &[T], number: impl Fn(&T) -> u32, room: &mut [MaybeUninit<[u8; 4]>]) {
            gather(items, number, room);
        }
        // SAFETY: the CPU has the instructions.
        unsafe { gather_avx2(items, number, room) };
    } else {
        gather(items, number, room);
    }
    #[cfg(not(target_arch = "x86_64"))]
    gather(items, number, room);
    // SAFETY: there is a place for each item, and each was written.
    hash_page(unsafe { room.assume_init_ref() }.as_flattened())
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    pub const LONGEST_SHORT_INPUT: usize = 240;
    const STRIPES_IN_BLOCK: usize = 16;

    type Stripe = [u8; 64];

    // The constants of xxh3's specification.
    const PRIME_32: [u64; 3] = [0x9e37_79b1, 0x85eb_ca77, 0xc2b2_ae3d];
    const PRIME_64: [u64; 5] = [
        0x9e37_79b1_85eb_ca87,
        0xc2b2_ae3d_27d4_eb4f,
        0x1656_67b1_9e37_79f9,
        0x85eb_ca77_c2b2_ae63,
        0x27d4_eb2f_1656_67c5,
    ];
    const AVALANCHE: u64 = 0x1656_6791_9e37_79f9;
    const START: [u64; 8] = [
        PRIME_32[2],
        PRIME_64[0],
        PRIME_64[1],
        PRIME_64[2],
        PRIME_64[3],
        PRIME_32[1],
        PRIME_64[4],
        PRIME_32[0],
    ];
    /// Its bytes in order, sixteen to a number.
    const SECRET: [u128; 12] = [
        0xb8fe6c39_23a44bbe_7c01812c_f721ad1c,
        0xded46de9_839097db_7240a4a4_b7b3671f,
        0xcb79e64e_ccc0e578_825ad07d_ccff7221,
        0xb8084674_f743248e_e03590e6_813a264c,
        0x3c2852bb_91c300cb_88d0658b_1b532ea3,
        0x71644897_a20df94e_3819ef46_a9deacd8,
        0xa8fa763f_e39c343f_f9dcbbc7_c70b4f1d,
        0x8a51e04b_cdb45931_c89f7ec9_d9787364,
        0xeac5ac83_34d3ebc3_c581a0ff_fa1363eb,
        0x170ddd51_b7f0da49_d3165526_29d4689e,
        0x2b16be58_7d47a1fc_8ff8b8d1_7ad031ce,
        0x45cb3a8f_95160428_afd7fbca_bb4b407e,
    ];

    /// The part of the secret from this byte on.
    const fn key(offset: usize) -> Stripe {
        let (mut key, mut at) = ([0; 64], 0);
        while at < 64 {
            key[at] = SECRET[(offset + at) / 16].to_be_bytes()[(offset + at) % 16];
            at += 1;
        }
        key
    }

    /// The keys overlap in the secret, where most loads would cross a cache line.
    #[repr(align(64))]
    struct Keys([Stripe; STRIPES_IN_BLOCK]);

    static STRIPE_KEYS: Keys = {
        let (mut keys, mut at) = ([[0; 64]; STRIPES_IN_BLOCK], 0);
        while at < STRIPES_IN_BLOCK {
            keys[at] = key(8 * at);
            at += 1;
        }
        Keys(keys)
    };

    #[inline(always)]
    fn merge(lanes: [u64; 8], len: usize) -> u64 {
        let keys = const { key(11) };
        let keyed = |at: usize| u128::from(lanes[at] ^ u64::from_le_bytes(keys.as_chunks().0[at]));
        let mut sum = (len as u64).wrapping_mul(PRIME_64[0]);
        for pair in 0..4 {
            let product = keyed(2 * pair) * keyed(2 * pair + 1);
            sum = sum.wrapping_add(product as u64 ^ (product >> 64) as u64);
        }
        let mixed = (sum ^ sum >> 37).wrapping_mul(AVALANCHE);
        mixed ^ mixed >> 32
    }

    macro_rules! long_hash {
        ($name:ident, $feature:literal, [$vector:ty; $count:literal], $splat:ident, $add:ident, $xor:ident,
            $multiply:ident, $right:ident, $left:ident, $shuffle:ident) => {
            /// For an input that is not short.
            #[target_feature(enable = $feature)]
            pub fn $name(bytes: &[u8]) -> u64 {
                type Lanes = [$vector; $count];
                // SAFETY: both types are 64 bytes of integers.
                let load = |stripe: &Stripe| unsafe { transmute::<Stripe, Lanes>(*stripe) };
                let absorb = |lanes: &mut Lanes, stripes: &[Stripe], keys: &[Stripe]| {
                    let (mut products, mut words) = ([$splat(0); $count], [$splat(0); $count]);
                    for (stripe, key) in stripes.iter().zip(keys) {
                        let (stripe, key) = (load(stripe), load(key));
                        for at in 0..$count {
                            let keyed = $xor(stripe[at], key[at]);
                            products[at] = $add(products[at], $multiply(keyed, $right::<32>(keyed)));
                            words[at] = $add(words[at], stripe[at]);
                        }
                    }
                    for at in 0..$count {
                        // Each word goes to its neighbour's lane.
                        lanes[at] = $add(lanes[at], $add(products[at], $shuffle::<0b01_00_11_10>(words[at])));
                    }
                };
                // SAFETY: both types are 64 bytes of integers.
                let mut lanes = unsafe { transmute::<[u64; 8], Lanes>(START) };
                let (blocks, rest) = bytes[..bytes.len() - 1].as_chunks().0.as_chunks::<STRIPES_IN_BLOCK>();
                for block in blocks {
                    absorb(&mut lanes, block, &STRIPE_KEYS.0);
                    let (key, prime) = (load(&const { key(128) }), $splat(PRIME_32[0] as i64));
                    for at in 0..$count {
                        let mixed = $xor($xor(lanes[at], $right::<47>(lanes[at])), key[at]);
                        let high = $multiply($right::<32>(mixed), prime);
                        lanes[at] = $add($multiply(mixed, prime), $left::<32>(high));
                    }
                }
                absorb(&mut lanes, rest, &STRIPE_KEYS.0);
                let last = bytes.last_chunk().expect("the input is not short");
                absorb(&mut lanes, std::slice::from_ref(last), &[const { key(121) }]);
                // SAFETY: both types are 64 bytes of integers.
                merge(unsafe { transmute::<Lanes, [u64; 8]>(lanes) }, bytes.len())
            }
        };
    }

    long_hash! {
        with_avx2, "avx2", [__m256i; 2], _mm256_set1_epi64x, _mm256_add_epi64, _mm256_xor_si256,
        _mm256_mul_epu32, _mm256_srli_epi64, _mm256_slli_epi64, _mm256_shuffle_epi32
    }

    long_hash! {
        with_avx512, "avx512vbmi2", [__m512i; 1], _mm512_set1_epi64, _mm512_add_epi64, _mm512_xor_si512,
        _mm512_mul_epu32, _mm512_srli_epi64, _mm512_slli_epi64, _mm512_shuffle_epi32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_agrees_with_another_implementation_at_every_length_and_alignment() {
        let mut bytes = vec![0; 70_000];
        fastrand::Rng::with_seed(1).fill(&mut bytes);
        for len in (0..2200).chain([4095, 4096, 4097, 6144, 65_599]) {
            let bytes = &bytes[len % 67..][..len];
            let expected = xxhash_rust::xxh3::xxh3_64(bytes);
            assert_eq!(hash_page(bytes), expected, "{len}");
            #[cfg(target_arch = "x86_64")]
            if len > x86::LONGEST_SHORT_INPUT && is_x86_feature_detected!("avx2") {
                // SAFETY: the CPU has the instructions.
                assert_eq!(unsafe { x86::with_avx2(bytes) }, expected, "{len}");
            }
        }
    }
}
