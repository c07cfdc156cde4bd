//! Turns a shell string into a list of arguments, where the shell did nothing but split it.

use lurcher_base::Span;
use lurcher_syntax::Node;

use super::Refusable;
use super::call::{Call, Pair, has_spread};
use super::code::{Code, is_callback, is_function, is_name, quoted, unwrapped};
use super::definition::{assignment, is_block};
use super::literal::{Part, push_character};
use super::template::{Hole, Template, Unit};
use crate::change::{Change, IntendedCall, Proposal, words};
use crate::recipes::{Launch, RECIPES, Runner, twin_path};
use crate::resolve::Target;

const DESCRIPTION: &str = "Run the program with a list of arguments, and no shell.";
const STAYS_A_STRING: &str = "the command is kept in a variable that must stay a string";
/// Stands for a value while the command is split. No command has it.
const VALUE: char = '\u{f8ff}';

type Word<'a> = Vec<Part<'a>>;

pub fn split<'a>(code: &Code<'a>, call: &Call<'a>) -> Refusable<Proposal> {
    let path = code.path(call).unwrap_or_default();
    let runner = RECIPES
        .runner
        .iter()
        .find(|runner| runner.language == code.language && runner.paths.has(&path));
    let runner = runner.ok_or("no form of this call without a shell is known")?;
    require_plain_options(code, call, runner)?;
    let argument =
        command_of(code, call, runner).ok_or("the call does not hand one string to a shell")?;
    let template = Template::of(code, code.definition(argument)?)?;
    let words: Vec<_> =
        words_of(code, &template)?.iter().map(|word| code.joined(word, template.quote())).collect();
    let list = |words: &[String]| format!("[{}]", words.join(", "));
    let is_inline = call.node.span().contains(template.node.span());
    let listed = |words: &[String]| match is_inline {
        true => Ok(code.change(template.node.span(), list(words))),
        false => declared_anew(code, &template, list(words)),
    };
    let mut calls = Vec::new();
    let (changes, released) = match &runner.how {
        Launch::DropOption(name) => {
            let option = call.keyword(name).map(|option| code.remove(call.list, option.node));
            ([listed(&words)?].into_iter().chain(option).collect(), None)
        }
        Launch::Rename(name) => {
            let (mut changes, released) = code.rename_callee(call, &path, name)?;
            calls.push(IntendedCall { at: call.node.span(), path: twin_path(&path, name) });
            changes.extend([
                code.insert(argument.span().start, format!("{}, ", words[0])),
                listed(&words[1..])?,
            ]);
            (changes, released)
        }
        Launch::DropShell if is_inline => {
            let released = template.is_format_call().then(|| code.release(template.node)).flatten();
            (
                vec![code.change(
                    call.positional[runner.at].span().to(argument.span()),
                    words.join(", "),
                )],
                released,
            )
        }
        Launch::DropShell => return Err(STAYS_A_STRING.into()),
        Launch::Replace { module, function, with, then, result_differs } => {
            let whole = whole_call(code, call, then.as_deref(), *result_differs)?.span();
            calls.push(IntendedCall { at: whole, path: format!("{module}.{function}") });
            let (module, import) = code.import_module(module, call)?;
            let with = format!("{module}.{function}{}", with.replace("{module}", &module));
            let (before, after) = with.split_once("{words}").unwrap_or_default();
            let before =
                code.change(Span { start: whole.start, end: argument.span().start }, before);
            let after = code.change(Span { start: argument.span().end, end: whole.end }, after);
            (
                [before, listed(&words)?, after].into_iter().chain(import).collect(),
                code.release(call.node),
            )
        }
    };
    Ok(Proposal { calls, ..Proposal::by_engine(DESCRIPTION, changes, released) })
}

/// Gives the command's variable a list, unless it is declared or used as a string.
fn declared_anew<'a>(code: &Code<'a>, template: &Template<'a>, list: String) -> Refusable<Change> {
    let pair = code.statement(template.node).and_then(assignment);
    // A library's logger shows a list as readily. The project's own may do anything with its text.
    let needs_text = |&mention: &Node<'a>| {
        let is_operand = code.parent(mention).is_some_and(|it| {
            it.kind() == "binary_operator"
                || matches!(mention.field_name(), "object" | "value")
                    && it.kind() != "keyword_argument"
        });
        let is_own = |logger: Call<'a>| match code.target(&logger) {
            Target::Ambient(_) => false,
            _ => code.path(&logger).is_none_or(|path| code.service.may_define(&path)),
        };
        is_operand || code.logger_around(mention).is_some_and(is_own)
    };
    let is_joined = |pair: &Pair| code.mentions_after(pair).iter().any(needs_text);
    let is_typed = |pair: &Pair| {
        pair.node.field("type").is_some() || pair.node.kind() == "assignment_expression"
    };
    match pair.filter(|pair| !is_typed(pair) && !is_joined(pair)) {
        Some(_) => Ok(code.change(template.node.span(), list)),
        None => Err(STAYS_A_STRING.into()),
    }
}

fn command_of<'a>(code: &Code<'a>, call: &Call<'a>, runner: &Runner) -> Option<Node<'a>> {
    match (&runner.how, call.positional.get(runner.at..)?) {
        (Launch::DropShell, &[shell, option, command]) => {
            // Go refuses a variable that is left with no use.
            let literal = |node: Node<'a>| code.constant(node).filter(|_| !is_name(node));
            (RECIPES.shell.shells.has(literal(shell)?) && literal(option)? == "-c")
                .then_some(command)
        }
        (Launch::DropOption(name), &[command]) => {
            (call.keyword(name)?.value.kind() == "true").then_some(command)
        }
        (Launch::Replace { .. }, &[command]) => call.keywords.is_empty().then_some(command),
        (Launch::Rename(_), &[command, ..]) => Some(command),
        _ => None,
    }
}

fn require_plain_options<'a>(code: &Code<'a>, call: &Call<'a>, runner: &Runner) -> Refusable<()> {
    let options = call
        .positional
        .get(1)
        .filter(|it| matches!(runner.how, Launch::Rename(_)) && !is_callback(**it));
    let options =
        options.map(|&it| code.last_assignment(it).map_or(unwrapped(it), |pair| pair.value));
    if has_spread(call.list)
        || options.is_some_and(|it| !is_function(it) && (it.kind() != "object" || has_spread(it)))
    {
        return Err("the call takes arguments or options from elsewhere".into());
    }
    let entries = call.list.children().chain(options.into_iter().flat_map(Node::children));
    match entries.filter_map(Pair::of).find(|pair| runner.unless_option.has(pair.name())) {
        Some(pair) => Err(format!("the option `{}` chooses a shell", pair.name())),
        None => Ok(()),
    }
}

/// The call, with the method that must follow it.
fn whole_call<'a>(
    code: &Code<'a>,
    call: &Call<'a>,
    then: Option<&str>,
    result_differs: bool,
) -> Refusable<Node<'a>> {
    let parent = code.parent(call.node);
    let is_statement = parent.is_some_and(|it| it.kind() == "expression_statement" || is_block(it));
    let next = parent.and_then(|member| code.parent(member)).and_then(Call::of);
    match then {
        None if !result_differs || is_statement || parent.is_some_and(tests_for_zero) => {
            Some(call.node)
        }
        None => None,
        Some(name) => next
            .filter(|it| {
                it.receiver == Some(call.node) && it.name.text() == name && it.positional.is_empty()
            })
            .map(|it| it.node),
    }
    .ok_or_else(|| format!("the result of `{}` is used, and would change", call.name.text()))
}

/// However a status is encoded, success is 0.
fn tests_for_zero(node: Node) -> bool {
    node.kind() == "comparison_operator"
        && matches!(Vec::from_iter(node.tokens().map(Node::text))[..], [_, "==" | "!=", "0"])
}

fn words_of<'a>(code: &Code<'a>, template: &Template<'a>) -> Refusable<Vec<Word<'a>>> {
    let (mut line, mut holes, mut quote) = (String::new(), Vec::new(), None);
    for atom in &template.atoms {
        match (atom.unit, quote) {
            (Unit::Hole(hole), _) => {
                require_one_word(code, hole, quote.is_some())?;
                holes.push(hole);
            }
            (Unit::Character(mark @ ('\'' | '"')), None) => quote = Some(mark),
            (Unit::Character(mark), Some(open)) if mark == open => quote = None,
            (Unit::Character(sign @ ('$' | '`' | '\\')), Some('"'))
            | (Unit::Character(sign), None) => {
                meaning_of(sign)
                    .map_or(Ok(()), |meaning| Err(format!("the shell is needed for {meaning}")))?;
            }
            _ => {}
        }
        line.push(atom.character().unwrap_or(VALUE));
    }
    let texts = shlex::split(&line)
        .filter(|_| line.matches(VALUE).count() == holes.len())
        .ok_or("a quotation in the command does not end")?;
    let mut holes = holes.into_iter();
    let mut word = |text: &String| {
        let mut parts = Vec::new();
        for character in text.chars() {
            if character == VALUE {
                parts.extend(holes.next().map(Part::Value))
            } else {
                push_character(&mut parts, character)
            }
        }
        parts
    };
    let mut words: Vec<Word> = texts.iter().map(&mut word).collect();
    let program = program_of(code, words.first().map_or(&[], Vec::as_slice))?;
    if let Some(at) =
        RECIPES.shell.options.get(&program).and_then(|valued| first_operand(&texts, valued))
    {
        words.insert(at, vec![Part::Text("--".into())]);
    }
    Ok(words)
}

fn meaning_of(sign: char) -> Option<&'static str> {
    Some(match sign {
        '|' => "a pipe",
        '<' | '>' => "a redirection",
        '*' | '?' | '[' | '{' => "a glob",
        ';' | '&' | '\n' | '(' | ')' | '!' => "a list of commands",
        '$' | '`' | '~' => "an expansion",
        '\\' | '#' => "an escape or a comment",
        _ => return None,
    })
}

/// Outside quotes, the shell splits and expands a value too.
fn require_one_word(code: &Code, hole: Hole, is_quoted: bool) -> Refusable<()> {
    code.require_unescaped(hole.value)?;
    let is_split = |text: &&str| {
        text.contains(|it: char| {
            it.is_whitespace() || "'\"".contains(it) || meaning_of(it).is_some()
        })
    };
    let name = words(hole.value.text()).last().unwrap_or_default().to_lowercase();
    let is_plural = name.split('_').any(|word| RECIPES.shell.plural_names.has(word));
    let texts = code.texts(hole.value);
    if !is_quoted && (is_plural || texts.iter().any(is_split)) {
        Err(format!("{} may be several arguments or a glob", quoted(hole.value)))
    } else if texts.iter().any(|text| text.starts_with('-') || (text.is_empty() && !is_quoted)) {
        // The shell drops an empty word, and `--` would make a file's name of an option.
        Err(format!("{} may be an option, or no argument at all", quoted(hole.value)))
    } else {
        Ok(())
    }
}

/// Its name, less its folder.
fn program_of<'a>(code: &Code<'a>, word: &[Part<'a>]) -> Refusable<String> {
    let text = |part: &Part<'a>| match part {
        Part::Text(text) => Some(text.clone()),
        Part::Value(hole) => code.constant(hole.value).map(str::to_owned),
    };
    let path: String = word
        .iter()
        .map(text)
        .collect::<Option<_>>()
        .ok_or("the program itself is not a constant")?;
    let name = path.rsplit('/').next().unwrap_or_default();
    if name.is_empty() || path.contains('=') || RECIPES.shell.builtins.has(&path) {
        Err("the command starts with something that only a shell can run".into())
    } else if RECIPES.shell.interpreters.has(name) {
        Err(format!("`{name}` runs its arguments as a command or as code"))
    } else {
        Ok(name.to_owned())
    }
}

/// Where `--` keeps a value from being read as an option: before the operands, if no option follows
/// them.
fn first_operand(words: &[String], valued: &str) -> Option<usize> {
    let mut at = 1;
    while let Some(letters) = words.get(at)?.strip_prefix('-') {
        // A long option may take the next word.
        if letters.starts_with('-') && !letters.contains('=') {
            return None;
        }
        at += 1 + usize::from(
            letters
                .find(|letter| valued.contains(letter))
                .is_some_and(|it| it + 1 == letters.len() && !letters.starts_with('-')),
        );
    }
    let operands = &words[at..];
    // A number there is the value of an option of another system's program, as in `ping -n 1` on
    // Windows.
    let is_misread =
        operands[0].parse::<u32>().is_ok() || operands.iter().any(|word| word.starts_with('-'));
    (operands.iter().any(|word| word.starts_with(VALUE)) && !is_misread).then_some(at)
}
