//! Reads `sasl.jaas.config`: a login module, a flag, and options such as `username="alice"`.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

/// Gives the options of the one login module in `text`. No message quotes any of it.
pub fn options(text: &str) -> Result<BTreeMap<String, String>> {
    let fault =
        "sasl.jaas.config is not of the form: MODULE required username=\"...\" password=\"...\";";
    let Some(tokens) = tokens(text) else {
        bail!(fault)
    };
    let [
        Token::Word(_module),
        Token::Word(_flag),
        options @ ..,
        Token::End,
    ] = &tokens[..]
    else {
        bail!(fault)
    };
    let option = |tokens: &[Token]| match tokens {
        [Token::Word(key), Token::Equals, Token::Word(value)] => Ok((key.clone(), value.clone())),
        _ => bail!(fault),
    };
    options.chunks(3).map(option).collect()
}

enum Token {
    Word(String),
    Equals,
    End,
}

/// Gives `None` if a quotation is not closed.
fn tokens(text: &str) -> Option<Vec<Token>> {
    let (mut tokens, mut rest) = (Vec::new(), text.chars().peekable());
    while let Some(first) = rest.next() {
        let mut word = String::new();
        match first {
            '=' => tokens.push(Token::Equals),
            ';' => tokens.push(Token::End),
            '"' | '\'' => {
                while rest.next_if_eq(&first).is_none() {
                    rest.next_if_eq(&'\\');
                    word.push(rest.next()?);
                }
                tokens.push(Token::Word(word));
            }
            _ if first.is_whitespace() => {}
            _ => {
                let is_part = |it: &char| !it.is_whitespace() && !"=;\"'".contains(*it);
                word.push(first);
                word.extend(std::iter::from_fn(|| rest.next_if(is_part)));
                tokens.push(Token::Word(word));
            }
        }
    }
    Some(tokens)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_may_be_bare_or_in_either_quotes() {
        let found =
            options(r#"a.Module required username = alice password="p;w \"=' \\" note='x';"#)
                .unwrap();
        assert_eq!(
            Vec::from_iter(found.values()),
            ["x", r#"p;w "=' \"#, "alice"]
        );
    }

    #[test]
    fn a_malformed_value_is_refused_without_being_quoted() {
        for text in [
            "M required password=\"hunter2;",
            "M required password=hunter2",
            "M required hunter2;",
            "",
        ] {
            assert!(!options(text).unwrap_err().to_string().contains("hunter2"));
        }
    }
}
