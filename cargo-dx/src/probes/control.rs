//! Control flow that a driver must restructure, or may cut short.

/// Mesa's llvmpipe ends any loop after 65,535 rounds. This one has more even if unrolled by four.
pub fn long_loop([a, b, _]: [u64; 3]) -> [u32; 1] {
    let mut state = a as u32;
    for round in 0..300_000 + b as u32 % 16 {
        state = (state ^ state >> 15).wrapping_mul(0x2c1b_3c6d).wrapping_add(round);
    }
    [state]
}

/// Jump threading turns this state machine into a loop with three entries.
pub fn irreducible_loop([a, b, c]: [u64; 3]) -> [u32; 2] {
    let (mut state, mut value, mut steps) = (a as u32 % 3, b as u32, 0u32);
    let limit = c as u32 % 64;
    loop {
        steps += 1;
        match state {
            0 => {
                value = value.wrapping_mul(5).wrapping_add(1);
                state = if value & 4 == 0 { 1 } else { 2 };
            }
            1 if steps > limit => break,
            1 => {
                value ^= value >> 3;
                state = if value & 1 == 0 { 2 } else { 0 };
            }
            _ if steps > limit => return [!value, steps],
            _ => {
                value = value.rotate_left(7).wrapping_add(steps);
                state = if value & 2 == 0 { 0 } else { 1 };
            }
        }
    }
    [value, steps]
}

pub fn nested_loop_exits([a, b, c]: [u64; 3]) -> [u32; 1] {
    let mut value = a as u32;
    'rows: for row in 0..b as u32 % 16 {
        for column in 0..c as u32 % 16 {
            value = value.wrapping_mul(0x9e37_79b1).wrapping_add(row ^ column);
            match value >> 27 {
                0 => break 'rows,
                1..=3 => continue 'rows,
                4..=6 => break,
                7..=15 => continue,
                _ => value ^= value >> 9,
            }
        }
        value = value.rotate_left(row);
    }
    [value]
}
