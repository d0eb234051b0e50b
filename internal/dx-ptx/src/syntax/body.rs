//! The statements of a function, gathered into blocks.

use std::collections::HashMap;

use super::decode::{self, Word};
use super::lexer::{Token, Tokens, literal};
use super::names::{MAX_DEPTH, Names};
use super::parser::Declared;
use super::variable;
use crate::error::{Error, Result};
use crate::ir::{Block, BlockId, End, Function, Instruction, Loc, Op, Reg, Space, Type, Variable};

struct Body<'a, 'p> {
    tokens: &'p mut Tokens<'a>,
    function: &'p mut Function,
    names: Names<'a, 'p>,

    /// The instructions of the block that is being read, which will be the next in the function.
    open: Vec<Instruction>,
    loc: Option<Loc>,
    /// The labels of each `.branchtargets` list.
    tables: HashMap<&'a str, Vec<&'a str>>,
    jumps: Vec<Jump<'a>>,
}

/// A branch target, which is filled in once all the function's labels are known.
struct Jump<'a> {
    from: BlockId,
    /// Which of the terminator's targets it is.
    target: usize,
    label: &'a str,
    scope: usize,
    line: usize,
}

pub fn parse<'a>(
    tokens: &mut Tokens<'a>,
    function: &mut Function,
    declared: &Declared,
) -> Result<()> {
    tokens.expect('{')?;
    let mut names = Names::new(declared);
    for var in function.signature() {
        names.add_variable(function.variables[var].name.clone(), var);
    }
    let mut body = Body {
        tokens,
        function,
        names,
        open: Vec::new(),
        loc: None,
        tables: HashMap::new(),
        jumps: Vec::new(),
    };
    while body.statement()? {}
    body.close(End::Return);
    for Jump { from, target, label, scope, line } in body.jumps {
        let Some(block) = body.names.label(label, scope) else {
            return Err(Error::Syntax { line, message: format!("there is no label `{label}`") });
        };
        body.function.blocks[from].end.targets_mut()[target] = block;
    }
    function.simplify_cfg();
    Ok(())
}

impl<'a> Body<'a, '_> {
    /// Reads one statement. Returns false at the end of the function.
    fn statement(&mut self) -> Result<bool> {
        let line = self.tokens.line;
        match self.tokens.next {
            Token::Punct('}') => {
                self.tokens.take();
                return Ok(self.names.close());
            }
            Token::Punct('{') if !self.names.open() => {
                return self.tokens.error(format!("scopes nest more than {MAX_DEPTH} deep"));
            }
            Token::Punct('{' | ';') => drop(self.tokens.take()),
            Token::Punct('@') => self.predicated()?,
            Token::Word(".reg") => self.registers()?,
            Token::Word(".param" | ".local" | ".shared") => {
                let variable = variable::declaration(self.tokens)?;
                self.tokens.expect(';')?;
                self.declare(variable)?;
            }
            Token::Word(".loc") => {
                self.tokens.take();
                let (file, line_in_file) = (self.tokens.number()?, self.tokens.number()?);
                self.loc = Some(Loc { file, line: line_in_file, column: self.tokens.number()? });
                self.tokens.skip_line(line);
            }
            marker @ (Token::Fallback | Token::Cold) => {
                self.tokens.take();
                let op = if marker == Token::Cold { Op::Cold } else { Op::Fallback };
                self.open.push(Instruction::new(op, [], []).at(self.loc));
            }
            Token::Hidden => {
                self.tokens.take();
                let mnemonic = self.tokens.name()?;
                let Some(instruction) = decode::hidden(mnemonic, &self.words()?) else {
                    let message = format!("`{mnemonic:.60}` is unknown or malformed; update dx");
                    return Err(Error::Syntax { line, message });
                };
                self.open.push(instruction.at(self.loc));
            }
            Token::Word(".pragma") => {
                self.tokens.take();
                let Token::Text(pragma) = self.tokens.next else {
                    return self.tokens.expected("a string");
                };
                self.tokens.take();
                if pragma == "nounroll" {
                    self.open.push(Instruction::new(Op::NoUnroll, [], []).at(self.loc));
                }
            }
            Token::Word(word) if !word.starts_with('.') => {
                self.tokens.take();
                if self.tokens.eat(':') { self.label(word)? } else { self.instruction(word)? }
            }
            _ => return self.tokens.expected("an instruction"),
        }
        Ok(true)
    }

    /// Finishes the open block with this terminator.
    fn close(&mut self, end: End) {
        self.function.blocks.push(Block { body: std::mem::take(&mut self.open), end });
    }

    /// The block that will follow the open one.
    fn next_block(&self) -> BlockId {
        self.function.blocks.next_key() + 1
    }

    fn declare(&mut self, variable: Variable) -> Result<()> {
        if variable.space == Space::Shared {
            return self
                .tokens
                .error("declare shared memory with `dx_shared!`, not inside a function's PTX");
        }
        let name = variable.name.clone();
        let var = self.function.add_variable(variable);
        self.names.add_variable(name, var);
        Ok(())
    }

    fn registers(&mut self) -> Result<()> {
        self.tokens.take();
        let ty = self.tokens.read("the type of a register", |token| match token {
            Token::Word(".f16" | ".bf16") => Some(Type::B16),
            Token::Word(".f16x2" | ".bf16x2") => Some(Type::B32),
            Token::Word(word) => Type::from_text(word.strip_prefix('.')?),
            _ => None,
        })?;
        let declared = self.tokens.list(';', |tokens| {
            let name = tokens.name()?;
            if tokens.eat('<') {
                self.names.add_registers(name, ty, tokens.number()?);
                return tokens.expect('>');
            }
            self.names.add_register(name, self.function.add_register(ty));
            Ok(())
        });
        declared.map(drop)
    }

    fn label(&mut self, name: &'a str) -> Result<()> {
        if self.tokens.eat_word(".branchtargets") {
            self.tables.insert(name, self.tokens.list(';', Tokens::name)?);
        } else if self.tokens.eat_word(".callprototype") {
            // The call's own variables give the same signature.
            self.words()?;
        } else {
            self.close(End::Jump(self.next_block()));
            if !self.names.add_label(name, self.function.blocks.next_key()) {
                return self.tokens.error(format!("the label `{name}` is defined twice"));
            }
        }
        Ok(())
    }

    /// The IR has no predication: a predicated instruction becomes a block that a branch may skip.
    fn predicated(&mut self) -> Result<()> {
        self.tokens.take();
        let negated = self.tokens.eat('!');
        let guard = self.register(Type::Pred)?;
        let (taken, skipped) = (self.next_block(), self.next_block() + 1);
        self.close(End::Branch(guard, if negated { [skipped, taken] } else { [taken, skipped] }));
        let mnemonic = self.tokens.name()?;
        self.instruction(mnemonic)?;
        if self.function.blocks.next_key() == taken {
            self.close(End::Jump(skipped));
        }
        Ok(())
    }

    fn register(&mut self, ty: Type) -> Result<Reg> {
        let (names, function) = (&mut self.names, &mut *self.function);
        self.tokens.read(&format!("a `.{ty}` register"), |token| match token {
            Token::Word(name) => {
                names.operand(name, function)?.reg().filter(|reg| function.registers[*reg] == ty)
            }
            _ => None,
        })
    }

    /// Notes the labels of the open block's targets. Its terminator has placeholders until then.
    fn add_jumps(&mut self, labels: &[&'a str]) {
        let from = self.function.blocks.next_key();
        let (scope, line) = (self.names.current, self.tokens.line);
        for (target, &label) in labels.iter().enumerate() {
            self.jumps.push(Jump { from, target, label, scope, line });
        }
    }

    fn instruction(&mut self, mnemonic: &'a str) -> Result<()> {
        let end = match mnemonic.strip_suffix(".uni").unwrap_or(mnemonic) {
            "ret" => End::Return,
            "exit" => End::Exit,
            "trap" => End::Trap,
            "bra" => {
                let label = self.tokens.name()?;
                self.add_jumps(&[label]);
                End::Jump(BlockId::ENTRY)
            }
            "brx.idx" => {
                let index = self.register(Type::B32)?;
                self.tokens.expect(',')?;
                // Taking the table keeps the work linear, and LLVM uses each once.
                let table =
                    self.tables.remove(self.tokens.name()?).filter(|labels| !labels.is_empty());
                let Some(labels) = table else {
                    return self.tokens.error("`brx.idx` needs its own list of targets");
                };
                self.add_jumps(&labels);
                End::Switch(index, vec![BlockId::ENTRY; labels.len()])
            }
            _ => {
                let line = self.tokens.line;
                let words = self.words()?;
                let instruction = decode::instruction(mnemonic, &words, self.function);
                self.open.push(
                    instruction.map_err(|message| Error::Syntax { line, message })?.at(self.loc),
                );
                return Ok(());
            }
        };
        self.close(end);
        self.tokens.expect(';')
    }

    /// The rest of a statement, with its names looked up.
    fn words(&mut self) -> Result<Vec<Word<'a>>> {
        let mut words = Vec::new();
        while !self.tokens.eat(';') {
            words.push(match self.tokens.next {
                Token::Word(name) => {
                    self.names.operand(name, self.function).map_or(Word::Other(name), Word::Operand)
                }
                Token::Number(text) => literal(text).map_or(Word::Other(text), Word::Operand),
                Token::Punct(c) if c != '@' => Word::Punct(c),
                _ => return self.tokens.expected("an operand or `;`"),
            });
            self.tokens.take();
        }
        Ok(words)
    }
}
