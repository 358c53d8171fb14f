//! Builds the syntax tree of a shell script from its tokens.

use super::lexer::{Operator, Redirect, Token, WordSyntax};
use crate::base::SHELL_DEPTH;
use std::iter::Peekable;
use std::rc::Rc;

#[derive(Debug)]
pub(crate) enum Node {
    Simple(Vec<WordSyntax>),
    Redirected(Box<Node>, Redirect, WordSyntax),
    List(Vec<Node>),
    /// `a && b || c`: each later command with the status that lets it run.
    Chain(Box<Node>, Vec<(bool, Node)>),
    Pipeline(Vec<Node>),
    Not(Box<Node>),
    Subshell(Box<Node>),
    If {
        condition: Box<Node>,
        then: Box<Node>,
        otherwise: Box<Node>,
    },
    For {
        name: WordSyntax,
        items: Option<Vec<WordSyntax>>,
        body: Box<Node>,
    },
    While {
        /// The status that lets the body run: `false` for `until`.
        wanted: bool,
        condition: Box<Node>,
        body: Box<Node>,
    },
    Case {
        subject: WordSyntax,
        arms: Vec<(Vec<WordSyntax>, Node)>,
    },
    Function {
        name: WordSyntax,
        body: Rc<Node>,
    },
}

#[derive(Debug)]
pub(crate) struct TooDeep;

/// Accepts unbalanced brackets and keywords, because logs contain fragments of scripts.
pub(crate) fn parse(text: &str, tokens: Vec<Token>) -> Result<Node, TooDeep> {
    let mut parser = Parser {
        text,
        tokens: tokens.into_iter().peekable(),
        depth: 0,
    };
    let mut lists = vec![parser.list()?];
    while parser.tokens.next().is_some() {
        lists.push(parser.list()?);
    }
    Ok(Node::List(lists))
}

struct Parser<'a> {
    text: &'a str,
    tokens: Peekable<std::vec::IntoIter<Token>>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn keyword(&mut self) -> &'a str {
        match self.tokens.peek() {
            Some(Token::Word(word)) => &self.text[word.range.clone()],
            _ => "",
        }
    }

    fn take_keyword(&mut self, keyword: &str) -> bool {
        self.keyword() == keyword && self.tokens.next().is_some()
    }

    fn take(&mut self, operator: Operator) -> bool {
        self.tokens.next_if_eq(&Token::Operator(operator)).is_some()
    }

    fn skip_ends(&mut self) {
        while self.take(Operator::End) {}
    }

    fn word(&mut self) -> Option<WordSyntax> {
        match self.tokens.next_if(|token| matches!(token, Token::Word(_))) {
            Some(Token::Word(word)) => Some(word),
            _ => None,
        }
    }

    fn words(&mut self) -> Vec<WordSyntax> {
        std::iter::from_fn(|| self.word()).collect()
    }

    fn list(&mut self) -> Result<Node, TooDeep> {
        let mut nodes = Vec::new();
        loop {
            self.skip_ends();
            let closes = matches!(
                self.keyword(),
                "then" | "elif" | "else" | "fi" | "do" | "done" | "esac" | "}"
            );
            let starts = matches!(
                self.tokens.peek(),
                Some(Token::Word(_) | Token::Operator(Operator::Open | Operator::Redirect(_)))
            );
            if closes || !starts {
                return Ok(Node::List(nodes));
            }
            nodes.push(self.chain()?);
        }
    }

    fn chain(&mut self) -> Result<Node, TooDeep> {
        let first = self.pipeline()?;
        let mut rest = Vec::new();
        loop {
            let on_success = self.take(Operator::And);
            if !on_success && !self.take(Operator::Or) {
                return Ok(if rest.is_empty() {
                    first
                } else {
                    Node::Chain(first.into(), rest)
                });
            }
            self.skip_ends();
            rest.push((on_success, self.pipeline()?));
        }
    }

    fn pipeline(&mut self) -> Result<Node, TooDeep> {
        let negated = self.take_keyword("!");
        let mut node = self.nested(Self::command)?;
        let mut stages = Vec::new();
        while self.take(Operator::Pipe) {
            self.skip_ends();
            stages.push(std::mem::replace(&mut node, self.nested(Self::command)?));
        }
        if !stages.is_empty() {
            stages.push(node);
            node = Node::Pipeline(stages);
        }
        Ok(if negated {
            Node::Not(node.into())
        } else {
            node
        })
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Result<Node, TooDeep>) -> Result<Node, TooDeep> {
        if self.depth == SHELL_DEPTH {
            return Err(TooDeep);
        }
        self.depth += 1;
        let node = parse(self);
        self.depth -= 1;
        node
    }

    fn command(&mut self) -> Result<Node, TooDeep> {
        let mut node = self.compound()?;
        let mut output = None;
        while let Some(&Token::Operator(Operator::Redirect(redirect))) = self.tokens.peek() {
            self.tokens.next();
            let target = self.word();
            if redirect != Redirect::Other {
                output = target.map(|target| (redirect, target));
            }
            if let Node::Simple(words) = &mut node {
                words.extend(self.words());
            }
        }
        Ok(match output {
            Some((redirect, target)) => Node::Redirected(node.into(), redirect, target),
            None => node,
        })
    }

    fn compound(&mut self) -> Result<Node, TooDeep> {
        if self.take(Operator::Open) {
            let body = self.list()?;
            self.take(Operator::Close);
            return Ok(Node::Subshell(body.into()));
        }
        match self.keyword() {
            "{" => self.between("{", "}"),
            "if" => self.conditional(),
            "for" => self.for_loop(),
            "case" => self.case(),
            "[[" => Ok(self.double_bracket()),
            keyword @ ("while" | "until") => {
                self.tokens.next();
                let is_endless = matches!(self.keyword(), "true" | ":");
                let (condition, body): (Box<Node>, Box<Node>) =
                    (self.list()?.into(), self.between("do", "done")?.into());
                // Evaluate the body of an endless loop only once. This is enough to find its
                // commands.
                Ok(if is_endless {
                    Node::List(vec![*condition, *body])
                } else {
                    Node::While {
                        wanted: keyword == "while",
                        condition,
                        body,
                    }
                })
            }
            _ => self.simple_or_function(),
        }
    }

    fn between(&mut self, open: &str, close: &str) -> Result<Node, TooDeep> {
        self.take_keyword(open);
        let body = self.list()?;
        self.take_keyword(close);
        Ok(body)
    }

    fn simple_or_function(&mut self) -> Result<Node, TooDeep> {
        let declared = self.take_keyword("function");
        let mut words = if declared {
            Vec::from_iter(self.word())
        } else {
            self.words()
        };
        let brackets = words.len() == 1 && self.take(Operator::Open) && self.take(Operator::Close);
        match words.pop_if(|_| declared || brackets) {
            Some(name) => {
                self.skip_ends();
                Ok(Node::Function {
                    name,
                    body: self.nested(Self::command)?.into(),
                })
            }
            None => Ok(Node::Simple(words)),
        }
    }

    /// Converts `[[ a && b ]]` to a chain of commands with one test each. Each command starts with
    /// `[[`.
    fn double_bracket(&mut self) -> Node {
        let first = self.words();
        let mut closed = first
            .last()
            .is_some_and(|last| &self.text[last.range.clone()] == "]]");
        let mut rest = Vec::new();
        while !closed {
            let on_success = self.take(Operator::And);
            if !on_success && !self.take(Operator::Or) {
                break;
            }
            let words: Vec<_> = first.iter().take(1).cloned().chain(self.words()).collect();
            closed = words
                .last()
                .is_some_and(|last| &self.text[last.range.clone()] == "]]");
            rest.push((on_success, Node::Simple(words)));
        }
        Node::Chain(Node::Simple(first).into(), rest)
    }

    fn conditional(&mut self) -> Result<Node, TooDeep> {
        self.tokens.next();
        let condition = self.list()?.into();
        self.take_keyword("then");
        let then = self.list()?.into();
        let otherwise = match self.keyword() {
            "elif" => self.nested(Self::conditional)?,
            "else" => self.between("else", "fi")?,
            _ => {
                self.take_keyword("fi");
                Node::List(Vec::new())
            }
        };
        Ok(Node::If {
            condition,
            then,
            otherwise: otherwise.into(),
        })
    }

    fn for_loop(&mut self) -> Result<Node, TooDeep> {
        self.tokens.next();
        let Some(name) = self.word() else {
            while self.keyword() != "do" && self.tokens.next().is_some() {}
            return self.between("do", "done");
        };
        let items = self.take_keyword("in").then(|| self.words());
        self.skip_ends();
        Ok(Node::For {
            name,
            items,
            body: self.between("do", "done")?.into(),
        })
    }

    fn case(&mut self) -> Result<Node, TooDeep> {
        self.tokens.next();
        let Some(subject) = self.word() else {
            return Ok(Node::List(Vec::new()));
        };
        self.take_keyword("in");
        let mut arms = Vec::new();
        loop {
            self.skip_ends();
            self.take(Operator::Open);
            if self.take_keyword("esac") || self.keyword().is_empty() {
                return Ok(Node::Case { subject, arms });
            }
            let mut patterns = self.words();
            while self.take(Operator::Pipe) {
                patterns.extend(self.words());
            }
            self.take(Operator::Close);
            arms.push((patterns, self.list()?));
            self.take(Operator::EndOfCase);
        }
    }
}
