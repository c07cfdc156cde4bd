use crate::lower::testing::{ir, survives_damage};

const DECLARATIONS: &str = r#"
global using Shop.Data;
using static System.Math;
using Db = Shop.Data.Context;
namespace Shop.Web;

[Route("api/[controller]"), AuthorizeAttribute(Roles = "admin")]
public partial class Pets<T>(IStore<Pet> store, int size = 3) : Base(size), IDisposable where T : Pet
{
    const string Kind = "cat";
    private readonly List<string> names = new() { "a" };
    public string Name { get; set; } = "";
    public int Age { get => field; set => field = value; }
    public string Title => Name + Kind;
    public string this[int at] => names[at];
    public (bool Ok, string Why) Check(T pet, params string[] rest) => (true, "fine");
    bool TryFind(string key, out Pet found) { found = store.Find(key); return true; }
}
public record Tag(string Text);
enum Size { Small, Large = 4 }
static class Texts
{
    public static string Shout(this string text) => text.ToUpper();
    extension(Pet pet) { public string Label() => pet.Name; }
}
"#;

const CODE: &str = r#"
var app = Build(args);
if (!int.TryParse(app?.Query["id"]!, out var id)) goto done;
var (left, _) = (1, $"a{id,3:x}{{b}}" + @"c""d" + """ e """);
var pet = new Pet(1) { Name = nameof(app.Query), Tags = { "a" }, ["k"] = 2 } with { Age = 3 };
string[] all = ["a", .. Rest()];
foreach (var (key, value) in pet.Notes) Use(all[^1], key[1..], new { key, Size = value });
var kind = pet switch { null => 0, Cat { Age: > 2 } cat when cat.Tame => 1, _ => throw new Bad() };
switch (kind) { case 1: case Size.Small: Use(1); break; default: return; }
var found = from it in all join tag in Tags on it equals tag.Name where it == left select tag;
try { using var file = await Open<Log>().ConfigureAwait(false); } catch (Bad bad) when (bad.Soft) { throw; }
done:
if (pet is not Cat other || left is 1 or 2) lock (app) app.Run(async it => await Local(it));
int Local(int number) => number ??= id++;
"#;

fn assert_has(printed: &str, parts: &[&str]) {
    for part in parts {
        assert!(printed.contains(part), "no `{part}` in:\n{printed}");
    }
}

#[test]
fn declarations() {
    assert_has(
        &ir("Pets.cs", DECLARATIONS),
        &[
            "package Shop.Web",
            r#"@Authorize(Roles: "admin") class#0 Class Pets(Base, IDisposable)"#,
            "field store: IStore[Pet]",
            "return this%0.Age$field",
            "get_Item(this%0, at%1: int) -> string",
            r#"Map{0: %4 = true, "Ok": %4"#,
            "found%2.<out> = store.Find(key%1, <type>: <type>%3)",
            "Super(this%0).<init>(size%2)",
            r#"this%0.Large = "Large""#,
            "Static Label(pet%0: Pet) -> string on Pet",
        ],
    );
}

#[test]
fn statements_and_expressions() {
    assert_has(
        &ir("Program.cs", CODE),
        &[
            r#"int.TryParse(app%1.Query["id"], %3)"#,
            "id%2 = Coalesce(%3.<out>, Unknown(%4))",
            r#"Add(Concat("a", id%2, "{b}"), "c\"d", "e")"#,
            r#"%8.Tags.Add("a")"#,
            r#"List{"a", *Rest()}"#,
            "all%10[-1]",
            "all%10.Where(",
            "Open(<type>: Log)",
        ],
    );
}

const PAGE: &str = r#"@model List<Pet>
@using Shop.Data
@{ var title = "a}"; <b>@title</b> }
<a href="@Model[0].Site">mail@example.com @@</a>
@foreach (var pet in Model) {
    <li title="a>b"><li>@(pet.Age + 1)</li> it's @* gone *@</li>
    if (pet.Tame) { @:so @pet?.Name!.Trim(), yes
    } else { <br> <partial name="_Tag" model="pet.Tag" /> }
}
<script>let all = @Html.Raw(Model);</script>
"#;

#[test]
fn razor_pages() {
    assert_has(
        &ir("List.cshtml", PAGE),
        &[
            "as List[Pet]",
            r#"template.write(Concat("<a href=\"", Model%2[0].Site))"#,
            ".Name.Trim()))",
            r#"<razor>.Html.Partial("_Tag", pet"#,
            r#"template.raw(Concat("<script>", Model%2))"#,
        ],
    );
}

#[test]
fn damaged_code_lowers() {
    survives_damage("Pets.cs", DECLARATIONS);
    survives_damage("Program.cs", CODE);
    survives_damage("List.cshtml", PAGE);
}
