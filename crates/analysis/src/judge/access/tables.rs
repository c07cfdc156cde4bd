//! What is known about each table: its columns, and so whether it holds accounts, secrets or things
//! with owners.

use std::sync::OnceLock;

use lurcher_base::{Name, Site, Span};
use lurcher_ir::{CallStyle, Expr, ExprKind, Stmt};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::interpret::Access;
use crate::judge::Judge;
use crate::spec::Word;
use crate::value::ClassRef;

type Columns = FxHashMap<Name, FxHashSet<Name>>;

pub struct Tables<'a> {
    judge: &'a Judge<'a>,
    /// The columns that code names.
    used: Columns,
    models: FxHashMap<Name, ClassRef>,
    /// The columns that `CREATE TABLE` statements name, in code or in schema files.
    declared: OnceLock<Columns>,
    scalars: OnceLock<FxHashMap<(Name, Name), bool>>,
}

/// One spelling for a model and its table: `OrderItem` and `order_items`, `Box` and `boxes`.
pub fn table_key(name: &str) -> Name {
    let plain = name.to_lowercase().replace('_', "");
    let stem = plain.trim_end_matches('s');
    if let Some(start) = stem.strip_suffix("ie") {
        return format!("{start}y").into();
    }
    let hisses = |it: &&str| ["s", "x", "z", "ch", "sh"].iter().any(|end| it.ends_with(end));
    stem.strip_suffix('e').filter(hisses).map_or(stem, |it| it.trim_end_matches('s')).into()
}

/// A model's declared fields, and those that its body makes by a call, as in
/// `email = Column(Text)`.
fn fields(judge: &Judge, model: ClassRef) -> Vec<(Name, Span)> {
    let (module, class) = (judge.program.module(model.file), judge.program.class(model));
    let made = class.static_init.iter().flat_map(|&id| &module[id].body).filter_map(|stmt| {
        let Stmt::Eval(Expr { kind: ExprKind::Assign(pair), .. }) = stmt else { return None };
        match (&pair[0].kind, &pair[1].kind) {
            (ExprKind::Field(_, name), ExprKind::Call(call))
                if call.style != CallStyle::Decorator =>
            {
                Some((*name, pair[0].span))
            }
            _ => None,
        }
    });
    class.fields.iter().map(|field| (field.name, field.span)).chain(made).collect()
}

impl<'a> Tables<'a> {
    pub fn new(judge: &'a Judge<'a>) -> Self {
        let (mut used, mut models, mut keys) =
            (Columns::default(), FxHashMap::default(), FxHashMap::default());
        let is_named = |access: &&Access| !access.table.is_empty();
        for access in judge.events().filter_map(|(_, event)| event.access()).filter(is_named) {
            let table = *keys.entry(access.table).or_insert_with(|| table_key(&access.table));
            let of_labels = access.keys.iter().chain(&access.values).map(|it| it.0);
            used.entry(table)
                .or_default()
                .extend(of_labels.chain(access.columns.iter().chain(&access.conditions).copied()));
            if let Some(model) = access.model {
                models.entry(table).or_insert(model);
            }
        }
        // A model that lists its columns knows better than the options and values that queries are
        // given.
        for (&table, &model) in &models {
            let columns: FxHashSet<Name> =
                fields(judge, model).into_iter().map(|field| field.0).collect();
            used.extend((!columns.is_empty()).then_some((table, columns)));
        }
        Self { judge, used, models, declared: OnceLock::new(), scalars: OnceLock::new() }
    }

    pub fn model(&self, table: Name) -> Option<ClassRef> {
        self.models.get(&table).copied()
    }

    /// Where a table's model declares a column that suggests a word.
    pub fn declaration(&self, table: Name, word: Word) -> Option<Site> {
        let model = self.model(table)?;
        let (_, span) = fields(self.judge, model)
            .into_iter()
            .find(|field| self.judge.suggests(word, &field.0))?;
        Some(Site { file: model.file, span })
    }

    /// The first column, by name, that suggests a word.
    pub fn column(&self, table: Name, word: Word) -> Option<Name> {
        self.columns(table).filter(|column| self.judge.suggests(word, column)).min()
    }

    pub fn columns(&self, table: Name) -> impl Iterator<Item = Name> {
        let declared = self.declared.get_or_init(|| self.declared_columns());
        [&self.used, declared].into_iter().filter_map(move |it| it.get(&table)).flatten().copied()
    }

    /// Whether any table belongs to tenants, each of which then has administrators of its own.
    pub fn has_tenants(&self) -> bool {
        self.used.values().flatten().any(|column| self.judge.suggests(Word::Tenant, column))
    }

    /// The column is given as `table_key` spells it.
    pub fn has_column(&self, table: Name, column: Name) -> bool {
        self.columns(table).any(|it| table_key(&it) == column)
    }

    pub fn holds_accounts(&self, table: Name) -> bool {
        self.judge.suggests(Word::Accounts, &table) || self.column(table, Word::Password).is_some()
    }

    /// A column that nobody but its owner should see.
    pub fn private_column(&self, table: Name) -> Option<Name> {
        [Word::Password, Word::Secret, Word::Personal]
            .into_iter()
            .find_map(|word| self.column(table, word))
    }

    fn declared_columns(&self) -> Columns {
        let (program, mut tables) = (self.judge.program, Columns::default());
        for table in program.snapshot().iter().flat_map(|it| program.declared_tables(it.0)) {
            tables.entry(table_key(&table.name)).or_default().extend(&table.columns);
        }
        tables
    }

    /// Whether each declaration of a column gives it a type that holds no text.
    pub fn is_scalar(&self, table: Name, column: Name) -> bool {
        let scalars = self.scalars.get_or_init(|| {
            let (program, mut all) = (self.judge.program, FxHashMap::default());
            for table in program.snapshot().iter().flat_map(|it| program.declared_tables(it.0)) {
                for column in &table.columns {
                    *all.entry((table_key(&table.name), *column)).or_insert(true) &=
                        table.scalars.contains(column);
                }
            }
            all
        });
        scalars.get(&(table, column)) == Some(&true)
    }
}

#[cfg(test)]
mod tests {
    use super::table_key;

    #[test]
    fn a_model_and_its_table_have_one_key() {
        let pairs = "Address addresses Status statuses Box boxes Batch batches Case cases Movie movies \
                     Policy policies OrderItem order_items";
        for pair in Vec::from_iter(pairs.split_whitespace()).chunks(2) {
            assert_eq!(table_key(pair[0]), table_key(pair[1]), "{pair:?}");
        }
        assert_ne!(table_key("notes"), table_key("notices"));
    }
}
