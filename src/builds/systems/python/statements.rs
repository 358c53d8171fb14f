//! Runs Python statements.

use super::PythonEvaluator;
use super::extensions::{COMPILE_ARGUMENTS, replaces_flags};
use super::value::{ListItem, PythonFunction, Value};
use crate::base::Word;
use crate::builds::eval::flags::mentions;
use crate::builds::eval::forking::{Flow, Forking, Jump, Scope, Slot};
use ruff_python_ast::{self as ast, Expr, Operator, Stmt};
use ruff_text_size::{Ranged, TextRange};
use std::rc::Rc;

impl PythonEvaluator<'_> {
    pub(super) fn block(&mut self, statements: &[Stmt]) -> Flow {
        let mut rest = statements.iter();
        let flow = self.sequence(&mut |this| {
            rest.next()
                .map(|next| this.nested(|this| this.statement(next)))
        });
        self.skip_block(rest.as_slice());
        flow
    }

    pub(super) fn skip(&mut self, range: TextRange) {
        let span = self.module.span(range).map(|first| {
            let end = self
                .module
                .word(range)
                .end()
                .map_or(first.end, |last| last.end);
            first.source.span(first.start..end)
        });
        self.skipped.extend(span);
    }

    fn skip_block(&mut self, statements: &[Stmt]) {
        if let (Some(first), Some(last)) = (statements.first(), statements.last()) {
            self.skip(first.range().cover(last.range()));
        }
    }

    fn statement(&mut self, statement: &Stmt) -> Flow {
        match statement {
            Stmt::Expr(node) => _ = self.evaluate(&node.value),
            Stmt::Assign(node) => {
                let value = self.evaluate(&node.value);
                for target in &node.targets {
                    self.assign(target, value.clone());
                }
            }
            Stmt::AnnAssign(ast::StmtAnnAssign {
                target,
                value: Some(value),
                ..
            }) => {
                let value = self.evaluate(value);
                self.assign(target, value);
            }
            Stmt::AugAssign(node) => self.update(node),
            Stmt::If(node) => {
                return self.branch(Some(&node.test), &node.body, &node.elif_else_clauses);
            }
            Stmt::For(node) => {
                let flow =
                    self.for_each(&node.target, &node.iter, &mut |this| this.block(&node.body));
                return if flow == Flow::Next {
                    self.optional(&node.orelse)
                } else {
                    flow
                };
            }
            Stmt::While(node) => return self.optional(&node.body).caught(Jump::Break),
            Stmt::With(node) => {
                for item in &node.items {
                    let value = Value::Unknown(self.module.span(item));
                    self.evaluate(&item.context_expr);
                    if let Some(target) = &item.optional_vars {
                        self.assign(target, value);
                    }
                }
                return self.block(&node.body);
            }
            Stmt::Try(node) => return self.attempt(node),
            Stmt::Match(node) => {
                let mut cases = node.cases.iter();
                return self
                    .sequence(&mut |this| cases.next().map(|case| this.optional(&case.body)));
            }
            Stmt::FunctionDef(node) => self.define(node),
            Stmt::ClassDef(node) => {
                let body = self.variables.new_scope(Some(self.scope));
                self.within(body, self.module.clone(), |this| this.block(&node.body));
                self.bind(&node.name, Value::Namespace(body));
            }
            Stmt::Return(node) => {
                let value = node
                    .value
                    .as_ref()
                    .map_or(Value::None, |value| self.evaluate(value));
                self.variables.set_slot(self.scope, Slot::Result, value);
                return Flow::Jumps(Jump::Return);
            }
            Stmt::Import(node) => {
                for alias in &node.names {
                    self.import_module(alias);
                }
            }
            Stmt::ImportFrom(node) => self.import_names(node),
            Stmt::Global(ast::StmtGlobal { names, .. })
            | Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                for name in names {
                    self.variables.set_slot(
                        self.scope,
                        Slot::Outer(name.as_str().into()),
                        Value::None,
                    );
                }
            }
            Stmt::Delete(node) => {
                for target in node.targets.iter().filter_map(Expr::as_subscript_expr) {
                    let owner = self.evaluate(&target.value);
                    self.forget(&owner, self.module.span(target));
                }
            }
            Stmt::Raise(_) => return Flow::Fails,
            Stmt::Break(_) => return Flow::Jumps(Jump::Break),
            Stmt::Continue(_) => return Flow::Jumps(Jump::Continue),
            _ => {}
        }
        Flow::Next
    }

    fn optional(&mut self, statements: &[Stmt]) -> Flow {
        self.run_or_fork(statements.is_empty(), &mut |this| this.block(statements))
    }

    fn branch(&mut self, test: Option<&Expr>, body: &[Stmt], rest: &[ast::ElifElseClause]) -> Flow {
        let Some(test) = test else {
            return self.block(body);
        };
        let holds = self.condition(test);
        match (holds, rest) {
            (Some(false), _) => self.skip_block(body),
            (Some(true), [first, ..]) => self.skip(first.range.cover(rest[rest.len() - 1].range)),
            _ => {}
        }
        self.choose(holds, &mut |this, holds| match rest {
            _ if holds => this.block(body),
            [next, rest @ ..] => {
                this.nested(|this| this.branch(next.test.as_ref(), &next.body, rest))
            }
            [] => Flow::Next,
        })
    }

    /// Either the body or one handler runs. A body of imports is taken to succeed.
    fn attempt(&mut self, node: &ast::StmtTry) -> Flow {
        let only_imports = node
            .body
            .iter()
            .all(|line| line.is_import_stmt() || line.is_import_from_stmt());
        let succeeds = if only_imports || node.handlers.is_empty() {
            Some(true)
        } else {
            None
        };
        let flow = self.choose(succeeds, &mut |this, succeeds| {
            let handlers = node
                .handlers
                .iter()
                .map(|ast::ExceptHandler::ExceptHandler(handler)| &handler.body);
            let mut blocks = if succeeds {
                vec![&node.body, &node.orelse]
            } else {
                handlers.collect()
            }
            .into_iter();
            let is_certain = succeeds || blocks.len() == 1;
            this.sequence(&mut |this| {
                blocks.next().map(|block| {
                    if is_certain {
                        this.block(block)
                    } else {
                        this.optional(block)
                    }
                })
            })
        });
        self.block(&node.finalbody);
        flow.without_failure()
    }

    pub(super) fn for_each(
        &mut self,
        target: &Expr,
        list: &Expr,
        body: &mut dyn FnMut(&mut Self) -> Flow,
    ) -> Flow {
        let list = self.evaluate(list);
        let mut items = self.items(&list).into_iter();
        let flow = self.sequence(&mut |this| {
            let item = items.next()?;
            if this.budget.is_exhausted() {
                return None;
            }
            Some(this.run_or_fork(item.is_certain, &mut |this| {
                this.assign(target, item.value.clone());
                body(this).caught(Jump::Continue)
            }))
        });
        flow.caught(Jump::Break)
    }

    fn define(&mut self, definition: &ast::StmtFunctionDef) {
        self.budget.spend(usize::from(definition.range.len()) / 4);
        let function = Rc::new(PythonFunction {
            definition: definition.clone(),
            module: self.module.clone(),
            scope: self.scope,
        });
        if self.module.path == self.request.path
            && super::extensions::may_call_builder(
                &self.module.text[definition.range],
                &self.module.text,
            )
        {
            self.uncalled.push(function.clone());
        }
        if replaces_flags(&self.module.text[definition.range]) {
            self.extensions.unseen_changers.push(function.clone());
        }
        self.bind(&definition.name, Value::Function(function));
    }

    fn bind(&mut self, name: &str, value: Value) {
        let is_outer = self
            .variables
            .slot(self.scope, &Slot::Outer(name.into()))
            .is_some();
        let outer = if is_outer {
            self.variables.parent(self.scope)
        } else {
            None
        };
        self.variables.set(outer.unwrap_or(self.scope), name, value);
    }

    pub(super) fn assign(&mut self, target: &Expr, value: Value) {
        let cause = self.module.span(target);
        match target {
            Expr::Name(name) => self.bind(&name.id, value),
            Expr::Tuple(ast::ExprTuple { elts: targets, .. })
            | Expr::List(ast::ExprList { elts: targets, .. }) => {
                let items = self.items(&value);
                let fits = items.len() == targets.len() && items.iter().all(|item| item.is_certain);
                for (at, target) in targets.iter().enumerate() {
                    let part = if fits {
                        items[at].value.clone()
                    } else {
                        Value::Unknown(value.word().span().or(cause.clone()))
                    };
                    self.nested(|this| this.assign(target, part));
                }
            }
            Expr::Starred(starred) => {
                self.nested(|this| this.assign(&starred.value, Value::Unknown(cause)))
            }
            Expr::Subscript(node) => {
                let owner = self.evaluate(&node.value);
                let key = self.evaluate(&node.slice);
                self.change_each(&owner, &mut |this, owner| match (
                    this.table_of(owner),
                    key.known_text(),
                ) {
                    (Some(table), Some(key)) => {
                        this.extensions.note_change(table);
                        this.variables.set(table, key, value.clone());
                    }
                    _ => this.forget(owner, cause.clone()),
                });
            }
            Expr::Attribute(node) => {
                let owner = self.evaluate(&node.value);
                self.change_each(&owner, &mut |this, owner| {
                    if let Value::Namespace(scope) = owner {
                        this.extensions.note_change(*scope);
                        this.variables.set(*scope, &node.attr, value.clone());
                    } else if &*node.attr == COMPILE_ARGUMENTS {
                        this.extensions.may_be_replaced = true;
                    }
                });
            }
            _ => {}
        }
    }

    pub(super) fn table_of(&self, value: &Value) -> Option<Scope> {
        match value {
            Value::Dictionary(table) => Some(*table),
            Value::External(name) if &**name == "os.environ" => Some(self.environment),
            _ => None,
        }
    }

    /// For a change to a list or dictionary that is not modeled.
    pub(super) fn forget(&mut self, owner: &Value, cause: Option<crate::base::Span>) {
        match owner {
            Value::List(list) => {
                let items = self.marked_items(owner).into_iter();
                let items = items
                    .map(|item| ListItem {
                        is_certain: false,
                        ..item
                    })
                    .collect();
                self.store(*list, items);
            }
            Value::Dictionary(table) => {
                self.extensions.note_change(*table);
                self.variables
                    .set_slot(*table, Slot::OtherKeys, Value::Unknown(cause.clone()));
                for name in self.variables.names(*table) {
                    self.budget.spend(1);
                    self.variables
                        .set(*table, &name, Value::Unknown(cause.clone()));
                }
            }
            _ => {}
        }
    }

    fn update(&mut self, node: &ast::StmtAugAssign) {
        let old = self.evaluate(&node.target);
        let added = self.evaluate(&node.value);
        let is_list = |value: &Value| matches!(value, Value::List(_));
        if node.op == Operator::Add && old.alternatives().iter().all(is_list) {
            let added = self.marked_items(&added);
            self.change_each(&old, &mut |this, list| this.extend(list, &added));
            return;
        }
        let value = self.binary(&old, node.op, &added);
        self.assign(
            &node.target,
            value.unwrap_or(Value::Unknown(self.module.span(node))),
        );
    }

    /// The project's own module with this name, or else a name that stands for another package's.
    fn module_named(&mut self, name: &str, levels_up: u32) -> Value {
        let own = self
            .module
            .path
            .ancestors()
            .nth(levels_up.max(1) as usize)
            .map(ToOwned::to_owned);
        let folders = own
            .iter()
            .map(|own| own.as_path())
            .chain([self.request.folder()]);
        let stems = folders.map(|folder| folder.join(name.replace('.', "/")));
        let mut paths =
            stems.flat_map(|stem| [stem.with_extension("py"), stem.join("__init__.py")]);
        let is_library = regex::regex!(r"^(torch|setuptools|os|sys|glob|pathlib)\b").is_match(name);
        let path = paths.find(|path| !is_library && self.context.files.exists(path));
        // The package that is being built is large, and seldom has flags.
        let has_flags = |path: &std::path::PathBuf| {
            let source = self.context.files.read(path);
            source.is_ok_and(|source| {
                regex::regex!(r#"["']-[-\w]|cpp_extension|environ|getenv"#).is_match(&source.text)
            })
        };
        let Some(path) = path.filter(has_flags) else {
            return Value::External(name.into());
        };
        if let Some(scope) = self.nested(|this| this.import(&path, name).ok()) {
            return Value::Namespace(scope);
        }
        // Any compile may get the flags of a module that cannot be read.
        if let Ok(source) = self.context.files.read(&path) {
            self.reading
                .loose
                .extend(mentions(&Word::whole(&source)).take(4));
        }
        Value::External(name.into())
    }

    fn import_module(&mut self, alias: &ast::Alias) {
        let top = alias.name.split('.').next().unwrap_or_default();
        let value = self.module_named(
            if alias.asname.is_some() {
                &alias.name
            } else {
                top
            },
            0,
        );
        self.bind(alias.asname.as_deref().unwrap_or(top), value);
    }

    fn import_names(&mut self, node: &ast::StmtImportFrom) {
        let name = node.module.as_deref().unwrap_or_default();
        let module = self.module_named(name, node.level);
        for alias in &node.names {
            if &*alias.name != "*" {
                let submodule = self.module_named(
                    format!("{name}.{}", alias.name).trim_start_matches('.'),
                    node.level,
                );
                let value = Some(submodule).filter(|value| matches!(value, Value::Namespace(_)));
                let value = value.or_else(|| self.attribute(&module, &alias.name));
                self.bind(
                    alias.asname.as_ref().unwrap_or(&alias.name),
                    value.unwrap_or(Value::Unknown(self.module.span(alias))),
                );
            } else if let Value::Namespace(scope) = module {
                for name in self
                    .variables
                    .names(scope)
                    .iter()
                    .filter(|name| !name.starts_with('_'))
                {
                    self.budget.spend(1);
                    self.bind(name, self.entry(scope, name).unwrap_or_default());
                }
            }
        }
    }
}
