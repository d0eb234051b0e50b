//! Declarations of variables and their initial values.

use super::lexer::{Token, Tokens, literal};
use super::parser::Declared;
use crate::error::Result;
use crate::ir::{Address, Operand, Space, Type, Variable};

/// No device could hold more, and sums of sizes then never overflow.
pub const MAX_SIZE: u64 = 1 << 40;

/// Reads a declaration, from its state space up to and including its dimensions.
pub fn declaration(tokens: &mut Tokens<'_>) -> Result<Variable> {
    let space = tokens.read("a state space", |token| match token {
        Token::Word(word) => Space::from_text(word.strip_prefix('.')?),
        _ => None,
    })?;
    let (mut ty, mut align, mut pointer) = (None, None, false);
    while let Token::Word(word) = tokens.next {
        let Some(attribute) = word.strip_prefix('.') else { break };
        match Type::from_text(attribute) {
            Some(found) if ty.is_none() && found != Type::Pred => ty = Some(found),
            // What follows `.ptr` is a hint about the memory that a parameter points to.
            _ if attribute == "ptr" => pointer = true,
            _ if pointer && Space::from_text(attribute).is_some() => {}
            _ if attribute == "align" => {}
            _ => return tokens.expected("a type or an alignment"),
        }
        if tokens.take() == Token::Word(".align") {
            let bytes: u32 = tokens.number()?;
            if !bytes.is_power_of_two() {
                return tokens.error("an alignment must be a power of two");
            }
            if !pointer {
                align = Some(bytes.into());
            }
        }
    }
    let Some(ty) = ty else { return tokens.expected("a type") };
    let mut variable =
        Variable::new(tokens.name()?, space, ty.bytes(), align.unwrap_or(ty.bytes()));
    variable.scalar = Some(ty);
    while tokens.eat('[') {
        let len = if tokens.next == Token::Punct(']') { 0 } else { tokens.number()? };
        variable.size = variable.size.saturating_mul(len);
        if variable.size > MAX_SIZE {
            return tokens.error("the variable is too large");
        }
        tokens.expect(']')?;
        // A module's variable keeps its element type until its initial value has been read.
        if matches!(space, Space::Param | Space::Local) {
            variable.scalar = None;
        }
    }
    Ok(variable)
}

/// Reads what follows the `=` of a declaration.
pub fn initial_value(
    tokens: &mut Tokens<'_>,
    variable: &mut Variable,
    declared: &Declared,
) -> Result<()> {
    let width = variable.scalar.map_or(1, Type::bytes) as usize;
    let mut element = |tokens: &mut Tokens<'_>| {
        let bits = match tokens.next {
            Token::Word(_) if width == 8 => {
                variable.addresses.push(address(tokens, variable.bytes.len() as u64, declared)?);
                0
            }
            _ => match constant(tokens, variable.scalar)? {
                mask if width == 1 && tokens.eat('(') => {
                    address_byte(tokens, variable, mask, declared)?;
                    0
                }
                bits => bits,
            },
        };
        variable.bytes.extend(&u128::from(bits).to_le_bytes()[..width]);
        if variable.bytes.len() as u64 > variable.size {
            return tokens.error("more values than the variable holds");
        }
        Ok(())
    };
    if tokens.eat('{') {
        tokens.list('}', element)?;
    } else {
        element(tokens)?;
    }
    if variable.addresses.last().is_some_and(|last| last.at + 8 > variable.bytes.len() as u64) {
        return tokens.error("the last address lacks some of its bytes");
    }
    Ok(())
}

/// The rest of `0xFF00(generic(name))`, which is one byte of an address that is not aligned. dx
/// takes only all eight bytes of an address, in order.
fn address_byte(
    tokens: &mut Tokens<'_>,
    variable: &mut Variable,
    mask: u64,
    declared: &Declared,
) -> Result<()> {
    let byte = u64::from(mask.trailing_zeros() / 8);
    let start = (variable.bytes.len() as u64).wrapping_sub(byte);
    let address = address(tokens, start, declared)?;
    tokens.expect(')')?;
    let is_one_byte = mask != 0 && mask >> (8 * byte) == 0xff;
    if is_one_byte && byte == 0 && start + 8 <= variable.size {
        variable.addresses.push(address);
    } else if !is_one_byte || variable.addresses.last() != Some(&address) {
        return tokens.error("the bytes of an address must stand together, from the lowest");
    }
    Ok(())
}

fn constant(tokens: &mut Tokens<'_>, ty: Option<Type>) -> Result<u64> {
    let negative = tokens.eat('-');
    tokens.read("a number", |token| match token {
        Token::Number(text) => match literal(text)? {
            Operand::Int(value) => Some(if negative { value.wrapping_neg() } else { value } as u64),
            _ if negative => None,
            Operand::F32(bits) if ty == Some(Type::F64) => {
                Some(f64::from(f32::from_bits(bits)).to_bits())
            }
            Operand::F64(bits) if ty == Some(Type::F32) => {
                Some((f64::from_bits(bits) as f32).to_bits().into())
            }
            Operand::F32(bits) => Some(bits.into()),
            Operand::F64(bits) => Some(bits),
            _ => None,
        },
        _ => None,
    })
}

fn address(tokens: &mut Tokens<'_>, at: u64, declared: &Declared) -> Result<Address> {
    let generic = tokens.eat_word("generic");
    if generic {
        tokens.expect('(')?;
    }
    let of = tokens.read("a declared symbol", |token| match token {
        Token::Word(name) => Some(declared.get_key_value(name)?.0.clone()),
        _ => None,
    })?;
    if generic {
        tokens.expect(')')?;
    }
    let signed = tokens.eat('+') || tokens.next == Token::Punct('-');
    let plus = if signed { constant(tokens, None)? as i64 } else { 0 };
    Ok(Address { at, of, plus })
}
