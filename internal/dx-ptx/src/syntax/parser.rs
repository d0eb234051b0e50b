//! The module level of PTX.

use std::collections::HashMap;

use super::lexer::{Token, Tokens};
use super::{body, print, variable};
use crate::KernelInfo;
use crate::error::Result;
use crate::ir::{Function, Module, Name, Operand, Space, Symbol, VarId};

/// The module's symbols so far. PTX declares each before its first use.
pub type Declared = HashMap<Name, Symbol>;

/// Parses a PTX module, in time that is linear in its size. Debug sections are dropped.
///
/// # Errors
///
/// [`Error::Syntax`](crate::Error::Syntax), with the line, if the text is not PTX that dx can read.
pub fn parse(text: &str) -> Result<Module> {
    let tokens = &mut Tokens::new(text);
    let mut module = header(tokens)?;
    let mut declared = Declared::new();
    let mut kernel = None;
    while tokens.next != Token::End {
        let line = tokens.line;
        let mut external = false;
        while let Token::Word(word @ (".extern" | ".visible" | ".weak")) = tokens.next {
            external |= word == ".extern";
            tokens.take();
        }
        match tokens.next {
            Token::Kernel(_) => {
                kernel =
                    Some(tokens.read("a valid description of a kernel", |token| match token {
                        Token::Kernel(comment) => KernelInfo::parse(comment),
                        _ => None,
                    })?);
            }
            Token::Word(".file") => {
                tokens.take();
                let number = tokens.number()?;
                let Token::Text(path) = tokens.next else { return tokens.expected("a path") };
                module.files.insert(number, path.to_owned());
                tokens.skip_line(line);
            }
            Token::Word(".section") => {
                tokens.skip_to('}');
                tokens.expect('}')?;
            }
            // Debug sections refer to labels between them.
            Token::Word(label) if label.starts_with('$') => {
                tokens.take();
                tokens.expect(':')?;
            }
            Token::Word(".entry" | ".func") => {
                function(tokens, &mut module, &mut declared, kernel.take())?
            }
            Token::Word(".global" | ".const" | ".shared") => {
                let mut variable = variable::declaration(tokens)?;
                check_name(tokens, &variable.name)?;
                variable.external = external;
                let symbol = Symbol::Variable(module.variables.next_key());
                if declared.insert(variable.name.clone(), symbol).is_some() {
                    return tokens.error(format!("`{}` is declared twice", variable.name));
                }
                if tokens.eat('=') {
                    variable::initial_value(tokens, &mut variable, &declared)?;
                }
                tokens.expect(';')?;
                module.variables.push(variable);
            }
            _ => return tokens.expected("a function or a variable"),
        }
    }
    resolve_named_accesses(&mut module);
    Ok(module)
}

/// A generic access that names a variable, as `ld.u32 %r1, [tile]` does, goes to that variable's
/// space. Elsewhere a name stands for the address within its space, so the IR spells the space out.
fn resolve_named_accesses(module: &mut Module) {
    let symbols = module.symbols();
    for Function { blocks, variables, .. } in &mut module.functions {
        for instruction in blocks.iter_mut().flat_map(|block| &mut block.body) {
            let Some(access) = instruction.op.access_mut() else { continue };
            if access.space != Space::Generic {
                continue;
            }
            match &instruction.inputs[0] {
                Operand::Var(var) => access.space = variables[*var].space,
                Operand::Symbol(name) if let Some(id) = symbols.variable(name) => {
                    access.space = module.variables[id].space
                }
                _ => {}
            }
        }
    }
}

/// A symbol keeps its name when printed, so none of a function's names may hide it.
fn check_name(tokens: &Tokens<'_>, name: &str) -> Result<()> {
    if print::is_reserved(name) {
        return tokens.error(format!("dx keeps the name `{name:.60}` for itself; use another"));
    }
    Ok(())
}

fn header(tokens: &mut Tokens<'_>) -> Result<Module> {
    if !tokens.eat_word(".version") {
        return tokens.expected("`.version`");
    }
    let version = tokens.read("a version", |token| match token {
        Token::Number(text) => Some(text.to_owned()),
        _ => None,
    })?;
    if !tokens.eat_word(".target") {
        return tokens.expected("`.target`");
    }
    let target = tokens.name()?.to_owned();
    while tokens.eat(',') {
        tokens.name()?;
    }
    if !tokens.eat_word(".address_size") || tokens.next != Token::Number("64") {
        return tokens.expected("`.address_size 64`");
    }
    tokens.take();
    Ok(Module { version, target, ..Module::default() })
}

fn function(
    tokens: &mut Tokens<'_>,
    module: &mut Module,
    declared: &mut Declared,
    kernel: Option<KernelInfo>,
) -> Result<()> {
    let is_entry = tokens.take() == Token::Word(".entry");
    let mut function = Function { is_entry, ..Function::default() };
    match parameters(tokens, &mut function)?[..] {
        [] => {}
        [result] if !is_entry => function.result = Some(result),
        _ => return tokens.error("too many results"),
    }
    function.name = tokens.name()?.into();
    check_name(tokens, &function.name)?;
    function.params = parameters(tokens, &mut function)?;
    while let Token::Word(directive) = tokens.next {
        if !directive.starts_with('.') {
            break;
        }
        tokens.take();
        let mut numbers = Vec::new();
        while matches!(tokens.next, Token::Number(_)) || !numbers.is_empty() && tokens.eat(',') {
            numbers.push(tokens.number()?);
        }
        // Calls are followed by an `exit` anyway, and the promise would have to match everywhere.
        if directive != ".noreturn" {
            function.directives.push((directive.to_owned(), numbers));
        }
    }
    if kernel.is_some()
        && !(is_entry && function.params.len() == 1 && tokens.next == Token::Punct('{'))
    {
        return tokens.error("a dx kernel is an entry with one parameter and a body");
    }
    function.kernel = kernel;

    let fresh = Symbol::Function(module.functions.next_key());
    let index = match *declared.entry(function.name.clone()).or_insert(fresh) {
        Symbol::Function(index)
            if module.functions.get(index).is_none_or(|old| old.blocks.is_empty()) =>
        {
            index
        }
        _ => return tokens.error(format!("`{}` is defined twice", function.name)),
    };
    if !tokens.eat(';') {
        body::parse(tokens, &mut function, declared)?;
    }
    match module.functions.get_mut(index) {
        Some(declaration) => *declaration = function,
        None => module.functions.push(function),
    }
    Ok(())
}

fn parameters(tokens: &mut Tokens<'_>, function: &mut Function) -> Result<Vec<VarId>> {
    if !tokens.eat('(') {
        return Ok(Vec::new());
    }
    tokens.list(')', |tokens| match variable::declaration(tokens)? {
        variable if variable.space == Space::Param => Ok(function.add_variable(variable)),
        _ => tokens.error("a parameter must be in `.param` space"),
    })
}
