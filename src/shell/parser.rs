//! Builds the syntax tree of a shell script from its tokens.

use super::lexer::{ArmEnd, Operator, Redirect, Token, WordSyntax};
use crate::base::SHELL_DEPTH;
use std::iter::Peekable;
use std::ops::Range;
use std::rc::Rc;

#[derive(Debug)]
pub(crate) enum Node {
    Simple(Vec<WordSyntax>),
    Redirected(Box<Node>, Vec<(Redirect, WordSyntax)>),
    /// One test inside `[[ ]]`.
    Test(Vec<WordSyntax>),
    /// `((...))`, with the range of the expression.
    Arithmetic(Range<usize>),
    Background(Box<Node>),
    /// A token that fits no rule of the grammar.
    Stray,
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
        /// `None` for an endless loop.
        condition: Option<Box<Node>>,
        body: Box<Node>,
        /// The last expression of `for ((;;))`.
        step: Option<Box<Node>>,
    },
    /// `select`, whose variable gets what the user types.
    Select {
        name: WordSyntax,
        body: Box<Node>,
    },
    Case {
        subject: WordSyntax,
        arms: Vec<CaseArm>,
    },
    Function {
        name: WordSyntax,
        body: Rc<Node>,
    },
}

#[derive(Debug)]
pub(crate) struct CaseArm {
    pub patterns: Vec<WordSyntax>,
    pub body: Node,
    pub end: ArmEnd,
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
        lists.extend([Node::Stray, parser.list()?]);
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
            let node = self.chain()?;
            nodes.push(if self.take(Operator::Background) {
                Node::Background(node.into())
            } else {
                node
            });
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
        let mut negated = false;
        loop {
            if self.take_keyword("time") {
                self.take_keyword("-p");
                // With other options, this is the program `time`, which is a launcher.
                while self.keyword().starts_with('-') {
                    let has_value = matches!(self.keyword(), "-f" | "-o");
                    self.tokens.nth(usize::from(has_value));
                }
            } else if self.take_keyword("!") {
                negated = !negated;
            } else {
                break;
            }
        }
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
        let mut redirections = Vec::new();
        while let Some(&Token::Operator(Operator::Redirect(redirect))) = self.tokens.peek() {
            self.tokens.next();
            let target = self
                .word()
                .filter(|target| redirect != Redirect::Other || !target.parts.is_empty());
            redirections.extend(target.map(|target| (redirect, target)));
            if let Node::Simple(words) = &mut node {
                words.extend(self.words());
            }
        }
        Ok(if redirections.is_empty() {
            node
        } else {
            Node::Redirected(node.into(), redirections)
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
            "select" => Ok(match self.for_loop()? {
                Node::For { name, body, .. } => Node::Select { name, body },
                other => other,
            }),
            "coproc" => {
                self.tokens.next();
                Ok(Node::Background(self.nested(Self::command)?.into()))
            }
            "[[" => {
                self.tokens.next();
                let test = self.any_test()?;
                Ok(if self.take_keyword("]]") {
                    test
                } else {
                    Node::List(vec![test, Node::Stray])
                })
            }
            keyword if keyword.starts_with("((") => {
                Ok(self.arithmetic().map_or(Node::Stray, Node::Arithmetic))
            }
            keyword @ ("while" | "until") => {
                self.tokens.next();
                let is_endless = keyword == "while" && matches!(self.keyword(), "true" | ":");
                let condition = self.list()?;
                let is_one_word = matches!(&condition, Node::List(nodes) if matches!(nodes[..], [Node::Simple(_)]));
                let condition = if is_endless && is_one_word {
                    None
                } else {
                    Some(condition.into())
                };
                Ok(Node::While {
                    wanted: keyword == "while",
                    condition,
                    body: self.loop_body()?,
                    step: None,
                })
            }
            _ => self.simple_or_function(),
        }
    }

    fn arithmetic(&mut self) -> Option<Range<usize>> {
        self.word()
            .map(|word| word.range.start + 2..word.range.end - 2)
            .filter(|range| self.text.get(range.clone()).is_some())
    }

    fn loop_body(&mut self) -> Result<Box<Node>, TooDeep> {
        self.skip_ends();
        let (open, close) = if self.keyword() == "{" {
            ("{", "}")
        } else {
            ("do", "done")
        };
        self.between(open, close).map(Box::new)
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
            self.word().into_iter().collect()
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

    /// Parses the inside of `[[ ]]`, in which `&&` binds more tightly than `||`.
    fn any_test(&mut self) -> Result<Node, TooDeep> {
        self.joined_tests(Operator::Or, |parser| {
            parser.joined_tests(Operator::And, |parser| parser.nested(Self::test))
        })
    }

    fn joined_tests(
        &mut self,
        operator: Operator,
        operand: fn(&mut Self) -> Result<Node, TooDeep>,
    ) -> Result<Node, TooDeep> {
        let first = operand(self)?;
        let mut rest = Vec::new();
        while self.take(operator) {
            rest.push((operator == Operator::And, operand(self)?));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            Node::Chain(first.into(), rest)
        })
    }

    fn test(&mut self) -> Result<Node, TooDeep> {
        self.skip_ends();
        if self.take_keyword("!") {
            return Ok(Node::Not(self.nested(Self::test)?.into()));
        }
        if self.take(Operator::Open) {
            let inner = self.any_test()?;
            self.take(Operator::Close);
            self.skip_ends();
            return Ok(inner);
        }
        let mut words = Vec::new();
        while self.keyword() != "]]" {
            // `<` and `>` depend on the locale. Without its operator, the test is unknown.
            self.tokens
                .next_if(|token| matches!(token, Token::Operator(Operator::Redirect(_))));
            let Some(word) = self.word() else { break };
            words.push(word);
        }
        self.skip_ends();
        Ok(Node::Test(words))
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
        if self.keyword().starts_with("((") {
            return self.counting_loop();
        }
        let Some(name) = self.word() else {
            return Ok(Node::Stray);
        };
        self.skip_ends();
        let items = if self.take_keyword("in") {
            Some(self.words())
        } else {
            None
        };
        Ok(Node::For {
            name,
            items,
            body: self.loop_body()?,
        })
    }

    fn counting_loop(&mut self) -> Result<Node, TooDeep> {
        let range = self.arithmetic().unwrap_or_default();
        let mut at = range.start;
        let mut clauses = self.text[range].split(';').map(|clause| {
            let start = at;
            at += clause.len() + 1;
            if clause.trim().is_empty() {
                return None;
            }
            Some(Box::new(Node::Arithmetic(start..start + clause.len())))
        });
        let [first, condition, step] = std::array::from_fn(|_| clauses.next().flatten());
        let rounds = Node::While {
            wanted: true,
            condition,
            body: self.loop_body()?,
            step,
        };
        Ok(Node::List(
            first
                .map(|first| *first)
                .into_iter()
                .chain([rounds])
                .collect(),
        ))
    }

    fn case(&mut self) -> Result<Node, TooDeep> {
        self.tokens.next();
        let Some(subject) = self.word() else {
            return Ok(Node::List(Vec::new()));
        };
        self.skip_ends();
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
            let body = self.list()?;
            let mut ends = [ArmEnd::Stop, ArmEnd::RunNext, ArmEnd::TestNext].into_iter();
            let end = ends
                .find(|&end| self.take(Operator::EndOfCase(end)))
                .unwrap_or(ArmEnd::Stop);
            arms.push(CaseArm {
                patterns,
                body,
                end,
            });
        }
    }
}
